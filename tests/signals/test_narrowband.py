"""The narrowband protocols' truth, measured back from their samples and held against real recordings."""

import binascii
import json
import math
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from pred_signals.errors import PredError
from pred_signals.hooks import waveforms
from pred_signals.protocols import PROTOCOLS, ism_fsk, ism_ook
from pred_signals.protocols.bits import Crc, field, lfsr, numbers, to_bits, to_bytes
from pred_signals.simulation import simulate_with_truth
from pred_signals.waveforms import MODULATIONS

NAMES = ["dme", "mode-ac", "mode-s", "vor", "ais", "pocsag", "lora", "ism-ook", "ism-fsk"]
seeds = st.integers(0, 2**32)


def make(name, seed, rate, n_samples, **params):
    return waveforms[name](np.random.default_rng(seed), rate, n_samples, **params)


def first_frame(name, rate, **params):
    samples, truth = make(name, 0, rate, round(waveforms[name].default_duration_s * rate), **params)
    frame = truth["frames"][0]
    return samples[math.ceil(frame["start_s"] * rate) :][: round(frame["duration_s"] * rate)], frame


def frequency(samples, rate):
    return np.angle(samples[1:] * samples[:-1].conj()) * rate / (2 * np.pi)


@given(st.binary(max_size=300))
def test_crcs_agree_with_the_standard_library(data):
    crc32 = Crc(32, 0x04C11DB7, 0xFFFFFFFF, 0xFFFFFFFF)
    assert to_bytes(crc32(to_bits(data, "little")), "little") == zlib.crc32(data).to_bytes(4, "little")
    assert Crc(16, 0x1021).value(to_bits(data), initial=0x1D0F) == binascii.crc_hqx(data, 0x1D0F)


@given(st.sets(st.integers(1, 31), min_size=1, max_size=4), seeds, st.integers(0, 500))
def test_lfsr_follows_its_recurrence(taps, seed, count):
    bits = np.random.default_rng(seed).integers(2, size=max(taps)).tolist()
    made = lfsr(tuple(taps), np.array(bits), count)
    while len(bits) < count:
        bits.append(sum(bits[-tap] for tap in taps) % 2)
    assert made.tolist() == bits[:count]


@given(st.integers(0, 2**20 - 1))
def test_fields_are_binary_numerals(value):
    assert "".join(map(str, field(value, 20))) == f"{value:020b}"
    assert numbers(field(value, 20)[::-1], 20, "little") == [value]


def test_all_sixteen_are_registered():
    assert len(PROTOCOLS) == 16
    assert set(NAMES) < set(PROTOCOLS) < set(waveforms)


@pytest.mark.parametrize("name", NAMES)
@given(seed=seeds, octaves=st.floats(0, 10), n_samples=st.sampled_from([1, 2, 7, 64, 1000, 4096, 16384]))
def test_any_window_holds_signal_of_unit_power_where_its_truth_says(name, seed, octaves, n_samples):
    rate = waveforms[name].min_rate_hz * 2**octaves
    samples, truth = make(name, seed, rate, n_samples)
    assert (samples.shape, samples.dtype) == ((n_samples,), np.complex64)
    assert np.array_equal(samples, make(name, seed, rate, n_samples)[0])
    power = np.abs(samples) ** 2
    low, high = (power[power >= power.max() * share * (name != "vor")].mean() for share in (0.249, 0.251))
    assert low - 0.001 < 1 < high + 0.001
    assert json.loads(json.dumps(truth)) == truth
    assert (truth["kind"], truth["protocol"]) == ("communication", name)
    assert truth["modulation"] in (*MODULATIONS, None)
    assert 0 < truth["bandwidth_hz"] <= rate
    for frame in truth["frames"]:
        start, stop = frame["start_s"] * rate, (frame["start_s"] + frame["duration_s"]) * rate
        assert 0 <= start < stop <= n_samples + 1e-3
        power[math.floor(start) : math.ceil(stop)] = 0
    assert not power.any()


@pytest.mark.parametrize("name", NAMES)
@given(seed=seeds)
def test_the_default_duration_holds_a_whole_frame_within_its_bandwidth(name, seed):
    waveform = waveforms[name]
    rate = min(waveform.default_rate_hz, 2 * waveform.min_rate_hz)
    samples, truth = make(name, seed, rate, round(waveform.default_duration_s * rate))
    frame = truth["frames"][0]
    assert frame["complete"]
    spectrum = np.abs(np.fft.fft(samples[int(frame["start_s"] * rate) :][: int(frame["duration_s"] * rate)])) ** 2
    inside = np.abs(np.fft.fftfreq(len(spectrum), 1 / rate)) <= truth["bandwidth_hz"] / 2
    # At 512 Bd, the lines of POCSAG's long preamble can fall just outside Carson's band.
    assert spectrum[inside].sum() > {"ism-ook": 0.5, "pocsag": 0.85}.get(name, 0.9) * spectrum.sum()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "vor"])
