"""Signals a second on one core: PReD beside TorchSig 2.2, then each of PReD's waveforms.

uv run --with torchsig==2.2.0 python benchmarks/simulator.py
"""

import os

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"))

import argparse
import itertools
import math
import time
import warnings
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from pred_signals import impairments, simulate
from pred_signals.dsp import shift
from pred_signals.hardware import reclock
from pred_signals.scenes import capture, random_scene
from pred_signals.simulation import default_length, default_rate, kinds

LENGTHS = (1024, 4096)
TORCHSIG_NAMES = {
    "BPSK": "bpsk",
    "QPSK": "qpsk",
    "8PSK": "8psk",
    "PAM4": "4ask",
    "QAM16": "16qam",
    "QAM64": "64qam",
    "GFSK": "2gfsk",
    "CPFSK": "2fsk",
    "WBFM": "fm",
    "AM-DSB": "am-dsb",
    "AM-SSB": "am-usb",
    "OOK": "ook",
    "4FSK": "4fsk",
    "OFDM": "ofdm-64",
}


def per_second(makers, seconds):
    """Calls a second of CPU time, over whole rounds of all makers, after one round of warming up."""
    for make in makers:
        make()
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        for make in makers:
            make()
        calls += len(makers)
    return calls / spent


def ours(kind, n_samples, **options):
    seeds = itertools.count()
    return lambda: simulate(kind, n_samples, snr_db=10, seed=next(seeds), **options).samples


def ours_at_level_2(kind, n_samples):
    """`simulate`, then PReD's nearest step for each one of TorchSig's level 2, with TorchSig's probabilities."""
    rng = np.random.default_rng(0)
    both_ends = [
        (0.75, partial(impairments.digitise, full_scale=4, bits=10)),
        (0.75, partial(reclock, ppm=5)),  # clock drift
        (0.75, partial(reclock, ppm=-5)),  # clock jitter
        (0.75, partial(impairments.roll_off, cutoff=0.45, order=8)),  # passband ripple
        (0.75, partial(impairments.phase_noise, rng, linewidth=1e-6)),
        (0.75, partial(impairments.drift, rng, frequency=1e-5, turns=2)),
        (1.0, partial(shift, frequency=0.01, phase_cycles=0.3)),  # phase offset
        (0.5, partial(impairments.compress, backoff_db=12)),  # intermodulation
        (0.75, partial(impairments.compress, backoff_db=8)),
    ]
    image = partial(impairments.imbalance, gain_db=0.3, skew_degrees=2)
    gain = partial(impairments.fade, rng, turns=2, depth=0.2)
    steps = [
        *both_ends,
        *[(0.25, image), (0.25, np.conj), (0.25, partial(impairments.echo, rng, spread=4, strength=0.3))],
        (1.0, partial(impairments.add_noise, rng, snr_db=10)),
        *[(1.0, lambda samples: 1j * samples.conj()), (1.0, np.gradient)],  # two augmentations
        *both_ends,
        *[(0.5, image), (0.25, gain), (0.25, gain)],  # a gain step and automatic gain control
    ]

    def make():
        samples = simulate(kind, n_samples, snr_db=math.inf, seed=rng).samples
        for probability, step in steps:
            samples = step(samples) if rng.random() < probability else samples
        return samples

    return make


def torchsig(kind, n_samples, chain):
    """One signal that fills the window, at PReD's usual 4 to 12 samples a symbol."""
    from torchsig.datasets.datasets import TorchSigIterableDataset
    from torchsig.utils.defaults import TorchSigDefaults

    metadata = TorchSigDefaults().default_dataset_metadata | {
        "num_iq_samples_dataset": n_samples,
        "signal_duration_in_samples_min": n_samples,
        "signal_duration_in_samples_max": n_samples,
        "fft_size": 64,
        "fft_stride": 64,
        "sample_rate": 1_000_000,
        "bandwidth_min": 83_333,
        "bandwidth_max": 250_000,
        "signal_center_freq_min": -1,
        "signal_center_freq_max": 1,
        "frequency_min": -500_000,
        "frequency_max": 499_999,
        "snr_db_min": 10,
        "snr_db_max": 10,
    }
    sending, receiving = chain()
    dataset = TorchSigIterableDataset(
        signal_generators=[TORCHSIG_NAMES[kind]],
        metadata=metadata,
        component_transforms=sending,
        transforms=receiving,
        seed=0,
    )
    return lambda: next(dataset).data


