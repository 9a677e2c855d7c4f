"""The recipe that teaches a trained model a user's own classes, and rehearses its old tasks meanwhile."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import pred_model
from pred_data import Corpus, Example, Task
from pred_data.corpus import MANIFEST, get_task, seeded
from pred_data.importers.classes import task_of
from pred_data.importers.folder import folder
from pred_data.importing import import_signals
from pred_model.encoder import RecordingEncoder
from pred_signals import PredError, Signal
from pred_signals.dsp import from_db, power, shift, white_noise

from .recipe import Preset, Stage

REHEARSED = 1_500  # simulated signals of each task that the model has
LEAST_OWN = 1_200  # the user's signals are repeated, with changes, until there are this many
_MODULATION = re.compile(r"(?i)[pfam]sk|qam|pam|ofdm")


@dataclass(frozen=True)
class Rehearsal(Corpus):
    """Each task's first `REHEARSED` signals are simulated, if it is among `known`. The rest come from `own`."""

    own: Corpus = Corpus({})  # noqa: RUF009 (it is frozen)
    known: tuple[str, ...] = ()

    @property
    def description(self) -> dict[str, Any]:
        return super().description | {"own": self.own.description}

    def task(self, name: str) -> Task:
        added = self.own.task(name).labels if name in self.own.sizes else ()
        return get_task(name).with_labels([*(get_task(name).labels if name in self.known else ()), *added])

    def example(self, task: str, split: str, index: int) -> Example:
        own = index - REHEARSED * (task in self.known)
        if own < 0:
            return super().example(task, split, index)
        copy, place = divmod(own, self.own.sizes[task][split])
        example = self.own.example(task, split, place)
        may_move = task != "ei"  # a device is known by its carrier
        return (
            replace(example, signal=_changed(seeded("copy", task, own), example.signal, may_move)) if copy else example
        )


def _changed(rng: np.random.Generator, signal: Signal, may_move: bool) -> Signal:
    """At another phase, a little off frequency, and with more noise."""
    samples = shift(signal.samples, may_move * rng.normal(0, 0.02), rng.random())
    noise = white_noise(rng, len(samples)) * np.sqrt(power(samples).mean() / from_db(rng.uniform(5, 40)))
    return Signal(samples + noise, signal.sample_rate, signal.center_frequency)


def adaptation(start: str, read: Callable[[], Corpus]) -> Preset:
    """The decoder and the encoders of measurements learn. The other encoders stay as they are."""
    network = pred_model.load(start).network
    config = network.config
    if config.tiling:
        raise PredError(f"{start} was trained on general data too; name its recipe with --preset")
    own = read()  # only now, so that a mistyped model leaves nothing behind
    if empty := [task for task, size in own.sizes.items() if not size["train"]]:
        raise PredError(f"the corpus has no training signals for {', '.join(empty)}; it can only be evaluated on")
    counts = {task: max(LEAST_OWN, size["train"]) for task, size in own.sizes.items()}
    sizes = {
        task: {"train": REHEARSED * (task in config.tasks) + counts.get(task, 0), "test": 0}
        for task in [*config.tasks, *counts]
    }
    measuring = tuple(name for name, encoder in network.encoders.items() if isinstance(encoder, RecordingEncoder))
    stage = Stage(
        "own", "answers", measuring, epochs=3, learning_rate=4e-4, encoder_learning_rate=2e-4, views_alone=0.1
    )
    return Preset(
        Rehearsal(sizes, seed=1, own=own, known=tuple(config.tasks)),
        config.encoders,
        config.decoder_settings,
        vocabulary=0,
        stages=(stage,),
        lettered=any(task.get("lettered", True) for task in config.tasks.values()),
        serves=dict.fromkeys(measuring, ()),
    )


def own_corpus(data: Path, out: Path | None, task: str | None, sample_rate: float | None) -> Corpus:
    """A corpus as it is; or a folder of recordings, imported into `<out>.corpus`, where a resumed run finds it."""
    if (data / MANIFEST).is_file():
        if task or sample_rate:
            raise PredError(f"{data} is a corpus already; leave --task and --rate out")
        return Corpus.load(data)
    if out is None:
        raise PredError(f"{data} must be imported first; give --out, or use `pred data import folder`")
    kept, partial = (Path(f"{out.resolve()}.{suffix}") for suffix in ("corpus", "partial"))
    if kept.exists() and partial.exists():
        return Corpus.load(kept)
    signals = folder(data, task=task or _task_for_new_classes(data), sample_rate=sample_rate)
    return import_signals(signals, kept, f"folder {data.resolve().name}")


def _task_for_new_classes(data: Path) -> str | None:
    """Subfolders that no task knows name modulations if they are spelt like them, and otherwise protocols."""
    names = [each.name for each in data.glob("[!.]*") if each.is_dir()]
    with suppress(PredError):
        return task_of(names) if names and not any(data.glob("index.*")) else None
    task = "mr" if all(map(_MODULATION.search, names)) else "pr"
    print(f"The classes join the task {task}; --task chooses another.", file=sys.stderr)
    return task
