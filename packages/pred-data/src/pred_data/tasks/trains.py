"""Draws of a pulse train's width, period, count and delay, and of options for one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pred_signals.dsp import log_uniform

QUANTITIES = ("width", "period", "count", "delay")
MAX_DUTY = 0.7
MAX_COUNT = 16
TOLERANCE_S = 1e-6
LEAST_GAP_S = 3e-6
_FACTORS = (1 / 3, 1 / 2, 2 / 3, 3 / 2, 2, 3)
_BATCH = 128


@dataclass(frozen=True)
class Trains:
    """The trains that fit whole in `length` samples, with each quantity between two limits. Times are in samples."""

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


@dataclass(frozen=True)
class Spread:
    """The least value, the quartiles and the greatest of each quantity in an imported set. Times are in seconds."""

    quartiles: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, values: Mapping[str, Sequence[float]]) -> "Spread":
        rng = np.random.default_rng(0)
        return cls({name: np.quantile(_smeared(rng, name, some), np.arange(5) / 4) for name, some in values.items()})

    def options(self, rng: np.random.Generator, train: Mapping[str, float]) -> tuple[str, list[float]]:
        """A quantity, its true value, and the values at the same place in the set's three other quarters.

        Each of the four would give the same four, so none stands out. Only where the set varies too little in every
        quantity are the quarters laid around the truth instead.
        """
        for quantity in rng.permutation(list(train)).tolist():
            if quantity in self.quartiles:
                values = _quartered(rng, quantity, train[quantity], self.quartiles[quantity])
                if np.diff(sorted(values)).min() > (0 if quantity == "count" else 1.1 * TOLERANCE_S):  # once rounded
                    return quantity, values
        least, gap = (0.5, 1.0) if quantity == "count" else (0.0, LEAST_GAP_S)
        edges = max(least, train[quantity] - gap * (rng.integers(4) + 0.5)) + gap * np.arange(5)
        return quantity, _quartered(rng, quantity, train[quantity], edges)


def _smeared(rng: np.random.Generator, quantity: str, values: float | Sequence[float]) -> np.ndarray:
    """A count stands for all the numbers that round to it."""
    return np.add(values, rng.uniform(-0.5, 0.5, np.shape(values)) if quantity == "count" else 0)


def _quartered(rng: np.random.Generator, quantity: str, right: float, edges: np.ndarray) -> list[float]:
    place = np.interp(_smeared(rng, quantity, right), edges, range(5))
    others = np.interp((place + np.arange(1, 4)) % 4, range(5), edges)
    return [right, *(np.rint(others) if quantity == "count" else others).tolist()]
