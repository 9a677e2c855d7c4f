"""Time the four 384 px views beside matplotlib, which draws the same plots with axes into arrays of the same size."""

import time
from itertools import cycle

import numpy as np
from matplotlib import mlab
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import pred_signals
from pred_signals.views import PAPER_VIEWS

SIZE = 384


def ours(signal):
    return [pred_signals.render(signal, view, SIZE) for view in PAPER_VIEWS]


def plot_data(signal):
    """For each view: its axis titles, and its lines or its image."""
    samples, rate = signal.samples, signal.sample_rate
    micros = np.arange(len(samples)) / rate * 1e6
    length = min(len(samples), 2048)
    density, frequency = mlab.psd(samples, length, rate / 1e3, noverlap=length // 2)
    bins = min(2 ** round(np.log2(len(samples)) / 2 + 1), 256)
    cells = 10 * np.log10(mlab.specgram(samples, bins, noverlap=bins // 2)[0])
    return [
        ("I", "Q", ".", [(samples.real, samples.imag)]),
        ("frequency (kHz)", "power (dB)", "-", [(frequency, 10 * np.log10(density))]),
        ("time (us)", "frequency (kHz)", (0, micros[-1], -rate / 2e3, rate / 2e3), cells),
        ("time (us)", "I, Q", "-", [(micros, samples.real), (micros, samples.imag)]),
    ]


def new_axes(x_title, y_title, style, data):
    figure = Figure((SIZE / 100, SIZE / 100), dpi=100)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0.18, 0.14, 0.78, 0.82), xlabel=x_title, ylabel=y_title)
    if isinstance(style, tuple):
        axes.imshow(data, aspect="auto", origin="lower", extent=style, interpolation="nearest")
    else:
        for x, y in data:
            axes.plot(x, y, style, markersize=2, linewidth=0.7)
    return axes


def pixels(axes):
    axes.figure.canvas.draw()
    return np.asarray(axes.figure.canvas.buffer_rgba())[..., :3].copy()


def new_figures(signal):
    return [pixels(new_axes(*plot)) for plot in plot_data(signal)]


def reused_figures(first):
    kept = [new_axes(*plot) for plot in plot_data(first)]

    def draw(signal):
        for axes, (_, _, style, data) in zip(kept, plot_data(signal), strict=True):
            if axes.images:
                axes.images[0].set(data=data, extent=style, clim=(data.min(), data.max()))
                continue
            for line, points in zip(axes.lines, data, strict=True):
                line.set_data(*points)
            axes.relim()
            axes.autoscale_view()
        return [pixels(axes) for axes in kept]

    return draw


def milliseconds(draw, signals, seconds=3.0):
    """The median time for one signal."""
    draw(signals[0])
    times = []
    for signal in cycle(signals):
        start = time.perf_counter()
        draw(signal)
        times.append(time.perf_counter() - start)
        if sum(times) > seconds and len(times) >= len(signals):
            return 1e3 * np.median(times)


def main():
    print("| Samples | PReD | A figure each | Ratio | Reused figures | Ratio |\n" + "| ---: " * 6 + "|")
    for length in (128, 1024, 65536):
        kinds = ("QPSK", "GFSK", "OFDM", "OOK", "radar", "WBFM", "QAM16")
        signals = [
            pred_signals.simulate(kind, n_samples=length, sample_rate=0.7e6 * (seed + 1), snr_db=15, seed=seed)
            for seed, kind in enumerate(kinds)
        ]
        own, new, reused = (milliseconds(draw, signals) for draw in (ours, new_figures, reused_figures(signals[0])))
        print(
            f"| {length:,} | {own:.2f} ms | {new:.0f} ms | {new / own:.0f}× | {reused:.0f} ms | {reused / own:.0f}× |"
        )


if __name__ == "__main__":
    main()
