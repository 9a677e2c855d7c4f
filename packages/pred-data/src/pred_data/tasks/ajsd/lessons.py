"""Fields of a training example's truth that an encoder can learn, since none depends on the question's options."""

import numpy as np

from pred_signals.hooks import Truth
from pred_signals.jammers import JAMMERS
from pred_signals.link.actions import FILTERS, GRID, Action
from pred_signals.mitigations import MITIGATIONS

from . import table
from .cases import Case

_RATE = {"rate": 0.75}
# For each mitigation, the actions that remain without it.
_WITHOUT = {name: np.array([name not in action.steps for action in GRID]) for name in MITIGATIONS if name != "none"}
_TYPICAL = (
    *(Action(name) for name in ("none", *FILTERS, "hopping", "frequency-excision+hopping")),
    *(Action(name, _RATE) for name in ("coding", *(f"{name}+coding" for name in FILTERS))),
)
_COLUMNS = {f"{action.name}_delivers_share": GRID.index(action) for action in _TYPICAL}


def lessons(case: Case, row: int) -> Truth:
    """Which jammers are there, the link's band, the best action under several options, and what actions deliver."""
    kinds, link = [each.jammer for each in case.scenario], case.link
    goodputs, delivered = table.goodputs(row, spare_channel=False), table.stored()[row] / 255
    bests = {f"best_without_{name}": goodputs * left for name, left in _WITHOUT.items() if name != "retune"}
    bests |= {"best": goodputs, "best_with_spare": table.goodputs(row, spare_channel=True)}
    return {
        **dict(zip(("first_jammer", "second_jammer", "third_jammer"), [*kinds, None, None, None], strict=False)),
        **{f"has_{name}": "yes" if name in kinds else "no" for name in JAMMERS},
        "link_band": f"1/{link.samples_per_symbol}",
        **{name: str(GRID[each.argmax()]) for name, each in bests.items()},
        **{name: float(delivered[column]) for name, column in _COLUMNS.items()},
    }
