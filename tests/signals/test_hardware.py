"""Each fault of a device, channel and receiver is measured back from a capture."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_signals.hardware import Channel, Device, Receiver, reclock
from pred_signals.scenes import capture

numbers = st.integers(0, 10**6)
RATE, N = 10e6, 1 << 14
TONE = np.exp(2j * np.pi * np.arange(N) / 16).astype(np.complex64)


def only(number, *faults):
    return Device(**{name: getattr(Device.numbered(number), name) for name in faults})


def sent(device, samples, bursts=((0, N),), seed=0):
    return device.transmit(np.random.default_rng(seed), samples, RATE, np.array(bursts)).astype(complex)


def image_fit(samples):
    """The Q branch's gain in dB and its skew in degrees, from TONE's line and its mirror."""
    line, mirror = np.vdot(TONE, samples), np.vdot(TONE.conj(), samples)
    error = (line - mirror) / (line + mirror)
    return 20 * np.log10(abs(error)), np.degrees(np.angle(error))


def test_spreads_are_the_documented_ones():
    devices = [Device.numbered(number) for number in range(300)]
    days = [device.on_day(3) for device in devices]
    receivers = [Receiver.numbered(number) for number in range(300)]
    for parts, ppm in ((devices, 20), (days, 20), (receivers, 1)):
        for name, limit in {"crystal_ppm": ppm, "gain_db": 0.5, "skew_degrees": 3}.items():
            values = [getattr(part, name) for part in parts]
            assert -limit <= min(values) < -0.9 * limit < 0.9 * limit < max(values) <= limit
    drift = [day.crystal_ppm - device.crystal_ppm for day, device in zip(days, devices, strict=True)]
    assert np.std(drift) == pytest.approx(1, abs=0.15)
    assert devices[0].on_day(3) == days[0] != devices[0].on_day(4)


@given(numbers, st.integers(0, 999), numbers)
def test_the_carrier_is_off_by_both_crystals(device, day, receiver):
    scene = capture("CW", N, device=device, day=day, channel=1, receiver=receiver, snr_db=30, center_frequency=2.4e9)
    spectrum = np.abs(np.fft.fft(scene.signal.samples, 8 * N))
    measured = np.fft.fftfreq(8 * N, 1e-6)[spectrum.argmax()]
    ppm = Device.numbered(device).on_day(day).crystal_ppm - Receiver.numbered(receiver).crystal_ppm
    assert measured == pytest.approx(ppm * 2400, abs=150)  # a line is up to 100 Hz wide
    assert scene.truth[0]["offset_hz"] == pytest.approx(ppm * 2400)
    assert scene.truth[0]["device"] == f"device-{device}"


@given(st.floats(-25, 25), st.floats(-0.4, 0.4))
def test_reclock_matches_a_tone_at_the_faster_clock(ppm, frequency):
    time = np.arange(100_000)
    moved = reclock(np.exp(2j * np.pi * frequency * time).astype(np.complex64), ppm)
    error = moved - np.exp(2j * np.pi * frequency * time * (1 + ppm * 1e-6))
    assert np.abs(error[100:-100]).max() < 0.02


def test_the_crystal_moves_pulses_and_their_truth_alike():
    params = {"code": "plain", "pulse_width_s": 1e-4, "period_s": 0.1, "delay_s": 0.01}
    scene = capture("radar", 10**6, device=Device(crystal_ppm=20), snr_db=40, params=params)
    starts = np.flatnonzero(np.diff((np.abs(scene.signal.samples) > 0.5).astype(int)) == 1) + 1
    assert starts == pytest.approx(np.multiply(scene.truth[0]["pulse_starts_s"], 1e6), abs=1)
    assert 910_000 - starts[-1] == pytest.approx(0.91 * 20, abs=3)


@given(numbers)
def test_imbalance_and_leakage(number):
    device = only(number, "gain_db", "skew_degrees")
    assert image_fit(sent(device, TONE)) == pytest.approx((device.gain_db, device.skew_degrees), abs=1e-3)
    device, half = only(number, "leakage"), np.where(np.arange(N) < N // 2, TONE, 0)
    samples = sent(device, half, [(0, N // 2)])
    assert samples.sum() / np.vdot(half, samples) == pytest.approx(device.leakage, abs=1e-5)
    assert not samples[N // 2 :].any()


@given(numbers)
def test_compression_follows_rapp(number):
    device, ramp = only(number, "backoff_db"), np.linspace(0.01, 2, N).astype(np.complex64)
    gain = sent(device, ramp).real / ramp.real
    slope, intercept = np.polyfit(ramp.real**4, gain**-4, 1)
    assert 5 * np.log10(intercept / slope) == pytest.approx(device.backoff_db, abs=0.01)


@given(numbers)
def test_phase_noise_has_its_linewidth(number):
    device = only(number, "linewidth_hz")
    steps = np.diff(np.unwrap(np.angle(sent(device, np.ones(N, np.complex64), seed=number))))
    assert steps.var() * RATE / (2 * np.pi) == pytest.approx(device.linewidth_hz, rel=0.05)


@given(numbers)
def test_every_burst_turns_on_with_the_transient(number):
    device, keyed = only(number, "rise_s", "pull_hz", "settle_s"), np.arange(N) % 8000 < 7000
    samples = sent(device, keyed.astype(np.complex64), [(0, 7000), (8000, 15000), (16000, N)])
    for burst in (samples[:7000], samples[8000:15000]):
        assert np.argmax(np.abs(burst) > (1 - 1 / np.e) * abs(burst[-1])) == pytest.approx(device.rise_s * RATE, abs=1)
        pull_hz = np.diff(np.unwrap(np.angle(burst))) * RATE / (2 * np.pi)
        assert pull_hz[0] == pytest.approx(device.pull_hz, rel=0.03, abs=1)
        assert pull_hz[round(device.settle_s * RATE)] == pytest.approx(device.pull_hz / np.e, rel=0.04, abs=1)


@given(numbers)
def test_a_channel_is_the_same_filter_for_any_signal(number):
    channel, impulse = Channel.numbered(number), np.eye(1, 256, 64, np.complex64)[0]
    response = channel.carry(impulse, RATE)
    longer = channel.carry(np.pad(impulse, (100, 300)), RATE)[100:356]
    assert abs(np.vdot(response, longer)) == pytest.approx(1, abs=0.01)
    assert np.sum(np.abs(response[56 : 73 + math.ceil(channel.spread_s * RATE)]) ** 2) > 0.97
    assert not np.allclose(response, Channel.numbered(number + 1).carry(impulse, RATE), atol=1e-3)


@given(numbers)
def test_a_receiver_adds_its_image_and_its_spike(number):
    receiver = replace(Receiver.numbered(number), crystal_ppm=0)
    samples = capture("CW", N, receiver=receiver, offset_hz=1e6 / 16, snr_db=60).signal.samples
    plain = capture("CW", N, offset_hz=1e6 / 16, snr_db=60).signal.samples
    (_, error, dc), *_ = np.linalg.lstsq(np.stack([plain.real, 1j * plain.imag, np.full(N, 1e-3)], 1), samples)
    assert 20 * np.log10(abs(error)) == pytest.approx(receiver.gain_db, abs=1e-3)
    assert np.degrees(np.angle(error)) == pytest.approx(receiver.skew_degrees, abs=1e-3)
    assert dc == pytest.approx(receiver.dc, abs=1e-3)


@given(numbers, st.sampled_from(["QPSK", "BPSK", "OFDM", "GFSK"]), st.floats(0, 30))
def test_hardware_keeps_the_snr(number, kind, snr_db):
    options = {"device": number, "channel": number, "seed": number}
    wanted, noisy = (capture(kind, N, snr_db=snr, **options).signal.samples for snr in (math.inf, snr_db))
    assert 10 * np.log10(np.var(wanted) / np.var(noisy - wanted)) == pytest.approx(snr_db, abs=0.5)
