"""A drawn scene with shapes of every size, for tests of alignment and reframing."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

SIZE = (480, 360)
BOX = (180, 120, 300, 230)
SPOT = (380, 40, 420, 80)


@cache
def _drawn(seed, size):
    rng = np.random.default_rng(seed)
    canvas = np.full((size[1] * 2, size[0] * 2, 3), 130, np.uint8)
    for _ in range(260):
        x, y, radius = (int(rng.integers(high)) for high in (size[0] * 2, size[1] * 2, size[0] // 9))
        cv2.circle(canvas, (x, y), radius + 5, rng.integers(40, 215, 3).tolist(), -1, cv2.LINE_AA)
    return cv2.GaussianBlur(cv2.resize(canvas, size, interpolation=cv2.INTER_AREA), (0, 0), 0.7)


def scene(seed=0, size=SIZE):
    return _drawn(seed, size).copy()


def redrawn(image, *boxes, inset=0):
    """Another scene's content in each box."""
    image, other = image.copy(), 255 - scene(99, image.shape[1::-1])
    for left, top, right, bottom in boxes:
        place = np.s_[top + inset : bottom - inset, left + inset : right - inset]
        image[place] = other[place]
    return image


def edited(*faults):
    return redrawn(redrawn(scene(), BOX, inset=10), *faults)


def reframed(image, size, shows=None):
    """What a model of another size returns: the part `shows` of the picture, at `size`."""
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC, shows))


def overlap(first, second):
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]
