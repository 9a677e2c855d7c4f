"""What `mitigate` found and did, in physical units and in words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..files.quantities import rounded
from ..signal import Signal
from .findings import ACTIONS, Finding

REMEMBERED = 64  # of the latest sources, with which a new finding is compared
_MOST_LINES = 12
_NAMES = {
    "tone": "a tone",
    "sweep": "a sweep",
    "hopping": "a hopping tone",
    "pulsed": "pulses",
    "narrowband": "a narrow signal",
}


@dataclass(frozen=True)
class Interferer:
    """One source, from the first time that it is seen to the last."""

    kind: str
    action: str  # the filter that fits it
    verdict: str  # `interference`, which is removed; `alone` or `weak`, which are left
    start_s: float
    duration_s: float
    offset_hz: float
    bandwidth_hz: float
    ratio_db: float  # its power while it is on, over the mean power of the result

    def __str__(self) -> str:
        low, high = (rounded(self.offset_hz + side * self.bandwidth_hz / 2, "Hz") for side in (-1, 1))
        place = {"tone": f" at {low}", "pulsed": ""}.get(self.kind, f" between {low} and {high}")
        time = f"from {rounded(self.start_s, 's')} to {rounded(self.start_s + self.duration_s, 's')}"
        what = f"{_NAMES[self.kind]}{place}, {time}"
        if self.verdict == "interference":
            return f"Removed by {self.action}: {what}, {self.ratio_db:+.0f} dB on what is left."
        why = (
            "It is too weak to matter"
            if self.verdict == "weak"
            else "No other signal shows beneath, so it may be wanted"
        )
        return f"Left alone: {what}. {why}; --action {self.action} overrides that."


@dataclass(frozen=True)
class Mitigated:
    """The filtered signal, with the input's length, timing and scale. With no `actions`, it is the input."""

    signal: Signal
    actions: list[str]
    interference: list[Interferer]
    left_alone: list[Interferer]
    note: str = ""

    @property
    def summary(self) -> str:
        sources = self.interference + self.left_alone
        more = [f"And {len(sources) - _MOST_LINES} more, which --json lists."] * (len(sources) > _MOST_LINES)
        return "\n".join(filter(None, [*map(str, sources[:_MOST_LINES]), *more, self.note]))


def sources(findings: Iterable[Finding], signal: Signal) -> list[Interferer]:
    """Join the findings of all blocks, whose times count from the signal's first sample, into one for each source."""
    groups: list[list[Finding]] = []
    for finding in findings:
        same = (g for g in groups[-REMEMBERED:] if g[0].verdict == finding.verdict and finding.resembles(g[-1]))
        if group := next(same, None):
            group.append(finding)
        else:
            groups.append([finding])
    return [_in_units(group, signal) for group in groups]


def _in_units(group: list[Finding], signal: Signal) -> Interferer:
    first, rate = group[0], signal.sample_rate
    if first.kind in ("sweep", "hopping"):
        low, high = (pick(f.frequency + side * f.bandwidth / 2 for f in group) for pick, side in ((min, -1), (max, 1)))
        first = replace(first, frequency=(low + high) / 2, bandwidth=high - low)
    start, stop = min(finding.start for finding in group), max(finding.stop for finding in group)
    ratio = sum(finding.power for finding in group) / sum(finding.left or finding.power for finding in group)
    return Interferer(
        kind=first.kind,
        action=ACTIONS[first.kind],
        verdict=first.verdict,
        start_s=signal.start_s + start / rate,
        duration_s=(stop - start) / rate,
        offset_hz=first.frequency * rate,
        bandwidth_hz=first.bandwidth * rate,
        ratio_db=10 * math.log10(ratio),
    )
