"""Rules of thumb for the goodput that an action would leave a link. Powers are relative to the link's.

An interferer is a `Layer` whose `start` and `stop` are shares of the time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pred_signals.link.actions import Action
from pred_signals.link.packets import PACKET_BITS
from pred_signals.link.radio import ROLLOFF
from pred_signals.link.trial import ceiling
from pred_signals.measure.interference import Layer

_NEEDED_DB = {1.0: 7.0, 0.75: 4.5, 0.5: 2.0}  # the symbol SNR at which half of the packets arrive, by code rate
_DOUBT_DB = 1.8  # how softly they go from none to all, since no level is known exactly
_LINES = ("tone", "multi-tone")
_SCARS = {"sweep": 0.18, "hopping": 0.25, "lfm-radar": 0.6}  # the power that cutting out a moving carrier leaves


class Band(NamedTuple):
    """The link: its centre and symbol rate in cycles a sample, and the noise over the whole sampled band."""

    place: float
    rate: float
    noise: float
    spare_channel: bool = False


class _Hit(NamedTuple):
    power: float  # in the link's band, while it lasts
    time: float  # the share of the symbols that it falls on
    packets: float  # and of the packets


def goodput(layers: Sequence[Layer], band: Band, action: Action) -> float:
    mode = action.plan.mode
    if mode.retuned and band.spare_channel:
        layers = ()
    if mode.hop_margin_db is not None:
        band = _quietest(layers, band)
    hits = [_hit(layer, band, action.plan.filter) for layer in layers]

    def survival(interference: float) -> float:
        snr_db = 10 * math.log10(mode.spreading / (band.noise * band.rate + interference))
        return 1 / (1 + math.exp((_NEEDED_DB[mode.code_rate] - snr_db) / _DOUBT_DB))

    if mode.code_rate < 1:  # the interleaver spreads every hit over all packets, and the decoder trusts loud symbols
        return ceiling(action) * survival(sum(hit.power * hit.time**0.8 for hit in hits))
    steady = sum(hit.power for hit in hits if hit.time >= 1)
    passing = (1 - hit.packets * (1 - survival(steady + hit.power)) for hit in hits if hit.time < 1)
    return ceiling(action) * survival(steady) * math.prod(passing)


def overlap(layer: Layer, band: Band) -> float:
    """The share of an interferer's own band that lies in the link's."""
    width = max(layer.width, 0.2 * band.rate)  # the link's filter has soft edges
    return max(min((width + band.rate) / 2 - abs(layer.place - band.place), width, band.rate) / width, 0.002)


def _quietest(layers: Sequence[Layer], band: Band) -> Band:
    """The channel that adaptive hopping would favour."""

    def heard(channel: Band) -> float:
        return sum(hit.power * hit.time for hit in (_hit(layer, channel, "none") for layer in layers))

    count = max(int(1 / ((1 + ROLLOFF) * band.rate)), 1)
    return min((band._replace(place=(index + 0.5) / count - 0.5) for index in range(count)), key=heard)


def _hit(layer: Layer, band: Band, filter_name: str) -> _Hit:
    """What is left of an interferer behind a filter."""
    active, inside = layer.stop - layer.start, 1 if layer.kind == "repeater" else overlap(layer, band)
    crosses = layer.kind in _SCARS and inside > 0.01  # with all of its power, for part of the time
    power, time = (layer.power, layer.duty * inside) if crosses else (layer.power * inside, layer.duty)
    between = layer.period / inside if layer.kind == "hopping" else layer.period
    packets = min(time + PACKET_BITS / 2 / band.rate / max(between, 1), 1)

    width = max(layer.width, 0.01)
    if filter_name == "notch" and layer.kind in _LINES:
        power = 0.0
    elif filter_name == "frequency-excision" and layer.kind in _LINES:
        power = min(power, 0.06 + power / (100 if active < 1 else 1000))
    elif filter_name == "frequency-excision" and layer.kind in ("narrowband", "partial-band", "co-channel"):
        cut = min(1.3 * width * inside / band.rate, 0.9)  # of the link's band, which smears its symbols
        power = min(power, 0.7 * cut / (1 - cut) + power / 2000) if layer.power / width > 2.5 / band.rate else power
    elif filter_name == "time-frequency-excision" and layer.kind in _SCARS:
        power = min(power, _SCARS[layer.kind] + power / 500)
    elif filter_name == "pulse-blanking" and layer.duty < 1 and layer.power > 4:
        power, time = min(power, 0.7), layer.duty
    return _Hit(power, time * active, packets * active)
