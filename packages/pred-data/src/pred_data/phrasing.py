"""Questions as people type them."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import TypeVar

import numpy as np

T = TypeVar("T")

_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")

THING = "{{this|the|that|my} {signal|signal|recording|capture|file|transmission|burst|waveform|sample|IQ data}|this|it}"
_BEFORE = (
    "{Please|Hi,|Hello!|Hey,|OK,|So|Now|Quick question:|Can you tell me|Do you know|I need to know|I wonder|Tell me,|"
    "I'd like to know|Help me out:|I recorded this {today|yesterday|at 433 MHz|with my SDR|near the airport}.|"
    "Look at {the plots|the views|the spectrum|the spectrogram|this}.|Based on the {data|images|constellation},}"
)
_AFTER = (
    "{Thanks.|Thank you!|Please.|Be brief.|Any idea?|Just the result.|What do you think?|Best guess?|Keep it short.}"
)


def pick(rng: np.random.Generator, things: Sequence[T]) -> T:
    return things[int(rng.integers(len(things)))]


def expand(rng: np.random.Generator, template: str) -> str:
    """Choose one alternative of every `{a|b}`, innermost first."""
    count = 1
    while count:
        template, count = _ALTERNATIVES.subn(lambda match: pick(rng, match[1].split("|")), template)
    return " ".join(template.split())


def made_up_word(rng: np.random.Generator) -> str:
    """Stands for any word that training does not have."""
    syllables = (pick(rng, "bcdfghklmnprrssttvwy") + pick(rng, "aeeiou") for _ in range(rng.integers(1, 4)))
    return "".join(syllables) + pick(rng, ["", "", "n", "s", "t", "r", "ng", "tion", "ly", "ed"])


def roughen(rng: np.random.Generator, question: str) -> str:
    """Add small talk, unknown words and slips, and lose capitals and punctuation, each now and then."""
    words = question.split()
    if rng.random() < 0.2:
        words.insert(rng.integers(len(words) + 1), made_up_word(rng))
    if rng.random() < 0.15:
        index = rng.integers(len(words))
        word, place = words[index], rng.integers(len(words[index]))
        if len(word) > 5:
            words[index] = word[:place] + pick(rng, ["", pick(rng, ascii_lowercase)]) + word[place + 1 :]
    question = " ".join(words)
    if rng.random() < 0.2:
        question = f"{expand(rng, _BEFORE)} {question}"
    if rng.random() < 0.1:
        question = f"{question} {expand(rng, _AFTER)}"
    if rng.random() < 0.25:
        question = question.rstrip("?.!")
    return question.lower() if rng.random() < 0.25 else question
