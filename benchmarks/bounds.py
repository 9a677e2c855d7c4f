"""Upper bounds on any model's accuracy in `spe` and in the kind of `ssd`, by SNR.

Each is the score of the Bayes answer over the task's own waveforms, drawn as the benchmark draws them. The receiver is
a genie: it meets only white noise of known power, with no fault of channel or hardware, and it is told some unknowns.
That can only help it, so no model does better; how near one can come, the bound does not say.

- `spe`: told the SNR, and a list of pulse codes, each with a carrier frequency, that holds the true pair. For the
  period, the count and the delay it is told the width. For the width it is told the period and the count.
- `ssd`: told any communication signal, which it subtracts, and the whole pulse train that may be there. It searches
  the train's start, and a list of carrier frequencies that holds the true one.
"""

import math
from functools import cache, partial

import click
import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from scipy import fft, ndimage
from tqdm import tqdm

from pred_data.corpus import seeded
from pred_data.tasks import airwaves
from pred_data.tasks.trains import MAX_DUTY, QUANTITIES, TOLERANCE_S, Trains
from pred_signals.dsp import from_db, power, shift, white_noise
from pred_signals.hooks import waveforms

LENGTH = 4096
SPE_SNRS_DB = range(-20, 22, 2)
SSD_SNRS_DB = range(-10, 20, 5)  # the lower edges
CLEAR_DB = -8  # from here the list of `spe` holds only the truth
SURE_DB = -2  # from here `spe` is counted as right, unsearched
SURE_ENERGY = 60  # and likewise a radar of this much in `ssd`
CODES = 60  # pulse codes in the pool from which each train takes one
CARRIERS = 256


def log_likelihood(correlation, amplitude, energy):
    """Of a waveform of `energy` samples and unknown phase over noise: ln I₀(2a|c|) - a²·energy, to within 0.1."""
    root = np.sqrt(1 + np.float32(4 * amplitude**2) * power(correlation))
    return root - 0.5 * np.log(root) - np.asarray(1 + amplitude**2 * energy, np.float32)


@cache
def pulses_of(code):
    """One code's pulse at every width, as rows."""
    rows = np.zeros((361, 360), np.complex64)
    for width in range(20, 361):
        rng = seeded("bounds", "code", code)
        rows[width, :width] = waveforms["radar"](rng, 1.0, width, pulse_width_s=width, period_s=width, delay_s=0)[0]
    return rows


def values_of(trains, quantity):
    return np.arange(trains.limits[quantity][0], trains.limits[quantity][1] + 1)


@cache
def count_weights(sample_rate):
    """The task draws the counts about equally often, and then any train that fits."""
    trains = Trains.usual(sample_rate)
    width, period, delay = np.ix_(*(values_of(trains, quantity)[::7] for quantity in ("width", "period", "delay")))
    return {
        count: 1 / np.mean((width <= MAX_DUTY * period) & (delay + (count - 1) * period + width <= LENGTH))
        for count in values_of(trains, "count")
    }


def timing_posteriors(trains, samples, pulse, amplitude):
    """The logarithms of those of each period, count and delay, indexed by the value and not normalised."""
    matched = fft.ifft(fft.fft(samples, 3 * LENGTH) * fft.fft(pulse, 3 * LENGTH).conj())
    periods, delays = values_of(trains, "period"), values_of(trains, "delay")
    periods = periods[len(pulse) <= MAX_DUTY * periods]
    total, logs = np.tile(matched[delays], (len(periods), 1)), {}
    for count, weight in count_weights(trains.sample_rate).items():
        room = LENGTH - len(pulse) - (count - 1) * periods
        total = total[: np.count_nonzero(room >= delays[0])]
        strides = ((count - 1) * matched.itemsize, matched.itemsize)
        total += as_strided(matched[delays[0] + (count - 1) * periods[0] :], total.shape, strides)
        logs[count] = log_likelihood(total, amplitude, count * len(pulse) - math.log(weight) / amplitude**2)
        logs[count][delays > room[: len(total), None]] = -np.inf
    top = max(each.max(initial=-np.inf) for each in logs.values())
    posteriors = {quantity: np.zeros(LENGTH) for quantity in ("period", "count", "delay")}
    for count, each in logs.items():
        chances = np.exp(np.maximum(each - top, -60))
        posteriors["period"][periods[: len(each)]] += chances.sum(1)
        posteriors["delay"][delays] += chances.sum(0)
        posteriors["count"][count] = chances.sum()
    return {quantity: np.log(each + 1e-300) + top for quantity, each in posteriors.items()}


