"""The commands of pred-signals. A command's module imports what is slow inside its function."""

from ..registry import hookimpl


@hookimpl
def register_commands() -> dict[str, str]:
    return {name: f"{__name__}.{name}:{name}" for name in ("info", "render", "simulate", "mitigate", "plugins")}
