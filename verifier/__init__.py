"""The pure library: no Prefect, no store and no network. The names in `__init__.pyi` are public."""

import lazy_loader

# On first use, so that checking an image never pays for importing the video stack.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
