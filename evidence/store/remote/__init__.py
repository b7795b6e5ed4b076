"""Files behind URLs: S3, the web, and whatever else fsspec reads."""

from .faults import forget_outages
from .folder import RemoteFolder
from .reading import list_entries, list_names, reading

__all__ = ["RemoteFolder", "forget_outages", "list_entries", "list_names", "reading"]
