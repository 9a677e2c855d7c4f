"""Write a run's report, or several runs' comparison, in every form."""

import base64
import json
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2

from pred_signals import PredError
from pred_signals.atomic import atomic

from ..exams.syllabus import Data, Syllabus
from ..journal import FORMAT
from ..measures import by_task
from ..runs import Run, paired
from ..scoring import APART, as_json
from . import failures, markup, tables
from .charts import charts
from .tables import Table

MAX_DETAILED = 6  # runs whose confusions and failures a page shows
MAX_COLUMNS = 10  # of a table on the page
EXCERPT = 120  # characters of a text in a table
COMPARISON = "comparison.json"
_FILES = ("report.html", "results.md", "results.tex", "results.csv", "radar.svg", "snr.svg", "calibration.svg")


def report(folder: str | PathLike[str], data: Data | Sequence[Data] = ()) -> Run:
    """Write a result folder's tables and page from all its answers. With its `data`, missing views are drawn."""
    run = Run.open(Path(folder))
    if data:
        with TemporaryDirectory() as scratch:
            failures.save_views(run, Syllabus.of(data, Path(scratch)).exams((), (), run.description.get("views")))
    publish([run], run.folder)
    return run


def compare(runs: Sequence[Run | str | PathLike[str]], out: str | PathLike[str] | None = None) -> dict[str, Any]:
    """Set runs side by side on the items that they share, each with its paired difference from the first."""
    if len(runs) < 2:
        raise PredError("give two or more result folders to compare")
    if out and not Path(out, COMPARISON).exists() and any(Path(out, name).exists() for name in (*_FILES, "run.json")):
        raise PredError(f"{out} holds a run or a report that the comparison would overwrite; choose another folder")
    opened = paired([run if isinstance(run, Run) else Run.open(Path(run)) for run in runs])
    rows = [
        {"split": split, "measure": each.title, "run": run.name, "value": own.value, "low": own.low, "high": own.high}
        | ({"difference": gap._asdict()} if run is not opened[0] and (gap := each.difference(run, opened[0])) else {})
        for split, _, measures in tables.columns(tables.sections(opened))
        for each in measures
        for run in opened
        if (own := each.of(run.figures))
    ]
    comparison = {
        "format": FORMAT,
        "runs": {run.name: run.description for run in opened},
        "failed": sum(figures["failed"] for run in opened for figures in run.figures.values()),
        "scores": as_json(rows),
        "tables": [table._asdict() for table in tables.scores(opened)],
    }
    if out:
        _write(Path(out, COMPARISON), json.dumps(comparison, indent=2) + "\n")
        publish(opened, Path(out))
    return comparison


def publish(runs: Sequence[Run], folder: Path) -> None:
    scores, details, drawn = tables.scores(runs), tables.details(runs), charts(runs)
    every = [*scores, *details, *filter(lambda table: table.rows, map(_worst, runs[:MAX_DETAILED]))]
    files = {
        "report.html": _page(runs, scores, details, drawn),
        "results.md": markup.markdown(every),
        "results.tex": markup.latex(every),
        "results.csv": "\ufeff" + markup.spreadsheet(_figures(runs)),
        **{f"{name}.svg": svg for name, svg in drawn.items()},
        **({"answers.csv": "\ufeff" + markup.spreadsheet(_answers(runs[0]))} if len(runs) == 1 else {}),
    }
    for name in set(_FILES) - set(files):
        (folder / name).unlink(missing_ok=True)  # a chart of an earlier, wider selection
    for name, text in files.items():
        _write(folder / name, text)


def _page(runs: Sequence[Run], scores: Sequence[Table], details: Sequence[Table], drawn: dict[str, str]) -> str:
    def embedded(data: bytes, kind: str) -> str:
        return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"

    findings = {
        run.name: [
            {
                "title": tables.title_of(section),
                "confusion": failures.confusion(run.outcomes[section]),
                "worst": [
                    (each, [embedded(path.read_bytes(), "png") for path in failures.saved_views(run, each)])
                    for each in failures.worst(run, section)
                ],
            }
            for section in tables.sections([run])
        ]
        for run in runs[:MAX_DETAILED]
    }
    pictures = {name: embedded(svg.encode(errors="replace"), "svg+xml") for name, svg in drawn.items()}
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return pages.get_template("report.html").render(
        runs=runs, scores=map(_upright, scores), details=details, charts=pictures, findings=findings
    )


def _upright(table: Table) -> Table:
    """Turned on its side, if it is too wide for the page and that is narrower."""
    header, *rows = zip(table.header, *table.rows, strict=True)
    return Table(table.title, header, rows) if len(table.header) > max(MAX_COLUMNS, len(header)) else table


def _worst(run: Run) -> Table:
    rows = [
        [each.id, *(text[:EXCERPT] + "..." * (len(text) > EXCERPT) for text in (each.text, each.question.answer))]
        for section in run.outcomes
        for each in failures.worst(run, section)
    ]
    return Table(f"The worst answers of {run.name}", ["item", "answer", "reference"], rows, labels=3)


def _figures(runs: Sequence[Run]) -> Iterator[list[Any]]:
    """A line for each metric of each section and band of SNR, and for each task's score."""
    yield ["run", "split", "task", "format", "from_db", "to_db", "metric", "value", "low", "high", "count", *APART]
    for run in runs:
        for section, figures in run.figures.items():
            for band in (figures, *figures["by_snr"]):
                where = [run.name, *section, band.get("from_db"), band.get("to_db")]
                for name, value in band["metrics"].items():
                    interval = band["intervals"].get(name, [None, None])
                    yield [*where, name, value, *interval, *(band[key] for key in ("count", *APART))]
        for split in dict.fromkeys(section.split for section in run.figures):
            for measure in by_task(run.figures, split):
                estimate = as_json(measure.of(run.figures))[:3]
                yield [run.name, split, measure.title, None, None, None, "score", *estimate, *[None] * (1 + len(APART))]


def _answers(run: Run) -> Iterator[list[Any]]:
    yield ["id", "split", "task", "format", "snr_db", "prompt", "reference", "text", "status", "confidence", "score"]
    for section, outcomes in run.outcomes.items():
        for each in outcomes:
            asked = [each.truth.get("snr_db"), each.prompt or each.question.text, each.question.answer]
            yield [each.id, *section, *asked, each.text, each.status, each.confidence, each.score]


def _write(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(text.encode(errors="replace"))
