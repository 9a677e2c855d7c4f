"""A new decoder learns to find a label's letter, from text alone.

Among noisy signals that skill takes well over 100,000 questions to appear. With the label written in the place of
the signal it takes a minute, and the signals then only have to stand in for their labels.
"""

from pred_data.corpus import seeded
from pred_data.phrasing import pick

from .answers import LearnAnswers
from .cache import Record
from .objective import Objective

DRILLS_A_ROW = 2


class LearnLetters(LearnAnswers):
    def keys(self) -> list[tuple[str, int]]:
        return [(task, index) for task, index in Objective.keys(self) if self.preset.corpus.task(task).labels]

    def _record(self, name: str, index: int) -> Record:
        task, rng = self.preset.corpus.task(name), seeded(self.stage.name, name, self.preset.seed, index)
        turns = []
        for _ in range(DRILLS_A_ROW):
            label = pick(rng, task.labels)
            question = task.choice_question(rng, "train", label)
            turns.append(
                self.processor.turn(f"{label} " + task.prompt(question.text, question.choices), question.answer)
            )
        return {}, {"turns": turns}
