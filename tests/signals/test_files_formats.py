"""Every format, against files that the format's own library wrote or reads."""

import hashlib
import json
import os
import struct
import tarfile
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.io.wavfile
import sigmf
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from pred_signals import PredError, Signal, load, save
from pred_signals.files.loading import IN_MEMORY
from pred_signals.files.recording import LazySamples
from pred_signals.files.saving import WRITABLE, output_format

PAIRS = np.random.default_rng(0).uniform(-0.9, 0.9, (500, 2)).astype(np.float32)
IQ = PAIRS.view(np.complex64)[:, 0]
SHORTS = (PAIRS * 32768).astype(np.int16)
SIGNAL = Signal(IQ, 2.4e6, 433.92e6)
BITS = {"cu8": 8, "cs8": 8, "cu16": 16, "cs16": 16, "cs32": 24}


def assert_same(signal, expected=IQ, bits=None):
    assert signal.samples.dtype == np.complex64
    np.testing.assert_allclose(signal.samples, expected, rtol=0, atol=2.0 ** (1.5 - bits) if bits else 0)


@pytest.mark.parametrize("extension", WRITABLE)
def test_one_signal_loads_the_same_from_every_format(tmp_path, extension):
    path = tmp_path / f"x.{extension}"
    save(SIGNAL, path)
    container, kind = output_format(path)
    bare = container in (kind, "npy")
    loaded = load(path, 2.4e6 if bare else None)
    assert_same(loaded, bits=BITS.get(kind))
    assert loaded.sample_rate == 2.4e6
    assert loaded.center_frequency == (None if bare or container == "wav" else 433.92e6)

    cut = load(path, 1000, start_s=0.1, duration_s=0.05, swap_iq=True)
    assert_same(cut, loaded.samples.imag[100:150] + 1j * loaded.samples.real[100:150])
    assert (cut.start_s, cut.sample_rate) == (0.1, 1000)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("names", "data", "expected"),
    [
        ("a.cu8 a.complex16u a.UC8", bytes([255, 0]), 127.5 / 128 * (1 - 1j)),
        ("a.cs8 a.complex16s a.sc8 a.c8", bytes([64, 128]), 0.5 - 1j),
        ("a.cs16 a.complex32s a.sc16 a.C16", struct.pack("<2h", 16384, -32768), 0.5 - 1j),
        ("a.cf32 a.cfile a.complex a.fc32 a_fc.raw", struct.pack("<2f", 3, -4), 3 - 4j),
        ("a.cf64 a.fc64", struct.pack("<2d", 3, -4), 3 - 4j),
    ],
)
def test_extensions_mean_what_their_tools_mean(tmp_path, names, data, expected):
    for name in names.split():
        (tmp_path / name).write_bytes(data)
        assert load(tmp_path / name, 1e6).samples.tolist() == [expected]


def write_sigmf(folder, data, captures=({"core:sample_start": 0},), **header):
    header = {"datatype": "cf32_le", "sample_rate": 1000, "version": "1.2.0"} | header
    metadata = {"global": {f"core:{key}": value for key, value in header.items()}, "captures": captures}
    (folder / "x.sigmf-meta").write_text(json.dumps(metadata | {"annotations": []}))
    (folder / header.get("dataset", "x.sigmf-data")).write_bytes(data)
    return folder / "x.sigmf-meta"


@pytest.mark.parametrize("domain", "cr")
@pytest.mark.parametrize(
    "component", ["i8", "u8", *(f"{c}_{e}" for c in ("f32", "f64", "i32", "i16", "u32", "u16") for e in ("le", "be"))]
)
def test_sigmf_datatypes_agree_with_the_sigmf_library(tmp_path, domain, component):
    kind, bits = component[0], int(component[1:3])
    values = PAIRS if kind == "f" else (PAIRS.astype(float) + (kind == "u")) * 2 ** (bits - 1)
    data = values.astype(f"{'>' if component.endswith('be') else '<'}{kind}{bits // 8}").tobytes()
    path = write_sigmf(tmp_path, data, datatype=domain + component, sha512=hashlib.sha512(data).hexdigest())
    # The library puts an unsigned zero half a step higher.
    assert_same(load(path), sigmf.fromfile(path).read_samples(), min(bits, 24) if kind == "u" else None)


