"""The separate parts of a mask, and how far each holds other content."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from ..imaging.alignment.pyramid import sampled
from ..imaging.shapes import bounding_box, breadth, padded, window
from ..outcomes import Box
from .frame import FrameFit
from .map import ChangeMap
from .network import EDGE, learnt_scores, plain_scores
from .noise import fit_noise
from .pasted import Pasted, as_sharp
from .planes import CELL, FINE, Cells, cells_of, decode, tiles, touched
from .slips import in_place, most_slip
from .weights import weights

PLAINLY_SAME = EDGE / 2  # from this score up, a subtle edit cannot be told from what an editor garbles
_GLYPH = 28  # levels in a cell; a changed digit has more, so such a part is never plainly the same
_PRINT, _FEWEST_LIKE, _MOST_UNEVEN = 6, 12, 10  # levels of texture; cells; the most that garbled print reaches
_PIECE = 256  # pixels a side; one piece of a real edit is usually proof enough
_MARGIN = 16  # pixels round it that the filters read
_LEAST_RECOLORING = 12.5  # levels in one channel; real editors often tint what they leave alone by 10 to 12
_BROAD = 48  # pixels; no slip or blur moves the mean colour of a part that is about twice as wide
_ONE_THING = 24  # pixels of breadth; a narrower part may be all one subtle edit, which would be taken for its tone
_CAUTION = 1.5  # the plain bounds err towards a change, which here would be towards a PASS
_SOFTER, _SHARPER = 0.7, 1.16  # the range of fine contrast that an autoencoder and a codec keep
_WIDEST_STROKE = 16  # pixels; a part this narrow, and four times as long, was traced over something
_SPECK = 1 / 200  # of the largest part; a segmenter leaves such crumbs
_WIDEST_SEAM = 8  # pixels inside a mask's edge, which is how far the dark ring of a soft paste-back reaches
_TRACED = 12  # levels by which that thing stands out from its sides


@dataclass(frozen=True, eq=False)
class RequestedPart:
    bbox: Box
    inside: np.ndarray  # boolean, the size of bbox

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.inside))

    @cached_property
    def is_stroke(self) -> bool:
        length = max(self.inside.shape)
        return (
            length >= 4 * _WIDEST_STROKE and self.area <= 2 * length * _WIDEST_STROKE and not self.holds(_WIDEST_STROKE)
        )

    @cached_property
    def breadth(self) -> float:
        return breadth(self.inside)

    def core(self) -> RequestedPart:
        """Without the band along its edge where a paste-back leaves its seam."""
        seam = min(_WIDEST_SEAM, self.area // (5 * sum(self.inside.shape)))
        core = RequestedPart(self.bbox, self._eroded(2 * seam + 1).view(bool))
        return core if 2 * core.area > self.area else self

    def within(self, box: Box) -> np.ndarray:
        """Its pixels in another box."""
        (left, top, right, bottom), (x, y) = box, self.bbox[:2]
        shared = self.inside[max(top - y, 0) : bottom - y, max(left - x, 0) : right - x]
        zone = np.zeros((bottom - top, right - left), bool)
        zone[max(y - top, 0) :, max(x - left, 0) :][: shared.shape[0], : shared.shape[1]] = shared
        return zone

    def holds(self, side: int) -> bool:
        """Whether a square fits into it."""
        return bool(self._eroded(side).any())

    def _eroded(self, side: int) -> np.ndarray:
        square = np.ones((side, side), np.uint8)
        return cv2.erode(self.inside.view(np.uint8), square, borderType=cv2.BORDER_CONSTANT, borderValue=0)


def find_parts(requested: np.ndarray) -> list[RequestedPart]:
    """Largest first. Specks and hairlines are a mask's own noise, unless it has nothing else."""
    box = bounding_box(requested)
    if box is None:
        return []
    marked = requested[window(box)]
    count, labels, extents, _ = cv2.connectedComponentsWithStats(touched(marked).view(np.uint8))
    parts = []
    for label, (x, y, across, down, _) in enumerate(extents[1:].tolist(), 1):
        inside = marked[y * CELL : (y + down) * CELL, x * CELL : (x + across) * CELL]
        if count > 2:
            own = sampled(labels[y : y + down, x : x + across] == label, (across * CELL, down * CELL))
            inside = inside & own[: inside.shape[0], : inside.shape[1]]
        left, top, right, bottom = tight = bounding_box(inside) or box
        x, y = box[0] + x * CELL, box[1] + y * CELL
        parts.append(
            RequestedPart((x + left, y + top, x + right, y + bottom), np.ascontiguousarray(inside[window(tight)]))
        )
    least = min(max(CELL**2, max(part.area for part in parts) * _SPECK), _WIDEST_STROKE**2)
    drawn = [part for part in parts if len(parts) > 1 and part.area >= least and part.holds(2)]
    return sorted(drawn or parts, key=lambda part: -part.area)


