"""A picture of a comparison: what failed, on a dimmed candidate."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..imaging.shapes import padded, window
from ..media.picture import render, to_8bit
from ..media.strips import strips
from ..outcomes import Box
from .comparison import Comparison

# Magenta, cyan and yellow stay apart from each other and from gray under the common colour blindnesses.
FAILING = (255, 0, 128)
MASK_OUTLINE = (0, 200, 255)
MARKER = (255, 220, 0)
_HALO_OUTLINE = (0, 110, 140)
_BACKDROP = (128, 128, 128)
_SCREEN_PIXELS = 800  # lines stay a pixel wide, and markers visible, when the picture is shrunk to this size
_MARKER_REACH = 8  # in screen pixels; a place smaller than this is easy to overlook
_MOST_MARKERS = 12
_CROP_MARGIN = 24
_LONGEST_CROP = 200  # without its margin: enough for a logo, and no way to rebuild a photograph


def draw_overlay(comparison: Comparison) -> np.ndarray:
    """RGB, at the source's size: failing pixels in magenta, the mask outlined in cyan, small places boxed."""
    comparison = comparison.enlarged()
    candidate, zones, result = comparison.candidate, comparison.zones, comparison.result
    overlay = np.empty((candidate.height, candidate.width, 3), np.uint8)
    for rows in strips(overlay.shape):
        rgb = to_8bit(render(candidate.pixels[rows], _BACKDROP))
        overlay[rows] = ((rgb[..., 0] >> 3) + (rgb[..., 1] >> 2) + (rgb[..., 2] >> 4) + np.uint8(24))[..., None]
    line = max(1, round(max(candidate.size) / _SCREEN_PIXELS))
    if zones.halo is not None:
        _paint(overlay, _inner_edge(~zones.protected, line), _HALO_OUTLINE)
    _paint(overlay, _inner_edge(zones.requested, line), MASK_OUTLINE)
    failing = comparison.failing()
    reach = _MARKER_REACH * line
    local = [change.bbox for change in result.local_changes]
    for box in failing_places(comparison, failing)[:_MOST_MARKERS]:
        if box in local or min(box[2] - box[0], box[3] - box[1]) < reach:
            _draw_box(overlay, box, reach, line)
    for change in result.changes[:_MOST_MARKERS]:
        _draw_box(overlay, change.bbox, line, line)
    _paint(overlay, failing, FAILING)
    return overlay


def failing_places(comparison: Comparison, failing: np.ndarray) -> list[Box]:
    """Boxes round what `comparison.failing()` marks, the most telling first."""
    result = comparison.result
    worst = result.worst_pixel
    places = [change.bbox for change in result.local_changes]
    places += [area.changed_bbox for area in (*result.strict_regions, result.halo) if area and area.changed_bbox]
    places += [component.bbox for component in result.components]
    places = [box for box in places if failing[window(box)].any()]
    if worst and failing[worst.y, worst.x]:
        point = (worst.x, worst.y, worst.x + 1, worst.y + 1)
        if not _covered(point, places[:_MOST_MARKERS]):
            places.insert(min(len(places), 1), point)
    return list(dict.fromkeys(places))


def crop_boxes(comparison: Comparison) -> list[Box]:
    """The failing places with a margin of context, for evidence that may not show the whole picture."""
    boxes: list[Box] = []
    comparison = comparison.enlarged()
    failing = comparison.failing()
    for whole in failing_places(comparison, failing)[:_MOST_MARKERS]:
        place = _worst_part(whole, comparison.delta[window(whole)] * failing[window(whole)])
        if not _covered(place, boxes):
            boxes.append(padded(place, _CROP_MARGIN, comparison.candidate.size))
    return boxes


def _worst_part(box: Box, delta: np.ndarray) -> Box:
    """Drift makes one component of the whole frame, and a crop of that would be the whole picture."""
    y, x = divmod(int(delta.argmax()), delta.shape[1])
    width, height = min(delta.shape[1], _LONGEST_CROP), min(delta.shape[0], _LONGEST_CROP)
    left = min(box[0] + max(x - width // 2, 0), box[2] - width)
    top = min(box[1] + max(y - height // 2, 0), box[3] - height)
    return left, top, left + width, top + height


def _covered(box: Box, others: Iterable[Box]) -> bool:
    return any(o[0] <= box[0] and o[1] <= box[1] and o[2] >= box[2] and o[3] >= box[3] for o in others)


def _paint(overlay: np.ndarray, where: np.ndarray, color: tuple[int, int, int]) -> None:
    for rows in strips(overlay.shape):  # indexing by booleans takes 16 bytes for each
        overlay[rows][where[rows]] = color


def _draw_box(overlay: np.ndarray, box: Box, margin: int, line: int) -> None:
    frame = overlay[window(padded(box, margin, (overlay.shape[1], overlay.shape[0])))]
    frame[:line] = frame[-line:] = frame[:, :line] = frame[:, -line:] = MARKER


def _inner_edge(area: np.ndarray, line: int) -> np.ndarray:
    """Drawn inside the area, so that an outline never hides the protected pixels beside it."""
    core = area.copy()
    core[line:] &= area[:-line]
    core[:-line] &= area[line:]
    core[:, line:] &= area[:, :-line]
    core[:, :-line] &= area[:, line:]
    core ^= area
    return core
