"""Damage to the whole frame: its colours, its detail, and what a codec added."""

import lazy_loader

# On first use, so that the plain pixel rule never pays for importing OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
