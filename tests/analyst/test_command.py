"""`pred analyze`, and what it writes."""

import json
import re
import shutil

import numpy as np
import pytest
import sigmf
from click.testing import CliRunner

from pred_signals import PredError, load, save
from pred_signals.cli import pred as root_command
from pred_signals.scenes import read_scene


@pytest.fixture
def run(model, monkeypatch):
    monkeypatch.setattr("pred_data.load_model", lambda name: model)
    return lambda *words: CliRunner().invoke(root_command, ["analyze", *map(str, words)], catch_exceptions=False)


def validated(path):
    sigmf.fromfile(path).validate()
    return json.loads(path.read_text())


def test_the_example_is_what_its_description_says(root, pred):
    found = json.loads(pred("analyze", "examples/scene.sigmf-meta", "--json", cwd=root).stdout)
    assert [(each["kind"], each["modulation"], each["bursts"]) for each in found["groups"]] == [
        ("communication", "QPSK", 1),
        ("communication", "CSS", 1),
        ("communication", "CPFSK", 4),
        ("radar", None, 1),
    ]
    assert [each["protocol"] for each in found["groups"]] == [None, "lora", "ism-fsk", None]
    assert [bool(each["advice"]) for each in found["groups"]] == [True, False, False, False]
    promised = {"start_s", "duration_s", "offset_hz", "bandwidth_hz", "inband_snr_db", "kind", "modulation", "protocol"}
    assert all(each.keys() >= promised | {"confidences"} for each in found["signals"])
    stored, made = load(root / "examples/scene.sigmf-meta"), read_scene(root / "examples/scene.toml").signal
    assert abs(np.corrcoef(stored.samples, made.samples)[0, 1]) > 0.99


def test_the_table_has_a_row_for_each_signal(run, recording):
    lines = run(recording).stdout.splitlines()
    assert lines[0].endswith("100 ms at 1 MS/s around 915 MHz: 2 signals in 4 bursts")
    assert re.match(r"1 .* 3 +915\.2 MHz .* QPSK \(\d\d%\)", lines[2])
    assert "symbol rate 100 kBd" in lines[3]


def test_a_bad_file_in_a_folder_loses_no_other(run, recording, scene, tmp_path):
    shutil.copy(recording, tmp_path)
    save(scene.signal, tmp_path / "pair.sigmf-meta")
    (tmp_path / "broken.sigmf-meta").write_text("{")
    (tmp_path / "empty_1000k.cu8").touch()
    np.full(5000, np.nan, np.complex64).tofile(tmp_path / "nan_1Msps.cf32")
    (tmp_path / "photo.jpg").touch()
    result = run(tmp_path, "--json", "--html", tmp_path / "out/report.html")
    found = json.loads(result.stdout)
    assert result.exit_code == 1
    assert ["error" in each for each in found["files"]] == [True, True, True, False, False]
    assert len(found["signals"]) == 8
    assert all(name in result.stderr for name in ("broken", "empty", "nan_", "photo.jpg"))
    assert (tmp_path / "out/report.html").read_text().count("<svg") == 2


def test_mistakes_are_named_before_any_work(run, refusal, recording, tmp_path):
    assert "missing.cu8" in refusal("analyze", tmp_path / "missing.cu8")
    with pytest.raises(PredError, match="holds no file"):
        run(tmp_path)
    with pytest.raises(PredError, match=r"ends in \.html"):
        run(recording, "--html", recording)
    with pytest.raises(PredError, match=r"must end in \.sigmf-meta"):
        run(recording, "--sigmf", recording)


