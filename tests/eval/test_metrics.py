"""Metrics, intervals and averages, against the reference implementations, scipy and the paper's tables."""

import math
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import corpus_bleu
from nltk.translate.meteor_score import single_meteor_score
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats

from pred_data import Outcome, Question
from pred_data.corpus import get_task, seeded
from pred_eval import text_metrics
from pred_eval.measures import by_task
from pred_eval.metrics import accuracy, calibration_error
from pred_eval.runs import Section
from pred_eval.text_metrics import words
from pred_eval.uncertainty import GROUPS, Spread, jackknife, mcnemar, wilson

TEXTS = st.lists(st.sampled_from(["a", "Notch", "notches,", "the", "tone.", "-12%", "é", "hop"]), max_size=12).map(
    " ".join
)


def outcomes_of(pairs):
    return [Outcome(Question("", reference), {}, answer, None, "answered", 0, 0) for answer, reference in pairs]


def scored(scores):
    return [Outcome(None, {}, "", "x", "answered", 0, score) for score in scores]


def coco(scorer, pairs, **options):
    sides = [{key: [" ".join(words(pair[side]))] for key, pair in enumerate(pairs)} for side in (1, 0)]
    return scorer.compute_score(*sides, **options)


@pytest.fixture(scope="module")
def advice():
    asked = [get_task("ajsd").example(seeded("metrics", index), "test").questions for index in range(30)]
    return [(asked[index - index % 2][1].answer, questions[0].answer) for index, questions in enumerate(asked)]


def test_bleu_is_that_of_nltk_and_coco(advice):
    ours = text_metrics.bleu4(outcomes_of(advice))
    assert ours == pytest.approx(
        corpus_bleu([[words(right)] for _, right in advice], [words(said) for said, _ in advice])
    )
    assert ours == pytest.approx(coco(Bleu(4), advice, verbose=0)[0][3])
    assert text_metrics.bleu4(outcomes_of([("use a notch now", "use a notch filter")])) == 0  # no smoothing


def test_meteor_is_nltks_and_follows_the_formula(advice):
    wordnet = SimpleNamespace(synsets=lambda word: [])
    theirs = [single_meteor_score(words(right), words(said), wordnet=wordnet) for said, right in advice]
    assert text_metrics.meteor(outcomes_of(advice)) == pytest.approx(np.mean(theirs))
    precision, recall = 3 / 4, 3 / 5  # three matches, one of them by stem, in two chunks
    by_hand = precision * recall / (0.9 * precision + 0.1 * recall) * (1 - 0.5 * (2 / 3) ** 3)
    assert text_metrics.meteor(
        outcomes_of([("Use notches on tones", "use notch filters against tones")])
    ) == pytest.approx(by_hand)


@given(st.lists(st.tuples(TEXTS, TEXTS.filter(words)), min_size=2, max_size=6))
def test_rouge_and_cider_d_are_the_references(pairs):
    outcomes, scorer = outcomes_of(pairs), RougeScorer(["rougeL"])
    assert text_metrics.rouge_l(outcomes) == pytest.approx(
        np.mean([scorer.score(b, a)["rougeL"].fmeasure for a, b in pairs])
    )
    assert text_metrics.cider_d.numbers(outcomes)[:, 0] == pytest.approx(coco(Cider(), pairs)[1])


def test_cider_is_the_mean_cosine_of_its_paper_and_the_composite_a_mean(advice):
    def cosines(order):
        said, right = (
            [Counter(zip(*(words(text)[start:] for start in range(order)), strict=False)) for text in side]
            for side in zip(*advice, strict=True)
        )
        frequency = Counter(gram for grams in right for gram in grams)
        for pair in zip(said, right, strict=True):
            vectors = np.array(
                [
                    [each[gram] * math.log(len(advice) / max(1, frequency[gram])) for gram in pair[0] | pair[1]]
                    for each in pair
                ]
            )
            yield vectors[0] @ vectors[1] / np.linalg.norm(vectors, axis=1).prod()

    outcomes = outcomes_of(advice)
    assert text_metrics.cider(outcomes) == pytest.approx(np.mean([list(cosines(order)) for order in (1, 2, 3, 4)]))
    assert text_metrics.cider_d(outcomes) == pytest.approx(coco(Cider(), advice)[0])
    four = [getattr(text_metrics, name)(outcomes) for name in ("bleu4", "rouge_l", "meteor", "cider")]
    assert text_metrics.composite(outcomes) == pytest.approx(np.mean(four))
    assert text_metrics.composite(outcomes_of([("", right) for _, right in advice])) == 0


