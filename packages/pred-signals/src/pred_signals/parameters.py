"""Users' values, checked against the annotations of the function or dataclass that will take them."""

import dataclasses
import inspect
import json
import math
from collections.abc import Mapping
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from .errors import PredError
from .files.quantities import parse_quantity

_POSITIVE = ("rate", "rate_hz", "width_hz", "sweep_hz", "width_s", "period_s", "duration_s", "index", "bt", "n_samples")
_WORDS = {float: "a finite number", int: "a whole number", bool: "true or false", str: "text", bytes: "bytes"}
_UNITS = {"hz": "Hz", "rate": "Hz", "frequency": "Hz", "s": "s"}  # by a name's last word


def checked(owner: str, accepted: Mapping[str, inspect.Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, each of its parameter's type. None counts as left out."""
    annotations = _annotations(owner, accepted, given)
    return {name: typed(name, value, annotations[name]) for name, value in given.items() if value is not None}


def from_text(owner: str, accepted: Mapping[str, inspect.Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, with text such as `250k`, `5us`, `0x2D` or `true` read where a parameter is not text."""
    annotations = _annotations(owner, accepted, given)
    return {
        name: _read(name, value) if isinstance(value, str) and str not in _options(annotations[name]) else value
        for name, value in given.items()
    }


def check_fields(record: Any, but: str = "") -> None:
    """Check a dataclass's values against its annotations."""
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if field.name != but and (value is not None or field.default is not None):
            typed(field.name, value, field.type)


def typed(name: str, value: Any, annotation: Any) -> Any:
    """The value, if it is of that type and in the range that its name implies. Only plain types are checked."""
    options = _options(annotation)
    if not all(option in _WORDS for option in options):
        return value
    if (wanted := next((option for option in options if _is(value, option)), None)) is None:
        raise PredError(f"{name} must be {' or '.join(_WORDS[option] for option in options)}, not {value!r}")
    if wanted in (float, int) and name.endswith(_POSITIVE) and value <= 0:
        raise PredError(f"{name} must be above 0, not {value}")
    return wanted(value)


def _annotations(owner: str, accepted: Mapping[str, inspect.Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in accepted and all(each.kind is not each.VAR_KEYWORD for each in accepted.values()):
            raise PredError(f"{owner} has no parameter {name!r}; it takes {', '.join(accepted) or 'none'}")
    return {name: accepted[name].annotation if name in accepted else Any for name in given}


@cache
def _options(annotation: Any) -> tuple[Any, ...]:
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return tuple(option for option in options if option is not NoneType)


def _is(value: Any, wanted: type) -> bool:
    if wanted not in (float, int):
        return isinstance(value, wanted)
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    if isinstance(value, Integral):
        return wanted is int or int(value).bit_length() < 1024
    return math.isfinite(value) and (wanted is float or float(value).is_integer())


def _read(name: str, text: str) -> Any:
    """The value that the text spells, or else the text."""
    if (unit := _UNITS.get(name.rpartition("_")[2])) and not text.startswith("["):
        try:
            return parse_quantity(text, unit)
        except PredError as error:
            raise PredError(f"{name}: {error}") from None
    for parse in (int, lambda text: int(text, 0), float, json.loads):
        try:
            return parse(text.lower())
        except (ValueError, RecursionError):
            continue
    return text
