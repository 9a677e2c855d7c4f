"""What pred-data registers."""

from pred_signals import hookimpl


@hookimpl
def register_tasks() -> dict[str, str]:
    classes = {
        "ssd": "ssd:SegmentDetection",
        "spe": "spe:ParameterEstimation",
        "mr": "mr:ModulationRecognition",
        "pr": "pr:ProtocolRecognition",
        "ei": "ei:EmitterIdentification",
        "ajsd": "ajsd.task:AntiJamming",
    }
    return {name: f"pred_data.tasks.{target}" for name, target in classes.items()}


@hookimpl
def register_metrics() -> dict[str, str]:
    return {"goodput-won-back": "pred_data.tasks.ajsd.scoring:goodput_won_back"}


@hookimpl
def register_commands() -> dict[str, str]:
    return {"data": "pred_data.commands:data"}
