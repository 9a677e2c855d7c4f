"""Users' values, checked against the signature of the function that will take them."""

import inspect
import math
from collections.abc import Mapping
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from .errors import PredError

_POSITIVE = ("rate", "rate_hz", "width_hz", "sweep_hz", "width_s", "period_s", "duration_s", "index", "bt", "n_samples")
_WORDS = {float: "a finite number", int: "a whole number", bool: "true or false", str: "text", bytes: "bytes"}


def checked(owner: str, accepted: Mapping[str, inspect.Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, each of its parameter's type. None counts as left out."""
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    if (unknown := [name for name in given if name not in accepted]) and not open_ended:
        raise PredError(f"{owner} has no parameter {unknown[0]!r}; it takes {', '.join(accepted) or 'none'}")
    return {
        name: typed(name, value, accepted[name].annotation) if name in accepted else value
        for name, value in given.items()
        if value is not None
    }


def typed(name: str, value: Any, annotation: Any) -> Any:
    """The value, if it is of that type and in the range that its name implies. Only plain types are checked."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    wanted, *others = (option for option in options if option is not NoneType)
    if others or wanted not in _WORDS:
        return value
    if wanted in (float, int):
        fits = isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value))
        fits = fits and not isinstance(value, bool) and (wanted is float or value == int(value))
    else:
        fits = isinstance(value, wanted)
    if not fits:
        raise PredError(f"{name} must be {_WORDS[wanted]}, not {value!r}")
    if wanted in (float, int) and name.endswith(_POSITIVE) and value <= 0:
        raise PredError(f"{name} must be above 0, not {value}")
    return wanted(value)
