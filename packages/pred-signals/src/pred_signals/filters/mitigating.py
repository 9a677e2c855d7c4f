"""Find the interference in a recording of any length, and filter it out."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import fft
from tqdm import tqdm

from ..errors import PredError
from ..files.quantities import spell
from ..hooks import mitigations
from ..mitigations.kinds import Filter
from ..signal import Signal
from .diagnosis import SHORTEST, diagnose
from .findings import ACTIONS, Band, Finding, in_bands
from .levels import normalised, rescaled
from .report import REMEMBERED, Mitigated, sources
from .streaming import Blocks, Subtracted

_HELD = 32  # blocks that stay in memory, so that a short recording is filtered once
_NO_HELP = (
    "No filter can help, so nothing was changed. Either the recording is clean, or its interference covers the wanted "
    "signal in both time and frequency, as barrage noise does; then the link must retune, hop, spread or code."
)


def mitigate(
    signal: Signal, action: str | None = None, keep: Iterable[tuple[float, float]] = (), *, progress: bool = False
) -> Mitigated:
    """Apply the receive-side filters that fit the interference, or else the registered one that `action` names.

    `keep` lists bands, as `(low, high)` in hertz from the centre, that stay as they are. The result's samples are
    worked out as they are read, so a long recording needs no more memory than a short one.
    """
    blocks, bands = Blocks(signal), [_band(signal, *band) for band in keep]
    chosen = None if action is None else receive_filter(action)
    if action == "none":
        return Mitigated(signal, [], [], [], "Nothing was changed, as asked.")
    if len(signal) < SHORTEST:
        return Mitigated(signal, [], [], [], f"Nothing was changed: a filter needs at least {SHORTEST:,} samples.")
    if action and chosen:
        return _forced(blocks, action, chosen, bands, progress)

    found, ready = _survey(blocks, bands, progress)
    placed = (
        replace(finding, start=finding.start + blocks.start(index), stop=finding.stop + blocks.start(index))
        for index, findings in enumerate(found)
        for finding in findings
    )
    seen = sources(placed, signal)
    removed = [source for source in seen if source.verdict == "interference"]
    left = [source for source in seen if source.verdict != "interference"]
    if not removed:
        why = "Nothing was changed: no filter can help outside the bands to keep." if bands else _NO_HELP
        return Mitigated(signal, [], [], left, "Nothing was changed." if left else why)

    def cut(index: int) -> np.ndarray | None:
        if not (steps := [finding for finding in found[index] if finding.verdict == "interference"]):
            return None
        if index in ready:
            return _outside(blocks.read(index) - ready[index], bands)
        samples, peak = normalised(blocks.read(index))
        rest = samples
        for step in steps:
            rest = receive_filter(ACTIONS[step.kind])(rest, **step.params)
        return rescaled(_outside(samples - rest, bands), peak)

    return Mitigated(_less(blocks, cut), list(dict.fromkeys(source.action for source in removed)), removed, left)


def receive_filter(name: str) -> Filter:
    """The mitigation of this name, if it can work on a recording."""
    if isinstance(mitigation := mitigations[name], Filter):
        return mitigation
    filters = ", ".join(other for other in mitigations if isinstance(mitigations[other], Filter))
    raise PredError(f"{name} changes how a link sends, so it cannot mend a recording; --action takes {filters}")


def _band(signal: Signal, low: float, high: float) -> Band:
    edge = signal.sample_rate / 2
    if not (math.isfinite(low) and math.isfinite(high) and low < high):
        raise PredError(f"a band to keep needs a low edge and then a higher one, not {low:g} and {high:g} Hz")
    if high < -edge or low > edge:
        raise PredError(
            f"the band to keep, {spell(low, 'Hz')} to {spell(high, 'Hz')} from the centre, is outside the recording, "
            f"which reaches {spell(edge, 'Hz')} to each side"
        )
    return low / signal.sample_rate, high / signal.sample_rate


def _outside(samples: np.ndarray, bands: Sequence[Band]) -> np.ndarray:
    """The samples without what lies in the bands."""
    if not bands:
        return samples
    length = fft.next_fast_len(len(samples) + SHORTEST)
    return fft.ifft(fft.fft(samples, length) * ~in_bands(fft.fftfreq(length), bands))[: len(samples)]


def _shown(indices: Sequence[int], progress: bool) -> Iterable[int]:
    return tqdm(indices, desc="examining", unit="block", delay=1, leave=False, disable=None if progress else True)


def _survey(blocks: Blocks, keep: Sequence[Band], progress: bool) -> tuple[list[list[Finding]], dict[int, np.ndarray]]:
    """Each block's findings, and the first few blocks as filtered on the way.

    A source that is proved in one block is also removed where no signal lies beneath it.
    """
    found: list[list[Finding]] = [[] for _ in range(blocks.count)]
    ready: dict[int, np.ndarray] = {}
    proved: list[Finding] = []

    def examine(index: int) -> None:
        found[index], rest = diagnose(blocks.read(index), proved, keep)
        if index < _HELD:
            ready[index] = rest
        for finding in found[index]:
            if finding.verdict == "interference":
                proved[:] = [*(other for other in proved if not finding.resembles(other)), finding][-REMEMBERED:]

    for index in _shown(range(blocks.count), progress):
        examine(index)
    for index in _shown(range(blocks.count)[::-1], progress):
        doubts = (finding for finding in found[index] if finding.verdict != "interference")
        if any(doubt.resembles(other) for doubt in doubts for other in proved):
            examine(index)
    return found, ready


def _forced(blocks: Blocks, action: str, chosen: Filter, keep: Sequence[Band], progress: bool) -> Mitigated:
    def cut(index: int) -> np.ndarray | None:
        samples, peak = normalised(blocks.read(index))
        shown = _outside(samples, keep)
        if not shown.any():
            return None
        rest = np.asarray(chosen(shown.copy()), np.complex64)
        if rest.shape != shown.shape or not np.isfinite(rest).all():
            raise PredError(f"the filter {action!r} must return as many finite samples as it is given")
        return rescaled(_outside(shown - rest, keep), peak) if (shown != rest).any() else None

    if all(cut(index) is None for index in _shown(range(blocks.count), progress)):
        return Mitigated(blocks.signal, [], [], [], f"Nothing was changed: {action} found nothing to take out.")
    return Mitigated(_less(blocks, cut), [action], [], [], f"Applied {action}, as asked, with no diagnosis.")


def _less(blocks: Blocks, cut: Callable[[int], np.ndarray | None]) -> Signal:
    signal = blocks.signal
    return Signal(
        Subtracted(blocks, cut),
        signal.sample_rate,
        signal.center_frequency,
        start_s=signal.start_s,
        offset_hz=signal.offset_hz,
        focused=signal.focused,
    )
