"""How the shipped weights are made, from simulated signals alone. It needs pred-train."""

from dataclasses import replace

from pred_data.presets import PRESETS
from pred_train import Preset, Stage

from .corpus import NanoCorpus

_MEASURES = {"segment": "ssd", "pulses": "spe", "signatures": "pr", "fingerprint": "ei", "interference": "ajsd"}
_SIZES = PRESETS["nano"].sizes
# The decoder learns from signals that the I/Q encoder and SigLIP never saw, so that its probabilities fit new ones.
_FOR_IQ = {"mr": (0, 0.88), "pr": (0, 0.6), "ssd": (0, 0.55)}
_FOR_VIEWS = {"mr": (0, 0.09), "pr": (0, 0.1), "ssd": (0, 0.07)}
_FOR_DECODER = {"mr": (0.92, 1), "pr": (0.7, 1), "ssd": (0.72, 1), "": (0, 1)}
_FRESH = {"ssd": (1, 1.08), "mr": (1, 1.01), "pr": (1, 1.03), "": (1, 1.15)}
_DECODER = Stage(
    "decoder",
    "answers",
    tuple(_MEASURES),
    _FOR_DECODER,
    epochs=2,
    learning_rate=1.5e-3,
    encoder_learning_rate=1e-4,
    weight_decay=0.05,
    views_alone=0.1,
)

NANO = Preset(
    corpus=NanoCorpus(_SIZES, pairs={"spe": {"train": {"open": 3 * _SIZES["spe"]["train"], "mcqa": 0}}}),
    encoders={
        "iq": {"lines": True},
        "segment": {},
        "pulses": {"hidden": 96},
        "signatures": {"hidden": 192},
        "fingerprint": {"hidden": 128},
        "interference": {"hidden": 256, "summaries": 3},
        "siglip": {
            "grid": 1,
            "image_size": 64,
            "patch_size": 16,
            "hidden_size": 64,
            "intermediate_size": 128,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
        },
    },
    decoder={
        "model_type": "qwen3",
        "hidden_size": 128,
        "intermediate_size": 384,
        "num_hidden_layers": 4,
        "num_attention_heads": 4,
        "num_key_value_heads": 4,
        "head_dim": 32,
        "initializer_range": 0.06,
    },
    serves={"iq": ("mr", "pr", "ssd")} | {encoder: (task,) for encoder, task in _MEASURES.items()},
    vocabulary=1_500,
    lettered=False,
    stages=(
        Stage("iq", "truth", ("iq",), _FOR_IQ, epochs=4, batch_size=128, learning_rate=3e-3, weight_decay=0.05),
        Stage("views", "truth", ("siglip",), _FOR_VIEWS, epochs=4, batch_size=64),
        Stage(
            "measurements",
            "truth",
            tuple(_MEASURES),
            examples="decoder",
            epochs=10,
            batch_size=512,
            learning_rate=4e-3,
            weight_decay=0.1,
        ),
        # Among the other tasks, the decoder is slow to learn that a measured number can be copied.
        Stage(
            "numbers",
            "answers",
            tuple(_MEASURES),
            examples="decoder",
            only=("spe",),
            epochs=1.5,
            batch_size=16,
            learning_rate=1.5e-3,
            encoder_learning_rate=1e-4,
        ),
        _DECODER,
        replace(_DECODER, name="crowds", part=_FRESH, learning_rate=2e-4, encoder_learning_rate=4e-4),
    ),
)
