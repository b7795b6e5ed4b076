"""Check from the surroundings that two frames show the same moment in the same place.

Without this, a shifted, late or unrelated frame would differ everywhere, and so pass for a processed one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from .changes.surroundings import Surroundings
from .concealment.survival import usual_detail
from .frames import Planes
from .pages import compare_strokes
from .pairing import FramePair

_GRID = (6, 4)  # one landmark from each cell, outermost first, since that is where a zoom shows
_CELLS = sorted(product(*map(range, _GRID)), key=lambda cell: -abs(cell[0] / 5 - 0.5) - abs(cell[1] / 3 - 0.5))
_ENOUGH = 6  # landmarks in place, with none shifted, after which the rest are not looked at
_PATCH = 24  # pixels
_REACH = 6  # pixels searched round each landmark; larger shifts are found on thumbnails
_MIN_CONTRAST = 3.0  # levels; codecs erase weaker detail
_FOUND = 0.7  # correlation at which a landmark is recognised
_ALIKE = 0.02  # of correlation: along an edge, every position fits about as well
_MIN_SHIFTS = 3  # a starved codec drags one or two landmarks along
_EXACT = 0.97  # but never this faithfully
_EDGE = 6  # levels from one pixel to the next, which is well over a codec's noise
_IN_PLACE, _MOST = 0.35, 0.6  # pixels by which an edge may seem to have moved, and the share of edges that must not
_SLIP_LEVELS = 10  # on thumbnails: movement that no codec's lag explains
_MIN_SLIP_CELLS = 12
_SLIP_SHARE, _AROUND = 0.25, np.ones((15, 15), np.uint8)  # a real slip explains most of what differs round it
_SLIP_ODDS = 4  # how many times better another frame must fit
_NEAR_SLIP = 3  # frames; further off, a target may just have been where its padded blur is now
_COARSE = (24, 16)  # what is left of a frame that was blurred or pixelated all over
_COARSE_MATCH = 0.8
_UNFILLED = 0.4  # of the frame: with less left beside the fills, two plain scenes are shaded alike by chance
_SAME_LEVELS = 4  # banding
_BLANK_LEVELS = 1  # a codec rounds a flat area one way here and the other way there
_FLATTENED = 0.5  # of the contrast: a grade that takes more makes any dark frame fit another
_NEARLY_ALL = 0.75  # among fewer, those picked for agreeing are shaded alike in any two frames
_MIN_DETAIL = 2.0  # levels, on thumbnails; less may be grain, all of which a codec removes
_WASHED_OUT = 0.3  # of that detail; H.264 at CRF 40 keeps over half

BLANK = "the candidate is blank"
_FOREIGN = "the surroundings show something else"


@dataclass(frozen=True)
class _Landmarks:
    in_place: int
    lost: int
    exact: int
    """Of those that shifted."""
    shifts: list[tuple[int, int]]
    widespread: bool
    """Whether those are far apart. A treatment a little larger than its target moves that one thing's corners."""

    @property
    def moved(self) -> bool:
        outweighed = self.in_place / 2 if self.widespread else self.in_place
        return len(self.shifts) > outweighed and (len(self.shifts) >= _MIN_SHIFTS or self.exact > self.in_place)


def misalignment(pair: FramePair, graded: Planes, surroundings: Surroundings, *, still: bool) -> str | None:
    """Why the frames do not correspond, or None if they do. `graded` is the source in the candidate's tone."""
    before, after = graded.thumbnail, pair.candidate.thumbnail
    free = surroundings.thumbnail > 0
    slip = slipped_by(pair, before, free)
    if abs(slip) > _NEAR_SLIP and surroundings.targets:
        slip = slipped_by(pair, before, surroundings.beyond_treatments().thumbnail > 0)
    if slip:
        return f"the candidate shows the source's frame {pair.number + slip} (an offset of {-slip:+})"
    marks = _landmarks(graded, pair.candidate, surroundings)
    moved = marks.moved and not _edges_stayed(graded, pair.candidate, surroundings)
    if not moved and (marks.in_place >= max(marks.lost / 2, 2) or not free.any()):
        return None
    # Not graded: where most of a page's print is gone, the fit of tone takes that for a loss of contrast.
    page = compare_strokes(pair.source, pair.candidate, surroundings) if still else None
    if page == "redacted":
        return None
    if moved:
        x, y = np.median(marks.shifts, axis=0).round().astype(int).tolist()
        return f"the picture moved by ({x}, {y}) px" if x or y else "the picture was zoomed or turned"
    if shift := _large_shift(before, after):
        scale = graded.size[0] / before.shape[1]
        return f"the picture moved by about ({shift[0] * scale:.0f}, {shift[1] * scale:.0f}) px"
    if np.ptp(after) <= _SAME_LEVELS < np.ptp(pair.source.thumbnail[free]):
        return BLANK
    if page == "another":
        return _FOREIGN
    unfilled = free & ~_fills(before, after)
    if _coarse_match(before, after, free) or (unfilled.mean() > _UNFILLED and _coarse_match(before, after, unfilled)):
        return None
    # A page whose only details were redacted is mostly the same. So are two night scenes, but each has its own lights.
    foreign = marks.lost >= _ENOUGH and _landmarks(pair.candidate, graded, surroundings).lost >= _ENOUGH
    if not foreign and _mostly_same(pair, before, free):
        return None
    return _FOREIGN


