import numpy as np

from pred_data import Request
from pred_data.corpus import get_task, seeded
from pred_eval.classical.model import Classical
from pred_signals import Signal, simulate


def asked(split, count):
    """For each example: whether the open and the lettered answer are right, and the open one."""
    model, task = Classical(), get_task("ei")
    for index in range(count):
        example = task.example(seeded("test of the baseline", split, index), split)
        questions = example.questions[0], example.questions[-1]
        answers = model.answer([Request(example.signal, task="ei", choices=each.choices) for each in questions])
        yield [answer.text == question.answer for answer, question in zip(answers, questions, strict=True)], answers[0]


def test_it_names_the_devices_on_days_and_channels_that_training_never_had():
    right, answers = zip(*asked("test", 60), strict=True)
    assert (np.mean(right, axis=0) > 0.9).all()
    assert np.mean([answer.confidence for answer in answers]) > 0.85


def test_it_declines_strangers_noise_and_choices_that_leave_the_sender_out():
    right, answers = zip(*asked("unable", 60), strict=True)
    assert (np.mean(right, axis=0) > 0.82).all()
    assert 15 < sum(answer.status == "unable" for answer in answers) < 45


def test_it_declines_a_bare_carrier_and_an_imported_sets_devices():
    tone = Signal(simulate("CW", offset_hz=5e3).samples, 1e6, 915e6)
    ours = get_task("ei").example(seeded("test of the baseline"), "test").signal
    requests = [Request(tone, task="ei"), Request(ours, task="ei", choices=["a", "b"], classes=["a", "b"])]
    assert [answer.status for answer in Classical().answer(requests)] == ["unable", "unable"]
