"""A preset as a TOML file and the command's options change it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from pred_data.general import Generated, Published
from pred_signals import PredError

from .recipe import SIGNALS, Preset, Stage

T = TypeVar("T", bound=Preset | Stage | Generated | Published)

ALL = "all"  # the table of `stages` that changes every stage


def from_file(preset: Preset, path: Path) -> Preset:
    """Its keys are the fields of `Preset`; `stages` and `general` have a table for each name."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise PredError(f"{path} cannot be read as UTF-8 TOML: {error}") from error
    try:
        return _overridden(preset, table, path.resolve().parent)
    except PredError as error:
        raise PredError(f"{path}: {error}") from error


def with_stages(preset: Preset, **changes: Any) -> Preset:
    return replace(preset, stages=tuple(replace(stage, **changes) for stage in preset.stages))


def only(preset: Preset, chosen: Sequence[str]) -> Preset:
    """The stages with these names or numbers, in the preset's order."""
    names = [stage.name for stage in preset.stages]
    known = {str(number): name for number, name in enumerate(names, 1)} | dict(zip(names, names, strict=True))
    if unknown := [each for each in chosen if each not in known]:
        raise PredError(f"there is no stage {unknown[0]!r}; give 1 to {len(names)}, or {', '.join(names)}")
    return replace(preset, stages=tuple(stage for stage in preset.stages if stage.name in map(known.get, chosen)))


def without_replay(preset: Preset) -> Preset:
    """The paper's ablation: the stage of signals takes nothing else."""
    stages = tuple(replace(stage, replay={}) if stage.data == SIGNALS else stage for stage in preset.stages)
    return replace(preset, stages=stages)


def with_encoders(preset: Preset, names: Sequence[str]) -> Preset:
    """They learn in the first stage that takes signals."""
    added = tuple(name for name in dict.fromkeys(names) if name not in preset.encoders)
    first = next((stage for stage in preset.stages if stage.data == SIGNALS), None)
    stages = tuple(replace(each, encoders=each.encoders + added) if each is first else each for each in preset.stages)
    return replace(preset, encoders={**preset.encoders, **{name: {} for name in added}}, stages=stages)


def under(preset: Preset, root: Path) -> Preset:
    """The public sets' relative paths start at `root`."""
    general = {name: each.under(root) if isinstance(each, Published) else each for name, each in preset.general.items()}
    return replace(preset, general=general)


def _overridden(preset: Preset, table: dict[str, Any], folder: Path) -> Preset:
    by_stage, by_set = _tables(table.pop("stages", {}), "stages"), _tables(table.pop("general", {}), "general")
    names = [stage.name for stage in preset.stages]
    if unknown := by_stage.keys() - {ALL, *names}:
        raise PredError(f"there is no stage {min(unknown)!r}; name {ALL}, or {', '.join(names)}")
    if "corpus" in table:
        raise PredError("give the corpus with --data")
    stages = tuple(
        _changed(_changed(stage, by_stage.get(ALL, {}), f"stages.{ALL}."), by_stage.get(name, {}), f"stages.{name}.")
        for name, stage in zip(names, preset.stages, strict=True)
    )
    general = dict(preset.general)
    for name, changes in by_set.items():
        paths = {
            key: str(folder / Path(str(changes[key])).expanduser())
            for key in changes.keys() & {"annotations", "images"}
        }
        old = general.get(name)
        if old is None or (paths and isinstance(old, Generated)):
            if len(paths) < 2:
                raise PredError(f"general.{name} needs both `annotations` and `images`")
            old = Published("", "")
        general[name] = _changed(old, changes | paths, f"general.{name}.")
    encoders = dict(preset.encoders)
    for name, settings in _tables(table.pop("encoders", {}), "encoders").items():
        encoders[name] = _part(encoders.get(name, {}), settings)
    if isinstance(table.get("decoder"), dict):
        table["decoder"] = _part(preset.decoder, table["decoder"])
    return replace(_changed(preset, table, ""), stages=stages, general=general, encoders=encoders)


def _tables(value: Any, name: str) -> dict[str, dict[str, Any]]:
    if not isinstance(value, dict) or not all(isinstance(each, dict) for each in value.values()):
        raise PredError(f"write `{name}` as tables, such as [{name}.NAME]")
    return value


def _part(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Another pretrained model brings its own architecture."""
    kept = {key: value for key, value in old.items() if "pretrained" not in new or key == "layer"}
    return kept | dict(new)


def _changed(thing: T, changes: Mapping[str, Any], where: str) -> T:
    hints, values = get_type_hints(type(thing)), {}
    for key, value in changes.items():
        if key not in hints or key == "name":
            raise PredError(
                f"{where}{key} is not a setting; there are {', '.join(each for each in hints if each != 'name')}"
            )
        old = getattr(thing, key)
        if is_dataclass(old) and isinstance(value, dict):
            value = {field.name: getattr(old, field.name) for field in fields(old)} | value
        try:
            values[key] = TypeAdapter(hints[key]).validate_python(value, extra="forbid")
        except ValidationError as error:
            raise PredError(_cause(where + key, error)) from error
    return replace(thing, **values)


def _cause(setting: str, error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, [setting, *first['loc']]))}: {first['msg']}"
