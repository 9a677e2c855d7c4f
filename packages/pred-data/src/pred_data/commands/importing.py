"""`pred data import`, with a subcommand for each registered importer."""

import inspect
from pathlib import Path
from typing import Any, get_args

import click

from pred_signals.commands.options import POSITIVE_HERTZ

from ..hooks import importers
from .options import FOLDER, seed_option

_HELP = {
    "task": "The task that the labels feed: mr, pr, ei, ...",
    "sample_rate": "Sample rate, such as 2.4M, where a file does not say.",
    "format": "cu8, cs16, cf32, ..., where a file's extension does not say.",
    "length": "Samples in each example that is cut from a recording.",
    "per_file": "The most examples to cut from one recording.",
    "split_by": "What must not be on both sides of the split.",
    "label_key": "The annotations' field that holds the label.",
    "equalized": "Take the equalised packets.",
}


class Importers(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(importers)

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        return _command(name)


import_ = Importers(
    "import", subcommand_metavar="KIND PATH --out DIR", help="Turn a data set, or your own recordings, into a corpus."
)


def _command(kind: str) -> click.Command:
    importer = importers[kind]

    @click.command(kind, help=inspect.getdoc(importer))
    @click.argument("path", type=click.Path(path_type=Path))
    @click.option("--out", required=True, type=FOLDER, help="The corpus's folder.")
    @click.option("--test-share", type=click.FloatRange(0, 1), default=0.2, show_default=True, help="Of each class.")
    @seed_option
    def command(path: Path, out: Path, test_share: float, seed: int, **options: Any) -> None:
        from ..importing import import_signals
        from ..stats import statistics, table

        corpus = import_signals(importer(path, **options), out, f"{kind} {path.resolve().name}", test_share, seed)
        click.echo(f"{table(statistics(corpus))}\nWrote {out}", err=True)

    _, *settings = inspect.signature(importer, eval_str=True).parameters.values()
    command.params += [_option(setting) for setting in settings if setting.kind is not setting.VAR_KEYWORD]
    return command


def _option(setting: inspect.Parameter) -> click.Option:
    """An importer's keyword argument, as an option of its type."""
    name, types = setting.name, get_args(setting.annotation) or (setting.annotation,)
    kind = next((each for each in (bool, int, float, Path) if each in types), str)
    return click.Option(
        ["--rate" if name == "sample_rate" else "--" + name.replace("_", "-"), name],
        type=POSITIVE_HERTZ if name == "sample_rate" else kind,
        is_flag=kind is bool or None,
        required=setting.default is setting.empty,
        help=_HELP.get(name),
        **({} if setting.default is setting.empty else {"default": setting.default, "show_default": True}),
    )
