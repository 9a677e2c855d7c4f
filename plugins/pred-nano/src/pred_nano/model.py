"""The shipped weights."""

from pathlib import Path

from pred_model import Assistant
from pred_model.checkpoint import load_checkpoint


def load() -> Assistant:
    return load_checkpoint(Path(__file__).parent / "checkpoint")