@pytest.mark.parametrize("extension", ["sigmf-meta", "sigmf", "sigmf.gz", "sigmf.xz", "sigmf.zip"])
def test_sigmf_goes_both_ways_with_the_sigmf_library(tmp_path, extension):
    theirs = sigmf.fromarray(IQ)
    theirs.sample_rate = 5e6
    theirs.tofile(tmp_path / f"theirs.{extension}")
    assert_same(load(tmp_path / f"theirs.{extension}"))

    notes = [{"core:sample_start": np.int64(9), "pred:snr_db": np.float32(3)}, {"core:sample_start": 2}]
    save(SIGNAL, tmp_path / f"ours.v1.{extension}", "cs16", notes)
    ours = sigmf.fromfile(tmp_path / f"ours.v1.{extension}")
    ours.validate()
    assert ours.datatype == "ci16_le"
    assert ours.get_annotations() == notes[::-1]
    assert ours.get_captures()[0]["core:frequency"] == 433.92e6
    np.testing.assert_allclose(ours.read_samples(), IQ, atol=2**-15)


@given(st.lists(st.tuples(st.integers(0, 499), st.integers(0, 9)), max_size=5), st.integers(0, 9), st.integers(0, 499))
def test_sigmf_headers_between_captures_are_not_samples(tmp_path_factory, later, trailer, first):
    captures = sorted([(0, 5), *later])
    stops = [start for start, _ in captures[1:]] + [None]
    data = b"".join(b"\xff" * size + IQ[a:b].tobytes() for (a, size), b in zip(captures, stops, strict=True))
    captures = [{"core:sample_start": start, "core:header_bytes": size} for start, size in captures]
    folder = tmp_path_factory.mktemp("captures")
    path = write_sigmf(folder, data + b"\xff" * trailer, captures, dataset="x.dat", trailing_bytes=trailer)
    assert_same(load(path, start_s=first / 1000, duration_s=0.1), IQ[first : first + 100])


@pytest.mark.parametrize("offset", [0, 7000])
def test_a_cut_has_the_frequency_of_its_capture(tmp_path, offset):
    captures = [
        {"core:sample_start": offset + at, "core:frequency": hz} for at, hz in ((0, 1e6), (50, 1e6), (200, 2e6))
    ]
    path = write_sigmf(tmp_path, IQ.tobytes(), captures, offset=offset)
    assert load(path, duration_s=0.2).center_frequency == 1e6
    assert load(path, start_s=0.2).center_frequency == 2e6
    assert load(path).center_frequency is None
    assert_same(load(path))


