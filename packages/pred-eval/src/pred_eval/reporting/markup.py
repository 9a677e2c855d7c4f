"""Tables for the terminal, Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tabulate import tabulate

from .tables import Table

WIDTH = 120  # characters of a terminal
_LATEX = {character: rf"\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, this and the star would be its arguments
    "*": "{*}",
    "±": r"\ensuremath{\pm}",
    "µ": r"\ensuremath{\mu}",
}


def terminal(tables: Sequence[Table]) -> str:
    """A table that is too wide is turned on its side, if that is narrower."""
    blocks = []
    for table in tables:
        cells = [[_line(cell) for cell in row] for row in (table.header, *table.rows)]
        forms = [_aligned(cells, table.labels), _aligned(list(zip(*cells, strict=True)), 1)]
        widths = [max(WIDTH, *map(len, form.splitlines())) for form in forms]
        blocks.append(f"{_line(table.title)}\n{forms[widths[1] < widths[0]]}")
    return "\n\n".join(blocks)


def markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        rule = ["---"] * table.labels + ["---:"] * (len(table.header) - table.labels)
        header, *rows = ([_markdown(cell) for cell in row] for row in (table.header, *table.rows))
        lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
        blocks.append(f"## {_markdown(table.title)}\n\n{lines}")
    return "\n".join(blocks)


def latex(tables: Sequence[Table]) -> str:
    """Floats to `\\input`."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for table in tables:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
        layout = "l" * table.labels + "r" * (len(table.header) - table.labels)
        lines += [r"\begin{table*}[htbp]\centering", rf"\caption{{{_latex(table.title)}}}"]
        lines += [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{layout}}}",
        ]
        lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines += [r"\end{tabular}}", r"\end{table*}", ""]
    return "\n".join(lines)


def spreadsheet(rows: Iterable[Sequence[Any]]) -> str:
    """CSV. An apostrophe comes before text that a spreadsheet would run as a formula."""
    guarded = (
        [f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-+=@]|[\t\r]", cell) else cell for cell in row]
        for row in rows
    )
    csv.writer(text := io.StringIO()).writerows(guarded)
    return text.getvalue()


def _aligned(cells: Sequence[Sequence[str]], labels: int) -> str:
    sides = ["left"] * labels + ["right"] * (len(cells[0]) - labels)
    return tabulate(cells[1:], cells[0], disable_numparse=True, colalign=sides)


def _line(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in " ".join(text.split()))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|&$~]|<(?!\d)|:(?=//)", r"\\\g<0>", _line(text))


def _latex(text: str) -> str:
    """Other characters beyond ASCII are written as their code points, which every engine can set."""
    return "".join(_LATEX.get(each, each if each.isascii() else f"U+{ord(each):04X}") for each in _line(text))
