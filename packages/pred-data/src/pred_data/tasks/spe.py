"""Signal parameter estimation: a pulse train's width, period, count and delay."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import fft

from pred_signals import PredError, Signal, Span, impairments
from pred_signals.dsp import log_uniform, shift
from pred_signals.hooks import Truth, waveforms

from .. import formats
from ..phrasing import THING, expand, pick, roughen
from ..task import Example, Question, Task
from . import airwaves
from .mr import RADIOML
from .trains import MAX_COUNT, QUANTITIES, TOLERANCE_S, Spread, Trains

_Train: TypeAlias = Mapping[str, float]  # by quantity

TAG = "pulses"
KEYS = {"width": "pulse_width_s", "period": "period_s", "count": "count", "delay": "delay_s"}
_ALL = "all"
_SAMPLE = 2000  # truths that show how an imported set is spread
# What a recording may hold, with its kind. Only the first can be measured; a dense train has too many pulses.
_SOURCES = {"train": "radar", "dense": "radar", "communication": "communication", "noise": "noise"}
_SHARES = {"train": (0.93, 0.025, 0.025, 0.02), "unable": (0.55, 0.15, 0.15, 0.15)}

_NUMBER = r"(\d{1,9}(?:\.\d{1,9})?)"
_TIME = re.compile(rf"(width|period|delay) {_NUMBER} ?(%|[µμu]s)")
_COUNT = re.compile(r"count ([1-9]\d{0,8})")
_OPTION = re.compile(rf"(width|period|delay) {_NUMBER} µs \({_NUMBER}%\)|{_COUNT.pattern}")

_GIVE = "{What is|What's|Whats|Measure|Estimate|Give me|Tell me|Find|Report|Determine}"
_OF = f"{{of {THING}|in {THING}|of the {{radar|pulses|pulse train}}|here||}}"
_PULSES = "{the pulses|the radar pulses|these pulses}"
_NAMES = {
    "width": "{pulse width|pulse width|pulse duration|pulse length|pulsewidth|PW|width of {a|each|one} pulse}",
    "period": "{period|pulse period|PRI|{pulse|} repetition {interval|period|time}|pulse {spacing|interval}}",
    "count": "{pulse count|number of pulses|count of pulses|total number of pulses}",
    "delay": "{delay|time delay|pulse delay|initial delay|{time of arrival|arrival time|start} of the first pulse}",
    _ALL: "{{pulse|radar|pulse train} {parameters|timing|measurements}|{pulse|} width, {period|PRI}, count and delay|"
    "{pulse|} width and {period|PRI}|{period|PRI} and {pulse width|count|delay}|pulse count and {width|delay}}",
}
_SENTENCES = {
    "width": f"How {{{{wide|long}} {{is {{a|each|one|the}} pulse|are {_PULSES}}}|long does {{a|each}} pulse last}}?",
    "period": f"{{How {{often do {_PULSES} repeat|far apart are {_PULSES}}}|What is the time between {_PULSES}}}?",
    "count": f"{{How many pulses {{are there|are in {THING}|do you see|}}?|Count {_PULSES} {{in {THING}|}}.}}",
    "delay": "{When does|How long until|How late does|At what time does} the first pulse {start|begin|arrive|come}?",
    _ALL: f"{{Measure|Describe|Characterise|Characterize|Analyse|Analyze}} {{{_PULSES}|the pulse train|this radar}}.",
}
_PHRASINGS = {
    asked: (*[f"{_GIVE} the {{radar|radar's|||}} {name} {_OF}?"] * 3, *[_SENTENCES[asked]] * 2, f"{name}{{?|}}")
    for asked, name in _NAMES.items()
}
_TEST_PHRASINGS = {
    "width": ("Read the pulse width off this trace.", "State the duration of a single pulse.", "Pulses of what width?"),
    "period": ("Read the period off this trace.", "At which interval does the pulse repeat?", "State the PRI."),
    "count": ("Read the pulse count off this trace.", "This train is made of how many pulses?", "State the count."),
    "delay": ("Read the delay off this trace.", "How much time passes before the first pulse?", "State the delay."),
    _ALL: ("Read all the pulse parameters off this trace.", "I want the width, period, count and delay of the train."),
}


class ParameterEstimation(Task):
    """The decoder gives times as shares of the scene, so that one model serves any rate and length."""

    name = "spe"
    views = ("envelope",)
    focused = False
    detector = "ssd"
    metrics = ("accuracy", "calibration_error")
    question = "What are the pulse width, period, count and delay?"
    phrasings = tuple(phrasing for some in _PHRASINGS.values() for phrasing in some)
    test_phrasings = tuple(phrasing for some in _TEST_PHRASINGS.values() for phrasing in some)
    instruction = (
        "\nGive only what was asked, as <pulses>width T, period T, count N, delay T</pulses>,"
        " each T in µs or in % of the recording."
    )
    extra_splits = ("unable",)
    spread = Spread({})  # of the imported set that `example_of` serves

    def example(self, rng: np.random.Generator, split: str) -> Example:
        """An open question for each quantity and one for all, which comes last in the tests; then one with options."""
        trains, snr_db = _setting(rng, split)
        source = str(rng.choice(list(_SOURCES), p=_SHARES.get(split, (1, 0, 0, 0))))
        subject = pick(rng, QUANTITIES)
        options = trains.options(rng, subject)
        right = options[rng.integers(len(options))]
        train = trains.draw(rng, **{subject: right})
        signal = Signal(_received(rng, trains, source, train, snr_db), trains.sample_rate)
        measured = _measurable(train) if source == "train" else {}
        truth: Truth = {"kind": _SOURCES[source], **_truth(trains, measured), "snr_db": snr_db}

        questions = self._open_questions(rng, split, trains, measured)
        if rng.random() < {"train": 0.1, "unable": 0.5}.get(split, 0):
            options = _options_without(rng, trains, subject, right)
        choices = tuple(_option(trains, subject, value) for value in options)
        letter = formats.letter_answer(choices, _option(trains, subject, right) if subject in measured else None)
        return Example(signal, truth, [*questions, Question(self._phrase(rng, split, subject), letter, choices)])

    def for_set(self, labels: Sequence[str], truths: Iterable[Truth]) -> Self:
        task = self.with_labels(labels)
        some = [truth for truth in islice(truths, _SAMPLE) if None not in map(truth.get, KEYS.values())]
        task.spread = Spread.of({quantity: [truth[key] for truth in some] for quantity, key in KEYS.items()})
        return task

    def example_of(self, rng: np.random.Generator, split: str, signal: Signal, truth: Truth) -> Example:
        if absent := [key for key in KEYS.values() if truth.get(key) is None]:
            raise PredError(f"a signal for the task {self.name} needs {', '.join(absent)} in its truth")
        trains = Trains(signal.sample_rate, len(signal), {})
        stated = _measurable({quantity: truth[key] for quantity, key in KEYS.items()})
        scale = {quantity: 1 if quantity == "count" else signal.sample_rate for quantity in stated}
        measured = {quantity: value * scale[quantity] for quantity, value in stated.items()}
        subject, values = self.spread.options(rng, stated)
        options = [_option(trains, subject, value * scale[subject]) for value in values]
        choices = tuple(rng.permutation(options).tolist())
        lettered = Question(self._phrase(rng, split, subject), formats.letter_answer(choices, options[0]), choices)
        questions = self._open_questions(rng, split, trains, measured)
        return Example(signal, truth | _truth(trains, measured), [*questions, lettered])

    def _open_questions(self, rng: np.random.Generator, split: str, trains: Trains, measured: _Train) -> list[Question]:
        order = rng.permutation([*QUANTITIES, _ALL]) if split == "train" else [*rng.permutation(QUANTITIES), _ALL]
        return [Question(self._phrase(rng, split, asked), _answer(trains, measured, asked)) for asked in order]

    def _phrase(self, rng: np.random.Generator, split: str, asked: str) -> str:
        if split != "train":
            return pick(rng, _TEST_PHRASINGS[asked])
        own = (self.question,) if asked == _ALL else ()
        return roughen(rng, expand(rng, pick(rng, (*own, *_PHRASINGS[asked]))))

    def parse(self, text: str) -> dict[str, Any] | None:
        """One quantity or all four. A time in % is kept under its quantity's name until `locate` scales it."""
        parts = " ".join((formats.untagged(TAG, text) or "").lower().split()).split(",")
        said: dict[str, tuple[str, Any]] = {}
        for part in map(str.strip, parts):
            if count := _COUNT.fullmatch(part):
                said["count"] = "count", int(count[1])
            elif time := _TIME.fullmatch(part):
                quantity, number = time[1], float(time[2])
                if time[3] == "%" and number > 100:
                    return None
                said[quantity] = (quantity, number / 100) if time[3] == "%" else (KEYS[quantity], number / 1e6)
            elif part == "period none" and len(parts) > 1:
                said["period"] = KEYS["period"], None
        return dict(said.values()) if len(said) == len(parts) in (1, len(KEYS)) else None

    def locate(self, value: dict[str, Any], span: Span) -> dict[str, Any]:
        """The delay runs from the recording's first sample, as on the trace's axis."""
        located = {}
        for name, number in value.items():
            if name in ("width", "period", "delay"):
                number = number * span.duration_s + (span.start_s if name == "delay" else 0)
            located[KEYS.get(name, name)] = number
        return located

    def known_choices(self, choices: Sequence[str]) -> tuple[str, ...]:
        """A time needs its share as well, because the model does not see seconds."""
        known = tuple(dict.fromkeys(re.sub(r" ?[µμu]s", " µs", " ".join(each.lower().split())) for each in choices))
        for choice in known:
            if not _OPTION.fullmatch(choice):
                raise PredError(
                    f"{choice!r} is not a choice of the task {self.name}; ask without choices, or write each like "
                    "'count 4' or 'width 12.3 us (3.00%)', with the time's share of the recording"
                )
        if choices and not 2 <= len(known) <= formats.MAX_CHOICES:
            raise PredError(f"give 2 to {formats.MAX_CHOICES} different choices")
        return known

    def value_of(self, label: str) -> dict[str, Any] | None:
        return self.parse(formats.tagged(TAG, label.partition(" (")[0]))

    def as_open(self, choices: Sequence[str]) -> list[Question]:
        """A time is told by its share, to a tenth of a per cent."""
        starts = [re.sub(r" \S+ µs \((\d+(\.\d)?).*", r" \1", choice) for choice in choices]
        asked = [f"What is the pulse {start.split()[0]}?" for start in starts]
        pairs = zip([*asked, asked[0]], [*starts, formats.UNABLE], strict=True)
        return [Question(question, f"<{TAG}>{start}") for question, start in pairs]

    def score(self, value: dict[str, Any] | None, truth: Truth) -> float:
        """Right if all that it states is: times within 1 µs, and the count exactly."""
        return float(bool(value) and all(_near(number, truth[key]) for key, number in (value or {}).items()))

    def addresses(self, value: dict[str, Any], reference: dict[str, Any]) -> bool:
        """Whether `value` states what the question asked for, as its reference answer does."""
        return reference.keys() <= value.keys()

    def agrees(self, value: dict[str, Any], other: dict[str, Any]) -> bool:
        return value.keys() == other.keys() and bool(self.score(value, other))