def width_posterior(trains, samples, pulses, amplitude, period, count):
    widths, delays = values_of(trains, "width"), values_of(trains, "delay")
    widths = widths[widths <= MAX_DUTY * period]
    padded, reach = np.pad(samples, (0, LENGTH)), delays[-1] + widths[-1]
    fold = sum(padded[index * period :][:reach] for index in range(count))
    matched = pulses[widths, : widths[-1]].conj() @ sliding_window_view(fold, widths[-1])[delays].T
    logs = log_likelihood(matched, amplitude, count * widths[:, None])
    logs[delays + (count - 1) * period + widths[:, None] > LENGTH] = -np.inf
    chances = np.bincount(widths, np.exp(np.maximum(logs - logs.max(), -60)).sum(1), LENGTH)
    return np.log(chances + 1e-300) + logs.max()


def spe_item(rng, snr_db, listed):
    """Whether the open answer is right for each quantity, and then the five-option answer.

    The first row is with the true code and carrier alone, and the second with a list of `listed` pairs.
    """
    trains, subject = Trains.usual(float(rng.choice([10e6, 12e6]))), str(rng.choice(QUANTITIES))
    options = trains.options(rng, subject)
    train = trains.draw(rng, **{subject: options[0]})
    width, period, count, delay = (train[quantity] for quantity in QUANTITIES)
    codes, carriers = rng.integers(CODES, size=listed), rng.uniform(-0.15, 0.15, listed) * (rng.random(listed) < 0.7)
    amplitude, sent = from_db(snr_db / 2), np.zeros(LENGTH, np.complex64)
    sent[delay + period * np.arange(count)[:, None] + np.arange(width)] = pulses_of(int(codes[0]))[width, :width]
    samples = white_noise(rng, LENGTH) + amplitude * shift(sent, carriers[0], rng.random())

    def search(code, carrier):
        tuned, pulses = shift(samples, -carrier), pulses_of(int(code))
        logs = timing_posteriors(trains, tuned, pulses[width, :width], amplitude)
        logs["width"] = width_posterior(trains, tuned, pulses, amplitude, period, count)
        return [logs[quantity] for quantity in QUANTITIES]

    logs = np.array([*map(search, codes[: 1 if snr_db >= CLEAR_DB else None], carriers)])
    return [verdicts(trains, train, subject, options, some) for some in (logs[:1], logs)]


def verdicts(trains, train, subject, options, logs):
    posteriors = dict(zip(QUANTITIES, np.exp(logs - logs.max((0, 2), keepdims=True)).sum(0), strict=True))

    def is_right(quantity):
        tolerance = 0 if quantity == "count" else round(TOLERANCE_S * trains.sample_rate)
        return (
            abs(ndimage.uniform_filter1d(posteriors[quantity], 2 * tolerance + 1).argmax() - train[quantity])
            <= tolerance
        )

    # The options are equally likely, so the prior's own slope must come out of the posterior.
    chances = posteriors[subject][options] / prior(trains.sample_rate, subject)[options]
    return [*map(is_right, QUANTITIES), chances.argmax() == 0]


@cache
def prior(sample_rate, quantity):
    """What the searches assume of a quantity before they see the samples."""
    trains = Trains.usual(sample_rate)
    values = values_of(trains, quantity)
    grid = {each: values if each == quantity else values_of(trains, each)[::9] for each in ("width", "period", "delay")}
    width, period, delay = np.ix_(*grid.values())
    weights = count_weights(sample_rate)
    if quantity == "count":
        return np.ones(LENGTH)
    chances = sum(
        weight * ((width <= MAX_DUTY * period) & (delay + (count - 1) * period + width <= LENGTH))
        for count, weight in weights.items()
    )
    others = tuple(axis for axis, each in enumerate(grid) if each != quantity)
    return np.bincount(values, chances.sum(others), LENGTH) + 1e-9


