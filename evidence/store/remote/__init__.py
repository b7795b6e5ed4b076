"""Files behind URLs: S3, the web, and whatever else fsspec reads."""

from .files import list_entries, list_names, list_urls, reading
from .folder import RemoteFolder
from .retries import forget_outages

__all__ = ["RemoteFolder", "forget_outages", "list_entries", "list_names", "list_urls", "reading"]
