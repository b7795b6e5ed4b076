"""Search a file's loose bytes for pictures, and those pictures' own loose bytes in turn."""

from __future__ import annotations

import base64
import io
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...media import read_header
from ...media.containers import iso_boxes
from ...media.header import sniff
from ...outcomes import VerificationError
from ..sources import open_source
from ..video import declared_size
from .heif import heif_parts
from .movies import embedded_frames
from .parts import ExtraPictures, LocationTag, LooseBytes, Part
from .stills import TRAILER, bmp_parts, gif_parts, jpeg_parts, png_parts, webp_parts
from .tiff import tiff_parts

_PICTURE_SIZED = 1024  # bytes once compressed: a JPEG of a face at 64 px takes about this
_MAX_PICTURES = 64  # in one file's loose bytes; what follows them goes unexplained
_DEPTH_MAP = "the depth map"
_FORMATS: dict[str | None, Callable[[bytes], Iterator[Part]]] = {
    "JPEG": jpeg_parts,
    "PNG": png_parts,
    "WEBP": webp_parts,
    "GIF": gif_parts,
    "BMP": bmp_parts,
    "TIFF": tiff_parts,
    "HEIC": heif_parts,
    "AVIF": heif_parts,
}
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff[\xc0-\xfe]|\x89PNG\r\n\x1a\n|GIF8[79]a|RIFF....(?:WEBP|AVI )|\0\0\0.ftyp"
    rb"|\x1a\x45\xdf\xa3.{1,8}\x42\x86|\AII\*\0|\AMM\0\*|\ABM....\0\0\0\0",
    re.DOTALL,
)
_LINE_BREAK = rb"&#x[AaDd];|&#1[03];|\\n|[\r\n]"
_BASE64 = re.compile(rb"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60}(?:[A-Za-z0-9+/]++|" + _LINE_BREAK + rb")*+")
# A camera maker's notes, which Pixel phones keep in XMP and not in EXIF.
_MAKER_NOTE = re.compile(rb"""(maker_?note|shot_log_data|PortraitNote)(=["']|>)\s*\Z""", re.IGNORECASE)
_XMP_LOCATION = re.compile(rb"""GPSLatitude(=["']|>)[-+]?\d""")
_MAP = re.compile(rb"hdrgm:|HDRGainMap|hdrgainmap|21496|aux:depth|depthData:|[Mm]atte")  # as maps name themselves


def still_parts(data: bytes) -> Iterator[Part]:
    return _FORMATS[sniff(data)](data)


def searched(parts: Iterable[Part]) -> Iterator[Part]:
    """Pictures, location tags, and only those loose bytes that could hold a picture and are not explained."""
    count = 0
    for first in parts:
        waiting = deque([first])
        while waiting:
            if not isinstance(part := waiting.popleft(), LooseBytes):
                yield part
            elif count < _MAX_PICTURES and (inside := _first_file(part)):
                count += 1
                waiting += inside
            else:
                if _XMP_LOCATION.search(part.data):
                    yield LocationTag("XMP")
                waiting += _decoded_text(part)
                if (not part.metadata or count >= _MAX_PICTURES) and _is_picture_sized(part.data):
                    yield part


def _first_file(part: LooseBytes) -> list[Part]:
    """The first picture or video in it, what that carries, and the bytes before and after."""
    for match in _SIGNATURE.finditer(part.data):
        before, data = replace(part, data=part.data[: match.start()]), part.data[match.start() :]
        where = {TRAILER: "a picture after the main one"}.get(part.where, part.where)
        where = where if where.endswith(("thumbnail", "art", "one")) else f"a picture in {where}"
        if sniff(data) is None:
            top = list(iso_boxes(data, 0, len(data))) if data[4:8] == b"ftyp" else []
            end = top[-1][2] if top else declared_size(io.BytesIO(data)) or len(data)
            video = ExtraPictures(
                where.replace("a picture", "a video"), partial(embedded_frames, io.BytesIO(data[:end]))
            )
            return [before, video, replace(part, data=data[end:])]
        try:
            read_header(data, where)
        except VerificationError:
            if part.metadata and match[0].startswith((b"\xff\xd8\xff\xdb", b"\xff\xd8\xff\xe0", b"\x89", b"\0")):
                return [before, LooseBytes(f"a damaged picture in {part.where}", data[1:])]
            continue
        *inner, rest = still_parts(data)
        assert isinstance(rest, LooseBytes)
        own = data[: len(data) - len(rest.data)] if rest.where == TRAILER else data
        is_map = part.where == _DEPTH_MAP or any(isinstance(one, LooseBytes) and _MAP.search(one.data) for one in inner)
        picture = ExtraPictures("a gain or depth map" if is_map else where, partial(_frames, own), is_map)
        return [before, picture, *inner, replace(part, data=rest.data)]
    return []


def _frames(data: bytes) -> Iterator[np.ndarray]:
    return (frame.planes().luma for frame in open_source(data).frames())


def _decoded_text(part: LooseBytes) -> Iterator[LooseBytes]:
    """XMP holds thumbnails, depth maps and whole originals as Base64."""
    for match in _BASE64.finditer(part.data):
        text = re.sub(_LINE_BREAK, b"", match[0])
        if len(text) >= _PICTURE_SIZED // 2 and len(set(text)) > len("0123456789abcdef"):
            key = part.data[max(match.start() - 32, 0) : match.start()]
            data = base64.b64decode(text[: len(text) - (len(text) % 4 == 1)] + b"==")
            is_note = data.startswith(b"HDRP") or _MAKER_NOTE.search(key) is not None
            yield LooseBytes(_DEPTH_MAP if b"Depth:" in key else part.where, data, metadata=is_note)


def _is_picture_sized(data: bytes) -> bool:
    """Padding shrinks to nothing, and text was searched for what it can hold."""
    if len(data) < _PICTURE_SIZED or not re.search(rb"[\x01-\x08\x0e-\x1f]", data[16:]):
        return False
    return len(zlib.compress(data.strip(b"\0")[: 2**20], 1)) >= _PICTURE_SIZED
