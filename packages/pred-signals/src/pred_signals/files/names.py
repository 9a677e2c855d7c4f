"""What names say: of a file, a variable or a column."""

import re
from collections.abc import Iterable
from pathlib import Path

from .quantities import parse_quantity, unit_exponent

_GQRX = re.compile(r"_(\d{1,12})_(\d{1,12})_fc\.raw$")
_URH = re.compile(r"-(\d{1,9}(?:_\d{1,9})?[KMG]?Hz)-(\d{1,9}(?:_\d{1,9})?[KMG]?Sps)")
_TOKEN = re.compile(r"(?<![a-z\d])(?<!\d[.,])(\d{1,12}(?:\.\d{1,9})?)([kmg]?hz|[kmg]?sps|k|(?-i:M))(?![a-z\d])", re.I)
_OTHER_QUANTITY = re.compile(r"(?<![a-z])(?:fs|sr|bw|rate|span|offset|dev)[-_= ]$", re.I)
_WHOLE_PART = re.compile(r"(?<![a-z\d.])\d{1,4}_$", re.I)  # as in 433_92MHz, which may or may not mean 433.92

_RATE = re.compile(r"(?:fs|sr|(?:samp|sample|sampling)(?:rate|freq|frequency))([kmg]?(?:hz|sps|ss))?")
_FREQUENCY = re.compile(r"(?:fc|(?:center|centre|carrier)(?:freq|frequency))([kmg]?hz)?")
_PARTS = {
    "I": {"i", "re", "real", "inphase"},
    "Q": {"q", "im", "imag", "imaginary", "quad", "quadrature"},
}
_FILLER = {"data", "sample", "samples", "part", "component", "channel", "ch", "value", "iq", "v", "mv", "raw", "signal"}


def format_in_name(path: Path, formats: Iterable[str]) -> str | None:
    """The longest of `formats` that is the file's extension. gqrx's `_fc.raw` is cf32."""
    name = path.name.lower()
    if name.endswith("_fc.raw"):
        return "cf32"
    return max((each for each in formats if name.endswith(f".{each}")), key=len, default=None)


def scale_in_name(name: str) -> tuple[float | None, float | None]:
    """The sample rate and centre frequency in a file name. One that is unclear, or given two values, is None."""
    if found := _GQRX.search(name):
        return float(found[2]), float(found[1])
    if found := _URH.search(name):
        return parse_quantity(found[2].replace("_", ".")), parse_quantity(found[1].replace("_", "."))
    tokens = []
    for found in _TOKEN.finditer(name):
        before, unit = name[: found.start()], found[2].lower()
        unclear = "." not in found[1] and unit not in ("hz", "sps") and _WHOLE_PART.search(before)
        if not unclear and (unit.endswith("sps") or not _OTHER_QUANTITY.search(before)):
            tokens.append((unit, parse_quantity(found[1] + unit.upper())))
    # A bare k or M could be anything, except in rtl_433's own format or beside its partner.
    rates = [(unit, value) for unit, value in tokens if unit == "k" or unit.endswith("sps")]
    frequencies = [token for token in tokens if token not in rates]
    bare = name.lower().endswith(".cu8") or bool(rates and frequencies)
    return (
        agreed(value for unit, value in rates if bare or unit != "k"),
        agreed(value for unit, value in frequencies if bare or unit != "m"),
    )


def scale_in_labels(numbers: Iterable[tuple[str, float]]) -> tuple[float | None, float | None]:
    """The sample rate and centre frequency among numbers with labels such as `Fs` or `Center frequency (MHz)`."""
    labelled = [("".join(words(label)), value) for label, value in numbers]

    def find(pattern: re.Pattern[str]) -> float | None:
        return agreed(
            value * 10.0 ** (unit_exponent((found[1] or "").replace("ss", "sps")) or 0)
            for label, value in labelled
            if (found := pattern.fullmatch(label))
        )

    return find(_RATE), find(_FREQUENCY)


def part_in_label(label: str) -> str | None:
    """ "I" or "Q" for a label such as `I`, `q_data`, `Real part` or `In-phase (V)`."""
    core = "".join(word for word in words(re.sub(r"[(\[].*", "", label)) if word not in _FILLER)
    return next((part for part, names in _PARTS.items() if core.removesuffix("data") in names), None)


def words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", label.lower())


def agreed(values: Iterable[float]) -> float | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
