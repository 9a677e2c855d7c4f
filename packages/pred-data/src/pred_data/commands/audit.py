"""`pred data audit`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pred_signals import PredError
from pred_signals.commands.options import json_option


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--task", "names", multiple=True, help="Audit only this task. Repeatable.")
@click.option("--draws", default=10_000, show_default=True, help="Signals to fit the guesser on, and to score it on.")
@click.option("--signals", default=2_000, show_default=True, help="The most to read of each task's split.")
@json_option
def audit(folder: Path | None, names: tuple[str, ...], draws: int, signals: int, as_json: bool) -> None:
    """Look for overlap between splits, favoured letters, and questions that give their answer away.

    Without FOLDER it audits the installed tasks. It fails if it finds any of these.
    """
    from .. import audit as auditing
    from ..corpus import SPLITS, Corpus
    from ..hooks import tasks

    if not auditing.LEAST_FITTED <= draws <= 100_000:
        raise PredError(f"--draws must be from {auditing.LEAST_FITTED} to 100,000, not {draws}")
    if signals < 1:
        raise PredError(f"--signals must be 1 or more, not {signals}")
    corpus = Corpus.load(folder) if folder else Corpus({name: dict.fromkeys(SPLITS, 0) for name in tasks})
    for name in names:
        if name not in corpus.sizes:
            raise PredError(f"--task must be one of {', '.join(corpus.sizes)}, not {name!r}")
    report = auditing.audit(corpus, tuple(dict.fromkeys(names)), draws, signals)
    click.echo(json.dumps(report) if as_json else "\n".join(_lines(report)))
    if report["faults"]:
        raise PredError(f"the audit failed: {'; '.join(report['faults'])}")


def _lines(report: dict[str, Any]) -> Iterator[str]:
    for name, task in report["tasks"].items():
        yield name
        for split, found in task["splits"].items():
            read = f"{found['read']:,} of {found['signals']:,}" if found["signals"] else f"{found['read']:,} simulated"
            yield f"  {split}: read {read} signals, {found['shared']:,} shared with another split{_letters(found)}"
        if not (blind := task["blind"]):
            yield "  blind guesser: not run; too few test signals, or no question is plainly right or wrong"
            continue
        yield f"  blind guesser, over {blind['draws']:,} draws{_letters(blind)}"
        if "mcqa" in blind:
            yield f"    five options: {blind['mcqa']:.1%}"
        yield from (f"    open ({fields}): {score:.1%}" for fields, score in blind.get("open", {}).items())
    if not report["faults"]:
        yield "No fault found."


def _letters(found: dict[str, Any]) -> str:
    letters = found.get("letters", {})
    shares = (f"{letter} {count / sum(letters.values()):.1%}" for letter, count in letters.items())
    return f"; right letters {', '.join(shares)}" if letters else ""
