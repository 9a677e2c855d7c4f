"""The wall time of every command, and of the function behind it, on a small and a large input. Prints Markdown.

A command runs in a new process. A function runs in this one, with its modules imported and the model loaded.
"""

import contextlib
import io
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click

import pred_analyst
import pred_eval
import pred_model
import pred_train
from pred_data import Corpus, import_signals
from pred_data.audit import audit
from pred_data.exporting.export import Export
from pred_data.importers.folder import folder as labelled_folder
from pred_data.presets import PRESETS
from pred_data.stats import statistics
from pred_model.gallery import Gallery
from pred_signals import focus, load, mitigate, render, save, simulate
from pred_signals.files.describing import describe
from pred_signals.hooks import views
from pred_signals.scenes import capture, random_scene
from pred_train import overriding, presets

PRED = Path(sys.executable).with_name("pred")
SEED = 2027


@dataclass(frozen=True)
class Size:
    seconds: float  # of a scene of five emitters at 2.4 MS/s, as cf32
    signals: int  # of each of the six tasks
    files: int  # of each of two classes, and of one transmitter
    steps: int  # of each stage of the preset tiny


SIZES = {"small": Size(0.01, 2, 2, 1), "large": Size(5, 50, 50, 10)}


def make_inputs(size: Size) -> None:
    save(random_scene(SEED, duration_s=size.seconds).signal, "scene.cf32")
    Corpus({task: dict.fromkeys(("train", "test"), size.signals) for task in PRESETS["paper"].sizes}, SEED).save(
        "corpus"
    )
    for number in range(size.files):
        save(capture("zigbee", device=5001, seed=SEED + number).signal, f"device/{number}.sigmf")
        for kind in "BPSK", "OOK":
            save(simulate(kind, 16_384, seed=SEED + number), f"classes/{kind}/{number}.sigmf")


def jobs(size: Size, model: pred_model.Assistant) -> dict[str, tuple[str, Callable[[], object]]]:
    """Each runs in a folder beside the inputs, after those above it."""
    file, captures = "../scene.cf32 --rate 2.4M", sorted(map(str, Path("..").glob("device/*")))
    tiny = overriding.with_stages(presets.TINY, max_steps=size.steps)

    def scene():
        return load("../scene.cf32", 2.4e6)

    def corpus():
        return Corpus.load("../corpus")

    return {
        "simulate": (
            f"simulate scene --seed {SEED} --duration {size.seconds} --out x.cf32",
            lambda: save(random_scene(SEED, duration_s=size.seconds).signal, "x.cf32"),
        ),
        "info": (f"info {file}", lambda: describe(Path("../scene.cf32"), sample_rate=2.4e6)),
        "render": (f"render {file} --out views", lambda: [render(scene(), view) for view in views]),
        "render --focus": (
            f"render {file} --focus --out views",
            lambda: [render(burst, view) for burst in focus(scene())[:1] for view in views],
        ),
        "mitigate": (f"mitigate {file} --out y.cf32", lambda: save(mitigate(scene()).signal, "y.cf32")),
        "ask --task mr": (f"ask {file} --task mr", lambda: model.ask(scene(), task="mr")),
        "ask --task ssd": (f"ask {file} --task ssd", lambda: model.ask(scene(), task="ssd")),
        "analyze": (f"analyze {file}", lambda: pred_analyst.analyze(scene(), model)),
        "enroll": (
            f"enroll lamp {shlex.join(captures)} --gallery g.json",
            lambda: Gallery("g.json").enroll("lamp", [load(each) for each in captures]),
        ),
        "data build": ("data build --preset paper --out paper", lambda: PRESETS["paper"].save("paper")),
        "data stats": ("data stats ../corpus", lambda: statistics(corpus())),
        "data audit": (
            f"data audit ../corpus --draws {max(20, size.signals)}",
            lambda: audit(corpus(), draws=max(20, size.signals)),
        ),
        "data export": (
            "data export ../corpus --split test --out export",
            lambda: Export(corpus(), Path("export"), "llava", 384, (), ["test"]).run(None),
        ),
        "data import": (
            "data import folder ../classes --out own",
            lambda: import_signals(labelled_folder(Path("../classes")), "own", "folder"),
        ),
        "train": (f"train --preset tiny --max-steps {size.steps} --out model", lambda: pred_train.train(tiny, "model")),
        "eval --model classical": (
            "eval --model classical --data ../corpus --out a",
            lambda: pred_eval.evaluate("classical", "../corpus", "a"),
        ),
        "eval --model nano": ("eval --data ../corpus --out b", lambda: pred_eval.evaluate("nano", "../corpus", "b")),
        "eval report": ("eval report b", lambda: pred_eval.report("b")),
        "eval compare": ("eval compare a b --out both", lambda: pred_eval.compare(["a", "b"], "both")),
        "eval views": (
            f"eval views --data ../corpus --task mr --limit {size.steps} --out c",
            lambda: pred_eval.ablate_views("nano", "../corpus", "c", ["mr"], size.steps),
        ),
    }


def seconds(work: Callable[[], object], folder: Path) -> float:
    folder.mkdir(exist_ok=True)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


def command_s(line: str, folder: Path) -> float:
    return seconds(lambda: subprocess.run([PRED, *shlex.split(line)], check=True, capture_output=True), folder)


def start_up(root: Path) -> None:
    print("| Command | Median of 5, s |\n| --- | ---: |")
    for line in "--help", "plugins", "plugins new plugin{} --kind task":
        median = sorted(command_s(line.format(number), root) for number in range(5))[2]
        print(f"| `pred {line.format('')}` | {median:.2f} |", flush=True)
    print(f"| `pred serve`, until it listens; once | {seconds(serve, root):.2f} |", flush=True)


def serve() -> None:
    with subprocess.Popen([PRED, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        line = server.stdout.readline()
        server.terminate()
    assert b"http" in line


@click.command(help=__doc__)
@click.option("--only", multiple=True, help="Only the rows that start with this. Repeatable.")
def main(only: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, model, work = Path(scratch), pred_model.load(), {}
        start_up(root)
        for name, size in SIZES.items():
            seconds(lambda size=size: make_inputs(size), root / name)
            (root / name / "warm").mkdir()
            with contextlib.chdir(root / name / "warm"):
                work[name] = jobs(size, model)
        print("\n| Job | Command, small | Command, large | Python, small | Python, large |\n| --- |" + " ---: |" * 4)
        for job in filter(lambda job: job.startswith(only or ""), work["small"]):
            seconds(work["small"][job][1], root / "small/warm")
            times = [command_s(work[name][job][0], root / name / "command") for name in SIZES]
            times += [seconds(work[name][job][1], root / name / "python") for name in SIZES]
            print(
                f"| `{job}` | "
                + " | ".join(f"{each:.{3 if each < 0.1 else 2 if each < 1 else 1}f}" for each in times)
                + " |",
                flush=True,
            )


if __name__ == "__main__":
    main()
