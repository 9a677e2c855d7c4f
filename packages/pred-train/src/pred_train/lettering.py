"""A new decoder learns to find the right option's letter, from text alone.

Among noisy signals that skill takes well over 100,000 questions to appear. With the label written in the place of
the signal it takes a minute, and the signals then only have to stand in for their labels.
"""

import numpy as np

from pred_data import Question, Task
from pred_data.corpus import seeded
from pred_data.phrasing import pick

from .answers import LearnAnswers
from .cache import Record
from .objective import Objective

DRILLS_A_ROW = 2


class LearnLetters(LearnAnswers):
    def keys(self) -> list[tuple[str, int]]:
        corpus = self.preset.corpus
        lettered = {task for task in corpus.sizes if corpus.counts(task, "train")["mcqa"]}
        return [(task, index) for task, index in Objective.keys(self) if task in lettered]

    def _record(self, name: str, index: int) -> Record:
        task, rng = self.preset.corpus.task(name), seeded(self.stage.name, name, self.preset.seed, index)
        drills = [_label_drill(rng, task) for _ in range(DRILLS_A_ROW)] if task.labels else _value_drills(rng, task)
        turns = [self.processor.turn(hint + task.prompt(each.text, each.choices), each.answer) for hint, each in drills]
        return {}, {"turns": turns}


def _label_drill(rng: np.random.Generator, task: Task) -> tuple[str, Question]:
    label = pick(rng, task.labels)
    return label, task.choice_question(rng, "train", label)


def _value_drills(rng: np.random.Generator, task: Task) -> list[tuple[str, Question]]:
    """Where the options are values, the fullest open answer stands for the signal."""
    questions = task.example(rng, "train").questions
    hint = max((each.answer for each in questions if not each.choices), key=len, default="")
    return [(hint, each) for each in questions if each.choices]
