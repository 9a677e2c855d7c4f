"""The paper's four stages, at three sizes."""

from dataclasses import replace
from typing import Any

from pred_data import Corpus
from pred_data.general import LCS, M4, UHD, Generated
from pred_data.presets import PRESETS
from pred_model.tiling import Tiling
from pred_signals import Focus

from .mixture import KIND
from .recipe import Preset, Stage

_COMMON: dict[str, Any] = {"weight_decay": 0, "beta2": 0.999, "checkpointing": True, "log_steps": 10}
_WHOLE: dict[str, Any] = _COMMON | {"learning_rate": 1e-5, "encoder_learning_rate": 2e-6}
_LONG: dict[str, Any] = _WHOLE | {"batch_size": 2, "tiling": Tiling(6, 10, "spatial_unpad"), "max_tokens": 8_192}

# The paper's Table 5.
STAGES = (
    Stage("align", KIND, (), data="captions", decoder=False, batch_size=8, max_tokens=4_096, **_COMMON),
    Stage(
        "single",
        KIND,
        ("siglip",),
        data="single",
        batch_size=4,
        tiling=Tiling(2, 5, "spatial_unpad"),
        max_tokens=4_096,
        **_WHOLE,
    ),
    Stage("multi", KIND, ("siglip",), data="multi", replay={"single": 0.4}, **_LONG),
    Stage("signals", KIND, ("siglip",), replay={"single": 0.25, "multi": 0.5}, **_LONG),
)

# The architectures are spelt out, so that a dry run needs no hub.
PAPER = Preset(
    corpus=PRESETS["paper"],
    encoders={
        "siglip": {
            "pretrained": "google/siglip-so400m-patch14-384",
            "layer": -2,
            "image_size": 384,
            "patch_size": 14,
            "hidden_size": 1152,
            "intermediate_size": 4304,
            "num_hidden_layers": 27,
            "num_attention_heads": 16,
        }
    },
    decoder={
        "pretrained": "Qwen/Qwen3-8B",
        "model_type": "qwen3",
        "vocab_size": 151_936,
        "hidden_size": 4096,
        "intermediate_size": 12_288,
        "num_hidden_layers": 36,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "head_dim": 128,
        "tie_word_embeddings": False,
    },
    vocabulary=0,
    stages=STAGES,
    focus=Focus(bursts=1),
    general={"captions": LCS, "single": UHD, "multi": M4},
    precision="bfloat16",
    ranks=16,
)


def generated(captions: int, single: int, multi: int, side: int) -> dict[str, Generated]:
    return {
        "captions": Generated("captions", captions, side),
        "single": Generated("single", single, side),
        "multi": Generated("multi", multi, side),
    }


_SMALL: dict[str, Any] = {"batch_size": 8, "checkpointing": False, "eval_steps": 200}

SMALL = Preset(
    corpus=Corpus({task: {"train": 10_000, "test": 200} for task in PAPER.corpus.sizes}),
    encoders={"siglip": {"pretrained": "google/siglip-base-patch16-224", "layer": -2}},
    decoder={"pretrained": "HuggingFaceTB/SmolLM2-135M-Instruct"},
    vocabulary=0,
    stages=(
        replace(STAGES[0], **_SMALL),
        *(replace(stage, learning_rate=2e-4, encoder_learning_rate=2e-5, **_SMALL) for stage in STAGES[1:]),
    ),
    focus=Focus(bursts=1),
    general=generated(4_000, 12_000, 6_000, 224),
)

_LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
_TINY: dict[str, Any] = {"batch_size": 16, "checkpointing": False, "log_steps": 1, "eval_rows": 4, "beta2": 0.98}
_RATES: dict[str, Any] = {"learning_rate": 1e-2, "encoder_learning_rate": 2e-3}

TINY = Preset(
    corpus=PRESETS["tiny"],
    encoders={"siglip": {"image_size": 32, "patch_size": 16, "layer": -2, **_LAYERS, "num_hidden_layers": 2}},
    decoder={"model_type": "qwen3", "num_key_value_heads": 2, "head_dim": 16, "initializer_range": 0.1, **_LAYERS},
    vocabulary=320,
    stages=(
        replace(STAGES[0], **_TINY),
        *(replace(stage, **_TINY, **_RATES) for stage in STAGES[1:3]),
        replace(STAGES[3], epochs=30, routes=2, **_TINY, **_RATES),
    ),
    general=generated(32, 48, 16, 40),
    precision="float32",
)
"""For tests: all four stages through the real trainer, in seconds."""
