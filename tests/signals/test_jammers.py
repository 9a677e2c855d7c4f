import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal as oracle

from pred_signals import PredError, simulate
from pred_signals.dsp import power, runs
from pred_signals.hooks import jammers
from pred_signals.jammers import JAMMERS
from pred_signals.jammers.scenarios import FRAME, Interferer, draw_interferer, draw_scenario, jam

RATE = 2e6
seeds = st.integers(0, 2**32)


def make(name, n_samples=32768, seed=0, **params):
    return jammers[name](np.random.default_rng(seed), RATE, n_samples, **params)


@pytest.mark.parametrize("name", JAMMERS)
@given(seed=seeds, n_samples=st.sampled_from([1, 7, 1000, 4096]))
def test_any_length_is_finite_complex64(name, seed, n_samples):
    samples, _ = make(name, n_samples, seed)
    assert samples.dtype == np.complex64
    assert samples.shape == (n_samples,)
    assert np.isfinite(samples).all()


@pytest.mark.parametrize("name", JAMMERS)
@pytest.mark.parametrize("seed", range(3))
def test_unit_power_while_on_and_inside_the_stated_band(name, seed):
    samples, truth = make(name, seed=seed)
    assert power(samples[samples != 0]).mean() == pytest.approx(1, rel=0.1)
    frequency, density = oracle.welch(samples, RATE, nperseg=2048, detrend=False, return_onesided=False)
    inside = np.abs(frequency) <= truth["bandwidth_hz"] / 2 + RATE / 100
    assert density[inside].sum() > 0.87 * density.sum()


def test_tones_are_where_they_were_asked_for():
    samples, _ = make("multi-tone", 2000, count=3, bandwidth_hz=400e3)
    lines = np.fft.fftfreq(2000, 1 / RATE)[np.abs(np.fft.fft(samples)) > 100]
    assert sorted(lines) == pytest.approx([-200e3, 0, 200e3])


@pytest.mark.parametrize("name", ["pulsed", "lfm-radar", "coded-radar"])
def test_pulses_keep_their_timing(name):
    starts, stops = runs(make(name, pulse_width_s=50e-6, period_s=400e-6)[0] != 0)[1:-1].T
    assert set(stops - starts) == {100}
    assert set(np.diff(starts)) == {800}


@pytest.mark.parametrize("rising", [True, False])
def test_a_sweep_has_its_slope(rising):
    samples, _ = make("sweep", bandwidth_hz=1e6, period_s=1e-3, rising=rising)
    frequency = np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi) * RATE
    assert np.median(np.diff(frequency)) * RATE == pytest.approx(1e9 if rising else -1e9, rel=0.01)


def test_a_repeater_sends_the_wanted_signal_late():
    wanted = simulate("QPSK", FRAME, snr_db=np.inf).samples
    echo = Interferer("repeater", 6, params={"delay_s": 100e-6}).emit(np.random.default_rng(0), RATE, wanted)
    assert np.abs(oracle.correlate(echo, wanted)).argmax() - (FRAME - 1) == 200


def test_an_interferer_has_its_level_place_and_time():
    tone = Interferer("tone", jsr_db=20, offset_hz=RATE / 8, active=(0.25, 0.5))
    samples = jam(np.random.default_rng(0), [tone], RATE, np.zeros(2 * FRAME, np.complex64))
    assert runs(samples != 0).tolist() == [[1024, 2048], [5120, 6144]]
    assert power(samples).max() == pytest.approx(100, rel=1e-4)
    assert np.abs(np.fft.fft(samples)).argmax() == 2 * FRAME / 8


@pytest.mark.parametrize("name", JAMMERS)
def test_a_drawn_interferer_keeps_its_parameters_on_other_seeds(name):
    params = draw_interferer(np.random.default_rng(1), name, RATE, 0, RATE / 4).params
    assert make(name, 1000, 2, **params)[1] == make(name, 5000, 3, **params)[1]


def test_scenarios_cover_the_ranges():
    rng = np.random.default_rng(0)
    scenarios = [draw_scenario(rng, JAMMERS, RATE, 0, RATE / 4) for _ in range(300)]
    interferers = [interferer for scenario in scenarios for interferer in scenario]
    assert {len(scenario) for scenario in scenarios} == {0, 1, 2, 3}
    assert {interferer.jammer for interferer in interferers} == set(JAMMERS)
    assert {interferer.active == (0, 1) for interferer in interferers} == {True, False}
    levels = [interferer.jsr_db for interferer in interferers]
    assert -5 <= min(levels) < -3 and 28 < max(levels) <= 30


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("sweep", {"bandwidth_hz": 2 * RATE}, "bandwidth_hz"),
        ("sweep", {"period_s": 1e-9}, "period_s"),
        ("pulsed", {"pulse_width_s": 2e-4, "period_s": 1e-4}, "longer"),
        ("multi-tone", {"count": 1}, "count"),
        ("coded-radar", {"chips": 6}, "Barker"),
        ("co-channel", {"modulation": "Morse"}, "modulation"),
        ("repeater", {"victim": 3}, "victim"),
        ("tone", {"colour": 1}, "colour"),
    ],
)
def test_bad_parameters_are_named(name, params, cause):
    with pytest.raises(PredError, match=cause):
        simulate(f"jammer:{name}", sample_rate=RATE, **params)
