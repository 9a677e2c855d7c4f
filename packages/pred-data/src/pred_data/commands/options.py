"""Options that the commands of `pred data` share."""

from pathlib import Path

import click

FOLDER = click.Path(path_type=Path)

seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
workers_option = click.option("--workers", type=click.IntRange(1, 1024), help="Processes.  [default: one a core]")
