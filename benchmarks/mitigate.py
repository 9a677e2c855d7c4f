"""What `mitigate` wins against interferers it is told nothing about, what it costs clean signals, and its speed."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.signal import sawtooth

from pred_signals import Signal, load, save
from pred_signals.dsp import phasor, power, shift, unit_power, wander, white_noise
from pred_signals.filters.mitigating import mitigate
from pred_signals.hooks import waveforms
from pred_signals.impairments import add_noise, random_channel, random_receiver

CAPTURES = Path(__file__).parents[2] / "shared" / "captures"
RATE, N, SEEDS = 2.4e6, 65_536, 40


def tone(rng, n):
    return phasor(np.arange(n) * rng.uniform(-0.1, 0.1) + rng.random())


def drifting(rng, n):
    return tone(rng, n) * phasor(np.cumsum(wander(rng, n, 3)) * 1e-4)


def switched(rng, n):
    return tone(rng, n) * (np.abs(np.arange(n) / n - rng.random()) < rng.uniform(0.1, 0.3))


def pulses(rng, n):
    """Noise or a carrier, 1 to 1,000 samples long, at regular or random times."""
    width = int(rng.choice([1, 4, 10, 50, 100, 250, 1000]))
    slots = np.arange(n // width + 1) % 20 == rng.integers(20)
    on = np.repeat(slots if rng.random() < 0.5 else rng.permutation(slots), width)[:n]
    return on * (white_noise(rng, n) if rng.random() < 0.5 else tone(rng, n))


def sweep(rng, n):
    """Up, down, back and forth, or on a sine."""
    turn = 2 * np.pi * (np.arange(n) / rng.uniform(8000, 12_000) + rng.random())
    shapes = sawtooth(turn), -sawtooth(turn), sawtooth(turn / 2, 0.5), np.sin(turn / 2)
    return phasor(np.cumsum(0.35 * shapes[rng.integers(4)]))


def hopping(rng, n):
    dwell = rng.integers(500, 4000)
    return phasor(np.cumsum(np.repeat(rng.uniform(-0.35, 0.35, n // dwell + 1), dwell)[:n]))


def narrowband(rng, n):
    return shift(waveforms["QPSK"](rng, 1, n, symbol_rate_hz=0.008, pulse="rrc")[0], rng.uniform(-0.02, 0.02))


CASES = {
    "Tone": [tone],
    "Pulses of 5% duty": [pulses],
    "Sweep over 70% of the band": [sweep],
    "Drifting tone": [drifting],
    "Tone in part of the file": [switched],
    "Hopping tone": [hopping],
    "Narrow QPSK": [narrowband],
    "Three tones": [tone] * 3,
    "Tone and pulses": [tone, pulses],
    "Tone and sweep": [tone, sweep],
    "Sweep and pulses": [sweep, pulses],
}


def sinr_db(samples, wanted):
    samples, wanted = samples.astype(complex), wanted.astype(complex)
    fitted = wanted * np.vdot(wanted, samples) / np.vdot(wanted, wanted)
    return 10 * np.log10(power(fitted).sum() / power(samples - fitted).sum())


def scene(seed, interferers, n=N):
    rng = np.random.default_rng([seed, 4])
    wanted = waveforms["QPSK"](rng, 1, n, symbol_rate_hz=1 / rng.uniform(2, 16))[0]
    return add_noise(rng, wanted, 20) + sum(10 * unit_power(make(rng, n)) for make in interferers), wanted


def gain_db(samples, wanted):
    return sinr_db(mitigate(Signal(samples, RATE)).signal.samples, wanted) - sinr_db(samples, wanted)


def table(*rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    print("\n".join(lines), end="\n\n", flush=True)


def spread(gains):
    return *(f"{gain:.1f}" for gain in np.quantile(gains, [0, 0.1, 0.5])), f"{sum(g > 20 for g in gains)}/{len(gains)}"


def changed(signals):
    flags = [bool(mitigate(Signal(samples, RATE)).actions) for samples in signals]
    return f"{sum(flags)}/{len(flags)}"


def simulated(name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    rate = getattr(waveforms[name], "min_rate_hz", RATE) * rng.uniform(1, 4)
    samples, truth = waveforms[name](rng, rate, 32_768)
    samples = shift(random_channel(rng, samples, truth["bandwidth_hz"] / rate), rng.uniform(-0.1, 0.1))
    return random_receiver(rng, samples, rng.uniform(5, 40))


def crops(captures, rng):
    for samples in captures:
        for start in rng.integers(len(samples) // 2, size=20):
            yield shift(samples[start : start + rng.integers(3000, 130_000)], rng.uniform(-0.2, 0.2))


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run(
        [shutil.which("pred", path=Path(sys.executable).parent), *arguments], check=True, capture_output=True
    )
    return time.perf_counter() - start


def speed(interferers, folder):
    samples, _ = scene(0, interferers, 5 * int(RATE))
    start = time.perf_counter()
    for _ in mitigate(Signal(samples, RATE)).signal.blocks():
        pass
    rates = [len(samples) / (time.perf_counter() - start)]
    for length in (len(samples) // 5, len(samples)):
        save(Signal(samples[:length], RATE), folder / "in.cf32")
        rates.append(length / seconds("mitigate", folder / "in.cf32", "--rate", "2.4M", "--out", folder / "out.cf32"))
    return [f"{rate / 1e6:.1f}" for rate in rates]


def main():
    columns = "Least gain (dB)", "10th percentile", "Median", "Over 20 dB"
    rows = [(name, *spread([gain_db(*scene(seed, case)) for seed in range(SEEDS)])) for name, case in CASES.items()]
    table(("On QPSK", *columns), *rows)
    clean = [("Every waveform of the simulator", changed(simulated(w, seed) for w in waveforms for seed in range(20)))]
    if CAPTURES.is_dir():
        index = json.loads((CAPTURES / "index.json").read_text())
        captures = [load(CAPTURES / e["file"], e["sample_rate"]).samples for e in index if e["clean"]]
        rng, heads = np.random.default_rng(0), [unit_power(samples[:131_072]) for samples in captures] * 3
        rows = [
            (name, *spread([gain_db(head + 10 * unit_power(make(rng, len(head))), head) for head in heads]))
            for name, (make,) in list(CASES.items())[:3]
        ]
        table(("On public recordings", *columns), *rows)
        clean += [("Public recordings", changed(captures)), ("Their crops, off centre", changed(crops(captures, rng)))]
    table(("Clean input", "Changed at all"), *clean)
    with tempfile.TemporaryDirectory() as folder:
        cases = {"Clean": []} | dict(list(CASES.items())[:3])
        rows = [(name, *speed(case, Path(folder))) for name, case in cases.items()]
    table(("MS/s", "Python, 5 s", "Command, 1 s", "Command, 5 s"), *rows)


if __name__ == "__main__":
    main()
