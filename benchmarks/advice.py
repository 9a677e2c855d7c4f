"""The measurement of interference, and the `classical` advice: `python benchmarks/advice.py`. Prints Markdown."""

import time

import click
import numpy as np
from link import markdown, won_back
from tqdm import tqdm

from pred_data import Request
from pred_data.corpus import seeded
from pred_data.tasks.ajsd import scoring
from pred_data.tasks.ajsd.task import AntiJamming
from pred_eval.classical.ajsd import answer
from pred_signals.measure.interference import measure_interference


@click.command()
@click.option("--items", default=1000, show_default=True, help="Test examples that are run on the link.")
def main(items):
    task = AntiJamming()
    examples = [task.example(seeded("ajsd", "test", 0, index), "test") for index in range(items)]
    started = time.process_time()
    for example in examples[:200]:
        measure_interference(example.signal)
    measure_ms = 1e3 * (time.process_time() - started) / len(examples[:200])

    rows = []
    for example in tqdm(examples):
        text, _ = answer(Request(example.signal, example.questions[0].text, task.name), task)
        value, truth = task.read(text, (), example.signal.span)[1], example.truth
        named, true = value["interference"], truth["interference"]
        rows.append([task.score(value, truth), scoring.recoverable(truth), named[:1] == true[:1], {*named} == {*true}])
    gains, recoverable, strongest, every = np.array(rows).T
    shares = [f"{100 * each.mean():.0f}" for each in (strongest, every)]
    header = ["Won back, %", "Strongest jammer named, %", "All and no others named, %", "A measurement, ms"]
    markdown(header, [[won_back(gains, recoverable), *shares, f"{measure_ms:.1f}"]])


if __name__ == "__main__":
    main()
