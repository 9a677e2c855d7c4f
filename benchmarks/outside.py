"""How a model does on other people's signals, with all classes open.

A folder holds recordings with an `index.json`, sets as `.npz` files, or both. The index is a list of `{file,
sample_rate, modulation, protocol}`: `modulation` lists the accepted answers, `protocol` may be "other", and either may
be null. A set has `iq` (n, 2, samples) and `label`, and may have `sample_rate` and `snr_db`.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

import click
import numpy as np
from scipy import fft
from tqdm import tqdm

import pred_signals
from pred_data import Request, load_model
from pred_model import assistant
from pred_signals import Signal
from pred_signals.dsp import power, resample, shift

QUESTIONS = {
    "mr": "What modulation is this?",
    "pr": "What protocol is this?",
    "ssd": "What kind of signal is there, and when?",
}
SURE = 0.5


def changes(signal, rng):
    """(name, signal) for copies that should get the same answer. A shifted copy has room, so that nothing wraps."""
    samples, rate = signal.samples, signal.sample_rate
    wider = resample(samples, fft.next_fast_len(int(len(samples) * rng.uniform(1.3, 2))))
    faster = rate * len(wider) / len(samples)
    yield "gain and phase", Signal(samples * np.complex64(37 * np.exp(2j)), rate)
    yield "resampled", Signal(wider, faster)
    yield "shifted", Signal(shift(wider, rng.choice([-0.1, 0.1])), faster)
    yield "silence added", Signal(np.pad(samples, (len(samples) // 2, len(samples))), rate)


def crops(signal):
    """The three of five overlapping thirds that have the most energy."""
    length = len(signal) // 3
    thirds = [signal.read(start, start + length) for start in np.linspace(0, len(signal) - length, 5).astype(int)]
    for third in sorted(thirds, key=lambda third: -power(third).sum())[:3]:
        yield "cropped", Signal(third, signal.sample_rate)


def over_classes(results):
    """The mean accuracy of the classes, from (class, whether it was right)."""
    by_class = defaultdict(list)
    for name, right in results:
        by_class[name].append(right)
    return np.mean([np.mean(right) for right in by_class.values()])


def rate_guess(entries, accepted):
    """Each file gets the commonest class of the other files with the nearest rate."""
    for entry in entries:
        gaps = {other["file"]: abs(np.log(other["sample_rate"] / entry["sample_rate"])) for other in entries}
        least = min(gap for file, gap in gaps.items() if file != entry["file"])
        near = [accepted(other)[0] for other in entries if other is not entry and gaps[other["file"]] == least]
        yield accepted(entry)[0], Counter(near).most_common(1)[0][0] in accepted(entry)


def recordings(model, index):
    """Only the rate is given. The first accepted answer names a file's class."""
    entries = [entry for entry in json.loads(index.read_bytes()) if entry["modulation"] or entry["protocol"]]
    answers, rng = defaultdict(list), np.random.default_rng(0)
    for entry in tqdm(entries, leave=False):
        signal = pred_signals.load(index.parent / entry["file"], sample_rate=entry["sample_rate"])
        signal = Signal(signal.samples, signal.sample_rate)
        for change, copy in [("whole", signal), *crops(signal), *changes(signal, rng)]:
            said = model.answer([Request(copy, question) for question in QUESTIONS.values()])
            for task, answer in zip(QUESTIONS, said, strict=True):
                answers[task, change].append((entry, answer))
    table(entries, answers)
    print("\nProtocols outside the catalogue:")
    for entry in (entry for entry in entries if entry["protocol"] == "other"):
        said = [answer for (task, _), some in answers.items() if task == "pr" for own, answer in some if own is entry]
        sure = [answer.value for answer in said if answer.confidence > SURE]
        print(f"  {entry['file']}: {said[0].value}; {len(sure)} of {len(said)} copies named above {SURE:.0%} {sure}")


