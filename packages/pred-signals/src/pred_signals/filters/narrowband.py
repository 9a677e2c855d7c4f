"""Tell a narrow interferer from a narrow signal that is wanted."""

import numpy as np
from scipy import fft, ndimage

from .evidence import Context, entangled, look_beneath
from .excision import excise_frequency, find_bands
from .findings import Finding, Layer, in_bands
from .frames import mean_spectrum
from .sweeps import ridge_track

_PROBE = 16384  # samples on each side of the middle, which are enough to show a steady signal


def suspect_narrowband(samples: np.ndarray, context: Context) -> Layer:
    """A strong band that lies on a wider signal. One that lies beside it may be the wanted one."""
    bands = find_bands(samples)
    if not bands.any():
        return [], samples
    frequencies, spectrum = fft.fftfreq(len(bands)), mean_spectrum(samples, len(bands))
    centre, strength = float(frequencies[spectrum.argmax()]), float(np.mean(spectrum * bands))
    if strength < 0.4 * spectrum.mean() or in_bands(centre, context.keep):
        return [], samples
    rest = excise_frequency(samples)
    beneath = look_beneath(rest[max(0, len(rest) // 2 - _PROBE) :][: 2 * _PROBE], context.least_power(strength))
    if not beneath.steady or entangled(samples - rest, rest, beneath.power):
        return [], samples
    track = ridge_track(rest, 256)
    if track is not None and np.ptp(track) > 0.2:  # the wide one is a sweep, so the narrow one is wanted
        return [], samples
    if beneath.band.any():
        around = ndimage.maximum_filter1d(bands, 9, mode="wrap") & ~bands
        if beneath.band[np.flatnonzero(around) * len(beneath.band) // len(bands)].mean() < 0.25:
            return [], samples
    centre = float(np.average(frequencies, weights=spectrum * bands))
    return [Finding("narrowband", "interference", strength, 0, len(samples), centre, float(bands.mean()))], rest
