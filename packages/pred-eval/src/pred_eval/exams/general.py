"""A general benchmark in VLMEvalKit's TSV layout. Its pictures stay in the file until their questions are asked."""

import ast
import base64
import csv
import hashlib
import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any, BinaryIO

from PIL import Image

from pred_data import Answer, Question
from pred_data.formats import CHOICE_TAG, is_unable, untagged
from pred_data.outsiders import picked, plain, without_thoughts
from pred_signals import PredError

from ..journal import GENERAL
from .exam import Exam, Item, NamedRequest

MAX_CELL = 1 << 28  # characters
_YES_NO = ("Yes", "No")
_LONGEST_INDEX = 64  # an `image` cell that is no longer names another row
_METRICS = {"pope": ("f1", "accuracy"), "hallusion": ("hallusion", "accuracy", "figure-accuracy", "question-accuracy")}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Row:
    cells: dict[str, str]  # all but a picture
    offset: int | None  # in the file, if the row holds its picture


def metrics_of(name: str) -> tuple[str, ...]:
    """As in the kit, the file's name says whether it is POPE or HallusionBench."""
    return next((names for kind, names in _METRICS.items() if kind in name.lower()), ("accuracy",))


class GeneralExam(Exam):
    split = GENERAL

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem
        is_hallusion = "hallusion" in metrics_of(self.name)
        with path.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]
            file.seek(0)
            self._rows = self._index(file)
        self._truths = {index: self._truth(row.cells, is_hallusion) for index, row in self._rows.items()}
        order = list(self._rows)
        if is_hallusion:
            order = [index for index, row in self._rows.items() if row.offset is not None or row.cells.get("image")]
            if left_out := len(self._rows) - len(order):
                _log.warning(f"Left out {left_out:,} rows of {path.name} that have no picture, as VLMEvalKit does")
        if not order:
            raise PredError(f"{path} has no question to ask")
        self._order = sorted(order, key=lambda index: hashlib.sha256(self._truths[index]["cluster"].encode()).digest())
        self.size = len(order)

    def items(self, index: int) -> list[Item]:
        name = self._order[index]
        cells = self._rows[name].cells
        options = {letter: cells[letter] for letter in ascii_uppercase if cells.get(letter)}
        lines = [f"Hint: {cells['hint']}"] if cells.get("hint") else []
        if options:
            lines += [
                f"Question: {cells['question']}",
                "Options:",
                *(f"{key}. {text}" for key, text in options.items()),
            ]
            lines.append("Please select the correct answer from the options above.")
        else:
            lines.append(cells["question"])
        choices = tuple(options) or (_YES_NO if cells["answer"].capitalize() in _YES_NO else ())
        text = "\n".join(lines)
        request = NamedRequest(None, text, images=self._images(name), id=f"{self.name}-{name}", options=choices)
        return [Item(request, Question(text, cells["answer"], choices), self._truths[name] | {"options": options})]

    def judge(self, item: Item, answer: Answer) -> tuple[str, Any, Any, float]:
        said, reference = without_thoughts(answer.text), item.question.answer
        value: str | None
        if options := item.truth["options"]:
            value, expected = picked(said, options), reference.upper()
        elif item.question.choices:
            found = set(re.findall(r"\w+", said.lower())) & {"yes", "no"}
            value, expected = found.pop().capitalize() if len(found) == 1 else None, reference.capitalize()
        else:
            value, expected = plain(untagged(CHOICE_TAG, said) or said) or None, plain(reference)
        if value != expected and (answer.status == "unable" or is_unable(said)):
            return "unable", None, expected, 0.0
        return "unparsed" if value is None else "answered", value, expected, float(value == expected)

    def _index(self, file: BinaryIO) -> dict[str, _Row]:
        records, rows = self._records(file), {}
        titles = map(str.strip, next(records, (0, []))[1])
        self._header = [title.upper() if len(title) == 1 else title.lower() for title in titles]
        if absent := [title for title in ("index", "question", "answer") if title not in self._header]:
            raise PredError(
                f"{self.path} has no column {absent[0]!r} in its first line; give a tab-separated VLMEvalKit file"
            )
        if "image_path" in self._header and "image" not in self._header:
            raise PredError(f"{self.path} only names its pictures; give the file that holds them in the column 'image'")
        for offset, record in records:
            cells = dict.fromkeys(self._header, "") | dict(zip(self._header, map(str.strip, record), strict=False))
            where = f"{self.path}, the row with the index {cells['index'][:_LONGEST_INDEX]!r},"
            if any(record[len(self._header) :]):
                raise PredError(f"{where} has more cells than the first line has columns")
            if not (cells["index"] and cells["question"] and cells["answer"]) or cells["index"] in rows:
                raise PredError(f"{where} needs an index of its own, a question and an answer")
            if any(map(cells.get, ascii_uppercase)) and not cells.get(cells["answer"].upper()):
                raise PredError(f"{where} has the answer {cells['answer']!r}, which is not the letter of an option")
            holds_picture = len(cells.get("image", "")) > _LONGEST_INDEX
            rows[cells["index"]] = _Row(cells | {"image": ""}, offset) if holds_picture else _Row(cells, None)
        for index, row in rows.items():
            if (other := row.cells.get("image")) and (other not in rows or rows[other].offset is None):
                raise PredError(f"{self.path}: the image of row {index} is neither base64 nor a row that holds one")
        return rows

    def _records(self, file: BinaryIO) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, from the file's present place on, with its offset."""
        csv.field_size_limit(MAX_CELL)
        offset = file.tell()
        try:
            for record in csv.reader((line.decode("utf-8-sig") for line in file), delimiter="\t", strict=True):
                if any(map(str.strip, record)):
                    yield offset, record
                offset = file.tell()
        except (UnicodeError, csv.Error) as error:
            raise PredError(
                f"{self.path} is not tab-separated UTF-8 text with LF or CRLF line ends, after byte {offset:,}: "
                + str(error).partition(" - ")[0]  # the rest is advice for programmers
            ) from error

    def _images(self, name: str) -> list[Image.Image]:
        row = self._rows[name]
        offset = self._rows[other].offset if (other := row.cells.get("image")) else row.offset
        if offset is None:
            return []
        with self.path.open("rb") as file:
            file.seek(offset)
            cell = next(self._records(file))[1][self._header.index("image")].strip()
        try:
            encoded = ast.literal_eval(cell) if cell.startswith("[") else [cell]
            return [Image.open(io.BytesIO(base64.b64decode(each))).convert("RGB") for each in encoded]
        except (ValueError, SyntaxError, TypeError, OSError, Image.DecompressionBombError) as error:
            raise PredError(f"{self.path}: the image of row {name} cannot be decoded; copy the file again") from error

    def _truth(self, cells: dict[str, str], is_hallusion: bool) -> dict[str, Any]:
        """A cluster's rows are drawn together, and leave together when an interval is estimated."""
        truth = {"category": cells.get("category", ""), "cluster": cells["index"]}
        if not is_hallusion:
            return truth
        if len(parts := cells["index"].split("_")) < 6:
            raise PredError(
                f"{self.path}: the index {cells['index']!r} lacks HallusionBench's set, figure and question"
            )
        cluster = f"{cells.get('l2-category', '')} {parts[3]}"
        return truth | {"cluster": cluster, "figure": parts[4], "question": parts[5]}
