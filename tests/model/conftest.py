from dataclasses import replace

import pytest

from pred_model.checkpoint import processor_of
from pred_train.building import build
from pred_train.presets import TINY


@pytest.fixture(scope="session")
def untrained():
    """A network with both encoders and random weights, and its processor."""
    network, tokenizer = build(replace(TINY, encoders={**TINY.encoders, "iq": {"channels": 4, "width": 8}}))
    return network.eval(), processor_of(network, tokenizer)
