"""`pred data export`."""

import re
from pathlib import Path

import click

from pred_signals import PredError

from .options import FOLDER, workers_option


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--out", required=True, type=FOLDER, help="The export's folder.")
@click.option("--format", "layout", type=click.Choice(["llava", "parquet"]), default="llava", show_default=True)
@click.option("--task", "tasks", multiple=True, help="Only this task. Repeatable.")
@click.option("--split", "splits", multiple=True, help="Only this split. Repeatable.")
@click.option("--size", type=int, default=384, show_default=True, help="A picture's side, in pixels.")
@click.option("--shard", default="0/1", metavar="I/N", help="Write only share I of N, counted from 0.")
@click.option("--dry-run", is_flag=True, help="State the size, and write nothing.")
@workers_option
def export(
    folder: Path,
    out: Path,
    layout: str,
    tasks: tuple[str, ...],
    splits: tuple[str, ...],
    size: int,
    shard: str,
    dry_run: bool,
    workers: int | None,
) -> None:
    """Write a corpus's pictures and text for other tools. The same command resumes a run that was killed."""
    from tqdm import tqdm

    from ..corpus import Corpus
    from ..exporting.export import Export

    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", shard)
    if not match or int(match[1]) >= int(match[2]):
        raise PredError(f"--shard takes I/N with I from 0 to N-1, such as 0/8, not {shard!r}")
    job = Export(Corpus.load(folder), out, layout, size, tasks, splits, (int(match[1]), int(match[2])))
    needed, free, signals = job.estimate(), job.free_space(), sum(len(part.indices) for part in job.missing)
    sizes = f"about {tqdm.format_sizeof(needed, 'B')}, and {out} has {tqdm.format_sizeof(free, 'B')} free"
    if needed > free and not dry_run:
        raise PredError(f"the export needs {sizes}; choose another disk, fewer tasks or a smaller --size")
    click.echo(f"{signals:,} signals to write: {sizes}", err=True)
    if not dry_run:
        is_whole = job.run(workers)
        click.echo(
            f"Wrote {out}" if is_whole else f"Wrote shard {shard}; the last one to end completes {out}", err=True
        )
