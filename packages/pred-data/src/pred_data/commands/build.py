"""`pred data build`."""

from dataclasses import replace
from pathlib import Path

import click

from pred_signals import PredError

from .options import FOLDER, seed_option, workers_option


@click.command()
@click.option("--preset", required=True, help="paper, bench, nano or tiny.")
@click.option("--out", required=True, type=FOLDER, help="The corpus's folder.")
@click.option("--task", "names", multiple=True, help="Take this task instead of the preset's. Repeatable.")
@click.option("--replace", "instead", multiple=True, type=FOLDER, help="An imported set, for its task's simulator.")
@click.option("--mix", "beside", multiple=True, type=FOLDER, help="An imported set, beside its task's simulator.")
@seed_option
@workers_option
def build(
    preset: str,
    out: Path,
    names: tuple[str, ...],
    instead: tuple[Path, ...],
    beside: tuple[Path, ...],
    seed: int,
    workers: int | None,
) -> None:
    """Write a corpus, as a manifest from which every example can be made again; or the benchmark, with its samples."""
    from ..benchmark import SECTIONS, build_benchmark
    from ..corpus import MANIFEST, Corpus
    from ..importing import with_imports
    from ..presets import PRESETS
    from ..stats import statistics, table

    if preset == "bench":
        if instead or beside or seed:
            raise PredError("the benchmark is fixed; leave out --replace, --mix and --seed")
        if unknown := set(names) - {section.task for section in SECTIONS}:
            raise PredError(f"the benchmark has no task {', '.join(sorted(unknown))}")
        corpus = build_benchmark(out, [each for each in SECTIONS if not names or each.task in names], workers)
        click.echo(table(statistics(corpus)), err=True)
    elif preset in PRESETS:
        if (out / MANIFEST).exists():
            raise PredError(f"{out} already holds a corpus; choose another --out")
        corpus = replace(PRESETS[preset].with_tasks(names), seed=seed)
        with_imports(corpus, *([Corpus.load(folder) for folder in some] for some in (instead, beside))).save(out)
    else:
        raise PredError(f"--preset must be one of {', '.join(PRESETS)} or bench, not {preset!r}")
    click.echo(f"Wrote {out / MANIFEST}", err=True)
