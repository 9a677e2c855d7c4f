"""What pred-eval registers."""

from pred_signals import hookimpl

_METRICS = {
    "metrics": ("accuracy", "calibration_error", "f1", "hallusion", "figure-accuracy", "question-accuracy"),
    "text_metrics": ("bleu4", "rouge-l", "meteor", "cider", "cider-d", "composite"),
}


@hookimpl
def register_metrics() -> dict[str, str]:
    return {
        name: f"pred_eval.{module}:{name.replace('-', '_')}" for module, names in _METRICS.items() for name in names
    }


@hookimpl
def register_models() -> dict[str, str]:
    return {
        "random": "pred_eval.models.guessers:Random",
        "blind": "pred_eval.models.guessers:Blind",
        "classical": "pred_eval.classical.model:Classical",
    }


@hookimpl
def register_model_loaders() -> dict[str, str]:
    return {"openai": "pred_eval.models.endpoint:Endpoint", "predictions": "pred_eval.models.predictions:Predictions"}


@hookimpl
def register_commands() -> dict[str, str]:
    return {"eval": "pred_eval.command:evaluate"}
