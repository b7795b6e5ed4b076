"""Prices and squares put on a tile before its round trip, so that they really pass through the autoencoder."""

from __future__ import annotations

import zlib

import numpy as np

from .plants import KINDS, Plant, digit, square

FONT_SIZES = (12, 16, 24)
SIDES = (14, 14, 16, 20, 28)  # weighted to the smallest that the target covers
_MARKS = ("digit",) * 4 + ("6 px",) + KINDS  # one for each field of a 3x3 grid


def marks(tile: np.ndarray, name: str) -> list[tuple[str, Plant]]:
    """The same for the same name. No two touch, so each can be taken out of the source alone."""
    rng, step, found = np.random.default_rng(zlib.crc32(name.encode())), len(tile) // 3, []
    for field, kind in enumerate(rng.permutation(_MARKS).tolist()):
        free = np.zeros(tile.shape[:2], bool)
        top, left = field // 3 * step, field % 3 * step
        free[top + 4 : top + step - 4, left + 4 : left + step - 4] = True
        if plant := any_plant(tile, free, kind, rng):
            found.append((kind, plant))
    return found


def any_plant(rgb: np.ndarray, free: np.ndarray, kind: str, rng: np.random.Generator) -> Plant | None:
    if kind == "digit":
        return digit(rgb, free, int(rng.choice(FONT_SIZES)), rng)
    if kind == "6 px":
        return square(rgb, free, str(rng.choice(KINDS)), 6, rng)
    return square(rgb, free, kind, int(rng.choice(SIDES)), rng)
