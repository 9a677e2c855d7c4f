"""One stretch of one transmitter's time on the air."""

from dataclasses import dataclass

import numpy as np

from pred_signals import Span

PAUSE = 12  # reciprocal bandwidths of silence, which end a burst


@dataclass(eq=False)
class Burst:
    """Times are in samples from the first, and frequencies in cycles a sample."""

    start: float
    stop: float
    low: float
    high: float
    snr: float  # in its band, while it is on
    on: float  # for how long that is
    pulses: np.ndarray  # `[start, stop)` of each, shape (n, 2); none, unless it is made of pulses

    @property
    def length(self) -> float:
        return self.stop - self.start

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def power(self) -> float:
        """Over that of the noise in the whole band."""
        return self.snr * self.width

    @property
    def energy(self) -> float:
        return self.power * self.on

    @property
    def mean_power(self) -> float:
        return self.energy / self.length

    def span(self, recording: Span) -> Span:
        """In seconds and hertz."""
        rate = recording.bandwidth_hz
        start_s, offset_hz = recording.start_s + self.start / rate, recording.offset_hz + self.centre * rate
        return Span(*map(float, (start_s, self.length / rate, offset_hz, self.width * rate)))

    def shared_time(self, other: "Burst") -> float:
        """Negative for a gap."""
        return min(self.stop, other.stop) - max(self.start, other.start)

    def shared_band(self, other: "Burst") -> float:
        return min(self.high, other.high) - max(self.low, other.low)

    @classmethod
    def joined(cls, parts: "list[Burst]") -> "Burst":
        """Its band reaches as far as those of the parts that hold all but a tenth of the energy at either side."""
        if len(parts) == 1:
            return parts[0]
        energies = np.array([part.energy for part in parts])
        low = np.quantile([part.low for part in parts], 0.1, weights=energies, method="inverted_cdf")
        high = np.quantile([part.high for part in parts], 0.9, weights=energies, method="inverted_cdf")
        least = max(part.power for part in parts) / 100  # what is weaker still does not lengthen it
        parts = [part for part in parts if part.power >= least]
        start, stop = min(part.start for part in parts), max(part.stop for part in parts)
        on = min(sum(part.on for part in parts), stop - start)
        pulses = np.concatenate([part.pulses for part in parts])
        pulses = pulses[pulses[:, 0].argsort()] if np.diff(pulses).sum() > on / 2 else pulses[:0]
        return cls(start, stop, float(low), float(high), float(energies.sum() / on / (high - low)), on, pulses)
