"""Traces and heat maps, written straight into a plot's pixels."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

Colour = tuple[int, int, int]


def palette(*stops: Colour) -> np.ndarray:
    """256 colours that run evenly through the stops."""
    place = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(place, range(len(stops)), channel) for channel in zip(*stops, strict=True)], 1).astype(
        np.uint8
    )


def extremes(blocks: Iterable[np.ndarray], length: int, columns: int) -> np.ndarray:
    """The least and the greatest value in each column, shape (2, ..., columns), so that no spike is lost.

    The blocks have time as their last axis, and `length` values in all.
    """
    if length < columns:
        values = np.concatenate(list(blocks), axis=-1)
        column_of = (np.arange(length) * columns + columns // 2) // length
        rows = [np.interp(np.arange(columns), column_of, row) for row in values.reshape(-1, length)]
        return np.stack([np.reshape(rows, (*values.shape[:-1], columns))] * 2)
    firsts = -(-np.arange(columns) * length // columns)
    found, done = np.empty(0), 0
    for block in blocks:
        if done == 0:
            found = np.empty((2, *block.shape[:-1], columns))
            found[0], found[1] = np.inf, -np.inf
        span = slice(done * columns // length, (done + block.shape[-1] - 1) * columns // length + 1)
        starts = np.maximum(firsts[span] - done, 0)
        least, most = found[..., span]
        np.minimum(least, np.minimum.reduceat(block, starts, axis=-1), out=least)
        np.maximum(most, np.maximum.reduceat(block, starts, axis=-1), out=most)
        done += block.shape[-1]
    return found


@lru_cache(32)
def _ink(colour: Colour, side: int) -> np.ndarray:
    return np.tile(255 - np.array(colour, np.uint8), side)


def trace(plot: np.ndarray, reach: np.ndarray, low: float, high: float, colour: Colour) -> None:
    """Draw an unbroken line through each column's `reach` (from `extremes`). Overlapping traces both show."""
    side = len(plot)
    bottom, top = np.minimum(np.maximum((high - reach) * (side / (high - low)), 0), side - 1).astype(np.uint16)
    top[1:], bottom[1:] = np.minimum(top[1:], bottom[:-1]), np.maximum(bottom[1:], top[:-1])
    first, last = int(top.min()), int(bottom.max()) + 1
    # Unsigned subtraction wraps, so one comparison tests both ends. Each channel is a column of its own.
    below_top = np.arange(first, last, dtype=np.uint16)[:, None] - top.repeat(3)
    ink = (below_top <= (bottom - top).repeat(3)).view(np.uint8)
    ink *= _ink(colour, side)
    pixels = plot[first:last].reshape(last - first, -1)
    pixels &= np.invert(ink, out=ink)


def paint(plot: np.ndarray, levels: np.ndarray, colours: np.ndarray) -> None:
    """Stretch a grid of levels from 0 to 1, no finer than the plot and with its first row at the top, over the plot."""
    side = len(plot)
    rows, columns = (np.arange(side) * count // side for count in levels.shape)
    coloured = colours.take((levels * 255).astype(np.uint8), axis=0).reshape(len(levels), -1)
    widened = coloured.take((3 * columns[:, None] + np.arange(3)).ravel(), axis=1)
    plot.reshape(side, -1)[:] = widened.take(rows, axis=0)
