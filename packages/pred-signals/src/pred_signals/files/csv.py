"""Text tables of I and Q, as programs, instruments and spreadsheets save them."""

import csv
import json
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import PredError
from ..signal import Signal
from .names import part_in_label, scale_in_labels, words
from .quantities import parse_quantity, unit_exponent
from .raw import COMPONENTS, decode, encode
from .recording import Recording

_LARGEST = 2 << 30  # bytes
_PREAMBLE = 500  # lines that may stand above the table
_LONGEST_LINE = 1 << 13  # characters of each that are searched for the table
_SEPARATORS = "\t;,| "
_COUNTERS = {"t", "time", "timestamp", "n", "index", "idx"}
_NOT_IQ = {"mag", "magnitude", "phase", "angle", "freq", "frequency", "power", "db", "dbm"}
_LABELLED = re.compile(r"[#%\s\"]*([^\W\d][^=:,;\t\"]*)[=:,;\t\s\"]+([^=:;\t\"]+?)[,;\s\"]*")
_COMMENT = re.compile(r"\s*[#%](?![A-Z]+[!?/]|#+[,;\t])")  # not a spreadsheet's #VALUE! or #N/A
_UNIT = re.compile(r"[(\[]?(?:-?|[munµ]?s|m?V|a\.?u\.?|counts|LSB)[)\]]?")
_PANDAS = {",0": ["index", "iq"], ",0,1": ["index", "I", "Q"]}  # the headers of a data frame without names
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


Layout = tuple[str, int, list[str], list[str]]  # the last four fields of a `Table`


@dataclass(frozen=True)
class Table:
    path: Path
    encoding: str
    separator: str
    first_line: int  # of the samples, counted from 0
    header: list[str]  # empty if there is none
    first_row: list[str]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank or a comment, with the number of its line."""
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            for number, line in islice(enumerate(file, 1), self.first_line, None):
                if (cells := _split(line, self.separator)) and not _COMMENT.match(line):
                    yield number, cells


def read(path: Path) -> Recording:
    if path.stat().st_size > _LARGEST:
        raise PredError(f"a text table is read into memory, and may have {_LARGEST >> 30} GB; save a binary format")
    with path.open("rb") as binary:
        encoding = json.detect_encoding(binary.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        head = [line[:_LONGEST_LINE] for line in islice(file, _PREAMBLE)]
    table = Table(path, encoding, *_find_table(head))
    rate, frequency = scale_in_labels(_labelled_numbers(head[: table.first_line]))
    if (across := _across(table)) is not None:
        return Recording(across, rate, frequency)
    columns = _signal_columns(table)
    clock = None if rate else _clock(table.header)
    values = _values(table, [*columns, *(clock[:1] if clock else ())])
    if clock:
        rate = _rate(values[:, -1].real * 10.0 ** clock[1])
    if len(columns) == 1:
        return Recording(values[:, 0], rate, frequency)
    if not table.header and _rises(values[:, 0].real) and not _rises(values[:, 1].real):
        raise PredError("its first column only rises, like time; if the columns are I and Q, head them I and Q")
    if np.iscomplexobj(values) and values.imag.any():
        raise PredError("it has several columns of complex numbers; keep one")
    return Recording(
        decode(values[:, :2].real), rate, frequency, {"columns": " and ".join(str(n + 1) for n in columns)}
    )


def _split(line: str, separator: str) -> list[str]:
    """The cells, without empty ones at the end."""
    if '"' in line:
        cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = line.split(None if separator == " " else separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> complex | None:
    """A real or complex number in Python's or MATLAB's spelling, with a decimal point or comma."""
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(plain)
    except ValueError:
        plain, imaginary = re.subn(r"(?<=[\d.])[ij]\b", "j", re.sub(r"\s*([+-])\s*", r"\1", plain.replace("+-", "-")))
    with suppress(ValueError):
        return complex(plain) if imaginary else None  # a real (5) is an accountant's -5, and Python's 5
    return None


def _find_table(head: list[str]) -> Layout:
    lines = [(n, line) for n, line in enumerate(head) if re.search(r"\w", line)]
    found = _under_names(lines) or _at_numbers(lines)
    if not found:
        raise PredError(f"none of its first {_PREAMBLE} lines is a row of numbers; a table needs columns of I and Q")
    return found


def _under_names(lines: list[tuple[int, str]]) -> Layout | None:
    """The table under the last header that names I and Q, and under its row of units if it has one."""
    for at in reversed(range(len(lines))):
        for separator in _SEPARATORS if re.search("q|im", lines[at][1], re.I) else "":
            header = _split(lines[at][1].lstrip("#% "), separator)
            if not {"I", "Q"} <= set(map(part_in_label, header)):
                continue
            rows = [(n, _split(line, separator)) for n, line in lines[at + 1 :] if not _COMMENT.match(line)]
            if rows and all(_UNIT.fullmatch(cell) for cell in rows[0][1]):
                header = [f"{name} ({unit})" for name, unit in zip_longest(header, rows.pop(0)[1], fillvalue="")]
            if any(len(row) > 1 for _, row in rows):
                above = (_split(line, separator) for _, line in lines[:at])
                if any(len(row) == len(header) and None not in map(_number, row) for row in above):
                    raise PredError(f"line {lines[at][0] + 1} is a header with numbers above it; keep one table")
                return separator, rows[0][0], header, rows[0][1]
    return None


def _at_numbers(lines: list[tuple[int, str]]) -> Layout | None:
    """The table from the first line that begins with a number."""
    for at, (n, line) in enumerate(lines):
        separator = next((each for each in _SEPARATORS if each in line.strip()), ",")
        if separator == " " and _number(line) is not None:  # 1 + 2i
            separator = ","
        row = _split(line, separator)
        if _number(next(filter(None, row), "")) is None or line.strip() in _PANDAS:
            continue
        above = lines[at - 1][1] if at else ""
        header = _PANDAS.get(above.strip()) or _split(above, separator)
        if len(header) != len(row):
            return separator, n, [], row
        if all(_number(cell) is None for cell in header):
            return separator, n, header, row
        if not _COMMENT.match(above) and scale_in_labels(_labelled_numbers([above])) == (None, None):
            raise PredError(
                f"line {lines[at - 1][0] + 1} is neither a header nor numbers; correct it, or add I,Q under it"
            )
        return separator, n, [], row
    return None


def _across(table: Table) -> np.ndarray | None:
    """The samples of a table that lies on its side: a row of complex numbers, or a row of I over one of Q."""
    if table.header or len(table.first_row) < 3:
        return None
    rows = [[_number(cell) for cell in cells] for _, cells in islice(table.rows(), 3)]
    if any(None in row or len(row) != len(rows[0]) for row in rows):
        return None
    values = np.array(rows)
    if np.iscomplexobj(values):
        return values[0] if len(rows) == 1 else None
    return decode(values.T) if len(rows) == 2 else None


def _signal_columns(table: Table) -> list[int]:
    """The columns of I and Q, or the one of complex numbers."""
    parts = [part_in_label(name) for name in table.header]
    if parts.count("I") == parts.count("Q") == 1:
        return [parts.index("I"), parts.index("Q")]
    filled = [n for n, cell in enumerate(table.first_row) if cell]
    if len(whole := [n for n in filled if isinstance(_number(table.first_row[n]), complex)]) == 1:
        return whole
    if table.header:
        filled = [n for n, name in enumerate(table.header) if name and not _COUNTERS & set(words(name))]
    if len(filled) == 2 and not _NOT_IQ & set(words(" ".join(table.header))):
        return filled
    if len(filled) == 1 and any(isinstance(_number(row[-1]), complex) for _, row in islice(table.rows(), 1000)):
        return filled
    columns = ", ".join(table.header[:8]) if table.header else f"{len(filled)} filled on line {table.first_line + 1}"
    raise PredError(f"its columns ({columns}) do not show which are I and Q; it needs two that are headed I and Q")


def _values(table: Table, columns: list[int]) -> np.ndarray:
    """The columns' numbers. numpy reads a regular table quickly; any other is read by cell."""
    width = len(table.header or table.first_row)
    if table.separator != ";":
        with suppress(ValueError):
            layout: dict[str, Any] = {"delimiter": table.separator.strip(" ") or None, "skiprows": table.first_line}
            values = np.loadtxt(table.path, encoding=table.encoding, comments=None, quotechar='"', ndmin=2, **layout)
            if values.shape[1] == width:
                return values[:, columns]

    numbers = array("d")
    marks: dict[str, tuple[int, str]] = {}  # the first cell with a point, and with a comma
    settled = False  # some mark can only be a decimal one
    for line, cells in table.rows():
        if not max(columns) < len(cells) <= width:
            raise PredError(f"line {line} has {len(cells)} cells, not {width}; complete or remove it")
        for cell in (cells[n] for n in columns):
            if (number := _number(cell)) is None:
                raise PredError(f"line {line} has {cell[:40]!r} in place of a number; correct or remove it")
            numbers.extend((number.real, number.imag))
            if mark := "," if "," in cell else "." if "." in cell else "":
                marks.setdefault(mark, (line, cell))
                settled = settled or not _GROUPED.fullmatch(cell)
    if len(marks) == 2 or (marks and not settled):
        line, cell = max(marks.values())
        raise PredError(
            f"line {line} has {cell[:40]!r}, whose mark may be decimal or for thousands; "
            "save the table with decimal points and without thousands separators"
        )
    return np.frombuffer(numbers, np.complex128).reshape(-1, len(columns))


