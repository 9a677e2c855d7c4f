import pytest

from pred_data import Answer, load_model
from pred_signals import save
from pred_signals.scenes import Emitter, Scene


class Scripted:
    """A model that gives each task one `(value, confidence)` and perhaps a text, and declines the others."""

    def __init__(self, **said):
        self.said, self.asked = said, []

    def answer(self, requests):
        self.asked += [request.task for request in requests]
        return [self._answer(request.task) for request in requests]

    def _answer(self, task):
        if task not in self.said:
            return Answer("Unable to answer", None, task, "unable", 0.0, None)
        value, confidence, text = (*self.said[task], "Said.")[:3]
        return Answer(text, {"kind": value} if task == "ssd" else value, task, "answered", confidence, None)


@pytest.fixture(scope="session")
def scripted():
    return Scripted


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture(scope="session")
def scene():
    """Three QPSK bursts at +200 kHz, and one of FSK at -250 kHz that overlaps the second in time."""
    qpsk = Emitter(
        "QPSK",
        start_s=0.01,
        duration_s=0.01,
        every_s=0.03,
        offset_hz=200e3,
        inband_snr_db=25,
        params={"symbol_rate_hz": 100e3},
    )
    fsk = Emitter("CPFSK", start_s=0.03, duration_s=0.03, offset_hz=-250e3, params={"symbol_rate_hz": 20e3})
    return Scene([qpsk, fsk], 1e6, 0.1, center_frequency=915e6, floor_db=-30, seed=1)


@pytest.fixture(scope="session")
def recording(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "two_915M_1000k.cu8"
    save(scene.signal, path)
    return path
