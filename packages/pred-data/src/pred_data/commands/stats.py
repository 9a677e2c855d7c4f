"""`pred data stats`."""

import json
from pathlib import Path

import click

from pred_signals.commands.options import json_option

from .options import FOLDER


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--figures", type=FOLDER, help="Draw the paper's Figures 3 and 8 for this corpus into this folder.")
@json_option
def stats(folder: Path, figures: Path | None, as_json: bool) -> None:
    """Count a corpus's signals and pairs."""
    from ..corpus import Corpus
    from ..stats import statistics, table

    counted = statistics(Corpus.load(folder))
    if figures:
        from ..figures import draw_figures

        for path in draw_figures(counted, figures):
            click.echo(f"Wrote {path}", err=True)
    click.echo(json.dumps(counted) if as_json else table(counted))
