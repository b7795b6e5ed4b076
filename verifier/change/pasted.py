"""Read an area that an editor may have worked on by itself.

A pipeline that pastes the editor's output back shows what the editor does to a whole frame only inside the mask: a
cast, a slip of a few pixels, another size, a blur. None of that is other content, so it is taken out there too.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.alignment.matrices import times
from ..imaging.filters import luma, median_color
from ..imaging.shapes import window
from .planes import Cells, read_cells
from .rendering import draw

ALIKE = 0.5  # a correlation that unrelated content does not reach
MOST_PIXELS = 4096  # that a fit of a few numbers reads
_SIZES = 2 ** (np.arange(7) / 2)  # by which a picture was enlarged; the last is a model of 512 px at work on 12 MP
_LEAST_PIXELS = 400  # of the area, once reduced: 5x5 cells
_EMPTY, _NEARLY_EMPTY = 0.52, 0.62  # of `_finest_share`: 0.73 at a picture's own size, and 0.42 at twice
_UNTOUCHED = 0.995  # a likeness of fine detail that no round trip leaves: the source was as soft
_MOST_GAIN = 0.17  # of contrast or saturation: video's range read as full adds 0.16
_TO_GRAY = np.full((3, 3), 1 / 3)
_GRAINY = 1.2  # times the source's fine contrast; an autoencoder and a codec stay below
_TEXTURE = 5  # levels that outlast a blur of 2 px; grain of 15 levels leaves about 2
# Each is a Gaussian's width and the share of it that is mixed in: from working at an eighth of the size to sharpening.
_FILTERS = (*((width, 1) for width in (0.55, 0.75, 1, 1.3, 1.65, 2.1, 2.7, 3.5)), (1.2, -0.5), (1.2, -1))


class Pasted(NamedTuple):
    """The source as such an editor would have returned it, the candidate and the area, at its working size."""

    before: np.ndarray
    after: np.ndarray
    zone: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        return self.zone.shape[1], self.zone.shape[0]

    def gray(self) -> Pasted:
        """In float32, since rounding would add detail."""
        return Pasted(luma(self.before), luma(self.after), self.zone)

    def reduced(self, factor: float) -> Pasted:
        sides, size = (self.before, self.after, self.zone.view(np.uint8) * np.uint8(255)), times(self.size, 1 / factor)
        old, new, cover = (cv2.resize(side, size, interpolation=cv2.INTER_AREA) for side in sides)
        return Pasted(old, new, cover == 255)

    def cells(self) -> Cells:
        return read_cells(lambda box: (self.before[window(box)], self.after[window(box)]), self.zone)

    def cast(self) -> np.ndarray:
        """The median move of each channel, in levels, up to half of their range."""
        before, after, zone = _sample(self)
        return median_color(cv2.addWeighted(after, 1, before, -1, 128), zone.view(np.uint8)) - 128

    def recoloring(self) -> float:
        """Levels by which a channel moved, both in most pixels and on average."""
        old, new = (cv2.mean(side, self.zone.view(np.uint8))[:3] for side in self[:2])
        return float(np.minimum(np.abs(self.cast()), np.abs(np.subtract(new, old))).max())

    def without_cast(self) -> Pasted:
        cast = np.append(self.cast(), 0)
        up, down = (way.clip(min=0) for way in (cast, -cast))  # OpenCV is slow to add a negative
        return self._replace(before=cv2.subtract(cv2.add(self.before, up), down))

    def without_tone(self) -> Pasted:
        """Also without the slight change of contrast and saturation that an editor makes."""
        at = draw(self.zone, MOST_PIXELS)
        old, new = (side.reshape(-1, 3)[at].astype(np.float32) for side in self[:2])
        middle, change = old.mean(axis=0), np.zeros((3, 3))
        for part in (_TO_GRAY, np.eye(3) - _TO_GRAY):
            had = (old - middle) @ part
            change += part * np.clip(np.vdot(had, new - old) / (np.vdot(had, had) + len(had)), -_MOST_GAIN, _MOST_GAIN)
        matrix = np.column_stack([np.eye(3) + change, -change @ middle])
        return self._replace(before=cv2.transform(self.before, matrix)).without_cast()

    def spread(self) -> float:
        """Of the difference in luma, in levels."""
        before, after, zone = _sample(self).gray()
        return float(cv2.meanStdDev(after - before, mask=zone.view(np.uint8))[1][0, 0])

    def error(self) -> float:
        return cv2.norm(self.without_cast().before, self.after, cv2.NORM_L1, self.zone.view(np.uint8))

    def fine_detail(self, share: float = 0.5) -> tuple[float, float]:
        """The candidate's share of the source's contrast, and their correlation, in its most textured `share`."""
        old, new = (
            (cv2.GaussianBlur(y, (3, 3), 0.6) - cv2.GaussianBlur(y, (7, 7), 1.2)) * self.zone for y in self.gray()[:2]
        )
        rounding, at = 0.05, draw(self.zone, MOST_PIXELS)  # levels², which 8 bits leave in this band
        had, has, both = (cv2.blur(plane, (8, 8)).take(at) + rounding for plane in (old * old, new * new, old * new))
        textured = had >= np.quantile(had, 1 - share)
        kept, alike = (float(np.median(ratio[textured])) for ratio in (np.sqrt(has / had), both / np.sqrt(had * has)))
        return kept, alike


def as_sharp(area: Pasted, *, grainless: bool = False) -> Pasted:
    """At about the size that the editor worked at, where its noise is the usual one, and as sharp as it left it."""
    area = _without_grain(_at_working_size(area)) if grainless else _at_working_size(area)
    gray = _sample(area).gray()
    at, kinds = draw(gray.zone, MOST_PIXELS), ((1, 0), *_FILTERS)
    moves = np.array([_filtered(gray, *kind).before.take(at) for kind in kinds]) - gray.after.take(at)
    errors = dict(zip(kinds, np.abs(moves - np.median(moves, axis=1, keepdims=True)).sum(axis=1), strict=True))
    # A strong blur fades a small thing too, so it must explain most of the difference to stand for a removal.
    best = min((kind for kind in errors if kind[0] < 1.5 or errors[kind] < errors[1, 0] / 2), key=errors.__getitem__)
    return _filtered(area, *best)


def _at_working_size(area: Pasted) -> Pasted:
    sample, pixels, steps, shares = _sample(area).gray(), np.count_nonzero(area.zone), 0, []
    for step, size in enumerate(_SIZES[:-1]):
        # A linear enlargement has kinks, which look like detail until they are averaged away, so one miss is excused.
        if step > steps + 1 or pixels < 2 * size**2 * _LEAST_PIXELS:
            break
        shares.append(_finest_share(sample.reduced(size)))
        steps = step + 1 if shares[step] < _EMPTY else steps
    steps += any(share < _NEARLY_EMPTY for share in shares[steps : steps + 1])  # once, as a face is so at every size
    if not steps or np.count_nonzero((reduced := area.reduced(_SIZES[steps])).zone) < _LEAST_PIXELS:
        return area
    # A smooth fill is soft too, but unlike the source. An autoencoder keeps what is twice as coarse as its pixels.
    coarser = reduced.reduced(2)
    redrawn = coarser.zone.any() and coarser.fine_detail()[1] >= ALIKE
    return reduced if redrawn and _sample(area).fine_detail(0.1)[1] < _UNTOUCHED else area


def _without_grain(area: Pasted) -> Pasted:
    """Both sides blurred and halved, if most of the area gained fine contrast that is no sharpening and no texture."""
    kept, alike = _sample(area).fine_detail()
    if kept < _GRAINY or alike * kept > (1 + kept) / 2:
        return area
    after = cv2.copyTo(area.after, area.zone.view(np.uint8), area.before.copy())
    blurred = Pasted(cv2.GaussianBlur(area.before, (0, 0), 2), cv2.GaussianBlur(after, (0, 0), 2), area.zone)
    if (left := blurred.spread()) > _TEXTURE and left > area.spread() / 3:  # grain at half the size keeps two sevenths
        return area
    return halved if np.count_nonzero((halved := blurred.reduced(2)).zone) >= _LEAST_PIXELS else blurred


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


def _finest_share(gray: Pasted) -> float:
    """Of the candidate's fine contrast, the share that is finer still."""
    fine = gray.after - cv2.GaussianBlur(gray.after, (3, 3), 0)
    finest = fine - cv2.GaussianBlur(fine, (3, 3), 0)
    within = cv2.erode(gray.zone.view(np.uint8), np.ones((5, 5), np.uint8))  # a pasted edge is sharp
    return (cv2.norm(finest, mask=within) + 1) / (cv2.norm(fine, mask=within) + 1)
