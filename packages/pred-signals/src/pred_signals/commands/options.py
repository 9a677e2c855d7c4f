"""Options that many commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..errors import PredError
from ..files.quantities import parse_quantity

Command = Callable[..., Any]


class Quantity(click.ParamType):
    """A number as people spell it, in hertz or seconds. With a `unit`, one of the other kind is refused."""

    def __init__(self, name: str, unit: str | None = None, positive: bool = False) -> None:
        self.name, self.unit, self.positive = name, unit, positive

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            number = parse_quantity(value, self.unit) if isinstance(value, str) else float(value)
            if self.positive and number <= 0:
                raise PredError(f"{value!r} must be above zero")
        except PredError as error:
            raise PredError(f"{param.opts[0]}: {error}" if param else str(error)) from error
        return number


HERTZ, POSITIVE_HERTZ = Quantity("hz", "Hz"), Quantity("hz", "Hz", positive=True)
SECONDS, POSITIVE_SECONDS = Quantity("seconds", "s"), Quantity("seconds", "s", positive=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")

_READING: dict[str, tuple[str, dict[str, Any]]] = {
    "sample_rate": ("--rate", {"type": POSITIVE_HERTZ, "help": "Sample rate, such as 2.4M, if the file does not say."}),
    "center_frequency": ("--freq", {"type": HERTZ, "help": "Centre frequency, such as 433.92M."}),
    "format": ("--format", {"metavar": "NAME", "help": "cu8, cs8, cs16, cf32, ..., if the extension does not say."}),
    "start_s": ("--start", {"type": SECONDS, "default": 0.0, "help": "Begin this far in, such as 1.5 or 20ms."}),
    "duration_s": ("--duration", {"type": POSITIVE_SECONDS, "help": "Read at most this much."}),
    "swap_iq": ("--swap-iq", {"is_flag": True, "help": "Exchange I and Q, which mirrors the spectrum."}),
}


def recording_options(command: Command) -> Command:
    """Add the options that read a recording. The command gets them as `reading`, for `load(path, **reading)`."""

    @wraps(command)
    def gather(*arguments: Any, **options: Any) -> Any:
        reading = {name: options.pop(name) for name in _READING}
        return command(*arguments, reading=reading, **options)

    for name, (flag, settings) in reversed(_READING.items()):
        click.option(flag, name, **settings)(gather)
    return gather


def band_options(command: Command) -> Command:
    """Add `offset_hz` and `bandwidth_hz`, which point at one signal. Each is None when it is left out."""
    offset = click.option("--offset", "offset_hz", type=HERTZ, help="Look this far from the centre, such as -120k.")
    width = click.option("--bandwidth", "bandwidth_hz", type=POSITIVE_HERTZ, help="Look at a band this wide.")
    return offset(width(command))
