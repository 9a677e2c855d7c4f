"""The oracles are the faults that a simulated device was given, and other people's recordings of one radio."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_signals import Signal, focus, load, simulate
from pred_signals.dsp import shift
from pred_signals.hardware import Channel, Device, Receiver
from pred_signals.measure.fingerprint import NAMES, Fingerprint, Mark, measure_fingerprint, read_fingerprint
from pred_signals.measure.fingerprint.matching import chances, evidence
from pred_signals.scenes import capture
from pred_signals.signal import StoredSamples
from pred_signals.tuning import excerpt

CENTRE_HZ = 2.44e9
DEVICE = Device(
    crystal_ppm=12, gain_db=0.4, skew_degrees=-2, leakage=0.05j, backoff_db=10, linewidth_hz=5,
    rise_s=4e-6, pull_hz=15e3, settle_s=25e-6,
)  # fmt: skip
RECEIVER = Receiver(gain_db=-0.4, skew_degrees=3, dc=0.5)
WAVEFORMS = {
    "QPSK": (2e6, {"pulse": "rrc"}),
    "8PSK": (2e6, {"pulse": "rectangular", "symbol_rate_hz": 450e3}),
    "QAM16": (5e6, {}),
    "zigbee": (8e6, {}),
    "ble": (8e6, {"payload": bytes(range(37))}),
    "CPFSK": (1e6, {"index": 2.3, "symbol_rate_hz": 40e3}),
    "wifi-ag": (20e6, {"rate_mbps": 12, "payload": bytes(range(200))}),
}


def heard(kind, device=DEVICE, seed=1, channel=3):
    rate, params = WAVEFORMS.get(kind, (1e6, {}))
    place = {"device": device, "channel": channel, "receiver": RECEIVER, "center_frequency": CENTRE_HZ}
    made = capture(kind, 4096, sample_rate=rate, snr_db=25, seed=seed, params=params, **place).signal
    return Signal(made.samples, rate, CENTRE_HZ)


def read(signal):
    return read_fingerprint(signal, focus(signal))


@pytest.mark.parametrize("kind", WAVEFORMS)
def test_the_carrier_and_the_modulators_faults_are_measured_back(kind):
    sent = DEVICE.on_day(0)
    error = 10 ** (sent.gain_db / 20) * np.exp(1j * np.radians(sent.skew_degrees))
    image, leakage = (1 - error) / (1 + error), 2 * sent.leakage / (1 + error)
    readings = [read(heard(kind, seed=seed)).marks for seed in range(3)]
    marks = {name: sorted(marks[name] for marks in readings)[1] for name in ("carrier", "leakage", "image", "twist")}
    assert marks["carrier"].value == pytest.approx(sent.crystal_ppm * 2440, abs=800)
    assert marks["leakage"].value == pytest.approx(abs(leakage), rel=0.25)
    assert marks["image"].value == pytest.approx(abs(image), rel=0.3)
    assert abs(np.angle(np.exp(1j * marks["twist"].value) * image / leakage**2)) < 0.45


@pytest.mark.parametrize("kind", ["QPSK", "zigbee", "wifi-ag"])
def test_the_receivers_faults_are_not_taken_for_the_transmitters(kind):
    marks = read(heard(kind, Device(crystal_ppm=12))).marks
    assert marks["leakage"].value < 0.006 and marks["image"].value < 0.007


def test_the_turn_on_is_measured_back_but_not_made_up_for_a_crop():
    sent, signal = DEVICE.on_day(0), heard("zigbee")
    marks = read(signal).marks
    assert marks["swing"].value == pytest.approx(sent.pull_hz * sent.settle_s, rel=0.2)
    assert math.exp(marks["settle"].value) == pytest.approx(sent.settle_s, rel=0.3)
    assert math.exp(marks["rise"].value) == pytest.approx(sent.rise_s, rel=0.4)
    late = read(Signal(signal.samples[2200:], signal.sample_rate, CENTRE_HZ)).marks
    assert "carrier" in late and not {"rise", "swing", "settle"} & set(late)


@pytest.mark.parametrize("kind", ["QAM16", "wifi-ag"])
def test_a_harder_driven_amplifier_shows_more_compression(kind):
    soft, hard = (read(heard(kind, replace(DEVICE, backoff_db=db))).marks["compression"].value for db in (12, 5))
    assert abs(soft) < 0.012 and 0.03 < hard < 0.1


@pytest.mark.parametrize("kind", ["OOK", "CW", "AM-DSB", "BPSK", "GFSK", "OQPSK"])
def test_the_carrier_of_other_waveforms(kind):
    assert read(heard(kind)).crystal_ppm.value == pytest.approx(DEVICE.on_day(0).crystal_ppm, abs=0.5)


@pytest.mark.parametrize("kind", ["zigbee", "BPSK"])
def test_a_strong_echo_seldom_hides_the_carrier(kind):
    place = {"device": DEVICE, "center_frequency": CENTRE_HZ, "sample_rate": 4e6}
    made = [capture(kind, 4096, channel=Channel(n, 4e-7, 0.6), seed=n, **place).signal for n in range(30)]
    found = [read(signal).marks["carrier"].value / 2440 for signal in made]
    assert np.isclose(found, DEVICE.on_day(0).crystal_ppm, atol=1).sum() >= 25


def test_wifi_is_read_whole_where_focus_kept_a_part():
    signal = heard("wifi-ag")
    fingerprint = read_fingerprint(signal, focus(signal, offset_hz=5e6, bandwidth_hz=2e6))
    assert fingerprint.crystal_ppm.value == pytest.approx(DEVICE.on_day(0).crystal_ppm, abs=0.5)


@pytest.mark.parametrize("kind", ["QAM16", "zigbee", "wifi-ag"])
def test_gain_and_phase_change_nothing_but_the_rounding(kind):
    signal = heard(kind)
    scaled = Signal(signal.samples * 1e-6 * np.exp(1j), signal.sample_rate, CENTRE_HZ)
    assert measure_fingerprint(scaled, focus(scaled)) == pytest.approx(
        measure_fingerprint(signal, focus(signal)), abs=0.1
    )


@given(
    kind=st.sampled_from(["noise", "QPSK", "CPFSK", "OFDM", "OOK", "radar", "CW", "WBFM"]),
    n_samples=st.sampled_from([64, 200, 1000, 3000]),
    snr_db=st.sampled_from([-10, 10, math.inf]),
    seed=st.integers(0, 1000),
)
def test_any_signal_gives_the_same_names_and_small_numbers(kind, n_samples, snr_db, seed):
    signal = simulate(kind, n_samples=n_samples, snr_db=snr_db, seed=seed, impaired=True)
    row = measure_fingerprint(signal, focus(signal))
    assert tuple(row) == NAMES and all(abs(value) <= 5 for value in row.values())


@pytest.mark.parametrize("samples", [np.zeros(16), np.zeros(999), np.eye(1, 999)[0], simulate("noise").samples])
def test_nothing_has_no_marks(samples):
    signal = Signal(samples, 1e6)
    assert read_fingerprint(signal, [signal]) == Fingerprint("none", {}, None)


def test_little_of_a_long_recording_is_read():
    short, counts = heard("QPSK"), []

    class Endless(StoredSamples):
        def __len__(self):
            return 1 << 40

        def __getitem__(self, index):
            counts.append(index.stop - index.start)
            return short.samples.take(np.arange(index.start, index.stop), mode="wrap")

    assert read_fingerprint(Signal(Endless(), short.sample_rate, CENTRE_HZ), focus(short)).family == "linear"
    assert sum(counts) < 20_000


def test_a_device_matches_itself_in_another_waveform_and_not_its_twin_in_frequency():
    known = {"ours": [read(heard("QPSK", seed=seed)) for seed in range(3)]}
    twin = replace(DEVICE, leakage=0.02, gain_db=0.2, skew_degrees=1)
    assert chances(read(heard("zigbee", channel=8)), known)["ours"] > 0.95
    assert chances(read(heard("QPSK", twin, channel=8)), known)["ours"] < 0.05


def carrier(offset_hz, centre_hz):
    return Fingerprint("keyed", {"carrier": Mark(offset_hz, 10)}, centre_hz)


@pytest.mark.parametrize(
    ("offset_hz", "centre_hz", "is_same"),
    [
        (24_050, 2405e6, True),
        (-1_475_950, 2406.5e6, True),  # the receiver was tuned elsewhere
        (24_800, 2480e6, True),  # the same crystal on another channel
        (9_150, 915e6, True),
        (2_024_100, 2408e6, True),  # on another channel, and off the centre
        (24_050, None, True),
        (24_050, 915e6, False),
        (24_050, 2405.04e6, False),
        (-24_050, 2405e6, False),
    ],
)
def test_carriers_are_compared_across_centre_frequencies(offset_hz, centre_hz, is_same):
    log_ratio = evidence(carrier(offset_hz, centre_hz), [carrier(24_050, 2405e6)])["crystal"]
    assert log_ratio > -0.1 if is_same else log_ratio < -2


def test_a_carrier_alone_names_a_transmitter_on_its_own_channel_only():
    known = {f"{megahertz}.3 MHz": [carrier(300e3, megahertz * 1e6)] for megahertz in range(400, 430)}
    known["ours"] = [carrier(4340, 434e6)]
    assert chances(carrier(4400, 434e6), known)["ours"] > 0.7
    assert chances(carrier(9150, 915e6), known)["ours"] < 0.5


def test_a_resonator_that_wandered_while_enrolled_may_wander_later():
    steady, wandering = ([carrier(step * n, 433.92e6) for n in range(-2, 3)] for step in (50, 3000))
    later = carrier(4000, 433.92e6)
    assert evidence(later, steady)["crystal"] < -2 and evidence(later, wandering)["crystal"] > 1


def test_one_real_wifi_card_reads_the_same_at_two_data_rates(shared):
    slow, fast = (load(shared / "captures" / name, sample_rate=20e6) for name in ("c02.cs16", "c04.cs16"))
    one, other = read(slow).marks, read(fast).marks
    assert one["carrier"].value == pytest.approx(other["carrier"].value, abs=1000)
    assert one["image"].value == pytest.approx(other["image"].value, abs=0.002)


def test_a_real_fsk_carrier_is_steady_and_follows_a_shift(shared):
    signal = load(shared / "captures" / "c27.cs16", sample_rate=1e6)
    early, late = (excerpt(signal, share * len(signal), len(signal) / 4) for share in (0.375, 0.625))
    moved = Signal(shift(late.samples, 0.1), 1e6)
    assert read(moved).marks["carrier"].value - read(early).marks["carrier"].value == pytest.approx(100e3, abs=100)
