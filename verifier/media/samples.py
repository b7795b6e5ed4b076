"""Bring decoded samples into the one form that a `Picture` holds."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..outcomes import Code, VerificationError
from .header import Header
from .picture import Picture
from .strips import strips


def as_picture(samples: np.ndarray, header: Header, name: str) -> Picture:
    """From upright gray, gray and alpha, RGB, RGBA or, where the header says so, CMYK."""
    samples = np.ascontiguousarray(samples[..., None] if samples.ndim == 2 else samples)
    if header.color.cmyk:
        return Picture(_inks_as_rgb(samples), header, name, inks=samples)
    if samples.shape[2] == 1:
        return Picture(np.broadcast_to(samples, (*samples.shape[:2], 3)), header, name)
    return Picture(samples.take([0, 0, 0, 1], axis=2) if samples.shape[2] == 2 else samples, header, name)


def upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation, 1 to 8."""
    if orientation == 1:
        return samples
    if orientation > 4:
        samples = samples.swapaxes(0, 1)
    rows = -1 if orientation in {3, 4, 7, 8} else 1
    columns = -1 if orientation in {2, 3, 6, 7} else 1
    return np.ascontiguousarray(samples[::rows, ::columns])


def widen(samples: np.ndarray, depth: int) -> np.ndarray:
    """10 or 12 bits over the whole 16-bit range. A shift would leave full alpha just short of opaque."""
    if samples.dtype == np.uint8:
        return samples
    peak = 2**depth - 1
    return ((np.arange(peak + 1) * 65535 + peak // 2) // peak).astype(np.uint16)[samples]


def unpremultiplied(samples: np.ndarray) -> np.ndarray:
    straight, peak = samples.copy(), np.iinfo(samples.dtype).max
    for rows in strips(samples.shape):
        alpha = np.maximum(samples[rows, :, -1:], 1).astype(np.uint32)
        straight[rows, :, :-1] = np.minimum((samples[rows, :, :-1] * np.uint32(peak) + alpha // 2) // alpha, peak)
    return straight


def array_samples(array: np.ndarray, name: str) -> np.ndarray:
    if not (array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)) or not array.size:
        raise VerificationError(
            Code.UNREADABLE_MEDIA,
            f"{name} has shape {array.shape}. Pass height x width, or height x width x 1 to 4 channels.",
        )
    kind = array.dtype.kind
    if kind == "b":
        return array.astype(np.uint8) * np.uint8(255)
    if kind == "u" and array.dtype.itemsize <= 2:
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    if kind in "iu" and array.min() >= 0 and array.max() <= 255:
        return array.astype(np.uint8)
    if kind == "f" and array.min() >= 0 and array.max() <= 1:
        return np.rint(array.astype(np.float32) * 65535).astype(np.uint16)
    raise VerificationError(
        Code.UNREADABLE_MEDIA,
        f"{name} holds {array.dtype} values whose scale is unknown. Use uint8, uint16, or floats from 0 to 1.",
    )


def pillow_samples(image: Any, name: str) -> np.ndarray:
    if image.mode == "F" or image.mode.startswith("I"):  # convert() would turn 16-bit gray white
        gray = array_samples(np.asarray(image), name)
        if (key := image.info.get("transparency")) is None:
            return gray
        return np.dstack([gray, (gray != key) * gray.dtype.type(np.iinfo(gray.dtype).max)])
    if image.has_transparency_data:
        mode = "LA" if image.mode in {"LA", "La"} else "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    image.load()
    width, height = image.size
    samples = np.empty((height, width, len(mode)), np.uint8)
    for rows in strips(samples.shape):  # in one piece, Pillow makes two more copies of the frame
        strip = image.crop((0, rows.start, width, rows.stop))
        samples[rows] = np.atleast_3d(np.asarray(strip if strip.mode == mode else strip.convert(mode)))
    return samples


def _inks_as_rgb(inks: np.ndarray) -> np.ndarray:
    """The formula that viewers use without a profile."""
    rgb, peak = np.empty((*inks.shape[:2], 3), inks.dtype), np.iinfo(inks.dtype).max
    for rows in strips(inks.shape):
        paper = (peak - inks[rows]).astype(np.uint32)
        rgb[rows] = (paper[..., :3] * paper[..., 3:] + peak // 2) // peak
    return rgb
