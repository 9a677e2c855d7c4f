"""Models from outside know pictures and words, but no task. They get views, and a prompt that stands alone."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any
from unicodedata import normalize

from PIL import Image

from pred_signals import PredError, Signal, Span, focus, render
from pred_signals.focusing import scene
from pred_signals.jammers import JAMMERS

from .answers import Answer, Request
from .corpus import get_task
from .formats import CHOICE_TAG, UNABLE, tagged, untagged
from .task import Task

VIEW_SIZE = 384

_VIEWS = {
    "constellation": "the constellation diagram",
    "fft": "the power spectrum",
    "stft": "the spectrogram",
    "iq": "I and Q over time",
    "envelope": "the amplitude over time",
}
# What a trained checkpoint has learned of each open answer, and its instruction does not say.
_GUIDES = {
    "ssd": "The segment runs from the first sample of any signal to the last, gaps included, in % of the recording.",
    "spe": "State one quantity, as in <pulses>width 9.4 µs</pulses> or <pulses>count 3</pulses>, unless all four are "
    "asked for. The delay is the start of the first pulse. Times must be right within 1 µs.",
    "ajsd": f"The interference is none, or up to three of: {', '.join(JAMMERS)}. The actions are: no action, retuning, "
    "adaptive hopping, rate 1/2 or rate 3/4 coding, spreading by a factor of 4 or 16, and the filters notch, pulse "
    "blanking, frequency excision and time-frequency excision. A filter may be followed by coding, spreading or "
    "hopping. Every action costs goodput, and a filter costs least. End with a line 'Action: ...'.",
}
_LEAD_IN = r"(?:(?:the )?(?:correct |right |final )?(?:answer|option|choice)(?: is)?:? ?)?"
_LETTER = re.compile(rf"{_LEAD_IN}\(?([a-z])(?:[.):]+(?: (.+))?)?")


@dataclass(frozen=True)
class Reply(Answer):
    """An answer with the prompt that was sent for it, or with the reason why none came."""

    prompt: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Prompt:
    request: Request
    images: Sequence[Image.Image]
    text: str
    span: Span | None

    def reply(self, text: str) -> Reply:
        return read_reply(self.request, text, self.span, prompt=self.text)

    def failure(self, error: str) -> Reply:
        return Reply("", None, self.request.task, "unparsed", 0.0, self.span, self.text, error)


def present(request: Request) -> Prompt:
    """The task's views, black where the request hides them, and all that the question takes for granted."""
    if request.signal is None:
        return Prompt(request, request.images, request.question or "", None)
    task = task_of(request)
    seen = looked_at(request)
    images = [
        Image.fromarray(render(seen, view, VIEW_SIZE))
        if request.views is None or view in request.views
        else Image.new("RGB", (VIEW_SIZE, VIEW_SIZE))
        for view in task.views
    ]
    lines = [
        f"This is a radio I/Q recording of {1e6 * request.signal.duration_s:,.1f} µs, "
        f"sampled at {request.signal.sample_rate / 1e6:g} MS/s.",
        f"The pictures show, in order: {', '.join(_VIEWS.get(view, f'the view {view}') for view in task.views)}.",
        "They are tuned to its strongest signal." if task.focused else "",
    ]
    if not request.choices:
        classes = f"The possible classes are: {'; '.join(task.labels)}." if task.labels else ""
        lines += [_GUIDES.get(task.name, ""), classes, f"If the question does not apply, say: {UNABLE}."]
    text = " ".join(filter(None, lines)) + "\n" + task.prompt(request.question or task.question, request.choices)
    return Prompt(request, images, text, seen.span)


def task_of(request: Request) -> Task:
    """The request's task, over its data set's classes."""
    if not request.task:
        raise PredError("this model cannot tell the task from the words; name the task")
    task = get_task(request.task)
    return task.with_labels(request.classes or task.labels)


def looked_at(request: Request) -> Signal:
    """The focused signal's strongest burst, or the scene."""
    assert request.signal is not None
    where = request.signal, request.offset_hz, request.bandwidth_hz
    return focus(*where)[0] if task_of(request).focused else scene(*where)


def read_reply(
    request: Request, text: str, span: Span | None, confidence: float = 0.0, prompt: str | None = None
) -> Reply:
    """As the task reads it, but that the tags may be left out when the text is nothing but the answer."""
    said = without_thoughts(text)
    if span is None:
        return Reply(text, said, None, "answered", confidence, None, prompt)
    task = task_of(request)
    status, value = task.read(said, request.choices, span)
    if status == "unparsed" and request.choices:
        letter = picked(said, dict(zip(ascii_uppercase, [*request.choices, UNABLE], strict=False)))
        status, value = task.read(tagged(CHOICE_TAG, letter or ""), request.choices, span)
    elif status == "unparsed" and (tag := re.search(r"</(\w+)>", task.instruction)):
        status, value = task.read(tagged(tag[1], said.strip("*`. ")), (), span)
    return Reply(text, value, task.name, status, confidence if status == "answered" else 0.0, span, prompt)


def without_thoughts(text: str) -> str:
    """What a reasoning model says after it has thought; nothing, if it was cut off before."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def picked(text: str, options: Mapping[str, str]) -> str | None:
    """The one letter that a text gives: in the tag, or else on lines that hold only a letter, its option, or both."""
    wordings = {letter: plain(option) for letter, option in options.items()}
    found = set()
    said = (untagged(CHOICE_TAG, text) or "") if f"</{CHOICE_TAG}>" in text else text
    for line in map(plain, said.splitlines()):
        match = _LETTER.fullmatch(line)
        if match and match[1].upper() in options and match[2] in (None, wordings[match[1].upper()]):
            found.add(match[1].upper())
        elif match and match[1].upper() in options:  # a letter with other words may be a list of reasons, or a slip
            return None
        else:
            found |= {letter for letter, words in wordings.items() if words in (line, re.sub(f"^{_LEAD_IN}", "", line))}
    return found.pop() if len(found) == 1 else None


def split_settings(place: str, known: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """`name,key=value,...` as the name and the settings. A value is JSON, or else text."""
    name, *pairs = (part.strip() for part in place.split(","))
    settings = {}
    for key, equals, value in (pair.partition("=") for pair in pairs):
        if not equals or key not in known:
            raise PredError(f"{key!r} is not a setting of this model; write key=value, of {', '.join(known)}")
        try:
            settings[key] = json.loads(value.lower())
        except ValueError:
            settings[key] = value
    return name, settings


def plain(text: str) -> str:
    """Without what no answer turns on: case, spacing, emphasis, a final stop, and how accents are stored."""
    return " ".join(re.sub(r"\B[*`]|[*`]\B", "", normalize("NFC", text)).lower().split()).rstrip(".")
