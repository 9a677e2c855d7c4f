"""The built-in jammers. Each has a waveform's shape, and its truth repeats its parameters under their own names."""

from ..registry import hookimpl

_JAMMERS = {
    "tone": "carriers:tone",
    "multi-tone": "carriers:multi_tone",
    "narrowband": "modulated:narrowband",
    "partial-band": "noise:partial_band",
    "barrage": "noise:barrage",
    "pulsed": "noise:pulsed",
    "sweep": "carriers:sweep",
    "hopping": "carriers:hopping",
    "lfm-radar": "radars:lfm_radar",
    "coded-radar": "radars:coded_radar",
    "co-channel": "modulated:co_channel",
    "repeater": "modulated:repeater",
}
JAMMERS = tuple(_JAMMERS)


@hookimpl
def register_jammers() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in _JAMMERS.items()}
