"""Galleries, `pred enroll` and `pred ask --gallery`."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from pred_data import Answer, Request
from pred_model.gallery import MAX_CAPTURES, Capture, Gallery, WithGallery
from pred_signals import PredError, Signal, simulate
from pred_signals.cli import pred as root_command
from pred_signals.dsp import resample, shift
from pred_signals.measure.fingerprint import Fingerprint, Mark
from pred_signals.scenes import capture

DEVICES = {"garage": 5001, "Küche 2": 5002}
STRANGER = 5003
READING = ("--rate", "2M", "--freq", "2440M")


def heard(device, day=0, seed=0, kind="QPSK", rate=2e6, centre=2.44e9):
    place = {"device": device, "day": day, "channel": day, "receiver": day, "center_frequency": centre}
    return Signal(capture(kind, 4096, sample_rate=rate, seed=seed, **place).signal.samples, rate, centre)


def bare(offset_hz, source=""):
    return Capture(Fingerprint("keyed", {"carrier": Mark(offset_hz, 10.0)}, 434e6), source)


def saved(path, signal):
    signal.samples.tofile(path)
    return path


def run(*arguments):
    return CliRunner().invoke(root_command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def gallery(tmp_path):
    made = Gallery(tmp_path / "mine.json")
    for name, device in DEVICES.items():
        made.enroll(name, [heard(device, seed=seed) for seed in range(3)])
    return made


def test_enrol_ask_list_and_prune_from_the_command_line(tmp_path, pred):
    path = tmp_path / "new" / "gallery"
    for name, device in DEVICES.items():
        files = [saved(tmp_path / f"{device}-{seed}.cf32", heard(device, seed=seed)) for seed in range(3)]
        assert f"Enrolled 3 captures of {name}." in pred("enroll", name, *files, "--gallery", path, *READING).stdout
    later = [saved(tmp_path / f"{device}.cf32", heard(device, 7, 9)) for device in (*DEVICES.values(), STRANGER)]
    answers = json.loads(pred("ask", *later, "--task", "ei", "--gallery", path, "--json", *READING).stdout)
    assert [(answer["value"], answer["status"]) for answer in answers] == [
        ("garage", "answered"),
        ("Küche 2", "answered"),
        (None, "unable"),
    ]
    assert "1 enrolled already" in run("enroll", "KÜCHE 2", files[0], "--gallery", path, *READING).stdout
    files[0].unlink()
    assert "Removed 1 capture " in run("enroll", "Küche 2", files[0], "--remove", "--gallery", path).stdout
    assert "Removed 3 captures" in run("enroll", "garage", "--remove", "--gallery", path).stdout
    (listed,) = json.loads(run("enroll", "--list", "--gallery", path, "--json").stdout)
    assert [capture["source"] for capture in listed["captures"]] == [str(file) for file in files[1:]]
    assert "Küche 2: 2 captures" in run("enroll", "--list", "--gallery", path).stdout
    assert "unknown" in run("ask", later[0], "--task", "ei", "--gallery", path, *READING).stdout


def test_neither_command_imports_torch(tmp_path):
    file, path = saved(tmp_path / "a.cf32", heard(5001)), tmp_path / "g"
    calls = [["enroll", "a", str(file)], ["ask", str(file), "--task", "ei"]]
    script = f"""if True:
        import sys
        from pred_signals.cli import pred
        for call in {calls!r}:
            pred([*call, "--gallery", {str(path)!r}, "--rate", "2M"], standalone_mode=False)
        assert "torch" not in sys.modules"""
    assert (
        "a (confidence"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.decode()
    )


def test_it_rests_on_the_hardware_not_the_waveform_level_tuning_or_rate(gallery):
    signal = heard(5001, day=3, seed=8)
    retuned = Signal(shift(resample(signal.samples, 3 * len(signal)), -0.25) * 1e-4, 6e6, 2.44e9 + 1.5e6)
    others = [heard(5001, 3, 8, "zigbee", 8e6), heard(5001, 3, 8, centre=915e6), retuned]
    assert [gallery.identify(other).value for other in others] == ["garage"] * 3


def test_noise_is_neither_enrolled_nor_named(gallery, tmp_path, refusal):
    before, noise = gallery.path.read_bytes(), simulate("noise", sample_rate=2e6)
    files = saved(tmp_path / "good.cf32", heard(STRANGER)), saved(tmp_path / "quiet.cf32", noise)
    assert "quiet.cf32: no transmitter" in refusal("enroll", "new", *files, "--gallery", gallery.path, *READING)
    assert gallery.path.read_bytes() == before
    assert gallery.identify(noise).status == "unable"


def test_a_capture_that_does_not_belong_is_pointed_out(gallery, tmp_path):
    file = saved(tmp_path / "x.cf32", heard(5002, seed=9))
    assert (
        "x.cf32 is unlike the other captures of garage"
        in run("enroll", "garage", file, "--gallery", gallery.path, *READING).stderr
    )
    assert (
        "is also like Küche 2"
        in run("enroll", "third", saved(file, heard(5002, seed=10)), "--gallery", gallery.path, *READING).stderr
    )


class Router:
    """A model that takes any question about a sender for `ei`."""

    def answer(self, requests):
        tasks = [request.task or ("ei" if "sent" in request.question else "mr") for request in requests]
        return [Answer("", {"ei": "device-3", "mr": "QPSK"}[task], task, "answered", 1.0, None) for task in tasks]


def test_a_model_routes_and_the_gallery_names(gallery):
    model, signal = WithGallery(gallery, Router()), heard(5001, 4, 5)
    requests = [
        Request(signal, "Who sent this?"),
        Request(signal, "What modulation?"),
        Request(signal, "Which one?", choices=["GARAGE", "Küche 2"]),
        Request(signal, task="ei", choices=["Küche 2"]),
        Request(heard(STRANGER), "Who sent this?"),
    ]
    assert [answer.value for answer in model.answer(requests)] == ["garage", "QPSK", "garage", None, None]
    with pytest.raises(PredError, match="'attic' is not in the gallery"):
        model.ask(signal, task="ei", choices=["garage", "attic"])


def test_writers_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: Gallery(tmp_path / "g").enroll(f"radio {n % 3}", [bare(n)]), range(24)))
    assert [len(own) for own in Gallery(tmp_path / "g").devices().values()] == [8, 8, 8]


def test_a_kill_while_writing_leaves_the_gallery_whole_and_unlocked(gallery):
    script = f"""if True:
        import os
        from pred_model.gallery import Gallery
        os.fsync = lambda descriptor: os._exit(9)
        Gallery({str(gallery.path)!r}).remove("garage")"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert list(gallery.devices()) == list(DEVICES)
    assert gallery.remove("garage") == 3
    assert not list(gallery.path.parent.glob(".draft*"))


