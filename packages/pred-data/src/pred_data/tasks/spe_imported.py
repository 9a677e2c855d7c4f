"""`spe` about pulse trains that someone else measured."""

import numpy as np
from pred_signals import PredError, Signal
from pred_signals.hooks import Truth

from .. import formats
from ..phrasing import pick
from ..task import Example, Question
from . import spe
from .trains import MAX_COUNT, QUANTITIES, Trains


class ParameterEstimation(spe.ParameterEstimation):
    def example_of(self, rng: np.random.Generator, split: str, signal: Signal, truth: Truth) -> Example:
        """The options are spread around the truth, whose rank among them is even where smaller values exist."""
        if absent := [key for key in spe.KEYS.values() if truth.get(key) is None]:
            raise PredError(f"a signal for the task {self.name} needs {', '.join(absent)} in its truth")
        trains = Trains(signal.sample_rate, len(signal), {})
        measured = {
            quantity: round(truth[key]) if quantity == "count" else truth[key] * signal.sample_rate
            for quantity, key in spe.KEYS.items()
        }
        shares = {
            f"{quantity}_share": min(1, value / (MAX_COUNT if quantity == "count" else len(signal)))
            for quantity, value in measured.items()
        }
        order = [*rng.permutation(QUANTITIES), "all"]
        questions = [
            Question(self._phrase(rng, split, asked), spe._answer(trains, measured, asked))
            for asked in (rng.permutation(order) if split == "train" else order)
        ]
        subject = pick(rng, QUANTITIES)
        steps = np.ones(4, int) if subject == "count" else trains.gap(subject) * rng.uniform(1, 1.5, 4)
        places = np.cumsum(steps)
        ranks = [rank for rank in range(4) if not rank or places[rank] - places[0] < measured[subject]]
        values = measured[subject] + (places - places[rng.choice(ranks)])
        choices = tuple(spe._option(trains, subject, value) for value in rng.permutation(values).tolist())
        letter = formats.letter_answer(choices, spe._option(trains, subject, measured[subject]))
        questions.append(Question(self._phrase(rng, split, subject), letter, choices))
        return Example(signal, truth | shares, questions)
