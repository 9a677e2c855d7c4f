"""`pred ask`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pred_signals import PredError
from pred_signals.commands.options import band_options, json_option, recording_options
from pred_signals.files.quantities import spell

if TYPE_CHECKING:
    from pred_data import Answer


@click.command()
@click.argument("arguments", metavar='FILE... ["QUESTION"]', nargs=-1, required=True)
@click.option("--task", help="Ask this task's own question, such as mr or ssd.")
@click.option("--choices", metavar="A,B", help="Pick one of these, or decline.")
@click.option("--model", "model_name", default="nano", show_default=True, help="A model's name or folder.")
@recording_options
@band_options
@json_option
def ask(
    arguments: tuple[str, ...],
    task: str | None,
    choices: str | None,
    model_name: str,
    reading: dict[str, Any],
    offset_hz: float | None,
    bandwidth_hz: float | None,
    as_json: bool,
) -> None:
    """Ask a question about recordings. One bad file does not stop the others."""
    from pred_data import Request, load_model
    from pred_signals import load
    from pred_signals.focusing import check_visible

    files, question = _split(arguments, task)
    offered = [choice for choice in (choices or "").split(",") if choice.strip()]
    model, results = None, []
    for file in files:
        try:
            signal = load(file, **reading)
            check_visible(signal, offset_hz, bandwidth_hz)
        except PredError as error:
            message = str(error) if file in str(error) else f"{file}: {error}"
            click.echo(f"Error: {message}", err=True)
            results.append({"file": file, "error": message})
            continue
        model = model or load_model(model_name)  # slow, so only once there is something to ask about
        answer = model.answer([Request(signal, question, task, offered, offset_hz, bandwidth_hz)])[0]
        results.append({"file": file, **asdict(answer)})
        if not as_json:
            click.echo((f"{file}: " if len(files) > 1 else "") + _describe(answer))
    if as_json:
        click.echo(json.dumps(results))
    if any("error" in result for result in results):
        raise SystemExit(1)


def _split(arguments: tuple[str, ...], task: str | None) -> tuple[tuple[str, ...], str | None]:
    """The last argument is the question, unless it is a file or is written like one."""
    *files, last = arguments
    is_path = len(last) < 256 and (Path(last).exists() or (" " not in last and Path(last).suffix[1:].isalnum()))
    if files and not is_path:
        return tuple(files), last
    if not task:
        raise PredError('give a question after the files, such as "What modulation is this?", or --task')
    return arguments, None


def _describe(answer: Answer) -> str:
    from pred_data.formats import UNABLE

    if answer.status == "unparsed":
        return f"{UNABLE}: the model wrote {answer.text!r}"
    if answer.status == "unable":
        return answer.text if answer.text.startswith(UNABLE) else UNABLE
    said = str(answer.value)
    if isinstance(answer.value, dict):
        said = ", ".join(_field(key, value) for key, value in answer.value.items() if value is not None)
    span = answer.span
    return (
        f"{said} (confidence {min(answer.confidence, 0.99):.0%})\n"
        f"  looked at {_rounded(span.start_s, 's')} to {_rounded(span.start_s + span.duration_s, 's')}, "
        f"{_rounded(span.bandwidth_hz, 'Hz')} around {_rounded(span.offset_hz, 'Hz')} from the centre"
    )


def _field(key: str, value: Any) -> str:
    name, _, suffix = key.rpartition("_")
    unit = {"s": "s", "hz": "Hz"}.get(suffix)
    return f"{name.replace('_', ' ')} {_rounded(value, unit)}" if unit else f"{key} {value}"


def _rounded(value: float, unit: str) -> str:
    return spell(float(f"{value:.4g}"), unit)
