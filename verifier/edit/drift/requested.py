"""Whether the requested area holds other content, and not the same content resampled, re-encoded or regenerated."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ...imaging.alignment import Aligner, distance, inverse
from ...imaging.filters import median_color
from ...imaging.resampling import moved_back
from ...imaging.shapes import bounding_box, padded, window
from ...outcomes import Box, Code
from ..survey import Asked, Observation, Survey
from .bounds import boldness, plateaus
from .ciede2000 import delta_e, to_lab
from .estimate import estimate_views
from .network import USUAL_LIMIT, score_cells
from .rendering import Rendering, views
from .residual import CELL, read_cells, tiles
from .tone import NO_TONE
from .typical import USUAL_DRIFT, typical_drift

_PIECE = 256  # pixels a side; one piece of a real edit is usually proof enough
_CONTEXT = 32  # pixels round a piece: what the network sees from its edge
_MOST_SLIP = _CONTEXT // 2  # pixels by which an editor's shift or zoom moves what it leaves alone
_NARROWEST = 2 * CELL + 1  # pixels; in a narrower part of a mask, a softened edge looks like other content
_LEAST_RECOLORING = 3  # CIEDE2000; the real editors' no-ops move a region's mean colour by up to 2.7
_LEAST_SHIFT = 10  # levels, for vivid colours and for parts of the area; those no-ops reach 7
_KEENER = 1.25  # an area has fewer cells than a frame, so drift reaches less high in it
_MOST_HALVINGS = 3  # a model of 512 px at work on a photograph of 12 MP
_LEAST_PIXELS = 400  # of the area, once reduced: 5x5 cells
_EMPTY_SCALE = 0.52  # the share of fine contrast that is finer still: over this at a picture's own size, 0.45 at twice
_SOFTER, _SHARPER = 0.65, 1.2  # the range of fine contrast that an autoencoder and a codec keep
_ALIKE = 0.75  # a likeness of fine detail that unrelated content does not reach


def requested_change(survey: Survey, asked: Asked) -> Observation | None:
    """The highest score in the area. The search stops at the limit, so only a failure records the highest of all."""
    # A no-op that the plain rule has caught needs no second finding.
    if not survey.limits.get("min_requested_fraction") or Code.REQUESTED_UNCHANGED in survey.broken:
        return None
    top = 0.0
    for score in _scores(survey):
        if (top := max(top, round(score, 2))) >= asked.limit:
            break
    same = "requested region holds the same content, only resampled, re-encoded or regenerated"
    way_out = "" if survey.sharpness_is_edit else " (if blurring or sharpening is the job, set `sharpness_is_edit`)"
    return Observation(top, f"{same}: a score of {top:g} is below {asked.limit:g}{way_out}")


def requested_above_drift(survey: Survey, asked: Asked) -> Observation | None:
    """Drift alone moves most pixels, so a contract that allows for it gets this guard even without asking."""
    if "min_requested_change" in survey.limits:
        return None
    found = requested_change(survey, Asked(USUAL_LIMIT))
    return found and replace(found, limit=USUAL_LIMIT)


def _scores(survey: Survey) -> Iterator[float]:
    """Of each piece of the area in each rendering, the most changed first."""
    box, size = bounding_box(survey.zones.requested), survey.source.size
    if not box:
        return
    requested = _body(survey.zones.requested, box)
    renderings = views(survey.source, survey.candidate, raw_alpha=survey.raw_alpha)
    drifts = [(NO_TONE, USUAL_DRIFT)] * len(renderings)
    if "max_local_change" in survey.limits:
        drifts = [(estimate.tone, estimate.drift) for estimate in survey.once(estimate_views)]
    changed = {
        piece: cv2.mean(survey.delta[window(piece)], requested[window(piece)].view(np.uint8))[0]
        for piece in tiles(box, _PIECE)
    }
    for piece in sorted(filter(changed.get, changed), key=lambda piece: -changed[piece]):
        near = padded(piece, _CONTEXT, size)
        for view, (tone, drift) in zip(renderings, drifts, strict=True):
            before, after = view.read(window(near))
            before, zone = tone.apply(before, *near[:2], size), requested[window(near)]
            yield from _piece_scores(view, before, after, zone, drift, sharpness=survey.sharpness_is_edit)


def _body(requested: np.ndarray, box: Box) -> np.ndarray:
    """The area without its stray specks and hairlines, unless they are most of it, as when dust or a wire is to go."""
    whole, square = requested[window(box)].view(np.uint8), np.ones((_NARROWEST, _NARROWEST), np.uint8)
    solid = cv2.morphologyEx(whole, cv2.MORPH_OPEN, square, borderValue=0)
    if 2 * cv2.countNonZero(solid) < cv2.countNonZero(whole):
        return requested
    body = np.zeros(requested.shape, bool)
    body[window(box)] = solid.view(bool)
    return body


def _piece_scores(
    view: Rendering, before: np.ndarray, after: np.ndarray, zone: np.ndarray, drift: np.ndarray, *, sharpness: bool
) -> Iterator[float]:
    """The cheapest evidence first, since the caller stops at the first that is enough."""
    # An editor's cast stays inside the mask when its output is pasted back. It is scored apart, as a recolouring.
    color, cast = np.array(cv2.mean(before, zone.view(np.uint8))[:3]), _median_move(before, after, zone)
    yield USUAL_LIMIT * float(np.abs(cast).max()) / _LEAST_SHIFT
    before = cv2.add(before, (*cast.tolist(), 0)) if cast.any() else before
    before = _slipped(view.showing(before, after), zone)
    if sharpness:
        kept, _ = _fine_detail(before, after, zone)
        yield USUAL_LIMIT * max((1 - kept) / (1 - _SOFTER), (kept - 1) / (_SHARPER - 1))
    else:
        before, after, zone = _at_working_size(before, after, zone)
    cells = read_cells(view.showing(before, after), NO_TONE, zone)
    yield USUAL_LIMIT * max(float(boldness(cells).max()), float(plateaus(cells).max()) / _LEAST_SHIFT)
    yield _KEENER * float(score_cells(cells, np.maximum.reduce([typical_drift(cells), drift, USUAL_DRIFT])).max())
    # OpenCV takes 60 ms to make its tables for Lab.
    recoloring = float(delta_e(*(to_lab(rgb[None] / 255) for rgb in (color, color + cast)))[0])
    yield USUAL_LIMIT * recoloring / _LEAST_RECOLORING


def _median_move(before: np.ndarray, after: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Of each channel, in levels."""
    return median_color((after.astype(np.uint16) + 255) - before, zone.view(np.uint8), levels=511) - 255


