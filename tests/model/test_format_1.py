"""`format-1` holds a very small checkpoint that release 0.1.0 trained, and the answers that release 0.1.0 gave."""

import json
from pathlib import Path

import pytest

import pred_model
import pred_signals

STORED = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("then", json.loads((STORED / "answers.json").read_text()), ids=lambda then: then["text"])
def test_a_checkpoint_of_the_first_release_answers_as_it_did(root, then):
    signal = pred_signals.load(root / "examples/qpsk.sigmf-meta")
    now = pred_model.load(STORED / "checkpoint").ask(signal, **then["request"])
    assert (now.text, now.task, now.status) == (then["text"], then["task"], then["status"])
    assert now.confidence == pytest.approx(then["confidence"], abs=0.01)
