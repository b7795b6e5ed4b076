"""Constructed pictures, and a short way to run an oracle on them."""

import cv2
import numpy as np

from pixelfence.verifier.imaging.masks import Mask, convert_mask
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.oracles import OracleInput, OracleSpec, run_oracle

SIDE = 160


def judge(name, source, candidate, area=None, *, files=None, targets=(), **settings):
    mask = area
    if isinstance(area, np.ndarray):
        mask = Mask(area * np.uint8(255) if area.dtype == bool else area, "mask")
    given = OracleInput(
        source=source, candidate=candidate, candidate_sha256="", mask=mask, files=files, targets=targets
    )
    return run_oracle(OracleSpec(name=name, **settings), given)


def broken(result):
    return {measure.rule for measure in result.measures if not measure.held}


def places(result):
    return [(box.label, box.bbox) for box in result.boxes]


def texture(seed, color=(110, 130, 90), strength=18):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), (0, 0), 1.2)
    return (np.array(color) + (noise * strength / noise.std())[..., None]).clip(0, 255).astype(np.uint8)


def plain(color):
    return np.full((SIDE, SIDE, 3), color, np.uint8)


def disc(radius=40):
    rows, columns = np.indices((SIDE, SIDE)) - SIDE // 2
    return rows**2 + columns**2 < radius**2


def paste(under, over, area):
    return np.where(area[..., None], over, under).clip(0, 255).astype(np.uint8)


def blurred(rgb, sigma):
    return cv2.GaussianBlur(rgb, (0, 0), sigma)


def real_edit(data, folder, convention="white"):
    source, candidate, mask = (
        load_picture(next((data / "edits" / folder).glob(f"{role}.*"))) for role in ("source", "candidate", "mask")
    )
    return source, candidate, convert_mask(mask, source.size, convention=convention)
