"""`pred train --from nano --data DIR` on 20 recordings of each of two new classes: time, accuracy, and what is lost.

Each lesson is a pair of simulated classes that the model was never taught to name.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from asking import mean_score

import pred_signals
from pred_data import Request, load_model
from pred_data.corpus import get_task, seeded
from pred_data.tasks import airwaves
from pred_model import assistant
from pred_signals import Signal, impairments
from pred_signals.dsp import root_raised_cosine, unit_power
from pred_signals.hooks import waveforms
from pred_signals.waveforms.modulators import shape_pulses, shift_frequency

LENGTH, RATE = 16_384, 250e3


def tones(rng, count=8):
    sps = count * rng.uniform(2, 5)
    levels = 2 * rng.integers(count, size=int(LENGTH / sps) + 2) + 1 - count
    return shift_frequency(levels, sps, 1.0)[:LENGTH], count / sps


def levels(rng):
    sps = rng.uniform(4, 10)
    symbols = rng.integers(4, size=int(LENGTH / sps) + 2) + 0j
    return unit_power(shape_pulses(symbols, sps, lambda f: root_raised_cosine(f, 0.35))[:LENGTH]), 1.35 / sps


def link(modulation, symbol_rate_hz):
    def draw(rng):
        samples, truth = waveforms[modulation](rng, RATE, LENGTH, symbol_rate_hz=symbol_rate_hz)
        return airwaves.in_bursts(rng, samples, shortest=4000), truth["bandwidth_hz"] / RATE

    return draw


LESSONS = {
    "mr": {"8FSK": tones, "4ASK": levels},
    "pr": {"trunked-voice": link("4FSK", 4800), "telemetry": link("QPSK", 19_200)},
}
STRANGERS = {"mr": lambda rng: tones(rng, 16), "pr": link("QAM16", 50_000)}


def recording(rng, draw):
    return Signal(impairments.random_receiver(rng, airwaves.on_air(rng, *draw(rng)), rng.uniform(8, 30)), RATE)


def old_scores(model, examples):
    scores = {}
    for name, some in examples.items():
        task = get_task(name)
        texts = [each.questions[0].text if name == "ajsd" else None for each in some]
        asked = [Request(each.signal, text, name, classes=task.labels) for each, text in zip(some, texts, strict=True)]
        scores[name] = mean_score(task, model.answer(asked), some)
    return scores


@click.command(help=__doc__)
@click.option("--model", "start", default="nano", show_default=True)
@click.option("--task", "tasks", multiple=True, type=click.Choice(list(LESSONS)), default=list(LESSONS))
@click.option("--old", default=300, show_default=True, help="Test signals of each old task.")
def main(start, tasks, old):
    assistant.DRAWS = 1  # they only refine the confidence
    model, rng = load_model(start), np.random.default_rng(0)
    examples = {name: [get_task(name).example(rng, "test") for _ in range(old)] for name in model.tasks}
    before = old_scores(model, examples)
    print(f"| New classes | Minutes | Fresh ones named | Strangers named so | {' | '.join(before)} |")
    print(f"| --- |{' ---: |' * (3 + len(before))}")
    for task in tasks:
        rng, lesson = seeded("adapting", task), LESSONS[task]
        with tempfile.TemporaryDirectory() as folder:
            data, out = Path(folder, "data"), Path(folder, "model")
            for name, draw in lesson.items():
                (data / name).mkdir(parents=True)
                for number in range(20):
                    pred_signals.save(recording(rng, draw), data / name / f"{number}.sigmf-meta")
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "pred_train", "--from", start, "--data", data, "--out", out], check=True
            )
            minutes, model = (time.perf_counter() - began) / 60, load_model(out)
        fresh = [(name, recording(rng, draw)) for name, draw in lesson.items() for _ in range(100)]
        answers = model.answer([Request(signal, task=task) for _, signal in fresh])
        named = np.mean([answer.value == name for answer, (name, _) in zip(answers, fresh, strict=True)])
        strangers = model.answer([Request(recording(rng, STRANGERS[task]), task=task) for _ in range(100)])
        misnamed = np.mean([answer.value in lesson for answer in strangers])
        changes = [f"{100 * (score - before[name]):+.1f}" for name, score in old_scores(model, examples).items()]
        print(f"| {', '.join(lesson)} | {minutes:.1f} | {named:.1%} | {misnamed:.0%} | {' | '.join(changes)} |")


if __name__ == "__main__":
    main()
