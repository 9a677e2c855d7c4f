"""The oracle is the train that each test builds for itself, without the simulator."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from pred_signals import Signal, load
from pred_signals.measure.pulses import measure_pulses
from pred_signals.measure.segment import measure_segment
from pred_signals.signal import StoredSamples

LENGTH, WIDTH, PERIOD, COUNT, DELAY = 5000, 156, 613, 6, 420
STARTS = DELAY + PERIOD * np.arange(COUNT)
TIME = np.arange(WIDTH)
PULSES = {
    "plain": np.ones(WIDTH),
    "chirp": np.exp(1j * np.pi * 0.15 * (TIME - WIDTH / 2) ** 2 / WIDTH),
    "barker": np.repeat([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1], WIDTH // 13),
    "random code": np.repeat(1j ** np.random.default_rng(5).integers(4, size=WIDTH // 6), 6),
    "bent chirp": np.exp(30j * np.cos(np.pi * TIME / WIDTH)),
}


def noise(length=LENGTH, seed=0):
    return np.random.default_rng(seed).normal(size=(length, 2)) @ [1, 1j] / 2**0.5


def train(pulse, snr_db, starts=STARTS, length=LENGTH):
    samples = np.zeros(length, complex)
    samples[starts[:, None] + np.arange(len(pulse))] = pulse * 10 ** (snr_db / 20)
    return samples * np.exp(0.83j * np.arange(length))


def qpsk(snr_db, start, stop, length=LENGTH):
    samples = np.zeros(length, complex)
    samples[start:stop] = np.repeat(1j ** np.random.default_rng(1).integers(4, size=length), 8)[: stop - start]
    return samples * 10 ** (snr_db / 20) * np.exp(-1.2j * np.arange(length))


def timing(samples):
    measured = measure_pulses(Signal(samples, 1e6))
    return [measured[f"{name}_share"] * len(samples) for name in ("width", "period", "delay")], measured["count"]


def extent(measured, length=LENGTH):
    return measured["start_share"] * length, measured["end_share"] * length


@pytest.mark.parametrize("snr_db", [2, 10, 40])
@pytest.mark.parametrize("name", PULSES)
def test_any_pulse_is_measured(name, snr_db):
    assert timing(train(PULSES[name], snr_db) + noise()) == (pytest.approx([WIDTH, PERIOD, DELAY], abs=5), COUNT)


@pytest.mark.parametrize("name", ["plain", "chirp", "barker"])
def test_pulses_far_below_the_noise_are_measured(name):
    assert timing(train(PULSES[name], -7) + noise()) == (pytest.approx([WIDTH, PERIOD, DELAY], abs=10), COUNT)


@pytest.mark.parametrize("snr_db", [0, 20])
def test_jittered_pulses_with_soft_edges_and_phases_of_their_own(snr_db):
    rng = np.random.default_rng(2)
    starts = STARTS + np.array([0, 50, -40, 25, -55, 0])
    samples = np.zeros(LENGTH, complex)
    for start in starts:
        samples[start : start + WIDTH] = np.exp(2j * np.pi * rng.random()) * 10 ** (snr_db / 20)
    soft = ndimage.uniform_filter1d(samples, 15) * np.exp(0.4j * np.arange(LENGTH))
    assert timing(soft + noise()) == (pytest.approx([WIDTH, PERIOD, DELAY], abs=10), COUNT)


def test_a_spike_and_a_spur_stronger_than_the_pulses_change_nothing():
    faults = 4 + 2 * np.exp(-2.1j * np.arange(LENGTH))
    samples = train(PULSES["chirp"], 0) + noise() + faults
    assert timing(samples) == (pytest.approx([WIDTH, PERIOD, DELAY], abs=5), COUNT)
    assert extent(measure_segment(Signal(samples, 1))) == pytest.approx((DELAY, STARTS[-1] + WIDTH), abs=40)


@pytest.mark.parametrize("count", [1, 40])
def test_one_pulse_and_many(count):
    samples = train(np.ones(30), 15, 700 + 100 * np.arange(count)) + noise()
    assert timing(samples) == (pytest.approx([30, 100 * (count > 1), 700], abs=2), count)


def test_the_score_tells_a_weak_train_from_noise():
    scores = [measure_pulses(Signal(noise(seed=seed), 1))["score"] for seed in range(8)]
    assert max(scores) < 0 < measure_pulses(Signal(train(PULSES["chirp"], -7) + noise(), 1))["score"]


def test_a_faded_last_pulse_puts_the_count_in_doubt():
    samples = train(PULSES["chirp"], -3)
    sure = measure_pulses(Signal(samples + noise(), 1))
    samples[STARTS[-1] :] *= 0.42
    unsure = measure_pulses(Signal(samples + noise(), 1))
    assert {unsure["count"], unsure["other_count"]} == {COUNT - 1, COUNT}
    assert unsure["count_odds"] < sure["count_odds"]


@pytest.mark.parametrize("snr_db", [-3, 25])
def test_a_segment_runs_from_the_first_signal_to_the_last(snr_db):
    radar, link = train(PULSES["chirp"], snr_db), qpsk(snr_db, 2500, 4500)
    for samples, truth in ((radar, (DELAY, STARTS[-1] + WIDTH)), (link, (2500, 4500)), (radar + link, (DELAY, 4500))):
        assert extent(measure_segment(Signal(samples + noise(), 1))) == pytest.approx(truth, abs=80)


def test_the_evidence_tells_the_kinds_apart():
    radar, link = train(PULSES["chirp"], 8), qpsk(8, 1000, 4500)
    for samples, has_radar, has_link in ((radar, 1, 0), (link, 0, 1), (radar + link, 1, 1), (0, 0, 0)):
        measured = measure_segment(Signal(samples + noise(), 1))
        assert (measured["pulses_score"] > 1, measured["others_score"] > 1.2) == (has_radar, has_link)


def test_a_signal_that_never_stops_fills_the_scene():
    assert extent(measure_segment(Signal(qpsk(15, 0, LENGTH) + train(PULSES["plain"], 15) + noise(), 1))) == (0, LENGTH)


@pytest.mark.parametrize("measure", [measure_pulses, measure_segment])
def test_gain_and_phase_change_nothing(measure):
    samples = train(PULSES["barker"], -2) + noise()
    plain = measure(Signal(samples, 1))
    for gain in (1e-20j, 3e15 * np.exp(1j)):
        assert measure(Signal(samples * gain, 1)) == pytest.approx(plain, abs=0.01)


@given(st.integers(1, 700), st.sampled_from([0, 1e-3, 1]), st.integers(1, 90), st.integers(0, 90))
def test_any_signal_gives_the_same_finite_names(length, floor, period, width):
    signal = Signal((np.arange(length) % period < width) + floor * noise(length), 1)
    for measure, count in ((measure_pulses, 36), (measure_segment, 88)):
        measured = measure(signal)
        assert len(measured) == count
        assert np.isfinite(list(measured.values())).all()
        assert all(0 <= value <= 1 for name, value in measured.items() if name.endswith("_share"))


class Huge(StoredSamples):
    """Five pulses in 10 GB."""

    read = 0

    def __len__(self):
        return 1_250_000_000

    def __getitem__(self, index):
        self.read += index.stop - index.start
        on = 0.1 < index.start / len(self) < 0.85 and (index.start / len(self) - 0.1) % 0.15 < 0.05
        return (noise(index.stop - index.start, index.start) + 10 * on * np.exp(1j * np.arange(2048))).astype("F")


def test_a_huge_recording_is_only_sampled():
    source = Huge()
    measured = measure_pulses(Signal(source, 1e6))
    shares = [measured[f"{name}_share"] for name in ("width", "period", "delay")]
    assert (shares, measured["count"]) == (pytest.approx([0.05, 0.15, 0.1], abs=0.002), 5)
    assert extent(measure_segment(Signal(source, 1e6)), 1) == pytest.approx((0.1, 0.75), abs=0.01)
    assert source.read < 5e6


def test_recorded_packets_are_no_credible_train(shared):
    index = json.loads((shared / "captures" / "index.json").read_text())
    packets = [each for each in index if each["protocol"] in ("mode-s", "lte", "ble", "zigbee", "lora")]
    for each in packets:
        signal = load(shared / "captures" / each["file"], sample_rate=each["sample_rate"])
        assert measure_segment(signal)["pulses_searched"] == -1, each["file"]
    assert packets
