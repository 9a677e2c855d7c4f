"""A small PReD plugin to copy. The strings keep imports lazy, so that `pred` stays quick."""

from pred_signals import hookimpl


@hookimpl
def register_views() -> dict[str, str]:
    return {"pitch": "pred_example.view:pitch"}


@hookimpl
def register_jammers() -> dict[str, str]:
    return {"glide": "pred_example.jammer:glide"}


@hookimpl
def register_tasks() -> dict[str, str]:
    return {"slope": "pred_example.task:Slope"}


@hookimpl
def register_encoders() -> dict[str, str]:
    return {"pitch-curve": "pred_example.encoder:PitchCurve"}
