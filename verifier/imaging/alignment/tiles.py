"""Small squares of the source, spread over its trusted area, and how they lie in the candidate."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass

import cv2
import numpy as np

from .matrices import Size, chained, inverse, stretched, times
from .pyramid import Pyramid, sampled

_SIDE, _RIM = 16, 2  # pixels; the rim is what smoothing and gradients use up
_ACROSS = 20  # tiles along the longer side: enough to outvote an edit, and to fix a smooth warp
_CHOOSING_SIDE = 512
TEXTURED = 1.0  # variance in levels; rounding to 8 bits leaves a fiftieth of it after smoothing
_FLAT = 0.01  # no more than that rounding: a backdrop, which says nothing about where it is
_AGREES = 0.9  # correlation; a scene that was drawn anew has its edges in similar places, and reaches 0.7 in a third
_FEWEST = 4
_PARTS = 12  # along the longer side; objects with one blank part between them are separate
_INNER = _SIDE - 2 * _RIM
_PLANES = np.linalg.qr(np.vstack([np.ones(_INNER**2), *np.indices((_INNER,) * 2).reshape(2, -1)]).T)[0].astype("f4")


@dataclass(frozen=True, eq=False)
class Match:
    """The tiles against the candidate under one matrix. Each has its own gain, offset and slope of brightness."""

    centers: np.ndarray  # tiles x 2, in source pixels
    spread: np.ndarray
    correlation: np.ndarray
    error: np.ndarray
    stiffness: np.ndarray  # tiles x 2 x 2, and `pull`, tiles x 2: the Lucas-Kanade equations in source pixels
    pull: np.ndarray

    @property
    def usable(self) -> bool:
        return len(self.spread) >= _FEWEST

    @property
    def misfit(self) -> float:
        """One less the correlation that the best quarter of the textured tiles reach. An edit may spoil the rest."""
        spread = self.spread[self.spread > _FLAT]
        if not (self.usable and spread.size):
            return 1.0
        return float(np.quantile(1 - self.correlation[self.spread >= np.median(spread)], 0.25))

    @property
    def agreeing(self) -> int:
        return int(np.count_nonzero((self.spread > TEXTURED) & (self.correlation > _AGREES)))

    def motion(self, basis: np.ndarray, stiffening: float) -> np.ndarray:
        """The 2 x terms weights of `basis`, which is tiles x terms, by which the candidate lies off.

        The worse a tile fits, the less it counts, so the fit follows the majority and leaves a moved object alone.
        """
        terms = basis.shape[1]
        weights = np.zeros((2, terms))
        for _ in range(4):
            moves = basis @ weights.T
            energy = np.einsum("ni,nij,nj->n", moves, self.stiffness, moves)
            rest = self.error - 2 * (moves * self.pull).sum(axis=1) + energy
            trust = (self.correlation > 0) / (np.maximum(rest, 0) + 0.02 + 0.002 * self.spread)
            stiffness = self.stiffness * trust[:, None, None]
            normal = np.block([[basis.T * stiffness[:, i, j] @ basis for j in (0, 1)] for i in (0, 1)])
            normal += np.eye(2 * terms) * (stiffening * np.trace(normal) + 1e-9)  # stripes fix one direction only
            weights = np.linalg.solve(normal, ((self.pull * trust[:, None]).T @ basis).ravel()).reshape(2, terms)
        return weights


class Tiles:
    """At one resolution, which is `factor` times the source's. The candidate is reduced as `matrix` asks."""

    def __init__(
        self, source: Pyramid, candidate: Pyramid, trusted: np.ndarray, matrix: np.ndarray, factor: float
    ) -> None:
        size = times(source.size, factor)
        reduction = np.minimum(factor / np.hypot(*matrix[:, :2].T), 1)
        reduced = candidate.size if reduction.min() > 0.8 else times(candidate.size, reduction)
        self.factor, self._candidate = factor, candidate.at(reduced)
        self._inward, self._outward = stretched(size, source.size), stretched(candidate.size, reduced)
        corners = _choose(source, trusted, size)
        dy, dx = np.indices((_SIDE, _SIDE))
        self._x, self._y = corners[:, 0, None, None] + dx, corners[:, 1, None, None] + dy
        self.centers = (corners + (_SIDE - 1) / 2) @ self._inward[:, :2].T + self._inward[:, 2]
        tiles = _smoothed(source.at(size)[self._y, self._x])
        self._before = _levelled(tiles[:, 2:-2, 2:-2])
        self._spread = _dot(self._before, self._before) + 1e-3
        slopes = tiles[:, 2:-2, 3:-1] - tiles[:, 2:-2, 1:-3], tiles[:, 3:-1, 2:-2] - tiles[:, 1:-3, 2:-2]
        slopes = [_levelled(slope) * np.float32(factor / 2) for slope in slopes]
        self._slopes = [s - self._before * (_dot(s, self._before) / self._spread)[:, None].astype("f4") for s in slopes]
        self._stiffness = np.array([[_dot(a, b) for b in self._slopes] for a in self._slopes]).transpose(2, 0, 1)

    @property
    def textured(self) -> int:
        return int(np.count_nonzero(self._spread > TEXTURED))

    def pieces(self) -> list[Tiles]:
        """Where separate objects stand on a blank backdrop: the tiles of the one that has most, and of the others."""
        textured = np.flatnonzero(self._spread > TEXTURED)
        if not textured.size:
            return []
        x, y = (self.centers[textured] // (np.ptp(self.centers, axis=0).max() / _PARTS + 1)).astype(int).T
        joining = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
        joining[y, x] = 1
        pieces = np.asarray(cv2.connectedComponents(joining)[1], np.intp)[y, x]
        main = pieces == np.bincount(pieces).argmax()
        return [] if main.all() else [self._only(textured[main]), self._only(textured[~main])]

    def _only(self, kept: np.ndarray) -> Tiles:
        piece = copy(self)
        for name in ("centers", "_x", "_y", "_before", "_spread", "_stiffness"):
            setattr(piece, name, getattr(self, name)[kept])
        piece._slopes = [slope[kept] for slope in self._slopes]
        return piece

    def match(self, matrix: np.ndarray, offsets: np.ndarray | None = None) -> Match:
        """`offsets`, tiles x 2 in source pixels, move each tile before the matrix does. Tiles out of view drop out."""
        full = chained(self._outward, matrix, self._inward)
        moves = np.zeros((len(self._x), 2)) if offsets is None else offsets @ inverse(self._inward)[:, :2].T
        x, y = self._x + moves[:, 0, None, None], self._y + moves[:, 1, None, None]
        across, down = ((row[0] * x + row[1] * y + row[2]).astype(np.float32) for row in full)
        height, width = self._candidate.shape
        shown = ((across > -1) & (across < width) & (down > -1) & (down < height)).all(axis=(1, 2))
        after = _levelled(_smoothed(self._sample(across[shown], down[shown]))[:, 2:-2, 2:-2])
        before, spread = self._before[shown], self._spread[shown]
        other = _dot(after, after) + 1e-3
        error = after * np.sqrt(spread / other)[:, None].astype(np.float32) - before
        pull = np.array([_dot(slope[shown], error) for slope in self._slopes]).T
        correlation = _dot(before, after) / np.sqrt(spread * other)
        return Match(self.centers[shown], spread, correlation, _dot(error, error), self._stiffness[shown], pull)

    def _sample(self, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        if not across.size:
            return across
        maps = across.reshape(-1, _SIDE), down.reshape(-1, _SIDE)
        return cv2.remap(self._candidate, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(
            across.shape
        )


def _choose(source: Pyramid, trusted: np.ndarray, size: Size) -> np.ndarray:
    """The top left corners of the most textured, wholly trusted tile in each cell of a grid."""
    if min(size) < _SIDE:
        return np.zeros((0, 2), int)
    factor = min(1, _CHOOSING_SIDE / max(size))
    small, reach = times(size, factor), max(3, int(np.ceil(_SIDE * factor)) | 1)
    edges = cv2.blur(np.abs(cv2.Laplacian(source.at(small), cv2.CV_32F, ksize=3)), (reach // 2, reach // 2)) + 1e-3
    square = np.ones((reach, reach), np.uint8)
    edges *= cv2.erode(sampled(trusted, small).view(np.uint8), square, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    cell = max(_SIDE // 2, -(-max(small) // _ACROSS))
    edges = np.pad(edges, [(0, -length % cell) for length in edges.shape])
    cells = edges.reshape(len(edges) // cell, cell, -1, cell).swapaxes(1, 2).reshape(len(edges) // cell, -1, cell**2)
    rows, columns = np.nonzero(cells.max(axis=2))
    y, x = np.divmod(cells.argmax(axis=2)[rows, columns], cell)
    middles = (np.column_stack([columns * cell + x, rows * cell + y]) + 0.5) * size / np.array(small)
    return np.clip(np.rint(middles - _SIDE / 2).astype(int), 0, np.array(size) - _SIDE)


def _smoothed(stack: np.ndarray) -> np.ndarray:
    """So that interpolating between pixels, which smooths noise, is no gain in itself."""
    stack = stack.astype(np.float32)
    return cv2.GaussianBlur(stack.reshape(-1, _SIDE), (5, 5), 1.0).reshape(stack.shape) if stack.size else stack


def _levelled(stack: np.ndarray) -> np.ndarray:
    """Without its mean and its slope: a gradient looks the same wherever it is moved to."""
    flat = stack.reshape(len(stack), _INNER**2)
    return flat - flat @ _PLANES @ _PLANES.T


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second).astype(float) / first.shape[1]
