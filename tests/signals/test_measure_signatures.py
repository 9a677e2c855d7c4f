import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_signals import Signal, focus, load
from pred_signals.dsp import resample, shift, white_noise
from pred_signals.hooks import waveforms
from pred_signals.impairments import add_noise
from pred_signals.measure.signatures import NAMES, measure_signatures
from pred_signals.signal import StoredSamples


def measured(samples, rate, **pointing):
    signal = Signal(samples, rate)
    return measure_signatures(signal, focus(signal, **pointing))


def heard(protocol, rate, snr_db, seed=0, length=16_384, offset=0.02, **params):
    rng = np.random.default_rng(seed)
    samples, _ = waveforms[protocol](rng, rate, length, **params)
    return add_noise(rng, shift(samples, offset), snr_db)


@cache
def in_noise(rate):
    """The highest value of each statistic in a dozen windows of noise."""
    draws = [measured(white_noise(np.random.default_rng(seed), 16_384), rate) for seed in range(12)]
    return {name: max(draw[name] for draw in draws) for name in NAMES}


@pytest.mark.parametrize(
    ("protocol", "rate", "snr_db", "name", "params"),
    [
        ("vor", 48e3, -12, "vor_subcarrier", {}),
        ("vor", 48e3, -15, "vor_30_hz", {}),
        ("lora", 250e3, -15, "lora_direction", {"spreading_factor": 9}),
        ("lora", 250e3, -10, "lora_direction", {"spreading_factor": 7, "inverted": True}),
        ("ais", 250e3, -10, "ais_squared_pair", {}),
        ("ais", 96e3, 5, "ais_sync", {}),
        ("pocsag", 250e3, -15, "pocsag_tones", {}),
        ("pocsag", 96e3, 0, "pocsag_clock", {}),
        ("zigbee", 20e6, -12, "zigbee_squared_pair", {}),
        ("ble", 20e6, 0, "bluetooth_sync", {"channel": 37}),
        ("wifi-b", 20e6, -15, "barker", {"rate_mbps": 1}),
        ("wifi-ag", 25e6, -5, "wifi_prefix", {"rate_mbps": 6}),
        ("wifi-n", 25e6, -5, "wifi_ht", {"payload": bytes(200)}),
        ("lte", 10e6, -5, "lte_prefix", {"load": 1}),
        ("lte", 10e6, -5, "lte_references", {"load": 0, "channel_mhz": 5}),
        ("mode-s", 20e6, -10, "mode_s_carrier", {}),
        ("mode-ac", 20e6, 8, "mode_ac_frame", {}),
        ("dme", 20e6, -3, "dme_pair", {}),
    ],
)
def test_a_protocol_stands_above_noise(protocol, rate, snr_db, name, params):
    values = [measured(heard(protocol, rate, snr_db, seed, **params), rate)[name] for seed in range(3)]
    assert np.median(values) > in_noise(rate)[name] + 0.3


@pytest.mark.parametrize(
    ("one", "other", "name"),
    [
        ("bluetooth", "ble", "bluetooth_memory_1"),
        ("mode-s", "mode-ac", "mode_s_bits"),
        ("mode-ac", "mode-s", "mode_ac_frame"),
    ],
)
def test_lookalikes_are_told_apart(one, other, name):
    params = {"bluetooth": {"packet_type": "DH1"}, "ble": {"phy": "1M"}}
    high, low = (
        [measured(heard(protocol, 10e6, 10, seed, **params.get(protocol, {})), 10e6)[name] for seed in range(6)]
        for protocol in (one, other)
    )
    assert min(high) > max(low)


def test_the_scale_is_physical():
    params = {"framing": "whitened", "symbol_rate_hz": 4800, "deviation_hz": 20e3}
    for rate in (200e3, 500e3):
        values = measured(heard("ism-fsk", rate, 20, **params), rate)
        assert 1e4 * 10 ** values["symbol_rate"] == pytest.approx(4800, rel=0.02)
        assert 1e4 * 10 ** values["deviation"] == pytest.approx(20e3, rel=0.1)


@pytest.mark.parametrize("swapped", [False, True])
def test_one_ht_frame_among_many_legacy_ones_is_found(swapped):
    legacy = [heard("wifi-ag", 20e6, 25, seed, payload=bytes(300)) for seed in range(24)]
    ht = heard("wifi-n", 20e6, 25, length=2048, payload=bytes(100), mcs=4)
    with_ht, without = (np.concatenate([*legacy[:7], *extra, *legacy[7:]]) for extra in ([ht], []))
    values = [measured(each.conj() if swapped else each, 20e6)["wifi_ht"] for each in (with_ht, without)]
    assert values == [4, 0]


