import json
import os

import numpy as np
import pytest
import sigmf
import soundfile
from click.testing import CliRunner
from PIL import Image

from pred_signals import PredError, Signal, load, save
from pred_signals.commands.mitigate import mitigate as command
from pred_signals.dsp import phasor, power
from pred_signals.filters.mitigating import mitigate
from pred_signals.hooks import waveforms
from pred_signals.impairments import add_noise, digitise
from pred_signals.mitigations.kinds import Filter
from pred_signals.registry import Entry, entries

N = 30_000


@pytest.fixture
def clean():
    rng = np.random.default_rng(0)
    return 0.05 * add_noise(rng, waveforms["QPSK"](rng, 1, N, symbol_rate_hz=0.125)[0], 20)


@pytest.fixture
def jammed(tmp_path, clean):
    save(Signal(clean + 0.5 * phasor(np.arange(N) * 0.0313), 1e6, 433.92e6), path := tmp_path / "in.sigmf-meta")
    return path


def test_it_filters_reports_and_plots(pred, jammed, clean, tmp_path):
    out, plot = tmp_path / "out.sigmf-meta", tmp_path / "change.png"
    report = json.loads(pred("mitigate", jammed, "--out", out, "--plot", plot, "--json").stdout)
    assert (report["changed"], report["actions"]) == (True, ["notch"])
    assert report["interference"][0]["offset_hz"] == pytest.approx(31_300, abs=30)
    result = load(out)
    assert (result.sample_rate, result.center_frequency) == (1e6, 433.92e6)
    assert power(result.samples - clean).mean() < 0.005 * power(clean).mean()
    assert Image.open(plot).format == "PNG"


