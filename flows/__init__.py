"""Prefect flows. The names in `__init__.pyi` are public, and each flow can be a subflow of your own."""

import lazy_loader

from .. import tasks as tasks  # turns telemetry off before anything imports Prefect

# On first use, so that a server can start while Prefect is being imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