def washed_out(pair: FramePair, surroundings: Surroundings) -> bool:
    """Whether the surroundings were blurred or blanked too, so that they tell nothing of tone and codec noise."""
    free = surroundings.thumbnail
    before, after = pair.source.thumbnail, pair.candidate.thumbnail
    details = [cv2.mean(cv2.absdiff(one, cv2.blur(one, (3, 3))), free)[0] for one in (before, after)]
    spreads = [cv2.meanStdDev(one, mask=free)[1][0, 0] + 1 for one in (before, after)]
    if details[0] < _MIN_DETAIL:
        return False
    return details[1] / spreads[1] < _WASHED_OUT * details[0] / spreads[0]


def slipped_by(pair: FramePair, graded: np.ndarray, free: np.ndarray) -> int:
    """The distance to a neighbouring frame that explains what moves far better than this one does, or 0."""
    own = pair.source.thumbnail
    after = cv2.add(pair.candidate.thumbnail, cv2.subtract(own, graded, dtype=cv2.CV_16S), dtype=cv2.CV_8U)
    error = cv2.absdiff(after, own)
    wrong = (error > _SLIP_LEVELS) & free
    cells = np.flatnonzero(wrong)
    if len(cells) < _MIN_SLIP_CELLS or not pair.neighbors:
        return 0
    others = np.stack([neighbor.thumbnail.take(cells) for neighbor in pair.neighbors.values()])
    fits = np.abs(others - after.take(cells).astype(np.int16)) < error.take(cells) // 3
    best, most = 0, 0
    for (distance, neighbor), better in zip(pair.neighbors.items(), fits.sum(axis=1).tolist(), strict=True):
        if better < _MIN_SLIP_CELLS:
            continue
        other = cv2.absdiff(after, neighbor.thumbnail)
        explained = wrong & (other < error // 3)
        worse = np.count_nonzero((other > _SLIP_LEVELS) & (error < other // 3) & free)
        if better <= _SLIP_ODDS * worse or better - worse <= most:
            continue
        if np.count_nonzero(np.abs(_high_pass(neighbor.thumbnail))[explained] > _SLIP_LEVELS) < _MIN_SLIP_CELLS / 2:
            continue  # a blank place, such as a line that has just appeared and was painted out, is like any other
        if better < _SLIP_SHARE * np.count_nonzero(wrong & (cv2.dilate(explained.view(np.uint8), _AROUND) > 0)):
            continue  # a black box fits some other frame's dark hair, and nothing beside it
        best, most = distance, better - worse
    return best


def _landmarks(source: Planes, candidate: Planes, surroundings: Surroundings) -> _Landmarks:
    in_place, lost, exact, shifts, places = 0, 0, 0, [], []
    for x, y in _corners(source, surroundings):
        around = np.s_[y - _REACH : y + _PATCH + _REACH, x - _REACH : x + _PATCH + _REACH]
        patch = _high_pass(source.luma_in(around))[_REACH:-_REACH, _REACH:-_REACH]
        if cv2.meanStdDev(patch)[1][0, 0] < _MIN_CONTRAST:
            continue
        here, best, shift = _search(patch, _high_pass(candidate.luma_in(around)))
        if best >= _FOUND and 1 - here > 2 * (1 - best) + _ALIKE:
            shifts.append(shift)
            places.append((x, y))
            exact += best >= _EXACT
        elif here >= _FOUND:
            in_place += 1
            if in_place >= _ENOUGH and not shifts:
                break
        else:
            lost += 1
    widespread = bool(places) and bool(np.ptp(places, axis=0).max() > max(source.size) / 3)
    if places and not widespread and np.ptp(shifts, axis=0).max() > _REACH // 2 and _emptied(source, candidate, places):
        return _Landmarks(in_place, lost + len(shifts), 0, [], False)  # one thing's corners, under a larger treatment
    return _Landmarks(in_place, lost, exact, shifts, widespread)


def _edges_stayed(source: Planes, candidate: Planes, surroundings: Surroundings) -> bool:
    """Whether most edges that both frames have, upright and level alike, are in the same place.

    Before a plain wall, the few landmarks are on people, where a blur's rim or a codec's lag can drag them along.
    """
    before, after = (frame.luma_in(np.s_[:, :]) for frame in (source, candidate))
    free = cv2.resize(surroundings.grid, source.size, interpolation=cv2.INTER_NEAREST) > 0
    error = cv2.absdiff(*(cv2.blur(one, (3, 3)) for one in (before, after)))
    for order in ((1, 0), (0, 1)):
        had, has = (cv2.convertScaleAbs(cv2.Sobel(one, cv2.CV_16S, *order), alpha=1 / 8) for one in (before, after))
        shared = free & (had >= _EDGE) & (cv2.dilate(has, np.ones((_REACH + 1,) * 2, np.uint8)) >= had // 2)
        if np.count_nonzero(shared) < _PATCH or np.mean(error[shared] < _IN_PLACE * had[shared]) < _MOST:
            return False
    return True


def _emptied(source: Planes, candidate: Planes, places: list[tuple[int, int]]) -> bool:
    """Whether the detail between these landmarks is gone. Had it only been moved or zoomed, it would still be there."""
    (left, top), (right, bottom) = np.min(places, axis=0), np.max(places, axis=0) + _PATCH
    before, after = (usual_detail(one.luma_in(np.s_[top:bottom, left:right]), 0.5) for one in (source, candidate))
    return after < before / 2


def _search(patch: np.ndarray, around: np.ndarray) -> tuple[float, float, tuple[int, int]]:
    """A landmark's correlation in its own place and in the best one, and how far off that is."""
    own = around[_REACH:-_REACH, _REACH:-_REACH]
    if cv2.norm(own, patch, cv2.NORM_L2SQR) < _ALIKE * 2 * patch.size * cv2.meanStdDev(patch)[1][0, 0] ** 2:
        return 1, 1, (0, 0)  # too like it for any other place to be better
    scores = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, (column, row) = cv2.minMaxLoc(scores)
    return float(scores[_REACH, _REACH]), best, (column - _REACH, row - _REACH)


def _corners(source: Planes, surroundings: Surroundings) -> Iterator[tuple[int, int]]:
    """The top left of the most distinct patch in each cell of the grid, clear of the targets and the frame's edge."""
    small = source.thumbnail
    width, height = source.size
    margin = _PATCH // 2 + _REACH
    scale = 2 ** round(np.log2(max(width, height) / max(small.shape)))
    side = 2 * -(-_PATCH // 2 // scale) + 1
    strength, clear = (
        cv2.cornerMinEigenVal(small, 3),
        cv2.erode(surroundings.thumbnail, np.ones((side, side), np.uint8)),
    )
    edge = -(-margin // scale) + 1
    down, across = (length - 2 * edge for length in small.shape)
    for column, row in _CELLS if min(down, across) > 0 else ():
        left, right = (edge + across * step // _GRID[0] for step in (column, column + 1))
        top, bottom = (edge + down * step // _GRID[1] for step in (row, row + 1))
        if bottom > top and right > left:
            _, most, _, (x, y) = cv2.minMaxLoc(strength[top:bottom, left:right], clear[top:bottom, left:right])
            if most > 0:
                yield (left + x) * scale - _PATCH // 2, (top + y) * scale - _PATCH // 2


def _high_pass(luma: np.ndarray) -> np.ndarray:
    samples = luma.astype(np.float32)
    return cv2.subtract(samples, cv2.blur(samples, (9, 9)), samples)


def _large_shift(before: np.ndarray, after: np.ndarray) -> tuple[float, float] | None:
    if min(before.shape) < _PATCH:
        return None
    first, second = _high_pass(before), _high_pass(after)
    (x, y), _ = cv2.phaseCorrelate(first, second)
    if not max(abs(x), abs(y)) >= 0.75:
        return None
    moved = cv2.warpAffine(first, np.array([[1, 0, x], [0, 1, y]]), before.shape[::-1])
    return (x, y) if _correlation(moved, second) > max(_correlation(first, second) + 0.1, 0.5) else None


def _coarse_match(before: np.ndarray, after: np.ndarray, free: np.ndarray) -> bool:
    """The same layout with its detail gone, as after a blur of the whole frame."""
    weight = free.astype(np.float32)
    share, first, second = (
        cv2.resize(one * weight, _COARSE, interpolation=cv2.INTER_AREA) for one in (weight, before, after)
    )
    kept = share > share.max() / 2
    return _correlation(first[kept] / share[kept], second[kept] / share[kept]) >= _COARSE_MATCH


def _fills(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the candidate is one flat color that the source is not. A large box outweighs a plain wall."""
    square = np.ones((5, 5), np.uint8)
    flat = cv2.morphologyEx(after, cv2.MORPH_GRADIENT, square) <= 2 * _BLANK_LEVELS
    return cv2.dilate((flat & (cv2.absdiff(before, after) > _SLIP_LEVELS)).view(np.uint8), square, iterations=2) > 0


def _mostly_same(pair: FramePair, graded: np.ndarray, free: np.ndarray) -> bool:
    """Any two dark frames are within a few levels, so they must also be the same blank page, or be shaded alike."""
    own, after = pair.source.thumbnail, pair.candidate.thumbnail
    same = (cv2.absdiff(graded, after) <= _SAME_LEVELS) & free
    if same[free].mean() < _NEARLY_ALL or graded.std() < _FLATTENED * own.std():
        return False
    blank = [np.abs(cv2.blur(one, (5, 5))[same] - np.median(one[same])) <= _BLANK_LEVELS for one in (own, after)]
    if np.mean(blank[0] & blank[1]) > _NEARLY_ALL:
        return True
    return _coarse_match(own, after, same)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    if not first.size:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float((first * second).sum() / (np.sqrt((first**2).sum() * (second**2).sum()) + 1e-6))
