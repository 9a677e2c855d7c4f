"""PReD's workbench for whole recordings and a user's own transmitters."""

from pred_signals import hookimpl


@hookimpl
def register_commands() -> dict[str, str]:
    return {"enroll": "pred_analyst.enroll:enroll"}
