"""Reading speed beside each format's usual Python reader, and the memory of `pred info` and `pred render`.

python benchmarks/reading.py [--gigabytes N]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import scipy.io
import sigmf
import soundfile

from pred_signals import Signal, load, save

PRED = Path(sys.executable).with_name("pred")


def numpy_cu8(path: Path) -> np.ndarray:
    return ((np.fromfile(path, np.uint8).astype(np.float32) - 127.5) / 128).view(np.complex64)


def numpy_cs16(path: Path) -> np.ndarray:
    return (np.fromfile(path, np.int16).astype(np.float32) / 32768).view(np.complex64)


def sigmf_library(path: Path) -> np.ndarray:
    return sigmf.fromfile(path).read_samples()


PEERS: dict[str, tuple[str, Callable[[Path], np.ndarray]]] = {
    "cu8": ("numpy", numpy_cu8),
    "cs16": ("numpy", numpy_cs16),
    "cf32": ("numpy", lambda path: np.fromfile(path, np.complex64)),
    "sigmf-meta": ("sigmf", sigmf_library),
    "sigmf": ("sigmf", sigmf_library),
    "wav": ("soundfile", lambda path: soundfile.read(path, dtype="float32")[0].view(np.complex64)),
    "npy": ("numpy", np.load),
    "mat": ("scipy", lambda path: scipy.io.loadmat(path)["iq"]),
    "csv": ("numpy", lambda path: np.loadtxt(path, np.float32, delimiter=",", skiprows=2).view(np.complex64)),
}


def noise(n_samples: int) -> Signal:
    return Signal(np.random.default_rng(0).uniform(-0.9, 0.9, 2 * n_samples).view(complex), 1e6)


def ours(path: Path) -> np.ndarray:
    return load(path, 1e6).samples


def best_ms(read: Callable[[Path], np.ndarray], path: Path) -> float:
    times = []
    for _ in range(4):
        began = time.process_time()
        read(path)
        times.append(time.process_time() - began)
    return 1e3 * min(times)


def speed(folder: Path) -> None:
    print("| Format | Samples | `load`, ms | Peer | Peer, ms | Times as fast |\n" + "| --- " * 6 + "|")
    for extension, (peer, read) in PEERS.items():
        for n_samples in 10_000, 500_000 if extension == "csv" else 10_000_000:
            path = folder / f"noise.{extension}"
            save(noise(n_samples), path, "cs16" if peer == "sigmf" else None)
            np.testing.assert_array_equal(ours(path), read(path).ravel())
            mine, theirs = best_ms(ours, path), best_ms(read, path)
            print(f"| {extension} | {n_samples:,} | {mine:.2f} | {peer} | {theirs:.2f} | {theirs / mine:.2f} |")


def memory(folder: Path, gigabytes: float) -> None:
    """The file is sparse, with 8 MB of noise in every 100 MB, so it takes little disk and no time to make."""
    path, block = folder / "long.cf32", noise(1_000_000).samples.tobytes()
    with path.open("wb") as file:
        for at in range(0, int(gigabytes * 1e9), 10**8):
            file.seek(at)
            file.write(block)
        file.truncate(int(gigabytes * 1e9) // 8 * 8)
    print(f"\n| Command, on {gigabytes:g} GB of cf32 | CPU seconds | Peak resident MB |\n" + "| --- " * 3 + "|")
    for command, *options in ["info"], ["render", "--out", str(folder)]:
        child = subprocess.Popen([PRED, command, path, "--rate", "10M", *options], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        print(f"| `pred {command}` | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 1e3:.0f} |")


@click.command()
@click.option("--gigabytes", default=10.0, show_default=True, help="The size of the file for the memory test.")
def main(gigabytes: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        memory(Path(folder), gigabytes)  # first, because a child's peak starts from its parent's
        print()
        speed(Path(folder))


if __name__ == "__main__":
    main()
