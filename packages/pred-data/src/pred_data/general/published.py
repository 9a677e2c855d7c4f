"""Readers of LCS-558K, LLaVA-UHD-v2-SFT and M4-Instruct, which share LLaVA's layout."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image
from tqdm import tqdm

from pred_signals import PredError
from pred_signals.atomic import atomic

from .conversation import MARKER, Conversation

HELD_OUT = 64  # rows kept for evaluation, or a twentieth of a small set
THREADS = 32  # that read images' headers, which on a shared disk is mostly waiting
_ROLES = {"human": "question", "user": "question", "gpt": "answer", "assistant": "answer"}
_UNREADABLE = (OSError, ValueError, Image.DecompressionBombError)


class _Bad(Exception):
    """Why a row cannot be used."""


@dataclass
class Report:
    """What became of a file's rows."""

    good: int = 0
    filtered: Counter[str] = field(default_factory=Counter)
    bad: dict[str, list[int]] = field(default_factory=dict)  # the rows' numbers, from 0, by cause

    def __str__(self) -> str:
        filtered = (f"{count:,} filtered as {cause}" for cause, count in self.filtered.items())
        bad = (f"{len(rows):,} left out for {cause} (first: row {rows[0]})" for cause, rows in self.bad.items())
        return "; ".join([f"{self.good:,} good rows", *filtered, *bad])


