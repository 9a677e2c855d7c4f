"""The paper's Figures 6, 7 and 9, and reliability diagrams, as SVG."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..measures import AVERAGE, SHARES, by_task
from ..runs import Run, Section
from .tables import sections, title_of

_RINGS = {1: (3, 10, 30, 100), 10: (20, 30, 50, 100), 50: (60, 70, 80, 90, 100)}  # percent, by the radar's centre
_COLUMNS = 4
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "pred", "font.size": 9}


def charts(runs: Sequence[Run]) -> dict[str, str]:
    """Those that the runs have something for, by name."""
    drawn = {}
    with matplotlib.rc_context(_STYLE):
        for name, draw in {"radar": _radar, "snr": _snr, "calibration": _calibration}.items():
            if figure := draw(runs):
                figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
                drawn[name] = svg.getvalue()
    return drawn


def _radar(runs: Sequence[Run]) -> Figure | None:
    measures = [each for each in by_task(sections(runs), "test") if each.title != AVERAGE]
    if len(measures) < 3:
        return None
    figure = Figure((7.5, 5))
    axes: Any = figure.add_axes(
        (0.06, 0.08, 0.56, 0.84), projection="polar", theta_offset=np.pi / 2, theta_direction=-1
    )
    angles = np.linspace(0, 2 * np.pi, len(measures) + 1)
    estimates = [[each.of(run.figures) for each in (*measures, measures[0])] for run in runs]
    percents = np.array([[100 * each.value if each else math.nan for each in some] for some in estimates])
    centre = max((each for each in _RINGS if not (percents <= each).any()), default=min(_RINGS))
    for number, percent in enumerate(percents):
        axes.plot(angles, np.log10(np.maximum(percent, centre)), clip_on=False, **_look(number))
    ticks = _RINGS[centre]
    axes.set_xticks(angles[:-1], [each.title for each in measures])
    axes.set_rgrids(np.log10(ticks), [f"{tick}%" for tick in ticks], angle=180 / len(measures), color="gray")
    axes.set_ylim(np.log10(centre), 2)
    figure.legend(axes.lines, [run.name for run in runs], loc="center left", bbox_to_anchor=(0.67, 0.5), frameon=False)
    return figure


def _snr(runs: Sequence[Run]) -> Figure | None:
    shown = {section: each for section, each in sections(runs).items() if len(each["by_snr"]) > 1 and each["metrics"]}
    figure = _grid(runs, len(shown))
    for axes, (section, first) in zip(figure.axes if figure else (), shown.items(), strict=True):
        metric = next(iter(first["metrics"]))
        scale = 100 if metric in SHARES else 1
        for number, figures in _having(runs, section):
            bands = figures["by_snr"]
            levels = [band["mean_db"] for band in bands]
            axes.plot(levels, scale * np.array([band["metrics"].get(metric) for band in bands], float), **_look(number))
            if len(runs) <= 4 and all(metric in band["intervals"] for band in bands):
                low, high = scale * np.array([band["intervals"][metric] for band in bands], float).T
                axes.fill_between(levels, low, high, color=_look(number)["color"], alpha=0.12, linewidth=0)
        axes.set(title=title_of(section), xlabel="SNR, dB", ylabel=metric + ", %" * (metric in SHARES))
        if metric in SHARES:
            axes.set_ylim(min(-3, axes.get_ylim()[0]), 103)
    return figure


def _calibration(runs: Sequence[Run]) -> Figure | None:
    shown = [
        section
        for section in sections(runs)
        if section.split == "test" and any("reliability" in figures for _, figures in _having(runs, section))
    ]
    figure = _grid(runs, len(shown))
    for axes, section in zip(figure.axes if figure else (), shown, strict=True):
        axes.plot([0, 1], [0, 1], color="lightgray")
        for number, figures in _having(runs, section):
            bins = [each for each in figures.get("reliability", ()) if each["count"] >= min(10, figures["count"] / 20)]
            axes.plot([each["confidence"] for each in bins], [each["accuracy"] for each in bins], **_look(number))
        axes.set(title=title_of(section), xlabel="confidence", ylabel="accuracy")
    return figure


def _having(runs: Sequence[Run], section: Section) -> Iterator[tuple[int, dict[str, Any]]]:
    return ((number, run.figures[section]) for number, run in enumerate(runs) if section in run.figures)


def _grid(runs: Sequence[Run], count: int) -> Figure | None:
    """Panels under a legend. Margins are fixed, in inches, since a layout engine would double the time."""
    if not count:
        return None
    rows, top = math.ceil(count / _COLUMNS), 0.45 + 0.22 * math.ceil(len(runs) / _COLUMNS)
    width, height = 3.0 * _COLUMNS, 2.6 * rows + top
    figure = Figure((width, height))
    margins: Any = {"left": 0.7 / width, "right": 0.99, "bottom": 0.55 / height, "top": 1 - top / height}
    grid = figure.add_gridspec(rows, _COLUMNS, wspace=0.3, hspace=0.48, **margins)
    for place in range(count):
        axes = figure.add_subplot(grid[place])
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    lines = [matplotlib.lines.Line2D([], [], **_look(number)) for number in range(len(runs))]
    figure.legend(lines, [run.name for run in runs], loc="upper left", ncols=_COLUMNS, frameon=False)
    return figure


def _look(number: int) -> dict[str, Any]:
    return {"color": f"C{number % 10}", "linestyle": ("-", "--", ":")[number // 10 % 3], "marker": "o", "markersize": 3}
