"""Phase and amplitude keying."""

from functools import partial

import numpy as np
from scipy import fft

from ..constellations import CONSTELLATIONS
from ..dsp import phasor, root_raised_cosine, unit_power
from ..errors import PredError
from ..hooks import Truth
from .modulators import communication, cut, pulse_spectrum, samples_per_symbol, shape_pulses

# Each pulse's spectrum, from the frequency in cycles a symbol and the roll-off.
PULSES = {
    "rrc": root_raised_cosine,
    "raised-cosine": lambda frequency, rolloff: root_raised_cosine(frequency, rolloff) ** 2,
    "rectangular": lambda frequency, rolloff: np.sinc(frequency),
}


def draw_pulse(rng: np.random.Generator, pulse: str | None, rolloff: float | None) -> tuple[str, float]:
    """Fill in a pulse shape and its roll-off."""
    if pulse is None:
        pulse = "rrc" if rolloff is not None else str(rng.choice(list(PULSES), p=[0.7, 0.08, 0.22]))
    if pulse not in PULSES:
        raise PredError(f"pulse must be one of {', '.join(PULSES)}, not {pulse!r}")
    if pulse == "rectangular" and rolloff is not None:
        raise PredError("a rectangular pulse has no rolloff; leave one of them out")
    if rolloff is None:
        rolloff = 1.0 if pulse == "rectangular" else rng.uniform(0.1, 0.55 if rng.random() < 0.9 else 1.0)
    if not 0 <= rolloff <= 1:
        raise PredError(f"rolloff must be between 0 and 1, not {rolloff}")
    return pulse, rolloff


def linear(
    modulation: str,
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    symbol_rate_hz: float | None = None,
    pulse: str | None = None,
    rolloff: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Random symbols of one constellation. A rectangular pulse's bandwidth is that of its main lobe."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz)
    staggered = modulation == "OQPSK"
    pulse, rolloff = draw_pulse(rng, pulse or ("rrc" if staggered else None), rolloff)
    points = CONSTELLATIONS["QPSK" if staggered else modulation]
    symbols = points[rng.integers(len(points), size=int(n_samples / sps) + 3)]
    gain = partial(PULSES[pulse], rolloff=rolloff)
    if staggered:
        late = pulse_spectrum(1j * symbols.imag, sps, lambda frequency: gain(frequency) * phasor(-frequency / 2))
        samples = fft.ifft(pulse_spectrum(symbols.real, sps, gain) + late, norm="forward", overwrite_x=True)
    else:
        samples = shape_pulses(symbols, sps, gain)
    rate = sample_rate / sps
    truth = communication(modulation, min(rate * (1 + rolloff), sample_rate), symbol_rate_hz=rate, pulse=pulse)
    return unit_power(cut(rng, samples, n_samples)), truth


bpsk, qpsk, psk8, oqpsk = (partial(linear, name) for name in ("BPSK", "QPSK", "8PSK", "OQPSK"))
pam4, qam16, qam64 = (partial(linear, name) for name in ("PAM4", "QAM16", "QAM64"))
