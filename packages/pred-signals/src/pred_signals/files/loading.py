"""From a file to a `Signal`: choose the reader, settle the rate and frequency, cut and check."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import PredError
from ..hooks import readers
from ..signal import Signal, StoredSamples
from .names import format_in_name, scale_in_name
from .quantities import spell
from .raw import decode
from .recording import LazySamples, Recording

IN_MEMORY = 1 << 22  # samples; a longer signal stays on disk
_RATES = (1e-3, 1e12)
_HIGHEST_FREQUENCY = 1e15
# Zero, and what unsigned samples give for zero bytes and for their two middle codes.
_SILENCE = {0j} | {
    complex(sample)
    for component, top in (("u1", 1 << 7), ("u2", 1 << 15))
    for sample in decode(np.array([[0, 0], [top - 1, top - 1], [top, top]], component))
}


@dataclass(frozen=True)
class Opened:
    """A loaded signal, with the recording that it was cut from."""

    signal: Signal
    recording: Recording
    format: str
    sources: dict[str, str | None]  # of `format`, `sample_rate` and `center_frequency`


def load(
    path: str | os.PathLike[str],
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    format: str | None = None,
    *,
    start_s: float = 0.0,
    duration_s: float | None = None,
    swap_iq: bool = False,
) -> Signal:
    """Read a recording, or `duration_s` of it from `start_s` on. A long one stays on disk until it is read.

    The rate, frequency and format come from the arguments, else from the file's metadata, else from its name.
    """
    return open_recording(
        path, sample_rate, center_frequency, format, start_s=start_s, duration_s=duration_s, swap_iq=swap_iq
    ).signal


def open_recording(
    path: str | os.PathLike[str],
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    format: str | None = None,
    *,
    start_s: float = 0.0,
    duration_s: float | None = None,
    swap_iq: bool = False,
) -> Opened:
    """`load`, which also tells where each fact came from."""
    file = Path(path)
    for number in sample_rate, center_frequency, start_s, duration_s:
        if isinstance(number, str):
            raise PredError(f"a rate, frequency or time must be a number, such as 2.4e6, not the text {number!r}")
    with naming(file):
        _check_file(file)
        format, format_source = _choose_format(file, format)
        recording = readers[format](file)
        if not len(recording.samples):
            raise PredError("it holds no samples")

        named_rate, named_frequency = scale_in_name(file.name)
        rate, rate_source = _first(sample_rate, recording.sample_rate or None, named_rate)
        if rate is None:
            raise PredError("it does not state one sample rate; give it, as in --rate 2.4M")
        if not _RATES[0] <= rate <= _RATES[1]:
            raise PredError(f"the sample rate {rate:g}, from the {rate_source}, is impossible; give a right --rate")
        first, stop = _cut(len(recording.samples), rate, start_s, duration_s)

        tunings = _tunings(recording, first, stop)
        frequency, frequency_source = _first(
            center_frequency, *(() if len(tunings) > 1 else (*tunings, named_frequency))
        )
        if frequency is not None and not abs(frequency) <= _HIGHEST_FREQUENCY:
            raise PredError(f"the frequency {frequency:g}, from the {frequency_source}, is impossible; give a --freq")

    samples = _checked(file, recording.samples, first, stop, swap_iq)
    signal = Signal(samples[:] if len(samples) <= IN_MEMORY else samples, rate, frequency, start_s=first / rate)
    if _is_silent(signal):
        where = "in it" if len(signal) == len(recording.samples) else "between --start and the end of --duration"
        raise PredError(f"{_shown(file)}: all samples {where} are zero, so there is nothing to look at")
    sources = {"format": format_source, "sample_rate": rate_source, "center_frequency": frequency_source}
    return Opened(signal, recording, format, sources)


@contextmanager
def naming(path: Path, expected: str | None = None) -> Iterator[None]:
    """Any error becomes one line that opens with the path, or with that of the file in it that is at fault.

    `expected` describes the right input.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, PredError):
            cause = str(error)
        elif isinstance(error, OSError) and error.strerror:
            cause = f"{_shown(error.filename or path)}: {error.strerror}" + (f"; give {expected}" if expected else "")
        else:
            cause = f"it is damaged, or not {expected or 'of this format'} ({type(error).__name__}: {str(error)[:200]})"
        is_named = cause.startswith((f"{_shown(path)}:", f"{path}{os.sep}"))
        raise PredError(" ".join((cause if is_named else f"{_shown(path)}: {cause}").splitlines())) from error


def _shown(file: Path) -> str:
    return str(file) if str(file).isprintable() else repr(str(file))


def _check_file(file: Path) -> None:
    if not file.exists():
        raise PredError("no such file")
    if not file.is_file():
        raise PredError(f"it is a {'folder' if file.is_dir() else 'pipe or device'}; give a recording's file")
    if not file.stat().st_size:
        raise PredError("the file is empty")


def _choose_format(file: Path, format: str | None) -> tuple[str, str]:
    named = format_in_name(file, readers)
    if format is None:
        if named is None:
            raise PredError(
                "its extension does not say its format; give --format: cu8 (rtl_sdr), cs8 (HackRF), cs16, "
                "cf32 (GNU Radio), or another reader of `pred plugins`"
            )
        return named, "file name"
    format = format.lower().lstrip(".")
    if named == "sigmf-meta" and not format.startswith("sigmf"):
        raise PredError(f"it is SigMF metadata, not {format}; leave out --format, or name the data file")
    return format, "option"


def _first(*values: float | None) -> tuple[float | None, str | None]:
    """The first that is known of an option, the metadata and the file name."""
    offers = zip(values, ("option", "metadata", "file name"), strict=False)
    return next(((float(value), source) for value, source in offers if value is not None), (None, None))


def _cut(length: int, rate: float, start_s: float, duration_s: float | None) -> tuple[int, int]:
    """The first sample and the one after the last. A duration is a most: the recording may end sooner."""
    if not 0 <= start_s < math.inf or round(min(start_s * rate, length)) >= length:
        raise PredError(f"--start {start_s:g} s is outside the recording, which lasts {spell(length / rate, 's')}")
    first = round(start_s * rate)
    if duration_s is None:
        return first, length
    if not duration_s * rate > 0.5:
        raise PredError(f"--duration {duration_s:g} s holds no sample; one lasts {spell(1 / rate, 's')}")
    return first, first + round(min(duration_s * rate, length - first))


def _tunings(recording: Recording, first: int, stop: int) -> set[float | None]:
    """The centre frequencies that the metadata gives to samples of the cut."""
    changes = recording.tunings
    since = max(start for start in changes if start <= first)
    return {frequency for start, frequency in changes.items() if since <= start < stop}


def _checked(file: Path, source: np.ndarray | StoredSamples, first: int, last: int, swap_iq: bool) -> LazySamples:
    def read(start: int, stop: int) -> np.ndarray:
        with naming(file), np.errstate(over="ignore"):
            block = np.ascontiguousarray(source[first + start : first + stop], np.complex64)
            parts = block.view(np.float32)
            if not (finite := np.isfinite(parts)).all():
                index = first + start + int(finite.argmin()) // 2
                raise PredError(
                    f"sample {index} is NaN or infinite; check the format, or leave it out with --start or --duration"
                )
        return block.conj() * np.complex64(1j) if swap_iq else block

    return LazySamples(last - first, read)


def _is_silent(signal: Signal) -> bool:
    level = complex(signal.read(0, 1)[0])
    return level in _SILENCE and all((block == level).all() for block in signal.blocks())
