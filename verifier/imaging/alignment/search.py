"""Try sizes, zooms and turns on thumbnails, each at every shift."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from .matrices import TURNS, Size, center, inverse, stretched, through, times, turn_of
from .pyramid import Pyramid, sampled

_SIDE = 96  # one correlation then costs under a millisecond
_ZOOM_STEP = 1.03  # half a step moves the edge of a thumbnail by under a pixel
_SURE_SCORE = 0.6  # of 1: no wrong guess reached it on the tuning pictures, so the search may stop there
_LEAST_SCORE = 0.15  # unrelated pictures score about 0.1


def search(source: Pyramid, candidate: Pyramid, trusted: np.ndarray, *, turns: bool) -> np.ndarray | None:
    """The best match, to about a hundredth of the frame."""
    share = np.clip(2 * sampled(trusted, (64, 64)).mean(), 0.15, 1)  # a small trusted area needs a closer look
    factor = min(1, _SIDE / np.sqrt(np.prod(source.size) * share))
    size = times(source.size, factor)
    fixed = _detail(source.at(size)) * sampled(trusted, size)
    energy = float(np.square(fixed).sum())
    if energy < 1:
        return None
    width, height = (cv2.getOptimalDFTSize(2 * length + 8) for length in size)

    def spectrum(image: np.ndarray) -> np.ndarray:
        padded = np.zeros((height, width), np.float32)
        padded[: image.shape[0], : image.shape[1]] = image
        return cv2.dft(padded)

    wanted, best, best_score = spectrum(fixed), None, _LEAST_SCORE
    for guesses in _guesses(candidate.size, source.size, turns=turns):
        for linear in guesses:
            turn = turn_of(linear)
            reduced = times(candidate.size, np.abs(linear).sum(axis=0) * factor)
            turned = reduced if turn[0, 0] else reduced[::-1]
            if min(reduced) < 4 or turned[0] > width or turned[1] > height:
                continue
            moving = _detail(candidate.at(reduced))
            moving = (moving if turn[0, 0] else moving.T)[:: int(turn[1].sum()), :: int(turn[0].sum())]
            product = cv2.mulSpectrums(wanted, spectrum(moving), 0, conjB=True)
            _, peak, _, (x, y) = cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE))
            score = peak / np.sqrt(energy * min(energy, float(np.square(moving).sum()) + 1))
            if score > best_score * 1.02:  # a symmetric picture ties, and the commoner guess came first
                offset = np.array([x - width * (x >= size[0]), y - height * (y >= size[1])])
                middle = (offset + np.array(turned) / 2) * source.size / size - 0.5
                best, best_score = inverse(through(linear, center(candidate.size), middle)), score
        if best_score > _SURE_SCORE:
            break
    return best


def _detail(image: np.ndarray) -> np.ndarray:
    """Edges at even contrast, so that neither a colour fault nor one bright object sways the correlation."""
    image = image.astype(np.float32)
    band = cv2.GaussianBlur(image, (5, 5), 0.8) - cv2.blur(image, (7, 7))
    return band / (cv2.blur(np.abs(band), (9, 9)) + 0.5)


def _guesses(size: Size, source_size: Size, *, turns: bool) -> Iterator[list[np.ndarray]]:
    """Linear parts, from the candidate to the source, in rounds from the commonest to the rarest."""

    def plain(turn: np.ndarray) -> list[np.ndarray]:
        whole = stretched(size, source_size, turn)[:, :2]
        factors = np.abs(whole).sum(axis=1)
        return [turn] if (factors == 1).all() else [turn, whole, turn * factors.min(), turn * factors.max()]

    yield plain(TURNS[0])
    if turns:
        yield [guess for turn in TURNS[1:] for guess in plain(turn)]
    fitted = min(np.array(source_size) / size) * TURNS[0]
    yield [fitted * _ZOOM_STEP**power for power in range(-6, 7)]
    yield [fitted * _ZOOM_STEP**power for power in range(-24, 25) if abs(power) > 6]
    yield [fitted * _ZOOM_STEP ** (power * axis) for power in range(-8, 9) for axis in np.eye(2) if power]
