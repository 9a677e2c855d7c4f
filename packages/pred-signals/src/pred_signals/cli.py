"""The root of the `pred` command. Every subcommand comes from a plugin."""

import atexit
import gc
import os
import sys

import click

from .errors import PredError
from .hooks import commands


class PluginGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        commands.refuse_uninstalled(name)
        if name not in commands:
            return None
        return commands[name]


@click.group(cls=PluginGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pred-signals", prog_name="pred")
def pred() -> None:
    """Ask questions about radio I/Q recordings."""


def main() -> None:
    gc.set_threshold(200_000)  # importing torch would set off hundreds of collections
    succeeded: list[bool] = []
    atexit.register(_leave, succeeded)  # before all other handlers, so that it runs after them
    try:
        pred()
    except SystemExit as end:
        succeeded.append(not end.code)
        raise
    except (PredError, OSError) as error:
        sys.exit(f"Error: {error}")


def _leave(succeeded: list[bool]) -> None:
    """Skip the interpreter's tear-down, which takes a second once torch is loaded."""
    if any(succeeded) and "torch" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
