"""Take JPEG, PNG, WebP, GIF and BMP files apart, down to what follows their end."""

from __future__ import annotations

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...media.containers import png_chunks
from .parts import MAX_PART_BYTES, ExtraPictures, LooseBytes, Part
from .tiff import exif_parts

TRAILER = "the data after the picture's end"

_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # within a scan, 0xFF is followed by zero or a restart marker
# How each known JPEG segment begins, its name, and the bytes of header that repeat when it is split.
_SEGMENTS = (
    (b"Exif\0", "EXIF", 6),
    (b"http://ns.adobe.com/xap/", "XMP", 29),
    (b"http://ns.adobe.com/xmp/extension/", "extended XMP", 75),
    (b"Photoshop 3.0\0", "Photoshop", 14),
    (b"JP", "content credentials", 16),
    (b"JFXX\0", "JFIF", 6),
    (b"FPXR\0", "FlashPix", 13),
    (b"ICC_PROFILE\0", "color profile", 14),
    (b"MPF\0", "multi-picture", 4),
    (b"AROT\0", "gain curve", 6),
)
_PNG_PICTURE = {b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"iCCP", b"acTL", b"fcTL", b"fdAT", b"sPLT", b"hIST"}
_WEBP_PICTURE = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}


def jpeg_parts(data: bytes) -> Iterator[Part]:
    joined: defaultdict[tuple[str, bool], bytearray] = defaultdict(bytearray)
    at = 2
    while (marker := _MARKER.search(data, at)) and (kind := marker[0][1]) != 0xD9:
        at = marker.end() + (0 if kind in {0x01, 0xD8} else int.from_bytes(data[marker.end() : marker.end() + 2]))
        body = data[marker.end() + 2 : at]
        if body.startswith(b"JFIF\0") and len(body) >= 14 + 3 * (count := body[12] * body[13] if body[13:] else 0) > 14:
            rgb = np.frombuffer(body, np.uint8, 3 * count, 14).reshape(body[13], body[12], 3)
            yield ExtraPictures("the JFIF thumbnail", lambda rgb=rgb: [rgb[..., 1].copy()])
        elif 0xE0 <= kind <= 0xEF or kind == 0xFE:
            other = "a comment" if kind == 0xFE else f"the APP{kind - 0xE0} segment"
            name, skipped = next(((name, size) for start, name, size in _SEGMENTS if body.startswith(start)), ("", 0))
            joined[f"the {name} data" if name else other, bool(name)] += body[skipped:]
    for (where, known), body in joined.items():
        yield from exif_parts(bytes(body)) if where == "the EXIF data" else [LooseBytes(where, bytes(body), known)]
    yield LooseBytes(TRAILER, data[marker.end() :] if marker else b"")


def png_parts(data: bytes) -> Iterator[Part]:
    unknown: defaultdict[bytes, bytearray] = defaultdict(bytearray)
    seen, end = [], len(data)
    for kind, start, end in png_chunks(data):
        seen.append(kind)
        if kind == b"eXIf":
            yield from exif_parts(data[start:end])
        elif kind in {b"tEXt", b"zTXt", b"iTXt"}:
            yield from _png_text(kind, data[start:end])
        elif kind not in _PNG_PICTURE:
            unknown[kind] += data[start:end]
    for kind, body in unknown.items():
        yield LooseBytes(f"the {_name(kind)} chunk", bytes(body), metadata=kind == b"caBX")  # content credentials
    if b"fcTL" in seen and b"IDAT" in seen and seen.index(b"IDAT") < seen.index(b"fcTL"):
        yield ExtraPictures("the animation's default image", lambda: [_first_picture(data)])
    yield LooseBytes(TRAILER, data[end + 4 :])


def _png_text(kind: bytes, body: bytes) -> Iterator[Part]:
    key, _, text = body.partition(b"\0")
    packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1")
    text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text
    try:
        text = zlib.decompressobj().decompress(text, MAX_PART_BYTES) if packed else text
        if key.startswith(b"Raw profile type"):  # ImageMagick's: a name, a length, and then hexadecimal
            text = bytes.fromhex(text.split(None, 2)[-1].decode())
    except (zlib.error, ValueError, IndexError):
        yield LooseBytes("a damaged text chunk", body)
        return
    is_exif = key.lower().endswith((b" exif", b" app1"))
    yield from exif_parts(text) if is_exif else [LooseBytes("a text chunk", text, metadata=True)]


def _first_picture(data: bytes) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.open(io.BytesIO(data), formats=["PNG"]).convert("L"))


def webp_parts(data: bytes) -> Iterator[Part]:
    at, end = 12, min(8 + int.from_bytes(data[4:8], "little"), len(data))
    while at + 8 <= end:
        kind, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little")
        if kind == b"EXIF":
            yield from exif_parts(data[at + 8 : at + 8 + size])
        elif kind not in _WEBP_PICTURE:
            yield LooseBytes(f"the {_name(kind)} chunk", data[at + 8 : at + 8 + size], kind in {b"XMP ", b"C2PA"})
        at += 8 + size + size % 2
    yield LooseBytes(TRAILER, data[end:])


def gif_parts(data: bytes) -> Iterator[Part]:
    def palette(flags: int) -> int:
        return 3 << (flags & 7) + 1 if flags & 0x80 else 0

    at, extensions = 13 + palette(data[10]), bytearray()
    while at + 10 < len(data) and data[at] in b"!,":
        kept = data[at] == ord("!") and data[at + 1] != 0xF9  # which only times a frame
        start = at = at + (2 if data[at] == ord("!") else 11 + palette(data[at + 9]))
        body = bytearray()
        while at < len(data) and data[at]:
            body += data[at + 1 : at + 1 + data[at]] if kept else b""
            at += 1 + data[at]
        if body.startswith((b"XMP Data", b"ICCRGBG1")):  # XMP is written straight through the lengths
            yield LooseBytes("the XMP or color profile data", data[start:at], metadata=True)
        else:
            extensions += body
        at += 1
    yield LooseBytes("the GIF's extensions", bytes(extensions))
    yield LooseBytes(TRAILER, data[at + 1 :])


def bmp_parts(data: bytes) -> Iterator[Part]:
    yield LooseBytes(TRAILER, data[int.from_bytes(data[2:6], "little") or len(data) :])


def _name(kind: bytes) -> str:
    return re.sub(rb"[^\w]", b"", kind).decode()
