"""Goodput by scenario and action, and what simple advisers win back: `python benchmarks/link.py`. Prints Markdown."""

import time
from collections import defaultdict

import click
import numpy as np
from tqdm import tqdm

from pred_data.corpus import seeded
from pred_data.tasks.ajsd import scoring, table
from pred_data.tasks.ajsd.cases import Case
from pred_data.tasks.ajsd.task import AntiJamming
from pred_signals.jammers import JAMMERS
from pred_signals.link.actions import GRID, Action
from pred_signals.link.trial import Trial

RETUNE = GRID.index(Action("retune"))
SCENARIOS = ("none", *JAMMERS, "two at once", "three at once")


def markdown(header, rows):
    print("\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), end="\n\n")


def scenario_of(case):
    names = [each.jammer for each in case.scenario]
    return names[0] if len(names) == 1 else {0: "none", 2: "two at once", 3: "three at once"}[len(names)]


def goodput_table(cases, goodputs):
    """The mean over the stored table's cases, with a spare channel."""
    kinds = np.array([scenario_of(case) for case in cases])
    means = np.array([goodputs[kinds == kind].mean(0) for kind in SCENARIOS])
    bests = [goodputs[kinds == kind].max(1).mean() for kind in SCENARIOS]
    rows = [
        [f"`{action}`", *(f"{100 * mean:.0f}" for mean in column)] for action, column in zip(GRID, means.T, strict=True)
    ]
    markdown(["Goodput, %", *SCENARIOS], [*rows, ["Best for each case", *(f"{100 * best:.0f}" for best in bests)]])


def lookup(key, cases, goodputs):
    """An adviser that knows only `key(case)` and the question's options: the best allowed action on the train cases."""
    totals = defaultdict(lambda: np.zeros(len(GRID)))
    for case, row in zip(cases, goodputs, strict=True):
        totals[key(case)] += row

    def advise(case):
        usable = [case.allows(action) for action in GRID]
        usable[RETUNE] &= case.link.spare_channel
        return int(np.argmax(totals[key(case)] * usable))

    return advise


def won_back(gains, recoverable):
    """The ratio of sums, with half of its 95% interval."""
    share = gains.sum() / recoverable.sum()
    return f"{100 * share:.1f} ± {196 * np.linalg.norm(gains - share * recoverable) / recoverable.sum():.1f}"


@click.command()
@click.option("--items", default=1000, show_default=True, help="Test examples that are run on the link.")
def main(items):
    task, train = AntiJamming(), table.ROWS["train"]
    known = [table.case_of(row) for row in train]
    known_goodputs = np.array([table.goodputs(row, spare_channel=True) for row in train])
    goodput_table(known, known_goodputs)

    started = time.process_time()
    truths = [task.example(seeded("ajsd", "test", 0, index), "test").truth for index in range(items)]
    example_ms = 1e3 * (time.process_time() - started) / items
    cases = [Case.from_truth(truth) for truth in truths]
    labels = [GRID.index(Action(truth["action"], truth["params"])) for truth in truths]
    goodputs, picks = [], []
    for case, truth in zip(tqdm(cases), truths, strict=True):
        scored, other = (
            Trial(seeded(use, truth["seed"]), case.link, case.scenario, scoring.FRAMES)
            for use in ("ajsd score", "pick")
        )
        goodputs.append([scored.goodput(action) for action in GRID])
        picks.append(GRID.index(other.best(case.actions)[0]))
    unbarred = np.array(goodputs) - np.array(goodputs)[:, :1]
    gains = unbarred * [[case.allows(action) for action in GRID] for case in cases]

    constant = int(gains.sum(0).argmax())
    advisers = {
        "The reference answers": labels,
        "Lookup from the true kinds of jammer": lambda case: frozenset(each.jammer for each in case.scenario),
        "Lookup from the strongest jammer's kind": lambda case: case.scenario[0].jammer if case.scenario else None,
        "The question's options alone": lambda case: None,
        f"The best constant answer, `{GRID[constant]}`": [constant] * items,
    }
    rows, each_item = [], np.arange(items)
    for name, adviser in advisers.items():
        chosen = list(map(lookup(adviser, known, known_goodputs), cases)) if callable(adviser) else adviser
        won = gains[each_item, chosen]
        rows.append([name, won_back(won, gains.max(1)), won_back(won, gains[each_item, picks])])
    markdown(["Adviser", "Won back, % (the score)", "With best picked on other seeds"], rows)
    free = int(unbarred.sum(0).argmax())
    share = won_back(unbarred[:, free], unbarred.max(1))
    print(f"With no action barred, the best constant, `{GRID[free]}`, wins back {share}%.")

    started = time.process_time()
    for truth in truths[:200]:
        task.score(truth, truth), scoring.recoverable(truth)
    score_ms = 1e3 * (time.process_time() - started) / len(truths[:200])
    print(f"An example takes {example_ms:.1f} ms of one core, and scoring an answer {score_ms:.0f} ms.")


if __name__ == "__main__":
    main()
