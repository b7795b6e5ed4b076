"""TIFF pixels at full depth. Pillow truncates 16-bit colour, and lets libtiff write to standard error."""

from __future__ import annotations

import imagecodecs
import numpy as np

from ..outcomes import Code, VerificationError
from .header import Header, open_with_pillow
from .samples import pillow_samples, unpremultiplied, upright

# Tags and values of TIFF 6.0.
_BITS, _COMPRESSION, _PHOTOMETRIC, _PLANAR, _EXTRA_SAMPLES, _SAMPLE_FORMAT = 258, 259, 262, 284, 338, 339
_UNSIGNED = 1
_JPEG = {6, 7}  # read through libtiff's RGBA interface, which applies the flips of an orientation but not its turn
_WHITE_IS_ZERO = 0
_COLOR_CHANNELS = {_WHITE_IS_ZERO: 1, 1: 1, 2: 3}
_SEPARATE_PLANES = 2
_UNSPECIFIED, _PREMULTIPLIED = 0, 1


def tiff_samples(data: bytes, header: Header, name: str) -> np.ndarray:
    image = open_with_pillow(data, "TIFF")
    tags = image.tag_v2
    photometric, extra = tags.get(_PHOTOMETRIC), tags.get(_EXTRA_SAMPLES, ())
    plain = (
        photometric in _COLOR_CHANNELS
        and tags.get(_COMPRESSION) not in _JPEG
        and set(tags.get(_BITS, (1,))) in ({8}, {16})
        and set(tags.get(_SAMPLE_FORMAT, (_UNSIGNED,))) == {_UNSIGNED}
    )
    if not plain and header.depth > 8:
        raise VerificationError(
            Code.UNREADABLE_MEDIA,
            f"{name} is a {header.depth}-bit TIFF of a kind that cannot be read without losing differences. "
            "Export it as 16-bit gray or RGB.",
        )
    samples = imagecodecs.tiff_decode(data, index=0)  # for every kind, since it refuses a damaged file quietly
    if not plain:
        image.info.pop("xmp", None)  # Pillow turns a TIFF upright as it loads, and would obey XMP too
        return pillow_samples(image, name)
    if tags.get(_PLANAR) == _SEPARATE_PLANES and samples.ndim == 3:
        samples = np.moveaxis(samples, 0, -1)
    colors = _COLOR_CHANNELS[photometric]
    has_alpha = extra[:1] != (_UNSPECIFIED,)  # else a saved selection or a spot colour
    samples = np.atleast_3d(samples)[..., : colors + has_alpha]
    if photometric == _WHITE_IS_ZERO:
        samples[..., 0] = ~samples[..., 0]
    if extra[:1] == (_PREMULTIPLIED,):
        samples = unpremultiplied(samples)
    return upright(samples, header.orientation)
