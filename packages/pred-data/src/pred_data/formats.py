"""The two answer formats: a lettered choice, and an open answer in tags."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

UNABLE = "Unable to answer"
CHOICE_TAG = "answer"
CHOICE_INSTRUCTION = "\nGive only the letter, as <answer>...</answer>."
OPTION_MARKS = tuple(f"\n{letter}. " for letter in ascii_uppercase)
MAX_CHOICES = len(OPTION_MARKS) - 1


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>{text}</{tag}>"


def untagged(tag: str, text: str) -> str | None:
    """What the tag holds; None if the tag is missing, or is there several times with different contents."""
    found = {match.strip() for match in re.findall(f"<{tag}>([^<]*)</{tag}>", text)}
    return found.pop() if len(found) == 1 else None


def is_unable(text: str) -> bool:
    """Whether the text, tags aside, opens by declining."""
    return re.sub(r"</?\w+>", "", text).strip().lower().startswith(UNABLE.lower())


def options(choices: Sequence[str]) -> str:
    """The lettered choices, then the option to decline, then how to answer."""
    return "".join(mark + option for mark, option in zip(OPTION_MARKS, [*choices, UNABLE], strict=False)) + (
        CHOICE_INSTRUCTION
    )


def letter_answer(choices: Sequence[str], label: str | None) -> str:
    """The answer that picks `label`, or declines if it is not among the choices."""
    return tagged(CHOICE_TAG, ascii_uppercase[choices.index(label) if label in choices else len(choices)])


def chosen(choices: Sequence[str], text: str) -> str | None:
    """The option that the text picks."""
    return dict(zip(ascii_uppercase, [*choices, UNABLE], strict=False)).get(untagged(CHOICE_TAG, text) or "")


def draw_choices(rng: np.random.Generator, labels: Sequence[str], label: str | None, split: str) -> tuple[str, ...]:
    """Four labels in random order, `label` among them.

    Training also has other counts, and sometimes leaves `label` out. The split "unable" leaves it out half of the time.
    """
    count = 4
    if split == "train" and rng.random() < 0.4:
        count = int(rng.integers(2, 7) if rng.random() < 0.8 else rng.integers(2, MAX_CHOICES + 1))
    left_out = count < len(labels) and rng.random() < {"train": 0.1, "unable": 0.5}.get(split, 0)
    right = [label] if label and not left_out else []
    others = [str(other) for other in rng.permutation(labels) if other != label]
    return tuple(str(choice) for choice in rng.permutation((right + others)[:count]))
