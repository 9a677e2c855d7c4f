"""The paper's Figures 3 and 8, drawn from a corpus's statistics."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pred_signals.atomic import atomic

_FORMATS = {"open": ("OpenQA", "#c8504a"), "mcqa": ("MCQA", "#3f76b5")}
_DIMENSIONS = {"Perception": ("ssd", "spe"), "Recognition": ("mr", "pr", "ei"), "Decision-making": ("ajsd",)}
_SMALLEST = 0.015  # share of a ring that has room for a name


def draw_figures(stats: dict[str, Any], folder: Path) -> list[Path]:
    figures = {folder / "composition.png": composition(stats), folder / "hierarchy.png": hierarchy(stats)}
    for path, figure in figures.items():
        with atomic(path) as draft:
            figure.savefig(draft, dpi=150)
    return list(figures)


def composition(stats: dict[str, Any]) -> Figure:
    """Figure 3: pairs by task and format, and each task's sources."""
    figure, counts = Figure((13, 6), layout="constrained"), stats["counts"]
    bars, rings = figure.subplots(1, 2)
    for shift, (name, (title, colour)) in zip((-0.21, 0.21), _FORMATS.items(), strict=True):
        heights = [count[name] for count in counts.values()]
        drawn = bars.bar(np.arange(len(counts)) + shift, heights, 0.42, color=colour, label=title)
        bars.bar_label(drawn, [f"{height:,}" if height else "" for height in heights], fontsize=8, padding=2)
    bars.set_xticks(range(len(counts)), [task.upper() for task in counts])
    bars.set(title=f"(a) {stats['total']:,} pairs, by task and format", ylabel="pairs", ymargin=0.15)
    bars.yaxis.set_major_formatter("{x:,.0f}")
    bars.spines[["top", "right"]].set_visible(False)
    bars.legend(ncols=2, frameon=False, loc="upper left")
    leaves = {
        (task.upper(), source): sum(counts[task].values()) * signals / sum(sources.values())
        for task, sources in stats["sources"].items()
        for source, signals in sources.items()
    }
    _sunburst(rings, leaves, "(b) Tasks and their sources")
    return figure


def hierarchy(stats: dict[str, Any]) -> Figure:
    """Figure 8: dimensions, tasks and formats."""
    figure, counts = Figure((8, 8), layout="constrained"), stats["counts"]
    others = [task for task in counts if not any(task in tasks for tasks in _DIMENSIONS.values())]
    leaves = {
        (dimension, task.upper(), title): counts[task][name]
        for dimension, tasks in {**_DIMENSIONS, "Other": others}.items()
        for task in tasks
        for name, (title, _) in _FORMATS.items()
        if task in counts
    }
    _sunburst(figure.subplots(), leaves, f"{stats['total']:,} pairs, by dimension, task and format")
    return figure


def _sunburst(axes: Axes, leaves: Mapping[Any, float], title: str) -> None:
    """Each leaf is a path of names from the centre, with its amount. A branch keeps its colour, paler outwards."""
    leaves = {path: amount for path, amount in leaves.items() if amount}
    depth, total = max(map(len, leaves), default=0), sum(leaves.values())
    roots, width = list(dict.fromkeys(path[0] for path in leaves)), 0.85 / max(depth, 1)
    for level in range(1, depth + 1):
        ring: dict[Sequence[str], float] = {}
        for path, amount in leaves.items():
            ring[path[:level]] = ring.get(path[:level], 0) + amount / total
        radius, paleness = 0.15 + level * width, 0.2 + 0.2 * level
        colours = [np.array(colormaps["tab10"](roots.index(path[0]) % 10)[:3]) for path in ring]
        axes.pie(
            list(ring.values()),
            labels=[_name(path[-1], share) for path, share in ring.items()],
            colors=[tuple(colour + (1 - colour) * paleness) for colour in colours],
            radius=radius,
            labeldistance=1 - width / 2 / radius,
            startangle=90,
            counterclock=False,
            wedgeprops={"width": width, "edgecolor": "white"},
            textprops={"ha": "center", "fontsize": 9, "parse_math": False},
        )
    axes.set(title=title, xlim=(-1.02, 1.02), ylim=(-1.02, 1.02))


def _name(name: str, share: float) -> str:
    return f"{textwrap.fill(name, 12)}\n{share:.1%}" if share >= _SMALLEST else ""
