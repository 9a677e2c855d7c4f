"""How well galleries name unseen simulated devices and refuse strangers: `python benchmarks/enrolment.py`."""

import argparse
import json
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pred_data.corpus import seeded
from pred_data.tasks.ei import CARRIER_HZ, RATES
from pred_model.gallery import Capture, Gallery
from pred_signals import PredError, Signal, focus, load
from pred_signals.measure.fingerprint import Fingerprint, read_fingerprint
from pred_signals.measure.fingerprint.matching import STRANGER_ODDS, chances
from pred_signals.scenes import capture
from pred_signals.tuning import excerpt

DEVICES, CAPTURES = 8, 5
SETTING, REPORTED = 10_000, 20_000  # first device numbers; training's end at 2,000
ODDS = 2.0 ** np.arange(-5, 8)
TARGETS = np.array([0.9, 0.8])


@dataclass(frozen=True)
class Air:
    """What a capture may hold: waveforms with their rates, each drawn afresh."""

    rates: dict[str, float]
    carriers_hz: tuple[float, ...] = (CARRIER_HZ,)
    n_samples: int = 4096


MIXED = Air(RATES)
OTHERS = {
    **{kind: Air({kind: rate}) for kind, rate in RATES.items()},
    "The four, on 915 MHz or 2.44 GHz": Air(RATES, (915e6, CARRIER_HZ)),
    "ble": Air({"ble": 8e6}),
    "ism-fsk, 868 MHz": Air({"ism-fsk": 1e6}, (868e6,), 32768),
    "ism-ook, 434 MHz": Air({"ism-ook": 250e3}, (433.92e6,), 32768),
}
# Recordings that seem to hold one transmitter each, and further ones whose source and carrier suggest the same.
REAL = dict.fromkeys(("c10", "c11", "c14", "c15", "c25", "c26", "c27", "c29"), ())
REAL |= {"c02": ("c03", "c04", "c05", "c06", "c07", "c08", "c09"), "c16": ("c17",), "c18": ("c19",)}
seconds: list[float] = []


def hear(rng: np.random.Generator, air: Air, device: int, day: int, channel: int, receiver: int) -> Fingerprint:
    kind, carrier_hz = str(rng.choice(list(air.rates))), float(rng.choice(air.carriers_hz))
    place = {"device": device, "day": day, "channel": channel, "receiver": receiver, "center_frequency": carrier_hz}
    level = {"snr_db": rng.uniform(10, 30), "seed": int(rng.integers(1 << 62))}
    made = capture(kind, air.n_samples, sample_rate=air.rates[kind], **place, **level).signal
    recording = Signal(made.samples, made.sample_rate, carrier_hz)
    bursts, start = focus(recording), time.process_time()
    fingerprint = read_fingerprint(recording, bursts)
    seconds.append(time.process_time() - start)
    return fingerprint


def trial(air: Air, first: int) -> np.ndarray:
    """Chances at even odds of a stranger, shape (all marks or the offset alone, known or stranger, captures, devices).

    Each device is enrolled on one day, through one channel and receiver. Each later capture has others of all three.
    """
    rng = seeded("enrolment", first, *air.rates)
    gallery = [[hear(rng, air, first + n, first, first + n, first) for _ in range(CAPTURES)] for n in range(DEVICES)]
    senders = [first + n % DEVICES for n in range(DEVICES * CAPTURES)]
    senders += [first + DEVICES + n for n in range(DEVICES * CAPTURES)]
    later = [hear(rng, air, device, *rng.integers(100_000, 200_000, 3).tolist()) for device in senders]
    offsets = [replace(heard, marks={n: m for n, m in heard.marks.items() if n == "carrier"}) for heard in later]
    known = {str(number): own for number, own in enumerate(gallery)}
    found = [list(chances(heard, known, stranger_odds=1).values()) for heard in later + offsets]
    return np.reshape(found, (2, 2, -1, DEVICES))


def trials(air: Air, first: int, count: int) -> np.ndarray:
    return np.stack([trial(air, first + 100 * index) for index in range(count)], axis=1)


