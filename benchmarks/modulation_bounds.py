"""An estimate of the most that any model can score in five-option `mr`, from two receivers that know the SNR.

- Spectrum: Bayes's answer from the periodogram alone, over simulated spectra of each class at every carrier. A signal
  far under the noise shows little else, so there it is near the best. It is no bound.
- Genie: told the class of a signal that has no constellation. Of the others it gets the matched filter's output, and
  a list of carriers that holds the true one. It is an upper bound, and a loose one at a low SNR.

The estimate takes the first below `GENIE_DB` and the second from there. Noise is white, and receivers are perfect.
"""

import math
from functools import cache

import click
import numpy as np
from bounds import overall, scores
from scipy import fft

from pred_data.corpus import seeded
from pred_data.tasks import airwaves
from pred_data.tasks.mr import RADIOML
from pred_signals.constellations import CONSTELLATIONS
from pred_signals.dsp import from_db, log_uniform, phasor, power, shift, unit_power, white_noise

LENGTH = 1024
SNRS_DB = range(-20, 20, 2)
GENIE_DB = -10
SURE_DB = 8  # from here an answer is counted as right, unsearched
SPECTRA = 200  # of each class
CARRIERS, PHASES = 16, 8
LINEAR = [name for name in RADIOML if name in CONSTELLATIONS]

_OFFSETS = fft.fftfreq(LENGTH)
_CENTRED, _ANYWHERE = np.exp(-0.5 * (_OFFSETS / 0.002) ** 2), np.abs(_OFFSETS) < 0.38
OFFSET_CHANCES = 0.35 * _CENTRED / _CENTRED.sum() + 0.65 * _ANYWHERE / _ANYWHERE.sum()  # about the task's


def sent(rng, modulation):
    """Through a channel, and within half a bin of the centre."""
    samples, bandwidth = airwaves.modulated(rng, modulation, LENGTH, usual=True)
    return airwaves.on_air(rng, samples, bandwidth, rng.uniform(-0.5, 0.5) / LENGTH)


@cache
def spectra():
    rng = seeded("bounds", "spectra")
    return power(fft.fft([[sent(rng, name) for _ in range(SPECTRA)] for name in RADIOML], norm="ortho"))


@cache
def whittle(snr_db):
    """The log-likelihood of a periodogram is its correlation with one of these filters, less that filter's cost."""
    levels = spectra() * np.float32(from_db(snr_db))
    return fft.rfft(levels / (1 + levels)).conj(), np.log1p(levels).sum(2, keepdims=True)


def won(evidence, true):
    """The chance that none of three other classes, drawn from all, is likelier than the true one."""
    others = len(RADIOML) - 1
    return math.comb(others - int((evidence > evidence[true]).sum()), 3) / math.comb(others, 3)


def spectrum_item(rng, snr_db):
    true, (filters, costs) = rng.integers(len(RADIOML)), whittle(snr_db)
    samples = from_db(snr_db / 2) * shift(sent(rng, RADIOML[true]), rng.choice(_OFFSETS, p=OFFSET_CHANCES))
    periodogram = power(fft.fft(samples + white_noise(rng, LENGTH), norm="ortho")).astype(np.float32)
    logs = fft.irfft(filters * fft.rfft(periodogram)) - costs
    return won(np.exp(np.maximum(logs - logs.max(), -60)).sum(1) @ OFFSET_CHANCES, true)


def genie_item(rng, snr_db):
    """The mean over a class with a constellation and those without, which are always right."""
    true, samples_per_symbol = rng.integers(len(LINEAR)), log_uniform(rng, 4, 12)
    count, amplitude = int(LENGTH / samples_per_symbol), (from_db(snr_db) * samples_per_symbol) ** 0.5
    shapes = [amplitude * unit_power(CONSTELLATIONS[name]) for name in LINEAR]
    turns = phasor(np.arange(CARRIERS)[:, None, None] * np.arange(count) / count + np.arange(PHASES)[:, None] / PHASES)
    symbols = rng.choice(shapes[true], count) * turns[rng.integers(CARRIERS), rng.integers(PHASES)]
    turned = (symbols + white_noise(rng, count)) * turns.conj()

    def evidence(points):
        logs = np.log(np.exp(-np.minimum(power(turned - points[:, None, None, None]), 60)).mean(0)).sum(2)
        return np.logaddexp.reduce(logs.ravel())

    return 1 - (1 - won(np.array([*map(evidence, shapes)]), true)) * len(LINEAR) / len(RADIOML)


@click.command(help=__doc__)
@click.option("--signals", default=100, show_default=True, help="At each SNR.")
def main(signals):
    items = {snr: spectrum_item if snr < GENIE_DB else genie_item for snr in SNRS_DB if snr < SURE_DB}
    strata = {snr: scores("mr", item, snr, signals) for snr, item in items.items()}
    print("| `mr`, SNR | Receiver | Five options |\n| ---: | --- | ---: |")
    for snr, right in strata.items():
        print(f"| {snr} dB | {'Spectrum' if snr < GENIE_DB else 'Genie'} | {right.mean():.0%} |")
    print(f"| All, with 100% from {SURE_DB} dB | | {overall(strata.values(), len(SNRS_DB))} |")


if __name__ == "__main__":
    main()
