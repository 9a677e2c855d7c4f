"""PReD's encoders, projector and decoder. Names load on first use, so that `pred` starts without torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
