"""The two kinds of mitigation. Each wraps a function with its `cost`: the share of goodput that using it gives up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np


@dataclass(frozen=True)
class Mode:
    """How a link sends. The default is uncoded, unspread, and on its home channel."""

    code_rate: float = 1.0
    spreading: int = 1  # chips a bit
    retuned: bool = False
    hop_margin_db: float | None = None  # hop over the channels that are at most this far above the quietest


@dataclass(frozen=True)
class Filter:
    """Works on received samples alone: `(samples, **params) -> samples` of the same length, timing and scale."""

    function: Callable[..., np.ndarray]
    cost: float = 0.05

    def __call__(self, samples: np.ndarray, **params: Any) -> np.ndarray:
        return self.function(samples, **params)


@dataclass(frozen=True)
class Measure:
    """Changes how the link sends, so it cannot mend a recording: `(**params) -> Mode`. A lower rate costs by itself."""

    function: Callable[..., Mode]
    cost: float = 0.0

    def __call__(self, **params: Any) -> Mode:
        return self.function(**params)


Mitigation: TypeAlias = Filter | Measure