def run(*arguments):
    """The report of the command, in this process."""
    result = CliRunner().invoke(command, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.mark.parametrize("extension", ["cu8", "cs32", "cf64", "wav", "bin", "sigmf-data", "sigmf"])
def test_a_clean_file_is_copied_bit_for_bit(clean, tmp_path, extension):
    source, out = (tmp_path / f"{name}.{extension}" for name in ("in", "out"))
    pairs = np.stack([clean.real, clean.imag], 1) * np.float64(5.000000001)  # finer than complex64
    if extension == "wav":
        soundfile.write(source, pairs, 1_000_000, "PCM_16")
    elif extension in ("cs32", "cf64"):
        (pairs if extension == "cf64" else (pairs * 2**31).astype("<i4")).tofile(source)
    else:
        save(Signal(5 * clean, 1e6), source, "cu8")
    assert not run(source, "--rate", "1M", "--out", out, *["--format", "cu8"] * (extension == "bin"))["changed"]
    assert out.read_bytes() == source.read_bytes()
    assert extension == "bin" or np.array_equal(load(out, 1e6).samples, load(source, 1e6).samples)


@pytest.mark.parametrize(
    ("options", "reading"),
    [
        (["--start", "1ms"], {"start_s": 1e-3}),
        (["--swap-iq"], {"swap_iq": True}),
        (["--rate", "2M"], {"sample_rate": 2e6}),
        (["--freq", "2M"], {"center_frequency": 2e6}),
    ],
)
def test_a_clean_file_comes_back_as_it_was_read(clean, tmp_path, options, reading):
    save(Signal(clean, 1e6, 1e8), source := tmp_path / "in.sigmf-meta")
    run(source, "--out", tmp_path / "out.sigmf-meta", *options)
    result, read = load(tmp_path / "out.sigmf-meta"), load(source, **reading)
    assert (result.sample_rate, result.center_frequency) == (read.sample_rate, read.center_frequency)
    assert np.array_equal(result.samples, read.samples)


def test_a_hot_integer_recording_is_clipped_and_not_refused(tmp_path):
    rng = np.random.default_rng(0)
    hot = 0.8 * add_noise(rng, waveforms["QPSK"](rng, 1, N, symbol_rate_hz=0.125)[0], 20)
    save(Signal(digitise(hot + 0.5 * phasor(np.arange(N) * 0.0313), 1, 8), 1e6), source := tmp_path / "in.cu8")
    reports = [run(source, "--rate", "1M", "--out", tmp_path / name) for name in ("out.cf32", "out.cu8")]
    exact, rounded = (load(report["out"], 1e6).samples.view(np.float32) for report in reports)
    beyond = np.count_nonzero((np.abs(exact) > 1).reshape(-1, 2).any(1))
    assert [report["clipped_samples"] for report in reports] == [0, beyond] != [0, 0]
    assert np.abs(rounded - exact.clip(-1, 1)).max() <= 1 / 256


def test_a_scale_that_integers_cannot_hold_is_refused_before_the_work(monkeypatch, clean, tmp_path):
    monkeypatch.delattr("pred_signals.filters.mitigating.mitigate")
    save(Signal(1000 * clean, 1e6), source := tmp_path / "in.cf32")
    with pytest.raises(PredError, match="write cf32"):
        run(source, "--rate", "1M", "--out", tmp_path / "out.cs16")


@pytest.fixture
def described(jammed):
    metadata = json.loads(jammed.read_text())
    metadata["global"] |= {"core:author": "Zoë", "core:recorder": "gqrx", "antenna:gain": 3}
    metadata["captures"] = [
        {"core:sample_start": start, "core:frequency": hertz, "core:datetime": f"2020-01-01T00:00:0{second}Z"}
        for second, (start, hertz) in enumerate([(0, 433e6), (12_000, 434e6), (25_000, 435e6)])
    ]
    metadata["annotations"] = [
        {"core:sample_start": start, "core:sample_count": 4000, "core:label": label}
        for start, label in [(1000, "early"), (8000, "across"), (19_000, "late")]
    ]
    jammed.write_text(json.dumps(metadata))
    return metadata


@pytest.mark.filterwarnings("ignore:Found undeclared extensions")
@pytest.mark.parametrize("extension", ["sigmf-meta", "sigmf", "sigmf.zip"])
def test_sigmf_metadata_is_carried_over(jammed, described, tmp_path, extension):
    out = tmp_path / f"out.{extension}"
    assert run(jammed.with_suffix(".sigmf-data"), "--out", out)["changed"]
    result = sigmf.fromfile(out)  # which checks the checksum
    result.validate()
    assert (result.get_captures(), result.get_annotations()) == (described["captures"], described["annotations"])
    del described["global"]["core:sha512"]
    assert result.get_global_info().items() >= described["global"].items()


def test_sigmf_metadata_follows_a_cut(jammed, described, tmp_path):
    run(jammed, "--out", out := tmp_path / "out.sigmf-meta", "--start", "10ms", "--duration", "10ms")
    metadata = json.loads(out.read_text())
    assert metadata["captures"] == [
        {"core:sample_start": 0, "core:frequency": 433e6},
        described["captures"][1] | {"core:sample_start": 2000},
    ]
    assert [list(note.values()) for note in metadata["annotations"]] == [[0, 2000, "across"], [9000, 1000, "late"]]


@pytest.mark.parametrize("band", ["30k:33k", "31.3k", "433.95M..433.953M"])
def test_keep_takes_offsets_and_radio_frequencies(jammed, tmp_path, band):
    report = run(jammed, "--out", tmp_path / "out.cf32", "--keep", band)
    assert not report["changed"]
    assert "outside the bands to keep" in report["summary"]


def test_the_input_is_never_overwritten(refusal, jammed, tmp_path):
    data = jammed.with_suffix(".sigmf-data")
    (tmp_path / "soft.cf32").symlink_to(data)
    os.link(data, tmp_path / "hard.png")
    before = jammed.read_bytes(), data.read_bytes()
    for out in (data, tmp_path / "soft.cf32"):
        assert "overwrite the input" in refusal("mitigate", jammed, "--out", out)
    assert "overwrite" in refusal("mitigate", jammed, "--out", tmp_path / "o.cf32", "--plot", tmp_path / "hard.png")
    assert (jammed.read_bytes(), data.read_bytes()) == before


def test_nor_is_a_dataset_that_the_metadata_names(refusal, jammed, tmp_path):
    jammed.with_suffix(".sigmf-data").rename(tmp_path / "raw.cf32")
    metadata = json.loads(jammed.read_text())
    metadata["global"]["core:dataset"] = "raw.cf32"
    jammed.write_text(json.dumps(metadata))
    assert "overwrite the input" in refusal("mitigate", jammed, "--out", tmp_path / "raw.cf32")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--action", "retune"], "changes how a link sends"),
        (["--action", "magic"], "not among the installed"),
        (["--keep", "wide"], "--keep takes"),
        (["--plot", "x.jpg"], ".png"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(refusal, jammed, tmp_path, options, cause):
    assert cause in refusal("mitigate", jammed, "--out", tmp_path / "out.cf32", *options, cwd=tmp_path)
    assert not (tmp_path / "out.cf32").exists()


def test_a_plugins_filter_can_be_named(monkeypatch, clean):
    monkeypatch.setitem(entries("mitigations"), "halve", Entry("stranger", Filter(lambda samples: samples / 2)))
    result = mitigate(Signal(np.tile(clean, 10), 1e6), "halve")
    assert result.actions == ["halve"]
    assert np.allclose(result.signal.samples, np.tile(clean, 10) / 2, atol=1e-7)