def level_2():
    from torchsig.transforms.impairments import Impairments

    level = Impairments(2)
    return [level.signal_transforms], [level.dataset_transforms]


def like_ours():
    """TorchSig's nearest step for each one of `impaired=True`, with PReD's probabilities."""
    from torchsig.transforms import transforms as t
    from torchsig.transforms.base_transforms import RandomApply

    sending = {t.NonlinearAmplifier: 0.1, t.CarrierPhaseNoise: 0.25, t.CarrierFrequencyDrift: 0.2}
    sending |= {t.Fading: 0.3, t.Shadowing: 0.2}
    receiving = {t.PassbandRipple: 0.3, t.Spurs: 0.15, t.IQImbalance: 0.3, t.Quantize: 0.25, t.ChannelSwap: 0.1}
    return ([RandomApply(step(), share) for step, share in steps.items()] for steps in (sending, receiving))


def side_by_side(seconds):
    impaired = partial(ours, impaired=True)
    rows = {
        "Each side's own: `impaired=True`, level 2": (impaired, level_2),
        "Both with PReD's steps": (impaired, like_ours),
        "Both with TorchSig's steps": (ours_at_level_2, level_2),
        "Noise only": (ours, lambda: ([], [])),
    }
    print(f"| Impairments | Samples | PReD, signals/s | TorchSig {version('torchsig')}, signals/s | Ratio |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for (name, (maker, chain)), n_samples in itertools.product(rows.items(), LENGTHS):
        own = per_second([maker(kind, n_samples) for kind in TORCHSIG_NAMES], seconds / 3)
        peer = per_second([torchsig(kind, n_samples, chain) for kind in TORCHSIG_NAMES], seconds)
        print(f"| {name} | {n_samples:,} | {own:,.0f} | {peer:,.0f} | {own / peer:.1f} |", flush=True)


def every_waveform(seconds):
    print("\n| Waveform, impaired | 1,024 samples, signals/s | 4,096 samples, signals/s | Default length, MS/s |")
    print("| --- | ---: | ---: | ---: |")
    for kind in kinds():
        default = default_length(kind, default_rate(kind))
        short, long, whole = (per_second([ours(kind, n, impaired=True)], seconds) for n in (*LENGTHS, default))
        print(f"| {kind} | {short:,.0f} | {long:,.0f} | {whole * default / 1e6:.1f} |", flush=True)


def devices_and_scenes(seconds):
    def heard():
        return capture("QPSK", 4096, device=1, channel=2, receiver=3).signal.samples

    def scene(seed):
        return sum(len(block) for block in random_scene(seed, duration_s=2).signal.blocks())

    print(f"\nA device through a channel and a receiver, 4,096 samples: {per_second([heard], seconds):,.0f} signals/s.")
    start = time.process_time()
    made = sum(map(scene, range(4)))
    print(f"Random scenes of five emitters at 2.4 MS/s: {made / (time.process_time() - start) / 1e6:.1f} MS/s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="CPU time for each of TorchSig's cells")
    seconds = parser.parse_args().seconds
    warnings.simplefilter("ignore")  # TorchSig warns of each signal that it trims
    if find_spec("torchsig"):
        side_by_side(seconds)
    else:
        print("TorchSig is not installed, so the comparison is left out; see --help.")
    every_waveform(seconds / 30)
    devices_and_scenes(seconds / 3)
