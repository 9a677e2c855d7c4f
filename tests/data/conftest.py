"""Small files in the layouts of the public data sets, filled from our simulator."""

import json
import pickle
import struct
from functools import cache

import h5py
import numpy as np
import pytest
from click.testing import CliRunner

from pred_signals import Signal, cli, save, simulate, simulate_with_truth

CLASSES = ("BPSK", "QPSK", "QAM16", "GFSK", "WBFM")
SERIALS = ("3123D52", "3123D64", "3123D7B", "3123EFE", "3124E4A")


def samples(rng, kind, length, snr_db=20, **params):
    return simulate(kind, length, snr_db=snr_db, seed=rng, **params).samples


def pairs(frames):
    return np.stack([np.real(frames), np.imag(frames)], -1)


class Python2Pickler(pickle._Pickler):
    """Python 2 had one type for text and bytes, and its numpy had other module names."""

    def save_string(self, text):
        data = text.encode() if isinstance(text, str) else text
        if self.proto:
            self.write(pickle.BINSTRING + struct.pack("<i", len(data)) + data)
        else:
            self.write(pickle.STRING + repr(data)[1:].encode() + b"\n")
        self.memoize(text)

    def save_global(self, thing, name=None):
        self.write(f"c{thing.__module__.replace('._core', '.core')}\n{thing.__name__}\n".encode())
        self.memoize(thing)

    dispatch = pickle._Pickler.dispatch | {bytes: save_string, str: save_string}


def write_radioml2016(folder, rng, overlapping=False):
    cells = {}
    for kind in CLASSES:
        for snr in (0, 18):
            run = samples(rng, kind, 128 * 21, snr)
            frames = np.lib.stride_tricks.sliding_window_view(run, 128)[:: 64 if overlapping else 128]
            frames = frames if overlapping else frames[:10] / abs(frames[:10]).sum(1, keepdims=True)
            cells[kind, snr] = np.ascontiguousarray(pairs(frames).swapaxes(1, 2))
    path = folder / ("2016.04C.multisnr.pkl" if overlapping else "RML2016.10a_dict.pkl")
    with path.open("wb") as file:
        Python2Pickler(file, 2 if overlapping else 0).dump(cells)
    return path


def write_radioml2018(folder, rng):
    columns = {"OOK": 0, "BPSK": 3, "QPSK": 4, "QAM16": 12, "WBFM": 21}
    rows = [(kind, snr) for kind in columns for snr in (0, 30) for _ in range(6)]
    with h5py.File(path := folder / "GOLD_XYZ_OSC.0001_1024.hdf5", "w") as file:
        file["X"] = pairs([samples(rng, kind, 1024, snr) for kind, snr in rows])
        file["Y"] = np.eye(24, dtype=np.int64)[[columns[kind] for kind, _ in rows]]
        file["Z"] = [[snr] for _, snr in rows]
    return path


def write_radchar(folder, rng):
    frames, labels = [], []
    for index in range(40):
        code, snr = ("plain", "barker", "polyphase", "frank", "lfm")[index // 8], int(rng.integers(10, 21))
        width, period, delay = rng.uniform([10e-6, 17e-6, 1e-6], [16e-6, 23e-6, 10e-6])
        train = {"pulse_width_s": width, "period_s": period, "delay_s": delay, "count": int(rng.integers(2, 7))}
        signal, _ = simulate_with_truth("radar", 512, sample_rate=3.2e6, snr_db=snr, seed=rng, code=code, **train)
        frames.append(signal.samples)
        labels.append((index, index // 8, train["count"], width, delay, period, snr))
    names = "index,signal_type,number_of_pulses,pulse_width,time_delay,pulse_repetition_interval,signal_to_noise_ratio"
    with h5py.File(path := folder / "RadChar-Tiny.h5", "w") as file:
        file["iq"] = np.array(frames, np.complex128)
        file["labels"] = np.rec.fromrecords(labels, names=names)
    return path


def write_oracle(folder, rng):
    root = folder / "KRI-16Devices-RawData"
    for feet in (2, 8, 14):
        (root / f"{feet}ft").mkdir(parents=True)
        for device, serial in enumerate(SERIALS):
            for run in (1, 2):
                base = root / f"{feet}ft" / f"WiFi_air_X310_{serial}_{feet}ft_run{run}"
                data = samples(rng, "OFDM", 12_288, sample_rate=5e6, offset_hz=2e3 * device)
                data.astype(np.complex128).tofile(f"{base}.sigmf-data")
                metadata = {
                    "global": {"core:datatype": "cf32", "core:sample_rate": 5e6, "core:version": "0.02"},
                    "captures": [{"core:sample_start": 0, "frequency": 2_450_000_000}],
                    "annotations": [{"core:sample_start": 0, "core:sample_count": len(data)}],
                }
                base.with_suffix(".sigmf-meta").write_text(json.dumps({"_metadata": metadata}))
    return root


def write_wisig(folder, rng):
    def cell(device):
        frames = [samples(rng, "OFDM", 256, sample_rate=25e6, offset_hz=2e4 * device) for _ in range(6)]
        return list(pairs(frames).astype(float).reshape(2, 3, 256, 2))

    book = {
        "tx_list": ["14-10", "14-7", "20-15", "20-19", "6-15"],
        "rx_list": ["1-1", "1-19"],
        "capture_date_list": ["2021_03_01", "2021_03_08", "2021_03_15"],
        "equalized_list": [0, 1],
        "data": [[[cell(device) for _ in range(3)] for _ in range(2)] for device in range(5)],
    }
    book["data"][1][0][2] = [np.zeros((0, 256, 2))] * 2
    (path := folder / "ManySig.pkl").write_bytes(pickle.dumps(book, 4))
    return path


def write_folder(folder, rng):
    for kind in CLASSES:
        (place := folder / "mine" / kind.replace("QAM16", "16qam")).mkdir(parents=True)
        for take in range(4):
            save(simulate(kind, 8192, seed=rng), place / f"take{take}_1Msps.cf32")
    return folder / "mine"


def write_sigmf(folder, rng):
    (root := folder / "annotated").mkdir()
    for take in range(4):
        parts = [samples(rng, kind, 2048) for label in CLASSES for kind in ("noise", label)]
        notes = [
            {"core:sample_start": 2048 + 4096 * place, "core:sample_count": 2048, "core:label": label}
            for place, label in enumerate(CLASSES)
        ]
        save(Signal(np.concatenate(parts), 1e6, 433e6), root / f"take{take}.sigmf-meta", annotations=notes)
    return root


WRITERS = {
    "radioml2016": write_radioml2016,
    "radioml2016.04c": lambda folder, rng: write_radioml2016(folder, rng, overlapping=True),
    "radioml2018": write_radioml2018,
    "radchar": write_radchar,
    "oracle": write_oracle,
    "wisig": write_wisig,
    "folder": write_folder,
    "sigmf": write_sigmf,
}


@pytest.fixture(scope="session")
def small_set(tmp_path_factory):
    """`small_set(importer)` is a file or folder that it reads with no options. Copy it before changing it."""
    return cache(lambda kind: WRITERS[kind](tmp_path_factory.mktemp(kind), np.random.default_rng(0)))


@pytest.fixture(scope="session")
def run():
    """`run(*arguments)` is the command's output. It runs in this process, which is quick, and raises its errors."""

    def invoke(*arguments):
        result = CliRunner().invoke(cli.pred, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke
