"""Results as text."""

from pathlib import Path
from typing import Any

from .reporting.markup import terminal
from .reporting.tables import by_snr, scores
from .runs import Run, flat


def table(results: dict[str, Any]) -> str:
    """Each task and format by SNR, and below them the scores of each split."""
    figures = flat(results)
    run = Run(Path(), Path(results["model"].partition(",")[0].partition("@")[0]).name, {}, {}, figures, {})
    has_intervals = all("intervals" in each for each in figures.values())  # format 1 has none
    return terminal([*(by_snr(*pair) for pair in figures.items()), *(scores([run]) if has_intervals else ())])
