"""The recipe that teaches a trained model a user's own classes, and rehearses its old tasks meanwhile."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pred_model
from pred_data import Corpus, Request
from pred_data.corpus import MANIFEST, get_task
from pred_data.importers.classes import task_of
from pred_data.importers.folder import folder
from pred_data.importing import import_signals
from pred_model.encoder import RecordingEncoder
from pred_signals import PredError
from pred_signals.atomic import check_free

from . import rehearsal
from .hooks import presets
from .recipe import Preset, Stage

SCORED = 200  # of the signals that were held back
_MODULATION = re.compile(r"(?i)[pfam]sk|qam|pam|ofdm|ook|ppm|ssb|[nw]b?fm")
_LESSON = Stage(
    "own", "answers", (), epochs=3, learning_rate=4e-4, encoder_learning_rate=2e-4, views_alone=0.1, save_steps=100
)


def adaptation(start: str, read: Callable[[], Corpus]) -> Preset:
    """The decoder and the encoders of measurements learn. The other encoders stay as they are."""
    network = pred_model.load(start).network
    config = network.config
    if config.tiling:
        raise PredError(f"{start} was trained on general data too; name its recipe with --preset")
    own = read()  # only now, so that a mistyped model leaves nothing behind
    if empty := [task for task, size in own.sizes.items() if not size["train"]]:
        raise PredError(f"the corpus has no training signals for {', '.join(empty)}; it can only be evaluated on")
    old, last = Corpus({task: {"train": rehearsal.REHEARSED, "test": 0} for task in config.tasks}), _LESSON
    if start in presets:  # rehearse what it learned last
        old, last = presets[start].corpus, presets[start].stages[-1]
    measuring = tuple(name for name, encoder in network.encoders.items() if isinstance(encoder, RecordingEncoder))
    return Preset(
        rehearsal.Rehearsal.of(replace(old, seed=1), last.signals(old), own),
        config.encoders,
        config.decoder_settings,
        vocabulary=0,
        stages=(replace(_LESSON, encoders=measuring),),
        lettered=any(task.get("lettered", True) for task in config.tasks.values()),
        serves=dict.fromkeys(measuring, ()),
    )


def held_back_scores(place: Path, own: Corpus) -> Iterator[str]:
    """A line for each of the user's tasks, on how the model does on signals that it did not learn from."""
    model = pred_model.load(place)
    for name, size in own.sizes.items():
        if examples := [own.example(name, "test", index) for index in range(min(SCORED, size["test"]))]:
            answers = model.answer([Request(each.signal, task=name) for each in examples])
            pairs = zip(answers, examples, strict=True)
            right = sum(own.task(name).score(answer.value, each.truth) for answer, each in pairs)
            yield f"{name}: right on {right:.0f} of {len(examples)} signals from recordings that were held back"


def own_corpus(data: Path, out: Path | None, task: str | None, sample_rate: float | None) -> Corpus:
    """A corpus as it is; or a folder of recordings, imported into `<out>.corpus`, where a resumed run finds it."""
    if (data / MANIFEST).is_file():
        if task or sample_rate:
            raise PredError(f"{data} is a corpus already; leave --task and --rate out")
        return Corpus.load(data)
    if out is None:
        raise PredError(f"{data} must be imported first; give --out, or use `pred data import folder`")
    check_free(out)
    kept = Path(f"{out.resolve()}.corpus")
    signals = folder(data, task=task or _task_for_new_classes(data), sample_rate=sample_rate)
    kept.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=kept.parent) as scratch:
        fresh = import_signals(signals, draft := Path(scratch, kept.name), f"folder {data.resolve().name}")
        for store in fresh.stores:
            if taken := set(store.labels) & set(get_task(store.task).simulated):
                raise PredError(f"{min(taken)} is the name of a simulated device; give your classes other names")
        if not kept.exists():
            draft.rename(kept)
        elif Corpus.load(kept).fingerprint != fresh.fingerprint:
            raise PredError(f"{kept} holds other recordings than {data}; remove it, or choose another --out")
    return Corpus.load(kept)


def _task_for_new_classes(data: Path) -> str | None:
    """Subfolders that no task knows name modulations if they are spelt like them, and otherwise protocols."""
    names = [each.name for each in data.glob("[!.]*") if each.is_dir() and each.name != "__MACOSX"]
    with suppress(PredError):
        return task_of(names) if names and not any(data.glob("index.*")) else None
    task = "mr" if all(map(_MODULATION.search, names)) else "pr"
    print(f"The classes join the task {task}; --task chooses another.", file=sys.stderr)
    return task
