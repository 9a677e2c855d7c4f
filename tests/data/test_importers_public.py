"""The public sets, on small files in their layouts. Plain pickle, h5py and numpy are the oracles."""

import pickle
import shutil
from collections import defaultdict

import h5py
import numpy as np
import pytest

from pred_data.hooks import importers
from pred_data.importers import register_importers
from pred_signals import PredError

KINDS = list(register_importers())


def imported(kind, path, **options):
    return list(importers[kind](path, **options))


def refused(kind, path, **options):
    with pytest.raises(PredError) as caught:
        imported(kind, path, **options)
    message = str(caught.value)
    assert message.startswith(str(path)) and "\n" not in message
    return message


@pytest.fixture
def copy_of(small_set, tmp_path):
    def copy(kind):
        source = small_set(kind)
        return (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / source.name)

    return copy


@pytest.mark.filterwarnings("ignore")  # numpy's, on its old names
@pytest.mark.parametrize("kind", ["radioml2016", "radioml2016.04c"])
def test_radioml2016_frames_keep_their_samples_and_labels(small_set, kind):
    cells = pickle.loads(small_set(kind).read_bytes(), encoding="latin1")
    wanted = {(i + 1j * q).tobytes(): key for key, frames in cells.items() for i, q in frames}
    found = {
        each.signal.samples.tobytes(): (each.truth["modulation"], each.truth["snr_db"])
        for each in imported("radioml2016", small_set(kind))
    }
    assert found == wanted if kind == "radioml2016" else found.items() < wanted.items()


def test_overlapping_windows_of_04c_share_no_sample_across_recordings(small_set, caplog):
    owners = defaultdict(set)
    examples = imported("radioml2016", small_set("radioml2016.04c"))
    for each in examples:
        for half in np.split(each.signal.samples, 2):
            owners[half.tobytes()].add(each.recording)
    assert len(owners) < 2 * len(examples)  # some do overlap
    assert all(len(recordings) == 1 for recordings in owners.values())
    assert f"overlap another part: {410 - len(examples)}" in caplog.text


def test_a_place_in_a_run_is_one_recording_at_every_snr(small_set):
    parts = defaultdict(list)
    for each in imported("radioml2016", small_set("radioml2016.04c")):
        parts[each.truth["modulation"], each.truth["snr_db"]].append(each.recording)
    assert len(set(map(tuple, parts.values()))) == 1


def test_frames_of_zeros_or_nan_are_counted(tmp_path, caplog):
    frames = np.random.default_rng(0).normal(size=(6, 2, 128))
    frames[1:3], frames[4, 0, 7] = 0, np.nan
    (path := tmp_path / "x.pkl").write_bytes(pickle.dumps({("16QAM", 0): frames, ("FM", 0): frames[:0]}))
    assert [each.truth["modulation"] for each in imported("radioml2016", path)] == ["QAM16"] * 3
    assert all(count in caplog.text for count in ("zeros: 2", "infinite samples: 1", "empty arrays: 1"))
    path.write_bytes(pickle.dumps({("FM", 0): frames[1:3]}))
    assert "nothing to import; left out frames of only zeros: 2" in refused("radioml2016", path)
    path.write_bytes(pickle.dumps({("FM", 0): frames.swapaxes(1, 2)}))
    assert "shape (6, 128, 2)" in refused("radioml2016", path)


def test_radioml2018_has_the_true_order_of_classes(small_set, monkeypatch):
    monkeypatch.setattr("pred_data.importers.radioml.BLOCK", 7)
    examples = imported("radioml2018", small_set("radioml2018"))
    assert [(each.truth["modulation"], each.truth["snr_db"]) for each in examples] == [
        (name, snr) for name in ("OOK", "BPSK", "QPSK", "QAM16", "FM") for snr in (0, 30) for _ in range(6)
    ]
    with h5py.File(small_set("radioml2018")) as file:
        np.testing.assert_array_equal([each.signal.samples for each in examples], file["X"][:] @ [1, 1j])


def test_a_row_without_a_class_is_named(copy_of):
    with h5py.File(path := copy_of("radioml2018"), "r+") as file:
        file["Y"][17] = 0
    assert "row 17" in refused("radioml2018", path)


