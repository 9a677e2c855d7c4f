"""The built-in mitigations: receive-side filters, and measures that both ends of one's own link agree on."""

from ..registry import hookimpl

_MITIGATIONS = {
    "none": "receiver:none",
    "notch": "receiver:notch",
    "frequency-excision": "receiver:frequency_excision",
    "time-frequency-excision": "receiver:time_frequency_excision",
    "pulse-blanking": "receiver:pulse_blanking",
    "retune": "measures:retune",
    "hopping": "measures:hopping",
    "spreading": "measures:spreading",
    "coding": "measures:coding",
}
MITIGATIONS = tuple(_MITIGATIONS)


@hookimpl
def register_mitigations() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in _MITIGATIONS.items()}
