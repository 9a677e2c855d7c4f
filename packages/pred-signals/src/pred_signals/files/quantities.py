"""Numbers with units, as people spell them."""

import math
import re

from ..errors import PredError

_NUMBER = re.compile(r"(?P<digits>[+-]?(?:\d+\.?\d*|\.\d+))(?:[eE](?P<exponent>[+-]?\d{1,3}))?\s*(?P<suffix>\D*)")
_GROUPED = re.compile(r"\d{1,3}(?:(?:,\d{3}){2,}|(?:[ _']\d{3})+)(?![\d,])")
_LARGE = {"": 0, "k": 3, "m": 6, "g": 9}
_SMALL = {"s": 0, "sec": 0, "ms": -3, "msec": -3, "us": -6, "µs": -6, "μs": -6, "usec": -6, "ns": -9}
_HERTZ = ("hz", "s/s", "sa/s", "sps")


def parse_quantity(text: str, unit: str | None = None) -> float:
    """`2.4e6`, `250k`, `2.4 MS/s` or `10ms` in hertz or seconds. `unit` ("Hz" or "s") refuses the other kind."""
    plain = _GROUPED.sub(lambda found: re.sub(r"\D", "", found[0]), text.strip().replace("\N{MINUS SIGN}", "-"))
    if "," in plain:
        raise PredError(f"{text!r} is ambiguous; write decimals with a point, and leave out commas")
    if not (number := _NUMBER.fullmatch(plain)):
        raise PredError(f"{text!r} is not a number; write it like {_examples(unit)}")
    if number["suffix"] in ("m", "mHz", "MS", "Ms"):
        raise PredError(f"{text!r} is ambiguous between milli and mega; write it like {_examples(unit)}")
    scale = unit_exponent(number["suffix"], unit)
    if scale is None:
        raise PredError(f"the unit of {text!r} does not fit here; write it like {_examples(unit)}")
    value = float(f"{number['digits']}e{int(number['exponent'] or 0) + scale}")  # rounds once, so 433.92M is exact
    if not math.isfinite(value):
        raise PredError(f"{text!r} is too large")
    return value


def unit_exponent(suffix: str, unit: str | None = None) -> int | None:
    """The power of ten that a suffix such as `kHz` or `us` stands for, or None if it is not of this `unit`."""
    suffix = suffix.lower()
    if not suffix:
        return 0
    if suffix in _SMALL:
        return _SMALL[suffix] if unit != "Hz" else None
    prefix = next((suffix.removesuffix(name) for name in _HERTZ if suffix.endswith(name)), suffix)
    return _LARGE.get(prefix) if unit != "s" else None


def spell(value: float, unit: str) -> str:
    """`433.92 MHz`, `250 kS/s` or `12.5 ms`."""
    prefixes = {-9: "n", -6: "u", -3: "m", 0: ""} if unit == "s" else {0: "", 3: "k", 6: "M", 9: "G"}
    exponent = max((each for each in prefixes if abs(value) >= 10.0**each), default=0)
    return f"{value / 10.0**exponent:.{6 if unit == 's' else 10}g} {prefixes[exponent]}{unit}"


def rounded(value: float, unit: str, digits: int = 4) -> str:
    """Spelt, to so many significant digits."""
    return spell(float(f"{value:.{digits}g}"), unit)


def _examples(unit: str | None) -> str:
    return {"Hz": "2.4e6, 2.4M or 250kHz", "s": "1.5, 10ms or 5us", None: "2.4e6, 2.4M, 250kHz or 10ms"}[unit]
