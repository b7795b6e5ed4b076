"""Bring a candidate of another size or framing onto its source, at the coarser of their resolutions."""

from __future__ import annotations

import numpy as np

from ..imaging.alignment import Aligner, distance, inverse, stretched
from ..imaging.alignment.matrices import Size, center, chained, through, times
from ..imaging.resampling import moved_back, require_resamplable, rescaled
from ..media import Picture
from ..outcomes import Transform
from .frame_rules import LEAST_MATCHED
from .sections import Reframe

_SAME_RESOLUTION = 0.05  # within this, interpolation alone does not alias, and saves resampling twice
_WARP_NODES = (32, 32)  # a cubic is straight to a hundredth of a pixel between them


def reframe(
    source: Picture, candidate: Picture, protected: np.ndarray, limits: Reframe, *, moves: bool = True
) -> tuple[Picture, Picture, np.ndarray | None, Transform]:
    """Both pictures at one size, the pixels of those that the candidate shows, and what was done.

    The transform is estimated from protected pixels alone, and is one for the whole frame, so it cannot follow an
    object that moved. A scene that is not found again is only resized, and the rules then fail it.
    Unless it `moves`, so is any other.
    """
    for picture in (source, candidate):
        require_resamplable(picture)
    aligner = Aligner(source.pixels, candidate.pixels, protected)
    found = aligner.align()
    matched = 1.0 if found.matched is None else found.matched
    matrix, warp = aligner.plain, None
    most_warp = limits.max_warp * max(source.size)
    if moves and matched >= LEAST_MATCHED:
        matrix = found.matrix
        warp = aligner.warp(matrix, most_warp, _WARP_NODES) if most_warp and found.misfit > 1e-4 else None
    plain = warp is None and np.allclose(matrix, aligner.plain)
    zoom = np.hypot(*matrix[:, :2])
    size = times(source.size, np.where((zoom > 1) | ((zoom > 1 - _SAME_RESOLUTION) & (not plain)), 1, zoom))
    transform = _described(source.size, candidate.size, size, matrix, warp, matched)
    before = rescaled(source, size)
    if plain:
        return before, rescaled(candidate, size), None, transform
    reduction = np.array(size) / source.size / zoom
    reduced = (
        rescaled(candidate, times(candidate.size, reduction)) if reduction.min() < 1 - _SAME_RESOLUTION else candidate
    )
    onto = chained(stretched(candidate.size, reduced.size), matrix, stretched(size, source.size)).round(9)
    bends = None if warp is None else warp * np.float32(np.array(size) / source.size)
    after, seen = moved_back(reduced, before, onto, bends)
    return before, after, None if seen.all() else seen, transform


def _described(
    source: Size, candidate: Size, size: Size, matrix: np.ndarray, warp: np.ndarray | None, matched: float
) -> Transform:
    zoom = np.hypot(*matrix[:, :2])
    upright = through(np.diag(zoom), center(source), matrix @ [*center(source), 1])
    tilt = distance(chained(inverse(upright), matrix), np.eye(2, 3), source)
    first, last = (inverse(upright) @ [*corner, 1] + 0.5 for corner in ((-0.5, -0.5), np.array(candidate) - 0.5))
    shared = float(np.prod(np.maximum(np.minimum(last, source) - np.maximum(first, 0), 0)))
    shows = [round(edge) for edge in (*first.tolist(), *last.tolist())]
    bent = 0.0 if warp is None else float(np.hypot(*warp.T).max())
    # A side that was rounded to whole pixels is no stretch, however small the candidate.
    stretch = max(float(zoom.max() / zoom.min()) - 1 - 1 / min(candidate), 0)
    figures = {
        "matched": matched,
        "stretch": stretch,
        "tilt": tilt / max(source),
        "warp": bent / max(source),
        "lost": 1 - shared / float(np.prod(source)),
        "added": 1 - shared / float(np.prod(last - first)),
    }
    framing = "the whole" if shows == [0, 0, *source] else str(shows)
    warped = f", warped by up to {bent:.1f} px" if bent else ""
    return Transform(
        kind="reframe",
        message=f"the {candidate[0]}x{candidate[1]} candidate was aligned as {framing} of the {source[0]}x{source[1]} "
        f"source{warped}, and compared at {size[0]}x{size[1]}",
        parameters={
            "matrix": matrix.round(6).tolist(),
            "shows": [*shows],
            "compared": [*size],
            "resolution": round(float(zoom.min()) * max(source)),
            "scale": round(min(size[0] / source[0], size[1] / source[1]), 4),
            "resampled": bool(
                warp is not None or not np.array_equal(matrix, np.eye(2, 3) + [0, 0, 1] * matrix.round())
            ),
            **{name: max(round(value, 4), 0) for name, value in figures.items()},
        },
    )
