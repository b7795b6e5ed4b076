"""Read an area that an editor may have worked on by itself.

A pipeline that pastes the editor's output back shows what the editor does to a whole frame only inside the mask: a
cast, a slip of a few pixels, another size, a blur. None of that is other content, so it is taken out there too.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.alignment import Aligner, distance, inverse
from ..imaging.filters import median_color
from ..imaging.resampling import moved_back
from ..imaging.shapes import window
from .planes import Cells, read_cells
from .rendering import Rendering, draw

MOST_SLIP = 16  # pixels by which an editor's shift or zoom moves what it leaves alone
_MOST_HALVINGS = 3  # a model of 512 px at work on a photograph of 12 MP
_LEAST_PIXELS = 400  # of the area, once reduced: 5x5 cells
_EMPTY_SCALE = 0.52  # the share of fine contrast that is finer still: over this at a picture's own size, 0.45 at twice
_ALIKE = 0.5  # a likeness of fine detail that unrelated content does not reach
_GRAINY = 1.2  # times the source's fine contrast; an autoencoder and a codec stay below
# Each is a Gaussian's width and the share of it that is mixed in: from working at an eighth of the size to sharpening.
_FILTERS = (*((width, 1) for width in (0.55, 0.75, 1, 1.3, 1.65, 2.1, 2.7, 3.5)), (1.2, -0.5), (1.2, -1))


class Pasted(NamedTuple):
    """The source as such an editor would have returned it, the candidate and the area, at its working size."""

    before: np.ndarray
    after: np.ndarray
    zone: np.ndarray

    def cells(self) -> Cells:
        return read_cells(lambda box: (self.before[window(box)], self.after[window(box)]), self.zone)

    def cast(self) -> np.ndarray:
        """The median move of each channel, in levels."""
        before, after, zone = _sample(self)
        return median_color((after.astype(np.uint16) + 255) - before, zone.view(np.uint8), levels=511) - 255

    def recoloring(self) -> float:
        """Levels by which a channel moved, both in most pixels and on average."""
        old, new = (cv2.mean(side, self.zone.view(np.uint8))[:3] for side in self[:2])
        return float(np.minimum(np.abs(self.cast()), np.abs(np.subtract(new, old))).max())

    def without_cast(self) -> Pasted:
        return self._replace(before=cv2.add(self.before, (*self.cast().tolist(), 0)))

    def error(self) -> float:
        return cv2.norm(self.without_cast().before, self.after, cv2.NORM_L1, self.zone.view(np.uint8))

    def fine_detail(self) -> tuple[float, float]:
        """The candidate's share of the source's contrast, and their correlation, in the more textured half."""
        lumas = (cv2.cvtColor(side, cv2.COLOR_RGB2GRAY).astype(np.float32) for side in (self.before, self.after))
        old, new = ((cv2.GaussianBlur(y, (3, 3), 0.6) - cv2.GaussianBlur(y, (7, 7), 1.2)) * self.zone for y in lumas)
        rounding, at = 0.05, draw(self.zone, 20_000)  # levels², which 8 bits leave in this band
        had, has, both = (cv2.blur(plane, (8, 8)).take(at) + rounding for plane in (old * old, new * new, old * new))
        textured = had >= np.median(had)
        kept, alike = (float(np.median(ratio[textured])) for ratio in (np.sqrt(has / had), both / np.sqrt(had * has)))
        return kept, alike


def in_place(area: Pasted, view: Rendering, most: float) -> Pasted:
    """With the source moved to where the candidate has it, if the whole area only slipped by up to `most` pixels."""
    pair, plain = view.showing(area.before, area.after), np.eye(2, 3)
    narrow = not cv2.erode(area.zone.view(np.uint8), np.ones((2 * MOST_SLIP,) * 2, np.uint8)).any()
    matrix = _best_shift(area) if narrow else Aligner(area.before, area.after, area.zone).align().matrix
    if not 0 < distance(matrix, plain, pair.source.size) <= most:
        return area
    moved = area._replace(before=moved_back(pair.source, pair.candidate, inverse(matrix))[0].pixels)
    return min(area, moved, key=Pasted.error)  # in a small or plain area, some move fits a few tiles by chance


def _best_shift(area: Pasted) -> np.ndarray:
    """For an area that holds none of the aligner's tiles.

    On a plain ground, many shifts would explain a removal by moving the thing out of the area, so one must stand out.
    One that is wider than the area is how a retoucher covers it.
    """
    matrix, inside = np.eye(2, 3), area.zone.view(np.uint8)
    before, after = (cv2.cvtColor(side, cv2.COLOR_RGB2GRAY).astype(np.float32) for side in area[:2])
    around = cv2.copyMakeBorder(before, MOST_SLIP, MOST_SLIP, MOST_SLIP, MOST_SLIP, cv2.BORDER_REPLICATE)
    errors = cv2.matchTemplate(around, after, cv2.TM_SQDIFF, mask=inside)
    y, x = np.unravel_index(errors[1:-1, 1:-1].argmin(), (2 * MOST_SLIP - 1,) * 2)
    shift = MOST_SLIP - 1 - np.array([x, y])
    width = 2 * cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_3).max()
    if np.abs(shift).max() <= width and 3 * errors[y + 1, x + 1] < np.quantile(errors, 0.1):
        lines = errors[y + 1, x : x + 3], errors[y : y + 3, x + 1]
        matrix[:, 2] = shift - [(low - high) / max(2 * (low + high - 2 * mid), 1) for low, mid, high in lines]
    return matrix


def as_sharp(area: Pasted) -> Pasted:
    """At about the size that the editor worked at, where its noise is the usual one, and as sharp as it left it."""
    reduced = area
    for _ in range(_MOST_HALVINGS):
        if np.count_nonzero(reduced.zone) < 4 * _LEAST_PIXELS or not _enlarged(reduced):
            break
        halved = _halved(reduced)
        reduced = halved if np.count_nonzero(halved.zone) >= _LEAST_PIXELS else reduced
    if reduced is not area and reduced.fine_detail()[1] >= _ALIKE:  # a smooth fill is soft too, but unlike the source
        area = reduced
    sample = _sample(area)
    errors = {kind: _filtered(sample, *kind).error() for kind in ((1, 0), *_FILTERS)}
    # A strong blur fades a small thing too, so it must explain most of the difference to stand for a removal.
    best = min((kind for kind in errors if kind[0] < 1.5 or errors[kind] < errors[1, 0] / 2), key=errors.__getitem__)
    return _filtered(area, *best)


def without_grain(area: Pasted) -> Pasted:
    """Both sides blurred, if most of the area gained fine contrast that no sharpening explains."""
    kept, alike = _sample(area).fine_detail()
    if kept < _GRAINY or alike * kept > (1 + kept) / 2:
        return area
    after = np.where(area.zone[..., None], area.after, area.before)
    return Pasted(cv2.GaussianBlur(area.before, (0, 0), 2), cv2.GaussianBlur(after, (0, 0), 2), area.zone)


def _filtered(area: Pasted, width: float, share: float) -> Pasted:
    if not share:
        return area
    blurred = cv2.GaussianBlur(area.before, (0, 0), width)
    return area._replace(before=cv2.addWeighted(blurred, share, area.before, 1 - share, 0))


def _sample(area: Pasted) -> Pasted:
    """Of a large area, bands of rows. Their own edges are left out, since a filter reads across them."""
    if area.zone.size <= 2**18:
        return area
    rows = np.flatnonzero(np.arange(len(area.zone)) // 64 % (area.zone.size // 2**18 + 1) == 0)
    inner = (rows % 64 >= 8) & (rows % 64 < 56)
    zone = area.zone[rows] & inner[:, None]
    return Pasted(area.before[rows], area.after[rows], zone) if zone.any() else area


def _halved(area: Pasted) -> Pasted:
    size = [max(length // 2, 1) for length in area.zone.shape[::-1]]
    sides = area.before, area.after, area.zone.view(np.uint8) * np.uint8(255)
    old, new, cover = (cv2.resize(side, size, interpolation=cv2.INTER_AREA) for side in sides)
    return Pasted(old, new, cover == 255)


def _enlarged(area: Pasted) -> bool:
    _, after, zone = _sample(area)
    luma = cv2.cvtColor(after, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine = luma - cv2.GaussianBlur(luma, (3, 3), 0)
    finest = fine - cv2.GaussianBlur(fine, (3, 3), 0)
    within = cv2.erode(zone.view(np.uint8), np.ones((5, 5), np.uint8))  # a pasted edge is sharp
    return cv2.norm(finest, mask=within) < _EMPTY_SCALE * cv2.norm(fine, mask=within)
