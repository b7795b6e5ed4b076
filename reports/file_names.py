"""File names made from users' text."""

from __future__ import annotations

import re

from ..evidence.store.store import sha256_of

_LONGEST_NAME = 80


def safe_name(text: str) -> str:
    """A file name that stays in its folder on every system. Texts that had to be changed get a hash, to stay apart."""
    name = re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")[:_LONGEST_NAME]
    reserved = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name)
    return name if name == text and not reserved else f"{name}-{sha256_of(text)[:8]}".lstrip("-")
