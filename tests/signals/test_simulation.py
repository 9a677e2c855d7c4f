"""Each label of `simulate` is measured back from the samples, with numpy and scipy alone."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy import signal as sps

from pred_signals import PredError, simulate
from pred_signals.protocols import PROTOCOLS
from pred_signals.simulation import default_length, default_rate, kinds, simulate_with_truth
from pred_signals.waveforms.modulators import shift_frequency

KEYED = {"OOK", "PPM", "dme", "mode-ac", "mode-s", "ism-ook"}  # on means above half of the peak amplitude
seeds = st.integers(0, 2**32)
few = settings(max_examples=6)


def length(kind):
    return int(np.clip(default_length(kind, default_rate(kind)), 1 << 14, 1 << 16))


def clean(kind, n_samples, **options):
    signal, truth = simulate_with_truth(kind, n_samples, snr_db=math.inf, **options)
    return signal.samples.astype(complex), truth


def decibels(ratio):
    return 10 * np.log10(ratio)


def frequency(samples):
    return np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi)


def strongest_line(values, above=0.0):
    spectrum, bins = np.abs(np.fft.rfft(values - values.mean(), 4 * len(values))), np.fft.rfftfreq(4 * len(values))
    return bins[np.argmax(spectrum * (bins > above))]


@pytest.mark.parametrize("kind", kinds())
@few
@given(seeds, st.floats(-20, 40))
def test_snr_is_the_power_while_on_over_the_noise(kind, seed, snr_db):
    wanted, _ = clean(kind, length(kind), seed=seed)
    noisy, truth = simulate_with_truth(kind, length(kind), snr_db=snr_db, seed=seed)
    level = np.abs(wanted)
    on = level >= level.max() / 2 if kind in KEYED else level > 0
    measured = decibels(np.mean(level[on] ** 2) / np.var(noisy.samples - wanted))
    assert measured == pytest.approx(snr_db, abs=0.5)
    assert truth["snr_db"] == snr_db


@pytest.mark.parametrize("kind", kinds())
@few
@given(seeds, st.floats(-1, 1))
def test_the_stated_band_holds_the_signal_and_is_not_loose(kind, seed, place):
    rate, n_samples = default_rate(kind), length(kind)
    width = clean(kind, n_samples, seed=seed)[1]["bandwidth_hz"]
    samples, truth = clean(kind, n_samples, seed=seed, offset_hz=place * max(0, rate - width) / 2)
    if kind == "AM-DSB":  # the band is that of the sidebands, which the carrier would outweigh
        carrier = np.exp(2j * np.pi * truth["offset_hz"] / rate * np.arange(n_samples))
        samples -= carrier * np.vdot(carrier, samples) / n_samples
    bins, density = sps.periodogram(samples, rate, ("tukey", 0.1), return_onesided=False, detrend=False)
    away = np.abs((bins - truth["offset_hz"] + rate / 2) % rate - rate / 2)
    share = density / density.sum()
    assert share[away <= width / 2 + 2 * rate / n_samples].sum() > 0.85  # a rectangular pulse's main lobe holds 90%
    if width:
        least = 1e-5 if kind in ("AM-DSB", "WBFM") else 0.01  # audio is faint near its top
        assert share[away > width / 6].sum() > least


@pytest.mark.parametrize("kind", ["CW", "QPSK", "QAM64", "OQPSK", "OOK", "PPM", "AM-DSB", "WBFM", "radar", "vor"])
@few
@given(seeds, st.floats(-0.15, 0.15))
def test_offset_is_the_middle_of_a_symmetric_spectrum(kind, seed, offset):
    rate = default_rate(kind)
    samples, truth = clean(kind, 1 << 15, seed=seed, offset_hz=offset * rate)
    measured = np.angle(np.vdot(samples[:-1], samples[1:])) / (2 * np.pi) * rate
    assert measured == pytest.approx(truth["offset_hz"], abs=0.02 * truth["bandwidth_hz"] + 1)


def test_an_impaired_signal_keeps_its_offset_and_its_snr():
    errors = []
    for seed in range(100):
        samples = simulate("CW", 4096, snr_db=10, offset_hz=2e5, impaired=True, seed=seed).samples
        bins, density = sps.periodogram(samples, 1e6, "hann", return_onesided=False)
        assert bins[density.argmax()] == pytest.approx(2e5, abs=1e3)
        near, floor = np.abs(bins - 2e5) < 5e3, np.median(density[np.abs(bins) < 1.5e5]) / np.log(2)
        errors.append(decibels(density[near].sum() / floor / len(bins)) - 10)
    assert np.mean(np.abs(errors) < 1) > 0.85  # the rest are clipped


@pytest.mark.parametrize("kind", PROTOCOLS)
@few
@given(seeds)
def test_nothing_is_sent_outside_the_frames(kind, seed):
    samples, truth = clean(kind, length(kind), seed=seed)
    outside, rate = np.ones(len(samples), bool), default_rate(kind)
    for frame in truth["frames"]:
        start, stop = frame["start_s"] * rate, (frame["start_s"] + frame["duration_s"]) * rate
        outside[max(0, math.ceil(start - 1)) : math.ceil(stop + 1)] = False
    assert not samples[outside].any()
    assert samples[~outside].any()


@pytest.mark.parametrize("kind", ["BPSK", "QPSK", "8PSK", "PAM4", "QAM16", "QAM64", "OQPSK", "DSSS", "OOK", "PPM"])
@few
@given(seeds, st.floats(0.05, 0.2))
def test_symbol_rate_is_a_line_in_the_spectrum_of_the_steps(kind, seed, rate):
    samples, truth = clean(kind, 1 << 15, seed=seed, symbol_rate_hz=rate * 1e6)
    steps = np.diff(samples.real if kind == "OQPSK" else samples)
    spectrum = np.abs(np.fft.rfft(np.abs(steps) ** 2, 1 << 17))
    bins = np.fft.rfftfreq(1 << 17)
    near = np.abs(bins / rate - 1) < 0.01
    assert bins[near][spectrum[near].argmax()] * 1e6 == pytest.approx(truth["symbol_rate_hz"], abs=31)
    assert spectrum[near].max() > 5 * np.median(spectrum[near])


@pytest.mark.parametrize("kind", ["CPFSK", "GFSK"])
@few
@given(seeds, st.floats(0.03, 0.08), st.floats(0.3, 3))
def test_fsk_rate_and_deviation(kind, seed, rate, index):
    shape = {"bt": 1.0} if kind == "GFSK" else {}
    samples, truth = clean(kind, 1 << 14, seed=seed, symbol_rate_hz=rate * 1e6, index=index, **shape)
    tones = frequency(samples)
    assert np.abs(tones).max() * 1e6 == pytest.approx(truth["deviation_hz"], rel=0.01)
    steps = np.abs(tones[4:] - tones[:-4])
    assert strongest_line(steps, above=0.8 * rate) * 1e6 == pytest.approx(truth["symbol_rate_hz"], abs=62)


@given(seeds, st.floats(0.05, 4), st.integers(1, 40))
def test_gaussian_steps_match_a_plain_filter(seed, bt, count):
    levels = 2 * np.random.default_rng(seed).integers(4, size=count) - 3
    sigma = 16 * np.sqrt(np.log(2)) / (2 * np.pi * bt)
    steps = ndimage.gaussian_filter1d(np.repeat(levels, 16).astype(float), sigma, mode="nearest")
    expected = np.exp(1j * np.pi * 0.7 / 16 * (np.cumsum(steps) - steps))
    np.testing.assert_allclose(shift_frequency(levels, 16, 0.7, bt), expected, atol=1e-5)


@few
@given(seeds)
def test_deviation_of_wbfm_and_4fsk(seed):
    samples, truth = clean("WBFM", 1 << 14, seed=seed)
    assert np.abs(frequency(samples)).max() * 1e6 == pytest.approx(truth["deviation_hz"], rel=0.02)
    samples, truth = clean("4FSK", 1 << 14, seed=seed)
    assert frequency(samples).std() * 1e6 == pytest.approx(truth["deviation_hz"] * 5**0.5 / 3, rel=0.25)


@few
@given(seeds)
def test_chirp_slope_and_code_length(seed):
    samples, truth = clean("CSS", 1 << 14, seed=seed)
    slope = np.median(np.abs(np.diff(frequency(samples)))) * 1e12
    assert slope == pytest.approx(truth["symbol_rate_hz"] ** 2 / truth["chips"], rel=0.02)
    samples, truth = clean("DSSS", 1 << 15, seed=seed, symbol_rate_hz=250e3)
    code = (samples[4:] * samples[:-4].conj()).real  # the data cancels between neighbouring chips
    code -= code.mean()
    period = 4 * truth["code_length"]
    assert np.dot(code[period:], code[:-period]) > 0.5 * np.dot(code, code)


def pulses(samples):
    edges = np.flatnonzero(np.diff(np.abs(samples) > 0.5, prepend=False, append=False))
    return edges[::2], edges[1::2] - edges[::2]


@pytest.mark.parametrize("timing", ["fixed", "jittered", "staggered"])
@pytest.mark.parametrize("code", ["plain", "lfm", "barker", "polyphase", "frank"])
@few
@given(seeds, st.floats(2, 30), st.floats(45, 100), st.floats(1, 50), st.sampled_from([10e6, 12e6]))
def test_radar_timing_is_right_within_a_sample(code, timing, seed, width_us, period_us, delay_us, rate):
    asked = {"pulse_width_s": width_us * 1e-6, "period_s": period_us * 1e-6, "delay_s": delay_us * 1e-6, "count": 24}
    signal, truth = simulate_with_truth(
        "radar", 36_000, sample_rate=rate, snr_db=30, seed=seed, code=code, timing=timing, **asked
    )
    starts, widths = pulses(signal.samples)
    assert len(starts) == truth["count"] == 24
    assert starts == pytest.approx(np.multiply(truth["pulse_starts_s"], rate), abs=1)
    for label in (asked, truth):
        assert widths == pytest.approx(label["pulse_width_s"] * rate, abs=1)
        assert starts[0] == pytest.approx(label["delay_s"] * rate, abs=1)
    intervals, period = np.diff(starts), truth["period_s"] * rate
    levels = [size for size in (1, 2, 3, 4) if np.abs(intervals[size:] - intervals[:-size]).max() <= 1]
    assert timing == ("jittered" if not levels else "fixed" if 1 in levels else "staggered")
    if levels:
        assert intervals[:12].mean() == pytest.approx(period, abs=1)
    assert intervals == pytest.approx(period, abs=0.2 * period + 1)


@given(seeds, st.floats(-2e5, 2e5))
def test_radar_doppler_turns_the_phase_from_pulse_to_pulse(seed, doppler_hz):
    samples, truth = clean("radar", 4096, seed=seed, doppler_hz=doppler_hz)
    starts, widths = pulses(samples)
    first, second = (samples[start : start + widths[0]] for start in starts[:2])
    expected = np.exp(2j * np.pi * truth["doppler_hz"] * (starts[1] - starts[0]) / 1e6)
    assert np.vdot(first, second) / widths[0] == pytest.approx(expected, abs=1e-3)
    centre_hz = np.angle(np.vdot(samples[:-1], samples[1:])) / (2 * np.pi) * 1e6
    assert centre_hz == pytest.approx(truth["offset_hz"], abs=0.2 * truth["bandwidth_hz"])


@given(seeds, st.floats(2e4, 8e5))
def test_an_lfm_pulse_sweeps_its_bandwidth(seed, sweep_hz):
    samples, truth = clean("radar", 1000, seed=seed, code="lfm", pulse_width_s=1e-3, count=1, sweep_hz=sweep_hz)
    assert np.abs(np.diff(frequency(samples))) * 1e9 == pytest.approx(truth["bandwidth_hz"], rel=0.02)
    assert truth["bandwidth_hz"] == pytest.approx(sweep_hz)


@pytest.mark.parametrize("code", ["barker", "polyphase", "frank"])
@given(seeds)
def test_radar_codes_have_their_textbook_autocorrelation(code, seed):
    samples, truth = clean("radar", 1 << 14, seed=seed, code=code, pulse_width_s=4e-3, period_s=1.0, delay_s=0)
    count = round(truth["bandwidth_hz"] * truth["pulse_width_s"] / 2)
    chips = samples[((np.arange(count) + 0.5) * 4000 / count).astype(int)]
    if code == "barker":
        assert np.abs(np.correlate(chips, chips, "full")[count:]).max() == pytest.approx(1, abs=1e-4)
    else:  # both are perfect when repeated
        assert np.abs(np.fft.fft(chips)) == pytest.approx(count**0.5, abs=1e-3)
    if code == "frank":
        assert chips ** round(count**0.5) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("kind", kinds())
def test_any_length_works_and_a_seed_repeats(kind):
    for n_samples in (2, 17, 1000):
        first, again = (simulate(kind.upper(), n_samples, impaired=True, seed=n_samples).samples for _ in range(2))
        assert (first.shape, first.dtype) == ((n_samples,), np.complex64)
        assert np.array_equal(first, again)
    assert not np.array_equal(first, simulate(kind, n_samples, impaired=True, seed=1).samples)


def test_a_sweep_asks_for_an_lfm_pulse():
    truths = [simulate_with_truth("radar", seed=seed, sweep_hz=1e5)[1] for seed in range(5)]
    assert {(truth["code"], truth["bandwidth_hz"]) for truth in truths} == {("lfm", 1e5)}


def test_a_jammer_needs_no_prefix():
    assert np.array_equal(simulate("sweep").samples, simulate("jammer:sweep").samples)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("QPKS", {}, "choose from .*QPSK"),
        (None, {}, "kind must be text"),
        ("QPSK", {"baud": 1}, "it takes symbol_rate_hz, pulse, rolloff"),
        ("QPSK", {"n_samples": 0}, "above 0"),
        ("QPSK", {"n_samples": 10.5}, "whole number"),
        ("QPSK", {"n_samples": 10**12}, "at most"),
        ("QPSK", {"sample_rate": -1}, "above 0"),
        ("QPSK", {"snr_db": math.nan}, "finite"),
        ("QPSK", {"snr_db": -1000}, "between"),
        ("QPSK", {"snr_db": "high"}, "finite number"),
        ("QPSK", {"seed": -1}, "0 or more"),
        ("QPSK", {"offset_hz": 6e5}, "within"),
        ("QPSK", {"pulse": "square"}, "one of rrc"),
        ("QPSK", {"pulse": "rectangular", "rolloff": 0.2}, "no rolloff"),
        ("CPFSK", {"bt": 0.5}, "no parameter 'bt'"),
        ("radar", {"code": "plain", "sweep_hz": 1e5}, "for the code lfm"),
        ("radar", {"code": "barker", "pulse_width_s": 3e-6}, "needs 5 samples"),
        ("radar", {"code": "plain", "doppler_hz": 4e5, "offset_hz": 4e5}, "within"),
        ("GFSK", {"index": -1}, "above 0"),
        ("GFSK", {"index": 50, "symbol_rate_hz": 1e5}, "does not fit"),
        ("OFDM", {"bandwidth_hz": 2e6}, "between 10 and 1e.06"),
        ("GFSK", {"bt": 1e-9}, "bt must be between"),
        ("radar", {"count": -1}, "count must be between"),
        ("radar", {"period_s": 1e300}, "period_s must be between"),
        ("wifi-ag", {"sample_rate": 1e6}, "at least"),
        ("ais", {"payload": 7}, "payload must be"),
    ],
)
def test_nonsense_is_refused_with_the_remedy(kind, options, message):
    with pytest.raises(PredError, match=message):
        simulate(kind, **options)
