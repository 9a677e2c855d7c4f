"""Decide an OFDM signal's subcarriers blindly, and read the faults from what is left over."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power
from .decisions import SLICERS, doubted, line
from .marks import Keying, Mark, Marks, modulator_marks, regress

_PREAMBLE, _MIN_SYMBOLS = 5, 6
_MAX_LAG = 256


class _Decided(NamedTuple):
    misfit: float  # below 1, the decisions are believed
    points: np.ndarray  # (symbols, subcarriers)
    channel: np.ndarray  # for each subcarrier
    turn: np.ndarray  # for each symbol


def subcarriers(samples: np.ndarray, starts: np.ndarray, lag: int, cycles: np.ndarray) -> np.ndarray:
    """Of the `lag` samples from each start, once the phase `cycles` is taken off."""
    return fft.fft((samples * phasor(-cycles))[starts[:, None] + np.arange(lag)], norm="forward")


def decided_marks(keying: Keying, prefixes: np.ndarray, lag: int, cycles: np.ndarray) -> Marks:
    """It takes a symbol of a whole number of samples, whose guard is a quarter or an eighth of it."""
    beats = {period: phasor(prefixes / period).mean() for period in (lag + lag // 4, lag + lag // 8)}
    period = max(beats, key=lambda period: abs(beats[period]))
    first = round(np.angle(beats[period]) / (2 * np.pi) * period) % period
    starts = np.arange(first, min(len(keying.samples) - lag, prefixes[-1] + lag), period)[_PREAMBLE:]
    if lag % 8 or lag > _MAX_LAG or abs(beats[period]) < 0.7 or len(starts) < _MIN_SYMBOLS:
        return {}
    heard = subcarriers(keying.samples, starts, lag, cycles)
    levels = power(heard).mean(axis=0)
    used = levels > 0.12 * np.quantile(levels, 0.75)
    used[0] = False
    used &= used[-np.arange(lag)]
    decided = _decide(heard, used, (period - lag) / 2) if used.sum() >= 12 else None
    if decided is None or decided.misfit > 1:
        return {}
    points, gain = decided.points, decided.turn[:, None] * decided.channel
    left = heard - gain * points
    errors = power(left)[:, used].mean(axis=1)
    good = errors < 2.5 * np.median(errors)
    spike = keying.spike * np.arange(len(cycles))
    scale = np.float32(used.sum() ** 0.5)
    sent = fft.ifft(points, norm="forward") / scale
    cubic = fft.fft(sent * power(sent), norm="forward") * scale
    faults = [
        gain * points[:, -np.arange(lag)].conj(),
        gain * cubic,
        gain * points,
        subcarriers(keying.samples.conj(), starts, lag, cycles - 2 * spike),  # the receiver's own image
    ]
    table = np.stack([*faults, left])[:, good][:, :, used].reshape(len(faults) + 1, -1).T * scale
    found, variances = regress(table[:, :-1], table[:, -1])
    middles = starts[good] + lag // 2
    centre = np.column_stack([gain[good, 0] * scale, phasor(spike[middles] - cycles[middles])])
    leakage, doubts = regress(centre, heard[good, 0])
    marks = modulator_marks(
        complex(leakage[0]), (doubts[0] / 2) ** 0.5, complex(found[0]), (variances[0] / 2) ** 0.5 * 1.3
    )
    marks["compression"] = Mark(-float(found[1].real), float(variances[1] ** 0.5))
    return marks | {name: doubted(marks[name], decided.misfit) for name in ("image", "compression")}


def _decide(heard: np.ndarray, used: np.ndarray, early: float) -> _Decided | None:
    """Start from the second or fourth power, then take turns at deciding and at fitting a channel of short echoes."""
    lag = heard.shape[1]
    index = fft.fftfreq(lag, 1 / lag)
    amplitude = np.sqrt(_across(power(heard).mean(axis=0) * used) / (_across(used * 1.0) + 1e-9)).astype(np.float32)
    level = heard * used / (amplitude + np.float32(1e-9))
    for order, raised in ((2, level**2), (4, -(level**4) / np.maximum(power(level) / 2, 1))):
        tones = power(fft.fft2(fft.fftshift(raised, axes=1), (2 * len(heard), 4 * lag)))
        if tones.max() > (14 if order == 4 else 0.15 * used.sum() * len(heard)) * tones.mean():
            break
    else:
        return None
    drift, slope = np.unravel_index(np.argmax(tones), tones.shape)
    span = lag / order  # the power cannot tell delays this far apart; the window starts about `early` samples early
    delay = (-slope / (4 * order) - early + span / 2) % span + early - span / 2
    tilt = phasor(-index * delay / lag)
    raised = raised * tilt.conj() ** order
    across = _across((raised * phasor(-np.arange(len(heard)) * drift / len(tones))[:, None]).sum(axis=0))
    along = ndimage.uniform_filter1d(raised @ across.conj(), 5)
    across = _across(along.conj() @ raised)
    phase = fft.ifftshift(np.unwrap(np.angle(fft.fftshift(across + ~used * across[[-2, 2]].sum() * 1e-3))))
    start = (
        amplitude * tilt * phasor(phase / (2 * np.pi * order)),
        phasor(np.unwrap(np.angle(along)) / (2 * np.pi * order)),
    )
    delays = np.arange(-4, 21) * lag / 64
    basis = phasor(-np.outer(index, delay + delays) / lag)
    prior = np.diag(np.exp(np.abs(delays) * 16 / lag) * (delays != 0)) * 2 / len(heard)
    smoother = (basis @ np.linalg.solve((basis.conj().T * used) @ basis + prior, basis.conj().T * used)).astype(
        np.complex64
    )
    trials = []
    for decide, limit in SLICERS[order][: order - 1]:
        channel, turn = start
        for _ in range(5):
            symbols = heard * (turn.conj()[:, None] / (channel + np.float32(1e-9)))
            points = decide(symbols) * used
            is_pilot = used & (np.minimum(symbols.real**2, symbols.imag**2).mean(axis=0) < 0.06) & (order == 4)
            is_pilot &= np.abs((symbols**2).mean(axis=0)) > 0.8
            pilots = symbols[:, is_pilot]
            axis = np.where((pilots**2).real.sum(axis=0) > 0, 1, 1j)
            points[:, is_pilot] = line(2, pilots / axis) * axis
            matched = heard * points.conj()
            turn = matched @ channel.conj()
            turn /= np.abs(turn) + 1e-20
            channel = smoother @ (turn.conj() @ matched / (power(points).sum(axis=0) + 1e-9))
        errors = power(heard - turn[:, None] * channel * points)[:, used].mean(axis=1) / power(channel[used]).mean()
        trials.append(_Decided(float(np.median(errors)) / limit, points, channel, turn))
        if trials[-1].misfit < 0.4:
            break
    return min(trials, key=lambda trial: trial.misfit)


def _across(values: np.ndarray) -> np.ndarray:
    """Smoothed over neighbouring subcarriers."""
    return values + np.roll(values, 1) + np.roll(values, -1)
