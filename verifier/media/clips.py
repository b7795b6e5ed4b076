"""Tell a clip from a still without importing the video stack."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from ..inputs.files import read_file
from ..outcomes import VerificationError
from .header import MAX_IMAGE_BYTES, read_header, sniff

_VIDEO_NAME = re.compile(
    r"\.(mp4|m4v|mov|mkv|webm|avi|m?ts|m2ts|mpe?g|flv|ogv|wmv|mxf|ivf|y4m|3gp|h26[45])($|\?)", re.I
)
# ISO boxes, Matroska, AVI, YUV4MPEG, FLV, Ogg and MPEG program streams.
_VIDEO_START = re.compile(rb"....(ftyp|moov|mdat)|\x1a\x45\xdf\xa3|RIFF....AVI |YUV4MPEG|FLV|OggS|\0\0\1\xba", re.S)
_ANIMATED = {"GIF", "PNG", "WEBP", "AVIF"}  # the pages of a TIFF are no clip


def is_named_as_video(name: str) -> bool:
    return bool(_VIDEO_NAME.search(name))


def is_clip(media: object) -> bool:
    """A video, an animation or a folder. What cannot be read is left for the reader of stills to explain."""
    with suppress(OSError, ValueError, VerificationError):
        if isinstance(media, bytes):
            return sniff(media) in _ANIMATED and read_header(media, "").frames > 1
        if isinstance(media, str | os.PathLike) and (path := Path(media)).is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                head = file.read(2**16)
            if (format := sniff(head)) is None:
                return bool(_VIDEO_START.match(head)) or is_named_as_video(path.name)
            announced = format in {"GIF", "AVIF"} or b"acTL" in head or b"ANIM" in head
            return announced and is_clip(read_file(path, limit=MAX_IMAGE_BYTES))
        return isinstance(media, str | os.PathLike) and bool(os.fspath(media)) and Path(media).is_dir()
    return False
