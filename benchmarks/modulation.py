"""How often a model names the modulation of other people's signals, asked in words with all classes open.

A folder holds recordings with an `index.json`, sets as `.npz` files, or both. The index is a list of `{file,
sample_rate, modulation}`, where `modulation` lists the accepted answers or is null. A set has `iq` (n, 2, samples)
and `label`, and may have `sample_rate` and `snr_db`.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

import pred_signals
from pred_data import Request, load_model

QUESTION = "What modulation is this?"


def recordings(model, index):
    """Whole files, with only their rate given. The first accepted answer names a file's class."""
    by_class, misses = defaultdict(list), []
    for entry in tqdm([entry for entry in json.loads(index.read_bytes()) if entry["modulation"]], leave=False):
        signal = pred_signals.load(index.parent / entry["file"], sample_rate=entry["sample_rate"])
        answer = model.answer([Request(signal, QUESTION)])[0]
        by_class[entry["modulation"][0]].append(answer.value in entry["modulation"])
        if answer.value not in entry["modulation"]:
            misses.append(f"{entry['file']} is {entry['modulation'][0]}, not {answer.value} ({answer.confidence:.2f})")
    print(f"{index.parent}: {np.mean([np.mean(right) for right in by_class.values()]):.1%} averaged over classes")
    print("  by class:", ", ".join(f"{name} {sum(right)}/{len(right)}" for name, right in sorted(by_class.items())))
    print("  misses:", "; ".join(misses) or "none")


def labelled_set(model, path):
    stored = np.load(path)
    iq, labels = stored["iq"].astype(np.float32), stored["label"]
    rate = float(stored.get("sample_rate", 1e6))
    answers = model.answer([Request(pred_signals.Signal(i + 1j * q, rate), QUESTION) for i, q in iq])
    said = np.array([str(answer.value) for answer in answers])
    right, confidence = said == labels, np.mean([answer.confidence for answer in answers])
    print(f"{path}: {right.mean():.1%} of {len(right)}, at a mean confidence of {confidence:.1%}")
    for title, groups in {"class": labels, "SNR (dB)": stored.get("snr_db")}.items():
        if groups is not None:
            print(
                f"  by {title}:", ", ".join(f"{each} {right[groups == each].mean():.0%}" for each in np.unique(groups))
            )
    confusions = Counter(zip(labels[~right], said[~right], strict=True)).most_common(8)
    print("  misses:", ", ".join(f"{truth} as {wrong} {count}" for (truth, wrong), count in confusions) or "none")


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "name", default="nano", show_default=True)
def main(folders, name):
    model = load_model(name)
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
