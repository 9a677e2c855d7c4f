"""The blind filters and the diagnosis. The oracle is the wanted signal, known before the interferer was added."""

import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal as oracle

from pred_signals import PredError, Signal, load
from pred_signals.dsp import phasor, power, shift, unit_power, wander, white_noise
from pred_signals.files.recording import LazySamples
from pred_signals.filters.blanking import blank_pulses
from pred_signals.filters.excision import excise_frequency, excise_time_frequency
from pred_signals.filters.frames import analyse, synthesise
from pred_signals.filters.mitigating import mitigate
from pred_signals.filters.notch import notch
from pred_signals.hooks import waveforms
from pred_signals.impairments import add_noise, band_limit, random_channel, random_receiver, roll_off
from pred_signals.waveforms import MODULATIONS

FILTERS = notch, excise_frequency, excise_time_frequency, blank_pulses
N = 50_000


def sinr_db(samples, wanted):
    (gain,), (error,), *_ = np.linalg.lstsq(wanted[:, None].astype(complex), samples.astype(complex))
    return 10 * np.log10(abs(gain) ** 2 * power(wanted).sum(dtype=float) / error)


def qpsk(rng, n):
    return waveforms["QPSK"](rng, 1, n, symbol_rate_hz=1 / rng.choice([2, 4, 5.3, 8, 16]))[0]


def tone(rng, n):
    return phasor(np.arange(n) * rng.uniform(-0.1, 0.1) + rng.random())


def drifting(rng, n):
    return tone(rng, n) * phasor(np.cumsum(wander(rng, n, 3)) * 1e-4)


def pulses(rng, n):
    width = rng.choice([1, 10, 100, 500])
    on = (np.arange(n) + rng.integers(20 * width)) % (20 * width) < width
    return on * (white_noise(rng, n) if rng.random() < 0.5 else tone(rng, n))


def sweep(rng, n):
    return phasor(np.cumsum(0.35 * oracle.sawtooth(np.arange(n) * 2 * np.pi / 10_000, rng.choice([0, 0.5, 1]))))


