"""A trained network that answers requests."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from pred_data import Answer, Request, Task
from pred_data.corpus import get_task
from pred_data.formats import UNABLE
from pred_data.routing import route_prompt
from pred_signals import PredError, Signal, Span

from .generation import Generated, generate
from .network import PredModel
from .processor import PredProcessor, Row
from .ranking import likelihoods, option_turns, pick

BATCH = 32  # requests decoded together
MAX_QUESTION = 2_000  # characters
STRANGER = f"{UNABLE}. The model knows simulated devices only; enrol yours with `pred enroll`, and give --gallery."
DRAWS = 32  # other answers that are drawn to weigh an inexact one


@dataclass
class _Job:
    task: Task
    choices: tuple[str, ...]
    rows: list[Row]  # one for each burst
    span: Span
    is_ranked: bool  # the rows hold an open answer for each choice
    unnamed: set[str]  # simulated things that the request did not offer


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
        signal: Signal,
        question: str | None = None,
        *,
        task: str | None = None,
        choices: Sequence[str] = (),
        offset_hz: float | None = None,
        bandwidth_hz: float | None = None,
    ) -> Answer:
        """Answer a question in words, or a task's own question; with `choices`, pick one of them or decline."""
        return self.answer([Request(signal, question, task, choices, offset_hz, bandwidth_hz)])[0]

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        batches = (requests[start : start + BATCH] for start in range(0, len(requests), BATCH))
        return [answer for batch in batches for answer in self._answer_batch(batch)]

    def _answer_batch(self, requests: Sequence[Request]) -> list[Answer]:
        for request in requests:
            _check(request)
        names = self._route(requests)
        jobs = {index: self._job(requests[index], name) for index, name in enumerate(names) if name in self.tasks}
        written = {index: job.rows for index, job in jobs.items() if not job.is_ranked}
        texts = dict(zip(written, self._generate(list(written.values())), strict=True))
        if ranked := {index: job for index, job in jobs.items() if job.is_ranked}:
            odds = likelihoods(self.network, self.processor, [job.rows for job in ranked.values()])
            for (index, job), each in zip(ranked.items(), odds, strict=True):
                texts[index] = pick(job.task, job.choices, each)
        return [
            self._read(jobs[index], texts[index]) if index in jobs else self._decline(request)
            for index, request in enumerate(requests)
        ]

    def _route(self, requests: Sequence[Request]) -> list[str]:
        """Each request's task. Where it names none, the decoder reads the words and names one, or declines."""
        questions = list(dict.fromkeys(request.question or "" for request in requests if not request.task))
        named = self._generate([[Row(turns=[self.processor.turn(route_prompt(words))])] for words in questions])
        return [request.task or named[questions.index(request.question or "")].text for request in requests]

    def _generate(self, groups: list[list[Row]], samples: int = 0) -> list[Generated]:
        return generate(self.network, self.processor, groups, samples) if groups else []

    def _job(self, request: Request, name: str) -> _Job:
        task = self.task(name)
        task = task.with_labels([*task.labels, *request.classes])
        choices = task.known_choices([] if request.choices is None else list(request.choices))
        is_lettered = self.network.config.tasks[name].get("lettered", True)
        options = option_turns(self.processor, task, choices) if choices and not is_lettered else []
        turns = options or [self.processor.turn(task.prompt(request.question or task.question, choices))]
        pieces, prepared = self.processor.see(
            request.signal, name, request.offset_hz, request.bandwidth_hz, views=request.views
        )
        start, end = min(piece.start_s for piece in pieces), max(piece.start_s + piece.duration_s for piece in pieces)
        span = Span(start, end - start, pieces[0].offset_hz, pieces[0].sample_rate)
        unnamed = set(task.simulated) - {*choices, *request.classes}
        return _Job(task, choices, [Row(each, turns) for each in prepared], span, bool(options), unnamed)

    def _read(self, job: _Job, generated: Generated) -> Answer:
        """The confidence is the probability of this text, and of the other texts by whose lights it would be right."""
        status, value = job.task.read(generated.text, job.choices, job.span)
        if isinstance(value, str) and value in job.unnamed:
            return Answer(STRANGER, None, job.task.name, "unable", 0.0, job.span)
        confidence = generated.probability if status == "answered" else 0.0
        if status == "answered" and not (job.choices or job.task.exact) and confidence < 0.99:
            others = [draw.text for draw in self._generate([job.rows], DRAWS) if draw.text != generated.text]
            values = [job.task.read(text, job.choices, job.span)[1] for text in others]
            agreeing = sum(other is not None and job.task.agrees(value, other) for other in values)
            confidence += (1 - confidence) * agreeing / (len(others) + 1)
        return Answer(generated.text, value, job.task.name, status, confidence, job.span)

    def _decline(self, request: Request) -> Answer:
        cause = f"This model was not trained on the task {request.task}. " if request.task else ""
        offers = " or ".join(f'"{get_task(name).question}" (task {name})' for name in self.tasks)
        return Answer(f"{UNABLE}. {cause}Ask {offers}.", None, request.task, "unable", 0.0, request.signal.span)


def _check(request: Request) -> None:
    if not isinstance(request.signal, Signal):
        raise PredError("ask about a Signal; make one with pred_signals.load or pred_signals.Signal")
    if not request.task and not (request.question or "").strip():
        raise PredError("give a question in words, or a task")
    if len(request.question or "") > MAX_QUESTION:
        raise PredError(f"the question is over {MAX_QUESTION:,} characters long; shorten it")
    if isinstance(request.choices, str):
        raise PredError("give the choices as a list, such as ['BPSK', 'QPSK']")
