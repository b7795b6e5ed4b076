"""Find where the candidate's content lies in the source: search on thumbnails, then refine up to full resolution."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ...imaging.delta import BLACK
from ...media.picture import render, to_8bit
from ..zones import Zones
from .pair import Pair, View, luma, opaque

_SEARCH_SIDE = 96  # one correlation then costs under a millisecond
_LEVEL_SIDES = (128, 256, 640)  # each level starts within a pixel of the truth, which is what one step can recover
_ZOOM_STEP = 1.03  # half a step moves the edge of a search thumbnail by under a pixel
_SURE_SCORE = 0.6  # of 1: no wrong guess reached it on the tuning pictures, so the search may stop there
_LEAST_SCORE = 0.15  # unrelated pictures score about 0.1
_MATCHED = 0.5  # the most that 1 - correlation may be in a typical tile of two pictures of one scene
_STILL = 0.3  # pixels: the estimate's own scatter under heavy drift
_TURNS = tuple(np.array(turn, float) for x in (1, -1) for y in (1, -1) for turn in ([[x, 0], [0, y]], [[0, x], [y, 0]]))
IDENTITY = np.eye(2, 3)


def align(pair: Pair) -> Pair | None:
    """The pair with its `matrix` set where the content moved. None where sizes differ and nothing matches."""
    unmoved = pair if pair.size == pair.source_size else None
    standing = 1.0
    if unmoved:
        step, standing = _step(pair.tiles)
        if standing < _MATCHED and _distance(step, 0 * step, pair.size) < _STILL:
            return unmoved
    source, candidate = _thumbnail(pair.source), _thumbnail(pair.candidate)
    matrix, score = _search(pair, source, candidate)
    if matrix is None:
        return unmoved
    matched = int(score > _SURE_SCORE / 2) + int(score > _SURE_SCORE)  # any two of the search and the levels will do
    for side in _LEVEL_SIDES:
        refined, misfit = _refine_reduced(pair, source, candidate, matrix, side)
        matched += misfit < _MATCHED
        if misfit < 0.8:  # a smooth picture has nothing to go by at the finer levels
            matrix = refined
    if matched < 2:
        return unmoved
    if unmoved and standing > _MATCHED and _distance(matrix, IDENTITY, pair.size) < max(pair.size) / 2000:
        return unmoved  # only thumbnails match, and they show no move
    moved, misfit = _simplest(*_refine(_with_matrix(pair, matrix), None))
    assert moved.matrix is not None
    if unmoved:
        distance = _distance(moved.matrix, IDENTITY, pair.size)
        slight = moved.interpolated and distance < 1.5  # drift and coarse resamplers wander this far
        better = misfit <= (0.4 if slight else 0.8) * standing
        far = standing > _MATCHED and distance > max(pair.size) / 100
        if distance < _STILL or not (better or far):
            return unmoved
    return moved


def turn_of(matrix: np.ndarray) -> np.ndarray:
    """The flip or quarter turn nearest to a matrix."""
    return max(_TURNS, key=lambda turn: float((turn * matrix[:, :2]).sum()))


def stretched(turn: np.ndarray, size: tuple[int, int], source_size: tuple[int, int]) -> np.ndarray:
    """The matrix of a turn followed by a plain resize of the whole frame."""
    linear = (np.array(source_size) / (np.abs(turn) @ size))[:, None] * turn
    return _through(linear, (np.array(size) - 1) / 2, (np.array(source_size) - 1) / 2)


def _through(linear: np.ndarray, point: np.ndarray, image: np.ndarray) -> np.ndarray:
    return np.column_stack([linear, image - linear @ point])


def _square(matrix: np.ndarray) -> np.ndarray:
    return np.vstack([matrix, [0, 0, 1]])


def _scaling(size: tuple[int, int], to: tuple[int, int]) -> np.ndarray:
    return _square(stretched(_TURNS[0], size, to))


def _distance(first: np.ndarray, second: np.ndarray, size: tuple[int, int]) -> float:
    """How far apart two matrices put the frame's corners, on average."""
    corners = np.array([[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]])
    return float(np.hypot(*((first - second) @ corners)).mean())


