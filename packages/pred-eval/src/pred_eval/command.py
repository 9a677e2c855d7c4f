"""`pred eval`."""

import json
from pathlib import Path

import click

from pred_signals.commands.options import json_option


@click.command("eval")
@click.option("--model", default="nano", show_default=True, help="A model's name or folder.")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder for the results.")
@click.option(
    "--data", type=click.Path(path_type=Path), help="A corpus or the benchmark.  [default: the nano preset's]"
)
@click.option("--task", "tasks", multiple=True, help="Only this task. Repeatable.")
@click.option("--split", "splits", multiple=True, help="Only this split: test, or an extra one. Repeatable.")
@click.option("--limit", type=click.IntRange(min=1), help="At most this many signals of each task and split.")
@json_option
def evaluate(
    model: str,
    out: Path,
    data: Path | None,
    tasks: tuple[str, ...],
    splits: tuple[str, ...],
    limit: int | None,
    as_json: bool,
) -> None:
    """Score a model on a corpus's tests, by task and SNR. The same command resumes a run that was killed."""
    from pred_data.corpus import Corpus
    from pred_data.presets import PRESETS

    from . import evaluation
    from .table import table

    results = evaluation.evaluate(model, Corpus.load(data) if data else PRESETS["nano"], out, tasks, limit, splits)
    click.echo(json.dumps(results) if as_json else table(results))
