"""Draws of what a receiver may hear, which the tasks share. Frequencies are in cycles a sample."""

from typing import Any

import numpy as np
from scipy import fft

from pred_signals import impairments
from pred_signals.dsp import from_db, log_uniform, phasor, root_raised_cosine, shift, unit_power, wander, white_noise
from pred_signals.hooks import waveforms
from pred_signals.waveforms import MODULATIONS
from pred_signals.waveforms.modulators import key_pulses, shape_pulses, shift_frequency
from pred_signals.waveforms.radar import TIMINGS

from ..phrasing import pick

# The samples a symbol that recordings have; for a modulation without symbols, samples for each cycle of bandwidth.
_PACE = {"OOK": (2, 200), "PPM": (1, 24), "CPFSK": (2.5, 100), "GFSK": (2.5, 40), "4FSK": (4, 40)}
_PACE |= {
    "DSSS": (1.5, 10),
    "CSS": (1, 12),
    "OFDM": (1.08, 8),
    "WBFM": (1.4, 30),
    "AM-DSB": (3, 60),
    "AM-SSB": (5, 120),
}
# Those whose frames have one modulation throughout.
_PROTOCOLS = (
    "mode-s",
    "ais",
    "pocsag",
    "ble",
    "wifi-b",
    "wifi-ag",
    "wifi-n",
    "zigbee",
    "lora",
    "lte",
    "ism-ook",
    "ism-fsk",
)
_UNCLOCKED = ("OFDM", "WBFM", "AM-DSB", "AM-SSB")


def modulated(rng: np.random.Generator, modulation: str, length: int, usual: bool) -> tuple[np.ndarray, float]:
    """A modulation and its bandwidth, at the waveform's usual pace or at any that leaves some 40 symbols."""
    fastest, slowest = _PACE.get(modulation, (2, 24))
    pace = log_uniform(rng, fastest, max(fastest, min(slowest, length / 40)))
    rate = (
        {}
        if usual or modulation == "CW"
        else {"bandwidth_hz" if modulation in _UNCLOCKED else "symbol_rate_hz": 1 / pace}
    )
    samples, truth = waveforms[modulation](rng, 1.0, length, **rate)
    bandwidth = truth["bandwidth_hz"]
    if modulation in ("OOK", "PPM") and rng.random() < 0.25:  # a free-running oscillator
        samples = impairments.drift(rng, samples, min(0.02, bandwidth * log_uniform(rng, 0.01, 2)), rng.uniform(1, 20))
    if modulation != "CW" and rng.random() < 0.2:  # a transmit filter, not always centred
        below, above = max(bandwidth, 8 / length) * rng.uniform(0.5, 1.6, 2)
        samples = impairments.band_limit(samples, -below, above)
    return samples, bandwidth


def protocol_traffic(rng: np.random.Generator, length: int) -> tuple[np.ndarray, float, str]:
    """Frames of a real protocol, at a rate that holds them, with their bandwidth and modulation."""
    waveform: Any = waveforms[pick(rng, _PROTOCOLS)]
    rate = max(waveform.min_rate_hz, waveform.default_rate_hz * log_uniform(rng, 0.3, 2.5))
    samples, truth = waveform(rng, rate, length)
    return samples, truth["bandwidth_hz"] / rate, truth["modulation"]


def uncatalogued(rng: np.random.Generator, length: int) -> tuple[np.ndarray, float]:
    """A modulation that has no class of ours (8FSK, 16FSK, 16APSK or 8ASK), and its bandwidth."""
    if rng.random() < 0.5:
        tones, index = int(rng.choice([8, 16])), log_uniform(rng, 1, 4)
        sps = tones * index * log_uniform(rng, 1.3, 3)
        levels = 2 * rng.integers(tones, size=int(length / sps) + 2) + 1 - tones
        return shift_frequency(levels, sps, index)[:length], tones * index / sps
    rings = np.concatenate([phasor(np.arange(4) / 4 + 1 / 8), 2.7 * phasor(np.arange(12) / 12)])
    sps, points = log_uniform(rng, 3, 12), rings if rng.random() < 0.5 else np.arange(8)
    samples = shape_pulses(rng.choice(points, int(length / sps) + 2), sps, lambda f: root_raised_cosine(f, 0.35))
    return unit_power(samples[:length]), 1.35 / sps


def coloured_noise(rng: np.random.Generator, length: int) -> np.ndarray:
    """Noise with humps in its spectrum, as a receiver's filters and a busy room leave it."""
    humps = np.exp(rng.uniform(0.1, 0.9) * wander(rng, length, log_uniform(rng, 2, 30)))
    return unit_power(fft.ifft(white_noise(rng, length) * humps))


def pulse_train(rng: np.random.Generator, length: int, most: int = 16) -> tuple[np.ndarray, float]:
    """A radar whose first pulse opens the stretch, with up to about `most` pulses, and its bandwidth."""
    period = max(8, length / log_uniform(rng, 2.2, most))
    timing = str(rng.choice(TIMINGS, p=[0.7, 0.15, 0.15]))
    samples, truth = waveforms["radar"](rng, 1.0, length, timing=timing, period_s=period, delay_s=0)
    return samples, truth["bandwidth_hz"]


def in_bursts(rng: np.random.Generator, samples: np.ndarray, shortest: float) -> np.ndarray:
    """Switch a signal on for one to four stretches, of `shortest` samples or more if there is room."""
    count = int(np.clip(rng.choice([1, 1, 1, 2, 3, 4]), 1, max(1, len(samples) // (2 * shortest))))
    slot = len(samples) / count
    widths = np.minimum(np.maximum(slot * rng.uniform(0.15, 0.95, count), shortest), slot)
    starts = slot * np.arange(count) + (slot - widths) * rng.random(count)
    return samples * key_pulses(starts, widths, len(samples), log_uniform(rng, 1, max(1, shortest / 20)))


def on_air(rng: np.random.Generator, samples: np.ndarray, bandwidth: float, offset: float | None = None) -> np.ndarray:
    """Through a channel, and to `offset` or to anywhere in the band."""
    if offset is None:
        offset = rng.uniform(-1, 1) * max(0.04, 0.45 - bandwidth / 2)
    return shift(impairments.random_channel(rng, samples, bandwidth), offset, rng.random())


def neighbour(rng: np.random.Generator, wanted: np.ndarray, offset: float, bandwidth: float) -> np.ndarray:
    """A signal of less energy beside the wanted one, or silence if there is no room."""
    samples, width = modulated(rng, pick(rng, MODULATIONS), len(wanted), usual=False)
    place = offset + rng.choice([-1, 1]) * ((bandwidth + width) / 2 * rng.uniform(1.2, 3) + 0.03)
    if abs(place) + width / 2 > 0.5:
        return np.zeros_like(wanted)
    level = np.linalg.norm(wanted) / (np.linalg.norm(samples) + 1e-9) * from_db(rng.uniform(-25, -4) / 2)
    return shift(samples, place) * np.float32(level)
