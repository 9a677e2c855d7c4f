"""Score any model on PReD's tasks. Names load on first use, so that `pred` starts quickly."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