def test_a_long_window_holds_several_frames(name):
    waveform = waveforms[name]
    rate = waveform.min_rate_hz
    assert len(make(name, 1, rate, round(10 * waveform.default_duration_s * rate))[1]["frames"]) >= 3


@pytest.mark.parametrize(
    ("name", "framing"),
    [("ism-ook", name) for name in ism_ook.FRAMINGS] + [("ism-fsk", name) for name in ism_fsk.FRAMINGS],
)
def test_each_framing_takes_its_shortest_and_longest_payload(name, framing):
    for size in (ism_ook if name == "ism-ook" else ism_fsk).FRAMINGS[framing].payload_bytes[:2]:
        _, truth = simulate_with_truth(name, 4096, framing=framing, payload="a5" * size)
        assert (truth["framing"], truth["frames"][0]["payload"]) == (framing, "a5" * size)


@pytest.mark.parametrize("name", NAMES)
def test_too_low_a_rate_names_the_least(name):
    least = waveforms[name].min_rate_hz
    with pytest.raises(PredError, match=f"at least {least:.0f} S/s"):
        make(name, 0, least - 1, 100)


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("lora", {"bandwidth_hz": 1e6}, "at least 1000000"),
        ("lora", {"bandwidth_hz": 0}, "bandwidth_hz"),
        ("lora", {"spreading_factor": 13}, "spreading_factor"),
        ("lora", {"payload": "xyz"}, "hex"),
        ("lora", {"payload": bytes(256)}, "1 to 255 bytes"),
        ("ais", {"payload": 5}, "hex"),
        ("mode-s", {"payload": "8d4840d6"}, "11 bytes"),
        ("mode-ac", {"payload": "7800"}, "4 octal digits"),
        ("pocsag", {"payload": "naïve"}, "ASCII"),
        ("pocsag", {"symbol_rate_hz": 9600}, "512, 1200, 2400"),
        ("vor", {"payload": "a1"}, "capital letters"),
        ("vor", {"bearing_degrees": 400}, "0 and 360"),
        ("dme", {"mode": "Z"}, "X, Y"),
        ("dme", {"source": "aircraft", "payload": "ABC"}, "no payload"),
        ("ism-ook", {"framing": "morse"}, "nexus, ev1527"),
        ("ism-ook", {"symbol_rate_hz": 1e5}, "at least 400000"),
        ("ism-fsk", {"deviation_hz": 6e5}, "at least 1501500"),
        ("ism-fsk", {"symbol_rate_hz": 0}, "symbol_rate_hz"),
        ("ism-fsk", {"framing": "lacrosse", "payload": "00"}, "4 to 4 bytes"),
    ],
)
def test_bad_parameters_are_named(name, params, cause):
    with pytest.raises(PredError, match=cause):
        make(name, 0, waveforms[name].default_rate_hz, 100, **params)


@pytest.mark.parametrize(
    ("source", "mode", "spacing_s"),
    [("beacon", "X", 12e-6), ("beacon", "Y", 30e-6), ("aircraft", "X", 12e-6), ("aircraft", "Y", 36e-6)],
)
@given(seed=seeds, rate=st.floats(2e6, 20e6))
def test_dme_pulses_have_the_standard_spacing_and_width(source, mode, spacing_s, seed, rate):
    samples, truth = make("dme", seed, rate, round(100e-6 * rate), source=source, mode=mode)
    peaks = signal.find_peaks(np.abs(samples), height=0.5)[0][:2]
    widths, _, rises, _ = signal.peak_widths(np.abs(samples), peaks)
    assert np.diff(rises) / rate == pytest.approx(spacing_s, abs=0.1e-6)
    assert widths / rate == pytest.approx(3.5e-6, abs=0.5e-6)
    assert widths / rate == pytest.approx(truth["pulse_width_s"], abs=0.1e-6)


def test_a_dme_beacon_squitters_at_random_and_keys_its_identity_as_a_tone():
    keyed = 0
    for seed in range(60):
        _, truth = make("dme", seed, 600e3, 12_000, payload="OOOO")
        intervals = np.diff([frame["start_s"] for frame in truth["frames"]])
        assert intervals.min() >= 60e-6
        keyed += np.allclose(intervals, 1 / 1350) or np.allclose(intervals[1:] + intervals[:-1], 1 / 1350)
    assert 4 <= keyed <= 16  # the key is down for 15% of the time


def line(values, rate, hz):
    """The complex amplitude of one frequency."""
    window = np.hanning(len(values))
    return 2 * np.sum(window * values * np.exp(-2j * np.pi * hz * np.arange(len(values)) / rate)) / window.sum()


