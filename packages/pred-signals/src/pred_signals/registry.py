"""Named things from plugins, found through the entry-point group `pred`."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Generic, NamedTuple, TypeVar

import pluggy

from .errors import PredError

T = TypeVar("T")

hookimpl = pluggy.HookimplMarker("pred")

# What PReD's other packages register, so that a user who lacks one can be told which.
SIBLINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "pred-data": {"commands": ("data",)},
    "pred-model": {"commands": ("ask",), "model_loaders": ("checkpoint", "transformers")},
    "pred-train": {"commands": ("train",)},
    "pred-eval": {
        "commands": ("eval",),
        "models": ("random", "blind", "classical"),
        "model_loaders": ("openai", "predictions"),
    },
    "pred-iq-encoder": {"encoders": ("iq", "segment", "pulses", "signatures", "fingerprint", "interference")},
    "pred-nano": {"models": ("nano",), "presets": ("nano",)},
    "pred-analyst": {"commands": ("analyze", "enroll", "serve"), "model_loaders": ("served",)},
}


class Entry(NamedTuple):
    plugin: str
    target: Any  # the thing itself, or "module:attribute" to import on first use


@cache
def plugin_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("pred")
    for point in entry_points(group="pred"):
        name = f"{point.dist.name if point.dist else 'unknown'} ({point.module})"
        try:
            manager.register(point.load(), name)
        except Exception as error:
            raise PredError(f"plugin {name} failed to load: {error!r}; repair or uninstall it") from error
    return manager


@cache
def entries(things: str) -> dict[str, Entry]:
    """What all plugins return from `register_<things>`, by name."""
    found: dict[str, Entry] = {}
    hook = getattr(plugin_manager().hook, f"register_{things}", None)
    for implementation in hook.get_hookimpls() if hook else ():
        plugin = implementation.plugin_name
        try:
            offered = dict(implementation.function())
        except Exception as error:
            raise PredError(
                f"plugin {plugin} failed in register_{things}: {error!r}; repair or uninstall it"
            ) from error
        for name, target in offered.items():
            if name in found:
                raise PredError(f"{found[name].plugin} and {plugin} both register {name!r} in {things}; uninstall one")
            found[name] = Entry(plugin, target)
    return found


class Registry(Generic[T]):
    """The hook `register_<things>`, which returns `{name: thing}` or, to stay lazy, `{name: "module:attribute"}`."""

    def __init__(self, things: str) -> None:
        self.things = things

    def __iter__(self) -> Iterator[str]:
        return iter(entries(self.things))

    def __contains__(self, name: object) -> bool:
        return name in entries(self.things)

    def refuse_uninstalled(self, name: str) -> None:
        """If the name belongs to one of PReD's packages that is missing, say which."""
        for package, offered in SIBLINGS.items():
            if name in offered.get(self.things, ()) and name not in self:
                thing = self.things.removesuffix("s").replace("_", " ")
                raise PredError(
                    f"the {thing} {name!r} is not installed; install {package} "
                    "from PReD's repository or wheels, as its docs/installing.md shows"
                )

    def __getitem__(self, name: str) -> T:
        if name not in self:
            self.refuse_uninstalled(name)
            raise PredError(f"{name!r} is not among the installed {self.things}: {', '.join(self) or 'none'}")
        plugin, target = entries(self.things)[name]
        try:
            return pkgutil.resolve_name(target) if isinstance(target, str) else target
        except Exception as error:
            raise PredError(f"plugin {plugin} failed to load {name!r}: {error!r}; repair or uninstall it") from error
