"""A small real editor that needs no account: classical inpainting, a composite, and an export.

Its `parameters` plant the faults of real pipelines: `slip` is the chance that an attempt is pasted back through a
misplaced mask, and `export: jpeg` makes the export lossy.
"""

from __future__ import annotations

import io
import random

import cv2
import numpy as np
from PIL import Image, ImageOps

from .protocol import EditorCall

_MARGIN = 4  # pixels that are inpainted beyond the mask, so that the object's own fringe does not bleed into the fill
_RADIUS = 3  # of the neighbourhood that Telea's method fills a pixel from
_SLIP = 3  # pixels


def edit(call: EditorCall) -> dict[str, bytes]:
    """Returns those of the boundaries `service`, `composite` and `export` that the suite has."""
    if call.mask is None:
        raise ValueError("the example editor needs a mask")
    with Image.open(call.source) as opened, Image.open(call.mask) as mask:
        upright, profile = ImageOps.exif_transpose(opened), opened.info.get("icc_profile")
        source = np.asarray(upright.convert("RGB"))
        alpha = upright.convert("RGBA").getchannel("A") if upright.has_transparency_data else None
        requested = np.asarray(mask) >= 128

    def saved(pixels: np.ndarray, file_format: str = "png") -> bytes:
        image = Image.fromarray(pixels)
        if alpha and file_format == "png":
            image.putalpha(alpha)
        image.save(buffer := io.BytesIO(), file_format, icc_profile=profile, quality=90)
        return buffer.getvalue()

    hole = cv2.dilate(requested.astype(np.uint8), np.ones((2 * _MARGIN + 1,) * 2, np.uint8))
    service = cv2.inpaint(source, hole, _RADIUS, cv2.INPAINT_TELEA)
    chance = random.Random(None if call.seed is None else f"{call.seed} {call.case}")
    if chance.random() < float(str(call.parameters.get("slip", 0))):
        requested = np.roll(requested, (_SLIP, _SLIP), axis=(0, 1))
    composite = np.where(requested[..., None], service, source)
    export = saved(composite, str(call.parameters.get("export", "png")))
    stages = {"service": saved(service), "composite": saved(composite), "export": export}
    return {name: stages[name] for name in call.boundaries if name in stages} or {call.boundaries[-1]: export}
