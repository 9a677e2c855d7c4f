"""The shipped weights through the public interface, so that no change to focus, views or prompts breaks them unseen."""

import json
import re
import shlex
from importlib.resources import files

import numpy as np
import pytest

import pred_model
from pred_data import Request
from pred_signals import PredError, Signal, load, simulate
from pred_signals.waveforms import MODULATIONS


@pytest.fixture(scope="module")
def nano():
    return pred_model.load()


def test_the_readmes_first_command(root, pred):
    command = re.search(r"^uv run pred (.*)$", (root / "README.md").read_text(), re.MULTILINE)[1]
    said = re.match(r"(\S+) \(confidence (\d+)%\)", pred(*shlex.split(command, comments=True), cwd=root).stdout)
    assert said[1] == "QPSK"
    assert int(said[2]) >= 80


def test_it_is_small():
    assert sum(len(file.read_bytes()) for file in (files("pred_nano") / "checkpoint").iterdir()) <= 15e6


@pytest.mark.parametrize("modulation", MODULATIONS)
def test_it_names_each_modulation(nano, modulation):
    signals = [simulate(modulation, 4096, snr_db=18, seed=seed) for seed in range(8)]
    answers = nano.answer([Request(signal, task="mr") for signal in signals])
    assert sum(answer.value == modulation for answer in answers) >= 6


@pytest.mark.parametrize("file", ["c01.cu8", "c02.cs16", "c10.cf32", "c11.cf32", "c15.cf32", "c24.cf32", "c29.wav"])
def test_it_names_real_recordings(nano, shared, file):
    entry = next(each for each in json.loads((shared / "captures/index.json").read_text()) if each["file"] == file)
    signal = load(shared / "captures" / file, sample_rate=entry["sample_rate"])
    assert nano.ask(signal, "What modulation is this?").value in entry["modulation"]


def test_gain_phase_offset_and_silence_change_nothing(nano):
    signal = simulate("8PSK", 8192, symbol_rate_hz=80e3, rolloff=0.3)
    turned = signal.samples * np.exp(1j + 2j * np.pi * 0.21 * np.arange(8192))
    for samples in (signal.samples * 1e-20, signal.samples * 1e20, turned, np.pad(signal.samples, 50_000)):
        assert nano.ask(Signal(samples, 1e6), task="mr").value == "8PSK"


def test_choices(nano):
    signal = simulate("GFSK", 4096, index=0.5, bt=0.5)
    for choices in (["GFSK", "BPSK"], ["OOK", "QPSK", "OFDM", "gfsk"], MODULATIONS[:11]):
        assert nano.ask(signal, task="mr", choices=choices).value == "GFSK"
    assert nano.ask(signal, task="mr", choices=["OOK", "QPSK", "OFDM"]).status == "unable"


def test_it_finds_a_segment_in_seconds(nano):
    samples = simulate("noise", 10_000, snr_db=np.inf).samples
    samples[3_000:7_000] += 5 * simulate("QPSK", 4_000).samples
    answer = nano.ask(Signal(samples, 250e3), "Is there a signal in this recording?")
    near = {"start_s": pytest.approx(0.012, abs=0.0015), "duration_s": pytest.approx(0.016, abs=0.002)}
    assert answer.value == {"kind": "communication", **near}
    assert answer.confidence > 0.7


def test_noise_gets_no_modulation(nano):
    noise = simulate("noise", 8192)
    assert nano.ask(noise, task="ssd").value["kind"] == "noise"
    assert nano.ask(noise, task="mr").status == "unable"


@pytest.mark.parametrize(
    "question",
    ["What is the capital of Peru?", "Which protocol is this?", "Who is transmitting?", "Bake me a cake", "你好"],
)
def test_other_questions_get_a_refusal_with_a_hint(nano, question):
    answer = nano.ask(simulate("QPSK"), question)
    assert (answer.status, answer.value, answer.task) == ("unable", None, None)
    assert answer.text.startswith("Unable to answer")
    assert "What modulation is this?" in answer.text


def test_an_untrained_task_is_named(nano):
    assert "not trained on the task pr" in nano.ask(simulate("QPSK"), task="pr").text


def test_a_batch_gives_the_answers_of_single_requests(nano):
    requests = [
        Request(simulate("OOK", 100_000), "which modulation"),
        Request(simulate("radar"), task="ssd"),
        Request(simulate("BPSK"), "Tell me a joke."),
        Request(simulate("QAM16", 512), task="mr", choices=["QAM16", "QAM64"]),
    ]
    for together, request in zip(nano.answer(requests), requests, strict=True):
        alone = nano.answer([request])[0]
        assert (together.text, together.confidence) == (alone.text, pytest.approx(alone.confidence, abs=1e-3))


@pytest.mark.parametrize("asked", [{}, {"question": "x" * 3000}, {"task": "mr", "choices": "BPSK,QPSK"}])
def test_a_bad_request_is_an_error(nano, asked):
    with pytest.raises(PredError):
        nano.ask(simulate("QPSK"), **asked)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (None, "1M", "no such file"),
        ([], "1M", "empty"),
        ([0] * 500, "1M", "zero"),
        ([1, np.nan] * 250, "1M", "nan"),
        ([1, -1] * 250, None, "--rate"),
        ([1, -1], "1M", "too few"),
    ],
)
def test_a_bad_file_gets_one_clear_line(tmp_path, refusal, samples, rate, cause):
    if samples is not None:
        np.array(samples, np.complex64).tofile(tmp_path / "x.cf32")
    line = refusal("ask", "x.cf32", "What modulation is this?", *(["--rate", rate] if rate else []), cwd=tmp_path)
    assert "x.cf32" in line
    assert cause in line.lower()


def test_one_bad_file_does_not_lose_the_others(root, pred):
    result = pred("ask", "gone.cu8", "examples/qpsk.sigmf-meta", "--task", "mr", "--json", cwd=root, check=False)
    gone, found = json.loads(result.stdout)
    assert (result.returncode, gone["file"], found["value"]) == (1, "gone.cu8", "QPSK")
    assert set(found) == {"file", "text", "value", "task", "status", "confidence", "span"}