@pytest.mark.parametrize(("rate", "offset"), [(40e6, 0.25), (100e6, -0.3)])
def test_a_channel_beside_the_centre_is_read(rate, offset):
    assert measured(heard("wifi-n", rate, 15, length=1 << 16, offset=offset, payload=bytes(100)), rate)["wifi_ht"] == 4


def test_it_speaks_of_the_focused_signal():
    lora = heard("lora", 1e6, 60, length=1 << 16, offset=-0.3, bandwidth_hz=125e3, spreading_factor=7)
    both = lora + heard("pocsag", 1e6, 20, length=1 << 16, offset=0.3)
    chirps, pager = (measured(both, 1e6, offset_hz=offset) for offset in (-300e3, 300e3))
    assert chirps["lora_sharpness"] > 1 > pager["lora_sharpness"]
    assert pager["pocsag_alternation"] > 1.5 > chirps["pocsag_alternation"]


@pytest.mark.parametrize(("protocol", "rate"), [("wifi-n", 20e6), ("ais", 96e3), ("mode-s", 2.4e6)])
@pytest.mark.parametrize("gain", [1e-20, 3e15j])
def test_gain_and_phase_change_nothing(protocol, rate, gain):
    samples = heard(protocol, rate, 5)
    assert measured(samples * gain, rate) == pytest.approx(measured(samples, rate), abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["zeros", "constant", "click", "tone", "noise"])
@given(
    length=st.sampled_from([16, 17, 33, 129, 257, 600, 2049, 5000, 20_001]),
    rate=st.sampled_from(
        [1e-3, 1, 8e3, 15e3, 48e3, 125e3, 0.6e6, 1.12e6, 2e6, 2.6e6, 11e6, 15e6, 20e6, 1e8, 1e9, 1e12]
    ),
)
def test_any_signal_gives_finite_values(kind, length, rate):
    time = np.arange(length)
    shapes = {"zeros": 0 * time, "constant": 1 + 0 * time, "click": 1 * (time == 5), "tone": np.exp(0.7j * time)}
    signal = Signal(shapes.get(kind, white_noise(np.random.default_rng(length), length)), rate)
    values = measure_signatures(signal, focus(signal) if length >= 32 and kind != "zeros" else [signal])
    assert tuple(values) == NAMES
    assert all(abs(value) <= 6 for value in values.values())


def test_little_of_a_huge_recording_is_read():
    frames, sizes = heard("wifi-ag", 20e6, 20), []

    class Endless(StoredSamples):
        def __len__(self):
            return 1 << 31

        def __getitem__(self, index):
            sizes.append(index.stop - index.start)
            return frames.take(np.arange(index.start, index.stop), mode="wrap")

    values = measure_signatures(Signal(Endless(), 20e6), [Signal(frames[:4096], 20e6, start_s=50, focused=True)])
    assert values["wifi_frames"] > 0
    assert sum(sizes) < 1 << 22


# For each protocol among the captures: a statistic, and a level that only that protocol reaches.
MARKS = {
    "mode-s": ("mode_s_preamble", 4.5),
    "wifi-n": ("wifi_ht", 2),
    "zigbee": ("zigbee_sync", 2),
    "ble": ("bluetooth_squared_pair", 4.8),
    "lte": ("lte_prefix", 3),
    "lora": ("lora_sharpness", 2),
}


@pytest.mark.parametrize("change", ["none", "shifted", "resampled", "padded"])
def test_other_peoples_recordings_show_their_own_marks_and_no_others(shared, change):
    for entry in json.loads((shared / "captures/index.json").read_text()):
        if not entry["protocol"] or (change != "none" and entry["protocol"] not in (*MARKS, "other")):
            continue
        signal = load(shared / "captures" / entry["file"], sample_rate=entry["sample_rate"])
        samples, rate = signal.read(0, 1 << 17), signal.sample_rate
        if change == "shifted":
            samples = shift(samples, 0.07)
        elif change == "resampled":
            samples, rate = resample(samples, len(samples) * 5 // 4), rate * 5 / 4
        elif change == "padded":
            samples = np.pad(samples, len(samples) // 2)
        values = measured(samples, rate)
        shown = {protocol for protocol, (name, level) in MARKS.items() if values[name] > level}
        assert shown == {entry["protocol"]} & set(MARKS), entry["file"]
        assert (values["wifi_frames"] > 0) == entry["protocol"].startswith("wifi"), entry["file"]
