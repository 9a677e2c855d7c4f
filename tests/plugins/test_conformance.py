"""Every built-in passes the checks, and each usual mistake is caught."""

import importlib
import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from pred_data import Classification
from pred_data.conformance import check_task
from pred_data.hooks import tasks
from pred_model import Encoder
from pred_model.conformance import check_encoder
from pred_model.hooks import encoders
from pred_signals import Signal, render
from pred_signals.conformance import check_jammer, check_view, check_waveform
from pred_signals.hooks import jammers, views, waveforms

SMALL = {"image_size": 32, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
COUNTER = itertools.count()


@pytest.mark.parametrize("name", list(views))
def test_built_in_views(name):
    check_view(views[name])


@pytest.mark.parametrize("name", list(jammers))
def test_built_in_jammers(name):
    check_jammer(jammers[name])


@pytest.mark.parametrize("name", list(waveforms))
def test_built_in_waveforms(name):
    check_waveform(waveforms[name])


@pytest.mark.parametrize("name", list(tasks))
def test_built_in_tasks(name):
    check_task(tasks[name], draws=4)


@pytest.mark.parametrize("name", list(encoders))
def test_built_in_encoders(name):
    check_encoder(encoders[name], **(SMALL if name == "siglip" else {}))


def level(signal, size):
    return np.full((size, size, 3), min(255, np.abs(signal.samples).max()), np.uint8)


@pytest.mark.parametrize(
    ("view", "promise"),
    [
        (lambda signal, size: render(signal, "fft", size)[..., 0], "must give uint8"),
        (lambda signal, size: render(signal, "fft", 32), "must give uint8"),
        (lambda signal, size: render(signal, "fft", size) / 255, "not float64"),
        (lambda signal, size: np.full((size, size, 3), next(COUNTER) % 256, np.uint8), "deterministic"),
        (lambda signal, size: np.zeros((size, size, 3), np.uint8), "depend on the signal"),
        (level, "gain"),
    ],
)
def test_a_faulty_view_is_caught(view, promise):
    with pytest.raises(AssertionError, match=promise):
        check_view(view)


@pytest.mark.parametrize(
    ("spoil", "promise"),
    [
        (lambda samples, truth: (samples[1:], truth), "must be complex64"),
        (lambda samples, truth: (samples * 3, truth), "power"),
        (lambda samples, truth: (samples * 1j ** next(COUNTER), truth), "deterministic"),
        (lambda samples, truth: (samples, {"kind": "interference"}), "bandwidth_hz"),
        (lambda samples, truth: (samples, truth | {"count": np.int64(1)}), "JSON"),
    ],
)
def test_a_faulty_jammer_is_caught(spoil, promise):
    with pytest.raises(AssertionError, match=promise):
        check_jammer(lambda *arguments: spoil(*jammers["tone"](*arguments)))


class Sign(Classification):
    name = tag = field = "sign"
    labels = ("plus", "minus")
    question = "Which sign?"

    def draw(self, rng, split):
        value = rng.normal()
        return Signal(np.full(8, value), 1e6), {"sign": self.labels[int(value < 0)]}


def misworded(self, rng, split):
    example = Sign.example(self, rng, split)
    return replace(example, questions=[replace(each, answer="plus") for each in example.questions])


def counting(self, rng, split):
    self.count = getattr(self, "count", 0) + 1
    return Sign.draw(self, np.random.default_rng(self.count), split)


@pytest.mark.parametrize(
    ("faults", "promise"),
    [
        ({"draw": lambda self, rng, split: Sign.draw(self, np.random.default_rng(), split)}, "draw only from rng"),
        ({"draw": counting}, "keep no state"),
        ({"draw": lambda self, rng, split: Sign.draw(self, np.random.default_rng(0), split)}, "depend on rng"),
        ({"example": misworded}, "cannot parse"),
        ({"parse": lambda self, text: "plus"}, "scores 0.0, not 1"),
        ({"score": lambda self, value, truth: 1.0}, "only the reference may be right"),
        ({"score": lambda self, value, truth: 0.0, "metrics": ()}, "more than no answer"),
        ({"views": ("absent",)}, "absent is not installed"),
    ],
)
def test_a_faulty_task_is_caught(faults, promise):
    with pytest.raises(AssertionError, match=promise):
        check_task(type("Faulty", (Sign,), faults))


def test_a_task_that_depends_on_the_order_of_a_set_is_caught(tmp_path, monkeypatch):
    (tmp_path / "unordered.py").write_text("""
from pred_data import Classification
from pred_signals import Signal

class Letter(Classification):
    name = tag = field = question = "letter"
    labels = tuple(set("abcdefgh"))

    def draw(self, rng, split):
        return Signal(rng.normal(size=8), 1e6), {"letter": self.labels[rng.integers(8)]}
""")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(AssertionError, match="across processes"):
        check_task(importlib.import_module("unordered").Letter)


class Start(Encoder):
    tokens = 1

    def __init__(self, width=4):
        super().__init__(width=width)
        self.width, self.layer = width, torch.nn.Linear(8, width)

    def prepare(self, signal):
        return {"start": signal.samples[:8].real.copy()}

    def forward(self, start):
        return self.layer(start)[:, None]


def forgetful(self, width=4):
    Start.__init__(self, width)
    self.config = {}


def test_a_sound_encoder_passes():
    check_encoder(Start, width=6)


@pytest.mark.parametrize(
    ("faults", "promise"),
    [
        ({"forward": lambda self, start: self.layer(start)}, r"must give \(batch, tokens, width\)"),
        ({"tokens": 2}, r"must give \(batch, tokens, width\)"),
        ({"prepare": lambda self, signal: {"start": signal.samples.real}}, "shapes must not depend"),
        ({"prepare": lambda self, signal: {"start": np.ones(8)}}, "float32"),
        ({"forward": lambda self, start: self.layer(start / start.std(1, keepdim=True))[:, None]}, "finite"),
        ({"forward": lambda self, start: self.layer(start - start.mean(0))[:, None]}, "its batch"),
        ({"__init__": forgetful}, "pass every argument"),
    ],
)
def test_a_faulty_encoder_is_caught(faults, promise):
    with pytest.raises(AssertionError, match=promise):
        check_encoder(type("Faulty", (Start,), faults), width=6)
