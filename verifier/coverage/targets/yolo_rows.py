"""What the numbers in YOLO rows mean. No row says so, and so a set of rows is read as a whole.

After the class, Ultralytics writes a box, a polygon, or a box and keypoints; then perhaps a confidence; and then a
track's id, if that row has one yet (`Results.save_txt`).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_BOX, _TAIL = 4, 2  # numbers: a centre and a size; a confidence and an id
_SAMPLE, _MOST = 50, 0.8  # rows that are looked at, and the share that must agree
_MAX_KEYPOINTS = 500  # a face mesh has 478
_SLACK = 0.65  # of a box's size from its centre: a hand may stick out of it


class Split(NamedTuple):
    place: np.ndarray
    """A box's four numbers, or a polygon's six or more."""
    track: int | None


def has_keypoints(rows: Sequence[np.ndarray]) -> bool | None:
    """None if they make as much sense as polygons."""
    lengths = [len(row) for row in rows]
    if (
        min(lengths) < _BOX + 2
        or max(lengths) - min(lengths) > 1
        or lengths[0] > 3 * _MAX_KEYPOINTS
        or _are_boxes(rows)
    ):
        return False
    sample = rows[:: -(-len(rows) // _SAMPLE)]
    width = next((width for width in (3, 2) if np.mean([_is_pose(row, width) for row in sample]) >= _MOST), None)
    if width is None:
        return False
    flagged = width == 3 and all(np.isin(row[_BOX + 2 :: 3], (0, 1, 2)).all() for row in sample)
    if flagged or np.mean([_is_outline(row) for row in sample]) < _MOST:
        return True
    return None if np.mean([_is_pose(row, 2) and _surrounds_centre(row) for row in sample]) >= _MOST else False


def split_rows(rows: Sequence[np.ndarray], keypoints: bool) -> list[Split]:
    if keypoints:  # a last number of 1 or 2 may say that a keypoint is visible
        longest = max(map(len, rows)) if any(row[-1] > 2 for row in rows) else 0
        return [Split(row[:_BOX], _id(row) if len(row) == longest else None) for row in rows]
    if _are_boxes(rows):
        return [Split(row[:_BOX], _id(row)) for row in rows]
    # A last number of 1 is an id, unless the polygon reaches the frame's bottom edge.
    sure = next((row for row in rows if _id(row) and (row[-1] > 1 or row[1:-_TAIL:2].max() < 0.9)), None)
    tracked = [sure is not None and len(row) % 2 == len(sure) % 2 and _id(row) is not None for row in rows]
    return [
        Split(row[: (len(row) - has_id) // 2 * 2], _id(row) if has_id else None)
        for row, has_id in zip(rows, tracked, strict=True)
    ]


def _id(row: np.ndarray) -> int | None:
    return int(row[-1]) if len(row) > _BOX and row[-1] >= 1 and row[-1].is_integer() else None


def _are_boxes(rows: Sequence[np.ndarray]) -> bool:
    """Six numbers are a triangle, unless they end in ids."""
    long = [row for row in rows if len(row) >= _BOX + _TAIL]
    return all(len(row) == _BOX + _TAIL and row[-1].is_integer() for row in long) and (not long or any(map(_id, long)))


def _keypoints(row: np.ndarray, width: int) -> np.ndarray:
    """Those that were seen, without any that may be a confidence and an id."""
    count = max((len(row) - _BOX - _TAIL) // width, 1)
    points = row[_BOX:][: count * width].reshape(-1, width) if len(row) >= _BOX + width else np.empty((0, width))
    return points[points[:, :2].any(axis=1) & (points[:, 2:] >= 0.5).all(axis=1), :2]


def _is_pose(row: np.ndarray, width: int) -> bool:
    centre, size, points = row[:2], row[2:_BOX], _keypoints(row, width)
    in_frame = size.all() and (np.abs(centre - 0.5) + size / 2 <= 0.55).all()
    inside = (np.abs(points - centre) <= _SLACK * size).all(axis=1)
    return bool(in_frame and len(row) >= _BOX + width and inside.sum() >= _MOST * len(points))


def _is_outline(row: np.ndarray) -> bool:
    """Whether, as a polygon, it never crosses itself, and the box's size is no point far from the others."""
    ring = row[: (len(row) - (_id(row) is not None)) // 2 * 2].reshape(-1, 2)
    others = np.delete(ring, 1, axis=0)
    if np.linalg.norm(others - ring[1], axis=1).min() > 2 * np.linalg.norm(np.ptp(others, axis=0)):
        return False
    edges, offsets = np.roll(ring, -1, axis=0) - ring, ring[None] - ring[:, None]
    sides = edges[:, None, 0] * offsets[..., 1] - edges[:, None, 1] * offsets[..., 0]
    straddles = sides * np.roll(sides, -1, axis=1) < 0
    return not (straddles & straddles.T).any()


def _surrounds_centre(row: np.ndarray) -> bool:
    """As keypoints do a box's centre, and the rest of a polygon seldom does its first point."""
    angles = np.sort(np.arctan2(*(_keypoints(row, 2) - row[:2]).T))
    return len(angles) > 2 and np.diff(angles, append=angles[0] + 2 * np.pi).max() < np.pi
