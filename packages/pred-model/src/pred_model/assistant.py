"""A trained network that answers requests."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from PIL.Image import Image

from pred_data import Answer, Request, Task
from pred_data.corpus import get_task
from pred_data.formats import UNABLE
from pred_data.hooks import tasks
from pred_data.routing import route_prompt
from pred_signals import PredError, Signal, Span
from pred_signals.hooks import views as known_views

from .generation import MAX_NEW_TOKENS, Generated, Prompts, generate
from .network import PredModel
from .processor import PredProcessor, Row
from .ranking import likelihoods, option_turns, pick

BATCH = 32  # requests decoded together
BATCH_TOKENS = 32_768  # and their prompts' tokens, with padding, unless one signal alone has more
MAX_QUESTION, MAX_GENERAL = 2_000, 200_000  # characters, about a signal and otherwise
STRANGER = f"{UNABLE}. The model knows simulated devices only; enrol yours with `pred enroll`, and give --gallery."
SURE, SURE_INEXACT = 0.95, 0.1  # confidences that a guess at noise does not reach
DRAWS = 16  # other answers that are drawn to weigh an inexact one


@dataclass
class _Job:
    index: int
    request: Request
    task: Task | None = None  # None for a general question
    choices: tuple[str, ...] = ()
    turns: Sequence[tuple[list[int], list[int]]] = ()
    is_ranked: bool = False  # the turns hold an open answer for each choice; otherwise there is one, to be answered


@dataclass
class _Subject:
    """What was looked at, once for all the questions about it."""

    rows: list[Row]  # one for each burst, with the turns of all jobs
    jobs: list[_Job]
    span: Span | None = None


class Assistant:
    def __init__(self, network: PredModel, processor: PredProcessor) -> None:
        self.network, self.processor = network.eval(), processor

    @property
    def tasks(self) -> list[str]:
        """The tasks that it was trained on."""
        return list(self.network.config.tasks)

    def task(self, name: str) -> Task:
        """One of `tasks`, over the classes that it was trained on."""
        return get_task(name).with_labels(self.network.config.tasks[name]["labels"])

    @property
    def fingerprint(self) -> str:
        """A hash of the weights, by which stored results know their model."""
        digest = hashlib.sha256()
        for tensor in self.network.state_dict().values():
            digest.update(tensor.float().cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    def ask(
        self,
        signal: Signal | None,
        question: str | None = None,
        *,
        task: str | None = None,
        choices: Sequence[str] = (),
        offset_hz: float | None = None,
        bandwidth_hz: float | None = None,
        images: Sequence[Image] = (),
        views: Sequence[str] | None = None,
    ) -> Answer:
        """Answer a question in words, or a task's own question; with `choices`, pick one of them or decline.

        With no signal, the question is a general one, about `images` if there are any.
        """
        return self.answer([Request(signal, question, task, choices, offset_hz, bandwidth_hz, (), images, views)])[0]

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        """Requests that hold the same `Signal` object, and show it in the same way, share its prefix."""
        for request in requests:
            _check(request)
        answers: dict[int, Answer] = {}
        alike: dict[Hashable, list[_Job]] = {}
        for index, (request, name) in enumerate(zip(requests, self._route(requests), strict=True)):
            if request.signal is None and self.network.config.tiling:
                alike[index] = [_Job(index, request)]
            elif request.signal is not None and name in self.tasks:
                job = self._job(index, request, name)
                alike.setdefault((self._sight(request, name), job.is_ranked), []).append(job)
            else:
                answers[index] = self._decline(request)
        shares = [jobs[start : start + BATCH] for jobs in alike.values() for start in range(0, len(jobs), BATCH)]
        for is_ranked, answer in {False: self._written, True: self._ranked}.items():
            for batch in self._batches(self._subject(jobs) for jobs in shares if jobs[0].is_ranked == is_ranked):
                answers.update(answer(batch))
        return [self._unless_noise(request, answers[index]) for index, request in enumerate(requests)]

    def _unless_noise(self, request: Request, answer: Answer) -> Answer:
        """A task that trained on invisible signals guesses at noise, so its detector checks a doubtful open answer."""
        if answer.status != "answered" or not answer.task or _has_choices(request) or request.views is not None:
            return answer
        task = get_task(answer.task)
        if task.detector not in self.tasks or answer.confidence >= (SURE if task.exact else SURE_INEXACT):
            return answer
        check = replace(request, question=None, task=task.detector, choices=get_task(task.detector).labels, classes=())
        if (self.answer([check])[0].value or {}).get("kind") != "noise":
            return answer
        return Answer(f"{UNABLE}. There is only noise.", None, answer.task, "unable", 0.0, answer.span)

    def _route(self, requests: Sequence[Request]) -> list[str]:
        """Each request's task. Where it names none, the decoder reads the words and names one, or declines."""
        prompts = [None if each.task or each.signal is None else route_prompt(each.question or "") for each in requests]
        asked = list(dict.fromkeys(filter(None, prompts)))
        named = {route_prompt(get_task(name).question): name for name in self.tasks if asked and name in tasks}
        asked = [prompt for prompt in asked if prompt not in named and self.tasks]
        for some in (asked[start : start + BATCH] for start in range(0, len(asked), BATCH)):
            texts = generate(self.network, self.processor, [[Row(turns=[self.processor.turn(each)])] for each in some])
            named |= {prompt: each.text for prompt, each in zip(some, texts, strict=True)}
        return [each.task or named.get(prompt or "", "") for each, prompt in zip(requests, prompts, strict=True)]

    def _sight(self, request: Request, name: str) -> Hashable:
        """Equal for requests whose prefixes are."""
        task, shown = self.network.config.tasks[name], None if request.views is None else frozenset(request.views)
        way = task["focused"], tuple(task["views"]), tuple(self.processor.encoders_of(name))
        return id(request.signal), request.offset_hz, request.bandwidth_hz, shown, way

    def _job(self, index: int, request: Request, name: str) -> _Job:
        task = self.task(name)
        task = task.with_labels([*task.labels, *request.classes])
        choices = task.known_choices([] if request.choices is None else list(request.choices))
        is_lettered = self.network.config.tasks[name].get("lettered", True)
        options = option_turns(self.processor, task, choices) if choices and not is_lettered else []
        turns = options or [self.processor.turn(task.prompt(request.question or task.question, choices))]
        return _Job(index, request, task, choices, turns, bool(options))

    def _subject(self, jobs: list[_Job]) -> _Subject:
        first, task, turns = jobs[0].request, jobs[0].task, [turn for job in jobs for turn in job.turns]
        spare = min(MAX_NEW_TOKENS, self.network.config.longest // 8)  # for the answer
        if first.signal is None or task is None:
            return _Subject([self.processor.converse(first.images, [(first.question or "", None)], spare)], jobs)
        pieces, prepared = self.processor.see(
            first.signal, task.name, first.offset_hz, first.bandwidth_hz, views=first.views
        )
        start, end = min(piece.start_s for piece in pieces), max(piece.start_s + piece.duration_s for piece in pieces)
        rows = [Row(each, turns) for each in prepared]
        self.processor.check_length(rows[0], spare)
        return _Subject(rows, jobs, Span(start, end - start, pieces[0].offset_hz, pieces[0].sample_rate))

    def _batches(self, subjects: Iterator[_Subject]) -> Iterator[list[_Subject]]:
        batch: list[_Subject] = []
        rows = longest = writers = 0
        for subject in subjects:
            length, asked = self.processor.length(subject.rows[0]), len(subject.jobs)
            tokens = (rows + len(subject.rows)) * max(longest, length)
            if batch and (tokens > BATCH_TOKENS or (len(batch) + 1) * max(writers, asked) > BATCH):
                yield batch
                batch, rows, longest, writers = [], 0, 0, 0
            batch.append(subject)
            rows, longest, writers = rows + len(subject.rows), max(longest, length), max(writers, asked)
        if batch:
            yield batch

    def _written(self, subjects: Sequence[_Subject]) -> Iterator[tuple[int, Answer]]:
        prompts = Prompts(self.network, self.processor, [subject.rows for subject in subjects])
        texts = iter(prompts.likeliest())
        for group, subject in enumerate(subjects):
            for turn, job in enumerate(subject.jobs):
                yield job.index, _read(job, subject.span, next(texts), partial(prompts.draw, group, turn, DRAWS))

    def _ranked(self, subjects: Sequence[_Subject]) -> Iterator[tuple[int, Answer]]:
        odds = likelihoods(self.network, self.processor, [subject.rows for subject in subjects])
        for subject, left in zip(subjects, odds, strict=True):
            for job in subject.jobs:
                own, left = left[: len(job.turns)], left[len(job.turns) :]
                yield job.index, _read(job, subject.span, pick(cast(Task, job.task), job.choices, own), list)

    def _decline(self, request: Request) -> Answer:
        cause = f"This model was not trained on the task {request.task}. " if request.task else ""
        if request.signal is None or not self.tasks:
            cause = f"This model was not trained on {'general questions' if self.tasks else 'signals'}. "
        offers = " or ".join(f'"{get_task(name).question}" (task {name})' for name in self.tasks)
        span = None if request.signal is None else request.signal.span
        return Answer(f"{UNABLE}. {cause}Ask {offers or 'about a picture'}.", None, request.task, "unable", 0.0, span)


def _read(job: _Job, span: Span | None, generated: Generated, draw: Callable[[], list[Generated]]) -> Answer:
    """The confidence is the probability of this text, and of the other texts by whose lights it would be right."""
    if job.task is None or span is None:
        return Answer(generated.text, generated.text, None, "answered", generated.probability, None)
    status, value = job.task.read(generated.text, job.choices, span)
    unoffered = set(job.task.simulated) - {*job.choices, *job.request.classes}
    meant = {value} if isinstance(value, str) else set(job.task.labels)
    if meant and meant <= unoffered:
        return Answer(STRANGER, None, job.task.name, "unable", 0.0, span)
    confidence = generated.probability if status == "answered" else 0.0
    if status == "answered" and not (job.choices or job.task.exact) and confidence < 0.99:
        others = [other.text for other in draw() if other.text != generated.text]
        values = [job.task.read(text, job.choices, span)[1] for text in others]
        agreeing = sum(other is not None and job.task.agrees(value, other) for other in values)
        confidence += (0.99 - confidence) * agreeing / max(1, len(others))
    return Answer(generated.text, value, job.task.name, status, confidence, span)


def _has_choices(request: Request) -> bool:
    return request.choices is not None and len(request.choices) > 0


def _check(request: Request) -> None:
    is_general = request.signal is None
    if not is_general and not isinstance(request.signal, Signal):
        raise PredError("ask about a Signal; make one with pred_signals.load or pred_signals.Signal")
    if isinstance(request.choices, str):
        raise PredError("give the choices as a list, such as ['BPSK', 'QPSK']")
    if not request.task and not (request.question or "").strip():
        raise PredError("give a question in words, or a task")
    if len(request.question or "") > (longest := MAX_GENERAL if is_general else MAX_QUESTION):
        raise PredError(f"the question is over {longest:,} characters long; shorten it")
    if is_general and (request.task or request.choices or request.views is not None):
        raise PredError("a task, choices and views need a Signal; give one, or write the options into the question")
    images = request.images
    if not isinstance(images, Sequence) or not all(isinstance(each, Image) and min(each.size) for each in images):
        raise PredError("give the images as a list of PIL images, none of them empty")
    if images and not is_general:
        raise PredError("ask about a signal or about images, not both")
    if isinstance(request.views, str) or any(view not in known_views for view in request.views or ()):
        raise PredError(f"give the views as a list from {', '.join(known_views)}")
