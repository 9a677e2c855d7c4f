"""The encoders of raw I/Q and of classical measurements."""

import numpy as np
import pytest
import torch

from pred_iq_encoder.measured import Standardise
from pred_model.hooks import encoders
from pred_model.numbers import CODE_WIDTH, number_code
from pred_signals import Signal, focus, simulate

MEASURED = ["segment", "pulses", "signatures", "fingerprint", "interference"]


def inputs(encoder, signal):
    bursts = focus(signal)
    return encoder.survey(signal, bursts) if hasattr(encoder, "survey") else encoder.prepare(bursts[0])


@pytest.mark.parametrize("name", ["iq", *MEASURED])
@pytest.mark.parametrize(("kind", "length"), [("QPSK", 32), ("noise", 1000), ("radar", 4096), ("OOK", 50_000)])
def test_any_recording_gives_finite_tokens(name, kind, length):
    encoder = encoders[name](**({"lines": True} if name == "iq" else {})).eval()
    batch = {key: torch.from_numpy(array)[None] for key, array in inputs(encoder, simulate(kind, length)).items()}
    tokens = encoder(**batch)
    assert tokens.shape == (1, encoder.tokens, encoder.width)
    assert tokens.isfinite().all()


@pytest.mark.parametrize("name", MEASURED)
def test_the_gain_changes_no_measurement(name):
    encoder, signal = encoders[name](), simulate("QPSK", 4096, snr_db=15)
    louder = Signal(signal.samples * 1024, signal.sample_rate)
    np.testing.assert_allclose(inputs(encoder, louder)["evidence"], inputs(encoder, signal)["evidence"], atol=0.02)


def test_a_pulse_trains_numbers_arrive_as_their_codes():
    samples = simulate("noise", 4000).samples / 100
    for start in range(400, 3400, 600):
        samples[start : start + 100] += 1
    codes = encoders["pulses"]().survey(signal := Signal(samples, 1e6), [signal])["codes"]
    np.testing.assert_allclose(codes[:, 1:13], number_code([2.5, 15, 10, 5])[:, 1:13], atol=0.3)
    assert codes.shape == (4, CODE_WIDTH + 1)


def test_standardising_does_not_depend_on_the_batches():
    values, whole, single = 5 + 3 * torch.randn(200, 4), Standardise(4), Standardise(4)
    whole(values)
    for row in values:
        single(row[None])
    torch.testing.assert_close(single.eval()(values), whole.eval()(values), atol=1e-3, rtol=0)
    torch.testing.assert_close(whole(values).sinh().std(0), torch.ones(4), atol=0.02, rtol=0)
