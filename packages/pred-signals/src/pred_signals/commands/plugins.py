"""`pred plugins`."""

import json

import click

from ..registry import entries, plugin_manager
from .options import json_option


@click.command()
@json_option
def plugins(as_json: bool) -> None:
    """List what is registered, and by which package."""
    hooks = sorted(hook.removeprefix("register_") for hook in vars(plugin_manager().hook))
    listing = {things: {name: entry.plugin for name, entry in entries(things).items()} for things in hooks}
    if as_json:
        click.echo(json.dumps(listing))
        return
    for things, owners in listing.items():
        click.echo(things)
        for plugin in dict.fromkeys(owners.values()):
            click.echo(f"  {plugin}: {' '.join(name for name in owners if owners[name] == plugin)}")
