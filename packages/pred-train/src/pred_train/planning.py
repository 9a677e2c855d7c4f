"""A dry run: what each stage would do, found without loading weights."""

import copy
import math
from typing import Any

import torch

import pred_model
from pred_data.general import Published
from pred_data.general.published import held_out
from pred_data.hooks import models
from pred_model import PredConfig, PredModel
from pred_model.checkpoint import config_of

from .building import outline
from .checking import check
from .freezing import unfreeze
from .hooks import stages
from .mixture import KIND, Mixture
from .recipe import Preset, Stage

PROBES = 200  # rows of each public set whose images are opened
ANSWER_TOKENS = 1_024  # allowed for in each row's logits


def plan(preset: Preset, start: str | None = None, launched: int | None = None) -> dict[str, Any]:
    """JSON values. `launched` is the number of ranks under ZeRO-3, if not that for which the preset is meant."""
    launched = launched or (preset.ranks if preset.ranks > 1 else None)
    check(preset, launched is not None)
    config = None if start is None else pred_model.load(start).network.config if start in models else config_of(start)
    names = dict.fromkeys(name for stage in preset.stages for name in stage.general)
    data = {name: _survey(preset.general[name]) for name in names}
    counts, network = {name: each["rows"] for name, each in data.items()}, outline(preset, config)
    return {
        "ranks": launched or 1,
        "parameters": network.num_parameters(),
        "data": data,
        "stages": [_stage(preset, stage, copy.deepcopy(network), counts, launched) for stage in preset.stages],
    }


def describe(found: dict[str, Any]) -> str:
    lines = [f"{found['parameters']:,} parameters on {found['ranks']} rank{'s' * (found['ranks'] > 1)}", ""]
    lines.append(f"{'stage':<12}{'samples':>12}{'rows':>12}{'steps':>10}{'trainable':>16}{'GiB a rank':>12}")
    for each in found["stages"]:
        counts = f"{each['samples']:>12,}{each['rows']:>12,}{each['steps']:>10,}{each['trainable_parameters']:>16,}"
        lines.append(f"{each['name']:<12}{counts}{each['memory_gib']:>12.1f}")
    return "\n".join([*lines, "", *(f"{name}: {each['report']}" for name, each in found["data"].items())]).strip()


def _survey(source: Any) -> dict[str, Any]:
    if not isinstance(source, Published):
        return {"rows": source.rows, "missing": [], "report": f"{source.rows:,} generated rows"}
    if missing := source.missing():
        rows, report = source.rows, f"MISSING {' and '.join(missing)}; planned with {source.rows:,} rows"
    else:
        checked = source.read(PROBES)[1]
        rows, report = checked.good, f"{checked}; only a sample of the images was opened"
    return {"rows": rows - held_out(rows), "missing": missing, "report": report}


def _stage(
    preset: Preset, stage: Stage, network: PredModel, counts: dict[str, int], ranks: int | None
) -> dict[str, Any]:
    if stage.kind == KIND:
        mixture = Mixture(preset, stage, counts)
        rows, samples = len(mixture), mixture.samples
        with torch.device("meta"):
            unfreeze(network, preset, stage)
    else:
        no_processor: Any = None
        rows = len(stages[stage.kind](preset, stage, network, no_processor).keys())
        samples = {stage.data: rows}
        network.requires_grad_(stage.kind != "truth")  # whose heads are thrown away
        for name, encoder in network.encoders.items():
            encoder.requires_grad_(name in stage.encoders)
    size = max(1, min(stage.batch_size, rows // (ranks or 1)))
    steps = math.ceil(stage.epochs * math.ceil(rows // (size * (ranks or 1)) / stage.accumulation))
    return {
        "name": stage.name,
        "samples": sum(samples.values()),
        "mixture": samples,
        "rows": rows,
        "steps": stage.max_steps or steps,
        "trainable_parameters": network.num_parameters(only_trainable=True),
        "memory_gib": round(_memory(preset, stage, network, ranks) / 2**30, 2),
    }


def _memory(preset: Preset, stage: Stage, network: PredModel, ranks: int | None) -> float:
    """Bytes on one rank for a batch of the longest rows: weights and AdamW's state, activations, and logits."""
    learning, value = network.num_parameters(only_trainable=True), 4 if preset.precision == "float32" else 2
    frozen = (network.num_parameters() - learning) * (value if ranks or preset.precision == "bfloat16" else 4)
    state = (18 * learning + frozen) / (ranks or 1)
    table = network.decoder.get_input_embeddings().weight
    state += 2 * value * table.numel() if ranks else 0  # the largest weight and its gradient, gathered

    def activations(config: Any, tokens: float) -> float:
        inner = getattr(config, "intermediate_size", None) or 4 * config.hidden_size
        layer = value * (12 * config.hidden_size + 4 * inner)
        kept = value * config.hidden_size if stage.checkpointing else layer
        return stage.batch_size * tokens * (config.num_hidden_layers * kept + 2 * layer)

    config: PredConfig = network.config
    encoders: list[Any] = list(network.encoders.values())
    towers = [each for each in encoders if hasattr(each, "tower")]
    views = max((len(task["views"]) for task in config.tasks.values()), default=0) * bool(stage.signals(preset.corpus))
    tiles = max(views, (stage.tiling.grid**2 + (stage.tiling.grid > 1)) * bool(stage.general))
    prefix = max(views, stage.tiling.budget * bool(stage.general)) * sum(each.tokens for each in encoders)
    tokens = min(prefix + ANSWER_TOKENS, stage.max_tokens or config.longest)
    seeing = sum(activations(each.tower.config, tiles * each.patches**2) for each in towers if stage.encoders)
    logits = stage.batch_size * ANSWER_TOKENS * len(table) * (value + 8)
    return state + activations(network.decoder.config, tokens) + seeing + logits
