import numpy as np
import pytest

from pred_data.corpus import get_task, seeded
from pred_data.presets import PRESETS


def digest_of(examples):
    """A sum, since the last bits of the samples differ between machines."""
    shapes = [np.abs(each.signal.samples[:100]).mean() / np.abs(each.signal.samples).mean() for each in examples]
    words = sum(len(question.text + question.answer) for each in examples for question in each.questions)
    return float(np.sum(shapes, dtype=float)) + words


@pytest.mark.parametrize(("task", "version", "digest"), [("mr", 1, 29269.56), ("ssd", 1, 36837.96)])
def test_a_change_to_the_examples_raises_the_version(task, version, digest):
    """If this fails, raise the task's version, and then put the new pair here."""
    examples = [PRESETS["nano"].example(task, "train", index) for index in range(300)]
    assert (PRESETS["nano"].versions[task], digest_of(examples)) == (version, pytest.approx(digest, abs=0.02))


@pytest.mark.parametrize(
    ("name", "version", "digest"),
    [("ssd", 1, 21822.25), ("spe", 1, 47094.82), ("mr", 1, 47234.66), ("pr", 1, 33916.52), ("ei", 1, 32794.94)],
)
def test_a_change_to_any_of_the_benchmarks_splits_raises_the_version(name, version, digest):
    """If this fails, raise the task's version and the benchmark's, and then put the new pair here."""
    task = get_task(name)
    examples = [task.example(seeded(index), split) for split in ("test", *task.extra_splits) for index in range(60)]
    assert (task.version, digest_of(examples)) == (version, pytest.approx(digest, abs=0.02))
