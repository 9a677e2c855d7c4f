"""From bursts to named signals."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pred_analyst import analysis, analyze
from pred_analyst.wording import table
from pred_model.gallery import Gallery
from pred_signals import Signal, load
from pred_signals.scenes import Emitter, Scene, capture, random_scene

LINK = Emitter("QPSK", offset_hz=150e3, snr_db=11, params={"symbol_rate_hz": 100e3})


def overlap(one, start_s, duration_s):
    shared = min(one["start_s"] + one["duration_s"], start_s + duration_s) - max(one["start_s"], start_s)
    return shared / (one["duration_s"] + duration_s - shared)


def test_repeats_are_grouped_named_and_measured(scene, model):
    found = analyze(scene.signal, model)
    for said, true in zip(found.signals(), scene.truth, strict=True):
        assert overlap(said, true["start_s"], true["duration_s"]) > 0.95
        assert said["frequency_hz"] == pytest.approx(915e6 + true["offset_hz"], abs=5e3)
        assert (said["kind"], said["modulation"]) == ("communication", true["modulation"])
        assert 0.5 < said["confidences"]["modulation"] <= 1
    qpsk, fsk = found.summaries()
    assert (qpsk["bursts"], fsk["bursts"], qpsk["advice"], fsk["advice"]) == (3, 1, None, None)
    assert (qpsk["symbol_rate_hz"], fsk["symbol_rate_hz"]) == pytest.approx((100e3, 20e3), rel=0.01)
    true = next(each for each in scene.truth if each["emitter"] == 1)
    assert fsk["deviation_hz"] == pytest.approx(true["deviation_hz"], rel=0.2)


def test_a_radar_is_one_train_with_its_timing(model):
    params = {"code": "lfm", "pulse_width_s": 200e-6, "period_s": 4e-3, "sweep_hz": 200e3, "count": 12}
    (said,) = analyze(Scene([Emitter("radar", params=params)], 1e6, 0.06).signal, model).summaries()
    assert (said["kind"], said["bursts"], said["modulation"]) == ("radar", 1, None)
    assert said["pulses"] == pytest.approx({"pulse_width_s": 200e-6, "period_s": 4e-3, "count": 12}, rel=0.05)


def test_two_modulations_that_take_turns_on_one_channel_are_two_signals(model):
    turns = {"every_s": 0.04, "params": {"symbol_rate_hz": 100e3}}
    emitters = [Emitter("QPSK", duration_s=0.004, **turns), Emitter("BPSK", start_s=0.01, duration_s=0.015, **turns)]
    found = analyze(Scene(emitters, 1e6, 0.12).signal, model).summaries()
    assert [(each["modulation"], each["bursts"]) for each in found] == [("BPSK", 3), ("QPSK", 3)]


def test_a_jammed_link_gets_advice_and_its_own_name(model):
    (said,) = analyze(Scene([LINK, Emitter("tone", offset_hz=170e3, snr_db=17)], 1e6, 0.1).signal, model).summaries()
    assert said["modulation"] == "QPSK"
    assert "tone" in said["advice"]["interference"]


def test_a_model_that_sees_jammers_everywhere_is_not_asked(scripted):
    alarmist = scripted(ajsd=({"interference": ["barrage"], "action": "spreading", "params": {}}, 0.9))
    (said,) = analyze(Scene([LINK], 1e6, 0.1).signal, alarmist).summaries()
    assert said["advice"] is None
    assert "ajsd" not in alarmist.asked


def test_the_models_advice_says_what_its_percentages_are_of(scripted):
    jammed = Scene([LINK, Emitter("tone", offset_hz=170e3, snr_db=17)], 1e6, 0.1).signal
    model = scripted(ajsd=({"interference": ["tone"], "action": "notch", "params": {}}, 0.9, "A tone at +5%."))
    (said,) = analyze(jammed, model).summaries()
    assert said["advice"]["text"].startswith("A tone at +5%. Percentages are of what was looked at: ")


def test_without_a_model_of_jamming_the_advice_is_a_filter(scripted):
    jammed = Scene([LINK, Emitter("tone", offset_hz=170e3, snr_db=17)], 1e6, 0.1).signal
    (said,) = analyze(jammed, scripted()).summaries()
    assert (said["advice"]["action"], said["confidences"]) == ("notch", {"advice": None})


@pytest.mark.parametrize(
    ("said", "names"),
    [
        ({}, (None, None, None)),
        ({"mr": ("GFSK", 0.7), "pr": ("ble", 0.9), "ssd": ("radar", 1.0)}, ("communication", "GFSK", "ble")),
        ({"mr": ("PPM", 0.9), "pr": ("ble", 0.7)}, (None, "PPM", None)),
        ({"mr": ("WBFM", 0.5), "pr": ("ism-fsk", 0.9)}, ("communication", None, "ism-fsk")),
        ({"mr": ("QPSK", 0.2), "pr": ("lte", 0.4)}, (None, None, None)),
        ({"mr": ("OFDM", 0.9), "ssd": ("noise", 0.8)}, ("communication", "OFDM", None)),
        ({"mr": ("CSS", 0.9), "ssd": ("radar", 0.8)}, ("radar", None, None)),
    ],
)
def test_answers_that_are_unsure_or_at_odds_are_dropped(scripted, said, names):
    (found,) = analyze(Scene([LINK], 1e6, 0.02).signal, scripted(**said)).signals()
    assert (found["kind"], found["modulation"], found["protocol"]) == names


@pytest.mark.parametrize(("snr_db", "count"), [(8, 0), (25, 1)])
def test_a_lasting_band_of_noise_is_left_out_only_if_it_is_weak(scripted, snr_db, count):
    hump = Emitter("partial-band", inband_snr_db=snr_db, params={"bandwidth_hz": 100e3})
    found = analyze(Scene([hump], 1e6, 0.1).signal, scripted(ssd=("noise", 0.9)))
    assert (len(found.groups), len(found.notes)) == (count, 1 - count)


def test_questions_are_about_groups_and_are_capped(scripted, scene, monkeypatch):
    many = Emitter("QPSK", duration_s=2e-3, every_s=5e-3, params={"symbol_rate_hz": 100e3})
    assert len(analyze(Scene([many], 1e6, 0.25).signal, counter := scripted()).signals()) == 50
    assert len(counter.asked) < 10
    monkeypatch.setattr(analysis, "MAX_ASKED", 1)
    found = analyze(scene.signal, scripted(mr=("QPSK", 0.9)))
    assert [each["modulation"] for each in found.summaries()] == ["QPSK", None]
    assert "not asked" in table("x", found)


def test_a_gallery_parts_transmitters_that_look_alike(scripted, tmp_path):
    place = {"sample_rate": 2e6, "center_frequency": 2.44e9, "params": {"symbol_rate_hz": 400e3}}
    gallery = Gallery(tmp_path / "gallery.json")
    for name, device in {"hall": 5001, "porch": 5002}.items():
        gallery.enroll(name, [capture("QPSK", 4096, device=device, seed=seed, **place).signal for seed in range(5)])
    emitters = [
        Emitter(
            "QPSK", start_s=0.002 + turn * 0.008, duration_s=0.004, device=device, snr_db=20, params=place["params"]
        )
        for turn, device in enumerate([5001, 5002, 5003, 5001])
    ]
    found = analyze(Scene(emitters, 2e6, 0.036, center_frequency=2.44e9).signal, scripted(), gallery)
    assert [each["emitter"] for each in found.signals()] == ["hall", "porch", "unknown", "hall"]
    assert len(found.groups) == 3


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_every_burst_lies_in_the_recording_and_is_plain_json(scripted, seed):
    scene = random_scene(seed, 1e6, 0.1, n_emitters=2, kinds=["QPSK", "OOK", "CSS", "radar", "WBFM", "OFDM", "4FSK"])
    found = analyze(scene.signal, scripted(mr=("OOK", 0.9)))
    assert found.signals()
    for each in json.loads(json.dumps([*found.signals(), *found.summaries()], allow_nan=False)):
        assert 0 <= each["start_s"] < 0.1
        assert 0 < each["duration_s"] < 0.1001
        assert abs(each["offset_hz"]) < 0.5e6


@given(st.integers(32, 5000), st.sampled_from(["ones", "click", "step", "real", "clipped"]))
def test_odd_recordings_are_analysed_without_a_fault(scripted, length, kind):
    time, rng = np.arange(length), np.random.default_rng(length)
    samples = {
        "ones": np.ones(length),
        "click": 1.0 * (time == length // 3),
        "step": 1.0 * (time > length // 2),
        "real": rng.normal(size=length) + 9 * np.cos(time) * (time > length // 2),
        "clipped": np.sign(rng.normal(size=length)) + 1j,
    }[kind]
    found = analyze(Signal(samples, 1e6), scripted(mr=("GFSK", 0.9)))
    json.dumps(found.signals() + found.summaries(), allow_nan=False)


def test_times_count_from_the_files_start(recording, scripted):
    found = analyze(load(recording, start_s=0.065), scripted()).signals()
    assert [each["start_s"] for each in found] == pytest.approx([0.07], abs=1e-4)


@pytest.fixture(scope="module")
def replies(shared, model):
    """For each listed Mode S reply, the burst that matches it."""
    found = analyze(load(shared / "captures/c01.cu8", 2e6), model).signals()
    listed = np.array(json.loads((shared / "captures/c01.bursts.json").read_text())) / 2e6
    return [next((each for each in found if overlap(each, *reply) > 0.5), None) for reply in listed]


def test_real_mode_s_replies_are_found(replies):
    assert np.mean([each is not None for each in replies]) >= 0.9


def test_real_mode_s_replies_are_named_by_a_model_that_knows_protocols(replies, model):
    protocol = "mode-s" if "pr" in model.tasks else None
    assert np.mean([each is not None and each["protocol"] == protocol for each in replies]) >= 0.9


def test_annotated_nb_iot_bursts_are_found(shared, model):
    path = shared / "captures/c30.sigmf-meta"
    found = analyze(load(path), model).signals()
    for note in json.loads(path.read_text())["annotations"]:
        middle_s = (note["core:sample_start"] + note["core:sample_count"] / 2) / 640e3
        (burst,) = [each for each in found if 0 < middle_s - each["start_s"] < each["duration_s"]]
        assert note["core:freq_lower_edge"] < burst["frequency_hz"] < note["core:freq_upper_edge"]


def test_two_real_transmitters_at_once_are_two(shared, model):
    found = analyze(load(shared / "captures/c13.cf32", 10e6), model).summaries()
    packets = [each for each in found if each["inband_snr_db"] > 30]  # a far weaker Wi-Fi frame precedes them
    assert sorted(each["offset_hz"] for each in packets) == pytest.approx([-1e6, 1e6], abs=1e5)
    assert [(each["modulation"], each["bursts"], each["advice"]) for each in packets] == [("GFSK", 1, None)] * 2
    assert [each["protocol"] for each in packets] == ["ble"] * 2


@pytest.mark.parametrize(
    ("file", "rate", "count"),
    [
        *[("c02.cs16", 20e6, 1), ("c11.cf32", 10e6, 1), ("c15.cf32", 1e6, 1), ("c18.cu8", 250e3, 1)],
        *[("c24.cf32", 500e3, 1), ("c27.cs16", 1e6, 1), ("c28.cf32", 4e6, 0), ("c33.mat", 40e6, 0)],
    ],
)
def test_real_sidelobes_spurs_and_noise_add_no_signal_or_advice(shared, model, file, rate, count):
    found = analyze(load(shared / "captures" / file, rate), model).summaries()
    assert [each["advice"] for each in found] == [None] * count