def _slipped(pair: Rendering, zone: np.ndarray) -> np.ndarray:
    """The source, moved to where the candidate has it if the whole zone only slipped by a few pixels."""
    before, after = pair.source.pixels, pair.candidate.pixels
    aligner = Aligner(before, after, zone)
    matrix = aligner.align().matrix
    if not 0 < distance(matrix, aligner.plain, pair.source.size) <= _MOST_SLIP:
        return before
    moved = moved_back(pair.source, pair.candidate, inverse(matrix))[0].pixels
    # In a small or plain zone, some move fits the aligner's few tiles by chance.
    return min(before, moved, key=lambda rgb: cv2.norm(rgb, after, cv2.NORM_L1, zone.view(np.uint8)))


def _at_working_size(before: np.ndarray, after: np.ndarray, zone: np.ndarray) -> tuple[np.ndarray, ...]:
    """The three at about the size that the editor worked at, where its drift is what the network knows."""
    sizes: list[tuple[np.ndarray, ...]] = [(before, after, zone)]
    while len(sizes) <= _MOST_HALVINGS and (smaller := _halved(*sizes[-1])):
        sizes.append(smaller)
    while len(sizes) > 1 and _enlarged(*sizes[0][1:]):
        del sizes[0]
    for sides in sizes:
        kept, likeness = _fine_detail(*sides)
        if _SOFTER <= kept <= _SHARPER or sides is sizes[-1]:
            if likeness >= _ALIKE:  # a smooth fill is soft too, but unlike the source at any size
                return sides
            break
    return sizes[0]


def _halved(before: np.ndarray, after: np.ndarray, zone: np.ndarray) -> tuple[np.ndarray, ...] | None:
    size = [max(length // 2, 1) for length in zone.shape[::-1]]
    old, new, cover = (cv2.resize(side, size, interpolation=cv2.INTER_AREA) for side in (before, after, zone * 1.0))
    return (old, new, cover > 0.99) if np.count_nonzero(cover > 0.99) >= _LEAST_PIXELS else None


def _enlarged(rgb: np.ndarray, zone: np.ndarray) -> bool:
    luma = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine = luma - cv2.GaussianBlur(luma, (3, 3), 0)
    finest = fine - cv2.GaussianBlur(fine, (3, 3), 0)
    within = cv2.erode(zone.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0  # a pasted edge is sharp
    return bool(np.linalg.norm(finest[within]) < _EMPTY_SCALE * np.linalg.norm(fine[within]))


def _fine_detail(before: np.ndarray, after: np.ndarray, zone: np.ndarray) -> tuple[float, float]:
    """The candidate's share of the source's contrast, and their correlation, in the zone's more textured half."""
    lumas = (cv2.cvtColor(side, cv2.COLOR_RGB2GRAY).astype(np.float32) for side in (before, after))
    old, new = ((cv2.GaussianBlur(luma, (3, 3), 0.6) - cv2.GaussianBlur(luma, (7, 7), 1.2)) * zone for luma in lumas)
    rounding = 0.05  # levels², which 8 bits leave in this band
    had, has, both = (cv2.blur(plane, (8, 8))[zone] + rounding for plane in (old * old, new * new, old * new))
    textured = had >= np.median(had)
    kept, likeness = (float(np.median(ratio[textured])) for ratio in (np.sqrt(has / had), both / np.sqrt(had * has)))
    return kept, likeness
