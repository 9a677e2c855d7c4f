"""A user's own folder, index and annotations, and the cutting of long recordings."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pred_data.importers.classes import Classes
from pred_data.importers.cutting import Cutter
from pred_data.importers.folder import folder
from pred_data.importers.sigmf import annotated
from pred_signals import PredError, Signal, save, simulate
from pred_signals.dsp import white_noise


def record(path, seed, kind="QPSK", length=1024):
    path.parent.mkdir(parents=True, exist_ok=True)
    save(signal := simulate(kind, length, seed=seed), path, "cf32")
    return signal.samples


def windows(signal, *settings):
    return [each for each in Cutter(*settings)(signal) if isinstance(each, Signal)]


def test_only_other_spellings_of_our_classes_change():
    names = ["16-qam", "psk8", "am_dsb", "GMSK", "gmsk", "π/2-BPSK", "16PSK", "AM-DSB-SC"]
    assert list(map(Classes("mr"), names)) == ["QAM16", "8PSK", "AM-DSB", "GMSK", "GMSK", *names[5:]]
    assert (Classes("pr")("Mode S"), Classes("ei")("bpsk")) == ("mode-s", "bpsk")
    assert Classes("ei")("Gera\N{COMBINING DIAERESIS}t") == "Gerät"  # as macOS stores a folder's name
    with pytest.raises(PredError, match="cannot name a class"):
        Classes("ei")("</device>")


def test_subfolders_name_classes_and_a_file_is_one_recording(small_set):
    examples = list(folder(small_set("folder"), length=2048))
    assert {(each.task, each.truth["modulation"]) for each in examples} == {
        ("mr", name) for name in ("BPSK", "QPSK", "QAM16", "GFSK", "WBFM")
    }
    assert len(examples) == 80
    for each in examples:
        whole = np.fromfile(small_set("folder") / each.recording, np.complex64)
        np.testing.assert_array_equal(each.signal.samples, whole[round(each.signal.start_s * 1e6) :][:2048])


def test_the_rate_option_is_for_files_that_state_none(tmp_path):
    for seed, name in enumerate(["BPSK/a.cf32", "BPSK/b.cf32", "QPSK/c.sigmf-meta"]):
        record(tmp_path / name, seed)
    (tmp_path / "BPSK/b.cf32").rename(tmp_path / "BPSK/b_3Msps.cf32")
    assert [each.signal.sample_rate for each in folder(tmp_path, sample_rate=2e6)] == [2e6, 3e6, 1e6]


def test_sessions_stay_together_and_strays_are_counted(tmp_path, caplog):
    for seed, name in enumerate(["a/mon/1.bin", "a/mon/2.bin", "a/tue/1.bin", "b/raw/1.bin", "b/raw/2.bin", "x.bin"]):
        record(tmp_path / name, seed)
    shutil.copy(tmp_path / "a/mon/1.bin", tmp_path / "a/tue/copy.bin")
    (tmp_path / "a/README.txt").write_text("Made on the roof")
    (tmp_path / "a/.DS_Store").write_text("x")
    options = {"task": "ei", "sample_rate": 1e6, "format": "cf32"}
    found = [(each.truth["device"], each.recording) for each in folder(tmp_path, **options)]
    assert found == [("a", "a/mon"), ("a", "a/mon"), ("a", "a/tue"), ("b", "b/raw/1.bin"), ("b", "b/raw/2.bin")]
    assert "in no class: 2" in caplog.text and "copies of other examples: 1" in caplog.text
    for option, remedy in (("task", "--task"), ("sample_rate", "--rate"), ("format", "--format")):
        with pytest.raises(PredError, match=remedy):
            list(folder(tmp_path, **options | {option: None}))
    shutil.copy(tmp_path / "a/mon/1.bin", tmp_path / "b/copy.bin")
    with pytest.raises(PredError, match="same samples are a in a/mon and b in"):
        list(folder(tmp_path, **options))


@pytest.mark.parametrize(
    ("name", "encoding", "content"),
    [
        ("index.csv", "utf-8", "file,label,rate,snr_db\nin/é.cf32,lora,2e6,-3\nb.cf32,BLE,1e6,\nb.cf32,,1e6,\n"),
        (
            "index.csv",
            "utf-8-sig",
            "Mine\r\n\r\nFile;Protocol;Rate;SNR (dB)\r\nin\\é.cf32;LoRa;2,0M;-3,0\r\n;;\r\nb.cf32;ble;1M",
        ),
        (
            "index.tsv",
            "utf-16",
            'class\tpath\tsample rate\tsnr\n lora \t"in/é.cf32"\t2 MHz\t-3 dB\nble\tb.cf32\t1M\t\t',
        ),
        (
            "index.json",
            "utf-8",
            '[{"file": "in/é.cf32", "protocol": "lora", "sample_rate": 2e6, "snr_db": -3},'
            ' {"file": "b.cf32", "protocol": "ble", "sample_rate": 1e6, "snr_db": null}]',
        ),
    ],
)
def test_an_index_reads_alike_however_it_is_saved(tmp_path, name, encoding, content):
    record(tmp_path / "in/é.cf32", 0), record(tmp_path / "b.cf32", 1)
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert [(each.task, each.truth, each.signal.sample_rate) for each in folder(tmp_path)] == [
        ("pr", {"protocol": "lora", "snr_db": -3}, 2e6),
        ("pr", {"protocol": "ble"}, 1e6),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,label\nlost.cf32,BPSK", "line 2: there is no file"),
        ("file;label;rate\na.cf32;BPSK;2,400", "line 2, sample_rate: .* is ambiguous"),
        ("file,label,rate\na.cf32,BPSK,2,400", "line 2 has more cells"),
        ("file,label\n,BPSK", "line 2 names no file"),
        ("file,kind\na.cf32,BPSK", "no column of classes"),
        ("a.cf32,BPSK", "no header"),
        ("file,modulation,device\na.cf32,BPSK,x", "modulation and device; say with --task"),
        ("file,label,device\na.cf32,BPSK,HackRF", "label and device; say with --task"),
        ("file,pulse_width_s,period_s,count,delay_s\na.cf32,5,20,3,0", "line 2: the train ends at 45 s"),
        ("file,pulse_width_s\na.cf32,1us", "line 2 lacks"),
    ],
)
def test_a_bad_index_is_refused_with_its_line(tmp_path, content, cause):
    record(tmp_path / "a.cf32", 0)
    (tmp_path / "index.csv").write_text(content)
    with pytest.raises(PredError, match=rf"index\.csv: .*{cause}"):
        list(folder(tmp_path / "index.csv", sample_rate=1e6))


def test_a_stretch_may_be_headed_like_the_options_and_unknown_columns_are_named(tmp_path, caplog):
    samples = record(tmp_path / "a.cf32", 0)
    (tmp_path / "index.csv").write_text("file,label,Sample rate (Hz),start,duration,End\na.cf32,QPSK,1e6,100us,500us,1")
    (each,) = folder(tmp_path)
    np.testing.assert_array_equal(each.signal.samples, samples[100:600])
    assert "unknown columns (end): 1" in caplog.text


def test_the_folder_may_be_the_current_one(tmp_path, monkeypatch):
    record(tmp_path / "QPSK/a_1Msps.cf32", 0)
    monkeypatch.chdir(tmp_path)
    assert [each.recording for each in folder(".")] == ["QPSK/a_1Msps.cf32"]


def test_an_index_gives_pulse_trains_whole_from_their_start(tmp_path):
    samples = record(tmp_path / "a.cf32", 0, "radar", 20_000)
    (tmp_path / "index.csv").write_text("file,start_s,pulse_width_s,period_s,count,delay_s\na.cf32,1ms,5us,1e-4,3,0")
    (each,) = folder(tmp_path, sample_rate=1e6)
    np.testing.assert_array_equal(each.signal.samples, samples[1000:])
    assert (each.task, each.signal.start_s) == ("spe", 0)
    assert each.truth == {"kind": "radar", "pulse_width_s": 5e-6, "period_s": 1e-4, "count": 3, "delay_s": 0}


def test_annotations_give_their_samples_and_a_file_is_one_recording(small_set):
    examples = list(annotated(small_set("sigmf")))
    assert [each.truth["modulation"] for each in examples] == ["BPSK", "QPSK", "QAM16", "GFSK", "WBFM"] * 4
    for number, each in enumerate(examples):
        whole = np.fromfile((small_set("sigmf") / each.recording).with_suffix(".sigmf-data"), np.complex64)
        np.testing.assert_array_equal(each.signal.samples, whole.reshape(5, 2, 2048)[number % 5, 1])


@pytest.mark.parametrize(("name", "origin"), [("x.sigmf-meta", 433e6), ("x.sigmf", 0)])
def test_an_annotations_band_is_taken_without_its_stronger_neighbour(tmp_path, caplog, name, origin):
    time = np.arange(8192) / 1e6
    samples = np.exp(2j * np.pi * 105e3 * time) + 30 * np.exp(-2j * np.pi * 250e3 * time)
    notes = [
        {"core:sample_start": start, "core:sample_count": 2048, "core:label": label}
        | {"core:freq_lower_edge": origin + centre - 2e4, "core:freq_upper_edge": origin + centre + 2e4}
        for start, label, centre in ((0, "weak", 1e5), (1024, "loud", -25e4), (4096, "weak", 1e5))
    ]
    save(Signal(samples, 1e6, 433e6), tmp_path / name, annotations=[*notes, {"core:sample_start": 5000}])
    weak, loud, later = annotated(tmp_path / name, task="ei", split_by="annotation")
    assert weak.recording == loud.recording != later.recording
    assert np.median(abs(weak.signal.samples)) == pytest.approx(1, 0.02)
    turn = np.angle(np.vdot(weak.signal.samples[:-1], weak.signal.samples[1:])) / (2 * np.pi)
    assert weak.signal.offset_hz + turn * weak.signal.sample_rate == pytest.approx(105e3, abs=100)
    assert "without core:label: 1" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"core:sample_count": 10**6}, "runs outside"),
        ({"core:sample_start": "0"}, "annotation 1 needs"),
        ({"core:freq_lower_edge": 868e6, "core:freq_upper_edge": 869e6}, "outside the band"),
    ],
)
def test_a_wrong_annotation_is_refused(small_set, tmp_path, change, cause):
    meta = shutil.copytree(small_set("sigmf"), tmp_path / "set") / "take2.sigmf-meta"
    metadata = json.loads(meta.read_text())
    metadata["annotations"][0] |= change
    meta.write_text(json.dumps(metadata))
    with pytest.raises(PredError, match=rf"take2\.sigmf-meta: .*{cause}"):
        list(annotated(meta.parent))


@example(seed=0, length=32, total=256, most=8)
@example(seed=0, length=1100, total=7200, most=50)
@given(seed=st.integers(0, 1000), length=st.integers(32, 6000), total=st.integers(32, 40_000), most=st.integers(1, 50))
def test_windows_are_separate_stretches_of_the_recording(seed, length, total, most):
    samples = white_noise(np.random.default_rng(seed), total)
    found, end = windows(Signal(samples, 1.0), length, most), 0
    assert min(most, max(1, total // length // 2)) <= len(found) <= most
    for window in found:
        assert window.start_s >= end and len(window) == min(length, total)
        end = int(window.start_s) + len(window)
        np.testing.assert_array_equal(window.samples, samples[int(window.start_s) : end])


@pytest.mark.parametrize("kind", ["QPSK", "GFSK", "OOK", "OFDM", "CW"])
@pytest.mark.parametrize("noise", [0, 0.01, 0.5])
def test_every_burst_is_taken_and_no_silence(kind, noise):
    samples, starts = noise * white_noise(np.random.default_rng(0), 100_000), (7000, 41_000, 80_500)
    for start in starts:
        samples[start : start + 3000] += simulate(kind, 3000, snr_db=np.inf, seed=1).samples
    begins = np.array([window.start_s for window in windows(Signal(samples, 1.0), 4096)])
    meets = (begins[:, None] < np.add(starts, 3000)) & (begins[:, None] + 4096 > starts)
    assert meets.any(axis=0).all() and meets.any(axis=1).all()


def test_a_steady_signal_is_sampled_from_end_to_end():
    begins = [window.start_s for window in windows(simulate("QAM16", 1 << 17, sample_rate=1.0), 4096, 4)]
    np.testing.assert_allclose(begins, np.arange(4) << 15, atol=1)
