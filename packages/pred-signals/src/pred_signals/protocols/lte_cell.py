"""An LTE cell's resource grid, as one receiving antenna hears it: FDD, the normal prefix, one or two ports."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..constellations import CONSTELLATIONS
from . import lte_codes
from .choices import pick

BLOCKS = (6, 15, 25, 50, 75, 100)  # resource blocks of 12 subcarriers, in the order of the MIB's code
_PHICH_SHARES = (1 / 6, 1 / 2, 1, 2)
REFERENCE_SYMBOLS = (0, 4, 7, 11)


def _random(rng: np.random.Generator, modulation: str, shape: tuple[int, ...]) -> np.ndarray:
    points = CONSTELLATIONS[modulation]
    return points.take(rng.integers(len(points), size=shape, dtype=np.uint8))


@dataclass(frozen=True)
class Cell:
    cell_id: int
    blocks: int
    phich_resource: int  # the MIB's code
    control_format: int  # 1 to 3
    load: float
    second_port: complex = 0  # its gain over the first port's, or 0 if there is none

    def mib(self, frame_number: int) -> bytes:
        """The master information block."""
        value = BLOCKS.index(self.blocks) << 21 | self.phich_resource << 18 | frame_number % 1024 // 4 << 10
        return value.to_bytes(3, "big")

    def subframe(self, rng: np.random.Generator, number: int, first: int = 0, stop: int = 14) -> np.ndarray:
        """Symbols `first` to `stop` of subframe `number`, counted from frame 0; the lowest subcarrier is first."""
        frame_number, subframe = divmod(number, 10)
        grid = np.zeros((14, 12 * self.blocks), np.complex64)
        control = self.control_format + (self.blocks <= 10)
        users = self._share(rng, grid[max(first, control) : stop], system_information=number % 20 == 5)
        if first < control:
            self._control(rng, grid[:control].reshape(-1), subframe, users)
        centre = grid[:, 6 * self.blocks - 36 : 6 * self.blocks + 36]
        if subframe in (0, 5) and first < 7 and stop > 5:
            centre[5:7] = 0
            centre[5, 5:-5] = lte_codes.secondary_sync(self.cell_id, subframe)
            centre[6, 5:-5] = lte_codes.primary_sync(self.cell_id)
        if subframe == 0 and first < 11 and stop > 7:
            free = np.ones((4, 72), bool)
            free[:2, self.cell_id % 3 :: 3] = False  # kept for the reference signals of four ports
            ports = 2 if self.second_port else 1
            symbols = lte_codes.broadcast(self.cell_id, ports, self.mib(frame_number), frame_number)
            centre[7:11] = 0
            centre[7:11][free] = self._diversity(symbols)
        values = lte_codes.reference_signals(self.cell_id, self.blocks, subframe)
        for symbol, row, offset in zip(REFERENCE_SYMBOLS, values, (0, 3, 0, 3), strict=True):
            grid[symbol, (self.cell_id + offset) % 6 :: 6] = row
            if self.second_port:
                grid[symbol, (self.cell_id + offset + 3) % 6 :: 6] = row * self.second_port
        return grid[first:stop]

    def _diversity(self, symbols: np.ndarray) -> np.ndarray:
        """Alamouti's code over pairs of subcarriers, with the two ports added up."""
        if not self.second_port:
            return symbols
        swapped = symbols.reshape(-1, 2)[:, ::-1].conj() * np.array([-1, 1], np.float32)
        return (symbols + self.second_port * swapped.reshape(symbols.shape)) * 0.5**0.5

    def _share(self, rng: np.random.Generator, grid: np.ndarray, system_information: bool) -> int:
        """Give runs of blocks to up to four users, as random symbols, and count the users."""
        edges = sorted({0, self.blocks, *rng.integers(self.blocks, size=rng.integers(4)).tolist()})
        runs = [(*run, pick(rng, ("QPSK", "QAM16", "QAM64"))) for run in pairwise(edges) if rng.random() < self.load]
        if system_information:
            runs.append((0, 4, "QPSK"))
        for low, high, modulation in runs:
            grid[:, 12 * low : 12 * high] = self._diversity(_random(rng, modulation, (len(grid), 12 * (high - low))))
        return len(runs)

    def _control(self, rng: np.random.Generator, region: np.ndarray, subframe: int, users: int) -> None:
        """The format indicator, acknowledgements, and grants; the last two are random symbols in their true places."""
        indicator, acknowledgements, grants = self.control_channels
        symbols = lte_codes.format_indicator(self.cell_id, subframe, self.control_format)
        region[indicator.ravel()] = self._diversity(symbols)
        used = acknowledgements[rng.random(len(acknowledgements)) < self.load].ravel()
        region[used] = self._diversity(_random(rng, "BPSK", used.shape) * (1 + 1j) * 0.5**0.5)
        booked = rng.random(len(grants)) < self.load
        booked[: 4 * users] = True
        used = grants[booked].ravel()
        region[used] = self._diversity(_random(rng, "QPSK", used.shape))

    @cached_property
    def control_channels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places in the flattened grid: of the PCFICH, of each PHICH group, and of each control channel element."""
        width = 12 * self.blocks
        # Resource-element groups are four subcarriers, which in symbol 0 step over the reference signals.
        groups = np.flatnonzero(np.arange(width) % 3 != self.cell_id % 3).reshape(-1, 4)
        taken = (self.cell_id + np.arange(4) * self.blocks // 2) % len(groups)
        indicator, groups = groups[taken], np.delete(groups, taken, 0)
        count = math.ceil(_PHICH_SHARES[self.phich_resource] * self.blocks / 8)
        taken = (self.cell_id + np.arange(count)[:, None] + np.arange(3) * len(groups) // 3) % len(groups)
        acknowledgements, groups = groups[taken].reshape(count, 12), np.delete(groups, taken.ravel(), 0)
        later = np.arange(width, width * (self.control_format + (self.blocks <= 10))).reshape(-1, 4)
        by_frequency = np.argsort(np.concatenate([groups[:, 0] // 6 * 6, later[:, 0] % width]), kind="stable")
        groups = np.concatenate([groups, later])[by_frequency]
        grants = groups[np.argsort(np.roll(lte_codes.interleaver(len(groups)), -self.cell_id))]
        return indicator, acknowledgements, grants[: len(grants) // 9 * 9].reshape(-1, 36)
