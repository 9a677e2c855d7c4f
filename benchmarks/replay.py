"""The paper's Tables 6 and 7 in miniature: stage 4 with and without replay, from one model. Prints Markdown.

The model starts from random weights, and the generated general corpus stands in for the public sets.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from pred_data import Corpus
from pred_eval import compare, evaluate
from pred_eval.reporting.markup import markdown
from pred_eval.reporting.tables import Table
from pred_model.tiling import Tiling
from pred_train import overriding, streaming, train
from pred_train.presets import PAPER, generated

SIGNALS, TEST_SIGNALS, TEST_ROWS = 400, 60, 300  # of each task; of each task; of each general set
LAYERS = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
COMMON = {
    "batch_size": 16,
    "checkpointing": False,
    "eval_rows": 0,
    "routes": 0,
    "tiling": Tiling(1, 10, "spatial_unpad"),
}
RATES = {"learning_rate": 2e-3, "encoder_learning_rate": 1e-3, "beta2": 0.98}


def preset_of(seed):
    """The paper's shares of replay give about its proportion of general rows in stage 4, a half."""
    align, single, multi, signals = (replace(stage, **COMMON, **RATES) for stage in PAPER.stages)
    return replace(
        PAPER,
        corpus=Corpus({task: {"train": SIGNALS, "test": TEST_SIGNALS} for task in PAPER.corpus.sizes}),
        encoders={
            "siglip": {"image_size": 32, "patch_size": 8, "grid": 2, "layer": -2, **LAYERS, "num_hidden_layers": 3}
        },
        decoder={"model_type": "qwen3", "num_key_value_heads": 2, "head_dim": 32, "initializer_range": 0.06, **LAYERS},
        vocabulary=800,
        stages=(align, replace(single, epochs=4), replace(multi, epochs=2), replace(signals, epochs=4)),
        general=generated(320, 4_800, 2_400, 32),
        precision="float32",
        ranks=1,
        seed=seed,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the models and the report here; a second run resumes")
    arguments = parser.parse_args()
    preset, streaming.KEPT = preset_of(arguments.seed), 10_000  # so that each row is made once
    with tempfile.TemporaryDirectory() as scratch:
        out, last = arguments.out or Path(scratch), overriding.only(preset, ["signals"])
        files = [out / f"{name}.tsv" for name in ("single", "multi")]
        for file in files:
            preset.general[file.stem].write_tsv(file, TEST_ROWS)
        runs = {
            "stage 3": (overriding.only(preset, ["1", "2", "3"]), None),
            "no replay": (overriding.without_replay(last), out / "models/stage 3"),
            "replay": (last, out / "models/stage 3"),
        }
        for name, (recipe, start) in runs.items():
            if not (out / "models" / name).exists():
                train(recipe, out / "models" / name, start=start)
            evaluate(out / "models" / name, [*files, *([preset.corpus] if start else [])], out / name)
        general = compare([out / name for name in runs])["tables"]
        signals = compare([out / "no replay", out / "replay"], out / "report")["tables"]
    tables = [each for each in general if each["title"].startswith("General benchmarks, by task")]
    tables += [each for each in signals if each["title"].startswith("Test, by task")]
    print(markdown([Table(**each) for each in tables]))
    print(f"{time.process_time() / 60:.1f} core-minutes")


if __name__ == "__main__":
    main()
