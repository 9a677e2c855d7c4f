"""Refuse a recipe that cannot run, before any work is done."""

from pred_signals import PredError

from .hooks import stages
from .mixture import KIND
from .recipe import Preset, Stage

_POSITIVE = ("epochs", "batch_size", "accumulation", "save_steps", "log_steps", "eval_steps", "max_steps", "max_tokens")
_NOT_NEGATIVE = ("learning_rate", "encoder_learning_rate", "weight_decay", "lora", "routes", "eval_rows")


def check(preset: Preset, launched: bool) -> None:
    corpus = preset.corpus
    untrained = [task for task, size in corpus.sizes.items() if not size["train"]]
    if untrained and any(stage.signals(corpus) for stage in preset.stages):
        raise PredError(f"the corpus has no training signals for {', '.join(untrained)}; it can only be evaluated on")
    if clashing := preset.general.keys() & corpus.sizes:
        raise PredError(f"{min(clashing)} names both a task and a general set; rename the set")
    if preset.zero.get("stage", 3) != 3:
        raise PredError("only ZeRO's stage 3 is supported; leave `stage` out of `zero`")
    names = [stage.name for stage in preset.stages]
    for number, stage in enumerate(preset.stages):
        if stage.examples and stage.examples not in names[number:]:
            raise PredError(f"the stage {stage.name} learns from the examples of {stage.examples}; run that one too")
        if fault := _fault(preset, stage, launched):
            raise PredError(f"the stage {stage.name} {fault}")


def _fault(preset: Preset, stage: Stage, launched: bool) -> str | None:
    if stage.kind != KIND:
        stages[stage.kind]
        if launched:
            return "keeps its examples in one process; run it without --nproc or a launcher"
        if stage.lora or stage.general:
            return f"is of the kind {stage.kind}, which takes neither LoRA nor general data"
    if unknown := stage.general.keys() - preset.general.keys():
        return f"takes {min(unknown)}, which is none of the general sets: {', '.join(preset.general)}"
    for name in _POSITIVE + _NOT_NEGATIVE:
        value = getattr(stage, name)
        if value is not None and not (0 < value < 1e12 or (value == 0 and name in _NOT_NEGATIVE)):
            return f"cannot have {name} = {value}; give a positive number"
    if not all(0 <= share <= 1 for share in stage.replay.values()) or not 0 <= stage.warmup < 1:
        return "needs shares from 0 to 1 in `replay` and `warmup`"
    if min(stage.tiling.grid, stage.tiling.budget) < 1:
        return "needs a grid and a budget of at least 1 in `tiling`"
    return None
