"""`pred render`."""

from pathlib import Path
from typing import Any

import click

from ..atomic import atomic
from ..errors import PredError
from ..hooks import views
from ..registry import entries
from .options import band_options, recording_options


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder for the pictures.")
@click.option("--view", "names", multiple=True, metavar="NAME", help="Repeat it for more.  [default: all built-in]")
@click.option("--size", default=384, show_default=True, help="Width and height in pixels.")
@click.option("--focus", "focused", is_flag=True, help="Draw the strongest burst, tuned, instead of the whole scene.")
@band_options
@recording_options
def render(
    file: Path,
    out: Path,
    names: tuple[str, ...],
    size: int,
    focused: bool,
    offset_hz: float | None,
    bandwidth_hz: float | None,
    reading: dict[str, Any],
) -> None:
    """Draw a recording, as one PNG file for each view."""
    from PIL import Image

    import pred_signals

    from ..files.progress import watched

    chosen = [name.strip() for listed in names for name in listed.split(",")] or _built_in_views()
    for name in chosen:
        views[name]  # an unknown one fails before the long work
    if out.exists() and not out.is_dir():
        raise PredError(f"--out {out} is a file; give a folder")
    signal = pred_signals.load(file, **reading)
    if focused or offset_hz is not None or bandwidth_hz is not None:
        with watched(signal, "focus") as scene:
            signal = pred_signals.focus(scene, offset_hz=offset_hz, bandwidth_hz=bandwidth_hz)[0]
    for name in dict.fromkeys(chosen):
        with watched(signal, name) as drawn:
            image = Image.fromarray(pred_signals.render(drawn, name, size))
        with atomic(target := out / f"{name}.png") as draft:
            image.save(draft)
        click.echo(target)


def _built_in_views() -> list[str]:
    return [name for name, entry in entries("views").items() if entry.plugin.startswith("pred-signals ")]
