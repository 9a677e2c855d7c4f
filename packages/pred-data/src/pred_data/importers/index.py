"""An index: a CSV or JSON table with a row for each of a user's recordings."""

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pred_signals import PredError
from pred_signals.files.quantities import parse_quantity

SUFFIXES = (".csv", ".tsv", ".json")
_LARGEST = 1 << 28  # bytes
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}(?!\d)")  # any other comma is a decimal one
_SYNONYMS = {
    **dict.fromkeys(("filename", "file_name", "path"), "file"),
    **dict.fromkeys(("rate", "sample_rate_hz"), "sample_rate"),
    **dict.fromkeys(("freq", "frequency", "center_frequency_hz"), "center_frequency"),
    **{"class": "label", "snr": "snr_db", "start": "start_s", "duration": "duration_s"},
}


@dataclass(frozen=True)
class Row:
    place: str  # where it stands, for errors
    cells: dict[str, str]  # those that are filled

    def number(self, column: str, unit: str | None = None) -> float | None:
        if column not in self.cells:
            return None
        cell = re.sub(r"(?i)\s*db$", "", self.cells[column])
        try:
            return parse_quantity(cell if _GROUPED.match(cell) else cell.replace(",", ".", 1), unit)
        except PredError as error:
            raise PredError(f"{self.place}, {column}: {error}") from error


def read_index(path: Path) -> list[Row]:
    if path.stat().st_size > _LARGEST:
        raise PredError(f"an index may have {_LARGEST >> 20} MB; split it")
    data = path.read_bytes()
    try:
        content = data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise PredError("it is not UTF-8 or UTF-16 text; save it as CSV UTF-8") from error
    rows = _json_rows(content) if path.suffix.lower() == ".json" else _csv_rows(content)
    for row in rows:
        if "file" not in row.cells:
            raise PredError(f"{row.place} names no file")
    return rows


def _json_rows(content: str) -> list[Row]:
    entries = json.loads(content)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise PredError('it is not a list of objects like {"file": ..., "label": ...}')
    return [_row(f"entry {number}", list(entry), list(entry.values())) for number, entry in enumerate(entries, 1)]


def _csv_rows(content: str) -> list[Row]:
    """The rows under the first line that has a column `file`."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True)
        if header := next((cells for cells in reader if len(cells) > 1 and "file" in map(_column, cells)), None):
            filled = (cells for cells in reader if "".join(cells).strip() and cells != header)
            return [_row(f"line {reader.line_num}", header, cells) for cells in filled]
    raise PredError("it has no header with the columns file and label")


def _column(name: str) -> str:
    plain = "_".join(re.findall(r"[^\W_]+", name.lower()))
    return _SYNONYMS.get(plain, plain)


def _row(place: str, header: list[str], values: list[Any]) -> Row:
    if "".join(values[len(header) :]).strip():
        raise PredError(f"{place} has more cells than the header; quote a cell that holds a comma")
    cells: dict[str, str] = {}
    for column, value in zip(map(_column, header), values, strict=False):
        cell = str(value).strip() if isinstance(value, str | int | float) else ""
        if column and cell and cells.setdefault(column, cell) != cell:
            raise PredError(f"{place} has two values of {column}; keep one column")
    return Row(place, cells)
