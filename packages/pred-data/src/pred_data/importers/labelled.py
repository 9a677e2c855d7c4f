"""What an importer yields."""

from dataclasses import dataclass

from pred_signals import Signal
from pred_signals.hooks import Truth


@dataclass(frozen=True)
class Labelled:
    signal: Signal  # one example, in memory; lengths and rates may differ within a set
    task: str  # the task that it feeds
    truth: Truth  # that task's fields, as JSON values
    recording: str  # examples that share it stay on one side of the split; it may hold several classes, as a day does
