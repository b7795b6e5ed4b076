"""Paths and URLs as text: telling them apart, joining them, and taking their secrets out."""

from __future__ import annotations

import os
import posixpath
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+(://|::)")
_URL_IN_TEXT = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://[^\s'\"<>]+")


def is_url(location: str) -> bool:
    return _URL.match(location) is not None and not location.startswith("file://")


def local_path(location: str) -> Path:
    return Path(unquote(urlsplit(location).path) if location.startswith("file://") else location).expanduser()


def beside(base: str, location: str) -> str:
    """A location as written in the file `base`."""
    if is_url(location):
        return location
    if is_url(base) and not location.startswith(("/", "file://")):
        scheme, _, rest = base.partition("?")[0].partition("://")
        return f"{scheme}://{posixpath.normpath(posixpath.join(posixpath.dirname(rest), location))}"
    path = local_path(base).parent / local_path(location)
    if "\\" in location and not os.path.lexists(path):  # written on Windows
        path = local_path(base).parent / location.replace("\\", "/")
    tidy = os.path.normpath(path)  # for people to read; but `..` after a symbolic link leads elsewhere
    return tidy if ".." not in path.parts or os.path.realpath(tidy) == os.path.realpath(path) else str(path)


def absolute(location: str) -> str:
    return location if is_url(location) else str(local_path(location).absolute())


def redact(text: str) -> str:
    """Drop the password, query and fragment of every URL in a text: that is where signed URLs keep their secret."""
    if is_url(text):
        text = re.split(r"[?#]", text)[0] if text.startswith("http") else text.partition("?")[0]
        # As typed, a password may hold a quote or a slash. A colon before digits is a port.
        text = re.sub(r"://([^/]*@|[^/:]*:(?!\d+/)[^@]*@)", "://", text)
    return _URL_IN_TEXT.sub(lambda url: re.sub(r"://[^/]*@", "://", url[0].partition("?")[0]), text)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks to be left alone. RFC 9110 allows seconds or a date; OpenAI sends milliseconds."""
    from email.utils import parsedate_to_datetime

    for header, seconds in (
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("retry-after", float),
        ("retry-after", lambda text: parsedate_to_datetime(text).timestamp() - time.time()),
    ):
        with suppress(KeyError, ValueError):
            return wait if (wait := seconds(headers[header])) >= 0 else None
    return None
