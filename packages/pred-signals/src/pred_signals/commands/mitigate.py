"""`pred mitigate`."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import PredError
from ..files import SIGMF_PAIR
from ..files.quantities import parse_quantity
from .options import json_option, recording_options

if TYPE_CHECKING:
    from ..signal import Signal

_CARRIER_WIDTH = 0.01  # of the sample rate: the band that one frequency stands for


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The result; its extension is its format.")
@click.option("--action", metavar="NAME", help="Apply this filter, such as notch, instead of those that fit.")
@click.option("--keep", multiple=True, metavar="BAND", help="Protect LOW:HIGH, such as -20k:20k, or one frequency.")
@click.option("--plot", type=click.Path(path_type=Path), metavar="PNG", help="Draw the recording before and after.")
@json_option
@recording_options
def mitigate(
    file: Path,
    out: Path,
    action: str | None,
    keep: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Filter the interference out of a recording."""
    from ..files.loading import open_recording
    from ..filters import mitigating, output

    if action is not None:
        mitigating.receive_filter(action)
    opened = open_recording(file, **reading)
    signal = opened.signal
    try:
        format = output.choose_format(out, file, opened)
    except PredError as error:
        raise PredError(f"--out {out}: {error}") from error
    _check_targets(file, out, plot)
    result = mitigating.mitigate(signal, action, [_band(text, signal) for text in keep], progress=True)
    copied = not (result.actions or reading["swap_iq"]) and output.copy(file, opened, out, format)
    clipped = 0 if copied else output.write(result.signal, file, opened, out, format)
    if plot:
        from ..filters.plot import plot_change

        plot_change(signal, result.signal, plot)
    report = {
        "file": str(file),
        "out": str(out),
        "changed": bool(result.actions),
        "actions": result.actions,
        "interference": list(map(asdict, result.interference)),
        "left_alone": list(map(asdict, result.left_alone)),
        "clipped_samples": clipped,
        "summary": result.summary,
    }
    warning = f", with {clipped:,} samples clipped at full scale; cf32 would hold them" if clipped else ""
    click.echo(json.dumps(report) if as_json else f"{result.summary}\nWrote {out}{warning}")


def _band(text: str, signal: "Signal") -> tuple[float, float]:
    """The edges, in hertz from the centre. A band that only fits as radio frequencies is taken as such."""
    try:
        edges = sorted(parse_quantity(part, "Hz") for part in re.split(r":|\.\.", text, maxsplit=1))
    except PredError as error:
        raise PredError(f"--keep takes LOW:HIGH or one frequency, and {error}") from error
    reach, centre = signal.sample_rate / 2, signal.center_frequency
    if centre and edges[0] > reach and edges[0] <= centre + reach and edges[-1] >= centre - reach:
        edges = [edge - centre for edge in edges]
    margin = _CARRIER_WIDTH * reach if len(edges) == 1 else 0
    return edges[0] - margin, edges[-1] + margin


def _with_pair(path: Path) -> list[Path]:
    """The file, and both halves of the SigMF pair that it belongs to."""
    halves = SIGMF_PAIR if path.suffix[1:].lower() in SIGMF_PAIR else ()
    return [path, *(path.with_suffix(f".{half}") for half in halves)]


def _datasets(path: Path) -> list[Path]:
    """The file of another name in which SigMF metadata may say that its samples are."""
    try:
        name = json.loads(path.read_bytes())["global"]["core:dataset"] if path.suffix.lower() == ".sigmf-meta" else None
        return [path.with_name(name)] if name else []
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _check_targets(file: Path, out: Path, plot: Path | None) -> None:
    """Refuse, before the long work, to write over any part of the input, by whatever name."""
    inputs = [*_with_pair(file), *_with_pair(file.resolve())]
    inputs += [dataset for path in inputs for dataset in _datasets(path)]
    for option, targets in (("--out", _with_pair(out)), ("--plot", [plot] if plot else [])):
        if any(_same(target, source) for target in targets for source in inputs):
            raise PredError(f"{option} {targets[0]} would overwrite the input; choose another name")
        if any(target.is_dir() for target in targets):
            raise PredError(f"{option} {targets[0]} is a folder; give a file's name")
    if plot and (plot.suffix.lower() != ".png" or _same(plot, out)):
        raise PredError(f"--plot {plot} must be a .png file of its own")
