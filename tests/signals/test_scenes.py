import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pred_signals import PredError
from pred_signals.scenes import Emitter, Scene, random_scene, read_scene, transmission

TOML = """
sample_rate = "1M"
duration_s = 0.3
center_frequency = 433.92e6
receiver = 1

[[emitter]]
kind = "GFSK"
start_s = "10ms"
duration_s = 0.05
every_s = 0.1
offset_hz = "-200k"
device = 4
channel = 2
params = { symbol_rate_hz = "20k", index = 1 }

[[emitter]]
kind = "jammer:tone"
offset_hz = 3e5
snr_db = 5
"""
GFSK = {"offset_hz": -2e5, "device": 4, "channel": 2, "params": {"symbol_rate_hz": 2e4, "index": 1}}
SCENE = Scene(
    [
        Emitter("GFSK", start_s=0.01, duration_s=0.05, every_s=0.1, **GFSK),
        Emitter("jammer:tone", offset_hz=3e5, snr_db=5),
    ],
    1e6,
    0.3,
    center_frequency=433.92e6,
    receiver=1,
)


def power_in(signal, burst, margin=1.0):
    """In a burst's box, less the noise, relative to a floor of -40 dB."""
    rate = signal.sample_rate
    samples = signal.read(round(burst["start_s"] * rate), round((burst["start_s"] + burst["duration_s"]) * rate))
    away = np.abs(np.fft.fftfreq(len(samples), 1 / rate) - burst["offset_hz"])
    inside = away <= max(margin * burst["bandwidth_hz"], rate / 1024) / 2
    return np.sum(np.abs(np.fft.fft(samples, norm="forward")[inside]) ** 2) * 1e4 - inside.mean()


@pytest.fixture(scope="module")
def whole():
    return SCENE.signal.samples


@given(st.lists(st.tuples(st.integers(0, 310_000), st.integers(0, 140_000)), min_size=1, max_size=3))
@settings(max_examples=12)
def test_samples_do_not_depend_on_how_they_are_read(whole, reads):
    signal = SCENE.signal
    for start, length in reads:
        assert np.array_equal(signal.read(start, start + length), whole[start : start + length])


def test_each_burst_is_where_its_truth_says():
    assert [burst["start_s"] for burst in SCENE.truth] == pytest.approx([0, 0.01, 0.11, 0.21])
    for burst in SCENE.truth:
        assert 10 * np.log10(power_in(SCENE.signal, burst)) == pytest.approx(burst["snr_db"], abs=0.5)
    burst = SCENE.truth[1]
    assert burst["inband_snr_db"] == pytest.approx(20) == burst["snr_db"] + 10 * np.log10(1e6 / 4e4)
    assert power_in(SCENE.signal, burst | {"start_s": 0.06}) == pytest.approx(0, abs=0.01)


def test_a_burst_begins_and_ends_on_its_sample():
    scene = Scene([Emitter("CW", start_s=0.065, duration_s=0.001, every_s=0.0301, count=3, snr_db=40)], 1e6, 0.2)
    edges = np.flatnonzero(np.diff(np.abs(scene.signal.samples) > 0.5)) + 1
    assert edges.tolist() == [65_000, 66_000, 95_100, 96_100, 125_200, 126_200]


def test_the_floor_is_white_and_never_repeats():
    noise = Scene([], 1e6, 0.3, floor_db=-20).signal.samples
    correlation = np.abs(np.fft.ifft(np.abs(np.fft.fft(noise)) ** 2)) / len(noise)
    assert correlation[0] == pytest.approx(0.01, rel=0.01)
    assert correlation[1:].max() < 1e-4


@pytest.fixture
def short_loop(monkeypatch):
    monkeypatch.setattr(transmission, "LOOP", 50_000)


def test_a_long_pulse_train_keeps_its_period(short_loop):
    params = {"pulse_width_s": 1e-4, "period_s": 7e-3, "delay_s": 3e-3}
    scene = Scene([Emitter("radar", snr_db=40, params=params)], 1e6, 0.3)
    edges = np.flatnonzero(np.diff(np.abs(scene.signal.samples) > 0.5)) + 1
    assert edges[::2].tolist() == list(range(3000, 300_000, 7000))
    assert [(burst["start_s"], burst["duration_s"]) for burst in scene.truth] == [pytest.approx((0.003, 0.297))]


