"""What simple methods score on the benchmark's distribution, which shows that its tasks are neither free nor hopeless.

`ei` is answered from the carrier offset alone, and `pr` by a small network over plain statistics of the focused signal.
"""

import click
import numpy as np
import torch
from scipy import fft, ndimage
from tqdm import tqdm

from pred_data.corpus import get_task, seeded
from pred_data.tasks.ei import CARRIER_HZ, RATES
from pred_signals import focus
from pred_signals.scenes import Device, Receiver

STRONG_DB = 10


def draws(name, split, count):
    task = get_task(name)
    for index in tqdm(range(count), desc=f"{name} {split}", leave=False, disable=None):
        yield task.example(seeded("simple methods", name, split, index), split)


def accuracies(name, scores, labels, choices):
    """Of the best-scored label among all, and among each question's options; one flag for each question."""
    known = np.array(get_task(name).labels)
    offered = np.array([np.isin(known, each) for each in choices])
    return known[scores.argmax(1)] == labels, known[np.where(offered, scores, -np.inf).argmax(1)] == labels


def true_offset(example):
    truth = example.truth
    device = Device.numbered(get_task("ei").labels.index(truth["device"])).on_day(truth["day"])
    return (device.crystal_ppm - Receiver.numbered(truth["receiver"]).crystal_ppm) * CARRIER_HZ / 1e6


def measured_offset(example):
    """By the usual estimator for each waveform, which the rate names."""
    samples, rate = example.signal.samples, example.signal.sample_rate
    if rate == RATES["wifi-ag"]:  # the turn of the phase from a cyclic prefix to its copy
        turns = ndimage.uniform_filter1d(samples[64:] * samples[:-64].conj(), 16)
        return np.angle((turns * np.abs(turns) ** 2).sum()) / (2 * np.pi * 64) * rate
    size, (order, lines) = 4 * len(samples), (2, (-1e6, 1e6)) if rate == RATES["zigbee"] else (4, (0,))
    spectrum = np.abs(fft.fft(samples**order, size)) ** 2  # MSK's square and QAM's fourth power have lines
    offsets = np.arange(-60e3, 60e3, 50)
    return offsets[
        sum(spectrum[np.rint((line + order * offsets) * size / rate).astype(int)] for line in lines).argmax()
    ]


def carrier_offset(count):
    """Each device is the median of its offsets in training, and the nearest wins."""

    def table(split):
        known = (each for each in draws("ei", split, count) if each.truth["device"])
        usual = (each for each in known if len(each.signal) == 4096 and each.signal.sample_rate in RATES.values())
        rows = [((measured_offset(e), true_offset(e)), e.truth["device"], e.questions[-1].choices) for e in usual]
        offsets, labels, choices = zip(*rows, strict=True)
        return np.array(offsets), np.array(labels), choices

    (learned, devices, _), (offsets, labels, choices) = table("train"), table("test")
    centres = np.array([np.median(learned[devices == label], 0) for label in get_task("ei").labels])
    print(f"| `ei`, {count:,} draws | 16 devices | Five options |\n| --- | ---: | ---: |")
    for column, name in enumerate(("Offset measured from the samples", "True offset")):
        among_all, among_four = accuracies("ei", -np.abs(offsets[:, None] - centres)[..., column], labels, choices)
        print(f"| {name} | {among_all.mean():.1%} | {among_four.mean():.1%} |")
    print(f"\nThe measured offset's median error is {np.median(np.abs(np.diff(offsets))):.0f} Hz.\n")


def statistics(signal):
    """Spectra and quantiles of the amplitude and the frequency, on scales in hertz."""
    piece = focus(signal)[0]
    samples, rate = piece.samples, piece.sample_rate
    level = np.abs(samples)
    on = level[1:] > 0.5 * np.quantile(level, 0.98)
    turn = np.angle(samples[1:] * samples[:-1].conj()) * on
    shares = np.array([0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99])
    band = np.searchsorted(np.cumsum(total := np.abs(fft.fftshift(fft.fft(samples))) ** 2) / total.sum(), shares)
    swing = np.quantile(turn[on], shares)
    features = [np.log([rate, len(samples)]), np.quantile(level, shares), np.log((np.diff(band) + 1) / len(total))]
    features += [np.log((band[:5:-1] - band[:5] + 1) * rate / len(total)), np.log(np.diff(swing) * rate + 1)]
    bins = (3 * np.log2(np.maximum(fft.rfftfreq(4096, 1 / rate), 16) / 16)).astype(int)
    for trace in (level, turn, np.abs(turn)):
        spectrum, peaks = np.abs(fft.rfft(trace - trace.mean(), 4096)) ** 2, np.zeros(60)
        np.maximum.at(peaks, bins, spectrum / spectrum.mean())
        features.append(np.log(peaks + 0.1))
    return np.concatenate(features)


def protocols(count):
    """Fitted on two thirds of the strong draws, and scored on the rest."""
    strong = (each for each in draws("pr", "test", count) if each.truth["snr_db"] >= STRONG_DB)
    rows = [(statistics(each.signal), each.truth["protocol"], each.questions[-1].choices) for each in strong]
    features, labels, choices = zip(*rows, strict=True)
    known, cut = get_task("pr").labels, 2 * len(rows) // 3
    inputs, targets = torch.tensor(np.array(features)).float(), torch.tensor([known.index(each) for each in labels])
    inputs = (inputs - inputs[:cut].mean(0)) / (inputs[:cut].std(0) + 0.01)
    torch.manual_seed(0)
    layers = torch.nn.Linear(inputs.shape[1], 128), torch.nn.ReLU(), torch.nn.Linear(128, len(known))
    network = torch.nn.Sequential(torch.nn.Dropout(0.1), *layers)
    optimizer = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.1)
    for batch in torch.randint(cut, (3000, 128)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
        optimizer.step()
    labels = np.array(labels[cut:])
    among_all, among_four = accuracies("pr", network.eval()(inputs[cut:]).detach().numpy(), labels, choices[cut:])
    print(f"| `pr` from {STRONG_DB} dB, {len(labels):,} draws | 16 protocols | Five options |\n| --- | ---: | ---: |")
    print(f"| All | {among_all.mean():.1%} | {among_four.mean():.1%} |")
    for name in sorted(known, key=lambda name: among_all[labels == name].mean())[:4]:
        print(f"| `{name}` | {among_all[labels == name].mean():.1%} | {among_four[labels == name].mean():.1%} |")


@click.command(help=__doc__)
@click.option("--ei", default=10_000, show_default=True, help="Draws of each split.")
@click.option("--pr", default=20_000, show_default=True, help="Draws, of which a quarter are strong.")
def main(ei, pr):
    torch.set_num_threads(1)
    if ei:
        carrier_offset(ei)
    if pr:
        protocols(pr)


if __name__ == "__main__":
    main()
