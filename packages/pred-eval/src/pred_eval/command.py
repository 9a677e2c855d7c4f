"""`pred eval`."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pred_signals import PredError
from pred_signals.commands.options import json_option

BENCHMARK = Path("bench")  # a folder of this name is built if it is not there

_PATH, _COUNT = click.Path(path_type=Path), click.IntRange(min=1)
_DATA = "A corpus or the benchmark (`bench` is built if it is missing), an .npz set, or a TSV benchmark. Repeatable."


def _run_options(tasks: Sequence[str] = (), splits: Sequence[str] = ()) -> Callable[[Any], Any]:
    many: dict[str, Any] = {"multiple": True, "show_default": True}
    options = [
        click.option(
            "--model",
            default="nano",
            show_default=True,
            help="A name such as random, blind or classical; a checkpoint's folder; transformers:NAME; "
            "openai:NAME@URL; or predictions:FILE.",
        ),
        click.option("--out", type=_PATH, help="The folder for the results.  [required]"),
        click.option("--data", type=_PATH, multiple=True, help=f"{_DATA}  [default: the nano preset's tests]"),
        click.option("--task", "tasks", default=tasks, help="Only this task. Repeatable.", **many),
        click.option(
            "--split", "splits", default=splits, help="Only this split: test, or another. Repeatable.", **many
        ),
        click.option("--limit", type=_COUNT, help="Only the first N signals of each task and split."),
        click.option("--sample", type=_COUNT, help="Only N signals of each task, split and format, evenly over SNR."),
        json_option,
    ]

    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


@click.group("eval", invoke_without_command=True, subcommand_metavar="[compare|report|views ...]")
@_run_options()
@click.option("--views", help="Show the model only these views, such as stft,iq.")
@click.pass_context
def evaluate(context: click.Context, views: str | None, as_json: bool, **options: Any) -> None:
    """Score a model by task and SNR, and write its tables and report. The same command resumes a killed run."""
    if context.invoked_subcommand:
        if any(context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE for name in context.params):
            raise PredError(f"put the options after `pred eval {context.invoked_subcommand}`")
        return
    from . import evaluation
    from .runs import flat
    from .table import table

    shown = None if views is None else [view.strip() for view in views.replace("+", ",").split(",")]
    results = evaluation.evaluate(**_arguments(options), views=shown)
    click.echo(json.dumps(results) if as_json else table(results))
    _finish(options["out"], sum(figures["failed"] for figures in flat(results).values()))


@evaluate.command()
@_run_options(tasks=("mr", "ajsd"), splits=("test",))
def views(as_json: bool, **options: Any) -> None:
    """Score a model on every combination of the views, beside its whole input."""
    from .evaluation import ablate_views

    comparison = ablate_views(**_arguments(options))
    _show(comparison, as_json)
    _finish(options["out"], comparison["failed"])


@evaluate.command()
@click.argument("folders", nargs=-1, required=True, type=_PATH)
@click.option("--out", type=_PATH, help="A folder for the tables and the report.")
@json_option
def compare(folders: Sequence[Path], out: Path | None, as_json: bool) -> None:
    """Set runs side by side on the items that they share, with paired tests against the first."""
    from .reporting import publishing

    comparison = publishing.compare(folders, out)
    _show(comparison, as_json)
    if comparison["failed"]:
        click.echo(f"{comparison['failed']:,} requests of these runs failed, and count as wrong.", err=True)
    if out:
        _finish(out)


@evaluate.command()
@click.argument("folder", type=_PATH)
@click.option("--data", type=_PATH, multiple=True, help="What it was run on, to draw views that it lacks. Repeatable.")
@json_option
def report(folder: Path, data: Sequence[Path], as_json: bool) -> None:
    """Write the tables and the report of all the answers in a result folder, without the model."""
    from .reporting import publishing
    from .runs import nested
    from .table import table

    run = publishing.report(folder, data)
    results = run.description | nested(run.figures)
    click.echo(json.dumps(results) if as_json else table(results))
    _finish(folder)


def _arguments(options: dict[str, Any]) -> dict[str, Any]:
    from pred_data.presets import PRESETS

    if options["out"] is None:
        raise click.UsageError("Missing option '--out'.")
    if BENCHMARK in options["data"] and not BENCHMARK.exists():
        from pred_data.benchmark import build_benchmark

        click.echo(f"Building the benchmark, 400 MB, in ./{BENCHMARK}", err=True)
        build_benchmark(BENCHMARK)
    return {key: value for key, value in options.items() if key != "data"} | {
        "corpus": options["data"] or PRESETS["nano"]
    }


def _show(comparison: dict[str, Any], as_json: bool) -> None:
    from .reporting.markup import terminal
    from .reporting.tables import Table

    click.echo(json.dumps(comparison) if as_json else terminal([Table(**each) for each in comparison["tables"]]))


def _finish(folder: Path, failed: int = 0) -> None:
    if failed:
        raise PredError(
            f"{failed:,} requests failed and count as wrong; {folder} has why, and the same command asks them again"
        )
    click.echo(f"The report is {folder / 'report.html'}", err=True)
