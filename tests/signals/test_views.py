import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_signals import PredError, Signal, focus, render, simulate
from pred_signals.dsp import shift
from pred_signals.views import PAPER_VIEWS
from pred_signals.views.axes import Axis, framed, ticks
from pred_signals.views.raster import extremes

VIEWS = (*PAPER_VIEWS, "envelope")


def plot_of(image):
    """The pixels inside the frame."""
    blank, inside = framed(len(image), Axis("x", 0, 1), Axis("y", 0, 1))
    blank[:] = image
    return inside


def inked(image):
    return (plot_of(image) != 255).any(axis=2)


@given(st.sampled_from(VIEWS), st.integers(8, 500), st.integers(1, 5000), st.floats(1e-2, 1e11), st.booleans())
def test_any_size_length_and_rate(view, size, length, rate, silent):
    image = render(Signal(np.zeros(length) if silent else simulate("noise", length).samples, rate), view, size)
    assert (image.shape, image.dtype) == ((size, size, 3), np.uint8)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("gain", [2.0**-90, 2.0**90])
def test_gain_changes_no_pixel(view, gain):
    signal = simulate("QPSK", 1024)
    assert np.mean(render(Signal(signal.samples * gain, 1e6), view) != render(signal, view)) < 1e-3


@given(
    st.sampled_from(["iq", "envelope"]), st.sampled_from([128, 65_536, 3_000_001]), st.floats(0, 1, exclude_max=True)
)
def test_a_one_sample_pulse_shows_at_its_time(view, length, place):
    samples = np.zeros(length, np.complex64)
    samples[int(place * length)] = 1
    ink = inked(render(Signal(samples, 1e6), view))
    columns = np.flatnonzero(ink[: len(ink) // 10].any(axis=0))
    assert columns.mean() / len(ink) == pytest.approx(place, abs=0.012)


@given(st.floats(-0.45, 0.45))
def test_a_tone_shows_at_its_frequency(frequency):
    tone = Signal(shift(np.ones(4096, np.float32), frequency), 1e6)
    spectrum = inked(render(tone, "fft"))
    assert np.flatnonzero(spectrum[:30].any(axis=0)).mean() / len(spectrum) == pytest.approx(0.5 + frequency, abs=0.01)
    brightness = plot_of(render(tone, "stft")).sum(axis=(1, 2), dtype=float)
    assert brightness.argmax() / len(brightness) == pytest.approx(0.5 - frequency, abs=0.015)


def test_a_focused_constellation_stands_still():
    signal = simulate("BPSK", 4096, symbol_rate_hz=1e5, offset_hz=123_456, snr_db=40)
    heights = [inked(render(each, "constellation")).any(axis=1).mean() for each in (signal, focus(signal)[0])]
    assert heights[0] > 0.8
    assert heights[1] < 0.1


def test_axes_are_physical():
    title, marks = ticks(Axis("time", 0, 204.8e-6, "s"))
    assert title == "time (us)"
    assert [(round(share * 204.8), label) for share, label in marks] == [(n, str(n)) for n in range(0, 201, 50)]
    samples = simulate("QPSK", 1024).samples
    slow, fast = (render(Signal(samples, rate), "iq") for rate in (1e6, 3e6))
    assert (plot_of(slow) == plot_of(fast)).all()
    assert (slow != fast).any()


@given(st.integers(50, 2000), st.integers(1, 300))
def test_extremes_do_not_depend_on_the_blocks(length, block):
    values = np.random.default_rng(length).normal(size=length)
    found = extremes((values[start : start + block] for start in range(0, length, block)), length, 50)
    columns = [values[np.arange(length) * 50 // length == column] for column in range(50)]
    np.testing.assert_array_equal(found, [[each.min() for each in columns], [each.max() for each in columns]])


@pytest.mark.parametrize(("view", "size", "cause"), [("waterfall", 384, "constellation"), ("fft", 10**6, "size")])
def test_refusals(view, size, cause):
    with pytest.raises(PredError, match=cause):
        render(simulate("QPSK", 128), view, size)
