"""Arithmetic on boxes, whole or fractional."""

from __future__ import annotations

from collections.abc import Sequence

from ..outcomes import Box


def area(box: Sequence[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def shared_area(first: Sequence[float], second: Sequence[float]) -> float:
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    return max(width, 0) * max(height, 0)


def overlap(first: Sequence[float], second: Sequence[float]) -> float:
    """As a share of the smaller one."""
    shared = shared_area(first, second)
    return shared and shared / min(area(first), area(second))


def union(first: Box, second: Box) -> Box:
    return min(first[0], second[0]), min(first[1], second[1]), max(first[2], second[2]), max(first[3], second[3])


def grown(box: Sequence[float], share: float, size: tuple[int, int]) -> Box:
    """By a share of its width and height on each side, within a frame of `size`. A negative share shrinks it."""
    x, y = share * (box[2] - box[0]), share * (box[3] - box[1])
    left, top = min(max(round(box[0] - x), 0), size[0] - 1), min(max(round(box[1] - y), 0), size[1] - 1)
    return left, top, min(max(round(box[2] + x), left + 1), size[0]), min(max(round(box[3] + y), top + 1), size[1])
