"""Gray and RGB JPEG pixels, straight into one array. Pillow gives the same samples in twice the time and memory."""

from __future__ import annotations

import imagecodecs
import numpy as np

from .header import open_with_pillow

_END_OF_IMAGE = b"\xff\xd9"  # coded pixels never hold it


def jpeg_samples(data: bytes) -> np.ndarray | None:
    """None leaves CMYK to Pillow, and a file without its end, whose missing rows libjpeg would paint gray."""
    image = open_with_pillow(data, "JPEG")
    if image.mode not in {"L", "RGB"} or data.rfind(_END_OF_IMAGE, image.fp.tell()) < 0:
        return None
    return imagecodecs.jpeg8_decode(data, outcolorspace="RGB" if image.mode == "RGB" else "GRAYSCALE")