@dataclass(frozen=True)
class Published:
    """A JSON array of rows with `conversations` and perhaps `image`, a path or a list of paths below `images`."""

    annotations: str
    images: str
    rows: int = 0  # as the paper counts them, to plan with before the files are there
    still: bool = False  # filter 3D and video rows

    def under(self, root: Path) -> Self:
        return replace(self, annotations=str(root / self.annotations), images=str(root / self.images))

    def missing(self) -> list[str]:
        """The paths that are not there."""
        there = {self.annotations: Path(self.annotations).is_file(), self.images: Path(self.images).is_dir()}
        return [path for path, found in there.items() if not found]

    def check_paths(self) -> None:
        if missing := self.missing():
            raise PredError(f"{missing[0]} is not there; download the set, or say where it is with --general")

    def read(self, probes: int | None = None) -> tuple[list[dict[str, Any]], Report]:
        """The good rows, each with `images`, `turns` and `pixels`. Images are opened for all rows, or for `probes`."""
        rows, good, report = self._load(), [], Report()
        stride = max(1, len(rows) // probes) if probes else 1

        def examine(number: int) -> dict[str, Any] | str | _Bad:
            try:
                return self._examine(rows[number], number % stride == 0)
            except _Bad as cause:
                return cause.with_traceback(None)

        with ThreadPoolExecutor(THREADS) as pool:
            chunks = (range(len(rows))[start : start + 64] for start in range(0, len(rows), 64))
            found = (each for some in pool.map(lambda chunk: list(map(examine, chunk)), chunks) for each in some)
            for number, row in enumerate(tqdm(found, Path(self.annotations).name, len(rows), mininterval=1, delay=2)):
                if isinstance(row, _Bad):
                    report.bad.setdefault(str(row), []).append(number)
                elif isinstance(row, str):
                    report.filtered[row] += 1
                else:
                    good.append(row)
        report.good = len(good)
        opened = [row for row in good if row["pixels"]]
        unopened = sum(len(rows) for cause, rows in report.bad.items() if "image file" in cause)
        if unopened > len(opened):
            raise PredError(f"most images of {self.annotations} cannot be opened in {self.images}; unpack them there")
        if len(good) <= sum(map(len, report.bad.values())):
            raise PredError(f"{self.annotations} is not in LLaVA's layout: {report}")
        return good, report

    def index(self, folder: Path) -> Report:
        """Check every row, and write the good ones to a new folder, from which `Indexed` reads them one at a time."""
        rows, report = self.read()
        lines = [json.dumps(row).encode() + b"\n" for row in rows]
        measures = [(len(row["images"]), row["pixels"], len(line)) for row, line in zip(rows, lines, strict=True)]
        with atomic(folder, alone=True) as draft:
            draft.mkdir()
            with (draft / "rows.jsonl").open("wb") as file:
                file.writelines(lines)
            np.save(draft / "measures.npy", np.array(measures, np.int64))
        return report

    def _load(self) -> list[Any]:
        self.check_paths()
        try:
            rows = json.loads(Path(self.annotations).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise PredError(f"{self.annotations} cannot be read as JSON: {error}") from error
        if not isinstance(rows, list):
            raise PredError(f"{self.annotations} must hold a JSON array of rows")
        return rows

    def _examine(self, row: Any, probe: bool) -> dict[str, Any] | str:
        """A good row, or why it is filtered."""
        try:
            images = row.get("image") or []
            images = [images] if isinstance(images, str) else list(images)
            if self.still and (cause := _moving_or_3d(row, images)):
                return cause
            if row.get("video"):
                raise _Bad("a video")
            turns = _turns(row["conversations"], len(images))
            paths = [Path(self.images, image) for image in images]
        except (AttributeError, KeyError, TypeError) as error:
            raise _Bad("a missing or mistyped field") from error
        pixels = [_pixels(path) for path in paths if probe]
        return {"images": images, "turns": turns, "pixels": pixels[0] if pixels else 0}


class Indexed:
    """Good rows on disk, so that no rank or worker holds a whole set."""

    def __init__(self, source: Published, folder: Path) -> None:
        self.images, self.path = Path(source.images), folder / "rows.jsonl"
        self._measures = np.load(folder / "measures.npy")
        self._ends = np.cumsum(self._measures[:, 2])
        total = len(self._ends)
        test = np.linspace(0, total, held_out(total), endpoint=False).astype(int)
        self._rows = {"train": np.delete(np.arange(total), test), "test": test}

    def count(self, split: str) -> int:
        return len(self._rows[split])

    def measures(self) -> np.ndarray:
        return self._measures[self._rows["train"]]

    def conversation(self, split: str, index: int) -> Conversation:
        number = self._rows[split][index]
        with self.path.open("rb") as file:
            file.seek(self._ends[number] - self._measures[number, 2])
            row = json.loads(file.readline())
        return Conversation([_picture(self.images / name) for name in row["images"]], list(map(tuple, row["turns"])))


def held_out(rows: int) -> int:
    return min(HELD_OUT, rows // 20)


def _moving_or_3d(row: dict[str, Any], images: list[str]) -> str | None:
    """Nothing but its subset's name marks a row as 3D."""
    if row.get("video"):
        return "video"
    subset = f"{(row.get('metadata') or {}).get('dataset', '')} {''.join(images[:1]).partition('/')[0]}"
    return "3D" if re.search("scannet|scanqa|alfred|nuscenes|3d.?llm", subset, re.IGNORECASE) else None


def _turns(messages: list[dict[str, str]], images: int) -> list[tuple[str, str]]:
    roles, texts = [_ROLES.get(each["from"]) for each in messages], [each["value"].strip() for each in messages]
    if not messages or roles != ["question", "answer"] * (len(messages) // 2):
        raise _Bad("roles that do not alternate from question to answer")
    questions, answers = texts[::2], texts[1::2]
    if not all(answers):
        raise _Bad("an empty answer")
    if sum(text.count(MARKER) for text in questions) not in (0, images) or any(MARKER in text for text in answers):
        raise _Bad(f"{MARKER} markers that do not match the images")
    if images == 1:  # it opens the question, as in LLaVA's training and as when the model is asked
        questions[0] = questions[0].replace(MARKER, "").strip()
    return list(zip(questions, answers, strict=True))


def _pixels(path: Path) -> int:
    try:
        with Image.open(path) as image:
            return image.width * image.height
    except FileNotFoundError as error:
        raise _Bad("a missing image file") from error
    except _UNREADABLE as error:
        raise _Bad("an unreadable image file") from error


def _picture(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            image.load()
            return image
    except _UNREADABLE as error:
        raise PredError(f"{path} cannot be decoded: {error}") from error


LCS = Published("LLaVA-Pretrain/blip_laion_cc_sbu_558k.json", "LLaVA-Pretrain/images", 558_128)
UHD = Published("LLaVA-UHD-v2-SFT-Data/llava-uhd-v2-sft-data.json", "LLaVA-UHD-v2-SFT-Data/images", 858_231)
M4 = Published("M4-Instruct-Data/m4_instruct_annotations.json", "M4-Instruct-Data", 489_974, still=True)