def averages(rows):
    """By task, from {(task, format): (count, metric, percent)}."""
    figures = {
        Section("test", *key): {
            "count": count,
            "metrics": {name: value / 100},
            "intervals": {name: [0, 1]},
            "replicates": {name: []},
        }
        for key, (count, name, value) in rows.items()
    }
    return [100 * measure.of(figures).value for measure in by_task(figures, "test")]


@pytest.mark.parametrize(
    "row", [(83.55, 86.37, 72.40, 74.40, 71.83, 50.05, 73.10), (83.40, 85.70, 72.00, 72.00, 69.43, 48.59, 71.85)]
)
def test_table_6s_averages_come_out_of_its_rows(row):
    counts = {"ssd": 2000, "spe": 3000, "mr": 500, "pr": 500, "ei": 458, "ajsd": 2000}
    rows = {
        (task, "open"): (count, "composite" if task == "ajsd" else "accuracy", value)
        for (task, count), value in zip(counts.items(), row, strict=False)
    }
    assert round(averages(rows)[-1], 2) == row[-1]


def test_table_6s_row_comes_out_of_table_3s():
    accuracies = {
        ("ssd", "mcqa"): (300, 99.3),
        ("ssd", "open"): (1700, 80.6),
        ("spe", "mcqa"): (750, 97.1),
        ("spe", "open"): (2250, 81.9),
    }
    accuracies |= {("mr", "mcqa"): (500, 72.0), ("pr", "mcqa"): (500, 72.0), ("ei", "mcqa"): (458, 69.4)}
    rows = {key: (count, "accuracy", value) for key, (count, value) in accuracies.items()}
    rows["ajsd", "open"] = 2000, "composite", 100 * np.mean([0.253, 0.559, 0.515, 0.617])
    assert averages(rows) == pytest.approx([83.40, 85.70, 72.00, 72.00, 69.43, 48.59, 71.85], abs=0.05)


@given(st.integers(0, 300), st.integers(1, 300))
def test_wilson_and_mcnemar_are_scipys(right, wrong):
    test = stats.binomtest(right, right + wrong)
    assert wilson(right / (right + wrong), right + wrong) == pytest.approx(
        tuple(test.proportion_ci(method="wilson")), abs=1e-9
    )
    assert mcnemar(right, wrong) == pytest.approx(test.pvalue)


def test_the_jackknife_of_a_small_mean_is_students_t():
    scores = np.random.default_rng(0).normal(0.2, 1, GROUPS)
    spread, test = Spread.of([jackknife(accuracy, scored(scores), range(GROUPS))]), stats.ttest_1samp(scores, 0)
    assert spread.interval(scores.mean()) == pytest.approx(tuple(test.confidence_interval()))
    assert spread.p_value(scores.mean()) == pytest.approx(test.pvalue)


def test_intervals_cover_the_truth_when_questions_share_a_signal():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        scores = (rng.random(90) < 0.3).repeat(3)
        replicates = jackknife(np.mean, scores, np.arange(90).repeat(3))
        low, high = Spread.of([replicates]).interval(scores.mean())
        covered += low <= 0.3 <= high
    assert 180 <= covered <= 198


def test_calibration_error_by_hand():
    pairs = [(0.95, 1), (0.95, 0), (0.25, 0), (0.25, 0)]  # gaps of 0.45 and 0.25, on half of the answers each
    outcomes = [Outcome(None, {}, "", "x", "answered", confidence, score) for confidence, score in pairs]
    assert calibration_error(outcomes) == pytest.approx(0.35)
    assert math.isnan(calibration_error(scored([1, 0])))  # no confidence was stated
