"""A stretch of a recording in which one signal is alone. Noise at the floor's level takes the place of the others."""

import numpy as np
from scipy import fft

from pred_signals import Signal
from pred_signals.dsp import white_noise
from pred_signals.tuning import Band, excerpt, tune

from .detection import Burst, Floor

_SHORTEST, _LONGEST = 8192, 1 << 15  # samples of a specimen
_MOST_READ = 1 << 21  # samples of the recording behind one
_LEAST_RATE = 125e3  # so that a narrow signal keeps any sidebands that are too faint for its box


class Isolator:
    def __init__(self, signal: Signal, floor: Floor, bursts: list[Burst]) -> None:
        self.signal, self.floor, self.bursts = signal, floor, bursts
        self.starts, self.stops = (np.array([getattr(each, end) for each in self.bursts]) for end in ("start", "stop"))

    def during(self, start: float, stop: float) -> list[Burst]:
        return [self.bursts[index] for index in np.flatnonzero((self.starts < stop) & (self.stops > start))]

    def specimen(self, burst: Burst, repeats: set[Burst], place: float = 0.5, *, at_full_rate: bool = False) -> Signal:
        """Around a burst, or around that share of a long one's length. What overlaps it in band and time stays."""
        signal, rate = self.signal, self.signal.sample_rate
        share = 1 if at_full_rate else min(1, max(8 * burst.width, _LEAST_RATE / rate, 1 / 128))
        share = 1 if share > 0.7 else share
        longest = _MOST_READ // 4 if at_full_rate else _LONGEST / share
        length = min(max(1.5 * burst.length, _SHORTEST / share), longest, _MOST_READ)
        middle = burst.start + burst.length / 2 + (place - 0.5) * max(0, burst.length - length)
        cut = excerpt(signal, middle, length)
        first = round((cut.start_s - signal.start_s) * rate)
        others = [each for each in self.during(first, first + len(cut)) if each not in repeats]
        room = self._room(burst, others)
        keep = Band(*(signal.offset_hz + edge * rate for edge in room))
        if share < 1 or np.isfinite(room).any():
            cut = tune(cut, signal.offset_hz + (share < 1) * burst.centre * rate, share * rate, keep)
        step, samples = rate / cut.sample_rate, cut.samples.copy()

        level = self.floor.noise[min(int((burst.centre + 0.5) * self.floor.bins), self.floor.bins - 1)] / step
        noise = white_noise(np.random.default_rng(first), len(samples)) * np.float32(level**0.5)
        frequency = cut.offset_hz + fft.fftfreq(len(samples), 1 / cut.sample_rate)
        samples += fft.ifft(fft.fft(noise) * ((frequency < keep.low) | (frequency > keep.high)))

        def mask(bursts: list[Burst], margin: int) -> np.ndarray:
            on = np.zeros(len(samples), bool)
            for each in bursts:
                start, stop = int((each.start - first) / step) - margin, int((each.stop - first) / step) + margin
                on[max(0, start) : max(0, stop)] = True
            return on

        own = [each for each in self.during(first, first + length) if each in repeats]
        blanked = mask([each for each in others if each.shared_band(burst) > 0], 8) & ~mask(own, 4)
        samples[blanked] = noise[blanked]
        return Signal(samples, cut.sample_rate, signal.center_frequency, start_s=cut.start_s, offset_hz=cut.offset_hz)

    def _room(self, burst: Burst, others: list[Burst]) -> Band:
        """Halfway to the nearest signal on each side, or to a spur that rivals the burst."""
        bands = [(each.low, each.high) for each in others]
        for spur in self.floor.spurs:
            if 10 ** (spur.level_db / 10) / self.floor.bins > burst.power / 100:
                place = (spur.offset_hz - self.signal.offset_hz) / self.signal.sample_rate
                bands += [(place, place)] if abs(place - burst.centre) > burst.width else []
        low = max((high + burst.low for _, high in bands if high <= burst.low), default=-np.inf)
        high = min((low + burst.high for low, _ in bands if low >= burst.high), default=np.inf)
        return Band(low / 2, high / 2)
