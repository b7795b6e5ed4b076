"""A constructed scene, with the drift and the checks that the tests of this package share."""

import cv2
import numpy as np

from benchmarks.drift.channels import encoded, resized, tone
from pixelfence.verifier import Contract
from pixelfence.verifier.edit.comparison import compare_pictures
from pixelfence.verifier.imaging.masks import Mask
from pixelfence.verifier.media import load_picture

DRIFT = Contract.from_file("drift").with_values({"max_blank_fraction": None})  # many made-up edits are flat
EDIT = np.s_[24:72, 24:88]


def scene(height=256, width=320):
    """Smooth colour, with texture that grows from left to right."""
    rng = np.random.default_rng(0)
    colors = cv2.resize(rng.uniform(60, 190, (4, 5, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
    texture = cv2.GaussianBlur(rng.normal(size=(height, width)), (0, 0), 1.2) * np.linspace(0, 80, width)
    return (colors + texture[..., None]).clip(0, 255).astype(np.uint8)


def edited(source):
    candidate = source.copy()
    candidate[EDIT] ^= 128
    return candidate


def drifted(rgb):
    return encoded(tone(resized(rgb, 1.3), np.random.default_rng(1)), "JPEG", 75)


def lightened(rgb, box, levels):
    left, top, right, bottom = box
    lighter = rgb.astype(int)
    lighter[top:bottom, left:right] += levels
    return lighter.clip(0, 255).astype(np.uint8)


def compare(source, candidate, mask=None, **values):
    if mask is None:
        mask = np.zeros(source.shape[:2], np.uint8)
        mask[EDIT] = 255
    pictures = load_picture(source, "source"), load_picture(candidate, "candidate")
    return compare_pictures(*pictures, Mask(mask, "mask"), DRIFT.with_values(values), hints=False)


def check(source, candidate, mask=None, **values):
    return compare(source, candidate, mask, **values).result


def measure(result, rule="max_local_change"):
    return next(found for found in result.measures if found.rule == rule)


def near(found, box, slack=8):
    return np.abs(np.subtract(found, box)).max() <= slack