@given(seed=seeds, rate=st.floats(22e3, 100e3))
def test_a_vor_receiver_finds_the_bearing(seed, rate):
    samples, truth = make("vor", seed, rate, round(0.4 * rate))
    audio = np.abs(samples) / np.abs(samples).mean()
    mixed = audio * np.exp(-2j * np.pi * 9960 * np.arange(len(audio)) / rate)
    subcarrier = signal.sosfiltfilt(signal.butter(8, 800, fs=rate, output="sos"), mixed)
    reference = line(np.gradient(np.unwrap(np.angle(subcarrier))) * rate / (2 * np.pi), rate, 30)
    variable = line(audio, rate, 30)
    assert abs(np.angle(reference / variable / np.exp(1j * np.radians(truth["bearing_degrees"])), deg=True)) < 0.2
    assert abs(reference) == pytest.approx(480, rel=0.01)
    assert (abs(variable), 2 * np.median(np.abs(subcarrier))) == pytest.approx((0.3, 0.3), abs=0.021)


def test_a_vor_spells_its_identity():
    samples, _ = make("vor", 0, 24e3, 24_000 * 20, payload="DQX")
    tone = np.abs([line(block, 24e3, 1020) for block in np.abs(samples).reshape(-1, 1000)])
    keyed = "".join(np.where(tone > tone.max() / 2, "=", " ")[1::3])  # one look in each dot
    assert "=== = =   === === = ===   === = = ===" in keyed


@pytest.mark.parametrize("name", ["ais", "pocsag", "ism-fsk"])
@given(seed=seeds)
def test_the_deviation_is_measured_back(name, seed):
    rate = 4 * waveforms[name].min_rate_hz
    samples, truth = make(name, seed, rate, 60_000)
    hz = frequency(samples, rate)[(np.abs(samples[1:]) > 0.9) & (np.abs(samples[:-1]) > 0.9)]
    assert (hz.min(), hz.max()) == pytest.approx((-truth["deviation_hz"], truth["deviation_hz"]), rel=0.1)


def test_lora_matches_gr_lora_sdr_sample_for_sample(shared):
    theirs = np.fromfile(shared / "captures/c24.cf32", np.complex64)
    theirs = theirs[: np.flatnonzero(theirs)[-1] + 1]
    link = {"spreading_factor": 7, "coding_rate": 2, "sync_word": 0x12, "preamble": 8, "inverted": False}
    fine, frame = first_frame("lora", 2e6, payload=b"abbcc" + b"a" * 20, bandwidth_hz=125e3, **link)
    assert frame["duration_s"] * 500e3 == pytest.approx(len(theirs))
    ours = fine[::4]  # up to a sixteenth of a chip late
    agreement = (ours * theirs.conj()).reshape(-1, 128).mean(1)
    assert abs(agreement.mean()) > 0.99
    assert np.abs(agreement).min() > 0.99


def sliced(envelope):
    """The 112 bits of a long Mode S reply at 2 MS/s, as a number."""
    return int.from_bytes(np.packbits(envelope[16:240:2] > envelope[17:240:2]).tobytes())


def divides(message, generator=0x1FFF409):
    while message >> 24:
        message ^= generator << message.bit_length() - 25
    return message == 0


def test_mode_s_matches_real_squitters_pulse_for_pulse(shared):
    raw = np.fromfile(shared / "captures/c01.cu8", np.uint8).astype(np.float32) - 127.5
    theirs, scores = np.abs(raw.view(np.complex64)), []
    for start, _ in json.loads((shared / "captures/c01.bursts.json").read_text()):
        for real in (theirs[start + late :][:240] for late in (-1, 0, 1)):
            if len(real) == 240 and (message := sliced(real)) >> 107 == 17 and divides(message):
                fine, _ = first_frame("mode-s", 20e6, payload=message.to_bytes(14)[:11])
                smooth = np.convolve(np.pad(np.abs(fine), 20), np.ones(10), "same")  # as a 2 MS/s receiver sees it
                assert sliced(smooth[26::10]) == message
                scores.append(max(np.corrcoef(smooth[late::10][:240], real)[0, 1] for late in range(21, 31)))
    assert len(scores) > 50
    assert min(scores) > 0.9


def zwave_frame(samples, rate):
    """The bytes from the start-of-frame mark on, of a 100 kbit/s burst."""
    hz = np.convolve(frequency(samples[np.abs(samples) > 0.5], rate), np.ones(5) / 5, "same")
    hz, step = hz - np.median(hz[500:1500]), round(rate / 100e3)
    phase = np.argmax([np.abs(hz[500 + late : 2000 : step]).mean() for late in range(step)])
    text = "".join(np.where(hz[phase::step] < 0, "1", "0"))
    text = text[text.index("0101010111110000") + 16 :]
    return int(text[: 8 * int(text[56:64], 2)], 2).to_bytes(int(text[56:64], 2))


@pytest.mark.parametrize("name", ["c16", "c17"])
def test_zwave_matches_real_frames_byte_for_byte(shared, name):
    theirs = zwave_frame(np.fromfile(shared / f"captures/{name}.cf32", np.complex64), 1e6)
    ours, _ = first_frame("ism-fsk", 1e6, framing="zwave-r3", payload=theirs[:7] + theirs[8:-2])
    assert zwave_frame(ours, 1e6) == theirs
