"""Results as text."""

from typing import Any


def table(results: dict[str, Any]) -> str:
    """The test split, and below it each extra split."""
    extras = (f"Extra split {split}\n{_blocks(tasks)}" for split, tasks in results["extra_splits"].items())
    return "\n\n".join([_blocks(results["tasks"]), *extras]).strip()


def _blocks(tasks: dict[str, Any]) -> str:
    """A block for each task and format: the figures over all, then by SNR."""
    lines = []
    for task, formats in tasks.items():
        for name, figures in formats.items():
            titles = ["count", "unable", "unparsed", *figures["metrics"]]
            lines.append(f"{task + ', ' + name:<16}" + "".join(f"  {title:>8}" for title in titles))
            bands = [(f"{band['from_db']} to {band['to_db']} dB", band) for band in figures["by_snr"]]
            for label, row in [("all", figures), *bands]:
                scores = ("-" if value is None else f"{value:.3f}" for value in row["metrics"].values())
                cells = [*(row[title] for title in titles[:3]), *scores]
                padded = (f"  {cell:>{max(8, len(title))}}" for cell, title in zip(cells, titles, strict=True))
                lines.append(f"  {label:<14}" + "".join(padded))
    return "\n".join(lines)
