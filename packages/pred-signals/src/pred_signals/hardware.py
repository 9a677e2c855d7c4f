"""Numbered transmitters, paths and receivers. A number stands for the same faults in every recording."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import fft

from .dsp import from_db, log_uniform, phasor
from .errors import PredError
from .impairments import compress, echo, imbalance, phase_noise, same_energy
from .parameters import typed

CARRIER_PPM, DAILY_DRIFT_PPM, RECEIVER_PPM = 20.0, 1.0, 1.0
GAIN_DB, SKEW_DEGREES = 0.5, 3.0
_MARGIN = 64  # samples over which a fractional delay rings
_SETTLED = 12  # time constants after which a turn-on transient is over


def numbered_rng(purpose: str, *numbers: int) -> np.random.Generator:
    """A stream that depends on nothing but its purpose and its numbers."""
    whole = [typed(purpose, number, int) for number in numbers]
    if min(whole) < 0:
        raise PredError(f"{purpose} must be 0 or more, not {min(whole)}")
    return np.random.default_rng([int.from_bytes(purpose.encode()), *whole])


@dataclass(frozen=True)
class Device:
    """A transmitter's faults. The defaults are a perfect one."""

    name: str = "device"
    crystal_ppm: float = 0.0  # moves the carrier and the symbol clock alike
    gain_db: float = 0.0  # of Q over I
    skew_degrees: float = 0.0
    leakage: complex = 0j  # the carrier's amplitude while keyed, relative to the signal's
    backoff_db: float | None = None  # of the mean power from the amplifier's saturation
    linewidth_hz: float = 0.0
    rise_s: float = 0.0  # time constant of the amplitude at turn-on
    pull_hz: float = 0.0  # how far off the carrier starts
    settle_s: float = 1e-5  # and the time constant of its return

    @classmethod
    def numbered(cls, number: int) -> Self:
        """A commodity radio."""
        rng = numbered_rng("device", number)
        return cls(
            name=f"device-{number}",
            crystal_ppm=rng.uniform(-CARRIER_PPM, CARRIER_PPM),
            gain_db=rng.uniform(-GAIN_DB, GAIN_DB),
            skew_degrees=rng.uniform(-SKEW_DEGREES, SKEW_DEGREES),
            leakage=complex(from_db(rng.uniform(-40, -22) / 2) * np.exp(2j * np.pi * rng.random())),
            backoff_db=rng.uniform(3, 12),
            linewidth_hz=log_uniform(rng, 1, 100),
            rise_s=log_uniform(rng, 0.5e-6, 10e-6),
            pull_hz=rng.uniform(-20e3, 20e3),
            settle_s=log_uniform(rng, 5e-6, 50e-6),
        )

    def on_day(self, day: int) -> Self:
        """Each day's warmth and supply move every fault a little from the device's own value."""
        rng = numbered_rng("day", day, int.from_bytes(self.name.encode()))

        def moved(value: float, spread: float, limit: float) -> float:
            limit = max(limit, abs(value))
            return min(max(value + rng.normal(0, spread), -limit), limit)

        return replace(
            self,
            crystal_ppm=moved(self.crystal_ppm, DAILY_DRIFT_PPM, CARRIER_PPM),
            gain_db=moved(self.gain_db, 0.02, GAIN_DB),
            skew_degrees=moved(self.skew_degrees, 0.1, SKEW_DEGREES),
            backoff_db=None if self.backoff_db is None else self.backoff_db + rng.normal(0, 0.2),
            **{
                name: getattr(self, name) * rng.normal(1, 0.05)
                for name in ("leakage", "linewidth_hz", "rise_s", "pull_hz", "settle_s")
            },
        )

    def transmit(
        self, rng: np.random.Generator, samples: np.ndarray, sample_rate: float, bursts: np.ndarray
    ) -> np.ndarray:
        """All faults but the crystal's, at the same energy. `bursts` holds `[start, stop)` of each keying."""
        sent = imbalance(samples, self.gain_db, self.skew_degrees)
        seconds = _SETTLED * max(self.rise_s, self.settle_s)
        transient = self._turn_on((np.arange(min(len(samples), int(seconds * sample_rate) + 1)) + 0.5) / sample_rate)
        for start, stop in bursts:
            burst = sent[start:stop]
            burst += self.leakage
            burst[: len(transient)] *= transient[: len(burst)]
        if self.backoff_db is not None:
            sent = compress(sent, self.backoff_db)
        sent = phase_noise(rng, sent, self.linewidth_hz / sample_rate)
        return same_energy(sent, samples)

    def _turn_on(self, time_s: np.ndarray) -> np.ndarray:
        """The complex gain as the amplifier rises and the carrier settles."""
        level = -np.expm1(-time_s / self.rise_s) if self.rise_s else 1
        return level * phasor(-self.pull_hz * self.settle_s * np.exp(-time_s / self.settle_s))


