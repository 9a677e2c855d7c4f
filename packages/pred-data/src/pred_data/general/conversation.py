"""What the general sets give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PIL.Image import Image

MARKER = "<image>"  # stands in a question where a picture goes


@dataclass(frozen=True)
class Conversation:
    images: Sequence[Image]
    turns: Sequence[tuple[str, str]]  # questions and answers; with no markers, the images open the first question


class Conversations(Protocol):
    """A set with the splits "train" and "test"."""

    def count(self, split: str) -> int: ...

    def conversation(self, split: str, index: int) -> Conversation: ...

    def measures(self) -> np.ndarray:
        """For each training row: its images, the pixels of the first, and its characters."""
