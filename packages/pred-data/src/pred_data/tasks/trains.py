"""Draws of a pulse train's width, period, count and delay, and of options for one of them. Times are in samples."""

from dataclasses import dataclass

import numpy as np

from pred_signals.dsp import log_uniform

QUANTITIES = ("width", "period", "count", "delay")
MAX_DUTY = 0.7
MAX_COUNT = 16
LEAST_GAP_S = 3e-6
_FACTORS = (1 / 3, 1 / 2, 2 / 3, 3 / 2, 2, 3)
_BATCH = 128


@dataclass(frozen=True)
class Trains:
    """The trains that fit whole in `length` samples, with each quantity between its two limits."""

    sample_rate: float
    length: int
    limits: dict[str, tuple[int, int]]
    logarithmic: tuple[str, ...] = ()  # quantities that are even in ratio; the rest are even in size

    @classmethod
    def usual(cls, sample_rate: float) -> "Trains":
        """The benchmark's."""
        microseconds = {"width": (2, 30), "period": (10, 100), "delay": (1, 50)}
        scale = round(sample_rate / 1e6)
        limits = {quantity: (low * scale, high * scale) for quantity, (low, high) in microseconds.items()}
        return cls(sample_rate, 4096, limits | {"count": (2, 8)})

    @classmethod
    def varied(cls, sample_rate: float, length: int) -> "Trains":
        """All that one trace can show."""
        shares = {"width": (1 / 500, 0.3), "period": (1 / 50, 0.6), "delay": (0, 0.6)}
        limits = {quantity: (int(low * length) + 1, int(high * length)) for quantity, (low, high) in shares.items()}
        return cls(sample_rate, length, limits | {"count": (1, MAX_COUNT)}, ("width", "period"))

    def gap(self, quantity: str) -> float:
        """The least difference between two options."""
        return 1 if quantity == "count" else max(LEAST_GAP_S * self.sample_rate, self.length / 150)

    def options(self, rng: np.random.Generator, quantity: str) -> list[int]:
        """Two random values, a multiple of one and an offset from the other, well apart and in random order.

        The truth is chosen among them afterwards, so that neither their rank nor their spacing can point at it.
        """
        low, high = self.limits[quantity]
        gap = self.gap(quantity)
        while True:
            first, second = self._values(rng, quantity, 2)
            offset = (-1) ** int(rng.integers(2)) * gap * log_uniform(rng, 1, 3)
            values = sorted(
                [first, round(first * _FACTORS[rng.integers(len(_FACTORS))]), second, round(second + offset)]
            )
            if low <= values[0] and values[-1] <= high and np.diff(values).min() >= gap:
                return rng.permutation(values).tolist()

    def draw(self, rng: np.random.Generator, **given: int) -> dict[str, int]:
        """A train with the given quantities. The counts that can fit are about equally likely."""
        while True:
            drawn = [np.full(_BATCH, given[each]) if each in given else self._values(rng, each) for each in QUANTITIES]
            width, period, count, delay = drawn
            fits = (width <= MAX_DUTY * period) & (delay + (count - 1) * period + width <= self.length)
            if fits.any():
                index = np.argmax(fits & (count == rng.choice(np.unique(count[fits]))))
                return {quantity: int(values[index]) for quantity, values in zip(QUANTITIES, drawn, strict=True)}

    def _values(self, rng: np.random.Generator, quantity: str, size: int = _BATCH) -> np.ndarray:
        low, high = self.limits[quantity]
        if quantity in self.logarithmic:
            return np.rint(low * (high / low) ** rng.random(size)).astype(int)
        return rng.integers(low, high + 1, size)