@pytest.mark.parametrize("format", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize(("subtype", "bits"), [("PCM_U8", 7), ("PCM_16", 15), ("PCM_24", 23), ("DOUBLE", None)])
def test_wav(tmp_path, format, subtype, bits):
    soundfile.write(tmp_path / "x.wav", PAIRS, 2_048_000, subtype, format=format)
    assert_same(signal := load(tmp_path / "x.wav"), bits=bits)
    assert signal.sample_rate == 2_048_000


def test_wav_becomes_rf64_past_what_riff_counts(tmp_path, monkeypatch):
    monkeypatch.setattr("pred_signals.files.wav._RIFF_LIMIT", 5000)
    save(SIGNAL, tmp_path / "x.wav")
    assert soundfile.info(tmp_path / "x.wav").format == "RF64"
    assert_same(load(tmp_path / "x.wav"))


def test_wav_frequency_comes_from_its_auxi_chunk_before_its_name(tmp_path):
    path = tmp_path / "HDSDR_20200101_120000Z_7100kHz_RF.wav"
    scipy.io.wavfile.write(path, 96000, SHORTS)
    assert load(path).center_frequency == 7.1e6
    data = path.read_bytes()
    path.write_bytes(data[:36] + b"auxi" + struct.pack("<IH30xI", 36, 2020, 7_100_123) + data[36:])
    assert load(path).center_frequency == 7_100_123
    assert_same(load(path), bits=16)


LAYOUTS = {
    "complex": {"x": IQ},
    "big-endian column": {"x": IQ.astype(">c16")[:, None]},
    "row": {"x": IQ[None]},
    "columns": {"x": PAIRS},
    "rows": {"x": PAIRS.T.copy()},
    "Fortran rows": {"x": PAIRS.T},
    "batch of one": {"x": PAIRS.T[None]},
    "integers": {"x": SHORTS},
    "apart": {"I": PAIRS[:, 0], "q_data": PAIRS[:, 1], "t": np.arange(500.0)},
    "among others": {"iq": IQ, "taps": IQ[:9], "bursts": np.ones((5, 2))},
}


def write_mat73(path, variables):
    """As MATLAB does: a text header, transposed arrays, and complex numbers as records."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            array = np.atleast_2d(value).T
            file[name] = (
                np.rec.fromarrays([array.real, array.imag], names="real,imag") if array.dtype.kind == "c" else array
            )
        file["note"] = np.ones((9, 2), np.uint16)
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "plain.npz": lambda path, variables: np.savez(path, **variables),
    "packed.npz": lambda path, variables: np.savez_compressed(path, **variables),
    "v5.mat": scipy.io.savemat,
    "struct.mat": lambda path, variables: scipy.io.savemat(path, {"capture": variables}, do_compression=True),
    "v73.mat": write_mat73,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_array_layouts(tmp_path, layout):
    variables, bits = LAYOUTS[layout], 16 if layout == "integers" else None
    for name, write in WRITERS.items():
        write(tmp_path / name, variables | {"Fs": 2e6, "center_freq_MHz": 915})
        assert_same(signal := load(tmp_path / name), bits=bits)
        assert (signal.sample_rate, signal.center_frequency) == (2e6, 915e6)
    if "x" in variables:
        np.save(tmp_path / "x.npy", variables["x"])
        assert_same(load(tmp_path / "x.npy", 1000, start_s=0.1), IQ[100:], bits)


def test_doubles_that_matlab_stored_as_bytes_are_not_rescaled(tmp_path):
    scipy.io.savemat(path := tmp_path / "x.mat", {"x": np.array([[1, 2], [3, 4], [5, 6]], np.uint8)})
    data = bytearray(path.read_bytes())
    assert data[144] == 9  # the class: uint8
    data[144] = 6  # double
    path.write_bytes(data)
    assert_same(load(path, 1), [1 + 2j, 3 + 4j, 5 + 6j])


def test_what_we_write_opens_in_the_formats_libraries(tmp_path):
    for extension in "wav", "npy", "npz", "mat", "csv":
        save(SIGNAL, tmp_path / f"x.{extension}")
    assert np.array_equal(soundfile.read(tmp_path / "x.wav")[0], PAIRS)
    assert np.array_equal(np.load(tmp_path / "x.npy"), IQ)
    assert np.array_equal(np.load(tmp_path / "x.npz")["iq"], IQ)
    assert np.array_equal(scipy.io.loadmat(tmp_path / "x.mat")["iq"][:, 0], IQ)
    assert np.array_equal(np.loadtxt(tmp_path / "x.csv", np.float32, delimiter=",", skiprows=3), PAIRS)


@pytest.mark.parametrize("extension", ["cs8", "sigmf", "wav", "npz"])
def test_a_long_signal_is_written_and_read_in_flat_memory(tmp_path, extension):
    def ramp(start, stop):
        return (np.arange(start, stop, dtype=np.int32) % 101).astype(np.complex64) / 128

    length = 3 * IN_MEMORY + 1
    tracemalloc.start()
    save(Signal(LazySamples(length, ramp), 1e6), tmp_path / f"x.{extension}")
    signal = load(tmp_path / f"x.{extension}", 1e6)
    assert sum(map(len, signal.blocks())) == length
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * length / 2
    assert np.array_equal(signal.read(length - 7, length + 7), ramp(length - 7, length))
    (tmp_path / f"x.{extension}").unlink()


def test_the_shared_captures_load_as_indexed(shared):
    entries = json.loads((shared / "captures/index.json").read_text())
    for entry in entries:
        path = shared / "captures" / entry["file"]
        if "not I/Q" in (entry["notes"] or ""):
            with pytest.raises(PredError, match="2 real channels"):
                load(path)
        elif path.suffix in (".wav", ".mat", ".sigmf-meta"):
            signal = load(path)
            assert (signal.sample_rate, signal.center_frequency) == (entry["sample_rate"], entry["center_frequency"])
        else:
            width = int(path.suffix[3:]) // 4
            assert len(load(path, entry["sample_rate"])) == path.stat().st_size // width
    assert entries


def refused(path, cause, *arguments, **options):
    with pytest.raises(PredError, match=cause) as caught:
        load(path, *arguments, **options)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_bad_raw_files(tmp_path):
    for name, data, cause in [
        ("a.cs16", SHORTS.tobytes()[:-1], "last sample is truncated, with 3 of its 4 bytes"),
        ("a.cu8", bytes(100), "are zero"),
        ("b.cu8", b"\x80" * 100, "are zero"),
        ("a.cf64", struct.pack("<4d", 1, 1, 1e300, 0), "sample 1 is NaN or infinite"),
        ("a.bin", b"1234", "give --format"),
    ]:
        (tmp_path / name).write_bytes(data)
        refused(tmp_path / name, cause, 1e6)
    refused(tmp_path, "folder")
    refused(tmp_path / "a.bin", "not among the installed readers", 1, format="cs9")
    refused(tmp_path / "a.bin", "--start 2 s is outside", 1, format="cu8", start_s=2)
    refused(tmp_path / "a.bin", "--start -1 s is outside", 1, format="cu8", start_s=-1)
    refused(tmp_path / "a.bin", "holds no sample", 1, format="cu8", duration_s=0.1)
    refused(tmp_path / "a.bin", "impossible", float("nan"), format="cu8")


def test_nan_deep_in_a_long_file_is_named_when_it_is_read(tmp_path):
    with (path := tmp_path / "x.cf32").open("wb") as file:
        file.write(IQ.tobytes())
        file.seek(8 * (IN_MEMORY + 50))
        file.write(np.complex64("nan").tobytes())
    signal = load(path, 1000, start_s=0.01)
    with pytest.raises(PredError, match=rf"x\.cf32: sample {IN_MEMORY + 50} is NaN"):
        list(signal.blocks())
    assert_same(load(path, 1000, duration_s=0.5))


def test_bad_sigmf(tmp_path):
    data = IQ.tobytes()
    refused(write_sigmf(tmp_path, data, sha512="0" * 128), "checksum")
    refused(write_sigmf(tmp_path, data[:-3]), "truncated")
    refused(write_sigmf(tmp_path, data, datatype="cf32_xx"), "global/core:datatype")
    refused(write_sigmf(tmp_path, data, sample_rate=None), "--rate")
    refused(write_sigmf(tmp_path, data, num_channels=2), "2 complex channels")
    (tmp_path / "inner").mkdir()
    refused(write_sigmf(tmp_path / "inner", data, dataset="../x.dat"), "leads outside")
    refused(meta := write_sigmf(tmp_path, data), "is SigMF metadata", format="cf32")
    meta.with_suffix(".sigmf-data").rename(tmp_path / "y.sigmf-data")
    refused(meta, r"x\.sigmf-data, is missing")
    refused(tmp_path / "y.sigmf-data", r"y\.sigmf-meta, is missing")
    meta.write_text("{")
    refused(meta, "not JSON")


@pytest.mark.parametrize(
    ("stems", "cause"), [(["../x"], "leads outside"), (["a\\..\\..\\x"], "leads outside"), (["a", "b"], "holds 2")]
)
def test_bad_archives(tmp_path, stems, cause):
    meta = write_sigmf(tmp_path, IQ.tobytes())
    with tarfile.open(tmp_path / "x.sigmf", "w") as tar, zipfile.ZipFile(tmp_path / "x.sigmf.zip", "w") as zipped:
        for stem in stems:
            for file in meta, meta.with_suffix(".sigmf-data"):
                tar.add(file, stem + file.suffix)
                zipped.writestr(stem + file.suffix, file.read_bytes())
    refused(tmp_path / "x.sigmf", cause)
    refused(tmp_path / "x.sigmf.zip", cause)


def test_bad_wav(tmp_path):
    soundfile.write(path := tmp_path / "x.wav", PAIRS[:, 0], 48000)
    refused(path, "mono")
    for format in "WAV", "RF64":
        soundfile.write(path, PAIRS, 48000, format=format)
        path.write_bytes(path.read_bytes()[:-1])
        refused(path, "truncated, with 1,999 of 2,000 bytes")
    path.write_bytes(IQ.tobytes())
    refused(path, "not a readable WAV")


@pytest.mark.parametrize("counted", [0, 400])
@pytest.mark.parametrize("pairs", [SHORTS, SHORTS * (np.arange(500) > 300)[:, None]])
def test_a_wav_whose_recorder_was_cut_off_is_not_read_in_part(tmp_path, pairs, counted):
    scipy.io.wavfile.write(path := tmp_path / "x.wav", 48000, pairs)
    data = path.read_bytes()
    path.write_bytes(b"RIFF" + struct.pack("<I", 36 + counted) + data[8:40] + struct.pack("<I", counted) + data[44:])
    refused(path, f"leaves out the last {2000 - counted:,} bytes")


@pytest.mark.parametrize("tail", [b"LIST" + struct.pack("<I", 500) + bytes(500), b"TAG" + bytes(125)])
def test_what_follows_the_samples_of_a_wav_is_not_read(tmp_path, tail):
    scipy.io.wavfile.write(path := tmp_path / "x.wav", 48000, SHORTS)
    path.write_bytes(path.read_bytes() + tail)
    assert_same(load(path), bits=16)


def test_text_for_a_number_does_not_blame_the_file(tmp_path):
    save(SIGNAL, path := tmp_path / "x.cf32")
    with pytest.raises(PredError, match=r"must be a number, .* not the text '2\.4M'"):
        load(path, "2.4M")


def test_bad_arrays(tmp_path):
    npy, npz = tmp_path / "x.npy", tmp_path / "x.npz"
    np.save(npy, np.array([{"iq": IQ}]))
    refused(npy, "pickled", 1)
    np.savez(npz, iq=np.array([{}]), fs=1)
    refused(npz, "iq holds pickled")
    np.savez(npz, tx=IQ, rx=IQ)
    refused(npz, r"several signals \(tx, rx\)")
    np.savez(npz, iq=IQ, fs=1, sample_rate=2)
    refused(npz, "--rate")
    for array in np.ones(9), np.ones((2, 2)), np.ones((4, 2, 9)), np.ones((9, 2), complex):
        np.save(npy, array)
        refused(npy, r"shape \(.*a recording is", 1)
    np.save(npy, IQ)
    npy.write_bytes(npy.read_bytes()[:-1])
    refused(npy, "ends before", 1)


@pytest.mark.parametrize(
    ("signal", "name", "options", "cause"),
    [
        (Signal(IQ * 2, 1), "x.cs16", {}, "clip"),
        (Signal(IQ * 2, 1), "x.sigmf-meta", {"format": "cu8"}, "clip"),
        (Signal(IQ / 1000, 1), "x.cs8", {}, "under half an integer step"),
        (Signal(IQ, 1.5), "x.wav", {}, "whole rates"),
        (SIGNAL, "x.bin", {}, "extension names no format"),
        (SIGNAL, "x.cu8", {"format": "cs8"}, "misread"),
        (SIGNAL, "x.sigmf", {"annotations": [{"core:label": "no start"}]}, "core:sample_start"),
        (SIGNAL, "x.cf32", {"annotations": iter([{"core:sample_start": 0}])}, "no place for annotations"),
        (SIGNAL, "x_250ksps.npy", {}, "says 250 kS/s, but the signal has 2.4 MS/s"),
        (SIGNAL, "g001_868M_2400k.cu8", {}, "says 868 MHz, but the signal has 433.92 MHz"),
        (SIGNAL, "x_7100kHz.wav", {}, "says 7.1 MHz"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, signal, name, options, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(PredError, match=f"{name}: .*{cause}"):
        save(signal, tmp_path / name, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("extension", ["sigmf", "npz", "mat", "csv"])
def test_a_tuned_signal_is_saved_at_its_own_frequency(tmp_path, extension):
    save(tuned := Signal(IQ, 1e5, 100e6, offset_hz=2e5), path := tmp_path / f"from_100MHz.{extension}")
    assert load(path).center_frequency == 100.2e6
    assert (tuned.center_frequency, tuned.offset_hz) == (100e6, 2e5)


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(path := tmp_path / "x.cu8")
    with pytest.raises(PredError, match="pipe or device"):
        save(SIGNAL, path)
    assert path.is_fifo()


@pytest.mark.parametrize("kind", BITS)
def test_full_scale_does_not_wrap_and_integers_survive_a_second_save(tmp_path, kind):
    save(Signal([1 - 1j, -1 + 1j, *IQ], 1), first := tmp_path / f"a.{kind}")
    assert_same(load(first, 1), [1 - 1j, -1 + 1j, *IQ], BITS[kind])
    save(load(first, 1), second := tmp_path / f"b.{kind}")
    assert first.read_bytes() == second.read_bytes()


def load_or_refuse(path):
    """A damaged file gives finite samples or one line, and never another exception."""
    try:
        assert np.isfinite(load(path, 1000).samples).all()
    except PredError as error:
        assert len(str(error).splitlines()) == 1
        return str(error)
    return ""


@pytest.mark.parametrize("extension", ["wav", "npy", "npz", "sigmf", "sigmf.zip", "sigmf.gz"])
@given(
    edits=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=4),
    keep=st.none() | st.integers(0, 900),
)
def test_damaged_binary_files(tmp_path_factory, extension, edits, keep):
    path = tmp_path_factory.getbasetemp() / f"damaged.{extension}"
    if not (whole := path.with_name(f"whole.{extension}")).exists():
        save(Signal(IQ[:30], 1000), whole)
    data = bytearray(whole.read_bytes())
    for at, value in edits:
        data[at] = value
    path.write_bytes(data[:keep])
    load_or_refuse(path)


VALUES = (
    st.integers(-2, 600) | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from([None, True, [], {}])
)


@given(
    st.dictionaries(
        st.sampled_from(["datatype", "sample_rate", "num_channels", "offset", "trailing_bytes"]), VALUES, max_size=2
    ),
    st.lists(
        st.dictionaries(st.sampled_from(["core:sample_start", "core:header_bytes", "core:frequency"]), VALUES),
        max_size=3,
    ),
)
def test_any_sigmf_field_gets_its_own_message(tmp_path_factory, header, captures):
    path = write_sigmf(tmp_path_factory.getbasetemp(), IQ.tobytes(), captures, **header)
    assert "damaged" not in load_or_refuse(path)
