"""`pred data`."""

import json
from pathlib import Path

import click
from pred_signals import PredError
from pred_signals.commands.options import json_option


@click.group()
def data() -> None:
    """Build and inspect corpora."""


@data.command()
@click.option("--preset", required=True, help="nano or tiny.")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The corpus's folder.")
@click.option("--task", "names", multiple=True, help="Take this task instead of the preset's. Repeatable.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def build(preset: str, out: Path, names: tuple[str, ...], seed: int) -> None:
    """Write a corpus: a small manifest, from which every example can be made again."""
    from .corpus import MANIFEST, PRESETS, Corpus

    if preset not in PRESETS:
        raise PredError(f"--preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    if (out / MANIFEST).exists():
        raise PredError(f"{out} already holds a corpus; choose another --out")
    sizes = PRESETS[preset].sizes
    smallest = min(sizes.values(), key=lambda size: size["train"])
    Corpus({name: sizes.get(name, smallest) for name in names or sizes}, seed).save(out)
    click.echo(f"Wrote {out / MANIFEST}", err=True)


@data.command()
@click.argument("folder", type=click.Path(path_type=Path))
@json_option
def stats(folder: Path, as_json: bool) -> None:
    """Count a corpus's signals."""
    from .corpus import Corpus

    corpus = Corpus.load(folder)
    if as_json:
        click.echo(json.dumps({"signals": corpus.sizes, "versions": corpus.versions, "seed": corpus.seed}))
        return
    for task, size in corpus.sizes.items():
        click.echo(f"{task} (version {corpus.versions[task]}): {size['train']:,} to train, {size['test']:,} to test")
