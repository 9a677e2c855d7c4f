"""`pred simulate`."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from ..errors import PredError
from ..files.quantities import spell
from .options import HERTZ, POSITIVE_HERTZ, POSITIVE_SECONDS, json_option

if TYPE_CHECKING:
    from ..hooks import Truth
    from ..signal import Signal

Simulated: TypeAlias = "tuple[Signal, Callable[[], list[Truth]]]"

_RECORDING = {"sample_rate", "center_frequency", "duration_s", "seed"}
_HARDWARE = {"device", "day", "channel", "receiver"}
_NUMBER: dict[str, Any] = {"type": int, "metavar": "N"}


@click.command()
@click.argument("kind")
@click.option("--out", required=True, type=Path, help="The file to write, such as x.sigmf-meta, x.cu8 or x.cf32.")
@click.option("--format", metavar="NAME", help="cu8, cs16, cf32, ...: the raw format, or SigMF's datatype.")
@click.option("--rate", "sample_rate", type=POSITIVE_HERTZ, help="Sample rate, such as 2.4M.")
@click.option("--freq", "center_frequency", type=POSITIVE_HERTZ, help="Centre frequency; 915M with a device.")
@click.option("--duration", "duration_s", type=POSITIVE_SECONDS, help="Length, such as 2 or 20ms.")
@click.option("--snr", "snr_db", type=float, metavar="DB", help="Over the whole band: 20 by default, inf for no noise.")
@click.option("--seed", **_NUMBER, help="0 by default.")
@click.option("--offset", "offset_hz", type=HERTZ, help="The signal's distance from the centre, such as -120k.")
@click.option("--param", "-p", "params", multiple=True, metavar="NAME=VALUE", help="A parameter of the waveform.")
@click.option("--impaired", is_flag=True, help="Draw a channel and a cheap receiver from the seed.")
@click.option("--device", **_NUMBER, help="Send with this transmitter's faults.")
@click.option("--day", **_NUMBER, help="The day, on which the devices' drift depends.")
@click.option("--channel", **_NUMBER, help="Pass through this path's echoes.")
@click.option("--receiver", **_NUMBER, help="Hear with this receiver's faults.")
@click.option("--emitters", "n_emitters", **_NUMBER, help="How many a random scene has; 5 by default.")
@json_option
def simulate(kind: str, out: Path, format: str | None, as_json: bool, **options: Any) -> None:
    """Write a simulated recording.

    KIND is a waveform such as QPSK, radar or mode-s, a jammer such as jammer:tone, `scene` for a random scene, or a
    scene's .toml file. `pred plugins` lists waveforms and jammers. SigMF files and --json carry the truth.
    """
    from ..files.saving import output_format
    from ..scenes.writing import finite, write

    output_format(out, format)
    given = {name: value for name, value in options.items() if value is not False and value not in (None, ())}
    signal, truth = _simulated(kind, given)
    bursts = list(map(finite, truth())) if as_json else []
    write(signal, truth, out, format)
    if as_json:
        scale = {name: getattr(signal, name) for name in ("sample_rate", "center_frequency", "duration_s")}
        report = {"file": str(out), "n_samples": len(signal), **scale, "signals": bursts}
        click.echo(json.dumps(report, default=lambda value: value.tolist()))
    else:
        length = f"{len(signal):,} samples ({spell(signal.duration_s, 's')})"
        click.echo(f"Wrote {length} at {spell(signal.sample_rate, 'S/s')} to {out}")


def _simulated(kind: str, given: dict[str, Any]) -> Simulated:
    from ..scenes import random_scene, read_scene

    if kind.lower() == "scene":
        _only(given, _RECORDING | {"n_emitters"}, "a random scene")
        scene = random_scene(**given)
    elif kind.lower().endswith(".toml"):
        _only(given, _RECORDING | {"day", "receiver"}, "a scene's file")
        scene = read_scene(kind, **given)
    else:
        _only(given, set(given) - {"n_emitters"}, "one waveform")
        return _waveform(kind, **given)
    return scene.signal, lambda: scene.truth


def _waveform(kind: str, params: tuple[str, ...] = (), duration_s: float | None = None, **given: Any) -> Simulated:
    """Made in memory as `pred_signals.simulate` makes it, or as a scene if it is long or has hardware."""
    from ..parameters import from_text
    from ..scenes import capture
    from ..scenes.bursts import band_gain_db, bursts
    from ..scenes.transmission import fresh_length
    from ..simulation import MAX_SAMPLES, default_rate, keywords, simulate_with_truth

    if "day" in given and "device" not in given:
        raise PredError("--day needs --device, whose drift it sets")
    rate = given.get("sample_rate") or default_rate(kind)
    n_samples = round(min(duration_s * rate, 1e18)) if duration_s else None
    if n_samples == 0:
        raise PredError(f"--duration is under one sample at {spell(rate, 'S/s')}")
    values = from_text(kind, keywords(kind), _pairs(params))
    fresh = fresh_length(kind, rate, MAX_SAMPLES)
    if (n_samples or 0) <= fresh and not given.keys() & _HARDWARE:
        center_frequency = given.pop("center_frequency", None)
        signal, truth = simulate_with_truth(kind, n_samples, **given, **values)
        signal.center_frequency = center_frequency
        truth["inband_snr_db"] = truth["snr_db"] + band_gain_db(truth["bandwidth_hz"], rate)
        return signal, lambda: list(bursts(truth, signal.duration_s))
    if given.pop("impaired", False):
        raise PredError(f"--impaired is for up to {fresh:,} samples without hardware; use --channel and --receiver")
    if not given.keys() & _HARDWARE:
        given.setdefault("center_frequency", None)
    scene = capture(kind, n_samples, params=values, **given)
    if fresh < scene.n_samples:
        click.echo(f"The waveform repeats after {spell(fresh / rate, 's')}; the noise does not.", err=True)
    return scene.signal, lambda: scene.truth


def _pairs(params: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for param in params:
        name, equals, value = param.partition("=")
        if not equals or name in pairs:
            raise PredError(f"--param takes NAME=VALUE, once for each name, such as symbol_rate_hz=50k; not {param!r}")
        pairs[name] = value
    return pairs


def _only(given: dict[str, Any], allowed: set[str], what: str) -> None:
    for option in simulate.params:
        if option.name in given.keys() - allowed:
            raise PredError(f"{option.opts[0]} does not apply to {what}; leave it out")
