"""`pred ask`."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from pred_signals import PredError
from pred_signals.commands.failures import noting_error
from pred_signals.commands.options import band_options, json_option, recording_options
from pred_signals.files.quantities import rounded, spell

if TYPE_CHECKING:
    from pred_data import Answer, Model


@click.command()
@click.argument("arguments", metavar='FILE... ["QUESTION"]', nargs=-1, required=True)
@click.option("--task", help="Ask this task's own question, such as mr or ssd.")
@click.option("--choices", metavar="A,B", help="Pick one of these, or decline.")
@click.option("--model", "model_name", default="nano", show_default=True, help="A model's name or folder.")
@click.option("--gallery", metavar="G", help="Name emitters from this gallery, which pred enroll made.")
@recording_options
@band_options
@json_option
def ask(
    arguments: tuple[str, ...],
    task: str | None,
    choices: str | None,
    model_name: str,
    gallery: str | None,
    reading: dict[str, Any],
    offset_hz: float | None,
    bandwidth_hz: float | None,
    as_json: bool,
) -> None:
    """Ask a question about recordings. One bad file does not stop the others."""
    from pred_data import Request, load_model
    from pred_signals import load
    from pred_signals.files.progress import watched
    from pred_signals.focusing import check_visible

    files, question = _split(arguments, task)
    offered = [choice for choice in (choices or "").split(",") if choice.strip()]
    model: Model | None = None if gallery is None else _with_gallery(gallery, model_name)
    results: list[dict[str, Any]] = [{"file": file} for file in files]
    for file, result in zip(files, results, strict=True):
        with noting_error(result):
            signal = load(file, **reading)
            check_visible(signal, offset_hz, bandwidth_hz)
        if "error" in result:
            continue
        model = model or load_model(model_name)  # slow, so only once there is something to ask about
        with noting_error(result), watched(signal, "reading") as shown:  # a long file may be bad further in
            answer = model.answer([Request(shown, question, task, offered, offset_hz, bandwidth_hz)])[0]
            result |= asdict(answer)
        if not as_json and "error" not in result:
            click.echo((f"{file}: " if len(files) > 1 else "") + _describe(answer))
    if as_json:
        click.echo(json.dumps(results))
    if any("error" in result for result in results):
        raise SystemExit(1)


def _with_gallery(gallery: str, model_name: str) -> Model:
    from .gallery import WithGallery

    return WithGallery(gallery, model_name)


def _split(arguments: tuple[str, ...], task: str | None) -> tuple[tuple[str, ...], str | None]:
    """The last argument is the question, unless it is a file. With a task none is needed, so a doubt means a file."""
    *files, last = arguments
    if task:
        is_question = files and re.search(r"[ ?]", last) and not _is_file(last)
        return (tuple(files), last) if is_question else (arguments, None)
    if not files or os.path.lexists(last) or (" " not in last and _is_file(last)):
        raise PredError('give the files and then a question, as in x.wav "What modulation is this?", or give --task')
    if " " not in last and len(files) > 1 and not _is_file(files[-1]):
        raise PredError('put the question in quotes, as in x.wav "What modulation is this?"')
    return tuple(files), last


def _is_file(argument: str) -> bool:
    """Whether it is there, or ends in an extension. `Path.exists` would fail on a long question."""
    return os.path.lexists(argument) or bool(re.search(r"\.[A-Za-z][\w-]*$", argument))


def _describe(answer: Answer) -> str:
    from pred_data.formats import UNABLE

    if answer.status == "unparsed":
        return f"{UNABLE}: the model wrote {answer.text!r}"
    if answer.status == "unable":
        return answer.text if answer.text.startswith(UNABLE) else UNABLE
    said = str(answer.value)
    if answer.task == "ajsd":
        said = answer.text  # advice comes with its reasons
    elif isinstance(answer.value, dict):
        said = ", ".join(_field(key, value) for key, value in answer.value.items() if value is not None)
    if (span := answer.span) is None:
        return said
    return (
        f"{said} (confidence {min(answer.confidence, 0.99):.0%})\n"
        f"  looked at {rounded(span.duration_s, 's')} from {spell(span.start_s, 's')} on, "
        f"{rounded(span.bandwidth_hz, 'Hz')} around {rounded(span.offset_hz, 'Hz')} from the centre"
    )


def _field(key: str, value: Any) -> str:
    name, _, suffix = key.rpartition("_")
    unit = {"s": "s", "hz": "Hz"}.get(suffix)
    if not unit:
        return f"{key} {value}"
    if name in ("start", "delay") and value >= 1:  # far into a recording, a microsecond still counts
        return f"{name} {f'{value:.7f}'.rstrip('0').rstrip('.')} s"
    return f"{name.replace('_', ' ')} {rounded(value, unit, 6 if name in ('start', 'delay') else 4)}"
