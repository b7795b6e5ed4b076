"""Fit a picture to the `images/edits` endpoint. The limits are from the SDK's ImageEditParams and OpenAI's guide."""

from __future__ import annotations

import io
import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...verifier.media import decode, read_header

Size = tuple[int, int]

_FORMATS = {"PNG", "JPEG", "WEBP"}
_MOST_IMAGE_BYTES, _MOST_MASK_BYTES = 50 * 10**6, 4 * 10**6
_STEP, _LONGEST_EDGE, _WIDEST_ASPECT, _FEWEST_PIXELS, _MOST_PIXELS = 16, 3840, 3, 655_360, 8_294_400
_STANDARD_PIXELS = 1536 * 1024
_KNOWN_MODELS = re.compile(r"gpt-image-[2-9]")


class EditorUpload(NamedTuple):
    image: bytes
    format: str
    mask: bytes | None
    size: Size


@lru_cache(maxsize=256)
def nearest_answer(model: str, size: Size, *, cheap: bool = False) -> Size | None:
    """The size that a model can return which is most like `size`, or None for a model whose sizes are unknown.

    `cheap` asks for no more pixels than a standard size has, since larger answers cost more.
    """
    if not _KNOWN_MODELS.match(model):
        return None
    most = _STANDARD_PIXELS if cheap else _MOST_PIXELS
    edges = range(_STEP, _LONGEST_EDGE + 1, _STEP)
    possible = [
        (width, height)
        for width in edges
        for height in edges
        if _FEWEST_PIXELS <= width * height <= most and max(width / height, height / width) <= _WIDEST_ASPECT
    ]
    # Another shape crops or stretches the scene, and another scale does not: 1% of the one weighs as 10% of the other.
    return min(possible, key=lambda other: 10 * _distortion(size, other) + abs(math.log(other[0] / size[0])))


def fit_upload(image: bytes, mask: bytes | None, *, keep_size: bool) -> EditorUpload:
    """A file that the endpoint takes goes as it is. Any other becomes an upright 8-bit PNG with the same profile."""
    header = read_header(image, "the image to edit")
    kind, size = header.format.upper(), header.size
    plain = header.orientation == 1 and header.depth <= 8 and not header.color.cmyk
    if not (plain and kind in ({"PNG"} if mask else _FORMATS) and len(image) < _MOST_IMAGE_BYTES):
        picture = decode(image, "the image to edit")
        shown = Image.fromarray(
            np.dstack([picture.rgb8(), picture.alpha8()]) if picture.has_transparency else picture.rgb8()
        )
        if not keep_size and (scale := math.sqrt(_MOST_PIXELS / math.prod(size))) < 1:  # then any PNG is small enough
            size = max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
        profile = header.color.icc if (header.color.icc or b"")[16:20] == b"RGB " else None  # its colour space field
        image, kind = _png(shown.resize(size, Image.Resampling.LANCZOS), icc_profile=profile, compress_level=1), "PNG"
    if mask and (read_header(mask, "the mask").size != size or len(mask) >= _MOST_MASK_BYTES):
        mask = _png(Image.fromarray(decode(mask, "the mask").pixels).resize(size, Image.Resampling.NEAREST))
    return EditorUpload(image, kind.lower(), mask, size)


def _distortion(size: Size, other: Size) -> float:
    return abs(math.log(size[0] * other[1] / (size[1] * other[0])))


def _png(image: Image.Image, **options: object) -> bytes:
    image.save(file := io.BytesIO(), "PNG", **options)
    return file.getvalue()
