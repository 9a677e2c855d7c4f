import json
import os

import numpy as np
import pytest
from PIL import Image

from pred_signals import Signal, load, save
from pred_signals.dsp import phasor, power
from pred_signals.filters.mitigating import mitigate
from pred_signals.hooks import waveforms
from pred_signals.impairments import add_noise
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


def test_a_clean_file_is_copied_bit_for_bit(pred, clean, tmp_path):
    save(Signal(5 * clean, 1e6), source := tmp_path / "in.cu8")
    assert "nothing was changed" in pred("mitigate", source, "--rate", "1M", "--out", tmp_path / "out.cu8").stdout
    assert (tmp_path / "out.cu8").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("band", ["30k:33k", "31.3k", "433.95M..433.953M"])
def test_keep_takes_offsets_and_radio_frequencies(pred, jammed, tmp_path, band):
    report = json.loads(pred("mitigate", jammed, "--out", tmp_path / "out.cf32", "--keep", band, "--json").stdout)
    assert not report["changed"]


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