def hopping(rng, n):
    return phasor(np.cumsum(np.repeat(rng.uniform(-0.35, 0.35, n // 2000 + 1), 2000)[:n]))


def narrowband(rng, n):
    return shift(waveforms["QPSK"](rng, 1, n, symbol_rate_hz=0.008, pulse="rrc")[0], rng.uniform(-0.02, 0.02))


def scene(seed, *interferers, n=N):
    """QPSK at 20 dB SNR, under interferers that are each 20 dB above it."""
    rng = np.random.default_rng(seed)
    wanted = qpsk(rng, n)
    return add_noise(rng, wanted, 20) + sum(10 * unit_power(make(rng, n)) for make in interferers), wanted


def gain_db(result, samples, wanted):
    return sinr_db(result.signal.samples, wanted) - sinr_db(samples, wanted)


@given(st.integers(1, 3000), st.sampled_from([32, 256]))
def test_frames_can_be_undone(n, window):
    samples = white_noise(np.random.default_rng(n), n)
    assert np.allclose(synthesise(analyse(samples, window), n), samples, atol=1e-5)


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 5000), st.sampled_from(FILTERS), st.sampled_from([0, 1]), st.sampled_from([0, 10]))
def test_filters_keep_length_and_type_and_leave_their_input(n, apply, noise, level):
    rng = np.random.default_rng(n)
    samples = noise * white_noise(rng, n) + level * tone(rng, n)
    before = samples.copy()
    result = apply(samples)
    assert (result.shape, result.dtype) == ((n,), np.complex64)
    assert np.isfinite(result).all()
    assert np.array_equal(samples, before)


@pytest.mark.parametrize(
    ("interferer", "kind", "least_db"),
    [
        (tone, "tone", 33),
        (pulses, "pulsed", 30),
        (sweep, "sweep", 28),
        (drifting, "tone", 28),
        (hopping, "hopping", 28),
        (narrowband, "narrowband", 20),
    ],
)
def test_each_interferer_is_named_and_removed_at_the_same_scale(interferer, kind, least_db):
    for seed in range(8):
        samples, wanted = scene(seed, interferer)
        result = mitigate(Signal(samples, 1e6))
        assert [source.kind for source in result.interference] == [kind]
        assert gain_db(result, samples, wanted) > least_db
        assert np.vdot(wanted, result.signal.samples) / N == pytest.approx(1, abs=0.35 if kind == "narrowband" else 0.1)


@pytest.mark.parametrize("interferers", [(tone, tone, tone), (tone, pulses), (tone, sweep)])
def test_several_at_once(interferers):
    for seed in range(4):
        samples, wanted = scene(seed, *interferers)
        assert gain_db(mitigate(Signal(samples, 1e6)), samples, wanted) > 30


def test_a_tone_in_part_of_the_file_is_placed_and_the_rest_is_untouched():
    samples, wanted = scene(0, n=400_000)
    jammed = samples.copy()
    jammed[100_000:300_000] += 10 * phasor(np.arange(200_000) * 0.0123)
    result = mitigate(Signal(jammed, 1e6))
    (source,) = result.interference
    assert (source.start_s, source.duration_s) == pytest.approx((0.1, 0.2), abs=1e-5)
    assert (source.offset_hz, source.ratio_db) == pytest.approx((12_300, 20), rel=0.01)
    assert sinr_db(result.signal.samples, wanted) > 19.5
    assert np.array_equal(result.signal.read(0, 99_990), jammed[:99_990])


def test_a_tone_that_is_proved_over_a_late_burst_is_removed_throughout():
    rng, n = np.random.default_rng(0), 600_000
    clean = add_noise(rng, qpsk(rng, n) * (np.arange(n) > n - 50_000), 20)
    assert power(mitigate(Signal(clean + 10 * tone(rng, n), 1e6)).signal.samples - clean).mean() < 1e-3


@pytest.mark.parametrize("interferer", [tone, sweep])
def test_blocks_leave_no_seams_however_they_are_read(interferer):
    samples, wanted = scene(1, interferer, n=300_000)
    result = mitigate(Signal(samples, 1e6)).signal
    pieces = np.concatenate(list(result.blocks(33_333)))
    assert np.array_equal(pieces, result.samples)
    whole = {tone: notch, sweep: excise_time_frequency}[interferer](samples)
    for seam in (100_000, 200_000):
        near = slice(seam - 5000, seam + 5000)
        assert power(pieces - wanted)[near].mean() < 1.3 * power(whole - wanted)[near].mean()


def test_memory_does_not_grow_with_length():
    samples, _ = scene(0, lambda rng, n: phasor(np.arange(n) / 64), n=1 << 16)

    def peak(length):
        signal = Signal(LazySamples(length, lambda start, stop: samples[np.arange(start, stop) % len(samples)]), 1e6)
        tracemalloc.start()
        result = mitigate(signal)
        assert max(power(block).mean() for block in result.signal.blocks(1 << 17)) < 1.1
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(16 << 20) < 1.1 * peak(5 << 20)


@pytest.mark.parametrize("gain", [1e-30, 1e30])
def test_the_gain_of_the_recording_does_not_matter(gain):
    samples, _ = scene(0, tone, pulses)
    scaled, plain = (mitigate(Signal(samples * level, 1e6)).signal.samples for level in (gain, 1))
    assert power(scaled / gain - plain).mean() < 1e-4


@pytest.mark.parametrize("name", [*MODULATIONS, "radar", "noise"])
def test_clean_waveforms_stay_as_they_are(name):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        samples, truth = waveforms[name](rng, 1, 20_000)
        if seed % 2:
            samples = random_receiver(rng, random_channel(rng, samples, truth["bandwidth_hz"]), rng.uniform(10, 40))
        else:
            samples = add_noise(rng, shift(samples, rng.uniform(-0.1, 0.1)), rng.uniform(10, 40))
        signal = Signal(samples, 1e6)
        assert mitigate(signal).signal is signal


@pytest.mark.parametrize("interferer", [tone, pulses, sweep])
def test_what_has_only_filtered_noise_beneath_is_left_with_a_hint(interferer):
    rng = np.random.default_rng(0)
    result = mitigate(Signal(roll_off(add_noise(rng, interferer(rng, N), 25), 0.3, 12), 1e6))
    assert not result.actions
    assert "--action" in result.summary


def test_barrage_is_left_with_the_reason():
    result = mitigate(Signal(scene(0, white_noise)[0], 1e6))
    assert not result.actions
    assert "No filter can help" in result.summary


def test_keep_protects_a_carrier():
    rng = np.random.default_rng(0)
    wanted = phasor(np.arange(N) * 0.1003)
    signal = Signal(add_noise(rng, wanted, 30) + 3 * phasor(np.arange(N) * -0.2), 1e6)
    assert not mitigate(signal).actions
    assert power(mitigate(signal, "notch").signal.samples).mean() < 0.01
    for action in (None, "notch"):
        assert sinr_db(mitigate(signal, action, keep=[(95e3, 105e3)]).signal.samples, wanted) > 25


@pytest.mark.parametrize("band", [(2e6, 3e6), (5, 5), (0, float("nan"))])
def test_a_band_that_cannot_be_kept_is_refused(band):
    with pytest.raises(PredError, match="band to keep"):
        mitigate(Signal(np.ones(4096), 1e6), keep=[band])


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 6000), st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 1e-9, 1j])), max_size=4))
def test_degenerate_recordings_pass(n, steps):
    samples = np.zeros(n, np.complex64)
    for place, level in steps:
        samples[int(place * n) :] = level
    for action in (None, "notch", "time-frequency-excision"):
        result = mitigate(Signal(samples, 1e6), action)
        assert result.summary
        assert np.isfinite(result.signal.samples).sum() == n


