"""The built-in preset."""

from pred_data.presets import PRESETS

from .recipe import Preset, Stage

_LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}

TINY = Preset(
    corpus=PRESETS["tiny"],
    encoders={"siglip": {"image_size": 32, "patch_size": 16, **_LAYERS}},
    decoder={"model_type": "qwen3", "num_key_value_heads": 2, "head_dim": 16, "initializer_range": 0.1, **_LAYERS},
    vocabulary=320,
    stages=(
        Stage("views", "truth", ("siglip",), batch_size=16),
        Stage("letters", "letters", (), batch_size=16),
        Stage("decoder", "answers", (), epochs=30, batch_size=16, learning_rate=1e-2),
        Stage("whole", "answers", ("siglip",), epochs=2, batch_size=16, learning_rate=3e-3),
    ),
)
"""For tests: every kind of stage through the real trainer, in seconds."""
