"""Labelled axes, stamped into an array from cached lettering."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

LABELLED_FROM = 160  # pixels; a smaller view is all plot
_PREFIXES = {-9: "n", -6: "u", -3: "m", 0: "", 3: "k", 6: "M", 9: "G"}


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    unit: str = ""  # "s" and "Hz" take an SI prefix


def ticks(axis: Axis) -> tuple[str, list[tuple[float, str]]]:
    """The axis's title, and its round values as (share of the way along, label)."""
    exponent = 0
    if axis.unit in ("s", "Hz"):
        exponent = min(9, max(-9, 3 * math.floor(math.log10(max(abs(axis.low), abs(axis.high)) / 2) / 3)))
    low, high = axis.low / 10**exponent, axis.high / 10**exponent
    rough = (high - low) / (6 if max(abs(low), abs(high)) < 1000 * (high - low) else 3)
    decade = math.floor(math.log10(rough))
    step = next(factor for factor in (1, 2, 5, 10) if factor * 10**decade >= rough) * 10**decade
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    values = (index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))
    title = f"{axis.name} ({_PREFIXES[exponent]}{axis.unit})" if axis.unit else axis.name
    return title, [((value - low) / (high - low), f"{value:.{decimals}f}") for value in values]


@lru_cache(1024)
def _glyph(character: str, height: int) -> np.ndarray:
    font = ImageFont.load_default(height * 0.85)
    image = Image.new("RGB", (max(1, math.ceil(font.getlength(character))), height), "white")
    ImageDraw.Draw(image).text((0, -height // 12), character, "black", font)
    return np.asarray(image)


@lru_cache(4096)
def _lettering(text: str, height: int, upright: bool = False) -> np.ndarray:
    line = np.concatenate([_glyph(character, height) for character in text], axis=1)
    return np.ascontiguousarray(np.rot90(line)) if upright else line


def _stamp(image: np.ndarray, lettering: np.ndarray, top: int, left: int) -> None:
    """Place lettering, moved inside the image if need be."""
    height, width = lettering.shape[0], min(lettering.shape[1], len(image))
    top, left = min(max(top, 0), len(image) - height), min(max(left, 0), len(image) - width)
    image[top : top + height, left : left + width] = lettering[:, :width]


def plot_side(size: int) -> int:
    """The side of the square plot in a view of this size."""
    return size if size < LABELLED_FROM else size - 4 * _line_height(size)


def _line_height(size: int) -> int:
    return max(10, size // 26)


def framed(size: int, x: Axis, y: Axis) -> tuple[np.ndarray, np.ndarray]:
    """A white image with axes, and the plot inside it as a view of shape (side, side, 3)."""
    image = np.full((size, size, 3), 255, np.uint8)
    if size < LABELLED_FROM:
        return image, image
    line, side = _line_height(size), plot_side(size)
    top, left, tick = line, size - side - line // 2, line // 4
    bottom, right = top + side, left + side
    image[top - 1, left - 1 : right + 1] = image[bottom, left - 1 : right + 1] = 0
    image[top:bottom, left - 1] = image[top:bottom, right] = 0
    title, marks = ticks(x)
    for share, label in marks:
        column, lettering = left + min(int(share * side), side - 1), _lettering(label, line)
        image[bottom : bottom + tick + 1, column] = 0
        _stamp(image, lettering, bottom + tick + 2, column - lettering.shape[1] // 2)
    lettering = _lettering(title, line)
    _stamp(image, lettering, size - line - tick, left + (side - lettering.shape[1]) // 2)
    title, marks = ticks(y)
    upright = any(len(label) > 4 for _, label in marks)  # long labels would not fit in the margin
    for share, label in marks:
        row, lettering = bottom - 1 - min(int(share * side), side - 1), _lettering(label, line, upright)
        image[row, left - tick - 1 : left] = 0
        _stamp(image, lettering, row - lettering.shape[0] // 2, left - tick - 3 - lettering.shape[1])
    lettering = _lettering(title, line, True)
    _stamp(image, lettering, top + (side - lettering.shape[0]) // 2, 1)
    return image, image[top:bottom, left:right]
