"""A PReD encoder of raw I/Q and of classical measurements."""

from pred_signals import hookimpl


@hookimpl
def register_encoders() -> dict[str, str]:
    return {"iq": "pred_iq_encoder.encoder:IQEncoder"}
