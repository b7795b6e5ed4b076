"""Ask the aligner whether the candidate's content moved, and how."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..imaging.alignment import Aligner, distance, inverse
from ..imaging.alignment.matrices import times
from ..imaging.filters import resized
from ..imaging.shapes import bounding_box, grow, padded, window
from ..outcomes import Box
from .reconstruction import Reconstruction, Windows, opaque

_MATCHED = 0.1  # of the source's textured places: unrelated pictures stay below it
_STILL = 0.3  # pixels: the estimate's own scatter under heavy drift
_SLIGHT = 1.5  # pixels: drift and coarse resamplers wander this far
_CLOSER = 2.5  # from one part of the source to the next; the aligner finds zooms from a half to double


def align(pair: Reconstruction) -> Reconstruction | None:
    """The pair with its `matrix` set where the content moved. None where sizes differ and nothing matches."""
    unmoved = pair if pair.size == pair.source_size else None
    if unmoved and plainly_still(pair.tiles):
        return unmoved
    trusted = np.ones(pair.source.shape[:2], bool) if pair.zones is None else pair.zones.protected
    if pair.opaque_only:  # the outline of a cut-out is the strongest edge, and only one side has it
        trusted = trusted & ~grow(~opaque(pair.source), 3)
    for number, part in enumerate(_parts(pair)):
        aligner = Aligner(pair.source[window(part)], pair.candidate, trusted[window(part)])
        found = aligner.align(turns=not number)
        if found.misfit == 1 or (found.matched is not None and found.matched < _MATCHED * (1 + number)):
            continue
        matrix = inverse(found.matrix)
        matrix[:, 2] += part[:2]
        moved = _with_matrix(pair, matrix.round(9))
        if unmoved and not number:
            length = distance(matrix, np.eye(2, 3), pair.size)
            gain = 0.4 if moved.interpolated and length < _SLIGHT else 0.8
            if length < _STILL or found.misfit > gain * aligner.misfit(aligner.plain):
                return unmoved
        return moved
    return unmoved


def plainly_still(tiles: Windows) -> bool:
    """Whether most textured tiles fit best where they are, and equally ill a pixel either way. It saves aligning."""
    if len(tiles) < 8:
        return False
    before, after = tiles.source_luma, tiles.candidate_luma[:, 1:-1, 1:-1]
    textured = np.argsort(np.diff(before).var(axis=(1, 2)))[len(tiles) // 2 :]
    side = after.shape[1]
    here, left, right, up, down = (
        (before[:, y : y + side, x : x + side] - after).var(axis=(1, 2))[textured]
        for y, x in ((1, 1), (1, 0), (1, 2), (0, 1), (2, 1))
    )
    # The lowest point of the parabola through three errors lies within half of _STILL.
    still = [np.abs(one - other) < _STILL * (one + other - 2 * here) for one, other in ((left, right), (up, down))]
    return bool((still[0] & still[1]).mean() > 0.75)


def _parts(pair: Reconstruction) -> Iterator[Box]:
    """The whole source, then ever less of it round the mask: many pipelines enlarge that part for the editor."""
    width, height = pair.source_size
    yield 0, 0, width, height
    box = (pair.zones and bounding_box(pair.zones.requested)) or (width // 2, height // 2, width // 2, height // 2)
    longest, extent = max(width, height), max(box[2] - box[0], box[3] - box[1])
    margins = {round(max(longest / _CLOSER**power - extent, extent / 2, 48) / 2) for power in (1, 2)}
    for margin in sorted(margins, reverse=True):
        if extent + 2 * margin < longest:
            yield padded(box, margin, pair.source_size)


def _with_matrix(pair: Reconstruction, matrix: np.ndarray) -> Reconstruction:
    """Reduces the source first where the candidate is much smaller, since interpolation alone would alias."""
    factors = np.minimum(1 / np.hypot(*matrix[:, :2].T), 1)
    source = resized(pair.source, times(pair.source_size, factors)) if factors.min() < 0.75 else pair.source
    return replace(pair, source=source, matrix=matrix)
