"""PReD's text metrics beside the reference implementations: their values and their CPU time. Prints Markdown.

Each answer is the `ajsd` reference of the same example in other words, or, every second time, another example's.
"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import click
import numpy as np
import sacrebleu
from nltk.translate.meteor_score import single_meteor_score
from pycocoevalcap.cider.cider import Cider
from rouge_score.rouge_scorer import RougeScorer

from pred_data import Corpus, Outcome
from pred_data.corpus import get_task, seeded
from pred_eval import evaluate, text_metrics
from pred_eval.journal import item_id
from pred_eval.reporting.markup import markdown
from pred_eval.reporting.tables import scores
from pred_eval.runs import Run


def bleu(answers, references):
    return sacrebleu.corpus_bleu(answers, [references], smooth_method="none", tokenize="none").score / 100


def rouge(answers, references):
    scorer = RougeScorer(["rougeL"])
    return np.mean(
        [scorer.score(right, said)["rougeL"].fmeasure for said, right in zip(answers, references, strict=True)]
    )


def meteor(answers, references):
    wordnet, pairs = SimpleNamespace(synsets=lambda word: []), zip(answers, references, strict=True)
    return np.mean([single_meteor_score(right.split(), said.split(), wordnet=wordnet) for said, right in pairs])


def cider_d(answers, references):
    return Cider().compute_score(*({key: [text] for key, text in enumerate(side)} for side in (references, answers)))[0]


PEERS = {
    "BLEU-4": (text_metrics.bleu4, "sacrebleu", bleu),
    "ROUGE-L": (text_metrics.rouge_l, "rouge-score", rouge),
    "METEOR": (text_metrics.meteor, "nltk", meteor),
    "CIDEr-D": (text_metrics.cider_d, "pycocoevalcap", cider_d),
}


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def metrics(count):
    asked = [get_task("ajsd").example(seeded("metrics", count, index), "test").questions for index in range(count)]
    outcomes = [
        Outcome(questions[0], {}, asked[index - index % 2][1].answer, None, "answered", 0, 0)
        for index, questions in enumerate(asked)
    ]
    sides = ([each.text for each in outcomes], [each.question.answer for each in outcomes])
    texts, totals = [[" ".join(text_metrics.words(text)) for text in side] for side in sides], np.zeros(2)
    for name, (ours, peer, theirs) in PEERS.items():
        (value, spent), (reference, peer_spent) = timed(ours, outcomes), timed(theirs, *texts)
        totals += spent, peer_spent
        print(f"| {count:,} | {name} | {value:.6f} | {peer} | {reference:.6f} | {speeds(spent, peer_spent)} |")
    print(f"| {count:,} | All four | | | | {speeds(*totals)} |")


def speeds(ours, theirs):
    return f"{ours:.3f} | {theirs:.3f} | {theirs / ours:.1f}"


def replay(corpus):
    with TemporaryDirectory() as scratch:
        with Path(scratch, "references.jsonl").open("w") as file:
            for task, split, _ in (each for each in corpus.select() if each[1] != "train"):
                for index, example in enumerate(corpus.examples(task, split)):
                    for number, question in enumerate(example.questions):
                        print(
                            json.dumps({"id": item_id(task, split, index, number), "text": question.answer}), file=file
                        )
        evaluate(f"predictions:{file.name}", corpus, Path(scratch, "references"))
        print("\n" + markdown(scores([Run.open(Path(scratch, "references"))])))


@click.command(help=__doc__)
@click.option("--replay", "folder", type=click.Path(exists=True), help="Also score this benchmark's own references.")
def main(folder):
    print("| Texts | Metric | PReD | Reference | Its value | PReD, s | Reference, s | Times as fast |")
    print("| ---: | --- | ---: | --- | ---: | ---: | ---: | ---: |")
    for count in (200, 2000):
        metrics(count)
    if folder:
        replay(Corpus.load(folder))


if __name__ == "__main__":
    main()
