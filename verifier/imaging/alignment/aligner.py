"""From a first guess to the simplest transform that fits."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .matrices import Size, center, chained, distance, stretched, through, turn_of
from .pyramid import Pyramid
from .search import search
from .tiles import TEXTURED, Match, Tiles

_FIRST_SIDE = 128  # the search is within a pixel or two there, which is what a tile can recover; each level doubles it
_JUDGING_SIDE = 256  # the layout shows here, and the texture that an editor redraws does not
_MAJORITY = 0.5
_CLEAR_GAIN = 1.25  # in agreeing tiles, for which a searched match must beat the plain resize
_FEWEST_TEXTURED = 6  # on fewer, some transform fits by chance
_STILL = 0.3  # pixels: the estimate's own scatter under heavy drift
_WARP_DEGREE = 3  # of a polynomial across the frame: it bends the whole picture, and cannot follow one object


@dataclass(frozen=True, eq=False)
class Alignment:
    matrix: np.ndarray
    matched: float | None
    """The share of the source's textured, trusted places that the candidate has there. None for a plain picture."""
    misfit: float
    """At full resolution: one less the correlation in the textured places that fit best."""


class Aligner:
    """For two `Picture.pixels`. `trusted` marks the source pixels that are expected to be in the candidate."""

    def __init__(self, source: np.ndarray, candidate: np.ndarray, trusted: np.ndarray | None = None) -> None:
        self._source, self._candidate = Pyramid(source), Pyramid(candidate)
        self._trusted = np.broadcast_to(True, source.shape[:2]) if trusted is None else trusted
        self._size = self._source.size
        self.plain = stretched(self._size, self._candidate.size)

    def align(self, *, turns: bool = False) -> Alignment:
        """An affine transform: the plain resize, unless another clearly fits better. `turns` tries flips too."""
        matrix, judging = self._settled(self.plain)
        agreeing = judging.match(matrix).agreeing
        if agreeing <= _MAJORITY * judging.textured:
            found = search(self._source, self._candidate, self._trusted, turns=turns)
            if found is not None:
                found, tiles = self._settled(found)
                more = tiles.match(found).agreeing
                if more > max(_CLEAR_GAIN * agreeing, min(_FEWEST_TEXTURED, _MAJORITY * tiles.textured)):
                    matrix, judging, agreeing = found, tiles, more
        matched = agreeing / judging.textured if judging.textured >= _FEWEST_TEXTURED else None
        if agreeing < min(_FEWEST_TEXTURED, _MAJORITY * judging.textured):
            return Alignment(self.plain, matched, 1.0)
        tiles, ratio = judging, self._finest(matrix) / judging.factor
        levels = max(math.ceil(math.log2(ratio) - 0.3), ratio > 1.02)  # each doubles, and the last may do a little more
        for level in range(1, levels + 1):
            tiles, coarser = self._tiles(matrix, 1 if level == levels else judging.factor * 2**level), tiles
            matrix = self._refined(tiles, matrix)
            if coarser is judging:
                matrix = self._uncompromised(judging, tiles, matrix)
        for piece in tiles.pieces()[:1]:  # one zoom or shear could follow each of two objects, but neither closely
            fits = matrix, self._refined(piece, matrix)
            matrix = fits[np.argmin([tiles.match(fit).misfit * piece.match(fit).misfit for fit in fits])]
        matrix, misfit = self._simplest(tiles, matrix)
        return Alignment(matrix, matched, misfit)

    def misfit(self, matrix: np.ndarray) -> float:
        """As `Alignment.misfit`, for any matrix."""
        return self._tiles(matrix, 1).match(matrix).misfit

    def warp(self, matrix: np.ndarray, most: float, nodes: Size) -> np.ndarray | None:
        """The smooth warp that `matrix` leaves, or None unless undoing it clearly fits better.

        At a grid of `nodes`, spread like pixels over the source, it gives how far to move before the matrix: in source
        pixels, and by no more than `most`.
        """
        weights, tiles = np.zeros((2, self._powers(np.zeros((0, 2))).shape[1])), None

        def bend(places: np.ndarray) -> np.ndarray:
            return _capped(self._powers(places) @ weights.T, most)

        for side in (_JUDGING_SIDE, 2 * _JUDGING_SIDE, 4 * _JUDGING_SIDE):
            tiles = self._tiles(matrix, side / max(self._size))
            for _ in range(2):
                match = tiles.match(matrix, bend(tiles.centers))
                if np.count_nonzero(match.spread > TEXTURED) < 2 * weights.size:
                    return None
                weights -= match.motion(self._powers(match.centers), 1e-3)
        assert tiles
        if np.abs(bend(tiles.centers)).max() * tiles.factor < 2 * _STILL:
            return None
        # A blank backdrop hides any bend. One that follows an object that moved does nothing for the others.
        fits = [(part.match(matrix, bend(part.centers)), part.match(matrix)) for part in (tiles, *tiles.pieces())]
        gains = [_score(bent) - _score(rigid) for bent, rigid in fits if rigid.usable]
        if min(gains, default=0) < 0.01 or fits[0][0].misfit > fits[0][1].misfit:
            return None
        inward = stretched(nodes, self._size)
        places = np.indices(nodes).T.reshape(-1, 2) @ inward[:, :2].T + inward[:, 2]
        return bend(places).reshape(nodes[1], nodes[0], 2).astype(np.float32)

    def _powers(self, places: np.ndarray, degree: int = _WARP_DEGREE) -> np.ndarray:
        x, y = ((places - center(self._size)) / (np.array(self._size) / 2)).T
        return np.column_stack([x ** (n - k) * y**k for n in range(degree + 1) for k in range(n + 1)])

    def _finest(self, matrix: np.ndarray) -> float:
        """The coarser picture's resolution, as a factor of the source's."""
        zoom = float(np.hypot(*matrix[:, :2]).min())
        return 1 if zoom > 0.8 else zoom

    def _tiles(self, matrix: np.ndarray, factor: float) -> Tiles:
        return Tiles(self._source, self._candidate, self._trusted, matrix, min(factor, self._finest(matrix)))

    def _settled(self, matrix: np.ndarray) -> tuple[np.ndarray, Tiles]:
        matrix = self._refined(self._tiles(matrix, _FIRST_SIDE / max(self._size)), matrix)
        tiles = self._tiles(matrix, _JUDGING_SIDE / max(self._size))
        return self._refined(tiles, matrix), tiles

    def _uncompromised(self, coarse: Tiles, fine: Tiles, matrix: np.ndarray) -> np.ndarray:
        """Two parts that moved apart look like one zoom while they are small. So a mere shift gets a try of its own."""
        middle = center(self._size)
        shifted = through(
            stretched(self._size, self._candidate.size, turn_of(matrix))[:, :2], middle, matrix @ [*middle, 1]
        )
        if not _STILL < distance(shifted, matrix, self._size) * coarse.factor / np.hypot(*matrix[:, :2]).mean() < 8:
            return matrix
        shifted = self._refined(fine, self._refined(coarse, shifted, degree=0), degree=0)
        # A compromise fits many tiles roughly, and the truth fits those of one part closely.
        return min(
            self.plain, shifted, self._refined(fine, shifted), matrix, key=lambda found: fine.match(found).misfit
        )

    def _refined(self, tiles: Tiles, start: np.ndarray, degree: int = 1) -> np.ndarray:
        """Of degree 0, only the shift is."""
        matrix = start
        first = match = tiles.match(start)
        for _ in range(6):
            if not match.usable or match.misfit > 0.9:  # beyond what gradients can tell
                break
            weights = np.pad(match.motion(self._powers(match.centers, degree), 1e-4), ((0, 0), (0, 2 - 2 * degree)))
            step = through(weights[:, 1:] / (np.array(self._size) / 2), center(self._size), weights[:, 0])
            length = distance(step, 0 * step, self._size) * tiles.factor
            if length > 8:
                break
            matrix = chained(matrix, np.eye(2, 3) - step)
            match = tiles.match(matrix)
            if length < 0.05:
                break
        return matrix if _score(match) >= _score(first) else start

    def _simplest(self, tiles: Tiles, matrix: np.ndarray) -> tuple[np.ndarray, float]:
        """Rounds to a whole-pixel move, a plain resize, a mere move or a zoom without tilt, if that fits as well."""
        size, turn, misfit = self._size, turn_of(matrix), tiles.match(matrix).misfit
        place = matrix @ [*center(size), 1]
        moved = through(turn, center(size), place)
        plain = sorted(
            (moved.round(), stretched(size, self._candidate.size, turn)), key=lambda m: distance(m, matrix, size)
        )
        pixel = float(np.hypot(*matrix[:, :2]).mean()) / tiles.factor  # of the tiles, in the candidate's pixels
        for near in (*plain, moved, through(matrix[:, :2] * np.abs(turn), center(size), place)):
            off, near_misfit = distance(near, matrix, size) / pixel, tiles.match(near).misfit
            # Where some part still fits the simpler one as closely, whatever else moved is for the rules to find.
            if off < _STILL / 4 or near_misfit <= (1.1 if off < 3 else 1) * misfit:
                return near, near_misfit
        return matrix, misfit


def _score(match: Match) -> float:
    """Rewards the tiles that fit closely, so that a compromise between two motions loses to either."""
    return float(np.mean(np.maximum(match.correlation, 0) ** 8)) if match.usable else 0.0


def _capped(offsets: np.ndarray, most: float) -> np.ndarray:
    return offsets * np.minimum(1, most / np.maximum(np.hypot(*offsets.T), 1e-9))[:, None]
