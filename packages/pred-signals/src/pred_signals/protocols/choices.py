"""Parameters that a standard limits to a list or a range."""

from collections.abc import Sequence
from numbers import Integral
from typing import TypeVar, cast

import numpy as np

from ..errors import PredError

T = TypeVar("T")


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    """One of the options. One that is listed twice is twice as likely."""
    return options[int(rng.integers(len(options)))]


def within(name: str, value: float, least: float, most: float) -> float:
    if not least <= value <= most:
        raise PredError(f"{name} must be between {least:.10g} and {most:.10g}, not {value}")
    return value


def choose(
    rng: np.random.Generator, name: str, given: T | None, allowed: Sequence[T], usual: Sequence[T] | None = None
) -> T:
    """The given value if it is allowed, or one drawn from the usual ones."""
    if given is None:
        return pick(rng, usual or allowed)
    if isinstance(allowed, range):
        # Not `in`, which walks the whole range for anything but a plain int.
        if isinstance(given, Integral) and int(given) in allowed:
            return cast(T, int(given))
        raise PredError(f"{name} must be from {allowed[0]} to {allowed[-1]}, not {given!r}")
    if given not in allowed:
        raise PredError(f"{name} must be one of {', '.join(map(str, allowed))}, not {given!r}")
    return allowed[allowed.index(given)]
