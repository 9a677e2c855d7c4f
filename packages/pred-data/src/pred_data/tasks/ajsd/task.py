"""The task `ajsd`."""

from typing import Any

import numpy as np

from pred_signals import Span
from pred_signals.hooks import Truth
from pred_signals.link.actions import GRID

from ...phrasing import THING
from ...task import Example, Question, Task
from . import cases, parsing, scoring, table, wording
from .lessons import lessons

_TROUBLE = "{interference|jamming|jammer}"
_LINK = "{my|our|the} {link|connection|receiver|signal}"


class AntiJamming(Task):
    """A question that states nothing asks about the visible signal, with all actions allowed and no spare channel."""

    name = "ajsd"
    focused = False
    metrics = ("goodput-won-back", "bleu4", "rouge-l", "meteor", "cider", "cider-d", "composite")
    question = "What interference is there, and what should I do about it?"
    instruction = "\nSay what the views show, name the interference, and recommend one action, with the reason."
    phrasings = (
        "{How {do|can|should} {I|we}|What is the best way to} "
        f"{{stop|avoid|counter|remove|mitigate|handle|get rid of}} {{the|this}} {{{_TROUBLE}|noise|radar}}?",
        f"Is {{{THING}|{_LINK}}} {{being jammed|jammed|interfered with}}{{, and what can I do||}}?",
        "{What|Which} {anti-jamming {strategy|measure}|countermeasure|mitigation|action|filter} "
        "{should I use|do you recommend|helps|is best|fits} {here||}?",
        f"{{What should {{I|we}} do about {{the|this}}|Is there any|Do you see any}} {_TROUBLE}?",
        f"{{Identify|Diagnose|Analyse|Describe}} the {_TROUBLE} {{in {THING}|}} and "
        "{recommend|suggest|choose|propose} {a countermeasure|an action|a strategy|a remedy}.",
        f"{{How {{do|can}} {{I|we}} {{protect|save|restore}}|What is {{jamming|disturbing|hurting}}}} {_LINK}?",
        f"{{What|Which}} {{kind|type|sort}} of {_TROUBLE} is {{this|there|present}}?",
        "{Anti-jamming advice|Anti-jamming strategy|Jamming|Interference|Countermeasures}{?|}",
    )
    test_phrasings = (
        "Assess the interference and decide how the link should respond.",
        "Which countermeasure would keep the most data flowing, and why?",
        "Explain what is jamming us, if anything, and give your strategy.",
    )

    def example(self, rng: np.random.Generator, split: str) -> Example:
        """One of the table's cases, which the splits do not share, with new options, signal, data and noise."""
        row = table.ROWS[split][rng.integers(len(table.ROWS[split]))]
        case = table.case_of(row)
        case = cases.mirrored(case) if rng.random() < 0.5 else case
        wanted = cases.draw_wanted(rng, case)
        is_stated = split != "train" or wanted is None or rng.random() < 0.85
        case = cases.draw_options(rng, case) if is_stated else case
        goodputs = table.goodputs(row, case.link.spare_channel)
        action = GRID[np.argmax(goodputs * [case.allows(action) for action in GRID])]
        truth: Truth = {
            "interference": [each.jammer for each in case.scenario],
            "action": action.name,
            "params": dict(action.params),
            "modulation": wanted,
            "snr_db": case.link.snr_db,
            "seed": int(rng.integers(1 << 52)),
            **case.to_truth(),
            **(lessons(case, row) if split == "train" else {}),
        }
        questions = []
        for _ in range(3):
            context = f"{wording.context(rng, case)} " if is_stated else ""
            answer = wording.reference(rng, case, action, goodputs[0], wanted)
            questions.append(Question(context + super().phrase(rng, split), answer))
        return Example(cases.record(rng, case, wanted), truth, questions)

    def phrase(self, rng: np.random.Generator, split: str) -> str:
        question = super().phrase(rng, split)
        if rng.random() < 0.7:
            return question
        return f"{wording.context(rng, cases.draw_options(rng, cases.draw_case(rng)))} {question}"

    def parse(self, text: str) -> dict[str, Any] | None:
        return parsing.parse(text)

    def locate(self, value: dict[str, Any], span: Span) -> dict[str, Any]:
        params = dict(value["params"])
        if "frequencies" in params:
            params["frequencies_hz"] = [span.offset_hz + each * span.bandwidth_hz for each in params.pop("frequencies")]
        return value | {"params": params}

    def score(self, value: dict[str, Any] | None, truth: Truth) -> float:
        """The goodput won back, as a share of a clean link's: negative if the advice does harm."""
        return scoring.won_back(value, truth)

    def agrees(self, value: dict[str, Any], other: dict[str, Any]) -> bool:
        return (value["action"], value["params"]) == (other["action"], other["params"])
