"""`pred analyze`."""

from __future__ import annotations

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pred_signals import PredError
from pred_signals.commands.failures import noting_error, printable
from pred_signals.commands.options import json_option, recording_options

from .options import gallery_option, model_option, open_gallery

if TYPE_CHECKING:
    from .findings import Analysis


@click.command()
@click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=Path)
@click.option("--html", type=Path, metavar="F", help="Write a report with pictures, as one .html file.")
@click.option(
    "--sigmf", type=Path, metavar="F", help="Annotate this .sigmf-meta file; for several recordings, a folder."
)
@model_option
@gallery_option
@recording_options
@json_option
def analyze(
    paths: tuple[Path, ...],
    html: Path | None,
    sigmf: Path | None,
    model_name: str,
    gallery: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Find every signal in recordings, and say what each is. One bad file does not stop the others."""
    from pred_data import load_model
    from pred_signals import load
    from pred_signals.atomic import atomic

    from . import analysis, wording

    files = list(dict.fromkeys(file for path in paths for file in _recordings(path)))
    named = set(files)
    files = [file for file in files if file.suffix != ".sigmf-data" or file.with_suffix(".sigmf-meta") not in named]
    if html:
        _check_replaceable(html)
    targets = _targets(sigmf, files) if sigmf else {}
    known, model = open_gallery(gallery), cache(lambda: load_model(model_name))
    result: dict[str, list[dict[str, Any]]] = {"signals": [], "groups": [], "files": []}
    sections = []
    for file in files:
        entry, found, name = {"file": str(file)}, None, printable(str(file))
        with noting_error(entry):
            signal = load(file, **reading)
        if "error" not in entry:
            asked = model()  # slow, so only once there is something to ask about
            with noting_error(entry):
                found = analysis.analyze(signal, asked, known, progress=True)
        if found and as_json:
            result["signals"] += [{"file": str(file)} | each for each in found.signals()]
            result["groups"] += [{"file": str(file)} | each for each in found.summaries()]
        elif found:
            click.echo(wording.table(name, found) + "\n" * (file != files[-1]))
        if found and sigmf:
            from .annotating import annotate

            with noting_error(entry):
                annotate(targets[file], file, reading, found)
        if html:
            from .report import section

            drawn = None
            with noting_error(entry):
                drawn = section(name, found, entry.get("error"))
            sections.append(drawn or section(name, None, entry["error"]))
        result["files"].append(entry | (_facts(found) if found else {}))
    if as_json:
        click.echo(json.dumps(result))
    if html and any("duration_s" in entry for entry in result["files"]):
        from .report import report

        with atomic(html) as draft:
            draft.write_text(report(sections), encoding="utf-8")
    if any("error" in entry for entry in result["files"]):
        raise SystemExit(1)


def _recordings(path: Path) -> list[Path]:
    """A file; or those in a folder and its subfolders that have a recording's extension, a SigMF pair once."""
    from pred_signals.files.names import format_in_name
    from pred_signals.hooks import readers

    def one_of_pair(file: Path) -> Path:
        is_data = file.suffix == ".sigmf-data" and file.with_suffix(".sigmf-meta").is_file()
        return file.with_suffix(".sigmf-meta") if is_data else file

    if not path.is_dir():
        return [path]
    visible = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    files = sorted({one_of_pair(file) for file in visible if file.is_file()})
    passed = [file.name for file in files if not format_in_name(file, readers)]
    if len(passed) == len(files):
        raise PredError(f"{path} holds no file with a recording's extension; name the files, and give --format")
    if passed:
        listed = ", ".join(passed[:5]) + (f" and {len(passed) - 5:,} more" if len(passed) > 5 else "")
        click.echo(printable(f"Passed over, for their extensions: {listed}"), err=True)
    return [file for file in files if format_in_name(file, readers)]


def _check_replaceable(html: Path) -> None:
    if html.suffix.lower() not in (".html", ".htm") or html.is_dir():
        raise PredError(f"--html {html} must name a file that ends in .html")
    if html.exists() and html.stat().st_size:
        with html.open("rb") as file:
            if b"<title>PReD report</title>" not in file.read(4096):
                raise PredError(f"--html {html} is there already, and is not a report; choose another name")


def _targets(sigmf: Path, files: list[Path]) -> dict[Path, Path]:
    """Where each recording's annotations go."""
    if sigmf.suffix == ".sigmf-meta" and len(files) == 1:
        return {files[0]: sigmf}
    if sigmf.is_file() or (sigmf.suffix and not sigmf.is_dir()):
        raise PredError(f"--sigmf {sigmf} must end in .sigmf-meta for one recording, or be a folder")
    targets = {file: sigmf / f"{file.stem.removesuffix('.sigmf')}.sigmf-meta" for file in files}
    if len(set(targets.values())) < len(files):
        raise PredError("two recordings would get the same name in the --sigmf folder; analyse them in separate runs")
    return targets


def _facts(found: Analysis) -> dict[str, Any]:
    facts = {"sample_rate": found.sample_rate, "center_frequency": found.center_frequency}
    facts |= {"start_s": found.span.start_s, "duration_s": found.span.duration_s}
    return facts | {"spurs": [asdict(spur) for spur in found.spurs], "notes": found.notes}