def _near(number: float | None, true: float | None) -> bool:
    if number is None or true is None:
        return number is true
    return abs(number - true) <= TOLERANCE_S * (1 + 1e-9)  # the limit itself is inside, however it rounds


def _setting(rng: np.random.Generator, split: str) -> tuple[Trains, float]:
    """The trains to draw from, and the SNR."""
    usual = Trains.usual(float(rng.choice([10e6, 12e6])))
    if split != "train":
        return usual, float(rng.choice(range(6 if split == "unable" else -20, 22, 2)))
    if rng.random() < 0.6:
        return usual, rng.uniform(-20, 22)
    length = fft.next_fast_len(int(log_uniform(rng, 512, 16_384)))
    return Trains.varied(length / log_uniform(rng, 200e-6, 4e-3), length), rng.uniform(-8, 45)


def _received(
    rng: np.random.Generator, trains: Trains, source: str, train: dict[str, int], snr_db: float
) -> np.ndarray:
    radar, length = waveforms["radar"], trains.length
    if source == "train":
        width, period, count, delay = (train[quantity] for quantity in QUANTITIES)
        samples, truth = radar(rng, 1.0, length, pulse_width_s=width, period_s=period, count=count, delay_s=delay)
        bandwidth = truth["bandwidth_hz"]
    elif source == "dense":
        samples, truth = radar(rng, 1.0, length, period_s=length / log_uniform(rng, 1.5 * MAX_COUNT, length / 8))
        bandwidth = truth["bandwidth_hz"]
    elif source == "communication":
        samples, bandwidth = airwaves.modulated(rng, pick(rng, RADIOML), length, usual=True)
    else:
        samples, bandwidth = np.zeros(length, np.complex64), 1.0
    # Faults sized to the whole band: an echo comes within four samples, and so moves no edge past the tolerance.
    samples = impairments.random_channel(rng, samples, 1.0)
    offset = rng.uniform(-1, 1) * max(0.04, 0.45 - bandwidth / 2) if rng.random() < 0.7 else 0.0
    return impairments.random_receiver(rng, shift(samples, offset, rng.random()), snr_db)


