"""`pred ask` around a model that reads its signal and gives back what it was asked."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import pred_data
from pred_data import Answer
from pred_model.command import ask
from pred_signals import Span
from pred_signals.files import loading


class Echo:
    def answer(self, requests):
        return [self.one(request) for request in requests]

    def one(self, request):
        list(request.signal.blocks())
        value = {"start_s": request.signal.start_s, "duration_s": 0.002}
        return Answer(request.question, value, request.task, "answered", 0.5, Span(value["start_s"], 0.002, 0, 1e3))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pred_data, "load_model", lambda name: Echo())
    np.ones(1000, np.complex64).tofile("a.cf32")
    return lambda *arguments: CliRunner().invoke(ask, ["--rate", "1k", *arguments])


@pytest.mark.parametrize("task", [(), ("--task", "mr")])
@pytest.mark.parametrize("question", ["What modulation is this?", "QPSK?", "is this 802.11b", "什么调制" * 30 + "?"])
def test_the_last_argument_is_the_question(run, question, task):
    (answer,) = json.loads(run("a.cf32", question, *task, "--json").stdout)
    assert answer["text"] == question


@pytest.mark.parametrize("name", ["b.sigmf-meta", "my capture.cu8", "b", "./b.cu8"])
def test_a_missing_last_file_is_not_taken_for_a_question(run, name):
    result = run("a.cf32", name, "--task", "mr", "--json")
    found, gone = json.loads(result.stdout)
    assert (result.exit_code, found["text"]) == (1, None)
    assert gone == {"file": name, "error": f"{name.removeprefix('./')}: no such file"}


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["a.cf32"], "then a question"),
        (["a.cf32", "b.sigmf-meta"], "then a question"),
        (["What is this?", "a.cf32"], "then a question"),
        (["a.cf32", "What", "is", "this?"], "in quotes"),
    ],
)
def test_a_missing_or_unquoted_question_is_refused(run, arguments, remedy):
    assert remedy in str(run(*arguments).exception)


def test_a_fault_deep_in_a_long_file_does_not_lose_the_others(run, monkeypatch):
    monkeypatch.setattr(loading, "IN_MEMORY", 100)
    np.append(np.ones(1 << 20), np.nan).astype(np.complex64).tofile("long.cf32")
    result = run("a.cf32", "long.cf32", "a.cf32", "--task", "mr", "--json")
    assert [each.get("status") for each in json.loads(result.stdout)] == ["answered", None, "answered"]
    assert (result.exit_code, result.stderr.count("long.cf32: sample 1048576 is NaN")) == (1, 1)


def test_times_far_into_a_recording_keep_their_digits(run):
    np.ones(200_000, np.complex64).tofile("long.cf32")
    said = run("long.cf32", "--task", "ssd", "--start", "123.456").stdout
    assert "start 123.456 s, duration 2 ms" in said
    assert "looked at 2 ms from 123.456 s on" in said