def _size(image: np.ndarray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def _times(size: tuple[int, int], factor: float | np.ndarray) -> tuple[int, int]:
    width, height = np.maximum(np.round(np.array(size) * factor), 1).astype(int).tolist()
    return width, height


def _shrink(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An area average at 8 bits. Of a much larger picture it reads about nine samples for each pixel."""
    if pixels.ndim == 3 and pixels.strides[2] == 0:
        return np.repeat(_shrink(pixels[..., 0], size)[..., None], 3, axis=2)
    if pixels.shape[1] > 3 * size[0] and pixels.shape[0] > 3 * size[1]:
        pixels = cv2.resize(pixels, _times(size, 3), interpolation=cv2.INTER_LINEAR)
    return to_8bit(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    small = _shrink(pixels, _times(_size(pixels), min(1, _LEVEL_SIDES[-1] / max(_size(pixels)))))
    return luma(render(small, BLACK))


def _with_matrix(pair: Pair, matrix: np.ndarray) -> Pair:
    """Reduces the source first where the candidate is much smaller, since interpolation alone would alias."""
    factors = np.minimum(1 / np.hypot(*matrix[:, :2].T), 1)
    source = _shrink(pair.source, _times(pair.source_size, factors)) if factors.min() < 0.75 else pair.source
    return replace(pair, source=source, matrix=matrix)


def _protected(pair: Pair, size: tuple[int, int]) -> np.ndarray:
    """What of the source may be matched, at a smaller size."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for old, new in zip(pair.source_size[::-1], size[::-1], strict=True)
    )
    usable = np.ones(size[::-1], bool) if pair.zones is None else pair.zones.protected[rows[:, None], columns]
    if pair.opaque_only:  # the outline of a cut-out is the strongest edge, and only one side has it
        solid = opaque(pair.source[rows[:, None], columns]).view(np.uint8)
        usable &= cv2.erode(solid, np.ones((7, 7), np.uint8)).view(bool)
    return usable


def _detail(image: np.ndarray) -> np.ndarray:
    """Edges at even contrast, so that neither a colour fault nor one bright object sways the correlation."""
    band = cv2.GaussianBlur(image, (5, 5), 0.8) - cv2.blur(image, (7, 7))
    return band / (cv2.blur(np.abs(band), (9, 9)) + 0.2)


def _guesses(pair: Pair) -> Iterator[list[np.ndarray]]:
    """Linear parts to try, in rounds from the commonest faults to the rarest."""

    def plain(turn: np.ndarray) -> list[np.ndarray]:
        whole = stretched(turn, pair.size, pair.source_size)[:, :2]
        factors = np.abs(whole).sum(axis=1)
        return [turn] if (factors == 1).all() else [turn, whole, turn * factors.min(), turn * factors.max()]

    yield plain(_TURNS[0])
    yield [guess for turn in _TURNS[1:] for guess in plain(turn)]
    fitted = min(np.array(pair.source_size) / pair.size) * _TURNS[0]
    yield [fitted * _ZOOM_STEP**power for power in range(-6, 7)]
    yield [fitted * _ZOOM_STEP**power for power in range(-24, 25) if abs(power) > 6]
    yield [fitted * _ZOOM_STEP ** (power * axis) for power in range(-8, 9) for axis in np.eye(2) if power]


def _search(pair: Pair, source: np.ndarray, candidate: np.ndarray) -> tuple[np.ndarray | None, float]:
    share = np.clip(2 * _protected(pair, (64, 64)).mean(), 0.15, 1)  # a small protected area needs a closer look
    factor = min(1, _SEARCH_SIDE / np.sqrt(np.prod(pair.source_size) * share), source.shape[1] / pair.source_size[0])
    size = _times(pair.source_size, factor)
    fixed = _detail(cv2.resize(source, size, interpolation=cv2.INTER_AREA)) * _protected(pair, size)
    energy = float(np.square(fixed).sum())
    if energy < 1:
        return None, 0
    width, height = (cv2.getOptimalDFTSize(2 * length + 8) for length in size)

    def spectrum(image: np.ndarray) -> np.ndarray:
        padded = np.zeros((height, width), np.float32)
        padded[: image.shape[0], : image.shape[1]] = image
        return cv2.dft(padded)

    wanted = spectrum(fixed)
    if max(_size(candidate)) > 3 * max(size):
        candidate = cv2.resize(candidate, _times(_size(candidate), 0.5), interpolation=cv2.INTER_AREA)
    best, best_score = None, _LEAST_SCORE
    for guesses in _guesses(pair):
        for linear in guesses:
            turn = turn_of(linear)
            reduced = _times(pair.size, np.abs(linear).sum(axis=0) * factor)
            turned = (reduced[0], reduced[1]) if turn[0, 0] else (reduced[1], reduced[0])
            if min(reduced) < 4 or turned[0] > width or turned[1] > height:
                continue
            moving = _detail(cv2.resize(candidate, reduced, interpolation=cv2.INTER_AREA))
            moving = (moving if turn[0, 0] else moving.T)[:: int(turn[1].sum()), :: int(turn[0].sum())]
            product = cv2.mulSpectrums(wanted, spectrum(moving), 0, conjB=True)
            _, peak, _, (x, y) = cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE))
            score = peak / np.sqrt(energy * min(energy, float(np.square(moving).sum()) + 1))
            if score > best_score * 1.02:  # a symmetric picture ties, and the commoner guess came first
                offset = np.array([x - width * (x >= size[0]), y - height * (y >= size[1])])
                center = (offset + np.array(turned) / 2) * pair.source_size / size - 0.5
                best, best_score = _through(linear, (np.array(pair.size) - 1) / 2, center), score
        if best_score > _SURE_SCORE:
            break
    return best, float(best_score)