def test_a_long_radar_with_a_count_stops(short_loop):
    scene = Scene([Emitter("radar", snr_db=40, params={"period_s": 7e-3, "count": 3})], 1e6, 0.3)
    assert np.count_nonzero(np.diff(np.abs(scene.signal.samples) > 0.5)) == 6
    assert scene.truth[0]["count"] == 3


def test_long_traffic_lists_every_frame(short_loop):
    scene = Scene([Emitter("ble", snr_db=40)], 4e6, 0.1)
    listed = np.zeros(400_000, bool)
    for burst in scene.truth:
        listed[round(burst["start_s"] * 4e6) : round((burst["start_s"] + burst["duration_s"]) * 4e6)] = True
    assert listed[300_000:].any()
    assert np.count_nonzero(listed != (np.abs(scene.signal.samples) > 0.1)) <= 4 * len(scene.truth)


def test_memory_does_not_grow_with_length(short_loop):
    def peak(duration_s):
        bursts = [Emitter("QPSK", start_s=start / 20, duration_s=0.04) for start in range(int(20 * duration_s))]
        tracemalloc.start()
        for _ in Scene([Emitter("GFSK"), *bursts], 1e6, duration_s).signal.blocks(100_000):
            pass
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(3) < 1.3 * peak(0.3)


@given(st.integers(0, 10**6), st.sampled_from([None, 433e6]))
@settings(max_examples=8)
def test_random_scenes_hold_what_they_say_and_never_overlap(seed, center_frequency):
    scene = random_scene(seed, 1e6, 0.2, n_emitters=4, center_frequency=center_frequency)
    assert scene == random_scene(seed, 1e6, 0.2, n_emitters=4, center_frequency=center_frequency)
    assert {burst["emitter"] for burst in scene.truth} == {0, 1, 2, 3}
    signal = scene.signal
    for one in scene.truth:
        assert 10 <= one["inband_snr_db"] <= 30
        for other in scene.truth:
            if (
                one["emitter"] != other["emitter"]
                and 0 <= one["start_s"] - other["start_s"] < other["duration_s"] - 1e-5
            ):
                assert abs(one["offset_hz"] - other["offset_hz"]) > (one["bandwidth_hz"] + other["bandwidth_hz"]) / 2
    for one in {burst["emitter"]: burst for burst in reversed(scene.truth)}.values():
        assert -17 < 10 * np.log10(power_in(signal, one)) - one["snr_db"] < 2  # pulses are on for 2% of it or more


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_file_describes_the_same_scene_as_python(tmp_path, save):
    (path := tmp_path / "scene.toml").write_bytes(save(TOML))
    assert read_scene(path) == SCENE


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("duration_s = 0.3", "", "a scene needs duration_s"),
        ("duration_s = 0.3", "duration_s = 1e9", "a scene holds 1 to"),
        ("duration_s = 0.3", "duration = 0.3", "no parameter 'duration'; it takes sample_rate, duration_s"),
        ("duration_s = 0.3", "duration_s = 0.03", "emitter 0 .GFSK.: it runs past the scene's end"),
        ("center_frequency = 433.92e6", "", "needs center_frequency"),
        ("[[emitter]]", "[[emitters]]", "head each emitter"),
        ("[[emitter]]", "[[emitter]", "not TOML.*line 7"),
        ('kind = "GFSK"', "", "emitter 0: an emitter needs kind"),
        ('"GFSK"', '"GSFK"', "emitter 0: there is no waveform"),
        ("every_s = 0.1", "every_s = 0.01", "every_s needs a duration_s"),
        ("every_s = 0.1", "every_s = 0.1\ncount = 4", "only 3 of its 4"),
        ("index = 1", "idx = 1", "no parameter 'idx'"),
        ("device = 4", "device = -4", "device must be 0 or more"),
        ("device = 4", "device = 'mine'", "device must be a whole number"),
        ("snr_db = 5", "snr_db = 5\ninband_snr_db = 9", "not both"),
        ("snr_db = 5", "snr_db = nan", "finite"),
        ("offset_hz = 3e5", "offset_hz = 433e6", "emitter 1 .*offset must be within"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, old, new, message):
    (path := tmp_path / "scene.toml").write_text(TOML.replace(old, new))
    with pytest.raises(PredError, match=message):
        _ = read_scene(path).truth
