"""What can be done about interference: a filter, a measure, or a filter followed by a measure."""

import inspect
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..errors import PredError
from ..hooks import mitigations
from ..mitigations.kinds import Filter, Measure, Mode


class Plan(NamedTuple):
    filter: str
    filter_params: dict[str, Any]
    mode: Mode
    kept: float  # the share of goodput that is left after the costs


@dataclass(frozen=True)
class Action:
    """A mitigation's name, or two joined as in `notch+coding`. Each takes the `params` that it has a name for."""

    name: str = "none"
    params: dict[str, Any] = field(default_factory=dict)

    @property
    def steps(self) -> list[str]:
        return self.name.split("+")

    @cached_property
    def plan(self) -> Plan:
        found = [mitigations[step] for step in self.steps]
        if len(found) > 1 and [type(step) for step in found] != [Filter, Measure]:
            raise PredError(f"{self.name!r} must be one mitigation, or a filter and then a measure, as in notch+coding")
        plan, unused = Plan("none", {}, Mode(), 1.0), dict(self.params)
        for name, step in zip(self.steps, found, strict=True):
            own = {key: unused.pop(key) for key in inspect.signature(step.function).parameters if key in unused}
            if isinstance(step, Filter):
                plan = plan._replace(filter=name, filter_params=own)
            else:
                plan = plan._replace(mode=step(**own))
            plan = plan._replace(kept=plan.kept * (1 - step.cost))
        if unused:
            raise PredError(f"{self.name} has no parameter {min(unused)!r}")
        return plan

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.params.items())])


FILTERS = ("notch", "pulse-blanking", "frequency-excision", "time-frequency-excision")
_MEASURES = (
    Action("coding", {"rate": 0.75}),
    Action("coding", {"rate": 0.5}),
    Action("spreading", {"factor": 4}),
    Action("spreading", {"factor": 16}),
    Action("hopping"),
)
GRID = (
    Action(),
    *(Action(name) for name in FILTERS),
    Action("retune"),
    *_MEASURES,
    *(Action(f"{name}+{measure.name}", measure.params) for name in FILTERS for measure in _MEASURES),
)
"""The actions among which the best is sought. It is fixed, so that an installed plugin cannot move a score."""
