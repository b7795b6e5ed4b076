"""Make a reply of what an editor's function returned or raised."""

from __future__ import annotations

import io
import os
import traceback
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import numpy as np
from PIL import Image

from ...evidence.store.locations import read_location
from ...evidence.store.urls import retry_after
from ...verifier.inputs.files import require_size
from ...verifier.media import encode_png
from .protocol import MAX_ARTIFACT_BYTES, Reply, is_busy

# By name, since each HTTP client has classes of its own. A read that timed out is not here: the editor was at work.
_LOST_CONNECTION = {
    *("ConnectionError", "ChunkedEncodingError"),  # Python and requests
    *("NetworkError", "ConnectTimeout", "PoolTimeout", "ProxyError", "RemoteProtocolError"),  # httpx
}


def reply_to_value(returned: object, boundary: str) -> Reply:
    """Never transient: the edit was made and paid for, even if its file cannot be fetched."""
    named = returned if isinstance(returned, Mapping) else {boundary: returned}
    try:
        return Reply({str(name): _file_of(value) for name, value in named.items()})
    except Exception as error:
        return Reply(failure=f"What it returned cannot be read: {error}")


def reply_to_error(error: BaseException) -> Reply:
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", getattr(error, "status", None))
    wait = getattr(error, "retry_after", None) or retry_after(getattr(response, "headers", None) or {})
    kinds = {kind.__name__ for raised in (error, error.__cause__) for kind in type(raised).__mro__}
    in_function = traceback.extract_tb(error.__traceback__)[1:2]  # the first frame is our call of it
    where = "".join(f" at {Path(frame.filename).name}, line {frame.lineno}" for frame in in_function)
    return Reply(
        failure=f"It raised {type(error).__name__}{where}: {error}",
        transient=bool(kinds & _LOST_CONNECTION) or (isinstance(status, int) and is_busy(status)),
        retry_after=wait if isinstance(wait, int | float) else None,
    )


def _file_of(value: Any) -> bytes:
    match value:
        case bytes() | bytearray():
            return bytes(value)
        case str() if value.startswith("data:"):
            return urlopen(value).read()
        case str() | os.PathLike():
            return read_location(str(os.fspath(value)), limit=MAX_ARTIFACT_BYTES)
        case Image.Image():
            value.save(buffer := io.BytesIO(), "PNG", compress_level=1)
            return buffer.getvalue()
        case np.ndarray() if value.dtype in (np.uint8, np.uint16):
            return encode_png(value)
        case [only]:
            return _file_of(only)
        case [_, _, *_]:
            raise TypeError(f"it is {len(value)} files, and all but one would go unjudged. Use --repeats instead.")
        case _ if hasattr(value, "read") and not isinstance(value, io.TextIOBase):
            return _read_whole(value)
    raise TypeError(
        "return bytes, a path, a URL, a file open in binary mode, a Pillow image or a uint8 or uint16 array, "
        f"not this {type(value).__name__}."
    )


def _read_whole(file: Any) -> bytes:
    with closing(file):
        if hasattr(file, "seekable") and file.seekable():  # a buffer that was just written stands at its end
            require_size(file.seek(0, os.SEEK_END), MAX_ARTIFACT_BYTES, "the file")
            file.seek(0)
        return bytes(file.read())