def test_the_first_format_opens(tmp_path):
    (tmp_path / "gallery.json").write_text(
        '{"format": "pred-gallery", "version": 1, "measured_by": "hardware marks, version 1", "devices": {"a": [{'
        '"source": "a.cu8", "family": "keyed", "marks": {"carrier": [5.0, 10.0]}, "center_frequency": 434e6}]}}'
    )
    assert Gallery(tmp_path).usable() == {"a": [bare(5, "a.cu8")]}


def test_a_gallery_of_another_model_says_so_and_can_still_be_pruned(gallery):
    gallery.path.write_text(gallery.path.read_text().replace("marks, version 1", "marks, version 0"))
    assert gallery.remove("garage") == 3
    for use in (lambda: gallery.identify(heard(5002)), lambda: gallery.enroll("new", [bare(0)])):
        with pytest.raises(PredError, match="made with another model"):
            use()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "not a gallery"),
        (lambda text: "[" * 100_000, "not a gallery"),
        (lambda text: '{"global": {}}', "not a gallery"),
        (lambda text: text.replace('"carrier": [', '"carrier": [NaN, 1], "other": ['), "not a gallery"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer format"),
    ],
)
def test_a_file_that_is_no_gallery_is_never_overwritten(gallery, damage, cause):
    gallery.path.write_text(text := damage(gallery.path.read_text()))
    with pytest.raises(PredError, match=cause):
        gallery.enroll("new", [bare(0)])
    assert gallery.path.read_text() == text


def test_mistakes_are_named(gallery, tmp_path):
    file, where = saved(tmp_path / "a.cf32", heard(5001)), ("--gallery", gallery.path)
    mistakes = {
        "give the transmitter's name first": ("enroll", file, file, *where),
        "give a name and its captures": ("enroll", "garage", *where),
        "printable": ("enroll", "a,b", file, *where, *READING),
        "'attic' is not in": ("enroll", "attic", "--remove", *where),
        "has no capture from": ("enroll", "garage", file, "--remove", *where),
        "there is no gallery": ("ask", file, "--task", "ei", "--gallery", tmp_path / "typo"),
    }
    for cause, arguments in mistakes.items():
        with pytest.raises(PredError, match=cause):
            run(*arguments)
    with pytest.raises(PredError, match="at most"):
        gallery.enroll("many", [bare(n) for n in range(MAX_CAPTURES + 1)])
    assert list(gallery.devices()) == list(DEVICES)
