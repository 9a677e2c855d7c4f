"""The Morse identity that a navigation beacon keys."""

import string
from collections.abc import Callable

import numpy as np

from .payloads import payload_text, random_text

DOT_S = 0.125
_SIGNS = ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.."
_LETTERS = dict(zip(string.ascii_uppercase, _SIGNS.split(), strict=True))


def identity(
    rng: np.random.Generator, payload: str | None, period_s: float
) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
    """The beacon's letters, and whether its key is down at given times. It starts anywhere in its period."""
    letters = random_text(rng, 3) if payload is None else payload
    payload_text(letters, string.ascii_uppercase, "capital letters", 1, 4)
    marks = "00".join("".join("10" if sign == "." else "1110" for sign in _LETTERS[letter]) for letter in letters)
    dots = np.frombuffer(marks.ljust(round(period_s / DOT_S), "0").encode(), np.uint8) == ord("1")
    into = rng.uniform(0, len(dots))
    return letters, lambda time_s: dots[(time_s / DOT_S + into).astype(int) % len(dots)]