def shares(likely: np.ndarray, odds: float) -> np.ndarray:
    """For each gallery: named rightly, strangers unknown, named wrongly, and nearest is right."""
    known = likely.sum(axis=-1)
    is_named = likely.max(axis=-1) > (known + odds * (1 - known)) / 2
    is_nearest = likely[:, 0].argmax(axis=-1) == np.arange(likely.shape[2]) % DEVICES
    counted = [is_named[:, 0] & is_nearest, ~is_named[:, 1], is_named[:, 0] & ~is_nearest, is_nearest]
    return np.stack(counted).mean(axis=-1)


def best_odds(likely: np.ndarray) -> float:
    """Those with the fewest errors, each kind counted against what its target allows."""
    return float(min(ODDS, key=lambda odds: ((1 - shares(likely, odds)[:2].mean(axis=1)) / (1 - TARGETS)).sum()))


def row(name: str, likely: np.ndarray, offset_odds: float) -> str:
    marks, offset = shares(likely[0], STRANGER_ODDS), shares(likely[1], offset_odds)
    met = (marks[:2].T >= TARGETS).all(axis=1)
    cells = [f"{share:.1%}" for share in (*marks[:3].mean(axis=1), *offset[[0, 1, 3]].mean(axis=1))]
    return f"| {name} | {' | '.join(cells[:3])} | {met.sum()} of {len(met)} | {' | '.join(cells[3:])} |"


def real(folder: Path) -> None:
    """Each recording is cut in six. The odd crops are enrolled, and the even ones asked about."""
    index = {entry["file"][:3]: entry for entry in json.loads((folder / "index.json").read_text())}

    def crops(name: str) -> list[Signal]:
        scale = {key: index[name][key] for key in ("sample_rate", "center_frequency")}
        signal = load(folder / index[name]["file"], **scale)
        return [excerpt(signal, (part + 0.5) * len(signal) / 6, len(signal) / 6) for part in range(6)]

    def tally(signals: list[Signal], right: str) -> str:
        said = Counter(gallery.identify(signal).value for signal in signals if signal.samples.any())
        return f"{said[right]}, {said[None]}, {said.total() - said[right] - said[None]}" if said else ""

    with tempfile.TemporaryDirectory() as scratch:
        gallery, enrolled = Gallery(scratch), {name: [] for name in sorted(REAL)}
        for name, own in enrolled.items():
            for crop in crops(name)[::2]:
                with suppress(PredError):  # a silent crop
                    own.append(Capture.of(crop))
            gallery.enroll(name, own)
        print("\nCrops named rightly, unknown, and named wrongly:\n")
        print("| Recording | Signal | Its other crops | Further recordings | Its other crops, as a stranger |")
        print("| --- | --- | ---: | ---: | ---: |")
        for name, own in enrolled.items():
            further = [crop for other in REAL[name] for crop in crops(other)[1::2]]
            cells = [
                name,
                index[name]["upstream_labels"]["protocol"],
                tally(crops(name)[1::2], name),
                tally(further, name),
            ]
            gallery.remove(name)
            print(f"| {' | '.join(cells)} | {tally(crops(name)[1::2], name)} |")
            gallery.enroll(name, own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galleries", type=int, default=20, help="for the first row; the others take a quarter")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="try the public recordings there instead")
    arguments = parser.parse_args()
    if arguments.real:
        return real(arguments.real)
    count = arguments.galleries
    odds, offset_odds = (best_odds(likely) for likely in trials(MIXED, SETTING, count))
    print(f"Best odds of a stranger on other devices: {odds:g} (in use: {STRANGER_ODDS:g}); offset: {offset_odds:g}.")
    print(f"A fingerprint of 4,096 samples: mean {np.mean(seconds) * 1e3:.1f} ms, ", end="")
    print(f"99th percentile {np.quantile(seconds, 0.99) * 1e3:.1f} ms.\n")
    print("| Waveforms | Named | Strangers unknown | Misnamed | Galleries at 90% and 80% ", end="")
    print("| Offset alone: named | Strangers unknown | Nearest is right |\n| --- |" + " ---: |" * 7)
    print(row("Any of the next four", trials(MIXED, REPORTED, count), offset_odds), flush=True)
    for name, air in OTHERS.items():
        print(row(name, trials(air, REPORTED, max(1, count // 4)), offset_odds), flush=True)


if __name__ == "__main__":
    main()
