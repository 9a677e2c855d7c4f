"""How well and how fast `pred analyze` finds signals. It prints the tables of docs/analysing.md.

python benchmarks/analysis.py [--model M] [--scenes 60] [--seconds 60] [--only captures|scenes|speed]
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

import pred_signals
from pred_analyst import analyze
from pred_data import load_model
from pred_signals.scenes import Emitter, Scene, random_scene

CAPTURES = Path(__file__).parents[2] / "shared" / "captures"
FIRST_SEED = 10_000  # the detector was developed on seeds under 1,000
SETTINGS = (2.4e6, 0.5), (2.4e6, 0.5), (250e3, 4.0), (10e6, 0.1)


def stop(box):
    return box["start_s"] + box["duration_s"]


def shared_time(one, other):
    return min(stop(one), stop(other)) - max(one["start_s"], other["start_s"])


def overlap(one, other):
    """Intersection over union, in time."""
    return shared_time(one, other) / (one["duration_s"] + other["duration_s"] - shared_time(one, other))


def same_band(one, other):
    return abs(one["offset_hz"] - other["offset_hz"]) < max(one["bandwidth_hz"], other["bandwidth_hz"]) / 2


def hull(boxes):
    start = min(box["start_s"] for box in boxes)
    return boxes[0] | {"start_s": start, "duration_s": max(map(stop, boxes)) - start}


def captures(model):
    def signals(name, rate=None):
        return analyze(pred_signals.load(CAPTURES / name, rate), model).signals()

    found = signals("c01.cu8", 2e6)
    replies = [
        {"start_s": a / 2e6, "duration_s": n / 2e6} for a, n in json.loads((CAPTURES / "c01.bursts.json").read_text())
    ]
    hits = [hit for reply in replies if overlap(hit := max(found, key=lambda each: overlap(each, reply)), reply) > 0.5]
    named = sum(hit["protocol"] == "mode-s" for hit in hits)
    print("\n| Recording | Result |\n| --- | --- |")
    print(f"| Mode S, {len(replies)} replies that pass their CRC | {len(hits)} found, {named} of them named `mode-s` |")

    found, meta = signals("c30.sigmf-meta"), json.loads((CAPTURES / "c30.sigmf-meta").read_text())
    rate, centre, covered = meta["global"]["core:sample_rate"], meta["captures"][0]["core:frequency"], 0
    for note in meta["annotations"]:
        low, high = note["core:freq_lower_edge"] - centre, note["core:freq_upper_edge"] - centre
        box = {"start_s": note["core:sample_start"] / rate, "duration_s": note["core:sample_count"] / rate}
        box |= {"offset_hz": (low + high) / 2, "bandwidth_hz": high - low}
        covered += any(same_band(each, box) and shared_time(each, box) > 0.8 * box["duration_s"] for each in found)
    print(
        f"| NB-IoT, {len(meta['annotations'])} annotations, many back to back | {covered} covered by {len(found)} bursts |"
    )
    offsets = ", ".join(f"{each['offset_hz'] / 1e6:+.2f} MHz" for each in signals("c13.cf32", 10e6))
    print(f"| Two BLE transmitters at once | {offsets} |")
    noises = [Scene([], 2.4e6, 1, center_frequency=433.92e6, receiver=seed, seed=seed) for seed in range(20)]
    false = sum(len(analyze(scene.signal, model).groups) for scene in noises)
    print(f"| Noise through {len(noises)} simulated receivers, 1 s each | {false} signals |")
    for name, rate, what in ("c28.cf32", 4e6, "GPS under the noise, with a spur"), ("c33.mat", 40e6, "Uneven noise"):
        print(f"| {what} | {len(signals(name, rate))} signals |")


def drawn(seeds):
    """Five emitters of any waveform at 10 to 30 dB; a third of the scenes have devices, channels and a receiver."""
    for seed in seeds:
        try:
            scene = random_scene(seed, *SETTINGS[seed % 4], center_frequency=None if seed % 3 else 433.92e6)
        except pred_signals.PredError:  # its first emitters left no room for the others
            continue
        yield scene.signal, scene.truth


def expected(truth, duration_s):
    """The true bursts of each emitter. A bare carrier is a spur if it never stops, and a pulse train if it repeats."""
    emitters = defaultdict(list)
    for burst in truth:
        emitters[burst["emitter"]].append(burst)
    emitters = [[hull(own)] if own[0]["waveform"] == "CW" else own for own in emitters.values()]
    return [own for own in emitters if own[0]["waveform"] != "CW" or own[0]["duration_s"] < 0.999 * duration_s]


def score(found, emitters):
    """Counts. A match has the same band and an overlap in time of over a half, and nothing is matched twice."""
    counts, matched, claimed = Counter(found=len(found), emitters=len(emitters)), set(), set()
    for own in emitters:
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
    counts, right = Counter(), defaultdict(list)
    for signal, truth in examples:
        analysis, emitters = analyze(signal, model), expected(truth, signal.duration_s)
        counts += score(found := analysis.signals(), emitters)
        summaries = analysis.summaries()
        for burst, *_ in emitters:
            for each in [each for each in found if overlap(each, burst) > 0.5 and same_band(each, burst)][:1]:
                said = summaries[each["group"] - 1] | (summaries[each["group"] - 1]["pulses"] or {})
                for name, tolerance in TOLERANCES.items():
                    if burst.get(name) and said.get(name):
                        value = said[name]
                        right[name].append(
                            abs(value / burst[name] - 1) < tolerance if tolerance else value == burst[name]
                        )
    print("\n| Counting | True | Reported | Recall | Precision |\n| --- | ---: | ---: | ---: | ---: |")
    for label, true, reported, recalled, correct in (
        ("Signals", "emitters", "groups", "heard", "real"),
        ("Bursts, whose parts may be listed apart", "true", "found", "whole", "parts"),
        ("Bursts, strictly one to one", "true", "found", "matched", "matched"),
    ):
        shares = f"{counts[recalled] / counts[true]:.1%} | {counts[correct] / counts[reported]:.1%}"
        print(f"| {label} | {counts[true]:,} | {counts[reported]:,} | {shares} |")
    print("\n| Claim | Made | Right |\n| --- | ---: | ---: |")
    for name, tolerance in TOLERANCES.items():
        if right[name]:
            within = f", within {tolerance:.0%}" if tolerance else ""
            print(f"| `{name}`{within} | {len(right[name])} | {np.mean(right[name]):.0%} |")


TOLERANCES = {"kind": 0, "modulation": 0, "protocol": 0, "symbol_rate_hz": 0.02, "deviation_hz": 0.2}
TOLERANCES |= {"pulse_width_s": 0.2, "period_s": 0.02}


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="nano")
    parser.add_argument("--scenes", type=int, default=60)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--only", choices=["captures", "scenes", "speed"])
    options = parser.parse_args()
    if options.only in (None, "speed"):  # first, since a child's peak memory starts from its parent's
        speed(options.model, options.seconds)
    if options.only in (None, "captures"):
        captures(load_model(options.model))
    if options.only in (None, "scenes"):
        scenes(load_model(options.model), islice(drawn(count(FIRST_SEED)), options.scenes))
