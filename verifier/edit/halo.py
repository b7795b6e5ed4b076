"""What a halo may hold: the source, the edit carried on, or a blend of the two."""

from __future__ import annotations

import cv2
import numpy as np

from ..change.places import MapPlace
from ..change.unmatched import FAINT
from ..imaging.shapes import bounding_box, padded, window
from ..outcomes import Box
from .survey import Asked, Observation, Survey

SLACK = 24  # levels of RGB distance from a blend: what an autoencoder and a codec leave on an edge
_BESIDE = 6  # pixels round the nearest point of the edit that are looked at, plus the distance from that point
_REDRAWN = 4  # pixels that redrawn texture moves: half a latent
_LEAST_THING = 60  # pixels of outline: one letter of 12 px
# Points of the complex plane, spread over the unit disc as a sunflower's seeds are, from the centre outwards.
_DISC = np.sqrt(np.arange(48) / 47) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(48))


def foreign_in_halo(survey: Survey, asked: Asked) -> Observation:
    box, _, extents = survey.once(_foreign_patches)
    left, top, width, height, area = extents[extents[:, 4].argmax()].tolist()
    where = survey.in_source((box[0] + left, box[1] + top, box[0] + left + width, box[1] + top + height))
    what = f"a patch of {area} pixels at {where} exceeds {asked.limit}"
    return Observation(area, f"halo holds what is neither a blend nor a continuation of the edit: {what}")


def foreign_pixels(survey: Survey, asked: Asked) -> np.ndarray:
    box, labels, extents = survey.once(_foreign_patches)
    marked = np.zeros(survey.delta.shape, bool)
    marked[window(box)] = (extents[:, 4] > asked.limit)[labels]
    return marked


def doubtful_patches(survey: Survey, limit: float) -> list[MapPlace]:
    """Foreign ones within the limit, and over half of it."""
    box, _, extents = survey.once(_foreign_patches)
    return _places(extents[(extents[:, 4] > limit / 2) & (extents[:, 4] <= limit)], box, survey)


def lone_things(survey: Survey) -> list[MapPlace]:
    """Bold things of either picture that touch neither the edit nor anything else, and that the other one lacks."""
    zones, size = survey.zones, survey.source.size
    assert survey.halo and zones.halo is not None
    box = padded(survey.halo.changed_bbox or (0, 0, *size), 2 * _REDRAWN, size)
    near, square, found = window(box), np.ones((2 * _REDRAWN + 1,) * 2, np.uint8), []
    edit = zones.edit[near]
    for view in survey.views():
        edges = [_edges(side) for side in view.read(near)]
        for own, other in (edges, edges[::-1]):
            _, labels, extents, _ = cv2.connectedComponentsWithStats((own > FAINT).view(np.uint8))
            labels, alone = np.asarray(labels, np.int32), zones.halo[near] & (own // 4 > cv2.dilate(other, square))
            counts = np.bincount(labels[alone], minlength=len(extents))
            counts[labels[edit]] = counts[0] = 0
            found += _places(extents[(counts >= _LEAST_THING) & (2 * counts > extents[:, 4])], box, survey)
    return found


def _places(extents: np.ndarray, box: Box, survey: Survey) -> list[MapPlace]:
    return [
        MapPlace((x, y, x + across, y + down), area, 0, round((100 * FAINT * area / survey.delta.size) ** 0.5, 2), 0)
        for x, y, across, down, area in np.add(extents, (*box[:2], 0, 0, 0)).tolist()
    ]


def _edges(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    return cv2.max(cv2.max(red, green), blue)


def _foreign_patches(survey: Survey) -> tuple[Box, np.ndarray, np.ndarray]:
    """The box round the halo, and within it each patch's label and extent. Label 0 has no area."""
    zones = survey.zones
    box = bounding_box(~zones.protected)
    assert box and zones.halo is not None
    near = window(box)
    edit = zones.edit[near]
    changed = zones.halo[near] & ~edit & (survey.delta[near] > SLACK)
    foreign = np.zeros(changed.shape, np.uint8)
    if changed.any():
        _, nearest = cv2.distanceTransformWithLabels(
            (~edit).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
        )
        y, x = np.nonzero(changed)
        edge_y, edge_x = np.divmod(np.flatnonzero(edit)[np.asarray(nearest, np.int32)[y, x] - 1], edit.shape[1])
        for view in survey.views():
            before, after = view.read(near)
            foreign[_pixels(_unexplained(before, after, edit, x + 1j * y, edge_x + 1j * edge_y), edit)] = 1
    _, labels, extents, _ = cv2.connectedComponentsWithStats(foreign)
    extents[0] = 0
    return box, labels, extents


def _unexplained(
    before: np.ndarray, after: np.ndarray, edit: np.ndarray, points: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """The points whose new colour is no mix of their old one with the edit's near `edges`, or the source's near by."""
    for offset in _DISC:
        was, now = (side[_pixels(points, edit)].astype(np.float32) for side in (before, after))
        inside = _pixels(edges + (_BESIDE + abs(points - edges)) * offset, edit)
        continued = edit[inside] & _mixes(was, after[inside], now)
        redrawn = _mixes(was, before[_pixels(points + _REDRAWN * offset, edit)], now)
        points, edges = points[~(continued | redrawn)], edges[~(continued | redrawn)]
    return points


def _mixes(first: np.ndarray, second: np.ndarray, color: np.ndarray) -> np.ndarray:
    line, moved = second - first, color - first
    share = (np.vecdot(line, moved) / (np.vecdot(line, line) + 1)).clip(0, 1)
    return np.linalg.norm(moved - share[:, None] * line, axis=1) <= SLACK


def _pixels(points: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.rint([np.imag(points), np.real(points)]).astype(np.intp)
    return y.clip(0, frame.shape[0] - 1), x.clip(0, frame.shape[1] - 1)
