"""Time and memory of the importers, on noise in the public sets' layouts. Prints Markdown."""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

from pred_data.hooks import importers

RNG = np.random.default_rng(0)


def radioml2016(folder: Path, frames: int) -> Path:
    cells = {(f"m{n // 20}", n % 20): RNG.standard_normal((frames // 220, 2, 128), np.float32) for n in range(220)}
    with (path := folder / "x.pkl").open("wb") as file:
        pickle.dump(cells, file, 4)
    return path


def radioml2018(folder: Path, frames: int) -> Path:
    block = RNG.standard_normal((1000, 1024, 2), np.float32)
    with h5py.File(path := folder / "x.hdf5", "w") as file:
        pairs = file.create_dataset("X", (frames, 1024, 2), np.float32)
        for first in range(0, frames, len(block)):
            pairs[first : first + len(block)] = block
        file["Y"], file["Z"] = np.eye(24, dtype=int)[np.arange(frames) % 24], np.zeros((frames, 1), int)
    return path


def oracle(folder: Path, samples: int) -> Path:
    with (data := folder / "WiFi_air_X310_3123D52_2ft_run1.sigmf-data").open("wb") as file:
        file.writelines(RNG.standard_normal(2 * samples // 100).data for _ in range(100))
    data.with_suffix(".sigmf-meta").write_text(json.dumps({"_metadata": {"global": {"core:sample_rate": 5e6}}}))
    return folder


def measure(kind: str, path: Path) -> None:
    read, start = importers[kind], time.process_time()
    count = sum(1 for _ in read(path))
    peak = next(line.split()[1] for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    print(f"{count:,} | {time.process_time() - start:.1f} | {int(peak) / 1024:.0f} |")


def main() -> None:
    print("| Importer | File, MB | Examples | CPU seconds | Peak resident MB |\n| --- | --- | --- | --- | --- |")
    for write, size in ((radioml2016, 22_000), (radioml2018, 10_000), (oracle, 2_000_000)):
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                command = [sys.executable, __file__, write.__name__, write(Path(folder), size * times)]
                megabytes = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
                figures = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
                print(f"| `{write.__name__}` | {megabytes:.0f} | {figures}")


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
