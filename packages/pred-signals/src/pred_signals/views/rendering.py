"""Draw a registered view."""

import numpy as np

from ..errors import PredError
from ..hooks import views
from ..signal import Signal

MIN_SIZE, MAX_SIZE = 8, 4096


def render(signal: Signal, view: str, size: int = 384) -> np.ndarray:
    """The view as uint8 RGB, shape `(size, size, 3)`."""
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise PredError(f"a view's size must be {MIN_SIZE} to {MAX_SIZE} pixels, not {size}")
    image = views[view](signal, size)
    if image.shape != (size, size, 3) or image.dtype != np.uint8:
        raise PredError(f"the view {view!r} gave {image.dtype} {image.shape}; it must give uint8 {(size, size, 3)}")
    return image
