"""Fit the classical baseline's classifier for `mr` or `pr` on the train split, and store it beside the code."""

from dataclasses import asdict

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from tqdm import trange

from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE

from . import mr, pr
from .regression import Regression, path_of, terms

_TASKS = {"mr": (mr.measure, "modulation"), "pr": (pr.measure, "protocol")}
PENALTY = 3.0  # on the squared weights of standardised terms


def draw(name: str, count: int) -> tuple[np.ndarray, list[str]]:
    """The measurements of each example's strongest burst, and its label."""
    measure, field = _TASKS[name]
    rows, labels = [], []
    for index in trange(count, disable=None):
        example = get_task(name).example(seeded("classical", name, "train", index), "train")
        rows.append(measure(example.signal)[0])
        labels.append(example.truth[field] or UNABLE)
    return np.array(rows), labels


def fit(measurements: np.ndarray, truths: list[str], penalty: float = PENALTY) -> Regression:
    """By penalised likelihood. The thresholds cut each measurement's range, zeros aside, at its terciles."""
    labels = np.array([*sorted(set(truths) - {UNABLE}), UNABLE])
    thresholds = np.array([np.quantile(np.append(each[each != 0], 0), [1 / 3, 2 / 3]) for each in measurements.T]).T
    rows, wanted = terms(measurements, thresholds), np.array(truths)[:, None] == labels
    means = np.append(rows.mean(axis=0)[:-1], 0)
    scales = np.append(np.tile(measurements.std(axis=0), 3) + 0.01, 1)
    rows = ((rows - means) / scales).astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(rows @ flat.reshape(-1, len(labels)).astype(np.float32), axis=1)
        slope = (rows.T @ (np.exp(logs) - wanted)).ravel() + 2 * penalty * flat
        return penalty * flat @ flat - logs[wanted].sum(dtype=float), slope

    found = minimize(loss, np.zeros(rows.shape[1] * len(labels)), jac=True, method="L-BFGS-B", options={"maxiter": 400})
    weights = found.x.reshape(-1, len(labels)) / scales[:, None]
    weights[-1] -= means @ weights
    return Regression(labels, thresholds.astype(np.float32), weights.astype(np.float32))


@click.command(help=__doc__)
@click.argument("task", type=click.Choice(list(_TASKS)))
@click.option("--examples", type=click.IntRange(100), default=12_000, show_default=True)
def main(task: str, examples: int) -> None:
    np.savez(path_of(task), **asdict(fit(*draw(task, examples))))


if __name__ == "__main__":
    main()
