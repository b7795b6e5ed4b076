"""The 2x3 matrices that take pixel centres from one frame to another."""

from __future__ import annotations

import numpy as np

Size = tuple[int, int]

TURNS = tuple(np.array(turn, float) for x in (1, -1) for y in (1, -1) for turn in ([[x, 0], [0, y]], [[0, x], [y, 0]]))
"""Every flip and quarter turn, starting with none."""


def turn_of(matrix: np.ndarray) -> np.ndarray:
    """The flip or quarter turn nearest to a matrix."""
    return max(TURNS, key=lambda turn: float((turn * matrix[:, :2]).sum()))


def stretched(size: Size, to: Size, turn: np.ndarray = TURNS[0]) -> np.ndarray:
    """A turn, and then a plain resize of the whole frame."""
    return through((np.array(to) / (np.abs(turn) @ size))[:, None] * turn, center(size), center(to))


def center(size: Size) -> np.ndarray:
    return (np.array(size) - 1) / 2


def through(linear: np.ndarray, point: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The matrix with this linear part that takes `point` to `image`."""
    return np.column_stack([linear, image - linear @ point])


def chained(*matrices: np.ndarray) -> np.ndarray:
    """The last is applied first."""
    return np.linalg.multi_dot([np.eye(3), *(np.vstack([matrix, [0, 0, 1]]) for matrix in matrices)])[:2]


def inverse(matrix: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))[:2]


def distance(first: np.ndarray, second: np.ndarray, size: Size) -> float:
    """How far apart two matrices put the corners of a frame, on average."""
    corners = np.array([[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]])
    return float(np.hypot(*((first - second) @ corners)).mean())


def times(size: Size, factor: float | np.ndarray) -> Size:
    width, height = np.maximum(np.round(np.array(size) * factor), 1).astype(int).tolist()
    return width, height