@pytest.fixture(scope="module")
def clean_captures(shared):
    index = json.loads((shared / "captures/index.json").read_text())
    return {e["file"]: load(shared / "captures" / e["file"], e["sample_rate"]) for e in index if e["clean"]}


def test_clean_captures_and_their_crops_stay_as_they_are(clean_captures):
    rng = np.random.default_rng(0)
    assert len(clean_captures) > 10
    for name, signal in clean_captures.items():
        assert mitigate(signal).signal is signal, name
        for _ in range(4):
            start = rng.integers(len(signal) // 2)
            crop = shift(signal.read(start, start + rng.integers(3000, 100_000)), rng.uniform(-0.2, 0.2))
            assert not mitigate(Signal(crop, signal.sample_rate)).actions, name


@pytest.mark.parametrize("interferer", [tone, sweep])
def test_interferers_come_off_real_captures(clean_captures, interferer):
    for name, signal in clean_captures.items():
        wanted = unit_power(signal.read(0, 120_000))
        samples = wanted + 10 * interferer(np.random.default_rng(0), len(wanted))
        assert gain_db(mitigate(Signal(samples, signal.sample_rate)), samples, wanted) > 28, name


def speech(rng, n):
    """An upper sideband up to 0.03 cycles a sample, mostly in a formant, whose loudness swells and fades."""
    voice = band_limit(white_noise(rng, n), 0.003, 0.03) + 3 * band_limit(white_noise(rng, n), 0.012, 0.016)
    return unit_power(voice * np.exp(wander(rng, n, 40)))


@pytest.mark.parametrize("seed", range(10))
def test_the_carrier_of_a_sideband_stays_and_a_tone_beside_it_goes(seed):
    rng = np.random.default_rng(seed)
    voice = add_noise(rng, shift(speech(rng, N), 0.05), 25)
    carrier, other = (10 * phasor(np.arange(N) * frequency) for frequency in (0.05, -0.05))
    assert not mitigate(Signal(voice + carrier, 1e6)).actions
    assert mitigate(Signal(voice + other, 1e6)).actions == ["notch"]


def test_a_spur_beneath_wanted_chirps_is_no_second_signal():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        samples = add_noise(rng, waveforms["CSS"](rng, 1, 32_768)[0], 40) + rng.uniform(0.03, 0.2)
        assert not mitigate(Signal(samples, 1e6)).actions
