"""Turn paths, bytes, Pillow images and arrays into upright pictures at full depth."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import imagecodecs
import numpy as np

from ..inputs.files import display_name, read_file
from ..outcomes import Code, VerificationError
from .color_signal import ColorSignal
from .header import (
    MAX_IMAGE_BYTES,
    Header,
    count_frames,
    decoding,
    exif_orientation,
    open_heic,
    open_with_pillow,
    read_header,
    require_pixels,
    sniff,
)
from .jpeg import jpeg_samples
from .picture import Picture
from .png import png_samples
from .samples import array_samples, as_picture, pillow_samples, unpremultiplied, upright, widen
from .tiff import tiff_samples

if TYPE_CHECKING:
    from PIL import Image

ImageInput: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Picture"

# libpng warns about harmless chunks, and Python prints warnings of a logger that has no handler.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Encoded:
    data: bytes
    name: str


def load_picture(image: ImageInput, role: str = "image") -> Picture:
    """`role` names the image in messages when it has no file name."""
    return finish_loading(start_loading(image, role))


def start_loading(image: ImageInput, role: str) -> Encoded | Picture:
    """All that touches the caller's objects, which may not be shared between threads as a Pillow image cannot."""
    name = f"the {role}"
    if isinstance(image, Picture):
        return image
    if isinstance(image, str | os.PathLike):
        return Encoded(read_file(image, limit=MAX_IMAGE_BYTES), display_name(image))
    if isinstance(image, bytes | bytearray | memoryview):
        return Encoded(bytes(image), name)
    if isinstance(image, np.ndarray):
        return _from_samples(array_samples(np.asarray(image), name), name, "array")
    if hasattr(image, "getbands"):
        return _from_pillow(image, name)
    raise VerificationError(
        Code.UNREADABLE_MEDIA, f"{name} is a {type(image).__name__}. Pass a path, bytes, a Pillow image or an array."
    )


def finish_loading(image: Encoded | Picture) -> Picture:
    return decode(image.data, image.name) if isinstance(image, Encoded) else image


def decode(data: bytes, name: str) -> Picture:
    header = read_header(data, name)
    require_still(header.frames, name)
    with decoding(name, header.format):
        if header.format == "PNG":
            samples = upright(png_samples(data), header.orientation)
        elif header.format == "JPEG" and (samples := jpeg_samples(data)) is not None:
            samples = upright(samples, header.orientation)
        elif header.format == "HEIC":
            file = open_heic(data, name)
            samples = widen(np.array(file), header.depth)
            samples = unpremultiplied(samples) if file.premultiplied_alpha else samples
        elif header.format == "TIFF":
            samples = tiff_samples(data, header, name)
        elif header.format == "AVIF" and header.depth > 8:
            samples = upright(widen(imagecodecs.avif_decode(data), header.depth), header.orientation)
        else:
            samples = upright(pillow_samples(open_with_pillow(data, header.format), name), header.orientation)
        if samples.shape[:2] != (header.height, header.width):
            raise ValueError(f"its header says {header.width}x{header.height} but its pixels differ")
        return as_picture(samples, header, name)


def encode_png(samples: np.ndarray) -> bytes:
    """Lossless and without metadata, at the fastest compression. Booleans become black and white."""
    if samples.dtype == np.bool_:
        samples = samples.astype(np.uint8) * np.uint8(255)
    flat = samples.ndim == 2  # masks: long runs, which need no filter
    row_filter = imagecodecs.PNG.FILTER.NONE if flat else imagecodecs.PNG.FILTER.SUB
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(samples), level=1, filter=row_filter))


def require_still(frames: int, name: str) -> None:
    if frames > 1:
        raise VerificationError(
            Code.MULTIPLE_FRAMES,
            f"{name} holds {frames} frames or pages, and the first alone would prove nothing. "
            "Export the one to check as its own file, or give two animations.",
        )


def _from_samples(samples: np.ndarray, name: str, kind: str, color: ColorSignal | None = None) -> Picture:
    height, width = samples.shape[:2]
    require_pixels(width, height, name)
    header = Header(kind, width, height, depth=samples.dtype.itemsize * 8, color=color or ColorSignal())
    return as_picture(samples, header, name)


def _from_pillow(image: Any, name: str) -> Encoded | Picture:
    with decoding(name, image.format or "an image"):
        require_pixels(image.width, image.height, name)
        if (data := _unread_file(image)) is not None:
            return Encoded(data, str(image.filename or name))
        require_still(count_frames(image), name)
        samples = upright(pillow_samples(image, name), exif_orientation(image.info.get("exif")))
    color = ColorSignal(
        icc=image.info.get("icc_profile") or None,
        srgb="srgb" in image.info,
        gamma=image.info.get("gamma"),
        chromaticities=image.info.get("chromaticity"),
        cmyk=image.mode == "CMYK",
    )
    return _from_samples(samples, name, "Pillow", color)


def _unread_file(image: Any) -> bytes | None:
    """An image that Pillow has not loaded is unedited, and its file holds what Pillow drops: low bits and cICP."""
    file = getattr(image, "fp", None)
    if file is None or not image.tile or image.format not in {"PNG", "TIFF", "AVIF"}:
        return None
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    return data if sniff(data) == image.format else None
