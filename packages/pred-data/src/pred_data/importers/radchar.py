"""RadChar: simulated radar pulse trains, with their timing."""

from pathlib import Path

import numpy as np

from pred_signals import PredError
from pred_signals.focusing import MIN_SAMPLES

from .frames import BLOCK, datasets, frame, part_of
from .reporting import Findings, importer

SAMPLE_RATE = 3.2e6
CODES = ("plain", "barker", "polyphase", "frank", "lfm")  # by `signal_type`, in the simulator's words
_FIELDS = {
    "code": "signal_type",
    "count": "number_of_pulses",
    "pulse_width_s": "pulse_width",
    "period_s": "pulse_repetition_interval",
    "delay_s": "time_delay",
    "snr_db": "signal_to_noise_ratio",
}


@importer("a RadChar HDF5 file")
def radchar(path: Path) -> Findings:
    """RadChar, in any size: the HDF5 file."""
    with datasets(path, "iq", "labels") as (iq, labels):
        if iq.dtype.kind != "c" or iq.ndim != 2 or iq.shape[1] < MIN_SAMPLES:
            raise PredError(f"iq is {iq.dtype} of the shape {iq.shape}, not complex of the shape (n, 512)")
        if missing := [name for name in _FIELDS.values() if name not in (labels.dtype.names or ())]:
            raise PredError(f"its labels lack {', '.join(missing)}")
        rows, duration_s = len(iq), iq.shape[1] / SAMPLE_RATE
        for first in range(0, rows, BLOCK):
            with np.errstate(over="ignore"):
                frames = iq[first : first + BLOCK].astype(np.complex64)
            values = labels[first : first + BLOCK][list(_FIELDS.values())].tolist()
            for row, (samples, label) in enumerate(zip(frames, values, strict=True), first):
                code, count, width_s, period_s, delay_s, snr_db = label
                timed = count >= 1 and 0 < width_s <= period_s <= duration_s and 0 <= delay_s < duration_s
                if not (timed and code in range(len(CODES)) and abs(snr_db) < 1000):
                    raise PredError(f"row {row:,} is no pulse train in seconds within its frame: {label}")
                typed = (CODES[int(code)], int(count), width_s, period_s, delay_s, float(snr_db))
                truth = {"kind": "radar", **dict(zip(_FIELDS, typed, strict=True))}
                yield frame(samples, SAMPLE_RATE, "spe", truth, part_of(row, rows))