def _refine_reduced(
    pair: Pair, source: np.ndarray, candidate: np.ndarray, matrix: np.ndarray, side: int
) -> tuple[np.ndarray, float]:
    zoom = np.hypot(*matrix[:, :2])  # source pixels for each candidate pixel, along the candidate's axes
    factor = min(side / max(pair.source_size), 1, 1 / zoom.max())
    source_size, size = _times(pair.source_size, factor), _times(pair.size, zoom * factor)
    protected = _protected(pair, source_size)
    before, after = (
        np.broadcast_to(cv2.convertScaleAbs(_detail(image), alpha=25, beta=128)[..., None], (*image.shape, 3))
        for image in (
            cv2.resize(source, source_size, interpolation=cv2.INTER_AREA),
            cv2.resize(candidate, size, interpolation=cv2.INTER_AREA),
        )
    )
    inward, outward = _scaling(size, pair.size), _scaling(pair.source_size, source_size)
    small = Pair(before, after, Zones(~protected, protected), source_size, (outward @ _square(matrix) @ inward)[:2])
    small, misfit = _refine(small, 16)
    assert small.matrix is not None
    return (np.linalg.inv(outward) @ _square(small.matrix) @ np.linalg.inv(inward))[:2], misfit


def _refine(pair: Pair, side: int | None) -> tuple[Pair, float]:
    misfit = 1.0
    for _ in range(5):
        assert pair.matrix is not None
        step, misfit = _step(pair.tiles_of(side) if side else pair.tiles)
        length = _distance(step, 0 * step, pair.size)
        if length > 8 or misfit > 0.9:  # beyond what gradients can tell
            break
        pair = replace(pair, matrix=pair.matrix @ _square(IDENTITY + step))
        if length < 0.1:
            break
    return pair, misfit


