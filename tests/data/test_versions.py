import numpy as np
import pytest

from pred_data.corpus import PRESETS


@pytest.mark.parametrize(("task", "version", "digest"), [("mr", 1, 29269.56), ("ssd", 1, 37169.79)])
def test_a_change_to_the_examples_raises_the_version(task, version, digest):
    """If this fails, raise the task's version, and then put the new pair here."""
    examples = [PRESETS["nano"].example(task, "train", index) for index in range(300)]
    shapes = [np.abs(each.signal.samples[:100]).mean() / np.abs(each.signal.samples).mean() for each in examples]
    words = sum(len(question.text + question.answer) for each in examples for question in each.questions)
    assert (PRESETS["nano"].versions[task], float(np.sum(shapes, dtype=float)) + words) == (
        version,
        pytest.approx(digest, abs=0.02),
    )
