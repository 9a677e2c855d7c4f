"""One signal as it leaves: what the model sees of it, and all its text."""

import io
from dataclasses import dataclass

from PIL import Image

from pred_signals import focus, render
from pred_signals.focusing import scene

from ..corpus import Corpus, get_task
from ..task import Example


@dataclass(frozen=True)
class Row:
    id: str
    task: str
    example: Example
    pictures: dict[str, bytes]  # PNGs, by view
    prompts: list[str]  # the questions, with their options and instructions


def make_row(corpus: Corpus, name: str, split: str, index: int, size: int) -> Row:
    """The pictures are the task's views of the scene, or of the focused signal's strongest burst."""
    task, example = get_task(name), corpus.example(name, split, index)
    seen = focus(example.signal)[0] if task.focused else scene(example.signal)
    pictures = {}
    for view in task.views:
        Image.fromarray(render(seen, view, size)).save(png := io.BytesIO(), "PNG", compress_level=1)
        pictures[view] = png.getvalue()
    prompts = [task.prompt(each.text, each.choices) for each in example.questions]
    return Row(f"{name}-{split}-{index:07d}", name, example, pictures, prompts)