def _measurable(train: _Train) -> _Train:
    """One pulse has no period."""
    return {quantity: value for quantity, value in train.items() if quantity != "period" or train["count"] > 1}


def _truth(trains: Trains, measured: _Train) -> Truth:
    truth: Truth = dict.fromkeys(KEYS.values())
    for quantity, value in measured.items():
        truth[KEYS[quantity]] = value if quantity == "count" else value / trains.sample_rate
        truth[f"{quantity}_share"] = min(1.0, value / (MAX_COUNT if quantity == "count" else trains.length))
    return truth


def _said(trains: Trains, quantity: str, value: float | None) -> str:
    if value is None or quantity == "count":
        return f"{quantity} {round(value) if value else 'none'}"
    return f"{quantity} {100 * value / trains.length:.2f}%"


def _answer(trains: Trains, measured: _Train, asked: str) -> str:
    quantities = QUANTITIES if asked == _ALL else (asked,)
    if not measured.keys() & quantities:
        return formats.tagged(TAG, formats.UNABLE)
    return formats.tagged(TAG, ", ".join(_said(trains, quantity, measured.get(quantity)) for quantity in quantities))


def _option(trains: Trains, quantity: str, value: float) -> str:
    if quantity == "count":
        return _said(trains, quantity, value)
    return f"{quantity} {1e6 * value / trains.sample_rate:.1f} µs ({100 * value / trains.length:.2f}%)"


def _options_without(rng: np.random.Generator, trains: Trains, quantity: str, right: int) -> list[int]:
    """Options of which none is near the truth."""
    while True:
        options = trains.options(rng, quantity)
        if min(abs(option - right) for option in options) >= trains.gap(quantity):
            return options