def test_the_report_stands_alone_and_shows_a_name_as_text(run, recording, tmp_path):
    named = shutil.copy(recording, tmp_path / "<img src=x>\x1b[2J_1000k.cu8")
    assert "\x1b" not in run(named, "--html", tmp_path / "report.html").stdout
    page = (tmp_path / "report.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert "<script" not in page
    addresses = re.findall(r'(?:src|href)="([^";]*)', page)
    assert sorted(addresses) == ["data:image/jpeg"] + ["data:image/png"] * 8


def test_a_raw_file_becomes_a_valid_annotated_pair(run, recording, scene, tmp_path):
    run(recording, "--sigmf", target := tmp_path / "new.sigmf-meta")
    assert target.with_suffix(".sigmf-data").read_bytes() == recording.read_bytes()
    for note, true in zip(validated(target)["annotations"], scene.truth, strict=True):
        assert note["core:sample_start"] == pytest.approx(true["start_s"] * 1e6, abs=100)
        assert note["core:sample_count"] == pytest.approx(true["duration_s"] * 1e6, abs=200)
        assert note["core:freq_lower_edge"] < 915e6 + true["offset_hz"] < note["core:freq_upper_edge"]
        assert note["pred:modulation"] == true["modulation"]


def test_the_users_annotations_and_edits_outlive_a_second_run(run, scene, tmp_path):
    mine = {"core:sample_start": 45_000, "core:sample_count": 10, "core:comment": "Küche"}
    save(scene.signal, path := tmp_path / "own.sigmf-meta", annotations=[mine])
    data = path.with_suffix(".sigmf-data").read_bytes()
    run(path, "--sigmf", path)
    first = validated(path)
    run(path, "--sigmf", path)
    assert validated(path) == first
    assert (len(first["annotations"]), mine in first["annotations"]) == (5, True)

    first["annotations"][0]["core:label"] = "doorbell"
    path.write_text(json.dumps(first))
    run(path, "--sigmf", path, "--start", "65ms")
    assert validated(path)["annotations"][:4] == first["annotations"][:4]
    run(path, "--sigmf", path)
    assert first["annotations"][0] in validated(path)["annotations"]
    assert path.with_suffix(".sigmf-data").read_bytes() == data


@pytest.mark.parametrize("edit", [{"core:sample_count": 7}, {"core:freq_lower_edge": 9e8}, {"pred:emitter": "garage"}])
def test_any_edit_of_an_annotation_outlives_a_second_run(run, scene, tmp_path, edit):
    save(scene.signal, path := tmp_path / "own.sigmf-meta")
    run(path, "--sigmf", path)
    first = validated(path)
    first["annotations"][0] |= edit
    path.write_text(json.dumps(first, sort_keys=True))
    run(path, "--sigmf", path)
    second = validated(path)["annotations"]
    assert (len(second), first["annotations"][0] in second) == (5, True)


def test_a_pair_named_twice_and_an_archive_each_get_one_copy(run, scene, tmp_path):
    save(scene.signal, tmp_path / "pair.sigmf-meta")
    save(scene.signal, tmp_path / "packed.sigmf.gz")
    assert run(*tmp_path.iterdir(), "--sigmf", tmp_path / "out").exit_code == 0
    lengths = {path.stem: len(load(path)) for path in tmp_path.glob("out/*.sigmf-meta")}
    assert lengths == {"pair": 100_000, "packed": 100_000}


def test_a_report_replaces_only_a_report(run, recording, tmp_path):
    (mine := tmp_path / "index.html").write_text("<p>My notes")
    with pytest.raises(PredError, match="not a report"):
        run(recording, "--html", mine)
    assert mine.read_text() == "<p>My notes"
    assert [run(recording, "--html", tmp_path / "report.html").exit_code for _ in range(2)] == [0, 0]


def test_an_unforeseen_failure_loses_no_other_file(run, recording, tmp_path, monkeypatch):
    def loading(file, **reading):
        return load(file, **reading) if file == recording else None

    monkeypatch.setattr("pred_signals.load", loading)
    result = run(recording, "odd.cu8", "--json", "--html", tmp_path / "report.html")
    found = json.loads(result.stdout)
    assert (result.exit_code, len(found["signals"])) == (1, 4)
    assert found["files"][1]["error"].startswith("odd.cu8: PReD failed")
    assert (tmp_path / "report.html").read_text().count("<svg") == 1


def test_a_copy_keeps_other_peoples_annotations(run, shared, tmp_path):
    source = shared / "captures/c30.sigmf-meta"
    run(source, "--sigmf", target := tmp_path / "copy.sigmf-meta")
    original, copy = json.loads(source.read_text()), validated(target)
    assert [note for note in copy["annotations"] if "pred:group" not in note] == original["annotations"]
    assert len(copy["annotations"]) > len(original["annotations"])


def test_another_recording_is_never_annotated(run, recording, tmp_path):
    save(load(recording, start_s=0.05), other := tmp_path / "other.sigmf-meta")
    before = other.read_bytes()
    result = run(recording, "--sigmf", other)
    assert (result.exit_code, other.read_bytes()) == (1, before)
    assert "another recording" in result.stderr
