"""LTE against two real cells: a test base station, and an operator's two-port cell heard over the air."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from pred_signals import PredError
from pred_signals.protocols.lte import lte
from pred_signals.protocols.lte_cell import Cell

# The cell, and the frame that the recording holds. Both were found by trying every MIB on the PBCH.
TEST_CELL, TEST_FRAME = Cell(cell_id=1, blocks=6, phich_resource=2, control_format=3, load=0), 656
LIVE_CELL, LIVE_FRAME = Cell(cell_id=360, blocks=50, phich_resource=2, control_format=2, load=0, second_port=1), 14


def fit(theirs, ours):
    return abs(np.vdot(theirs, ours)) / np.linalg.norm(theirs) / np.linalg.norm(ours)


def demodulate(samples, size, blocks):
    """The grid of the subframe that starts at the first sample."""
    ends = np.cumsum(2 * [138, *6 * [137]]) * size // 128
    carriers, early = np.r_[-6 * blocks : 0, 1 : 6 * blocks + 1], size // 32
    spectra = np.fft.fft([samples[end - early - size : end - early] for end in ends])[:, carriers]
    return spectra * np.exp(2j * np.pi * carriers * early / size)


def our_frame(cell, number, sample_rate, ports=1):
    """One radio frame from the waveform, which is asked to begin four frames earlier."""
    params = {"payload": cell.mib(number - 4), "cell_id": cell.cell_id, "ports": ports, "load": 0}
    samples, truth = lte(np.random.default_rng(0), sample_rate, round(0.09 * sample_rate), **params)
    (frame,) = (frame for frame in truth["frames"] if frame["frame_number"] == number)
    return samples[round(frame["start_s"] * sample_rate) :][: round(0.01 * sample_rate)]


@pytest.fixture(scope="module")
def station(shared):
    samples = np.fromfile(shared / "captures/c23.cf32", np.complex64)
    return samples - samples.mean()


def test_our_waveform_locks_onto_the_test_station(station):
    real = signal.resample(station, 4 * len(station))
    right, wrong = (our_frame(replace(TEST_CELL, cell_id=n), TEST_FRAME, 7.68e6) for n in (1, 8))
    parts = {"sss": (686, 823), "pss": (823, 960), "pbch": (960, 1509), "sss 5": (10286, 10423), "idle": (6138, 7680)}
    for first, stop in parts.values():
        fits = [
            max(fit(real[4 * first + lag : 4 * stop + lag], ours[4 * first : 4 * stop]) for lag in range(-8, 1))
            for ours in (right, wrong)
        ]
        assert fits[0] > 0.95 > 0.5 > fits[1]


def test_control_channels_lie_where_the_test_stations_do(station):
    indicator, _, grants = TEST_CELL.control_channels
    for subframe in range(10):
        real = demodulate(station[1920 * subframe :], 128, 6)
        ours = TEST_CELL.subframe(np.random.default_rng(0), 10 * TEST_FRAME + subframe)
        assert fit(real.take(indicator), ours.take(indicator)) > 0.95
        if subframe == 5:  # a grant for system information, in the first four control channel elements
            on = abs(real[:4]) > 0.4 * abs(real.take(indicator)).mean()
            assert np.array_equal(on, ours[:4] != 0)
            assert on.take(grants[:4]).all()


def predicted(real, cell, number):
    """Our subframe through the two ports' channels, which are fitted to each block's reference signals."""
    plus, minus = (replace(cell, second_port=gain).subframe(np.random.default_rng(0), number) for gain in (1, -1))
    ports, prediction = np.stack([plus + minus, plus - minus], -1), np.zeros_like(real)
    for block in range(cell.blocks):
        known = np.ix_([0, 4, 7, 11], np.arange(12 * block + cell.cell_id % 3, 12 * block + 12, 3))
        channels = np.linalg.lstsq(ports[known].reshape(-1, 2), real[known].ravel())[0]
        prediction[:, 12 * block : 12 * block + 12] = ports[:, 12 * block : 12 * block + 12] @ channels
    return prediction


def test_our_grid_predicts_a_live_cell(shared):
    real = np.fromfile(shared / "captures/c22.cs8", np.int8).astype(np.float32).view(np.complex64)[:400_000]
    real = (real - real.mean()) * np.exp(-2j * np.pi * 6250 / 19.2e6 * np.arange(len(real)))  # its carrier offset
    sync = our_frame(LIVE_CELL, LIVE_FRAME, 19.2e6)[6860:9600]
    start = abs(signal.correlate(real[6860:205_000], sync, "valid")).argmax()
    grid = demodulate(real[start:], 1280, 50)
    parts = {"crs": np.s_[[0, 4, 7, 11], ::3], "pbch": np.s_[9:11, 264:336]}
    parts["pcfich"] = 0, LIVE_CELL.control_channels[0].ravel()
    right = predicted(grid, LIVE_CELL, 10 * LIVE_FRAME)
    wrong = predicted(grid, replace(LIVE_CELL, cell_id=60), 10 * LIVE_FRAME)
    for part in parts.values():
        fits = fit(grid[part], right[part]), fit(grid[part], wrong[part])
        assert fits[0] > 0.95 > 0.5 > fits[1]


@pytest.mark.parametrize(("channel_mhz", "blocks"), [(1.4, 6), (3, 15), (5, 25), (10, 50), (15, 75), (20, 100)])
def test_every_bandwidth_is_sent_as_its_grid_says(channel_mhz, blocks):
    size, cell = 128 * 16, Cell(77, blocks, 2, 1, load=0)
    samples, truth = lte(
        np.random.default_rng(blocks), 30.72e6, 340_000, payload=cell.mib(0), cell_id=77, ports=1, load=0
    )
    assert truth["channel_mhz"] == channel_mhz
    frame = truth["frames"][1]
    start = frame["start_s"] * 30.72e6
    grid = demodulate(samples[int(start) :], size, blocks)
    grid *= np.exp(2j * np.pi * (start % 1) * np.r_[-6 * blocks : 0, 1 : 6 * blocks + 1] / size)
    assert fit(grid, cell.subframe(np.random.default_rng(0), 10 * frame["frame_number"])) > 0.995


@pytest.mark.parametrize("load", [0, 0.3, 0.7, 1])
def test_load_is_the_share_of_the_grid_in_use(load):
    cell, rng = Cell(5, 25, 2, 2, load), np.random.default_rng(0)
    used = [cell.subframe(rng, number)[12:] != 0 for number in range(400)]
    assert np.mean(used) == pytest.approx(load, abs=0.05)


def test_a_channel_that_does_not_fit_names_its_least_rate():
    with pytest.raises(PredError, match="19200000 S/s"):
        lte(np.random.default_rng(0), 15.36e6, 100, channel_mhz=20)
