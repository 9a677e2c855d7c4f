import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from pred_signals import PredError, registry
from pred_signals.dsp import phasor
from pred_signals.hooks import mitigations
from pred_signals.jammers import JAMMERS
from pred_signals.jammers.scenarios import Interferer, draw_scenario
from pred_signals.link.actions import GRID, Action
from pred_signals.link.convolutional import decode, encode, puncturing
from pred_signals.link.packets import Packets
from pred_signals.link.radio import Link
from pred_signals.link.trial import Trial, ceiling
from pred_signals.mitigations import MITIGATIONS
from pred_signals.mitigations.kinds import Filter, Measure, Mode

NOTHING, HALF_RATE = Action(), Action("coding", {"rate": 0.5})


def trial(*scenario, frames=8, seed=0, **link):
    return Trial(np.random.default_rng(seed), Link(**link), scenario, frames)


def q(x):
    return special.erfc(x / 2**0.5) / 2


def at(eb_n0_db, action, sps=2, **options):
    """A trial in plain noise, by the energy of a payload bit."""
    snr_db = eb_n0_db + 10 * np.log10(2 * ceiling(action) / action.plan.kept / sps)
    return trial(snr_db=snr_db, samples_per_symbol=sps, **options)


@pytest.mark.parametrize("eb_n0_db", [0, 4, 7])
@pytest.mark.parametrize(
    ("action", "sps"), [(NOTHING, 2), (NOTHING, 8), (Action("spreading", {"factor": 4}), 2), (Action("hopping"), 4)]
)
def test_bit_errors_in_noise_follow_the_q_function(eb_n0_db, action, sps):
    errors = at(eb_n0_db, action, sps, frames=100, offset_hz=123e3).bit_errors(action)
    expected = q((2 * 10 ** (eb_n0_db / 10)) ** 0.5) * errors.size
    assert abs(errors.sum() - expected) < 4 * expected**0.5


def test_goodput_in_noise_is_the_chance_of_a_whole_packet():
    assert at(6, NOTHING, frames=100).goodput(NOTHING) == pytest.approx((1 - q((2 * 10**0.6) ** 0.5)) ** 128, abs=0.025)


def test_coded_errors_lie_just_under_the_union_bound():
    """The bound comes from the published weight spectrum of the (133, 171) code."""
    weights = {10: 36, 12: 211, 14: 1404, 16: 11633, 18: 77433, 20: 502690, 22: 3322763}
    bound = sum(count * q((2 * distance * 128 / 268 * 10**0.3) ** 0.5) for distance, count in weights.items())
    assert bound / 4 < at(3, HALF_RATE, frames=300).bit_errors(HALF_RATE).mean() < bound


def test_the_encoder_is_a_convolution():
    bits = np.random.default_rng(0).integers(2, size=50)
    for output, taps in enumerate(["1011011", "1111001", "1110101"]):
        assert (encode(bits[:, None] > 0)[:, output, 0] == np.convolve(bits, list(map(int, taps))) % 2).all()


@pytest.mark.parametrize(("rate", "distance"), [(1 / 3, 15), (1 / 2, 10), (2 / 3, 6), (3 / 4, 5), (5 / 6, 4)])
def test_each_rate_has_its_published_free_distance(rate, distance):
    words = np.array(list(itertools.product([False, True], repeat=14)))[1:].T
    assert encode(words)[puncturing(rate, 14)].sum(0).min() == distance


@given(st.integers(0, 2**32))
def test_the_decoder_agrees_with_a_search_of_all_codewords(seed):
    words = np.array(list(itertools.product([False, True], repeat=8))).T
    soft = np.random.default_rng(seed).standard_normal((14, 3, 5), np.float32)
    nearest = np.einsum("sow,sop->wp", 1 - 2.0 * encode(words), soft).argmax(0)
    assert (decode(soft) == words[:, nearest]).all()


def test_interleaving_lets_the_code_bridge_a_long_gap():
    packets = Packets(np.random.default_rng(0), Mode(code_rate=0.5), 8192)
    soft = 1 - 2 * packets.chips.astype(np.float32)
    soft[1000:2000] = 0
    assert (packets.receive(soft) == packets.bits).all()
    assert (packets.receive(0 * soft) != packets.bits).any(0).all()


TONE = Interferer("tone", 20, 30e3)
NARROW = Interferer("narrowband", 15, 30e3, {"bandwidth_hz": 10e3, "modulation": "QPSK"})
SWEEP = Interferer("sweep", 15, 0, {"bandwidth_hz": 700e3, "period_s": 1e-3})
PULSES = Interferer("pulsed", 25, 0, {"pulse_width_s": 25e-6, "period_s": 250e-6})
BAND = Interferer("partial-band", 20, 0, {"bandwidth_hz": 250e3})
BARRAGE = Interferer("barrage", 30)


