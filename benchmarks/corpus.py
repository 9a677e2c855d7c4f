"""Generate a share of the paper corpus's signals and text: `python benchmarks/corpus.py [PERCENT...] [--workers N]`.

Memory is the peak, sampled ten times a second, of the resident sizes of all processes added up.
"""

import argparse
import hashlib
import threading
import time

import psutil
from tqdm import tqdm

from pred_data.parallel import cores, ordered_map
from pred_data.presets import PRESETS

CORPUS = PRESETS["paper"]


def generate(task, index):
    """An example's bytes and its number of pairs. The bytes travel to the parent, as they would for a writer."""
    example = CORPUS.example(task, "train", index)
    return example.signal.samples.tobytes() + repr((example.truth, example.questions)).encode(), len(example.questions)


def resident():
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            total += process.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total


def measure(percent, workers):
    """The seconds of each task; then the signals, the pairs, the peak memory and a hash of every byte."""
    seconds, signals, pairs, digest = {}, 0, 0, hashlib.sha256()
    samples, done = [resident()], threading.Event()

    def watch():
        while not done.wait(0.1):
            samples.append(resident())

    threading.Thread(target=watch, daemon=True).start()
    for task, sizes in CORPUS.sizes.items():
        count, start = round(sizes["train"] * percent / 100), time.perf_counter()
        made = ordered_map(generate, ((task, index) for index in range(count)), workers)
        for data, questions in tqdm(made, desc=task, total=count, leave=False, disable=None):
            digest.update(data)
            pairs += questions
        seconds[task], signals = time.perf_counter() - start, signals + count
    done.set()
    return seconds, signals, pairs, max(samples), digest.hexdigest()[:12]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("percents", metavar="PERCENT", type=float, nargs="*", default=[1])
    parser.add_argument("--workers", type=int, default=cores())
    arguments = parser.parse_args()
    for task in CORPUS.sizes:  # imports are paid once, whatever the share
        generate(task, 0)
    titles = ["Share", "Workers", "Signals", "Pairs", *CORPUS.sizes, "All", "Whole corpus", "Peak memory", "SHA-256"]
    print("| " + " | ".join(titles) + " |\n|" + " --- |" * len(titles))
    for percent in arguments.percents:
        seconds, signals, pairs, peak, digest = measure(percent, arguments.workers)
        total = sum(seconds.values())
        times = [f"{each:.1f} s" for each in (*seconds.values(), total)]
        whole = f"{total * 100 / percent / 60:.0f} min"
        cells = [
            f"{percent:g}%",
            arguments.workers,
            f"{signals:,}",
            f"{pairs:,}",
            *times,
            whole,
            f"{peak / 1e6:.0f} MB",
        ]
        print("| " + " | ".join(map(str, [*cells, digest])) + " |", flush=True)


if __name__ == "__main__":
    main()
