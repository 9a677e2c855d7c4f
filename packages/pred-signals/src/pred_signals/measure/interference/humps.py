"""A spectrum as a floor with humps on it, fitted by robust least squares of its logarithm.

A hump is height·(1 + |(f - place) / reach|^order / 4)^-4. An order near 2 suits FSK, 6 suits PSK, and 30 flat noise.
"""

from typing import NamedTuple

import numpy as np

from .layers import best_stretch, middle, smooth, wrapped

BINS = 256
FREQUENCIES = (np.arange(BINS) - BINS // 2) / BINS
_LOWEST = np.array([-25, -0.5, np.log(0.6 / BINS), np.log(1.3)])  # log height, place, log reach, log order
_HIGHEST = np.array([8, 0.5, np.log(0.5), np.log(60)])
_STRIDE = np.array([1.5, 0.03, 0.4, 0.5])  # the most that one step moves each
_STEPS = 7
_SCATTER = 0.35  # of a bin's logarithm; misfits beyond it count less


class Fit(NamedTuple):
    params: np.ndarray  # a row for each hump
    humps: np.ndarray  # their spectra
    base: np.ndarray  # the spectrum beneath them
    misfit: float

    @property
    def model(self) -> np.ndarray:
        return self.base + self.humps.sum(0)


def bare(spectrum: np.ndarray, base: np.ndarray) -> Fit:
    return Fit(np.zeros((0, 4)), np.zeros((0, BINS)), base, _misfit(spectrum, base))


def with_another(spectrum: np.ndarray, fit: Fit) -> Fit:
    """One more hump, begun where the spectrum stands furthest above the fit; then all move together."""
    params = np.clip(np.vstack([fit.params, _guess(spectrum, fit)]), _LOWEST, _HIGHEST)

    humps, slopes = _shapes(params)
    fit, damping = Fit(params, humps, fit.base, _misfit(spectrum, fit.base + humps.sum(0))), 0.02
    for _ in range(_STEPS):
        model = fit.model
        errors = np.log(spectrum / model)
        jacobian = np.vstack([slopes, fit.base]) / model
        spread = 1 + (errors / _SCATTER) ** 2
        weighted = jacobian / np.where(errors > 0, spread, np.sqrt(spread))
        normal = weighted @ jacobian.T
        step = np.linalg.solve(normal + np.diag(damping * normal.diagonal() + 0.3), weighted @ errors)
        params = np.clip(fit.params + np.clip(step[:-1].reshape(-1, 4), -_STRIDE, _STRIDE), _LOWEST, _HIGHEST)
        base = fit.base * np.exp(min(max(step[-1], -0.2), 0.2))
        humps, new_slopes = _shapes(params)
        misfit = _misfit(spectrum, base + humps.sum(0))
        if misfit >= fit.misfit:
            damping = 10 * damping + 0.3
            continue
        gain, fit, slopes, damping = fit.misfit - misfit, Fit(params, humps, base, misfit), new_slopes, damping / 4
        if gain < 0.3:
            break
    return fit


def _guess(spectrum: np.ndarray, fit: Fit) -> list[float]:
    """The first hump lies under the highest point. A later one may pass beneath those that are there."""
    model, smoothed = fit.model, smooth(spectrum, 3)
    excess = smoothed - model
    if len(fit.params):
        rise = np.log(smoothed / model)
        start, stop = best_stretch(rise - max(0.25, rise.max() / 2))
        height = max(middle(excess[start:stop]), model[start] / 10)
        start, stop = best_stretch(np.abs(rise) - np.abs(np.log(smoothed / (model + height))) - 0.02)
        order = 5.0
    else:
        third = max(smooth(excess, 3).max(), model[0] / 10) / 3
        start, stop = best_stretch(np.minimum(excess - third, third))
        height = max(middle(excess[start:stop]), third)
        half, low = (np.diff(best_stretch(np.sign(excess - height / fall)))[0] for fall in (2, 30))
        order = 1.95 / np.log(max(low - 1, 1.04 * half) / half)
        order = max(order, 4)
    return [np.log(height), FREQUENCIES[start:stop].mean(), np.log((stop - start) / 2 / BINS), np.log(order)]


def _shapes(params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The humps' spectra, and their derivatives by each parameter in turn."""
    height, place, reach, order = params.T[:, :, None]
    order, distance = np.exp(order), wrapped(FREQUENCIES - place) + 1e-9
    exponent = np.minimum(order * (np.log(np.abs(distance)) - reach), 30)
    raised = np.exp(exponent)
    fall = 1 / (1 + raised / 4)
    humps = np.exp(height) * (fall * fall) ** 2
    steepness = humps * fall * raised
    slopes = np.stack([humps, steepness * order / distance, steepness * order, -steepness * exponent], 1)
    return humps, slopes.reshape(-1, BINS)


def _misfit(spectrum: np.ndarray, model: np.ndarray) -> float:
    """Power that is left over costs little, since another hump may yet explain it."""
    spread = 1 + (np.log(spectrum / model) / _SCATTER) ** 2
    return float(np.where(spectrum > model, np.log(spread) / 2, np.sqrt(spread) - 1).sum())
