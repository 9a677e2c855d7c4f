"""A link under a scenario, the actions open to it, and a recording of it."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from pred_signals import Signal, impairments
from pred_signals.dsp import from_db, log_uniform, shift
from pred_signals.hooks import Truth, waveforms
from pred_signals.jammers import JAMMERS
from pred_signals.jammers.scenarios import FRAME, Interferer, draw_scenario, jam
from pred_signals.link.actions import GRID, Action
from pred_signals.link.radio import ROLLOFF, Link
from pred_signals.mitigations import MITIGATIONS
from pred_signals.simulation import keywords
from pred_signals.waveforms import MODULATIONS

SAMPLE_RATE = 1e6
_WANTED = [name for name in MODULATIONS if name != "CW"]  # a bare carrier is a jammer


@dataclass(frozen=True)
class Case:
    link: Link
    scenario: tuple[Interferer, ...]
    allowed: tuple[str, ...] = MITIGATIONS

    def allows(self, action: Action) -> bool:
        return set(action.steps) <= set(self.allowed)

    @property
    def actions(self) -> list[Action]:
        return [action for action in GRID if self.allows(action)]

    def to_truth(self) -> Truth:
        scenario = [asdict(each) | {"active": list(each.active)} for each in self.scenario]
        return {"link": asdict(self.link), "scenario": scenario, "allowed": list(self.allowed)}

    @classmethod
    def from_truth(cls, truth: Truth) -> "Case":
        scenario = tuple(Interferer(**each | {"active": tuple(each["active"])}) for each in truth["scenario"])
        return cls(Link(**truth["link"]), scenario, tuple(truth["allowed"]))


def draw_case(rng: np.random.Generator) -> Case:
    """A link whose place and level are whole numbers in a question, and the built-in jammers against it."""
    link = Link(SAMPLE_RATE, int(rng.choice([2, 4, 4, 8])), snr_db=int(rng.integers(10, 21)))
    room = int(45 * (1 - link.bandwidth_hz / SAMPLE_RATE))
    link = replace(link, offset_hz=int(rng.integers(-room, room + 1)) * SAMPLE_RATE / 100)
    return Case(link, draw_scenario(rng, JAMMERS, SAMPLE_RATE, link.offset_hz, link.bandwidth_hz))


def draw_options(rng: np.random.Generator, case: Case) -> Case:
    """A third of the links have a spare channel. Half may do anything; the others lack each action 30% of the time."""
    barred = rng.random(len(MITIGATIONS)) < (0.3 if rng.random() < 0.5 else 0)
    allowed = tuple(name for name, bar in zip(MITIGATIONS, barred, strict=True) if name == "none" or not bar)
    return Case(replace(case.link, spare_channel=bool(rng.random() < 1 / 3)), case.scenario, allowed)


def mirrored(case: Case) -> Case:
    """The same case with its spectrum turned over, which the link does not notice."""
    scenario = tuple(
        replace(each, offset_hz=-each.offset_hz, params=each.params | _reversed(each.params)) for each in case.scenario
    )
    return replace(case, link=replace(case.link, offset_hz=-case.link.offset_hz), scenario=scenario)


def _reversed(params: Truth) -> Truth:
    return {"rising": not params["rising"]} if "rising" in params else {}


def draw_wanted(rng: np.random.Generator, case: Case) -> str | None:
    """The modulation that a recording shows in the link's band, or None while the link is silent."""
    if rng.random() < 0.12 and all(each.jammer != "repeater" for each in case.scenario):
        return None
    return "QPSK" if rng.random() < 0.3 else str(rng.choice(_WANTED))


def record(rng: np.random.Generator, case: Case, wanted: str | None) -> Signal:
    """One frame of the case, with those faults of a channel and a receiver that leave its description true."""
    link = case.link
    sent = np.zeros(FRAME, np.complex64)
    if wanted:
        sent = impairments.random_channel(rng, _fill_band(rng, link, wanted), link.bandwidth_hz / link.sample_rate)
        sent = shift(sent, link.offset_hz / link.sample_rate, rng.random())
    heard = impairments.add_noise(rng, jam(rng, case.scenario, link.sample_rate, sent), link.snr_db)
    if rng.random() < 0.3:
        heard = impairments.roll_off(heard, rng.uniform(0.42, 0.5), log_uniform(rng, 4, 20))
    if rng.random() < 0.2:
        heard = heard + complex(from_db(-link.snr_db / 2) * log_uniform(rng, 0.05, 0.5) * 1j ** rng.uniform(0, 4))
    if rng.random() < 0.2:
        heard = impairments.digitise(heard, float(np.abs(heard).max()) * log_uniform(rng, 0.8, 2), 8)
    return Signal(heard, link.sample_rate)


def _fill_band(rng: np.random.Generator, link: Link, modulation: str) -> np.ndarray:
    """The modulation, as wide as the link."""
    waveform, takes = waveforms[modulation], keywords(modulation)
    if "bandwidth_hz" in takes:
        return waveform(rng, link.sample_rate, FRAME, bandwidth_hz=link.bandwidth_hz)[0]
    shape = {name: value for name, value in {"rolloff": ROLLOFF, "index": 0.5}.items() if name in takes}
    seed, slow = rng.integers(1 << 62), link.sample_rate / 8
    _, truth = waveform(np.random.default_rng(seed), link.sample_rate, 256, symbol_rate_hz=slow, **shape)
    rate = slow * link.bandwidth_hz / truth["bandwidth_hz"]
    return waveform(np.random.default_rng(seed), link.sample_rate, FRAME, symbol_rate_hz=rate, **shape)[0]
