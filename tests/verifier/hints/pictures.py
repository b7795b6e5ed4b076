"""A made-up scene with detail at every scale, and a short way to ask for its hints."""

import io

import cv2
import numpy as np
from PIL import Image

from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.outcomes import VerificationError

WIDTH, HEIGHT = 325, 243
EXACT = {"channel_tolerance": 0, "max_protected_fraction": 0, "min_requested_fraction": 0.5}


def quantized(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def scenery(seed, width=WIDTH, height=HEIGHT):
    rng = np.random.default_rng(seed)
    image = np.full((height, width, 3), 125, np.float32)
    for cell, strength in ((64, 22), (16, 14), (4, 8), (1, 3)):
        shape = (height // cell + 2, width // cell + 2)
        noise = rng.standard_normal((*shape, 1)) + rng.standard_normal((*shape, 3)) * (0.6 if cell > 4 else 0.1)
        image += strength * cv2.resize(noise.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return quantized(image)


def box(left, top, right, bottom):
    marked = np.zeros((HEIGHT, WIDTH), bool)
    marked[top:bottom, left:right] = True
    return marked


SOURCE = scenery(0)
MASK = box(120, 90, 190, 150)


def painted(where, onto=SOURCE):
    return np.where(where[..., None], scenery(1) // 8 + np.array([220, 0, 0], np.uint8), onto)


EDITED = painted(MASK)


def compressed(pixels, kind="JPEG", quality=80):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=quality)
    return np.asarray(Image.open(file))


def resized(pixels, size, method=Image.Resampling.LANCZOS):
    return np.asarray(Image.fromarray(pixels).resize(size, method))


def noisy(pixels, deviation=3):
    return quantized(pixels + np.random.default_rng(2).normal(0, deviation, pixels.shape))


def hints_of(candidate, source=SOURCE, mask=MASK, **contract):
    """By cause, in their order."""
    try:
        hints = check_edit(source, candidate, mask, Contract(**{**EXACT, **contract})).hints
    except VerificationError as error:
        hints = error.hints
    return {hint.cause: hint for hint in hints}
