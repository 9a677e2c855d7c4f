"""Bursts are found where they were put. The oracle is a recording built here, or the simulator's truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import spectrogram

from pred_analyst import detection
from pred_analyst.detection import detect
from pred_analyst.detection.cells import cells_of
from pred_signals import PredError, Signal
from pred_signals.measure.spectrum import hann
from pred_signals.scenes import Emitter, Scene
from pred_signals.signal import StoredSamples

LENGTH = 1 << 17


def noise(seed, length=LENGTH):
    return np.random.default_rng(seed).normal(0, 0.5**0.5, (length, 2)).view(complex)[:, 0]


def add(samples, start, length, centre, width, snr_db, seed=0):
    """A flat band of that in-band SNR, over noise of unit power."""
    band = np.fft.ifft(np.fft.fft(noise(seed + 10_000, length)) * (abs(np.fft.fftfreq(length)) < width / 2))
    samples[start : start + length] += 10 ** (snr_db / 20) * band * np.exp(2j * np.pi * centre * np.arange(length))
    return samples


def bursts(samples):
    return detect(Signal(samples, 1e6)).bursts


def test_cells_are_scipys_spectrogram():
    samples = noise(0, 64 * 20).astype(np.complex64)
    frames = spectrogram(samples, window=hann(64), noverlap=32, detrend=False, return_onesided=False)[2].T
    expected = np.fft.fftshift((frames[:-1:2] + frames[1::2]) / 2, axes=1)
    np.testing.assert_allclose(cells_of(samples, 64)[:-1], expected, rtol=1e-3)


@given(
    start=st.integers(0, 60_000),
    length=st.integers(10_000, 60_000),
    centre=st.floats(-0.3, 0.3),
    width=st.floats(0.02, 0.3),
    snr_db=st.floats(10, 40),
    gain=st.sampled_from([1e-12, 1, 1e12]),
    seed=st.integers(0, 999),
)
def test_a_burst_is_boxed_at_any_place_level_and_gain(start, length, centre, width, snr_db, gain, seed):
    (found,) = bursts(gain * add(noise(seed), start, length, centre, width, snr_db, seed))
    assert (found.start, found.stop) == pytest.approx((start, start + length), abs=0.04 * length)
    assert found.centre == pytest.approx(centre, abs=0.1 * width)
    assert found.width == pytest.approx(width, rel=0.2)
    assert 10 * np.log10(found.snr) == pytest.approx(snr_db, abs=1.5)


@given(st.integers(0, 999), st.integers(32, 200_000))
def test_noise_of_any_length_holds_nothing(seed, length):
    assert bursts(noise(seed, length)) == []


def test_a_dc_spike_and_a_spur_are_set_aside():
    found = detect(Signal(noise(1) + 3 + 2 * np.exp(2j * np.pi * 0.123 * np.arange(LENGTH)), 1e6))
    assert found.bursts == []
    assert sorted(spur.offset_hz for spur in found.floor.spurs) == pytest.approx([0, 123e3], abs=500)


def test_signals_that_overlap_in_time_stay_apart():
    samples = add(noise(2), 0, LENGTH, -0.3, 0.1, 15)
    add(add(samples, 20_000, 40_000, 0.0, 0.05, 35, 1), 30_000, 50_000, 0.25, 0.1, 12, 2)
    assert [round(burst.centre, 2) for burst in bursts(samples)] == [-0.3, 0.0, 0.25]


def test_a_box_does_not_grow_from_its_sidelobes_into_a_lasting_neighbour():
    samples = add(noise(3), 0, LENGTH, 0.3, 0.06, 24)
    samples[50_000:58_000] += 10 * np.random.default_rng(3).choice([-1, 1], 500).repeat(16)
    lasting, keyed = bursts(samples)
    assert (lasting.width, lasting.length) == pytest.approx((0.06, LENGTH), rel=0.15)
    assert (keyed.start, keyed.stop) == pytest.approx((50_000, 58_000), abs=100)


def test_weak_repeats_beside_a_far_stronger_signal_are_all_found():
    samples, starts = add(noise(3), 0, LENGTH, -0.3, 0.1, 35), range(5000, 120_000, 12_000)
    for start in starts:
        add(samples, start, 4000, 0.1, 0.05, 12, start)
    assert [burst.start for burst in bursts(samples)[1:]] == pytest.approx(list(starts), abs=300)


def test_an_image_goes_but_a_signal_at_the_mirrored_place_stays():
    strong = add(np.zeros(LENGTH, complex), 20_000, 80_000, 0.25, 0.1, 40)
    assert len(bursts(noise(4) + strong + 0.03 * strong.conj())) == 1
    assert len(bursts(add(noise(4) + strong, 40_000, 10_000, -0.25, 0.02, 28, 1))) == 2


def test_pulses_that_a_row_would_dilute_are_timed():
    samples, starts = noise(5), np.arange(3000, LENGTH - 100, 9000)
    for start in starts:
        samples[start : start + 4] += 4
    pulses = np.concatenate([burst.pulses for burst in bursts(samples)])
    np.testing.assert_allclose(pulses[:, 0], starts, atol=5)


def test_endless_impulses_are_one_burst_and_hide_no_other():
    samples, rng = add(noise(6), 30_000, 40_000, 0.2, 0.03, 15), np.random.default_rng(6)
    for start in np.cumsum(rng.integers(200, 400, LENGTH // 400)):
        samples[start : start + 8] += 4 * noise(start, 8)
    found = sorted(bursts(samples), key=lambda burst: burst.width)
    assert [burst.width > 0.5 for burst in found] == [False, True]
    assert (found[0].start, found[0].stop) == pytest.approx((30_000, 70_000), abs=1500)


def test_the_tones_of_wide_fsk_are_one_burst():
    samples, tones = noise(7), np.random.default_rng(7).choice([-0.1, 0.1], 200).repeat(250)
    samples[40_000:90_000] += 3 * np.exp(2j * np.pi * tones.cumsum())
    (found,) = bursts(samples)
    assert (found.low, found.high) == pytest.approx((-0.1, 0.1), abs=0.02)


def test_the_lines_of_a_fast_pulse_train_are_one_burst():
    samples = noise(8)
    samples[30_000:90_000] += 8 * np.tile(np.arange(30) < 3, 2000)
    (found,) = bursts(samples)
    assert (found.start, found.stop) == pytest.approx((30_000, 90_000), abs=1000)


def test_repeats_of_a_link_are_not_taken_for_a_pulse_train():
    link = Emitter("QAM16", duration_s=1e-3, every_s=5e-3, inband_snr_db=28, params={"symbol_rate_hz": 100e3})
    scene = Scene([link], 1e6, 0.1)
    starts = [burst.start / 1e6 for burst in detect(scene.signal).bursts]
    assert starts == pytest.approx([burst["start_s"] for burst in scene.truth], abs=1e-4)


def test_a_long_recording_is_read_in_blocks_and_joined_across_them():
    class Watched(StoredSamples):
        most = 0

        def __len__(self):
            return len(samples)

        def __getitem__(self, index):
            self.most = max(self.most, len(samples[index]))
            return samples[index]

    samples = add(noise(9, 1 << 22), 900_000, 1 << 21, 0.1, 0.02, 15).astype(np.complex64)
    (found,) = detect(Signal(source := Watched(), 1e6)).bursts
    assert (found.start, found.length) == pytest.approx((900_000, 1 << 21), abs=500)
    assert source.most < 1.1 * 2**20


def test_a_noiseless_burst_between_zeros():
    (found,) = bursts(add(np.zeros(LENGTH, complex), 40_000, 30_000, 0.1, 0.1, 0))
    assert (found.start, found.stop) == pytest.approx((40_000, 70_000), abs=500)


def test_limits_are_named(monkeypatch):
    with pytest.raises(PredError, match="too few"):
        bursts(noise(0, 8))
    with pytest.raises(PredError, match="every sample is zero"):
        bursts(np.zeros(1000))
    monkeypatch.setattr(detection, "MAX_PIECES", 0)
    with pytest.raises(PredError, match="--duration"):
        bursts(add(noise(0), 1000, 9000, 0, 0.1, 20))
