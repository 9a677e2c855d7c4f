"""`pred plugins`."""

import json
import textwrap

import click

from ..registry import entries, plugin_manager
from ..scaffold import KINDS, write_plugin
from .options import json_option


@click.group(invoke_without_command=True, subcommand_metavar="[new ...]")
@json_option
@click.pass_context
def plugins(context: click.Context, as_json: bool) -> None:
    """List what is registered, and by which package; or start a plugin."""
    if context.invoked_subcommand:
        return
    hooks = sorted(hook.removeprefix("register_") for hook in vars(plugin_manager().hook))
    listing = {things: {name: entry.plugin for name, entry in entries(things).items()} for things in hooks}
    if as_json:
        click.echo(json.dumps(listing))
        return
    for things, owners in listing.items():
        click.echo(things)
        for plugin in dict.fromkeys(owners.values()):
            line = f"  {plugin}: {' '.join(name for name in owners if owners[name] == plugin)}"
            click.echo(textwrap.fill(line, 100, subsequent_indent="      ", break_on_hyphens=False))


@plugins.command()
@click.argument("name")
@click.option("--kind", required=True, type=click.Choice(KINDS), help="What the plugin adds.")
def new(name: str, kind: str) -> None:
    """Write a working package, with its tests, into ./NAME."""
    write_plugin(name, kind)
    click.echo(f"Wrote ./{name}. Install it with `uv pip install --editable ./{name}`; its README has more.")
