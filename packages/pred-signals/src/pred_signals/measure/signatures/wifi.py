"""The preambles of 802.11a, g and n, and the turned constellation of HT-SIG that marks an 802.11n frame."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power
from ...protocols.wifi_ppdu import HT_TRAINING, LEGACY, LEGACY_TRAINING, RATE_HZ
from .statistics import padded, short_spectra, squash
from .window import TINY, Window

WIFI_NAMES = ("wifi_preamble", "wifi_frames", "wifi_ht_rotation", "wifi_ht_training", "wifi_ht")
_SEARCH = 512  # samples in which a preamble of 320 is sought
_SHIFT = 8  # samples by which a transmitter may delay or advance the HT fields
_HEAD = 720 + _SHIFT
_CANDIDATES = 8
_FOUND = 17  # times the noise; the best match in noise seldom reaches it
_BINS = 256
_TEETH = 16 * np.array([tooth for tooth in range(-6, 7) if tooth])  # the short field's tones, in those bins
_NUDGES = np.array([-1, 0, 1])  # in bins of the search
_PREAMBLES = np.stack([np.roll(fft.fft(LEGACY_TRAINING, _SEARCH).conj(), nudge) for nudge in _NUDGES])
_LONG = fft.fft(LEGACY_TRAINING[192:256])
_DATA, _PILOTS, _PILOT_SIGNS = LEGACY[6].carriers, np.array([-21, -7, 7, 21]), np.array([1, 1, 1, -1])
_COMB = np.zeros((_BINS, _BINS), np.float32)
_COMB[(np.arange(_BINS)[:, None] + _TEETH) % _BINS, np.arange(_BINS)[:, None]] = 1


class Frames(NamedTuple):
    """Statistics of the frames in one or more windows. Each is the highest that a frame gave."""

    preamble: float = 0.0
    number: int = 0
    rotation: float = -10.0  # near 10 for HT-SIG, -10 for BPSK data and 0 for other data
    training: float = 0.0  # the HT training fields' match, as a share of the preamble's

    def joined(self, other: "Frames") -> "Frames":
        rotation, training = max(self.rotation, other.rotation), max(self.training, other.training)
        return Frames(max(self.preamble, other.preamble), self.number + other.number, rotation, training)

    def signatures(self) -> tuple[float, ...]:
        if not self.number:
            return squash(self.preamble - 10) if self.preamble else 0.0, 0.0, 0.0, 0.0, 0.0
        count = np.log2(1 + min(self.number, 7))
        verdict = np.clip(max(self.rotation - 3, 10 * self.training - 5), 0, 4)
        return squash(self.preamble - 10), count, self.rotation / 2, 4 * self.training, verdict


def wifi_frames(window: Window, centre_hz: float) -> Frames:
    """The short field's comb proposes places and carriers, and the whole preamble confirms them, either way up."""
    samples = window.samples if window.rate == RATE_HZ else window.cut(centre_hz, RATE_HZ, exact=True).samples
    cells = short_spectra(samples, 144, 64, _BINS, tapered=False)
    combs = cells @ _COMB / (cells.mean(axis=1, keepdims=True) + 0.01 * cells.mean() + TINY)
    combs[:, 17:-16] -= 4  # most recordings are centred, and a comb that is one tooth off nearly fits
    tops = combs.max(axis=1)
    rows = np.argsort(-tops * (tops == ndimage.maximum_filter1d(tops, 9)))[:_CANDIDATES]
    samples = padded(np.concatenate([np.zeros(80, np.complex64), samples]), 64 * len(cells) + 1200)
    time = np.arange(_SEARCH + 600)
    pieces = samples[64 * rows[:, None] + time] * phasor(-combs[rows].argmax(axis=1)[:, None] * time / _BINS)
    pieces = np.concatenate([pieces, pieces.conj()])
    heads = pieces[:, :_SEARCH]
    matches = power(fft.ifft(fft.fft(heads)[:, None] * _PREAMBLES))
    usual = np.maximum(matches.mean(axis=(1, 2)), 320 * power(heads[:, 96:-96]).mean(axis=1)) + TINY
    matches = matches[:, :, : _SEARCH - 320]
    strengths = matches.max(axis=(1, 2)) / usual
    frames = Frames(float(strengths.max()))
    for index in np.argmax(strengths.reshape(2, -1), axis=0) * len(rows) + np.arange(len(rows)):
        if strengths[index] > max(_FOUND, 0.4 * frames.preamble):
            nudge, start = divmod(int(matches[index].argmax()), _SEARCH - 320)
            frame = pieces[index, start : start + _HEAD] * phasor(-_NUDGES[nudge] / _SEARCH * time[:_HEAD])
            frames = frames.joined(_read(frame))
    return frames


def _read(frame: np.ndarray) -> Frames:
    """A frame's head: the preamble, L-SIG, and HT-SIG with its training if the frame has them."""
    early, late = (np.vdot(LEGACY_TRAINING[half], frame[half]) for half in (slice(160), slice(160, 320)))
    frame = frame * phasor(-np.angle(late * early.conjugate()) / (2 * np.pi * 160) * np.arange(_HEAD))
    symbols = fft.fft(frame[np.array([188, 252, 412, 492])[:, None] + np.arange(64)])
    equalised = symbols[2:] * (symbols[:2].mean(axis=0) * _LONG.conj()).conj()
    drift = (equalised[:, _PILOTS] * _PILOT_SIGNS).sum()
    squares = equalised[:, _DATA] ** 2 * np.exp(-2j * np.angle(drift))
    squares /= np.sqrt(np.abs(squares)) + TINY
    rotation = -squares.real.sum() / (np.linalg.norm(squares) + TINY)
    lagged = np.abs(np.correlate(frame[560 - _SHIFT :], HT_TRAINING))
    training = max(lagged[_SHIFT], 0.85 * lagged.max()) / (abs(early) + abs(late) + TINY) * 2
    return Frames(0.0, 1, float(rotation), min(float(training), 1.25))
