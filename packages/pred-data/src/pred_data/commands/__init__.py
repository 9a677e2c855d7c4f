"""`pred data`. A command's module imports what is slow inside its function."""

import click

from .audit import audit
from .build import build
from .export import export
from .importing import import_
from .stats import stats

data = click.Group("data", [build, stats, audit, export, import_], help="Build, inspect, export and import corpora.")
