"""Bring two pictures of different colour spaces into sRGB, for `color: convert`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import imagecodecs
import numpy as np

from ..media import ColorSignal, Picture
from ..media.color_signal import icc_tags
from ..media.strips import strips
from ..outcomes import Code, Transform, VerificationError

Curve = Callable[[np.ndarray], np.ndarray]
Reader = Callable[[slice], np.ndarray]
"""Gives some rows of a picture as float32 sRGB, which runs below 0 and above 1 for colours outside its gamut."""

_D65 = (0.3127, 0.3290)
# ITU-T H.273, table 2: x and y of white, red, green and blue, in the order of PNG's cHRM.
_PRIMARIES = {
    1: (*_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    4: (0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),
    7: (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    12: (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}


def _srgb_to_linear(value: np.ndarray) -> np.ndarray:
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)  # IEC 61966-2-1


def _power(exponent: float) -> Curve:
    return lambda value: value**exponent


# ITU-T H.273, table 3, inverted.
_TRANSFERS: dict[int, Curve] = {
    **dict.fromkeys((1, 6, 14, 15), _power(2.4)),  # a camera curve, which is shown through BT.1886, as in Chromium
    4: _power(2.2),
    5: _power(2.8),
    8: _power(1),
    13: _srgb_to_linear,
}


def convert_pair(source: Picture, candidate: Picture) -> tuple[Picture, Picture, Transform]:
    """Both pictures as 16-bit sRGB, by the relative colorimetric intent.

    Clipping each to the gamut would erase differences between vivid colours. So where either sample falls outside,
    both are moved back inside by one amount, and their difference stays what it was.
    """
    signals = source.header.color, candidate.header.color
    if any(signal.is_hdr for signal in signals):
        raise hdr_refusal(source, candidate)
    readers = srgb_reader(source), srgb_reader(candidate)
    outputs = _blank(source), _blank(candidate)
    for rows in strips(source.pixels.shape):
        before, after = (read(rows) for read in readers)
        offset = np.maximum(-np.minimum(before, after), 0) - np.maximum(np.maximum(before, after) - 1, 0)
        for output, values in zip(outputs, (before, after), strict=True):
            output[rows, :, :3] = np.rint(np.clip(values + offset, 0, 1) * 65535)
    transform = Transform(
        kind="color",
        message=f"both were converted to sRGB: the source from {signals[0]}, the candidate from {signals[1]}",
        parameters={"source": str(signals[0]), "candidate": str(signals[1]), "to": "sRGB", "intent": "relative"},
    )
    first, second = (
        Picture(output, replace(picture.header, color=ColorSignal()), picture.name)
        for output, picture in zip(outputs, (source, candidate), strict=True)
    )
    return first, second, transform


def hdr_refusal(source: Picture, candidate: Picture) -> VerificationError:
    return VerificationError(
        Code.COLOR_MISMATCH,
        f"{source.name} signals {source.header.color} but {candidate.name} signals {candidate.header.color}. HDR can "
        "be compared only with the same HDR signalling, since tone mapping has no one right answer. Export the source "
        "as the pipeline does and compare with that, or set `color: ignore` if only the tag was lost.",
    )


def _blank(picture: Picture) -> np.ndarray:
    output = np.empty(picture.pixels.shape, np.uint16)
    if picture.pixels.shape[2] == 4:
        output[..., 3] = picture.pixels[..., 3] * np.uint16(65535 // picture.peak)
    return output


def srgb_reader(picture: Picture) -> Reader:
    signal, pixels = picture.header.color, picture.pixels
    if signal.is_srgb:
        return lambda rows: pixels[rows, :, :3] / np.float32(picture.peak)
    try:
        if signal.cmyk or (signal.icc and not signal.cicp):
            return _icc_reader(picture)
        with np.errstate(all="ignore"):
            return _table_reader(pixels, _signalled_tables(signal, picture.peak))
    except (ValueError, imagecodecs.CmsError) as error:
        cause = error if isinstance(error, ValueError) else "LittleCMS cannot use it"
        raise VerificationError(
            Code.COLOR_MISMATCH,
            f"{picture.name} signals {signal}, which cannot be converted: {cause}. "
            "Export it with a standard profile, or set `color: ignore` to compare stored samples.",
        ) from error


def _icc_reader(picture: Picture) -> Reader:
    icc, pixels, inks = picture.header.color.icc, picture.pixels, picture.inks
    if icc is None:
        raise ValueError("inks have no appearance without a profile")
    space = icc[16:20]  # the header's data colour space
    steps = np.arange(picture.peak + 1, dtype=pixels.dtype)
    if space == b"CMYK" and inks is not None:
        return _profile_reader(inks, icc, "cmyk")
    if space == b"GRAY" and inks is None and (pixels[..., :1] == pixels[..., 1:3]).all():
        table = _linear_to_srgb(_to_linear(steps[None], icc, "gray")[0])
        return lambda rows: table.take(pixels[rows, :, 0], axis=0)
    if space != b"RGB " or inks is not None:
        raise ValueError("the profile is damaged, or made for other channels than the file has")
    if any(tag.startswith((b"A2B", b"D2B")) for tag in icc_tags(icc)):
        return _profile_reader(pixels[..., :3], icc, "rgb")
    # Without lookup tables a profile is three curves and a matrix, so the channels' light adds up. Asking LittleCMS
    # about each channel once is ten times faster than asking about each pixel.
    tables = _to_linear(steps[None, :, None] * np.eye(3, dtype=steps.dtype)[:, None], icc, "rgb")
    tables[1:] -= tables[0, 0]  # black counts once
    return _table_reader(pixels, tables)


def _profile_reader(samples: np.ndarray, icc: bytes, space: str) -> Reader:
    _to_linear(samples[:1, :1], icc, space)  # an unusable profile fails here, where the caller explains it
    return lambda rows: _linear_to_srgb(_to_linear(samples[rows], icc, space))


def _table_reader(pixels: np.ndarray, tables: np.ndarray) -> Reader:
    """`tables[channel, sample]` is the linear sRGB that the sample contributes."""

    def read(rows: slice) -> np.ndarray:
        red, green, blue = (tables[channel].take(pixels[rows, :, channel], axis=0) for channel in range(3))
        return _linear_to_srgb(red + green + blue)

    return read


def _signalled_tables(signal: ColorSignal, peak: int) -> np.ndarray:
    """From cICP, or from gAMA and cHRM, where a missing one stands for sRGB's."""
    values = np.linspace(0, 1, peak + 1)
    if signal.cicp:
        primaries, transfer, full_range = signal.cicp
        if primaries not in _PRIMARIES or transfer not in _TRANSFERS:
            raise ValueError("its primaries or transfer function are not supported")
        points, curve = _PRIMARIES[primaries], _TRANSFERS[transfer]
        if not full_range:
            values = (values * peak / ((peak + 1) / 256) - 16) / 219  # H.273: black is 16 and white is 235
    else:
        if signal.gamma == 0:
            raise ValueError("a gamma of 0 means nothing")
        points = signal.chromaticities or _PRIMARIES[1]
        curve = _power(1 / signal.gamma) if signal.gamma else _srgb_to_linear
    light = np.sign(values) * curve(np.abs(values))
    matrix = _to_linear(np.eye(3, dtype=np.float32)[None], _linear_profile(points), "rgb")[0]
    tables = (light[None, :, None] * matrix[:, None]).astype(np.float32)
    if not (np.diff(light) > 0).all() or not np.isfinite(tables).all() or not abs(np.linalg.det(matrix)) > 1e-3:
        raise ValueError("it gives different samples one colour")
    return tables


def _linear_profile(points: tuple[float, ...]) -> bytes:
    white, red, green, blue = ((points[at], points[at + 1], 1.0) for at in range(0, 8, 2))
    return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=(*red, *green, *blue), gamma=1.0)


def _to_linear(samples: np.ndarray, icc: bytes, space: str) -> np.ndarray:
    """Linear light on sRGB's primaries. With float output LittleCMS does not clip."""
    linear = imagecodecs.cms_transform(
        np.ascontiguousarray(samples),
        icc,
        _linear_profile(_PRIMARIES[1]),
        colorspace=space,
        outcolorspace="rgb",
        outdtype=np.float32,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
    )
    return np.nan_to_num(linear, copy=False)


def _linear_to_srgb(light: np.ndarray) -> np.ndarray:
    """Mirrored below zero, as in CSS Color 4."""
    size = np.abs(light)
    return np.copysign(np.where(size <= 0.0031308, size * 12.92, 1.055 * size ** (1 / 2.4) - 0.055), light)
