"""What every window of a wideband protocol promises, measured back from its samples."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_signals import PredError
from pred_signals.hooks import waveforms
from pred_signals.protocols.bursts import Pulse
from pred_signals.waveforms import MODULATIONS

NAMES = ["ble", "bluetooth", "wifi-b", "wifi-ag", "wifi-n", "zigbee", "lte"]
seeds = st.integers(0, 2**32)


def make(name, seed, sample_rate, n_samples, **params):
    return waveforms[name](np.random.default_rng(seed), sample_rate, n_samples, **params)


@pytest.mark.parametrize("name", NAMES)
@given(seeds, st.floats(1, 20), st.integers(1, 64) | st.integers(1, 80_000))
def test_a_window_has_unit_power_in_its_frames_and_none_outside(name, seed, oversampling, n_samples):
    rate = waveforms[name].min_rate_hz * np.float64(oversampling)
    samples, truth = make(name, seed, rate, n_samples)
    assert (samples.dtype, samples.shape) == (np.complex64, (n_samples,))
    assert json.loads(json.dumps(truth)) == truth
    assert (truth["kind"], truth["protocol"]) == ("communication", name)
    assert truth["modulation"] in MODULATIONS
    assert truth["bandwidth_hz"] <= rate
    on = np.zeros(n_samples, bool)
    for frame in truth["frames"]:
        first, stop = np.ceil(np.round(np.cumsum([frame["start_s"], frame["duration_s"]]) * rate, 5)).astype(int)
        on[first:stop] = True
    assert np.mean(abs(samples[on]) ** 2) == pytest.approx(1, abs=0.01)
    assert not samples[~on].any()
    assert np.array_equal(samples, make(name, seed, rate, n_samples)[0])


@pytest.mark.parametrize("name", NAMES)
@given(seeds)
def test_the_stated_band_holds_the_signal(name, seed):
    rate = 2.7 * waveforms[name].min_rate_hz
    samples, truth = make(name, seed, rate, 16_384)
    spectrum, frequency = abs(np.fft.fft(samples)) ** 2, abs(np.fft.fftfreq(len(samples), 1 / rate))
    assert spectrum[frequency <= truth["bandwidth_hz"] / 2].sum() > 0.975 * spectrum.sum()
    assert spectrum[frequency <= truth["bandwidth_hz"] / 8].sum() < 0.9 * spectrum.sum()


@pytest.mark.parametrize("name", NAMES)
def test_the_default_window_holds_a_whole_frame(name):
    rate = waveforms[name].min_rate_hz
    for seed in range(10):
        _, truth = make(name, seed, rate, round(rate * waveforms[name].default_duration_s))
        assert any(frame["complete"] for frame in truth["frames"])


@pytest.mark.parametrize(
    ("name", "params", "gap_us"),
    [("ble", {"channel": 3}, 150), ("zigbee", {}, 192), ("wifi-b", {"rate_mbps": 11}, 10), ("wifi-n", {}, 16)],
)
def test_acknowledgements_follow_after_the_standards_gap(name, params, gap_us):
    _, truth = make(name, 3, waveforms[name].min_rate_hz, 400_000, **params)
    bare_carrier_s = truth["lead_s"] + 2e-6 if "lead_s" in truth else 0
    pairs = [(data, ack) for data, ack in pairwise(truth["frames"]) if ack["type"].endswith("ack")]
    assert len(pairs) > 2
    for data, ack in pairs:
        assert ack["start_s"] - data["start_s"] - data["duration_s"] + bare_carrier_s == pytest.approx(gap_us / 1e6)


@given(st.floats(0.1, 1.1), st.floats(-0.43, 0.43))
def test_a_shaped_tone_is_right_at_any_instants(step, frequency):
    position = 100.3 + step * np.arange(40_000)
    shaped = Pulse.low_pass(0.44, 0.5).shape(
        lambda i, j: np.exp(2j * np.pi * frequency * np.arange(i, j)), 10**6, position
    )
    error = abs(shaped - np.exp(2j * np.pi * frequency * position))
    assert error.max() < (0.02 if abs(frequency) < 0.25 else 0.05)  # straight lines err most at the band's edge


@pytest.mark.parametrize("name", NAMES)
def test_too_low_a_rate_is_refused_with_the_least(name):
    least = waveforms[name].min_rate_hz
    with pytest.raises(PredError, match=f"at least {least:.0f} S/s"):
        make(name, 0, 0.99 * least, 100)


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("ble", {"channel": 40}, "channel must be from 0 to 39"),
        ("ble", {"channel": 37, "phy": "2M"}, "phy on channel 37"),
        ("ble", {"channel": 37, "payload": bytes(38)}, "0 to 37 bytes"),
        ("ble", {"access_address": "0x1"}, "access_address"),
        ("ble", {"phy": "2M"}, "at least 4000000 S/s"),
        ("bluetooth", {"packet_type": "DH1", "payload": bytes(28)}, "0 to 27 bytes"),
        ("bluetooth", {"packet_type": "DH2"}, "packet_type must be one of"),
        ("wifi-b", {"rate_mbps": 1, "short_preamble": True}, "no short preamble"),
        ("wifi-ag", {"rate_mbps": 11}, "rate_mbps must be one of 6, 9"),
        ("wifi-n", {"mcs": 8}, "mcs must be from 0 to 7"),
        ("zigbee", {"payload": "hello"}, "hex digits"),
        ("lte", {"payload": "ffffff"}, "must be a MIB"),
        ("lte", {"load": 1.5}, "load must be between 0 and 1"),
    ],
)
def test_what_the_standard_forbids_is_refused(name, params, cause):
    with pytest.raises(PredError, match=cause):
        make(name, 0, waveforms[name].min_rate_hz, 100, **params)
