"""How the shipped weights are made, from simulated signals alone. It needs pred-train."""

from pred_data.presets import PRESETS
from pred_train import Preset, Stage

NANO = Preset(
    corpus=PRESETS["nano"],
    encoders={
        "iq": {},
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
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "num_key_value_heads": 4,
        "head_dim": 32,
        "initializer_range": 0.06,
    },
    vocabulary=1_200,
    # The decoder learns from signals that the encoders never saw, so that its probabilities fit new ones.
    stages=(
        Stage("iq", "truth", ("iq",), part=(0, 0.76), epochs=4, batch_size=128, learning_rate=3e-3, weight_decay=0.05),
        Stage("views", "truth", ("siglip",), part=(0, 0.08), epochs=3, batch_size=64),
        Stage("letters", "letters", (), part=(0, 0.13), batch_size=16),
        Stage("decoder", "answers", (), part=(0.76, 1), epochs=2, learning_rate=8e-4),
    ),
)
