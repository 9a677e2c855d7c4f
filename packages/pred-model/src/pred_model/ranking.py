"""Choices, for a decoder that learned open answers only: it picks the option that it is likeliest to write."""

from collections.abc import Sequence

import numpy as np
import torch

from pred_data import Task
from pred_data.formats import letter_answer

from .generation import Generated, to_device
from .network import PredModel
from .processor import PredProcessor, Row

LEFT_OUT = 0.1  # how often the truth is taken to be missing from the options
VALUES = 100  # that a task without labels is taken to choose from


def option_turns(processor: PredProcessor, task: Task, choices: Sequence[str]) -> list[tuple[list[int], list[int]]]:
    """A turn for each choice and one for declining, without the end of the text; none if the task has no such form."""
    turns = (processor.turn(task.prompt(each.text), each.answer) for each in task.as_open(choices))
    return [(prompt, answer[:-1]) for prompt, answer in turns]


@torch.inference_mode()
def likelihoods(network: PredModel, processor: PredProcessor, groups: Sequence[Sequence[Row]]) -> list[np.ndarray]:
    """The probability of each turn's answer. The rows of a group are bursts with the same turns, and are pooled."""
    batch = to_device(processor.collate([row for group in groups for row in group]), network.device)
    answers = [[answer for _, answer in group[0].turns] for group in groups]
    sizes = [len(group) * sum(map(len, some)) for group, some in zip(groups, answers, strict=True)]
    found = []
    for group, some, logits in zip(groups, answers, network(**batch).logits.split(sizes), strict=True):
        pooled = logits.float().unflatten(0, (len(group), -1)).mean(0).log_softmax(-1).cpu()
        own = pooled[range(len(pooled)), [token for answer in some for token in answer]]
        found.append(np.exp([part.sum().item() for part in own.split([len(answer) for answer in some])]))
    return found


def pick(task: Task, choices: Sequence[str], probabilities: np.ndarray) -> Generated:
    """The likeliest option; or the refusal, if it is likelier than all options together.

    Options nearly always hold the truth, so by Bayes' rule an answer outside them counts for less than one inside.
    """
    offered, declined = probabilities[:-1], probabilities[-1]
    count, others = len(choices), max(1, (len(task.labels) or VALUES) - len(choices))
    elsewhere = max(0, 1 - probabilities.sum())
    against = count * (declined / (count + others) + LEFT_OUT * elsewhere / others) / (1 - LEFT_OUT)
    label = choices[int(offered.argmax())] if offered.sum() > against else None
    return Generated(
        letter_answer(choices, label), float((offered.max() if label else against) / (offered.sum() + against))
    )
