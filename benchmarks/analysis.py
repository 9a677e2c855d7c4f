"""How well and how fast `pred analyze` finds signals. It prints the tables of docs/analysing.md.

python benchmarks/analysis.py [--model M] [--scenes 60] [--seconds 60] [--only speed captures scenes jamming picture]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import count, islice
from pathlib import Path

import numpy as np
from PIL import Image

import pred_signals
from pred_analyst import analyze
from pred_analyst.report import report, section
from pred_data import load_model
from pred_signals.scenes import Emitter, Scene, random_scene

ROOT = Path(__file__).resolve().parents[1]
CAPTURES = ROOT.parent / "shared" / "captures"
FIRST_SEED = 10_000  # the detector was developed on seeds under 1,000
TABLES = "speed", "captures", "scenes", "jamming"
SETTINGS = (2.4e6, 0.5), (2.4e6, 0.5), (250e3, 4.0), (10e6, 0.1)
TOLERANCES = {"kind": 0, "modulation": 0, "protocol": 0, "inband_snr_db": 3, "symbol_rate_hz": 0.02}
TOLERANCES |= {"deviation_hz": 0.2, "pulse_width_s": 0.2, "period_s": 0.02}


def stop(box):
    return box["start_s"] + box["duration_s"]


def shared_time(one, other):
    return min(stop(one), stop(other)) - max(one["start_s"], other["start_s"])


def overlap(one, other):
    """Intersection over union, in time."""
    return shared_time(one, other) / (one["duration_s"] + other["duration_s"] - shared_time(one, other))


def same_band(one, other):
    return abs(one["offset_hz"] - other["offset_hz"]) < max(one["bandwidth_hz"], other["bandwidth_hz"]) / 2


def is_match(one, other):
    return same_band(one, other) and overlap(one, other) > 0.5


def hull(boxes):
    start = min(box["start_s"] for box in boxes)
    return boxes[0] | {"start_s": start, "duration_s": max(map(stop, boxes)) - start}


def captures(model):
    index = json.loads((CAPTURES / "index.json").read_text())
    wanted = [each for each in index if each["protocol"] or each["file"][:3] in ("c28", "c33")]
    analyses = {
        each["file"][:3]: analyze(pred_signals.load(CAPTURES / each["file"], each["sample_rate"]), model)
        for each in wanted
    }
    print("\n| Recording | Result |\n| --- | --- |")

    found, listed = analyses["c01"].signals(), json.loads((CAPTURES / "c01.bursts.json").read_text())
    replies = [{"start_s": start / 2e6, "duration_s": length / 2e6} for start, length in listed]
    nearest = [max(found, key=lambda each: overlap(each, reply)) for reply in replies]
    hits = [hit for hit, reply in zip(nearest, replies, strict=True) if overlap(hit, reply) > 0.5]
    named = sum(hit["protocol"] == "mode-s" for hit in hits)
    print(f"| Mode S, {len(replies)} replies that pass their CRC | {len(hits)} found, {named} named `mode-s` |")

    found, meta = analyses["c30"].signals(), json.loads((CAPTURES / "c30.sigmf-meta").read_text())
    rate, centre, covered = meta["global"]["core:sample_rate"], meta["captures"][0]["core:frequency"], 0
    for note in meta["annotations"]:
        low, high = note["core:freq_lower_edge"] - centre, note["core:freq_upper_edge"] - centre
        box = {"start_s": note["core:sample_start"] / rate, "duration_s": note["core:sample_count"] / rate}
        box |= {"offset_hz": (low + high) / 2, "bandwidth_hz": high - low}
        covered += any(same_band(each, box) and shared_time(each, box) > 0.8 * box["duration_s"] for each in found)
    print(f"| NB-IoT, {len(meta['annotations'])} annotations, many back to back | {covered} covered |")

    offsets = ", ".join(f"{each['offset_hz'] / 1e6:+.2f} MHz" for each in analyses["c13"].summaries())
    print(f"| Two BLE transmitters at once | {offsets} |")
    noises = [Scene([], 2.4e6, 0.5, center_frequency=433.92e6, receiver=seed, seed=seed) for seed in range(20)]
    false = sum(len(analyze(scene.signal, model).groups) for scene in noises)
    print(f"| Noise through {len(noises)} simulated receivers, 0.5 s each | {false} signals |")
    for name, what in ("c28", "GPS under the noise, with spurs"), ("c33", "Uneven noise"):
        print(f"| {what} | {len(analyses[name].groups)} signals |")

    known = [(each, analyses[each["file"][:3]].groups) for each in wanted if each["protocol"] not in (None, "other")]
    protocols = sum(any(group.value("protocol") == each["protocol"] for group in groups) for each, groups in known)
    modulations = sum(
        any(group.value("modulation") in each["modulation"] for group in groups) for each, groups in known
    )
    print(f"| {len(known)} of a known protocol | {protocols} have it named, and {modulations} the modulation |")
    clean = [groups for each, groups in known if each["clean"]]
    advised = sum(any("advice" in group.claims for group in groups) for groups in clean)
    single = sum(len(groups) == 1 for groups in clean)
    print(f"| {len(clean)} of those with no interferer | {single} give just one signal, and {advised} advice |")


def drawn(seeds):
    """Five emitters of any waveform at 10 to 30 dB; a third of the scenes have devices, channels and a receiver."""
    for seed in seeds:
        try:
            scene = random_scene(seed, *SETTINGS[seed % 4], center_frequency=None if seed % 3 else 433.92e6)
        except pred_signals.PredError:  # its first emitters left no room for the others
            continue
        yield scene.signal, scene.truth


def expected(truth, duration_s):
    """The true bursts of each emitter. Frames with no gap are one burst, and an endless bare carrier is a spur."""
    emitters = defaultdict(list)
    for burst in truth:
        own = emitters[burst["emitter"]]
        own.append(hull([own.pop(), burst]) if own and burst["start_s"] - stop(own[-1]) < 1e-7 else burst)
    return [own for own in emitters.values() if own[0]["waveform"] != "CW" or own[0]["duration_s"] < 0.999 * duration_s]


def score(found, emitters):
    """Counts. A match has the same band and an overlap in time of over a half, and nothing is matched twice."""
    counts, matched, claimed = Counter(found=len(found), emitters=len(emitters)), set(), set()
    for own in emitters:
        if own[0]["waveform"] == "CW" and any(is_match(each, hull(own)) for each in found):
            own = [hull(own)]  # a bare carrier that repeats is just as rightly a pulse train
        whole = 0
        for burst in own:
            near = {
                index: each
                for index, each in enumerate(found)
                if shared_time(each, burst) > 0 and same_band(each, burst)
            }
            match = next((index for index in near.keys() - matched if overlap(near[index], burst) > 0.5), None)
            parts = {index for index, each in near.items() if shared_time(each, burst) > each["duration_s"] / 2}
            is_whole = match is not None or (bool(parts) and overlap(hull([near[each] for each in parts]), burst) > 0.5)
            matched |= {match} - {None}
            claimed |= (parts | {match}) - {None}
            whole += is_whole
        counts.update(true=len(own), whole=whole, heard=2 * whole > len(own))
    groups = defaultdict(list)
    for index, each in enumerate(found):
        groups[each["group"]].append(index in claimed)
    counts.update(matched=len(matched), parts=len(claimed), groups=len(groups))
    counts.update(real=sum(2 * sum(own) > len(own) for own in groups.values()))
    return counts


def scenes(model, examples):
    counts, right, missed = Counter(), defaultdict(list), Counter()
    for signal, truth in examples:
        analysis, emitters = analyze(signal, model), expected(truth, signal.duration_s)
        found, summaries = analysis.signals(), analysis.summaries()
        counts += score(found, emitters) + Counter(advised=sum(bool(each["advice"]) for each in summaries))
        for own in emitters:
            alone = score(found, [own])
            missed[own[0]["waveform"]] += alone["true"] - alone["matched"]
            if match := next((each for each in found if is_match(each, own[0])), None):
                said = summaries[match["group"] - 1]
                for name, is_right in judged(said | (said["pulses"] or {}), own[0]):
                    right[name].append(is_right)
    print("\n| Counting | True | Reported | Recall | Precision |\n| --- | ---: | ---: | ---: | ---: |")
    for label, true, reported, recalled, correct in (
        ("Signals", "emitters", "groups", "heard", "real"),
        ("Bursts, whose parts may be listed apart", "true", "found", "whole", "parts"),
        ("Bursts, strictly one to one", "true", "found", "matched", "matched"),
    ):
        shares = f"{counts[recalled] / counts[true]:.1%} | {counts[correct] / counts[reported]:.1%}"
        print(f"| {label} | {counts[true]:,} | {counts[reported]:,} | {shares} |")
    print("\nUnmatched bursts:", ", ".join(f"{name} {number}" for name, number in missed.most_common(8) if number))
    print(f"Signals with advice, though none is jammed: {counts['advised']}")
    print("\n| Claim | Made | Right |\n| --- | ---: | ---: |")
    for name, tolerance in TOLERANCES.items():
        if right[name]:
            within = f", within {tolerance:g} dB" if tolerance > 1 else f", within {tolerance:.0%}" * (tolerance > 0)
            print(f"| `{name}`{within} | {len(right[name])} | {np.mean(right[name]):.0%} |")


def judged(said, burst):
    """Whether each claim that has a truth is right."""
    for name, tolerance in TOLERANCES.items():
        if (true := burst.get(name)) and (value := said.get(name)):
            if tolerance > 1:
                yield name, abs(value - true) < tolerance
            else:
                yield name, abs(value / true - 1) < tolerance if tolerance else value == true


def jamming(model):
    """A lasting link at 20 dB, with a jammer at least as strong on it."""
    jammers = {"tone": {}, "narrowband": {"bandwidth_hz": 8e3}, "sweep": {"bandwidth_hz": 100e3}}
    jammers["pulsed"] = {"pulse_width_s": 100e-6, "period_s": 2e-3}
    print("\n| Jammer | Scenes | With advice | Link's modulation right |\n| --- | ---: | ---: | ---: |")
    for jammer, params in jammers.items():
        advised = named = 0
        for seed, kind in enumerate(links := ["BPSK", "QPSK", "QAM16", "GFSK"] * 2, FIRST_SEED):
            link = Emitter(kind, offset_hz=150e3, snr_db=11, params={"symbol_rate_hz": 100e3})
            level = (14, 20)[seed % 8 // 4] + 6 * (jammer == "pulsed")
            rival = Emitter(jammer, offset_hz=0 if jammer == "pulsed" else 170e3, snr_db=level, params=params)
            groups = analyze(Scene([link, rival], 1e6, 0.1, seed=seed).signal, model).groups
            advised += any("advice" in group.claims for group in groups)
            named += any(group.value("modulation") == kind for group in groups)
        print(f"| `{jammer}` | {len(links)} | {advised} | {named} |")


def speed(model_name, seconds):
    """The whole command, with its start-up. The longer recording is the shorter one ten times over."""
    emitters = [
        Emitter("ism-fsk", duration_s=0.02, every_s=0.61, offset_hz=-600e3),
        Emitter("lora", start_s=0.1, duration_s=0.08, every_s=1.3, offset_hz=500e3),
        Emitter("QPSK", start_s=0.2, duration_s=0.005, every_s=0.37, params={"symbol_rate_hz": 100e3}),
    ]
    print("\n| Recording | Bursts | Time | CPU time | Peak memory |\n| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        short, long, out = (Path(folder, name) for name in ("short.cu8", "long.cu8", "out.json"))
        pred_signals.save(Scene(emitters, 2.4e6, seconds, floor_db=-30).signal, short)
        subprocess.run(["cat", *[short] * 10], stdout=long.open("wb"), check=True)
        for file, length in (short, seconds), (long, 10 * seconds):
            command = [Path(sys.executable).with_name("pred"), "analyze", file, "--rate", "2.4M", "--json"]
            began = time.perf_counter()
            with subprocess.Popen([*command, "--model", model_name], stdout=out.open("w")) as child:
                usage = os.wait4(child.pid, 0)[2]
            times = f"{time.perf_counter() - began:.1f} s | {usage.ru_utime + usage.ru_stime:.1f} s"
            bursts = len(json.loads(out.read_text())["signals"])
            print(f"| {length:g} s at 2.4 MS/s | {bursts:,} | {times} | {usage.ru_maxrss / 1024:,.0f} MB |", flush=True)


def picture(model):
    """Redraw docs/report.png, the top of the example's report. It needs Chromium."""
    name = "examples/scene.sigmf-meta"
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "report.html"), Path(folder, "report.png")
        page.write_text(report([section(name, analyze(pred_signals.load(ROOT / name), model))]), encoding="utf-8")
        flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]
        flags += [f"--user-data-dir={folder}", f"--screenshot={shot}", "--window-size=1100,1400"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)
        top = Image.open(shot).convert("RGB").crop((0, 16, 1100, 1005))
        top.quantize(256, Image.Quantize.FASTOCTREE).save(ROOT / "docs/report.png", optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="nano")
    parser.add_argument("--scenes", type=int, default=60)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--only", nargs="+", choices=[*TABLES, "picture"], default=TABLES)
    options = parser.parse_args()
    if "speed" in options.only:  # first, since a child's peak memory starts from its parent's
        speed(options.model, options.seconds)
    parts = {"captures": captures, "jamming": jamming, "picture": picture}
    parts["scenes"] = lambda model: scenes(model, islice(drawn(count(FIRST_SEED)), options.scenes))
    if chosen := [name for name in options.only if name in parts]:
        model = load_model(options.model)
    for name in chosen:
        parts[name](model)
        sys.stdout.flush()
