"""A PReD encoder of raw I/Q and of classical measurements."""

from pred_signals import hookimpl


@hookimpl
def register_encoders() -> dict[str, str]:
    return {
        "iq": "pred_iq_encoder.encoder:IQEncoder",
        "segment": "pred_iq_encoder.measurements:SegmentEncoder",
        "pulses": "pred_iq_encoder.measurements:PulseEncoder",
        "signatures": "pred_iq_encoder.measurements:SignatureEncoder",
        "fingerprint": "pred_iq_encoder.measurements:FingerprintEncoder",
        "interference": "pred_iq_encoder.measurements:InterferenceEncoder",
    }
