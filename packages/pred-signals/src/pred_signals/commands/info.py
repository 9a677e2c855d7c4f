"""`pred info`."""

import json
from pathlib import Path
from typing import Any

import click

from ..files.quantities import spell
from .options import json_option, recording_options


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@recording_options
@json_option
def info(file: Path, reading: dict[str, Any], as_json: bool) -> None:
    """Say what a recording holds, and where each fact comes from."""
    from ..files.describing import describe

    facts = describe(file, **reading)
    if as_json:
        click.echo(json.dumps(facts))
        return
    for label, text in _rows(facts):
        click.echo(f"{label:<13}{''.join(each if each.isprintable() else ' ' for each in str(text))}")


def _rows(facts: dict[str, Any]) -> list[tuple[str, Any]]:
    def sourced(key: str, text: str) -> str:
        return f"{text} (from the {facts['sources'][key]})"

    frequency, levels = facts["center_frequency"], facts["levels"]
    unknown = "changes; choose one tuning with --start and --duration" if facts["tunings"] else "unknown; give --freq"
    rows = [
        ("file", facts["file"]),
        ("format", sourced("format", facts["format"])),
        ("sample rate", sourced("sample_rate", spell(facts["sample_rate"], "S/s"))),
        ("frequency", unknown if frequency is None else sourced("center_frequency", spell(frequency, "Hz"))),
        ("length", f"{spell(facts['duration_s'], 's')}, {facts['n_samples']:,} samples"),
    ]
    if facts["n_samples"] < facts["n_samples_in_file"]:
        rows.append(("cut", f"from {spell(facts['start_s'], 's')} on, of {facts['n_samples_in_file']:,} samples"))
    for tuning in facts["tunings"]:
        tuned = "unknown" if tuning["center_frequency"] is None else spell(tuning["center_frequency"], "Hz")
        rows.append(("tuning", f"{tuned} from {spell(tuning['start_s'], 's')} on"))
    named = {"mean": levels["mean_dbfs"], "peak": levels["peak_dbfs"], "DC": levels["dc_dbfs"]}
    level = ", ".join(f"{name} {value:.1f} dBFS" for name, value in named.items() if value is not None) or "silent"
    if levels["n_samples"] < facts["n_samples"]:
        level += f" (in {levels['n_samples']:,} samples spread over the recording)"
    return [*rows, ("level", level), *facts["details"].items()]