def _labelled_numbers(lines: Iterable[str]) -> Iterator[tuple[str, float]]:
    """From lines such as `# sample_rate: 2.4 MHz` or `Fs,2400000`."""
    for line in lines:
        if len(line) < 200 and (found := _LABELLED.fullmatch(line)):
            with suppress(PredError):
                yield found[1], parse_quantity(found[2], "Hz")


def _clock(header: list[str]) -> tuple[int, int] | None:
    """A column of time whose name states its unit, and the unit's power of ten."""
    for column, name in enumerate(map(words, header)):
        if len(name) > 1 and name[0] in ("t", "time"):
            exponent = unit_exponent(name[-1].replace("seconds", "s"), "s")
            if exponent is not None:
                return column, exponent
    return None


def _rate(times_s: np.ndarray) -> float | None:
    """None unless the times are evenly spaced, to a tenth of a step."""
    if len(times_s) < 2 or not np.isfinite(times_s).all() or times_s[-1] <= times_s[0]:
        return None
    even, step = np.linspace(times_s[0], times_s[-1], len(times_s), retstep=True)
    return float(f"{1 / step:.9g}") if np.abs(times_s - even).max() <= step / 10 else None


def _rises(column: np.ndarray) -> bool:
    return len(column) >= 16 and bool((column[1:] > column[:-1]).all())


def write(signal: Signal, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for name in ("sample_rate", "center_frequency"):
            if (value := getattr(signal, name)) is not None:
                file.write(f"# {name}: {float(value)!r}\n")
        file.write("I,Q\n")
        for block in encode(signal, COMPONENTS["cf32"]):
            np.savetxt(file, block, "%.9g", ",")
