"""Judge a kept object where it was found, with the one model of change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np

from ..change.frame import FrameFit
from ..change.map import ChangeMap
from ..change.network import EDGE, score_cells, steep
from ..change.noise import fit_noise
from ..change.optics import fit_optics
from ..change.places import MapPlace, find_places
from ..change.planes import CELL, CHROMA, FINE, decode, touched
from ..change.rendering import Rendering, draw
from ..imaging.ciede2000 import delta_e, to_lab
from ..imaging.filters import blur, distance_to, fraction, luma, resized
from ..imaging.shapes import bounding_box, grow, padded, window
from ..measures import DOUBT
from ..media import load_picture
from ..outcomes import Box, Status
from .locating import Crops, Finder, Landing, carried, crops
from .outline import cut_out
from .things import Kept

_SIDE = 1024  # pixels; a larger object is compared at this size
_RIM = 3  # pixels of an outline that resampling and a codec mix with a new backdrop
_FEWEST = 32**2  # pixels; reduced to fewer, a thing matches many another by chance
_NEW_BACKDROP = 0.25  # of the cells along a box's rim
_PATTERN, _PLAIN = 21, 8  # pixels a side; and levels squared, below which there is no pattern
# Each scores 4.
_MOST_UNRELATED = 0.68  # an autoencoder redraws fur up to about 0.55
_MOST_STRETCH = 0.05  # of one axis against the other
_MOST_COLOR = 8  # CIEDE2000 in hue and saturation, over a quarter of the object, once the light is allowed for
_MOST_GAIN = 1.8  # times lighter or darker
_MOST_DETAIL_LOST = 0.65  # squared, so that the doubt starts above what an autoencoder loses
_MOST_TINT = 0.12  # of one channel against the others: from daylight to a warm lamp


def judge_object(
    finder: Finder,
    marked: np.ndarray,
    *,
    boxed: bool,
    kind: Literal["object", "face"] = "object",
    guesses: Iterable[np.ndarray] = (),
) -> Kept:
    """`marked` has the source's size. If it is `boxed`, it also holds backdrop, which may be replaced."""
    box = bounding_box(marked)
    assert box
    near = padded(box, max(8, max(box[2] - box[0], box[3] - box[1]) // 12), finder.sizes[0])
    marked = marked[window(near)]
    body, certain = cut_out(finder.source[window(near)], marked) if boxed else (marked, True)
    subject = f"the {kind} at {list(box)}"
    # Its outline looks different on a new backdrop, so that is used only where it has no other detail.
    inner, guesses = distance_to(~body) > _RIM, list(guesses)
    seen = (finder.find(near, inner, guesses) if inner.any() else None) or finder.find(near, grow(body, _RIM), guesses)
    if seen is None:
        if finder.source[window(near)][marked].std(axis=0).max() >= 2 or not boxed:
            return Kept(kind=kind, bbox=box, status=Status.FAIL, message=f"{subject} is gone, or was redrawn wholly")
        return Kept(kind=kind, bbox=box, status=Status.REVIEW, message=f"{subject} is too plain to be found again")
    pair = crops(finder.source, finder.candidate, near, seen.matrix, _SIDE)
    size = pair.shown.shape[1], pair.shown.shape[0]
    own_area, marked, body = np.count_nonzero(body), resized(marked, size), resized(body, size)
    depth = distance_to(~body)
    core = depth > _RIM
    if not body.any():
        return sighted(kind, box, seen, finder, Status.REVIEW, f"{subject} is too small to be judged", 0, ())
    if fraction(core, body) < 0.2:  # a wire or an open logo is all rim
        core = body
    spine = body & (depth >= cv2.dilate(depth, np.ones((2 * _RIM + 1,) * 2))) & (depth > 1)
    before, gain, color = _relit(pair, core)
    view, zone = Rendering(load_picture(before), load_picture(pair.after), None), (core | spine) & pair.shown
    # The light is its tone. A frame's curves could drain a logo that was the one vivid part of a gray thing.
    fit = FrameFit(view, optics=(optics := fit_optics(view.patches(zone))))
    change = _mapped(fit, zone, finder.noise)
    whole, how = max(
        (fraction(~pair.shown, body) / 0.01, "is partly out of the frame"),
        (_stretch(seen, finder) / _MOST_STRETCH, "is stretched"),
        (color / _MOST_COLOR, "has another colour"),
        (abs(np.log(gain)) / np.log(_MOST_GAIN), f"is much {'lighter' if gain > 1 else 'darker'}"),
        (optics.visible * optics.detail_lost**2 / _MOST_DETAIL_LOST, "is blurred"),
    )
    places, score = find_places(change.scores, change.contrast, EDGE / DOUBT, size).found, float(change.scores.max())
    sure = change.scores * touched(core)
    if boxed:
        around = _mapped(fit, pair.shown, finder.noise)
        beside, apart, kept_backdrop = _beside(around, marked, core)
        # Against clutter, the cut may have taken in some backdrop, so only a place apart from that is surely harm.
        sure = np.maximum(sure * (apart | certain), around.scores * apart * kept_backdrop)
        places, score = places or beside, max([score, *(place.score for place in beside)])
    failed, score = whole > DOUBT or sure.max() > EDGE * DOUBT, max(score, EDGE * whole)
    where = [carried(place.bbox, pair.to_source, finder.sizes[0]) for place in places[:10]]
    status = Status.FAIL if failed else Status.REVIEW if score > EDGE / DOUBT else Status.PASS
    if status is Status.PASS and np.count_nonzero(body) < min(_FEWEST, 0.8 * own_area):
        status, what = Status.REVIEW, "was found too small to be told from something else"
    elif status is Status.PASS:
        what = "is intact"
    elif whole > 1 / DOUBT and (whole > DOUBT or not where):
        what = how if failed else f"{how}, or nearly so"
    elif not where:  # a change beside it reaches it, too faintly to be a place in it
        status, what = Status.REVIEW, "may have changed at its edge"
    else:
        what = f"{'changed' if failed else 'may have changed'} at {list(where[0])}"
        what += "" if failed or certain else " (a mask file would tell it from its backdrop)"
    return sighted(kind, box, seen, finder, status, f"{subject} {what}", score, where)


def sighted(
    kind: Literal["object", "text", "face"],
    box: Box,
    seen: Landing,
    finder: Finder,
    status: Status,
    message: str,
    score: float,
    places: Iterable[Box],
) -> Kept:
    return Kept(
        kind=kind,
        bbox=box,
        status=status,
        message=message,
        found=carried(box, seen.matrix, finder.sizes[1]),
        matrix=seen.matrix.round(5).tolist(),
        score=round(float(score), 2),
        places=tuple(places),
    )


def _mapped(fit: FrameFit, zone: np.ndarray, noise: float) -> ChangeMap:
    cells = fit.cells(zone)
    contrast = decode(cv2.max(*cells.planes[[FINE + 2, CHROMA + 2]]))
    scores = np.maximum(score_cells(cells, fit_noise(cells)), steep(_unrelated(fit, zone) / _MOST_UNRELATED))
    return ChangeMap(fit.view.source.size, scores / noise, contrast, ())


def _unrelated(fit: FrameFit, zone: np.ndarray) -> np.ndarray:
    """For each cell, how far the pattern round it is another: 0 for the same one, and 1 for any other.

    The map takes a pair's noise from the rest of it, and a small thing may have little rest.
    """
    old, new = (blur(side, 1.2, zone) - blur(side, 5, zone) for side in fit.view.read(np.s_[:]))
    apart, both, cover = (
        cv2.blur(zone.astype(np.float32) * plane, (_PATTERN, _PATTERN))[::CELL, ::CELL]
        for plane in (((old - new) ** 2).mean(axis=2), (old**2 + new**2).mean(axis=2), 1)
    )
    return apart / (both + _PLAIN) * (cover > 0.7) * touched(zone)


def _beside(around: ChangeMap, marked: np.ndarray, core: np.ndarray) -> tuple[list[MapPlace], np.ndarray, bool]:
    """Of what changed in the box and is no new backdrop: the places beyond the core, and all its cells.

    Last comes whether the old backdrop is still there. A new one comes in from outside the box, along much of its rim.
    """
    found = find_places(around.scores, around.contrast, EDGE / DOUBT, around.size)
    within, outside = ~touched(~marked), set()
    kept_backdrop = fraction(found.labels > 0, ~within) < _NEW_BACKDROP
    if fraction(found.labels > 0, within & (distance_to(~within) < 2)) > _NEW_BACKDROP:
        outside, kept_backdrop = set(found.labels[~within].tolist()), False
        hull = cv2.convexHull(cv2.findNonZero(core.view(np.uint8)))
        within = ~touched(cv2.fillConvexPoly(np.zeros(core.shape, np.uint8), hull, (1,)) == 0)
    labels = set(found.labels[within & (around.scores > EDGE / DOUBT)].tolist()) - outside - {0}
    unjudged = labels & set(found.labels[within & ~touched(core) & (around.scores > EDGE / DOUBT)].tolist())
    return [place for place in found.found if place.label in unjudged], np.isin(found.labels, [*labels]), kept_backdrop


def _stretch(seen: Landing, finder: Finder) -> float:
    """Against the source's own shape, or the frame's where an editor rounded its size."""
    ratios = (np.linalg.cond(seen.matrix[:, :2] @ np.linalg.inv(of)) for of in (np.eye(2), finder.frame[:, :2]))
    own, framed = ratios
    return float(min(own, framed if own < 1 + 2 * _MOST_STRETCH else own)) - 1


def _relit(pair: Crops, zone: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The source under the candidate's light, which is smooth and nearly white; its gain; and the colour it leaves."""
    at = draw(zone, 2000)
    old, new = (blur(side, 2, zone).reshape(-1, 3)[at] + 8 for side in pair[:2])
    y, x = (np.indices(zone.shape).reshape(2, -1).T / zone.shape - 0.5).T
    level = np.log(blur(luma(pair.before), 1).ravel() + 8) / 4
    level -= np.median(level[at])
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y, level, level * level], axis=1)
    ratio = np.log(new.sum(axis=1) / old.sum(axis=1))
    miss, light, lit = ratio - np.median(ratio), np.zeros(8), np.ones(len(ratio), bool)
    for _ in range(6):
        lit = (new.max(axis=1) < 261) | (miss > -0.01)  # a clipped sample says only that the light was no weaker
        weighted = terms[at].T * lit / (1 + (miss / (2 * np.median(np.abs(miss[lit])) + 0.01)) ** 2)
        light = np.linalg.solve(weighted @ terms[at] + np.diag([1e-6, 0.1, 0.1, 1, 1, 1, 1, 1]), weighted @ ratio)
        miss = ratio - terms[at] @ light
    tint = np.median((np.log(new / old) - ratio[:, None])[lit], axis=0).clip(-_MOST_TINT, _MOST_TINT)
    gains = np.exp((terms @ light)[:, None] + tint)
    was, now = to_lab((old * gains[at] - 8) / 255), to_lab((new - 8) / 255)
    was[:, 0] = now[:, 0]
    relit = (pair.before + 8.0) * gains.reshape(pair.before.shape) - 8
    gain = float(np.exp(np.median(ratio)))
    return np.rint(relit).clip(0, 255).astype(np.uint8), gain, float(np.quantile(delta_e(was, now), 0.75))
