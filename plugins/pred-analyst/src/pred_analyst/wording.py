"""An analysis in words, for the terminal and the report."""

from collections.abc import Iterable
from typing import Any

from pred_signals import Span
from pred_signals.commands.failures import printable
from pred_signals.files.quantities import rounded, spell

from .detection.floor import Spur
from .findings import Analysis

COLUMNS = ("#", "Start", "Length", "Bursts", "Frequency", "Width", "SNR", "Kind", "Modulation", "Protocol")
_MOST_ROWS, _MOST_LISTED = 20, 6


def heading(analysis: Analysis) -> str:
    tuned = "" if analysis.center_frequency is None else f" around {spell(analysis.center_frequency, 'Hz')}"
    groups, bursts = len(analysis.groups), sum(len(group.bursts) for group in analysis.groups)
    found = f"{_counted(groups, 'signal')} in {_counted(bursts, 'burst')}" if groups else "no signal"
    return f"{rounded(analysis.span.duration_s, 's')} at {spell(analysis.sample_rate, 'S/s')}{tuned}: {found}"


def row(summary: dict[str, Any]) -> list[str]:
    """A group's cells under `COLUMNS`."""
    digits = 1 - len(str(int(summary["bandwidth_hz"] / 10)))  # a frequency is known to a small part of the width
    hertz = summary["offset_hz"] if summary["frequency_hz"] is None else summary["frequency_hz"]
    sign = "+" if summary["frequency_hz"] is None and round(hertz, digits) > 0 else ""
    return [
        str(summary["group"]),
        rounded(summary["start_s"], "s"),
        rounded(summary["duration_s"], "s", 3),
        f"{summary['bursts']:,}",
        sign + spell(round(hertz, digits) + 0.0, "Hz"),
        rounded(summary["bandwidth_hz"], "Hz", 3),
        f"{round(summary['inband_snr_db'])} dB",
        *(_sure(summary, name, summary[name]) if summary[name] else "-" for name in ("kind", "modulation", "protocol")),
    ]


def details(summary: dict[str, Any]) -> list[str]:
    """The claims that have no column."""
    said = {}
    if summary["emitter"]:
        said["emitter"] = f"emitter {summary['emitter']}"
    if summary["symbol_rate_hz"]:
        said["symbol_rate_hz"] = f"symbol rate {rounded(summary['symbol_rate_hz'], 'Bd')}"
    if summary["deviation_hz"]:
        said["deviation_hz"] = f"deviation ±{rounded(summary['deviation_hz'], 'Hz', 2)}"
    if pulses := summary["pulses"]:
        every = f" every {rounded(pulses['period_s'], 's')}" if pulses["period_s"] else ""
        counted = _counted(pulses["count"], "pulse") if pulses["count"] else "pulses"
        said["pulses"] = f"{counted} of {rounded(pulses['pulse_width_s'], 's', 3)}{every}"
    if advice := summary["advice"]:
        said["advice"] = f"{' and '.join(advice['interference'])} interference, advice: {advice['action']}"
    return [_sure(summary, name, text) for name, text in said.items()]


def remarks(analysis: Analysis) -> list[str]:
    spurs = sorted(analysis.spurs, key=lambda spur: -spur.level_db)
    return [f"Left out, as steady tones: {listed(spurs)}."] * bool(spurs) + analysis.notes


def listed(things: Iterable[Spur | Span]) -> str:
    """The frequencies of the first few."""
    places = [rounded(thing.offset_hz, "Hz") for thing in things]
    more = f" and {len(places) - _MOST_LISTED} more" if len(places) > _MOST_LISTED else ""
    return f"{', '.join(places[:_MOST_LISTED])}{more} from the centre"


def table(name: str, analysis: Analysis) -> str:
    summaries = analysis.summaries()
    rows = [list(COLUMNS), *map(row, summaries[:_MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{name}, {heading(analysis)}"]
    for cells, summary in zip(rows, [None, *summaries], strict=False) if summaries else ():
        lines.append("  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip())
        if summary and (more := details(summary)):
            lines.append(" " * (widths[0] + 2) + "; ".join(more))
    if len(summaries) > _MOST_ROWS:
        lines.append(f"{len(summaries) - _MOST_ROWS:,} weaker ones are left out here; --json and --html have them.")
    return "\n".join(printable(line) for line in lines + remarks(analysis))


def stretch(span: Span) -> str:
    return (
        f"{rounded(span.duration_s, 's', 3)} from {rounded(span.start_s, 's')} on, "
        f"{rounded(span.bandwidth_hz, 'Hz', 3)} around {rounded(span.offset_hz, 'Hz')} from the centre"
    )


def _sure(summary: dict[str, Any], name: str, text: str) -> str:
    confidence = summary["confidences"][name]
    return text if confidence is None else f"{text} ({min(confidence, 0.99):.0%})"


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
