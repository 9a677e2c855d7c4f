"""A check for an encoder's own tests. It raises an AssertionError that names the broken promise."""

import json
from typing import Any

import numpy as np
import torch

from pred_signals import Signal
from pred_signals.conformance import probes, require, require_json

from .encoder import Encoder, RecordingEncoder

_RESERVED = {"view", "plan", "features"}  # the processor's own keys


def check_encoder(kind: type[Encoder], **config: Any) -> None:
    """Any signal becomes `(batch, tokens, width)`, and a checkpoint can build the encoder again and train it."""
    encoder = kind(**config).eval()
    batch = _batch(encoder)
    output = encoder(**batch)
    shape = (len(probes()), encoder.tokens, encoder.width)
    require(output.shape == shape, f"forward must give (batch, tokens, width) = {shape}, not {tuple(output.shape)}")
    require(output.isfinite().all(), "forward must give finite values, also where samples are zero")
    require(not torch.equal(output[0], output[1]), "the tokens must depend on the signal")
    require(output.requires_grad, "the tokens must depend on parameters that can learn")
    alone = encoder(**{key: tensor[:1] for key, tensor in batch.items()})
    require(_close(alone[0], output[0]), "in eval mode, a signal's tokens must not depend on its batch or on chance")

    require_json(encoder.config, "the config")
    rebuilt = kind(**json.loads(json.dumps(encoder.config))).eval()
    shapes = [{key: tensor.shape for key, tensor in each.state_dict().items()} for each in (encoder, rebuilt)]
    require(shapes[0] == shapes[1], "the config must build the same encoder; pass every argument to super().__init__")
    rebuilt.load_state_dict(encoder.state_dict())
    require(_close(rebuilt(**_batch(rebuilt)), output), "the config and the weights must decide the tokens")


def _batch(encoder: Encoder) -> dict[str, torch.Tensor]:
    prepared = {name: _prepared(encoder, signal) for name, signal in probes().items()}
    first = next(iter(prepared.values()))
    require(not first.keys() & _RESERVED, f"an input may not be named {', '.join(sorted(_RESERVED))}")
    for name, inputs in prepared.items():
        require(all(isinstance(each, np.ndarray) for each in inputs.values()), "the inputs must be numpy arrays")
        require(all(each.dtype != np.float64 for each in inputs.values()), "the inputs must be float32, not float64")
        shapes = [{key: array.shape for key, array in each.items()} for each in (first, inputs)]
        require(shapes[0] == shapes[1], f"the inputs' shapes must not depend on the signal; {name} gave {shapes[1]}")
    return {key: torch.from_numpy(np.stack([each[key] for each in prepared.values()])) for key in first}


def _prepared(encoder: Encoder, signal: Signal) -> dict[str, np.ndarray]:
    if isinstance(encoder, RecordingEncoder):
        return encoder.survey(signal, [signal])
    return next(iter(encoder.segments(signal, ["stft"]).values()))


def _close(one: torch.Tensor, other: torch.Tensor) -> bool:
    return one.shape == other.shape and torch.allclose(one, other, rtol=1e-3, atol=1e-3)
