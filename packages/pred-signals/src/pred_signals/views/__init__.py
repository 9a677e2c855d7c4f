"""The built-in views: the paper's four, and its amplitude trace."""

from ..registry import hookimpl

PAPER_VIEWS = ("constellation", "fft", "stft", "iq")


@hookimpl
def register_views() -> dict[str, str]:
    return {name: f"{__name__}.plots:{name}" for name in (*PAPER_VIEWS, "envelope")}