def table(entries, answers):
    keys = {
        "mr": lambda entry: entry["modulation"],
        "pr": lambda entry: None if entry["protocol"] in (None, "other") else [entry["protocol"]],
        "ssd": lambda entry: ["communication"],
    }
    copies = list(dict.fromkeys(change for _, change in answers))
    print(f"| Task | Files | {' | '.join(copies)} | Unchanged | Rate alone |\n| --- |{' ---: |' * (len(copies) + 3)}")
    misses = []
    for task, accepted in keys.items():
        scored = [entry for entry in entries if accepted(entry)]
        said = {
            change: [(entry, value_of(answer)) for entry, answer in answers[task, change] if accepted(entry)]
            for change in copies
        }
        cells = [over_classes((accepted(e)[0], value in accepted(e)) for e, value in said[change]) for change in copies]
        whole = [value for _, value in said["whole"]]
        pairs = (pair for change in copies[2:] for pair in zip(said[change], whole, strict=True))
        same = [value == own for (_, value), own in pairs if own]
        cells += [np.mean(same), over_classes(rate_guess(scored, accepted))]
        print(f"| `{task}` | {len(scored)} | {' | '.join(f'{cell:.1%}' for cell in cells)} |")
        for change, some in said.items():
            if wrong := [f"{entry['file']} {value}" for entry, value in some if value not in accepted(entry)]:
                misses.append(f"  {task}, {change}: {', '.join(wrong)}")
    print("\nMisses:", *misses, sep="\n")


def value_of(answer):
    return answer.value.get("kind") if isinstance(answer.value, dict) else answer.value


def labelled_set(model, path):
    stored = np.load(path)
    iq, labels = stored["iq"].astype(np.float32), stored["label"]
    rate = float(stored.get("sample_rate", 1e6))
    signals = [Signal(i + 1j * q, rate) for i, q in iq]
    answers = model.answer([Request(signal, QUESTIONS["mr"]) for signal in signals])
    said = np.array([str(answer.value) for answer in answers])
    right, confidence = said == labels, np.mean([answer.confidence for answer in answers])
    print(f"\n{path}: {right.mean():.1%} of {len(right)}, at a mean confidence of {confidence:.1%}")
    for title, groups in {"class": labels, "SNR (dB)": stored.get("snr_db")}.items():
        if groups is not None:
            print(
                f"  by {title}:", ", ".join(f"{each} {right[groups == each].mean():.0%}" for each in np.unique(groups))
            )
    confusions = Counter(zip(labels[~right], said[~right], strict=True)).most_common(8)
    print("  misses:", ", ".join(f"{truth} as {wrong} {count}" for (truth, wrong), count in confusions) or "none")
    strong = stored["snr_db"] >= 12 if "snr_db" in stored else np.ones(len(labels), bool)
    rng, some = np.random.default_rng(0), np.flatnonzero(strong & (said != "None"))[::4]
    copies = [(said[index], copy) for index in some for _, copy in changes(signals[index], rng)]
    again = model.answer([Request(copy, task="mr") for _, copy in copies])
    same = [own == str(answer.value) for (own, _), answer in zip(copies, again, strict=True)]
    print(f"  unchanged in {np.mean(same):.1%} of {len(same)} changed copies of the strong ones")
    if "snr_db" in stored:
        clean = np.flatnonzero((stored["snr_db"] == stored["snr_db"].max()) & np.isin(labels, ["BPSK", "QPSK"]))
        frames = [(labels[index], frame) for index in clean for frame in signals[index].blocks(128)]
        short = model.answer([Request(Signal(frame, rate), task="mr") for _, frame in frames])
        share = np.mean([label == answer.value for (label, _), answer in zip(frames, short, strict=True)])
        print(f"  the strongest BPSK and QPSK, cut to 128 samples: {share:.1%} of {len(frames)}")


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "name", default="nano", show_default=True)
def main(folders, name):
    model = load_model(name)
    assistant.DRAWS = 1  # they only refine the confidence of inexact answers, which is not measured here
    for folder in folders:
        indexes, sets = sorted(folder.rglob("index.json")), sorted(folder.rglob("*.npz"))
        if not indexes and not sets:
            raise click.ClickException(f"{folder} holds no index.json and no .npz set")
        for index in indexes:
            recordings(model, index)
        for path in sets:
            if {"iq", "label"} <= set(np.load(path)):
                labelled_set(model, path)


if __name__ == "__main__":
    main()