def test_radchar_labels_describe_the_pulses(small_set):
    examples = imported("radchar", small_set("radchar"))
    assert len(examples) == 40
    for each in examples:
        truth, time = each.truth, (np.arange(512) + 0.5) / each.signal.sample_rate - each.truth["delay_s"]
        on = (
            (time >= 0)
            & (time % truth["period_s"] < truth["pulse_width_s"])
            & (time < truth["count"] * truth["period_s"])
        )
        assert np.mean((abs(each.signal.samples) > 0.55) == on) > 0.9


def test_radchar_in_other_units_is_refused(copy_of):
    with h5py.File(path := copy_of("radchar"), "r+") as file:
        file["labels"]["pulse_repetition_interval"] *= 1e6
    assert "in seconds" in refused("radchar", path)


def test_oracle_is_complex128_and_holds_out_distances(small_set):
    root = small_set("oracle")
    examples = imported("oracle", root)
    for each in examples:
        name = "{distance_ft}ft/WiFi_air_X310_{device}_{distance_ft}ft_run{run}.sigmf-data".format(**each.truth)
        start = round(each.signal.start_s * 5e6)
        np.testing.assert_array_equal(each.signal.samples, np.fromfile(root / name, complex)[start : start + 4096])
        assert (each.recording, each.signal.center_frequency) == (f"distance {each.truth['distance_ft']}", 2.45e9)
    assert len({tuple(each.truth.values()) for each in examples}) == 30
    assert {each.recording for each in imported("oracle", root / "2ft")} == {"run 1", "run 2"}


@pytest.mark.parametrize("half", ["data", "meta"])
def test_half_a_pair_of_oracle_is_named(copy_of, half):
    (lost := min((root := copy_of("oracle")).rglob(f"*-{half}"))).unlink()
    assert refused("oracle", root).startswith(f"{lost}: No such file")


@pytest.mark.parametrize("equalized", [False, True])
def test_wisig_gives_each_packet_once_and_holds_out_days(small_set, caplog, equalized):
    book = pickle.loads(small_set("wisig").read_bytes())
    wanted = {
        (packet @ [1, 1j]).astype("c8").tobytes(): (device, f"day {day}")
        for device, heard in zip(book["tx_list"], book["data"], strict=True)
        for days in heard
        for day, forms in zip(book["capture_date_list"], days, strict=True)
        for packet in forms[equalized]
    }
    examples = imported("wisig", small_set("wisig"), equalized=equalized)
    assert {each.signal.samples.tobytes(): (each.truth["device"], each.recording) for each in examples} == wanted
    assert len(examples) == 87 and "no packet: 1" in caplog.text


def test_wisig_holds_out_receivers_when_asked_or_when_there_is_one_day(small_set, tmp_path):
    receivers = {"receiver 1-1", "receiver 1-19"}
    assert {each.recording for each in imported("wisig", small_set("wisig"), split_by="receiver")} == receivers
    book = pickle.loads(small_set("wisig").read_bytes())
    book["capture_date_list"] = book["capture_date_list"][:1]
    (path := tmp_path / "SingleDay.pkl").write_bytes(pickle.dumps(book))
    assert "3 entries where capture_date_list has 1" in refused("wisig", path)
    book["data"] = [[days[:1] for days in heard] for heard in book["data"]]
    path.write_bytes(pickle.dumps(book))
    assert {each.recording for each in imported("wisig", path)} == receivers
    assert "day or receiver" in refused("wisig", path, split_by="week")


@pytest.mark.parametrize(("kind", "other"), [(kind, other) for kind in KINDS for other in KINDS if kind != other])
def test_another_importers_file_is_refused_with_a_cause(small_set, kind, other):
    assert "Error" not in refused(kind, small_set(other))


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_empty_or_random_file_is_refused(tmp_path, kind):
    path = tmp_path / "x.dat"
    assert "No such file" in refused(kind, path)
    refused(kind, tmp_path)
    path.touch()
    assert "empty" in refused(kind, path)
    path.write_bytes(np.random.default_rng(0).bytes(4096))
    assert "not" in refused(kind, path).replace("neither", "not").removeprefix(str(path))


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_is_named(copy_of, kind):
    path = copy_of(kind)
    file = max(path.rglob("*.*"), key=lambda each: each.stat().st_size) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 + 1])
    message = refused(kind, path)
    assert file.stem in message and "truncated" in message.replace(str(path), "")
