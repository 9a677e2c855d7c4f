"""Copies of a recording under other names would fall on both sides of the split."""

import hashlib
from collections.abc import Iterable

from pred_signals import PredError

from .labelled import Labelled
from .reporting import Findings, LeftOut


def without_copies(findings: Iterable[Labelled | LeftOut], field: str) -> Findings:
    """Each example once. Two that have the same samples must agree on the truth's `field`."""
    seen: dict[bytes, tuple[str, object]] = {}
    for found in findings:
        if isinstance(found, LeftOut):
            yield found
            continue
        digest, label = hashlib.sha256(found.signal.samples.data).digest(), found.truth[field]
        if digest not in seen:
            seen[digest] = found.recording, label
            yield found
        elif seen[digest][1] == label:
            yield LeftOut("copies of other examples")
        else:
            recording, other = seen[digest]
            raise PredError(f"the same samples are {other} in {recording} and {label} in {found.recording}; remove one")
