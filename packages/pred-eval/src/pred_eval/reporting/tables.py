"""The tables of a report, as plain text cells."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..journal import GENERAL
from ..measures import AVERAGE, Estimate, Measure, by_format, by_task
from ..runs import Run, Section
from ..scoring import APART, Figures

NOTHING = "-"


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # the leading columns that hold words; the others hold figures


def sections(runs: Sequence[Run]) -> dict[Section, Figures]:
    """Every section that any run has, the test split's first, with the first such run's figures."""
    found: dict[Section, Figures] = {}
    for run in runs:
        found |= {section: figures for section, figures in run.figures.items() if section not in found}
    return dict(sorted(found.items(), key=lambda pair: (pair[0].split != "test", pair[0].split == GENERAL)))


def columns(figures: Mapping[Section, Figures]) -> Iterator[tuple[str, str, list[Measure]]]:
    """The split, the title and the measures of each table of scores. One that would only repeat another is left out."""
    for split in dict.fromkeys(section.split for section in figures):
        name = {"test": "Test", GENERAL: "General benchmarks"}.get(split, f"Extra split {split}")
        tasks, formats = by_task(figures, split), by_format(figures, split)
        if tasks:
            yield split, f"{name}, by task", tasks
        if len(formats) > sum(each.title != AVERAGE for each in tasks):
            yield split, f"{name}, by format and metric", formats


def scores(runs: Sequence[Run]) -> list[Table]:
    """A row for each run, and below them each run's difference from the first."""
    figures, tables = sections(runs), []
    for _, title, measures in columns(figures):
        rows = [[run.name, *(cell(each.of(run.figures), each.is_share) for each in measures)] for run in runs]
        counts = [f"{sum(figures[term.section]['count'] for term in each.terms):,}" for each in measures]
        tables.append(Table(title, _header(measures), [*rows, ["items", *counts]]))
        rows = [
            [run.name, *(cell(each.difference(run, runs[0]), each.is_share, signed=True) for each in measures)]
            for run in runs[1:]
        ]
        if any(text != NOTHING for row in rows for text in row[1:]):
            tables.append(Table(f"{title}: paired difference from {runs[0].name}", _header(measures), rows))
    return tables


def details(runs: Sequence[Run]) -> list[Table]:
    """What was not answered, calibration, declining, and the errors of numbers."""

    def table(
        title: str, header: Sequence[str], rows_of: Callable[[Figures], Sequence[Sequence[str]]], labels: int = 2
    ) -> Table:
        rows = [
            [title_of(section), run.name, *row]
            for section in sections(runs)
            for run in runs
            if section in run.figures
            for row in rows_of(run.figures[section])
        ]
        return Table(title, ["", "run", *header], rows, labels)

    tables = [
        table("Items counted apart, and calibration", ["items", *APART, "calibration error"], _apart),
        table("By category", ["category", "items", "metric", "score, %"], _categories, 3),
        table("Declining", ["items that call for it", "of these, declined", "others declined"], _declining),
        table("Absolute errors", ["quantity", "asked", "right, %", "stated", "median", "mean"], _errors, 3),
    ]
    return [each for each in tables if each.rows]


def by_snr(section: Section, figures: Figures) -> Table:
    bands = {"all": figures} | {f"{band['from_db']} to {band['to_db']} dB": band for band in figures["by_snr"]}
    rows = [
        [name, *(str(band.get(key, 0)) for key in ("count", *APART))]
        + [_number(value, ".3f") for value in band["metrics"].values()]
        for name, band in bands.items()
    ]
    return Table(title_of(section), ["SNR" if figures["by_snr"] else "", "count", *APART, *figures["metrics"]], rows)


def title_of(section: Section) -> str:
    return ", ".join(section[1:] if section.split in ("test", GENERAL) else (*section[1:], section.split))


def cell(estimate: Estimate | None, is_share: bool, signed: bool = False) -> str:
    """The value, the longer side of its interval, and a difference's p-value."""
    if estimate is None or math.isnan(estimate.value):
        return NOTHING
    scale, form = (100, ".1f") if is_share else (1, ".3f")
    margin = max(estimate.high - estimate.value, estimate.value - estimate.low)
    parts = [format(scale * estimate.value, f"{'+' * signed}z{form}")]
    parts += [] if math.isnan(margin) else [f"±{scale * margin:{form}}"]
    parts += [] if math.isnan(estimate.p) else ["(p<0.001)" if estimate.p < 0.001 else f"(p={estimate.p:.3f})"]
    return " ".join(parts)


def _header(measures: Sequence[Measure]) -> list[str]:
    return ["run", *(each.title + ", %" * each.is_share for each in measures)]


def _number(value: float | None, form: str) -> str:
    return NOTHING if value is None else format(value, form)


def _apart(figures: Figures) -> list[list[str]]:
    counts = [f"{figures[name]:,}" for name in ("count", *APART)]
    return [[*counts, _number(figures["metrics"].get("calibration_error"), ".3f")]]


def _categories(figures: Figures) -> list[list[str]]:
    return [
        [category, f"{each['count']:,}", name, _number(value and 100 * value, ".1f")]
        for category, each in figures.get("by_category", {}).items()
        for name, value in list(each["metrics"].items())[:1]
    ]


def _declining(figures: Figures) -> list[list[str]]:
    return [[f"{count:,}" for count in figures["declining"].values()]] if "declining" in figures else []


def _errors(figures: Figures) -> list[list[str]]:
    """Seconds are shown as microseconds."""
    rows = []
    for name, each in figures.get("errors", {}).items():
        title, scale = (f"{name.removesuffix('_s')}, µs", 1e6) if name.endswith("_s") else (name, 1)
        errors = [_number(each[kind] and scale * each[kind], ",.3f") for kind in ("median", "mean")]
        rows.append([title, f"{each['count']:,}", f"{100 * each['right']:.1f}", f"{each['stated']:,}", *errors])
    return rows
