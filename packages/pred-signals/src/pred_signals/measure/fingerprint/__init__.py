"""The marks that a transmitter's hardware leaves on whatever it sends."""

from .features import NAMES, measure_fingerprint
from .marks import Mark
from .reading import VERSION, Fingerprint, read_fingerprint

__all__ = ["NAMES", "VERSION", "Fingerprint", "Mark", "measure_fingerprint", "read_fingerprint"]
