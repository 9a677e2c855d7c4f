"""What pred-data registers."""

from pred_signals import hookimpl


@hookimpl
def register_tasks() -> dict[str, str]:
    return {"ssd": "pred_data.tasks.ssd:SegmentDetection", "mr": "pred_data.tasks.mr:ModulationRecognition"}


@hookimpl
def register_commands() -> dict[str, str]:
    return {"data": "pred_data.command:data"}