@pytest.mark.parametrize(
    ("action", "own", "wrong", "goodput"),
    [
        (Action("notch"), TONE, SWEEP, 0.9),
        (Action("frequency-excision"), NARROW, PULSES, 0.8),
        (Action("time-frequency-excision"), SWEEP, BAND, 0.5),
        (Action("pulse-blanking+coding", {"rate": 0.5}), PULSES, TONE, 0.4),
        (Action("hopping"), BAND, PULSES, 0.5),
        (Action("spreading", {"factor": 16}), Interferer("barrage", 5), TONE, 0.05),
        (HALF_RATE, Interferer("barrage", 0), BAND, 0.4),
    ],
)
def test_a_mitigation_helps_against_its_own_interference_alone(action, own, wrong, goodput):
    assert trial(own).goodput(NOTHING) < goodput / 2
    assert trial(own).goodput(action) > goodput
    assert trial(wrong).goodput(action) <= trial(wrong).goodput(NOTHING) + 0.02


def test_blanking_and_not_the_code_beats_the_pulses():
    assert trial(PULSES).goodput(HALF_RATE) < 0.02


def test_retuning_helps_only_where_a_channel_is_free():
    assert trial(BARRAGE, spare_channel=True).goodput(Action("retune")) == pytest.approx(0.65)
    assert trial(BARRAGE).goodput(Action("retune")) == 0


def test_every_action_costs_a_clean_link():
    clean = trial(spare_channel=True)
    assert clean.goodput(NOTHING) == 1
    assert all(0 < clean.goodput(action) <= 0.98 for action in GRID[1:])


@pytest.mark.parametrize("seed", range(12))
def test_best_is_the_largest_of_the_grid_in_any_order(seed):
    scenario = draw_scenario(np.random.default_rng(seed), JAMMERS, 1e6, 0, 300e3)
    backwards = trial(*scenario, frames=2, seed=seed)
    goodputs = {str(action): backwards.goodput(action) for action in reversed(GRID)}
    action, goodput = trial(*scenario, frames=2, seed=seed).best()
    assert goodput == goodputs[str(action)] == max(goodputs.values())


def test_a_packet_longer_than_the_trial_is_still_sent():
    assert trial(frames=1).goodput(Action("spreading", {"factor": 100})) == pytest.approx(0.01)


def test_only_filters_take_samples():
    assert [name for name in MITIGATIONS if isinstance(mitigations[name], Measure)] == [
        "retune",
        "hopping",
        "spreading",
        "coding",
    ]


def test_a_strangers_jammer_and_filter_work_on_the_link(monkeypatch):
    def hum(rng, sample_rate, n_samples, *, phase=None):
        phase = rng.random() if phase is None else phase
        return phasor(np.full(n_samples, phase)), {"kind": "interference", "bandwidth_hz": 0.0, "phase": phase}

    monkeypatch.setitem(registry.entries("jammers"), "hum", registry.Entry("test", hum))
    block = Filter(lambda samples: samples - samples.mean(), cost=0.1)
    monkeypatch.setitem(registry.entries("mitigations"), "dc-block", registry.Entry("test", block))
    (drawn,) = draw_scenario(np.random.default_rng(0), ["hum"], 1e6, 0, 300e3)
    assert set(drawn.params) == {"phase"}
    hummed = trial(Interferer("hum", 20))
    assert (hummed.goodput(NOTHING), hummed.goodput(Action("dc-block"))) == (0, 0.9)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (Action("shout"), "installed mitigations"),
        (Action("coding+notch"), "a filter and then a measure"),
        (Action("notch", {"factor": 2}), "no parameter 'factor'"),
        (Action("coding", {"rate": 0.9}), "code rate"),
        (Action("spreading", {"factor": 0}), "spreading factor"),
        (Action("spreading", {"factor": 10**9}), "spreading factor"),
        (Action("hopping", {"margin_db": -1}), "margin_db"),
    ],
)
def test_a_bad_action_is_named(action, cause):
    with pytest.raises(PredError, match=cause):
        trial(frames=1).goodput(action)


@pytest.mark.parametrize("link", [{"samples_per_symbol": 3}, {"offset_hz": 400e3}, {"snr_db": np.nan}])
def test_a_bad_link_is_named(link):
    with pytest.raises(PredError, match=next(iter(link))):
        Link(**link)
