"""`pred enroll`."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pred_signals import PredError
from pred_signals.commands.options import band_options, json_option, recording_options
from pred_signals.files.quantities import spell

if TYPE_CHECKING:
    from pred_model.gallery import Capture, Devices


@click.command()
@click.argument("name", required=False)
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--gallery", "path", metavar="G", required=True, help="The gallery's file, which is made if need be.")
@click.option("--list", "listing", is_flag=True, help="Show the transmitters and their captures.")
@click.option("--remove", is_flag=True, help="Forget NAME, or only its captures from these files.")
@recording_options
@band_options
@json_option
def enroll(
    name: str | None,
    files: tuple[str, ...],
    path: str,
    listing: bool,
    remove: bool,
    reading: dict[str, Any],
    offset_hz: float | None,
    bandwidth_hz: float | None,
    as_json: bool,
) -> None:
    """Learn a transmitter from a few captures, so that `pred ask --gallery` can name it."""
    from pred_model.gallery import Gallery

    gallery = Gallery(path)
    if listing:
        if name or remove:
            raise PredError("--list takes no name, files or --remove")
        devices = gallery.devices()
        click.echo(json.dumps(_as_json(devices)) if as_json else _as_text(devices))
    elif name is None or not (files or remove):
        raise PredError("give a name and its captures, as in pred enroll garage a.cu8 b.cu8 --gallery G; or --list")
    elif remove:
        count = gallery.remove(name, [_source(file) for file in files])
        click.echo(json.dumps({"name": name, "removed": count}) if as_json else f"Removed {_count(count)} of {name}.")
    else:
        if Path(name).suffix and os.path.lexists(name):
            raise PredError(f"{name} is a file; give the transmitter's name first")
        captures = [_measure(file, reading, offset_hz, bandwidth_hz) for file in files]
        count = gallery.enroll(name, captures)
        devices = gallery.devices()
        for file, capture in zip(files, captures, strict=True):
            if doubt := _doubt(capture, devices):
                click.echo(f"Warning: {click.format_filename(file)} {doubt}.", err=True)
        if not all(capture.fingerprint.center_frequency for capture in captures):
            click.echo("Warning: the centre frequency is unknown; tune later captures alike, or give --freq.", err=True)
        again = f"; {len(files) - count} enrolled already" if count < len(files) else ""
        done = f"Enrolled {_count(count)} of {name}{again}."
        click.echo(json.dumps({"name": name, "added": count}) if as_json else done)


def _source(file: str) -> str:
    return str(Path(file).resolve())


def _measure(file: str, reading: dict[str, Any], offset_hz: float | None, bandwidth_hz: float | None) -> Capture:
    from pred_model.gallery import Capture
    from pred_signals import load
    from pred_signals.files.progress import watched

    try:
        with watched(load(file, **reading), "reading") as signal:
            return Capture.of(signal, _source(file), offset_hz=offset_hz, bandwidth_hz=bandwidth_hz)
    except PredError as error:
        named = f"{Path(file)}: "
        raise PredError(f"{named}{str(error).removeprefix(named)}; nothing was enrolled") from error


def _doubt(capture: Capture, devices: Devices) -> str | None:
    """Why the user should look at an enrolled capture again."""
    from pred_signals.measure.fingerprint.matching import evidence

    heard = capture.fingerprint
    for name, own in devices.items():
        others = [each.fingerprint for each in own if each.fingerprint != heard]
        likeness = sum(evidence(heard, others).values())
        if len(others) < len(own) and likeness < -2:
            return f"is unlike the other captures of {name}; if it caught another signal, drop it with --remove"
        if len(others) == len(own) and likeness > 5:
            return f"is also like {name}; the two may be mistaken for each other"
    if heard.family == "other":
        return "gave only a rough carrier, which may not be enough to know it by; try a longer or stronger capture"
    return None


def _count(captures: int) -> str:
    return f"{captures} capture{'' if captures == 1 else 's'}"


def _as_json(devices: Devices) -> list[dict[str, Any]]:
    def fields(capture: Capture) -> dict[str, Any]:
        marks = {name: mark._asdict() for name, mark in capture.fingerprint.marks.items()}
        return {"source": capture.source, **vars(capture.fingerprint), "marks": marks}

    return [{"name": name, "captures": [fields(capture) for capture in own]} for name, own in devices.items()]


def _as_text(devices: Devices) -> str:
    lines = []
    for name, own in devices.items():
        lines.append(f"{name}: {_count(len(own))}")
        for capture in own:
            marks, centre = capture.fingerprint.marks, capture.fingerprint.center_frequency
            source = click.format_filename(capture.source) or "(no file)"
            place = spell(centre, "Hz") if centre else "the centre"
            carrier = f"{marks['carrier'].value / 1e3:+.2f} kHz from {place}" if "carrier" in marks else ""
            lines.append(", ".join([f"  {source}: {carrier}", *sorted(set(marks) - {"carrier"})]))
    return "\n".join(lines) or "The gallery is empty."