def part_score(
    change: ChangeMap,
    part: RequestedPart,
    delta: np.ndarray,
    enough: float,
    *,
    sharpness: bool = False,
    max_shift: float = 0,
) -> float:
    """The first score that is `enough`, or else the highest.

    With `sharpness`, a blur or a sharpening is other content too. An editor's slip, or a move of up to
    `max_shift` pixels, never is. A seam or added grain may be the job, or all that the editor did, so most of the score
    must be left without them.
    """
    slip = max(most_slip(change.size, part.breadth), max_shift)

    @cache
    def placed(frame: FrameFit, near: Box) -> np.ndarray:
        x, y, _, _ = wide = padded(near, round(slip), change.size)
        moved = in_place(Pasted(*frame.read(wide), part.within(wide)), slip).before
        return np.ascontiguousarray(moved[near[1] - y : near[3] - y, near[0] - x : near[2] - x])

    def highest(part: RequestedPart, *, grainless: bool) -> float:
        top = 0.0
        for score in _scores(change, part, delta, placed, sharpness=sharpness, grainless=grainless):
            if (top := max(top, round(score, 2))) >= enough:
                break
        return top

    top = highest(part, grainless=False)
    if top < enough or not part.holds(_WIDEST_STROKE):
        return top
    rest = highest(part.core(), grainless=not sharpness)
    return top if rest >= min(enough, top / _CAUTION) else max(rest, PLAINLY_SAME)


def _scores(
    change: ChangeMap,
    part: RequestedPart,
    delta: np.ndarray,
    placed: Callable[[FrameFit, Box], np.ndarray],
    *,
    sharpness: bool,
    grainless: bool,
) -> Iterator[float]:
    """The cheapest first. `placed` gives a box of the source with the part's slip undone."""
    pieces = tiles(part.bbox, _PIECE)
    moved = {box: cv2.mean(delta[window(box)], part.within(box).view(np.uint8))[0] for box in pieces}
    hottest = max(moved, key=moved.__getitem__)
    # A blur wipes out a hairline as well as a retoucher does, and a slip may take a wire out of its stroke.
    if (hairline := not part.holds(2)) or part.is_stroke:
        yield PLAINLY_SAME * min(moved[hottest] / _GLYPH / (1 if hairline else 3), 1)
    for box in dict.fromkeys([hottest, part.bbox] if moved[hottest] else []):
        near = padded(box, _MARGIN, change.size)
        for frame, noise in change.fits:
            area = Pasted(*frame.read(near), part.within(near))
            recoloring = area.recoloring()
            if part.breadth > _BROAD:
                yield EDGE * recoloring / _LEAST_RECOLORING
            # A blur carries some of a wire's colour out of its stroke, and no fit says just how much.
            least = _LEAST_RECOLORING + (float(area.before[area.zone].std(axis=0).max()) / 6 if part.is_stroke else 0)
            area = area._replace(before=placed(frame, near))
            if sharpness:
                kept = area.fine_detail()[0]
                yield EDGE * max((1 - kept) / (1 - _SOFTER), (kept - 1) / (_SHARPER - 1))
            area = as_sharp(area, grainless=grainless)
            yield EDGE * min(recoloring, area.recoloring()) / least
            cells = (area.without_tone() if part.breadth > _ONE_THING else area).cells()
            # An edit must stand out from what any editor would have left, however little the rest of this pair differs.
            usual = np.maximum.reduce([fit_noise(cells), noise, weights()["usual"]])
            yield float(plain_scores(cells, usual).max()) / _CAUTION
            yield float(learnt_scores(cells, usual).max())
            yield _among_its_like(cells)


def _among_its_like(cells: Cells) -> float:
    """The boldest cell against those of like texture. No editor garbles one glyph and leaves the next untouched."""
    texture, moved = decode(cells.planes[FINE]), decode(cells.planes[FINE + 2])
    boldest = float(moved.max())
    like = moved[(cells.cover == 1) & (texture >= max(texture.flat[moved.argmax()] / 2, _PRINT))]
    uneven = boldest / (float(np.quantile(like, 0.25)) + 2) if len(like) >= _FEWEST_LIKE else 0
    return max(PLAINLY_SAME * min(boldest / _GLYPH, 1), EDGE * uneven / _MOST_UNEVEN)


def left_over(change: ChangeMap, part: RequestedPart) -> float:
    """Of a stroke, the share of what it was traced over that is still there. Of any other part, 0."""
    if not part.is_stroke:
        return 0.0
    traced = still = 0
    for piece in tiles(part.bbox, _PIECE):
        if not part.within(piece).any():
            continue
        near = padded(piece, _WIDEST_STROKE, change.size)
        zone, wide = part.within(near).astype(np.float32), (2 * _WIDEST_STROKE + 1,) * 2
        own = cells_of((piece[0] - near[0], piece[1] - near[1], piece[2] - near[0], piece[3] - near[1]))
        before, after = (side.astype(np.float32) for side in change.fits[0][0].read(near))
        sides = cv2.blur(before * (1 - zone[..., None]), wide) / np.maximum(cv2.blur(1 - zone, wide), 1e-3)[..., None]
        cover, stood_out, moved = (
            cv2.blur(plane * zone, (2 * CELL,) * 2)[::CELL, ::CELL][own]
            for plane in (1, np.abs(before - sides).max(axis=2), np.abs(after - before).max(axis=2))
        )
        thing = (stood_out > _TRACED * cover) & (cover > 0.25)
        traced, still = traced + np.count_nonzero(thing), still + np.count_nonzero(thing & (3 * moved < stood_out))
    return round(float(still / max(traced, 1)), 2)