def ssd_item(rng, snr_db):
    """The share of right answers for one train, in a scene with it and in one without."""
    with_communication = rng.random() < 0.5
    while True:
        span = int(LENGTH * rng.uniform(0.1, 0.9))
        train, bandwidth = airwaves.pulse_train(rng, span)
        if with_communication or np.ptp(np.flatnonzero(train)) >= 0.1 * LENGTH:
            break
    amplitude, energy = from_db((snr_db + with_communication * rng.uniform(-3, 3)) / 2), float(power(train).sum())
    if amplitude**2 * energy > SURE_ENERGY:
        return 1.0
    reach = int(max(0.04, 0.45 - bandwidth / 2) * LENGTH)
    carriers = rng.integers(-reach, reach + 1, CARRIERS)
    filters = sliding_window_view(np.tile(fft.fft(train, LENGTH).conj(), 2), LENGTH)[-carriers % LENGTH]
    radar = np.zeros(LENGTH, np.complex64)
    radar[rng.integers(LENGTH - span + 1) :][:span] = amplitude * shift(train, carriers[0] / LENGTH, rng.random())

    def is_heard(samples):
        logs = log_likelihood(fft.ifft(filters * fft.fft(samples))[:, : LENGTH - span + 1], amplitude, energy)
        return math.log(np.exp(np.maximum(logs - logs.max(), -60)).mean()) + logs.max() > 0

    return (int(is_heard(radar + white_noise(rng, LENGTH))) + int(not is_heard(white_noise(rng, LENGTH)))) / 2


def scores(name, item, snr_db, count, spread_db=0):
    rng = seeded("bounds", name, str(snr_db))
    return np.array(
        [item(rng, snr_db + spread_db * rng.random()) for _ in tqdm(range(count), leave=False, disable=None)]
    )


def overall(strata, levels):
    """The mean over equally frequent SNRs, of which those not searched count as right, with its 95% interval."""
    mean = 1 - sum(1 - each.mean() for each in strata) / levels
    return f"{mean:.1%} ± {196 * math.sqrt(sum(each.var() / len(each) for each in strata)) / levels:.1f}"


@click.command(help=__doc__)
@click.option("--spe", default=60, show_default=True, help="Trains at each SNR.")
@click.option("--listed", default=8, show_default=True, help="Pairs of a code and a carrier in the list of spe.")
@click.option("--ssd", default=600, show_default=True, help="Trains in each range of SNR.")
def main(spe, listed, ssd):
    if spe:
        item = partial(spe_item, listed=listed)
        both = {snr: scores("spe", item, snr, spe) for snr in SPE_SNRS_DB if snr < SURE_DB}
        print("| `spe`, SNR | Width | Period | Count | Delay | Open | Five options |\n| ---: |" + " ---: |" * 6)
        for snr, each in both.items():
            right = each[:, 1]
            shares = [*right[:, :4].mean(0), right[:, :4].mean(), right[:, 4].mean()]
            print(f"| {snr} dB | {' | '.join(f'{share:.0%}' for share in shares)} |")
        for row, size in ((1, listed), (0, 1)):
            opened = overall([each[:, row, :4].mean(1) for each in both.values()], len(SPE_SNRS_DB))
            chosen = overall([each[:, row, 4] for each in both.values()], len(SPE_SNRS_DB))
            print(f"| All, with a list of {size} and 100% from {SURE_DB} dB | | | | | {opened} | {chosen} |")
        print()
    if ssd:
        strata = {snr: scores("ssd", ssd_item, snr, ssd, SSD_SNRS_DB.step) for snr in SSD_SNRS_DB}
        print("| `ssd`, SNR | Kind |\n| ---: | ---: |")
        for snr, right in strata.items():
            print(f"| {snr} to {snr + SSD_SNRS_DB.step} dB | {right.mean():.1%} |")
        print(f"| All | {overall(strata.values(), len(strata))} |")


if __name__ == "__main__":
    main()
