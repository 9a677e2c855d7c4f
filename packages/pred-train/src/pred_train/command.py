"""`pred train`."""

from dataclasses import replace
from pathlib import Path

import click

from .hooks import presets


@click.command()
@click.option("--preset", "name", required=True, help="nano, tiny, or one from a plugin.")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The new model's folder.")
@click.option("--data", type=click.Path(path_type=Path), help="A corpus, instead of the preset's.")
@click.option("--encoder", "extra", multiple=True, help="Add this encoder; it learns in the first stage. Repeatable.")
@click.option("--workers", type=click.IntRange(min=0), help="Processes that prepare examples.  [default: one a core]")
def train(name: str, out: Path, data: Path | None, extra: tuple[str, ...], workers: int | None) -> None:
    """Train a model. The same command resumes a run that was killed."""
    from pred_data import Corpus

    preset = presets[name]
    if data:
        preset = replace(preset, corpus=Corpus.load(data))
    if added := tuple(encoder for encoder in dict.fromkeys(extra) if encoder not in preset.encoders):
        first, *rest = preset.stages
        encoders = {**preset.encoders, **{encoder: {} for encoder in added}}
        preset = replace(preset, encoders=encoders, stages=(replace(first, encoders=first.encoders + added), *rest))

    from . import training

    training.train(preset, out, workers)
    click.echo(f"Wrote {out}", err=True)
