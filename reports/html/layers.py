"""Carry samples to the page exactly.

A browser's own decoders premultiply alpha, drop 16-bit depth and manage colour, so the page gets plain deflated
samples and draws them itself. No file of the user's is copied, and so no metadata is.
"""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass

import imagecodecs
import numpy as np
from PIL import Image

from ...verifier.edit.overlay import FAILING
from ...verifier.imaging.shapes import window
from ...verifier.media.picture import render, to_8bit
from ...verifier.outcomes import Box
from .bundles import Bundles
from .page_data import Layer, Patch, Reference

_DEFLATE_LEVEL = 2  # near the fastest: a report is written far more often than it is opened
_SAMPLED_ROWS = 32
_THUMBNAIL_SIDE = 240  # twice what the filmstrip shows, for dense screens
_THUMBNAIL_QUALITY = 72
_THUMBNAIL_BACKDROP = (128, 128, 128)
_PREVIEW_PIXELS = 2_200_000  # a 1080p screen


@dataclass(frozen=True)
class Framing:
    """Which parts of a picture are carried."""

    whole_pixels: int  # larger pictures get a preview and the boxes; 0 carries only the boxes
    boxes: tuple[Box, ...] = ()

    def parts(self, width: int, height: int) -> list[tuple[Box, int]]:
        """Each box with its step."""
        whole = (0, 0, width, height)
        if width * height <= self.whole_pixels:
            return [(whole, 1)]
        inside = [box for box in self.boxes if box[0] < width and box[1] < height]
        parts = [((box[0], box[1], min(box[2], width), min(box[3], height)), 1) for box in inside]
        return [(whole, _step_for(width, height)), *parts] if self.whole_pixels else parts


class Layers:
    def __init__(self, bundles: Bundles, framing: Framing) -> None:
        self._bundles, self.framing = bundles, framing

    def picture(
        self, samples: np.ndarray, like: tuple[np.ndarray, Layer | None] | None = None, *, inks: bool = False
    ) -> Layer:
        """`like` is a picture already carried. Where this one mostly repeats it, only the difference takes room."""
        height, width, channels = samples.shape
        patches = []
        for index, (box, step) in enumerate(self.framing.parts(width, height)):
            part, base = samples[window(box)][::step, ::step], None
            if like and like[1] and (like[0].shape, like[0].dtype) == (samples.shape, samples.dtype):
                other = like[0][window(box)][::step, ::step]
                if _is_closer_than_its_neighbors(part, other):
                    part, base = part - other, like[1].patches[index].data
            patches.append(Patch(box=box, step=step, data=self._pack(part), base=base))
        return Layer(
            width=width, height=height, channels=channels, depth=samples.itemsize * 8, inks=inks, patches=tuple(patches)
        )

    def map(self, values: np.ndarray, size: tuple[int, int], *, cell: int = 1) -> Layer:
        """One value for each cell of pixels. A preview keeps the largest, so that no speck is lost in it."""
        values = values.view(np.uint8) if values.dtype == np.bool_ else values
        patches = []
        for box, step in self.framing.parts(*size):
            part = values[box[1] // cell : -(-box[3] // cell), box[0] // cell : -(-box[2] // cell)]
            pooled = _largest(part, -(-step // cell))
            patches.append(Patch(box=box, step=-(-step // cell) * cell, data=self._pack(pooled)))
        return Layer(width=size[0], height=size[1], channels=1, depth=values.itemsize * 8, patches=tuple(patches))

    def thumbnail(
        self, samples: np.ndarray, failing: np.ndarray | None = None, lost: np.ndarray | None = None
    ) -> Reference | None:
        """Of the first part that is carried, so it shows nothing that the layers may not."""
        parts = self.framing.parts(samples.shape[1], samples.shape[0])
        if not parts:
            return None
        place = window(parts[0][0])
        step = max(1, max(samples[place].shape[:2]) // (2 * _THUMBNAIL_SIDE))
        small = to_8bit(render(samples[place][::step, ::step], _THUMBNAIL_BACKDROP))
        image = Image.fromarray(np.ascontiguousarray(small))
        image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
        if lost is not None:
            image.paste(_THUMBNAIL_BACKDROP, mask=Image.fromarray(lost[place]).resize(image.size))
        if failing is not None:
            pooled = _largest(failing[place].view(np.uint8), -(-failing[place].shape[1] // image.width))
            tint = Image.fromarray(pooled * np.uint8(170)).resize(image.size, Image.Resampling.NEAREST)
            image.paste(FAILING, mask=tint)
        return self.small(np.asarray(image), _THUMBNAIL_QUALITY)

    def small(self, rgb: np.ndarray, quality: int = 95) -> Reference:
        return self._bundles.add(jpeg_text(rgb, quality), "thumbnails")

    def _pack(self, samples: np.ndarray) -> Reference:
        steps = np.array(samples, samples.dtype.newbyteorder("<"), order="C")
        steps[:, 1:] -= samples[:, :-1]
        deflated = imagecodecs.deflate_encode(steps.tobytes(), level=_DEFLATE_LEVEL)
        return self._bundles.add(base64.b64encode(deflated).decode())

    def with_whole(self, pixels: int) -> Layers:
        return Layers(self._bundles, Framing(pixels, self.framing.boxes))


def jpeg_text(rgb: np.ndarray, quality: int) -> str:
    Image.fromarray(rgb).save(encoded := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    return base64.b64encode(encoded.getvalue()).decode()


def _step_for(width: int, height: int) -> int:
    return max(2, int(np.ceil(np.sqrt(width * height / _PREVIEW_PIXELS))))


def _is_closer_than_its_neighbors(samples: np.ndarray, other: np.ndarray) -> bool:
    rows = slice(None, None, max(1, len(samples) // _SAMPLED_ROWS))
    own = samples[rows].astype(np.int32)
    return bool(np.abs(np.diff(own - other[rows], axis=1)).sum() < np.abs(np.diff(own, axis=1)).sum())


def _largest(values: np.ndarray, step: int) -> np.ndarray:
    """Of each block of step x step."""
    for _ in range(2 if step > 1 else 0):
        pooled = values[::step].copy(order="K")
        for offset in range(1, step):
            rows = values[offset::step]
            np.maximum(pooled[: len(rows)], rows, out=pooled[: len(rows)])
        values = pooled.T
    return values
