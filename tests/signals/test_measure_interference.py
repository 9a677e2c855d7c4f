import json

import numpy as np
import pytest

import pred_signals
from pred_signals import Signal
from pred_signals.dsp import white_noise
from pred_signals.impairments import add_noise
from pred_signals.jammers.scenarios import FRAME, Interferer, jam
from pred_signals.link.radio import Link
from pred_signals.measure.interference import EVIDENCE, NUMBERS, find_interference, measure_interference
from pred_signals.signal import StoredSamples

RATE = 1e6
PULSES = {"pulse_width_s": 104e-6, "period_s": 820e-6}


def wanted(rng, length=FRAME):
    return Link().modulate(rng.integers(2, size=length // 2, dtype=bool), np.full(length // 4, 0.1))


def jammed(*scenario, seed=0, length=FRAME):
    rng = np.random.default_rng(seed)
    return Signal(add_noise(rng, jam(rng, scenario, RATE, wanted(rng, length)), 15), RATE)


def kinds(signal):
    return [layer.kind for layer in find_interference(signal).layers]


@pytest.mark.parametrize(
    ("jammer", "params", "figures"),
    [
        ("tone", {}, {"place_pct": 7}),
        ("multi-tone", {"count": 5, "bandwidth_hz": 200e3}, {"place_pct": 7, "count": 5, "width_pct": 20}),
        ("narrowband", {"bandwidth_hz": 30e3, "modulation": "QPSK"}, {"place_pct": 7, "width_pct": 3}),
        ("partial-band", {"bandwidth_hz": 120e3}, {"place_pct": 7, "width_pct": 12}),
        ("co-channel", {"bandwidth_hz": 110e3, "modulation": "QPSK"}, {"place_pct": 7, "width_pct": 11}),
        ("pulsed", PULSES, {"duty_pct": 13, "period_pct": 20}),
        ("coded-radar", PULSES | {"chips": 13}, {"place_pct": 7, "duty_pct": 13, "period_pct": 20}),
        ("lfm-radar", PULSES | {"bandwidth_hz": 400e3}, {"place_pct": 7, "width_pct": 40, "period_pct": 20}),
        ("sweep", {"bandwidth_hz": 600e3, "period_s": 820e-6}, {"place_pct": 7, "width_pct": 60, "period_pct": 20}),
        ("hopping", {"bandwidth_hz": 600e3, "dwell_s": 205e-6}, {"place_pct": 7, "width_pct": 60, "period_pct": 5}),
        ("repeater", {"delay_s": 205e-6}, {"period_pct": 5}),
    ],
)
def test_each_jammer_is_named_with_the_figures_that_it_was_given(jammer, params, figures):
    signal = jammed(Interferer(jammer, 12, 0 if jammer == "repeater" else 70e3, params))
    values = measure_interference(signal)
    assert kinds(signal) == [jammer]
    assert {name: values[f"first_{name}"] for name in figures} == pytest.approx(figures, abs=1)
    assert (values["first_level_db"], values["first_level_sign"]) == (pytest.approx(12, abs=2), 1)
    assert (values["first_start_pct"], values["first_stop_pct"], values["second_level_db"]) == (0, 99, 0)


@pytest.mark.parametrize("jammer", ["tone", "barrage", "partial-band", "sweep"])
def test_a_jammer_that_comes_and_goes_is_timed(jammer):
    values = measure_interference(jammed(Interferer(jammer, 15, active=(0.2, 0.7))))
    assert values[f"first_is_{jammer}"] > 0
    assert (values["first_start_pct"], values["first_stop_pct"]) == pytest.approx((20, 70), abs=1)


def test_a_weak_jammer_shows_once_the_strong_ones_are_gone():
    signal = jammed(Interferer("pulsed", 28, params=PULSES), Interferer("sweep", 14), Interferer("tone", -3, -120e3))
    values = measure_interference(signal)
    assert kinds(signal) == ["pulsed", "sweep", "tone"]
    assert [values[f"third_{name}"] for name in ("place_pct", "place_sign", "level_sign")] == [12, -1, -1]


def test_a_raised_floor_is_barrage_noise():
    assert kinds(jammed(Interferer("barrage", 0))) == ["barrage"]


@pytest.mark.parametrize("length", [1024, FRAME, 50_000])
def test_a_clean_link_has_no_interferer(length):
    assert [kinds(jammed(seed=seed, length=length)) for seed in range(10)] == [[]] * 10


@pytest.mark.parametrize("gain", [1e-30, 1e30 * np.exp(2j)])
def test_gain_phase_and_rate_change_nothing(gain):
    signal = jammed(Interferer("hopping", 15), Interferer("tone", 5, 90e3))
    changed = measure_interference(Signal(signal.samples * gain, 48e3))
    assert changed == pytest.approx(measure_interference(signal), abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [16, 511, 512, 800, 1500, FRAME, 5200, 20_000])
def test_any_signal_gives_every_value_within_its_range(length):
    rng, time = np.random.default_rng(length), np.arange(length)
    noise = white_noise(rng, length)
    odd = [0 * time, 0 * time + 1, time == 7, time, (-1) ** time, time // 100 % 2, np.exp(1e-3j * time**2), noise]
    odd += [noise.real, noise * (time > length / 2), noise * (time % 300 < 20), noise * 1e-42, np.sin(time)]
    odd += [pred_signals.simulate(kind, n_samples=length, seed=1).samples for kind in ("OOK", "CSS", "radar", "4FSK")]
    for samples in odd:
        values = measure_interference(Signal(samples * 1.0, RATE))
        assert tuple(values) == (*EVIDENCE, *NUMBERS)
        assert all(abs(values[name]) <= 8 for name in EVIDENCE)
        assert all(0 <= values[name] <= 99 and values[name] == round(values[name], 1) for name in NUMBERS)


def test_little_of_a_huge_recording_is_read():
    class Huge(StoredSamples):
        count = 0

        def __len__(self):
            return 10**10

        def __getitem__(self, index):
            self.count += index.stop - index.start
            return jammed(Interferer("tone", 20, 70e3), length=index.stop - index.start).samples

    values = measure_interference(Signal(samples := Huge(), RATE))
    assert (values["first_is_tone"], values["first_place_pct"]) == (2, 7)
    assert samples.count < 300_000


@pytest.mark.parametrize("jammer", [None, "tone", "sweep", "partial-band", "pulsed"])
def test_strong_packets_are_wanted_but_hide_no_jammer(jammer):
    rng, length = np.random.default_rng(0), 10 * FRAME
    packets = wanted(rng, length) * (np.arange(length) % 15_000 < 9000)
    heard = add_noise(
        rng, jam(rng, [Interferer(jammer, 15, -50e3)] if jammer else [], RATE, packets), 20 if jammer else 40
    )
    assert kinds(Signal(heard, RATE))[:1] == ([jammer] if jammer else [])


def test_other_peoples_clean_recordings_look_like_a_clean_link(shared):
    folder = shared / "captures"
    clean = [entry for entry in json.loads((folder / "index.json").read_text()) if entry["clean"]]
    signals = [pred_signals.load(folder / entry["file"], sample_rate=entry["sample_rate"]) for entry in clean]
    assert np.mean([measure_interference(signal)["alone"] > 0 for signal in signals]) >= 0.9
