import json

import numpy as np
import pytest
import sigmf
import soundfile
from click.testing import CliRunner

from pred_signals import PredError, simulate
from pred_signals.commands.simulate import simulate as command
from pred_signals.scenes import capture, transmission

SCENE = 'sample_rate = 1e6\nduration_s = 0.02\n[[emitter]]\nkind = "CW"\nstart_s = 0.005\noffset_hz = 1e5\n'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(command, line.split(), catch_exceptions=False)


def test_the_command_writes_what_python_gives(pred, tmp_path):
    options = "--rate 2M --duration 5ms --snr 7 --seed 3 --offset -100k --impaired -p symbol_rate_hz=250k -p rolloff=.3"
    pred("simulate", "qpsk", "--out", tmp_path / "x.cf32", *options.split())
    shape = {"symbol_rate_hz": 250e3, "rolloff": 0.3}
    expected = simulate("QPSK", 10_000, sample_rate=2e6, snr_db=7, seed=3, offset_hz=-1e5, impaired=True, **shape)
    assert np.array_equal(np.fromfile(tmp_path / "x.cf32", np.complex64), expected.samples)


@pytest.mark.parametrize(("name", "dtype", "zero"), [("cu8", "u1", 127.5), ("cs8", "i1", 0), ("cs16", "<i2", 0)])
@pytest.mark.parametrize("snr_db", [-20, 30])
def test_integers_are_filled_but_never_clipped(run, name, dtype, zero, snr_db):
    run(f"OFDM --out x.{name} --snr {snr_db}")
    codes, exact = np.fromfile(f"x.{name}", dtype) - float(zero), simulate("OFDM", snr_db=snr_db).samples.view("f4")
    gain = 0.9 * (np.iinfo(dtype).max + 0.5 - zero + 0.5 * (zero == 0)) / np.abs(exact).max()
    assert np.abs(codes - gain * exact).max() < 0.51


@pytest.mark.parametrize("kind", ["mode-s", "radar", "jammer:sweep", "wifi-n --snr inf", "scene --duration 50ms"])
def test_sigmf_holds_the_truth_and_validates(run, kind):
    report = json.loads(run(f"{kind} --out x.sigmf-meta --format cs16 --freq 1G --json").stdout)
    recording = sigmf.fromfile("x.sigmf-meta")
    recording.validate()
    assert recording.sample_count == report["n_samples"]
    assert len(recording.get_annotations()) == len(report["signals"]) > 0
    for note, burst in zip(recording.get_annotations(), report["signals"], strict=True):
        assert note["core:label"] == burst["waveform"]
        assert note["core:sample_start"] == pytest.approx(burst["start_s"] * report["sample_rate"], abs=1)
        assert note["core:sample_start"] + note["core:sample_count"] <= report["n_samples"]
        assert note["core:freq_lower_edge"] == pytest.approx(
            1e9 + burst["offset_hz"] - burst["bandwidth_hz"] / 2, abs=1
        )
        assert note["pred:kind"] == burst["kind"]


def test_a_wav_stays_within_full_scale(run):
    run("OFDM --out x.wav")
    (pairs, rate), exact = soundfile.read("x.wav"), simulate("OFDM").samples.view("f4")
    assert rate == 1e6
    assert pairs.ravel() == pytest.approx(0.9 * exact / np.abs(exact).max(), abs=1e-6)


@pytest.mark.parametrize("hardware", ["", "--device 1 --freq 100M"])
def test_the_default_length_grows_to_hold_a_long_payload(run, hardware):
    line = f"pocsag --out x.cu8 --json {hardware} -p symbol_rate_hz=512 -p payload={'x' * 300}"
    first = json.loads(run(line).stdout)["signals"][0]
    assert first["complete"]
    assert first["duration_s"] > 300 * 7 * 32 / 20 / 512


def test_a_device(run):
    run("QPSK --out x.cf32 --device 3 --day 0 --channel 1 --receiver 2")
    expected = capture("QPSK", device=3, channel=1, receiver=2).signal.samples
    assert np.array_equal(np.fromfile("x.cf32", np.complex64), expected)


def test_a_scene_from_a_file_takes_the_options_first(run, tmp_path):
    (tmp_path / "s.toml").write_text(SCENE)
    report = json.loads(run("s.toml --out x.cs8 --duration 10ms --json").stdout)
    assert (tmp_path / "x.cs8").stat().st_size == 20_000
    assert [(each["start_s"], each["offset_hz"]) for each in report["signals"]] == [(0.005, 1e5)]


def test_a_long_waveform_is_streamed_and_says_that_it_repeats(run, monkeypatch):
    monkeypatch.setattr(transmission, "LOOP", 10_000)
    assert "repeats after 10 ms" in run("QPSK --out x.cf32 --duration 0.1 --snr 10").stderr
    assert np.var(np.fromfile("x.cf32", np.complex64).reshape(10, -1), 1) == pytest.approx(1.1, abs=0.03)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("QPSK --out x.bin", "names no format"),
        ("QPSK --out x_250ksps.cu8", "says 250 kS/s"),
        ("QPSK --out g001_433.92M_1000k.cu8 --freq 868M", "says 433.92 MHz"),
        ("missing.toml --out x.cu8", "no such file"),
        ("QPSK --out x.cu8 -p rolloff", "NAME=VALUE"),
        ("QPSK --out x.cu8 -p rolloff=wide", "rolloff must be a finite number"),
        ("QPSK --out x.cu8 -p symbol_rate_hz=5ms", "symbol_rate_hz: the unit"),
        ("QPSK --out x.cu8 -p seed=1", "no parameter 'seed'"),
        ("QPSK --out x.cu8 --duration 1ns", "under one sample"),
        ("QPSK --out x.cu8 --duration 1e300", "a scene holds 1 to"),
        ("QPSK --out x.cu8 --emitters 2", "--emitters does not apply"),
        ("QPSK --out x.cu8 --device 1 --impaired", "--impaired is for"),
        ("QPSK --out x.cu8 --day 3", "--day needs --device"),
        ("scene --out x.cu8 --snr 3", "--snr does not apply"),
    ],
)
def test_a_wrong_line_is_refused_and_writes_nothing(run, tmp_path, line, message):
    with pytest.raises(PredError, match=message):
        run(line)
    assert not list(tmp_path.iterdir())


def test_an_unknown_kind_lists_the_known_ones(refusal, tmp_path):
    assert "QPSK" in refusal("simulate", "nothing", "--out", tmp_path / "x.cu8")
