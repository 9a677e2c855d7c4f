"""The oracle is the place where the test put the signal."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal as scipy_signal

import pred_signals
from pred_signals import PredError, Signal, focus, simulate
from pred_signals.dsp import shift, white_noise
from pred_signals.focusing import scene
from pred_signals.measure import spectrum, symbols
from pred_signals.signal import StoredSamples

RATE = 1e6


def burst(kind, start, length, offset_hz, level=10.0, total=200_000, **params):
    samples = np.zeros(total, np.complex64)
    clean = simulate(kind, length, snr_db=np.inf, offset_hz=offset_hz, **params)
    samples[start : start + length] = level * clean.samples
    return samples


def in_noise(*parts, seed=0):
    return Signal(sum(parts) + white_noise(np.random.default_rng(seed), len(parts[0])), RATE)


@given(st.integers(0, 180_000), st.floats(-400e3, 400e3), st.floats(5e3, 60e3), st.integers(0, 99))
def test_finds_a_burst_in_time_and_frequency(start, offset_hz, symbol_rate_hz, seed):
    sent = burst("QPSK", start, 20_000, offset_hz, symbol_rate_hz=symbol_rate_hz, rolloff=0.35, seed=seed)
    for piece in focus(in_noise(sent, seed=seed)):
        assert piece.offset_hz == pytest.approx(offset_hz, abs=0.2 * symbol_rate_hz)
        assert 3 < piece.sample_rate / symbol_rate_hz < 6
        assert start / RATE - 2e-3 <= piece.start_s
        assert piece.start_s + piece.duration_s <= (start + 20_000) / RATE + 2e-3


def test_takes_the_most_energy_and_sets_spurs_aside():
    weak = burst("GFSK", 20_000, 30_000, -200e3, level=3, symbol_rate_hz=50e3, index=0.5)
    strong = burst("QPSK", 120_000, 30_000, 250e3, level=6, symbol_rate_hz=50e3, rolloff=0.35)
    spurs = 20 + shift(np.full(200_000, 15, np.float32), 0.4)
    recording = in_noise(weak, strong, spurs)
    assert focus(recording)[0].offset_hz == pytest.approx(250e3, abs=5e3)
    assert focus(recording, offset_hz=-190e3)[0].offset_hz == pytest.approx(-200e3, abs=5e3)
    assert focus(recording, -210e3, 150e3)[0].start_s == pytest.approx(0.03, abs=0.021)


def test_the_tones_of_wide_fsk_are_one_signal_and_two_transmitters_are_two():
    fsk = burst("CPFSK", 0, 200_000, 100e3, level=1.5, symbol_rate_hz=5e3, index=24)
    assert focus(in_noise(fsk))[0].offset_hz == pytest.approx(100e3, abs=10e3)
    pair = [
        burst("GFSK", 0, 200_000, offset_hz, level, symbol_rate_hz=40e3, index=0.5, seed=seed)
        for seed, (offset_hz, level) in enumerate([(40e3, 10), (160e3, 9)])
    ]
    assert focus(in_noise(*pair))[0].offset_hz == pytest.approx(40e3, abs=5e3)


def test_pools_separate_bursts():
    starts = (10_000, 90_000, 170_000)
    pieces = focus(in_noise(*(burst("QPSK", start, 3_000, 0, symbol_rate_hz=100e3, rolloff=0.3) for start in starts)))
    assert sorted(piece.start_s for piece in pieces) == pytest.approx(np.array(starts) / RATE, abs=1e-4)


@pytest.mark.parametrize("length", [32, 100, 1024, 50_000])
def test_noise_gives_the_whole_band(length):
    piece = focus(simulate("noise", length, snr_db=np.inf))[0]
    assert (piece.sample_rate, piece.offset_hz) == pytest.approx((RATE, 0))


@pytest.mark.parametrize("gain", [1e-30, 1e-9, 1e12, 1e30])
def test_gain_changes_nothing(gain):
    signal = simulate("QAM16", 8192, symbol_rate_hz=40e3, offset_hz=-120e3)
    plain, scaled = focus(signal)[0], focus(Signal(signal.samples * gain, RATE))[0]
    assert scaled.span == plain.span
    np.testing.assert_allclose(scaled.samples, plain.samples, atol=1e-3)


@given(st.integers(32, 3000), st.lists(st.integers(0, 31), min_size=1, max_size=5), st.booleans())
@pytest.mark.filterwarnings("error")
def test_odd_signals_give_finite_pieces(length, places, constant):
    samples = np.full(length, constant, np.complex64)
    samples[np.array(places) * length // 32] = 2
    assert all(np.isfinite(piece.samples).all() and piece.samples.any() for piece in focus(Signal(samples, RATE)))


@pytest.mark.parametrize("look", [focus, scene])
@pytest.mark.parametrize(
    ("samples", "band", "cause"),
    [
        (np.zeros(4096), {}, "zero"),
        (np.ones(8), {}, "too few"),
        (np.ones(4096), {"offset_hz": 6e5}, "outside"),
        (np.ones(4096), {"bandwidth_hz": 2e6}, "bandwidth"),
    ],
)
def test_refusals(look, samples, band, cause):
    with pytest.raises(PredError, match=cause):
        look(Signal(samples, RATE), **band)


@pytest.mark.parametrize("samples", [[], [1, np.nan], [[1, 2], [3, 4]], ["a"], [1e300]])
def test_a_signal_is_a_row_of_finite_numbers(samples):
    with pytest.raises(PredError):
        pred_signals.Signal(samples, RATE)


def test_the_spectrogram_matches_scipys_welch(monkeypatch):
    monkeypatch.setattr(spectrum, "BLOCK", 1024)  # so that rows straddle blocks
    signal = simulate("GFSK", 64 * 101)
    window = spectrum.hann(128)
    _, density = scipy_signal.welch(signal.samples, 1, window, detrend=False, return_onesided=False)
    np.testing.assert_allclose(spectrum.spectrogram(signal, 128, 10).mean(0), np.fft.fftshift(density), rtol=1e-3)


@pytest.mark.parametrize("pulse", ["rrc", "rectangular"])
@pytest.mark.parametrize("modulation", symbols.SYMMETRY)
def test_measures_the_clock_and_the_constellation(modulation, pulse):
    signal = simulate(modulation, 4096, symbol_rate_hz=137e3, pulse=pulse, snr_db=25, offset_hz=3e3)
    recovered, clock = symbols.recover_symbols(signal.samples)
    fits = symbols.constellation_fits(recovered)
    assert clock.frequency == pytest.approx(0.137, rel=2e-3)
    assert max(fits, key=fits.get) == modulation


def qpsk(offset_hz, level=1.0, seed=0):
    return burst("QPSK", 0, 200_000, offset_hz, level, symbol_rate_hz=20e3, rolloff=0.35, seed=seed)


def tone(offset_hz, level):
    return shift(np.full(200_000, level, np.float32), offset_hz / RATE)


class LongNoise(StoredSamples):
    """Noise and a DC spike of any length, with one burst in the middle."""

    NOISE = white_noise(np.random.default_rng(0), 1_234_567)

    def __init__(self, length, spike, sent):
        self.length, self.noise, self.sent = length, self.NOISE + np.complex64(spike), sent

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        start, stop, _ = index.indices(self.length)
        samples = np.resize(np.roll(self.noise, -start), stop - start)
        places = np.arange(len(self.sent)) + self.length // 2 - start
        inside = (places >= 0) & (places < len(samples))
        samples[places[inside]] += self.sent[inside]
        return samples


@pytest.mark.parametrize(
    ("total", "spike", "length", "level"), [(10_000_000, 10, 2000, 3), (20_000_000, 0, 600, 1.4), (10**8, 1, 400, 2.5)]
)
def test_one_short_burst_in_a_long_recording_is_the_only_piece(total, spike, length, level):
    sent = burst("QPSK", 0, length, 200e3, level, length, symbol_rate_hz=200e3, rolloff=0.35)
    (piece,) = focus(Signal(LongNoise(total, spike, sent), RATE))
    assert piece.offset_hz == pytest.approx(200e3, abs=30e3)
    assert piece.start_s < (total + length) / 2 / RATE < piece.start_s + piece.duration_s


@pytest.mark.parametrize(("offset_hz", "spike"), [(30e3, 1), (30e3, 30), (15e3, 3), (100e3, 100)])
def test_a_dc_spike_beside_a_weak_signal_goes(offset_hz, spike):
    piece = focus(in_noise(qpsk(offset_hz), spike))[0]
    assert piece.offset_hz == pytest.approx(offset_hz, abs=4e3)
    assert abs(shift(piece.samples, piece.offset_hz / piece.sample_rate).mean()) < 0.1


def test_a_carrier_at_the_centre_stays():
    assert abs(focus(in_noise(qpsk(0), 3))[0].samples[:8].mean()) > 0.7


def test_many_spurs_do_not_hide_a_burst():
    sent = burst("QPSK", 50_000, 5_000, 250e3, 3, symbol_rate_hz=50e3, rolloff=0.35)
    spurs = [tone(offset_hz, 1) for offset_hz in np.arange(-450e3, 100e3, 60e3)]
    assert focus(in_noise(sent, *spurs))[0].offset_hz == pytest.approx(250e3, abs=5e3)


@pytest.mark.parametrize("symbol_rate_hz", [2e3, 30e3])
@pytest.mark.parametrize("miss", [0.7, 2, 5])
def test_an_offset_beside_a_signal_takes_it_and_not_its_skirt(symbol_rate_hz, miss):
    recording = in_noise(burst("QPSK", 0, 200_000, 100e3, 18, symbol_rate_hz=symbol_rate_hz, rolloff=0.35))
    piece = focus(recording, 100e3 + miss * symbol_rate_hz)[0]
    assert piece.offset_hz == pytest.approx(100e3, abs=0.1 * symbol_rate_hz)


def test_a_far_stronger_neighbour_leaves_no_click_to_take_for_the_burst():
    neighbour = burst("GFSK", 0, 200_000, 150e3, 300, symbol_rate_hz=10e3, index=0.5, bt=0.3)
    assert len(focus(in_noise(qpsk(100e3), neighbour), 100e3, 40e3)[0]) == 4096


def test_a_band_at_one_edge_does_not_reach_round_to_the_other():
    recording = in_noise(qpsk(470e3), qpsk(-480e3, 6, seed=1))
    assert focus(recording, 470e3, 150e3)[0].offset_hz == pytest.approx(470e3, abs=2e3)
