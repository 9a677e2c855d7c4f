"""`pred train`."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pred_signals import PredError
from pred_signals.commands.options import POSITIVE_HERTZ, json_option

from .hooks import presets

if TYPE_CHECKING:
    from .recipe import Preset

_PATH, _COUNT = click.Path(path_type=Path), click.IntRange(min=1)


@click.command()
@click.option("--preset", "name", help="paper, small, nano, tiny, or one from a plugin.")
@click.option("--out", type=_PATH, help="The new model's folder.")
@click.option("--from", "start", metavar="MODEL", help="Go on from this model's name or folder.")
@click.option("--data", type=_PATH, help="A corpus or a folder of labelled recordings, instead of the preset's corpus.")
@click.option("--task", help="The task that a folder's classes join: mr, pr or ei.")
@click.option("--rate", type=POSITIVE_HERTZ, help="The sample rate of a folder's recordings, where they do not say.")
@click.option("--general", type=_PATH, default="data", show_default=True, help="The folder of the public image sets.")
@click.option("--config", type=_PATH, help="A TOML file that changes the preset. Options change it further.")
@click.option("--stage", "chosen", multiple=True, help="Only this stage, by name or number. Repeatable.")
@click.option("--encoder", "extra", multiple=True, help="Add this encoder, which learns with the signals. Repeatable.")
@click.option("--no-replay", is_flag=True, help="Mix no general data into the stage of signals.")
@click.option("--lora", type=_COUNT, metavar="RANK", help="Train adapters in the decoder's place, and merge them.")
@click.option("--batch-size", type=_COUNT, help="Rows for each rank, in every stage.")
@click.option("--accumulation", type=_COUNT, help="Batches to a step, in every stage.")
@click.option("--max-steps", type=_COUNT, help="Run every stage for this many steps.")
@click.option("--nproc", type=_COUNT, help="Ranks on this machine, under DeepSpeed ZeRO-3.")
@click.option("--workers", type=click.IntRange(min=0), help="Processes that prepare examples.  [default: by the cores]")
@click.option("--dry-run", is_flag=True, help="Check the data and show what each stage would do.")
@click.option("--local_rank", hidden=True, expose_value=False)  # the deepspeed launcher adds it
@json_option
def train(
    name: str | None,
    out: Path | None,
    start: str | None,
    data: Path | None,
    task: str | None,
    rate: float | None,
    general: Path,
    config: Path | None,
    chosen: tuple[str, ...],
    extra: tuple[str, ...],
    no_replay: bool,
    nproc: int | None,
    workers: int | None,
    dry_run: bool,
    as_json: bool,
    **settings: int | None,
) -> None:
    """Train a model. The same command resumes a run that was killed."""
    if not out and not dry_run:
        raise PredError("give the new model's folder with --out")
    preset = _recipe(name, start, data, out, task, rate)

    from . import overriding, ranks

    if config:
        preset = overriding.from_file(preset, config)
    preset = overriding.with_stages(preset, **{key: value for key, value in settings.items() if value})
    preset = overriding.only(preset, chosen) if chosen else preset
    preset = overriding.without_replay(preset) if no_replay else preset
    preset = overriding.under(overriding.with_encoders(preset, extra), general.resolve())
    if dry_run or not out:
        from .planning import describe, plan

        found = plan(preset, start, nproc)
        click.echo(json.dumps(found) if as_json else describe(found))
    elif nproc and not ranks.is_launched():
        _launch(preset, nproc)
    else:
        from . import adapting, rehearsal, training

        training.train(preset, out, workers, start)
        if isinstance(preset.corpus, rehearsal.Rehearsal):
            for line in adapting.held_back_scores(out, preset.corpus.own):
                click.echo(line, err=True)
        if ranks.is_first():
            click.echo(json.dumps({"model": str(out)}) if as_json else f"Wrote {out}", err=not as_json)


def _recipe(
    name: str | None, start: str | None, data: Path | None, out: Path | None, task: str | None, rate: float | None
) -> Preset:
    """A preset, on its own corpus or on the user's; or, with no preset, the one that adapts `start` to the user's."""
    if not name and not (start and data):
        raise PredError(f"name a preset with --preset ({', '.join(presets)}), or give both --from and --data")
    if not data and (task or rate):
        raise PredError("--task and --rate describe the folder of --data; give that too")
    if not data:
        return presets[str(name)]

    from .adapting import adaptation, own_corpus

    corpus = partial(own_corpus, data, out, task, rate)
    return replace(presets[name], corpus=corpus()) if name else adaptation(str(start), corpus)


def _launch(preset: Preset, nproc: int) -> None:
    """Become torchrun, over this same command."""
    from . import ranks
    from .checking import check

    check(preset, launched=True)
    ranks.check_room(nproc)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={nproc}"]
    os.execv(sys.executable, [*launcher, "--module", "--", "pred_train", *sys.argv[sys.argv.index("train") + 1 :]])
