"""`pred info` and `pred render`."""

import json

import numpy as np
import pytest
from PIL import Image

import pred_signals

TONE = (0.5 * np.exp(2j * np.pi * 0.125 * np.arange(8000))).astype(np.complex64)


def test_info_says_where_each_fact_came_from(tmp_path, pred):
    pred_signals.save(pred_signals.Signal(TONE, 1e6), path := tmp_path / "g001_433.92M_250k.sigmf")
    facts = json.loads(pred("info", path, "--json", "--start", "2ms", "--duration", "1 ms").stdout)
    assert (facts["sample_rate"], facts["center_frequency"]) == (1e6, 433.92e6)
    assert (facts["start_s"], facts["n_samples"], facts["n_samples_in_file"]) == (0.002, 1000, 8000)
    assert facts["sources"] == {"format": "file name", "sample_rate": "metadata", "center_frequency": "file name"}
    assert facts["levels"]["mean_dbfs"] == facts["levels"]["peak_dbfs"] == -6.02

    text = pred("info", path, "--rate", "2.4 MS/s").stdout
    assert "2.4 MS/s (from the option)" in text
    assert "433.92 MHz (from the file name)" in text


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (None, ["--rate", "1M"], "x.cf32: no such file"),
        (b"", ["--rate", "1M"], "x.cf32: the file is empty"),
        (bytes(800), ["--rate", "1M"], "x.cf32: all samples in it are zero"),
        (np.complex64([1, np.nan]).tobytes(), ["--rate", "1M"], "x.cf32: sample 1 is NaN"),
        (TONE.tobytes(), [], "x.cf32: it does not state one sample rate"),
        (TONE.tobytes(), ["--rate", "2.4m"], "--rate: '2.4m' is ambiguous"),
        (TONE.tobytes(), ["--rate", "0"], "--rate: '0' must be above zero"),
    ],
    ids=["missing", "empty", "zero", "nan", "no rate", "unclear rate", "zero rate"],
)
def test_a_bad_file_or_option_gets_one_line(tmp_path, refusal, data, options, cause):
    if data is not None:
        (tmp_path / "x.cf32").write_bytes(data)
    assert cause in refusal("info", tmp_path / "x.cf32", *options)


def test_render_draws_what_the_library_draws(tmp_path, pred, refusal):
    noise = np.random.default_rng(0).normal(0, 0.01, (8000, 2)) @ [1, 1j]
    (TONE + noise).astype(np.complex64).tofile(path := tmp_path / "x.cf32")
    signal = pred_signals.load(path, 1e6, swap_iq=True)
    reading = path, "--rate", "1M", "--swap-iq"

    pred("render", *reading, "--out", tmp_path / "all")
    pictures = {file.stem: np.array(Image.open(file)) for file in (tmp_path / "all").iterdir()}
    assert pictures.keys() >= {"constellation", "fft", "stft", "iq", "envelope"}
    assert all(np.array_equal(image, pred_signals.render(signal, view, 384)) for view, image in pictures.items())

    pred("render", *reading, "--out", tmp_path / "one", "--view", "fft", "--size", 200, "--offset", "-125k")
    [file] = (tmp_path / "one").iterdir()
    focused = pred_signals.focus(signal, offset_hz=-125e3)[0]
    assert np.array_equal(Image.open(file), pred_signals.render(focused, "fft", 200))

    assert "stft" in refusal("render", *reading, "--out", tmp_path / "none", "--view", "waterfal")
    assert not (tmp_path / "none").exists()
