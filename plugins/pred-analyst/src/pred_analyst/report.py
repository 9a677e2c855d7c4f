"""An analysis as HTML that needs no other file. The web page shows the same sections."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib import colormaps, ticker
from PIL import Image

from pred_signals import Signal, focus, render
from pred_signals.files.quantities import spell
from pred_signals.views import PAPER_VIEWS

from . import wording
from .findings import Analysis

templates = Environment(loader=PackageLoader(__package__, "pages"), autoescape=True, undefined=StrictUndefined)

_TITLES = {"constellation": "Constellation", "fft": "Spectrum", "stft": "Spectrogram", "iq": "I and Q"}
_WIDTH, _HEIGHT = 1100, 380  # of the spectrogram
_LEAST_BOX = 5  # pixels


def report(sections: Sequence[Markup]) -> str:
    return templates.get_template("report.html").render(sections=sections)


def section(name: str, analysis: Analysis | None, error: str | None = None) -> Markup:
    """One recording: its spectrogram with a box on each burst, its table, and each signal's views."""
    shown = _shown(analysis) if analysis else {}
    return Markup(templates.get_template("section.html").render(name=name, error=error, **shown))


def _shown(analysis: Analysis) -> dict[str, Any]:
    rate = analysis.sample_rate
    signals = []
    for group, summary in zip(analysis.groups, analysis.summaries(), strict=True):
        boxes = list(dict.fromkeys(_box(each.start, each.stop, each.low, each.high, analysis) for each in group.bursts))
        signals.append(
            {
                "number": summary["group"],
                "title": summary["protocol"] or summary["modulation"] or summary["kind"] or "signal",
                "cells": wording.row(summary),
                "details": wording.details(summary),
                "advice": summary["advice"] and summary["advice"]["text"],
                "path": "".join(f"M{x} {y}h{width}v{height}h-{width}z" for x, y, width, height in boxes),
                "corner": (min(boxes[0][0], _WIDTH - 70), max(boxes[0][1] - 5, 13)),
                "views": _views(group.specimen) if group.specimen else {},
            }
        )
    lowest_hz = (analysis.center_frequency or 0) + analysis.span.offset_hz - rate / 2
    return {
        "heading": wording.heading(analysis),
        "remarks": wording.remarks(analysis),
        "columns": wording.COLUMNS,
        "signals": signals,
        "size": (_WIDTH, _HEIGHT),
        "spectrogram": _spectrogram(analysis.picture),
        "times": _ticks(analysis.span.start_s, analysis.span.duration_s, "s"),
        "frequencies": _ticks(lowest_hz, rate, "Hz"),
    }


def _box(start: float, stop: float, low: float, high: float, analysis: Analysis) -> tuple[int, ...]:
    """In whole pixels, just outside the burst."""
    scale = _WIDTH / analysis.span.duration_s / analysis.sample_rate
    width, height = max((stop - start) * scale + 3, _LEAST_BOX), max((high - low) * _HEIGHT + 5, _LEAST_BOX)
    x, y = (start + stop) / 2 * scale - width / 2, (0.5 - (low + high) / 2) * _HEIGHT - height / 2
    return round(x), round(y), round(width), round(height)


def _ticks(first: float, extent: float, unit: str) -> list[tuple[float, str]]:
    """Round values, each with its share of the axis."""
    values = ticker.MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(first, first + extent)
    return [((value - first) / extent, spell(value, unit)) for value in values if first <= value <= first + extent]


def _spectrogram(picture: np.ndarray) -> str:
    levels = 10 * np.log10(picture.T[::-1] + 1e-3)
    low = max(float(np.quantile(levels, 0.1)), 0)
    shares = np.clip((levels - low) / max(float(np.quantile(levels, 0.9995)) - low, 15), 0, 1)
    return _address(Image.fromarray(colormaps["magma"](shares, bytes=True)[..., :3]), "jpeg", quality=85, subsampling=0)


def _views(specimen: Signal) -> dict[str, str]:
    piece = focus(specimen)[0]
    return {_TITLES[view]: _address(Image.fromarray(render(piece, view, 288)), "png") for view in PAPER_VIEWS}


def _address(image: Image.Image, kind: str, **options: Any) -> str:
    image.save(file := io.BytesIO(), kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
