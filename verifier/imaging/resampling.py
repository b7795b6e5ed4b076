"""Pictures at another size or position."""

from __future__ import annotations

import cv2
import numpy as np

from ..media import Picture
from ..media.picture import to_8bit
from ..outcomes import Code, VerificationError

Size = tuple[int, int]

_MAX_SIDE = 32_766  # of OpenCV's remap and warpAffine
_KERNEL_REACH = 2  # cubic interpolation reads two pixels to each side


def require_resamplable(picture: Picture) -> None:
    if max(picture.size) > _MAX_SIDE:
        raise VerificationError(
            Code.LIMIT_EXCEEDED, f"{picture.name} is over {_MAX_SIDE} pixels long, too long to align. Use tiles."
        )


def rescaled(picture: Picture, size: Size) -> Picture:
    """At 8 bits, with the Lanczos filter that most pipelines use, so that their copy differs little from ours."""
    if size == picture.size:
        return picture
    from PIL import Image

    image = Image.fromarray(to_8bit(picture.pixels)).resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    return Picture(np.asarray(image), picture.header, picture.name)


def moved_back(
    candidate: Picture, source: Picture, matrix: np.ndarray, warp: np.ndarray | None = None
) -> tuple[Picture, np.ndarray]:
    """The candidate in the source's frame, and which pixels of that it shows. The others get the source's.

    `matrix` takes source pixels to the candidate, after `warp`, a coarse grid of moves, has been added to them.
    Under a move by whole pixels every sample stays exactly as it is.
    """
    whole = warp is None and np.array_equal(matrix, np.column_stack([np.eye(2), matrix[:, 2].round()]))
    x, y = np.arange(source.width, dtype=np.float32), np.arange(source.height, dtype=np.float32)[:, None]
    if warp is not None:
        moves = cv2.resize(warp, source.size, interpolation=cv2.INTER_LINEAR)
        x, y = x + moves[..., 0], y + moves[..., 1]
    (xx, xy, dx), (yx, yy, dy) = matrix.tolist()
    # Without tilt or warp, these stay one row and one column.
    across, down = xx * x + dx + (xy * y if xy else 0), yy * y + dy + (yx * x if yx else 0)
    seen = _inside(across, candidate.width) & _inside(down, candidate.height)

    def move(samples: np.ndarray) -> np.ndarray:
        kind = cv2.INTER_NEAREST if whole else cv2.INTER_CUBIC
        samples, edge = np.ascontiguousarray(samples), cv2.BORDER_REPLICATE
        if warp is None:
            return cv2.warpAffine(samples, matrix, source.size, flags=kind | cv2.WARP_INVERSE_MAP, borderMode=edge)
        return cv2.remap(samples, across, down, kind, borderMode=edge)

    pixels = move(candidate.pixels)
    if candidate.has_transparency and not whole:  # weighted by alpha, so that hidden colour does not bleed into view
        alpha = candidate.pixels[..., 3].astype(np.float32)
        weight = np.maximum(move(alpha), 1e-3)
        for channel in range(3):
            color = np.clip(np.rint(move(candidate.pixels[..., channel] * alpha) / weight), 0, candidate.peak)
            np.copyto(pixels[..., channel], color.astype(pixels.dtype), where=pixels[..., 3] > 0)
    inks = None
    if candidate.inks is not None and source.inks is not None:
        inks = np.where(seen[..., None], move(candidate.inks), source.inks)
    return Picture(_filled(pixels, source, seen), candidate.header, candidate.name, inks), seen


def _inside(places: np.ndarray, length: int) -> np.ndarray:
    """With all that interpolation reads."""
    margin = _KERNEL_REACH if (places.ravel()[:64] % 1).any() else 0
    return (places >= margin) & (places <= length - 1 - margin)


def _filled(pixels: np.ndarray, source: Picture, seen: np.ndarray) -> np.ndarray:
    if source.peak > np.iinfo(pixels.dtype).max:
        pixels = pixels * np.uint16(257)
    peak = np.iinfo(pixels.dtype).max
    if pixels.shape[2] < source.pixels.shape[2]:
        pixels = np.dstack([pixels, np.full(seen.shape, peak, pixels.dtype)])
    border = np.full((seen.size - np.count_nonzero(seen), pixels.shape[2]), peak, pixels.dtype)
    border[:, : source.pixels.shape[2]] = source.pixels[~seen] * pixels.dtype.type(peak // source.peak)
    pixels[~seen] = border
    return pixels