def reclock(samples: np.ndarray, ppm: float) -> np.ndarray:
    """As sent by a clock that is `ppm` fast: sample n is the original's at n·(1 + ppm/10⁶).

    Each block is advanced by the lead at its middle, and the slope makes up the rest, at most 1/32 of a sample.
    """
    if not ppm:
        return samples
    gain, sent = ppm * 1e-6, np.empty(len(samples), np.complex64)
    block = max(1, int(min(len(samples), 1 / (16 * abs(gain)), 1 << 14)))
    length = fft.next_fast_len(block + 2 * _MARGIN)
    frequency = fft.fftfreq(length).astype(np.float32)
    rest = np.arange(-block / 2, block / 2, dtype=np.float32) * np.complex64(2j * np.pi * gain)
    for start in range(0, len(samples), block):
        lead = (start + block / 2) * gain
        nearby = samples.take(np.arange(length) + (start + round(lead) - _MARGIN), mode="clip")
        spectrum = fft.fft(nearby) * phasor(frequency * (lead - round(lead)))
        value, slope = fft.ifft([spectrum, spectrum * frequency])[:, _MARGIN : _MARGIN + block]
        sent[start : start + block] = (value + rest * slope)[: len(samples) - start]
    return sent


@dataclass(frozen=True)
class Channel:
    """A fixed path with a few echoes. The default is a cable."""

    number: int = 0  # fixes the echoes' delays and gains
    spread_s: float = 0.0
    strength: float = 0.0  # the echoes' amplitude, relative to the direct path's

    @classmethod
    def numbered(cls, number: int) -> Self:
        """A room or a street."""
        rng = numbered_rng("channel", number)
        return cls(number, log_uniform(rng, 30e-9, 1e-6), log_uniform(rng, 0.05, 0.5))

    def carry(self, samples: np.ndarray, sample_rate: float) -> np.ndarray:
        """At the same energy. A short filter stands for the path, so that a long signal needs little memory."""
        spread = min(self.spread_s * sample_rate, len(samples))
        impulse = np.eye(1, _MARGIN + int(spread), _MARGIN // 2, np.complex64)[0]
        taps = echo(numbered_rng("echoes", self.number), impulse, spread, self.strength)
        return same_energy(np.convolve(samples, taps)[_MARGIN // 2 :][: len(samples)], samples)


@dataclass(frozen=True)
class Receiver:
    """A receiver's faults. The defaults are a perfect one."""

    crystal_ppm: float = 0.0
    gain_db: float = 0.0
    skew_degrees: float = 0.0
    dc: complex = 0j  # relative to the noise's amplitude

    @classmethod
    def numbered(cls, number: int) -> Self:
        """A software radio with a compensated crystal."""
        rng = numbered_rng("receiver", number)
        return cls(
            crystal_ppm=rng.uniform(-RECEIVER_PPM, RECEIVER_PPM),
            gain_db=rng.uniform(-GAIN_DB, GAIN_DB),
            skew_degrees=rng.uniform(-SKEW_DEGREES, SKEW_DEGREES),
            dc=complex(log_uniform(rng, 0.02, 0.5) * np.exp(2j * np.pi * rng.random())),
        )

    def receive(self, samples: np.ndarray) -> np.ndarray:
        """All faults but the crystal's, on samples whose noise has unit power."""
        return imbalance(samples, self.gain_db, self.skew_degrees) + self.dc
