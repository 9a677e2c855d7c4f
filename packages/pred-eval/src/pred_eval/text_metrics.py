"""How close free text is to its reference. All metrics read the same words: lower-case runs of letters and digits."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import TypeAlias

import numpy as np
from nltk.stem import PorterStemmer
from nltk.translate.meteor_score import single_meteor_score
from rapidfuzz.distance import LCSseq
from sacrebleu import BLEU
from scipy import sparse

from pred_data import Outcome
from pred_data.outsiders import without_thoughts

from .uncertainty import Pooled

ORDERS = 4
SIGMA = 6  # words; the width of CIDEr-D's penalty on length

Pairs: TypeAlias = tuple[tuple[str, str], ...]  # an answer and its reference

_BLEU = BLEU(tokenize="none", effective_order=True, max_ngram_order=ORDERS)  # asked only for its counts
_STEMMER = SimpleNamespace(stem=lru_cache(1 << 16)(PorterStemmer().stem))
_NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])  # WordNet would have to be downloaded
_remembered = lru_cache(1 << 16)  # a pair counts in several metrics and groups


def words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())


@_remembered
def _bleu_counts(answer: str, reference: str) -> list[int]:
    score = _BLEU.sentence_score(" ".join(words(answer)), [" ".join(words(reference))])
    return [*score.counts, *score.totals, score.sys_len, score.ref_len]


def _bleu(counts: np.ndarray) -> float:
    """Over the corpus, without smoothing."""
    right, total, lengths = (part.tolist() for part in np.split(counts.sum(0).astype(int), [ORDERS, 2 * ORDERS]))
    return BLEU.compute_bleu(right, total, lengths[0], lengths[1], smooth_method="none").score / 100


@_remembered
def _rouge_l(answer: str, reference: str) -> list[float]:
    """F1 of the longest common subsequence."""
    said, right = words(answer), words(reference)
    return [2 * LCSseq.similarity(said, right) / max(1, len(said) + len(right))]


@_remembered
def _meteor(answer: str, reference: str) -> list[float]:
    return [single_meteor_score(words(reference), words(answer), stemmer=_STEMMER, wordnet=_NO_SYNONYMS)]


@lru_cache(32)
def _ciders(pairs: Pairs) -> np.ndarray:
    """For each pair, the mean cosine between TF-IDF vectors of 1 to 4 words, and CIDEr-D. NaN for a single pair."""
    texts, count = [words(text) for side in zip(*pairs, strict=True) for text in side], len(pairs)
    vocabulary: dict[str, int] = {}
    tokens = np.array([vocabulary.setdefault(word, len(vocabulary)) for text in texts for word in text], np.int64)
    lengths = np.array([len(text) for text in texts])
    owners, grams, scores = np.repeat(np.arange(len(texts)), lengths), tokens, np.zeros((count, 2))
    for order in range(min(ORDERS, len(tokens))):
        if order:  # each n-gram's number, from that of its beginning and its last word
            grams = np.unique(grams[:-1] * len(vocabulary) + tokens[order:], return_inverse=True)[1]
        whole = owners[: len(grams)] == owners[order:]
        places = owners[order:][whole], grams[whole]
        counts = sparse.csr_array((np.ones(whole.sum()), places), shape=(len(texts), grams.max() + 1))
        weights = counts @ sparse.diags_array(np.log(count / np.maximum(1, (counts[count:] > 0).sum(0))))
        said, right = weights[:count], weights[count:]
        norms = np.sqrt((said * said).sum(1) * (right * right).sum(1))
        products = np.stack([(said * right).sum(1), (said.minimum(right) * right).sum(1)], 1)
        scores += products / np.where(norms, norms, 1)[:, None] / ORDERS
    bigrams = np.maximum(lengths - 1, 0)
    scores[:, 1] *= 10 * np.exp(-((bigrams[:count] - bigrams[count:]) ** 2) / (2 * SIGMA**2))
    return scores if count > 1 else scores * np.nan


def _pairs(outcomes: Sequence[Outcome]) -> Pairs:
    return tuple((without_thoughts(outcome.text), outcome.question.answer) for outcome in outcomes)


def _of_each(measure: Callable[[str, str], Sequence[float]]) -> Callable[[Sequence[Outcome]], np.ndarray]:
    return lambda outcomes: np.array([measure(*pair) for pair in _pairs(outcomes)], float)


bleu4 = Pooled(_of_each(_bleu_counts), _bleu)
rouge_l = Pooled(_of_each(_rouge_l))
meteor = Pooled(_of_each(_meteor))
cider = Pooled(lambda outcomes: _ciders(_pairs(outcomes))[:, :1])
cider_d = Pooled(lambda outcomes: _ciders(_pairs(outcomes))[:, 1:])
composite = Pooled(
    lambda outcomes: np.hstack([metric.numbers(outcomes) for metric in (rouge_l, meteor, cider, bleu4)]),
    lambda numbers: np.mean([*numbers[:, :3].mean(0), _bleu(numbers[:, 3:])]),
)
"""The paper's: the mean of BLEU-4, ROUGE-L, METEOR and CIDEr."""
