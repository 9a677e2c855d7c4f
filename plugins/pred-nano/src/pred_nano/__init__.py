"""PReD's trained default model and its recipe."""

from pred_signals import hookimpl


@hookimpl
def register_models() -> dict[str, str]:
    return {"nano": "pred_nano.model:load"}


@hookimpl
def register_presets() -> dict[str, str]:
    return {"nano": "pred_nano.recipe:NANO"}