def _step(tiles: View) -> tuple[np.ndarray, float]:
    """One Lucas-Kanade step for an affine motion, and the typical tile's 1 - correlation before it.

    Each tile has its own gain and offset, and weighs less the worse it fits.
    """
    count, side = tiles.xs.shape
    if count < 4:
        return np.zeros((2, 3)), 1.0

    planes = np.linalg.qr(np.vstack([np.ones((side - 4) ** 2), *np.indices((side - 4,) * 2).reshape(2, -1)]).T)[0]
    planes = planes.astype(np.float32)

    def smooth(stack: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(stack.reshape(-1, side), (5, 5), 1.0).reshape(stack.shape)

    def centered(stack: np.ndarray) -> np.ndarray:
        """Without its mean and its slope: a gradient looks the same wherever it is moved to."""
        flat = stack.reshape(count, -1)
        return flat - flat @ planes @ planes.T

    def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", first, second).astype(float) / first.shape[1]

    source = smooth(tiles.source_luma)
    before, after = centered(source[:, 2:-2, 2:-2]), centered(smooth(tiles.candidate_luma)[:, 2:-2, 2:-2])
    spread, other, shared = dot(before, before) + 1e-3, dot(after, after) + 1e-3, dot(before, after)
    textured = spread >= max(float(np.median(spread)), 0.01)
    if textured.sum() < 2:
        return np.zeros((2, 3)), 1.0
    misfit = float(np.median((1 - shared / np.sqrt(spread * other))[textured]))
    error = after * np.sqrt(spread / other)[:, None].astype(np.float32) - before
    slopes = [
        centered(source[:, 2:-2, 3:-1] - source[:, 2:-2, 1:-3]) / 2,
        centered(source[:, 3:-1, 2:-2] - source[:, 1:-3, 2:-2]) / 2,
    ]
    slopes = [slope - before * (dot(slope, before) / spread)[:, None].astype(np.float32) for slope in slopes]
    stiffness = np.array([[dot(first, second) for second in slopes] for first in slopes]).transpose(2, 0, 1)
    pull = np.array([dot(slope, error) for slope in slopes]).T
    centers = np.column_stack([tiles.xs.mean(axis=1), tiles.ys.mean(axis=1)])
    middle, extent = centers.mean(axis=0), centers.std(axis=0) + side
    places = np.column_stack([(centers - middle) / extent, np.ones(count)])
    left, motion = dot(error, error), np.zeros((2, 3))
    for _ in range(3):
        moves = places @ motion.T
        rest = left - 2 * (moves * pull).sum(axis=1) + np.einsum("ni,nij,nj->n", moves, stiffness, moves)
        weights = (shared > 0) / (np.maximum(rest, 0) + 0.02 + 0.002 * spread)
        normal = np.einsum("n,nij,na,nb->iajb", weights, stiffness, places, places).reshape(6, 6)
        normal += np.eye(6) * (1e-4 * np.trace(normal) + 1e-9)  # stripes fix one direction only
        motion = np.linalg.solve(normal, ((pull * weights[:, None]).T @ places).ravel()).reshape(2, 3)
    return _through(motion[:, :2] / extent, middle, motion[:, 2]), misfit


def _simplest(pair: Pair, misfit: float) -> tuple[Pair, float]:
    """Rounds the estimate to a whole-pixel move, a plain resize or a move without zoom, where that fits as well."""
    matrix, size = pair.matrix, pair.size
    assert matrix is not None
    turn, center = turn_of(matrix), (np.array(size) - 1) / 2
    place = matrix @ [*center, 1]
    moved = _through(turn, center, place)
    plain = sorted(
        (moved.round(), stretched(turn, size, pair.source_size)), key=lambda near: _distance(near, matrix, size)
    )
    for near in (*plain, moved, _through(matrix[:, :2] * np.abs(turn), center, place)):
        distance = _distance(near, matrix, size)
        if distance < 3:
            trial = replace(pair, matrix=near)
            near_misfit = _step(trial.tiles)[1]
            if distance < _STILL / 4 or near_misfit <= 1.1 * misfit:
                return trial, near_misfit
    return pair, misfit
