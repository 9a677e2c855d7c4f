"""Choices ranked by the likelihood of their open answers."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pred_data.corpus import get_task
from pred_data.formats import UNABLE, chosen
from pred_model.numbers import number_code
from pred_model.processor import Row
from pred_model.ranking import likelihoods, option_turns, pick
from pred_signals import simulate

CHOICES = ("BPSK", "OFDM", "QAM16")


def test_likelihoods_match_the_loss_of_each_answer_alone(untrained):
    network, processor = untrained
    _, (prepared,) = processor.see(simulate("QPSK", 1024), "mr", most=1)
    turns = option_turns(processor, get_task("mr"), CHOICES)
    (together,) = likelihoods(network, processor, [[Row(prepared, turns)]])
    with torch.no_grad():
        alone = [-network(**processor.collate([Row(prepared, [turn])])).loss * len(turn[1]) for turn in turns]
    assert len(together) == len(CHOICES) + 1
    np.testing.assert_allclose(np.log(together), alone, rtol=1e-4)


@pytest.mark.parametrize(
    ("probabilities", "picked"),
    [
        ([0.05, 0.9, 0.01, 0], "OFDM"),
        ([0.06, 0.05, 0.05, 0], "BPSK"),
        ([0, 0, 0.01, 0.99], UNABLE),
        ([1e-4] * 4, UNABLE),
    ],
)
def test_it_declines_only_when_all_options_are_unlikely(probabilities, picked):
    assert chosen(CHOICES, pick(get_task("mr"), CHOICES, np.array(probabilities)).text) == picked


@given(st.lists(st.floats(1e-6, 1), min_size=5, max_size=5, unique=True), st.permutations(range(3)))
def test_the_order_of_the_options_changes_nothing(weights, order):
    probabilities, task = np.array(weights[:4]) / sum(weights), get_task("mr")
    shuffled = [CHOICES[index] for index in order]
    one, other = pick(task, CHOICES, probabilities), pick(task, shuffled, probabilities[[*order, 3]])
    assert chosen(CHOICES, one.text) == chosen(shuffled, other.text)
    assert 0 < one.probability <= 1
    assert one.probability == pytest.approx(other.probability)


@given(st.floats(0, 99.9))
def test_a_numbers_code_is_nearest_to_that_of_its_token(number):
    tenths = np.arange(1000) / 10
    coarse = np.delete(number_code([number, *tenths]), [0, 13], 1)  # the finest period tells the hundredths
    assert abs(tenths[(coarse[1:] @ coarse[0]).argmax()] - number) < 0.0501
