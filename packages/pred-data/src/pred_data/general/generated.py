"""A generated general corpus: shapes, counts, charts, sums, and comparisons between pictures."""

import base64
import csv
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from pred_signals.atomic import atomic

from ..corpus import seeded
from ..phrasing import pick
from .conversation import Conversation

COLOURS = {"red": (220, 40, 40), "green": (40, 170, 60), "blue": (40, 70, 220), "yellow": (235, 200, 30)}
SHAPES = {"circle": 32, "square": 4, "triangle": 3}  # by corners
_ASPECTS = ((1, 1), (1, 1), (4 / 3, 1), (1, 4 / 3))

Figure: TypeAlias = tuple[str, str]  # colour and shape
Skill: TypeAlias = Callable[[Generator, int], Conversation]


@dataclass(frozen=True)
class Generated:
    """A row is a pure function of (kind, split, seed, index). The kinds stand in for the paper's three sets."""

    kind: Literal["captions", "single", "multi"]
    rows: int
    side: int = 64  # pixels along a picture's shorter side
    seed: int = 0

    def count(self, split: str) -> int:
        return self.rows

    def skill(self, index: int) -> str:
        names = list(SKILLS[self.kind])
        return names[index % len(names)]

    def conversation(self, split: str, index: int) -> Conversation:
        _, draw = SKILLS[self.kind][self.skill(index)]
        return draw(seeded("general", self.kind, split, self.seed, index), self.side)

    def measures(self) -> np.ndarray:
        return np.resize([(images, self.side**2, 60) for images, _ in SKILLS[self.kind].values()], (self.rows, 3))

    def write_tsv(self, path: Path, rows: int) -> None:
        """The first question of those test rows that have pictures, as VLMEvalKit lays a benchmark out."""
        with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, delimiter="\t")
            writer.writerow(["index", "image", "question", "answer", "category"])
            for index in range(rows):
                row = self.conversation("test", index)
                if images := [_base64(image) for image in row.images]:
                    cell = json.dumps(images) if len(images) > 1 else images[0]
                    writer.writerow([index, cell, *row.turns[0], self.skill(index)])


def _base64(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _canvas(rng: Generator, side: int) -> Image.Image:
    width, height = (round(side * share) for share in pick(rng, _ASPECTS))
    return Image.new("RGB", (width, height), (int(rng.integers(225, 256)),) * 3)


def _picture(rng: Generator, side: int, figures: Sequence[Figure]) -> Image.Image:
    """One figure near the middle, or up to four, each in a quarter of its own."""
    image, cells = _canvas(rng, side), 1 if len(figures) == 1 else 2
    for (colour, shape), cell in zip(figures, rng.permutation(cells**2), strict=False):
        x, y = (np.array(divmod(cell, cells)) + rng.uniform(0.44, 0.56, 2)) * image.size / cells
        radius = rng.uniform(0.32, 0.42) * side / cells
        ImageDraw.Draw(image).regular_polygon((float(x), float(y), radius), SHAPES[shape], fill=COLOURS[colour])
    return image


def _figures(rng: Generator, count: int) -> list[Figure]:
    return [(pick(rng, list(COLOURS)), pick(rng, list(SHAPES))) for _ in range(count)]


def _yes(truth: bool) -> str:
    return "Yes" if truth else "No"


def _caption(rng: Generator, side: int) -> Conversation:
    figures = _figures(rng, int(rng.integers(1, 3)))
    words = " and ".join(f"a {colour} {shape}" for colour, shape in sorted(figures))
    return Conversation([_picture(rng, side, figures)], [("Describe the picture.", f"{words.capitalize()}.")])


def _named(rng: Generator, side: int, first: int) -> Conversation:
    (figure,) = _figures(rng, 1)
    turns = list(zip(("What colour is the figure?", "What shape is the figure?"), figure, strict=True))
    return Conversation([_picture(rng, side, [figure])], [turns[first], turns[1 - first]])


def _count(rng: Generator, side: int) -> Conversation:
    count = int(rng.integers(1, 5))
    return Conversation([_picture(rng, side, _figures(rng, count))], [("How many figures are there?", str(count))])


def _presence(rng: Generator, side: int) -> Conversation:
    figures, there = _figures(rng, int(rng.integers(1, 4))), rng.random() < 0.5
    colour = pick(rng, [each for each in COLOURS if (each in dict(figures)) == there])
    return Conversation([_picture(rng, side, figures)], [(f"Is there a {colour} figure?", _yes(there))])


def _chart(rng: Generator, side: int) -> Conversation:
    image, heights = _canvas(rng, side), rng.permutation([0.2, 0.4, 0.6, 0.9]) + rng.uniform(-0.05, 0.05, 4)
    step = image.width / len(COLOURS)
    for place, (fill, height) in enumerate(zip(COLOURS.values(), heights, strict=True)):
        box = ((place + 0.15) * step, (1 - height) * image.height, (place + 0.85) * step, image.height)
        ImageDraw.Draw(image).rectangle(box, fill)
    return Conversation([image], [("Which bar is the tallest?", list(COLOURS)[int(heights.argmax())])])


def _sum(rng: Generator, side: int) -> Conversation:
    first, second = rng.integers(5, size=2)
    return Conversation([], [(f"What is {first} plus {second}?", str(first + second))])


def _more(rng: Generator, side: int) -> Conversation:
    counts = rng.permutation([1, 2, 3, 4])[:2]
    images = [_picture(rng, side, _figures(rng, count)) for count in counts]
    return Conversation(images, [("Which picture has more figures?", "first" if counts[0] > counts[1] else "second")])


def _same(rng: Generator, side: int) -> Conversation:
    same = rng.random() < 0.5
    colours = [str(colour) for colour in rng.permutation(list(COLOURS))[[0, 0 if same else 1]]]
    images = [_picture(rng, side, [(colour, pick(rng, list(SHAPES)))]) for colour in colours]
    return Conversation(images, [("Do both figures have the same colour?", _yes(same))])


# By kind: each skill's number of pictures, and its generator.
SKILLS: dict[str, dict[str, tuple[int, Skill]]] = {
    "captions": {"caption": (1, _caption)},
    "single": {
        "colour": (1, lambda rng, side: _named(rng, side, 0)),
        "shape": (1, lambda rng, side: _named(rng, side, 1)),
        "count": (1, _count),
        "presence": (1, _presence),
        "chart": (1, _chart),
        "sum": (0, _sum),
    },
    "multi": {"more": (2, _more), "same": (2, _same)},
}
