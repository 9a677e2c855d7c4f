"""A picture of a recording before and after a filter."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..atomic import atomic
from ..measure.spectrum import spectrogram
from ..signal import Signal

_RANGE_DB = 70


def plot_change(before: Signal, after: Signal, path: Path) -> None:
    """Write a PNG of both spectrograms on one scale, and of both mean spectra."""
    cells = {"Before": spectrogram(before, 256, 600), "After": spectrogram(after, 256, 600)}
    peak = cells["Before"].max() or 1.0

    def decibels(powers: np.ndarray) -> np.ndarray:
        return 10 * np.log10(powers / peak + 1e-12)

    figure = Figure((13, 4.5), layout="constrained")
    *panels, spectra = figure.subplots(1, 3, sharey=True)
    edge_khz = before.sample_rate / 2e3
    extent = (before.start_s, before.start_s + before.duration_s, -edge_khz, edge_khz)
    for panel, (name, powers) in zip(panels, cells.items(), strict=True):
        image = panel.imshow(decibels(powers.T), origin="lower", aspect="auto", extent=extent, vmin=-_RANGE_DB, vmax=0)
        panel.set(title=name, xlabel="Time (s)")
        spectra.plot(decibels(powers.mean(0)), np.linspace(-edge_khz, edge_khz, 256, endpoint=False), label=name)
    panels[0].set_ylabel("Offset (kHz)")
    spectra.set(title="Mean spectrum", xlabel="dB from the strongest cell")
    spectra.legend()
    figure.colorbar(image, ax=panels, label="dB from the strongest cell")
    with atomic(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
