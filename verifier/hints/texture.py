"""What happened to fine detail: quantized by a codec, passed through the fitted filter, or replaced by noise."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ..change.rendering import PATCH
from ..outcomes import Hint
from .codec import block_grid, find_jpeg
from .color import mean_moves
from .pair import AskedPair, Squares
from .wording import hint

_ROUNDING = 1 / 12  # the variance that rounding to whole levels adds
_LOSSY_FORMATS = {"JPEG", "WEBP", "AVIF", "HEIC"}
_FILTERED = 0.45  # of the difference: the filter explains more of a resampler's, and less of an autoencoder's
_PLAINLY_FILTERED = 0.7  # more than the strongest compression reaches
_GRID, _GRID_IN_DOUBT = 3.5, 6  # standard errors of block grid: drift scores under 2.5, and resampling up to 5
_REPEATED = 0.03  # of the columns: nearest-neighbour resampling to 97% and back
_OVERSHOOT = 0.08  # of JPEG coefficients; clipping alone pushes up to 3% past their step


class DetailFate(NamedTuple):
    error: float  # levels of luma by which a typical square differs
    explained: float  # the share of that which the frame's filter explains
    kept: float  # the candidate's finest detail as a share of the source's, by amplitude
    grainy: bool  # what the filter leaves is as strong on the finest diagonals as anywhere, which no resampler's is
    blocky: bool  # columns became copies of their neighbours


def texture_hints(pair: AskedPair, toned: Squares, tolerance: int, *, everywhere: bool, blurred: bool) -> list[Hint]:
    """`toned` has any change of colour undone. `blurred` says that a rule has found detail lost."""
    peaks, detail, moves = toned.delta.max(axis=(1, 2)), _under_the_filter(pair, toned), mean_moves(toned)
    if not peaks.any() or (pair.interpolated and detail.blocky):  # enlarged by copying pixels, so blocks say nothing
        return []
    # Undoing a change of colour leaves an error of its own, by rounding twice and by missing a part of the change.
    bias = float(np.median(np.abs(moves).max(axis=1)))
    leftover = 0 if toned is pair.squares else 0.4 + 0.03 * pair.squares.mean_delta + bias / 2
    # A resize and back leaves the picture where it was, and its mean colours as they were.
    stays = pair.frame.optics.shift < 0.2 and (leftover or bias <= max(0.9, 0.15 * detail.error))
    filtered = detail.explained > _FILTERED and stays and not detail.grainy and (blurred or not pair.interpolated)
    plainly = detail.blocky or (filtered and detail.explained > _PLAINLY_FILTERED)
    drift = [_resampled(detail) if filtered or plainly else regenerated(toned, tolerance)]
    if toned.mean_delta >= leftover / 2 and (jpeg := find_jpeg(pair.squares, toned)):
        quality, overshoot = jpeg
        earlier = (plainly or overshoot > _OVERSHOOT * (1 + leftover)) and not pair.interpolated
        return [
            *(drift if earlier else []),
            _recompressed(f"as JPEG, at about quality {quality}", toned, quality=quality),
        ]
    if detail.error < leftover:
        return []
    # Resizing by a simple ratio leaves a grid as regular as a codec's, so only the file's format can tell them apart.
    lossy, resized = pair.candidate.header.format in _LOSSY_FORMATS, plainly or (pair.interpolated and not pair.unmoved)
    grid = block_grid(toned, lossy=lossy) if lossy or not resized else 0
    doubtful = pair.interpolated or filtered or not everywhere
    if grid > (_GRID_IN_DOUBT if doubtful else _GRID) / (2 if lossy else 1):
        codec = _recompressed("by a lossy block codec such as WebP", toned, grid_score=round(grid, 1))
        return [*(drift if plainly else []), codec]
    # A redrawn logo on a blank page leaves no texture exact either, but it leaves most squares so.
    if not (everywhere and (np.median(peaks) or plainly)):
        return []
    # Our resampler is not theirs, so after one only what no resampler does says anything.
    blotched = np.median(np.abs(moves - np.median(moves, axis=0))) > 0.14 + 0.02 * detail.error + leftover / 2
    foreign = not pair.interpolated or (blotched and detail.explained < _FILTERED)
    return drift if filtered or (foreign and np.quantile(peaks, 0.8) > 1) else []  # one level is mere rounding


def _under_the_filter(pair: AskedPair, toned: Squares) -> DetailFate:
    (stored, after), before = pair.squares.lumas, toned.lumas[0]
    rows = np.reshape([stored, before - stored], (2, -1, stored.shape[2]))
    # The filter was fitted to the stored source, so it holds what the tone does to detail.
    filtered = cv2.filter2D(rows[0], -1, pair.frame.optics.kernel) + cv2.blur(rows[1], (PATCH, PATCH))
    before, after, filtered = (side.reshape(stored.shape)[:, 2:-2, 2:-2] for side in (before, after, filtered))
    errors, left = ((after - side).var(axis=(1, 2)) for side in (before, filtered))
    weights = 1 / (errors + np.median(errors) + _ROUNDING)  # no one square may decide
    whole, rest = (np.average(each, weights=weights) - _ROUNDING / 2 for each in (errors, left))
    had, has = (np.diff(side, 2).var(axis=(1, 2)) @ weights + 1e-3 for side in (before, after))
    grain = np.median(np.diff(np.diff(after - filtered, 2), 2, axis=1).var(axis=(1, 2))) / 36  # of white noise
    # A codec that flattens a block repeats columns too, but without any detail along them.
    was, now = (np.abs(np.diff(side)).mean(axis=1) for side in (before, after))
    telling = (was > 1) & (np.abs(np.diff(after[..., 1:], axis=1)).mean(axis=1) > 1)
    return DetailFate(
        error=float(np.median(errors) ** 0.5),
        explained=float(1 - max(rest, 0) / max(whole, 1e-3)),
        kept=float((has / had) ** 0.5),
        grainy=bool(grain > max(4 * _ROUNDING, np.median(left) / 2)),
        blocky=bool(np.count_nonzero(telling & (now == 0)) > _REPEATED * max(np.count_nonzero(telling), 100)),
    )


def _recompressed(how: str, squares: Squares, **evidence: float) -> Hint:
    return hint("recompressed", f"The picture was compressed {how}.", **evidence, mean_delta=squares.mean_delta)


def _resampled(detail: DetailFate) -> Hint:
    what = "made blocky" if detail.blocky else "smoothed" if detail.kept < 1 else "sharpened"
    message = f"The whole picture was {what}: its fine detail is {detail.kept:.0%} of the source's."
    return hint("resampled", message, detail_kept=round(detail.kept, 3), explained=round(detail.explained, 3))


def regenerated(squares: Squares, tolerance: int) -> Hint:
    mean, fraction = squares.mean_delta, squares.changed_fraction(tolerance)
    message = f"Pixels differ all over the frame, by {mean:.1f} levels on average, as when a whole picture is "
    return hint("regenerated", f"{message}generated again.", changed_fraction=fraction, mean_delta=mean)
