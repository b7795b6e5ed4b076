"""The order of releases."""

from __future__ import annotations

import re

from ...suites.attempt_joining import natural_order

_PRE_RELEASE = re.compile(r"[-_.~]?(dev|alpha|beta|pre|rc|a|b)[-_.]?", re.IGNORECASE)
_PRE_RELEASE_ORDER = ("dev", "a", "alpha", "b", "beta", "pre", "rc")


def release_order(release: str) -> list[tuple[int, int, str]]:
    """Natural order, in which 2.0-rc2 comes before 2.0-rc10, and both before 2.0."""

    def rank(position: int, number: int, text: str) -> tuple[int, int, str]:
        tag = _PRE_RELEASE.fullmatch(text) if position else None
        return (0, _PRE_RELEASE_ORDER.index(tag[1].lower()), text) if tag else (1, number, text)

    return [rank(position, *part) for position, part in enumerate(natural_order(release))]
