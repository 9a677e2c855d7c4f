"""Scenes written as TOML: `Scene`'s fields, then an `[[emitter]]` table of `Emitter`'s fields for each source."""

import inspect
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..errors import PredError
from ..parameters import from_text
from ..simulation import keywords
from .emitter import Emitter
from .scene import Scene

MAX_BYTES = 4 << 20

T = TypeVar("T")


def read_scene(path: str | os.PathLike[str], **overrides: Any) -> Scene:
    """The scene in a file. `overrides` replace its top-level values."""
    if not Path(path).is_file():
        raise PredError(f"{path}: no such file")
    if Path(path).stat().st_size > MAX_BYTES:
        raise PredError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a scene's description")
    try:
        table = tomllib.loads(Path(path).read_text("utf-8-sig")) | overrides
    except (ValueError, RecursionError) as error:
        raise PredError(f"{path} is not TOML in UTF-8: {error}") from None
    try:
        tables = table.pop("emitter", [])
        if "emitters" in table or not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
            raise PredError("head each emitter with [[emitter]]")
        return _build(Scene, "a scene", table, emitters=[_emitter(index, each) for index, each in enumerate(tables)])
    except PredError as error:
        raise PredError(f"{path}: {error}") from None


def _emitter(index: int, table: dict[str, Any]) -> Emitter:
    try:
        if not isinstance(params := table.pop("params", {}), dict):
            raise PredError("params must be a table, such as { symbol_rate_hz = 50e3 }")
        if "kind" in table:
            params = from_text(table["kind"], keywords(str(table["kind"])), params)
        return _build(Emitter, "an emitter", table, params=params)
    except PredError as error:
        raise PredError(f"emitter {index}: {error}") from None


def _build(record: Callable[..., T], owner: str, table: dict[str, Any], **parts: Any) -> T:
    fields = {name: field for name, field in inspect.signature(record).parameters.items() if name != "emitters"}
    values = from_text(owner, fields, table)
    if missing := [name for name, field in fields.items() if field.default is field.empty and name not in values]:
        raise PredError(f"{owner} needs {' and '.join(missing)}")
    return record(**values, **parts)
