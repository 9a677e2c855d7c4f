"""The shipped weights through the public interface, so that no change to focus, views or prompts breaks them unseen."""

import json
import re
import shlex
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import pred_model
from pred_data import Request
from pred_data.corpus import get_task
from pred_nano.corpus import NanoCorpus
from pred_nano.recipe import NANO
from pred_signals import PredError, Signal, load, save, simulate
from pred_signals.waveforms import MODULATIONS
from pred_train import train
from pred_train.overriding import with_stages


@pytest.fixture(scope="module")
def nano():
    return pred_model.load()


def test_the_readmes_first_command(root, pred):
    command = re.search(r"^uv run pred (.*)$", (root / "README.md").read_text(), re.MULTILINE)[1]
    table = pred(*shlex.split(command, comments=True), cwd=root).stdout
    assert all(name in table for name in ("QPSK", "lora", "radar", "notch"))


def test_a_question_from_the_command_line(root, pred):
    answer = pred("ask", "examples/qpsk.sigmf-meta", "What modulation is this?", cwd=root).stdout
    said = re.match(r"(\S+) \(confidence (\d+)%\)", answer)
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
    assert nano.ask(signal, "Which protocol is it?").value == (None if file == "c29.wav" else entry["protocol"])


def test_it_times_a_pulse_train(nano):
    samples = simulate("noise", 4096, snr_db=np.inf).samples
    for start in range(300, 3000, 600):
        samples[start : start + 120] += 6
    signal, times = Signal(samples, 10e6), {"pulse_width_s": 12e-6, "period_s": 60e-6, "delay_s": 30e-6}
    assert nano.ask(signal, task="spe").value == pytest.approx(times | {"count": 5}, abs=1e-6)
    assert nano.ask(signal, "What is the PRI?").value == pytest.approx({"period_s": 60e-6}, abs=1e-6)


def test_it_advises_against_a_tone_and_leaves_a_clean_link_alone(nano, tmp_path, pred):
    link = simulate("QPSK", 8192, snr_db=15, symbol_rate_hz=250e3, rolloff=0.35)
    assert nano.ask(link, "Is this jammed?").value["action"] == "none"
    save(Signal(link.samples + 4 * np.exp(0.1j * np.pi * np.arange(8192)), 1e6), tmp_path / "x.sigmf-meta")
    assert re.search(
        r"tone jammer at \+5%.*(Use|Apply) ", pred("ask", tmp_path / "x.sigmf-meta", "--task", "ajsd").stdout
    )


def test_it_names_a_simulated_device_only_if_it_is_offered(nano):
    example = get_task("ei").example(np.random.default_rng(0), "test")
    answer = nano.ask(example.signal, "Who sent this?")
    assert (answer.status, answer.task, "pred enroll" in answer.text) == ("unable", "ei", True)
    assert nano.ask(example.signal, task="ei", choices=example.questions[-1].choices).value == example.truth["device"]


def test_it_answers_from_the_four_views_alone(nano):
    for modulation in ("OOK", "OFDM", "CSS"):
        signal = simulate(modulation, 4096, snr_db=20)
        assert nano.ask(signal, task="mr", views=["constellation", "fft", "stft", "iq"]).value == modulation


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


@pytest.mark.parametrize("task", ["spe", "mr", "pr", "ei", "ajsd"])
@pytest.mark.parametrize(("length", "rate"), [(1024, 1e6), (8192, 1e6), (8192, 48e3), (100_000, 20e6)])
def test_noise_gets_no_label(nano, task, length, rate):
    noise = simulate("noise", length, sample_rate=rate)
    assert nano.ask(noise, task="ssd").value["kind"] == "noise"
    assert nano.ask(noise, task=task).status == "unable"


@pytest.mark.parametrize(
    "question",
    ["What is the capital of Peru?", "What does the message say?", "Where is the moon?", "Bake me a cake", "你好"],
)
def test_other_questions_get_a_refusal_with_a_hint(nano, question):
    answer = nano.ask(simulate("QPSK"), question)
    assert (answer.status, answer.value, answer.task) == ("unable", None, None)
    assert answer.text.startswith("Unable to answer")
    assert "What modulation is this?" in answer.text


def test_an_untrained_task_is_named(nano):
    assert "not trained on the task slope" in nano.ask(simulate("QPSK"), task="slope").text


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


@pytest.mark.parametrize("tasks", [["mr"], ["ssd", "spe", "mr", "pr", "ei", "ajsd"]])
def test_the_recipe_runs_on_any_of_the_tasks(tmp_path, tasks):
    corpus = NanoCorpus({task: {"train": 40, "test": 0} for task in tasks})
    train(with_stages(replace(NANO, corpus=corpus, vocabulary=300), max_steps=2), tmp_path / "model", workers=0)
    assert pred_model.load(tmp_path / "model").tasks == sorted(tasks)
