"""What pred-eval registers."""

from pred_signals import hookimpl


@hookimpl
def register_metrics() -> dict[str, str]:
    return {name: f"pred_eval.metrics:{name}" for name in ("accuracy", "calibration_error")}


@hookimpl
def register_commands() -> dict[str, str]:
    return {"eval": "pred_eval.command:evaluate"}
