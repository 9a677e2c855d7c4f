"""The root of the `pred` command. Every subcommand comes from a plugin."""

import sys

import click

from .errors import PredError
from .hooks import commands


class PluginGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in commands:
            return None
        return commands[name]


@click.group(cls=PluginGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pred-signals", prog_name="pred")
def pred() -> None:
    """Ask questions about radio I/Q recordings."""


def main() -> None:
    try:
        pred()
    except (PredError, OSError) as error:
        sys.exit(f"Error: {error}")
