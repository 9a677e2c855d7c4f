"""What the standards say of a signal: its physical scale, and a detection statistic for each trait of a protocol.

Evidence is in standard errors or in multiples of the noise, through an arcsinh. Scales are in decades. A statistic
is 0 where the rate or the length cannot hold what it seeks.
"""

from collections.abc import Sequence

import numpy as np

from ...signal import Signal
from . import aviation, carriers, chirps, energy, keyed, ofdm, scale, wifi
from .window import LENGTH, Window, surroundings, wide_centre_hz, window_at

_MOST_BURSTS = 5  # whose windows are measured
_WIFI_REACH = 6  # windows on each side of a burst in which 802.11n frames are sought
_SLOW_S = 4e-3  # the least that shows anything of a narrowband protocol


def _keying_names(protocol: str) -> tuple[str, ...]:
    return tuple(f"{protocol}_{name}" for name in keyed.KEYING)


_WINDOW_NAMES = (
    *scale.SCALE_NAMES,
    *scale.SWITCHING_NAMES,
    *energy.BOX_NAMES,
    *energy.SHAPE_NAMES,
    *carriers.CARRIER_NAMES,
    *carriers.VOR_NAMES,
    *_keying_names("ais"),
    *keyed.POCSAG_NAMES,
    *chirps.LORA_NAMES,
    *aviation.DME_NAMES,
    *aviation.TRANSPONDER_NAMES,
    *_keying_names("bluetooth"),
    *_keying_names("zigbee"),
    *ofdm.LTE_NAMES,
    *ofdm.BARKER_NAMES,
    *ofdm.WIFI_SYMBOL_NAMES,
)
NAMES = (*_WINDOW_NAMES, *wifi.WIFI_NAMES)


def measure_signatures(recording: Signal, bursts: Sequence[Signal]) -> dict[str, float]:
    """The values of `NAMES` for the signal whose `bursts` `focus` gave. They are medians over the bursts.

    One 802.11n frame is enough to make a recording 802.11n, so Wi-Fi's frames are read further around every burst.
    """
    is_clear = scale.stands_clear(bursts[0])
    is_short = len(recording) <= LENGTH
    rows, frames = [], wifi.Frames()
    for burst in bursts[: 1 if is_short else _MOST_BURSTS]:
        window = window_at(recording, burst, is_clear)
        tones, clean = carriers.steady_carriers(window)
        values = dict(zip(scale.SCALE_NAMES, scale.scale_signatures(burst, is_clear), strict=True))
        centre_hz = wide_centre_hz(recording, burst, window)
        values |= _measure(window, tones, clean, centre_hz)
        if _is_slow(window):
            values |= zip(scale.SWITCHING_NAMES, scale.switching(surroundings(recording, burst, 0.2)), strict=True)
        rows.append([values.get(name, 0.0) for name in _WINDOW_NAMES])
        if _holds(clean, 15e6, 40e-6):
            frames = frames.joined(wifi.wifi_frames(clean, centre_hz))
    if frames.number and not is_short:
        for burst in bursts:
            for step in range(-_WIFI_REACH, _WIFI_REACH + 1):
                window = window_at(recording, burst, is_clear, step)
                frames = frames.joined(wifi.wifi_frames(window, wide_centre_hz(recording, burst, window)))
    pooled = np.clip([*np.median(rows, axis=0), *frames.signatures()], -6, 6)
    return dict(zip(NAMES, pooled.tolist(), strict=True))


def _is_slow(window: Window) -> bool:
    return _holds(window, 15e3, _SLOW_S) and window.rate < 1.15e6


def _holds(window: Window, rate_hz: float, duration_s: float) -> bool:
    """Whether it has at least this rate and length, and is not so fast that the signal would be a mere line."""
    return rate_hz <= window.rate < 1e3 * rate_hz and window.duration_s >= duration_s


def _measure(window: Window, tones: list[carriers.Carrier], clean: Window, centre_hz: float) -> dict[str, float]:
    """Every statistic that the window can hold. `clean` is the window without its steady `tones`."""
    box = energy.best_box(clean)
    burst = clean.during(box.start_s, box.stop_s) if box.is_seen else clean
    found = [
        (energy.BOX_NAMES, energy.box_signatures(clean, box)),
        (energy.SHAPE_NAMES, energy.shape_signatures(burst)),
    ]
    if _is_slow(window):
        found += [
            (carriers.CARRIER_NAMES, carriers.carrier_signatures(clean, tones)),
            (carriers.VOR_NAMES, carriers.vor(window, tones)),
            (_keying_names("ais"), keyed.keying(clean, box, 9600, keyed.AIS_TRAINING)),
            (keyed.POCSAG_NAMES, keyed.pocsag(clean)),
        ]
    if _holds(window, 115e3, 4e-3) and window.rate < 2.3e6:
        found.append((chirps.LORA_NAMES, chirps.lora(clean)))
    if _holds(window, 0.55e6, 20e-6):
        found.append((aviation.DME_NAMES, aviation.dme(clean)))
    if _holds(window, 1.1e6, 20e-6):
        found += [
            (aviation.TRANSPONDER_NAMES, aviation.transponder(clean, box)),
            (_keying_names("bluetooth"), keyed.keying(clean, box, 1e6, keyed.BLE_ADVERTISING)),
            (ofdm.LTE_NAMES, ofdm.lte(clean)),
        ]
    if _holds(window, 2.5e6, 20e-6):
        found.append((_keying_names("zigbee"), keyed.keying(clean, box, 2e6, keyed.ZIGBEE_PREAMBLE)))
    if _holds(window, 11e6, 20e-6):
        is_wide = box.is_seen and box.width_hz > 5e6 and window.rate > 21e6
        found += [
            (ofdm.BARKER_NAMES, ofdm.barker(clean, box.centre_hz if is_wide else centre_hz)),
            (ofdm.WIFI_SYMBOL_NAMES, ofdm.wifi_symbols(clean)),
        ]
    return {name: value for names, values in found for name, value in zip(names, values, strict=True)}
