"""What happened to fine detail: quantized by a codec, smoothed by a resampler, or replaced by other detail."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..outcomes import Hint
from .blocks import blocks, dct_basis
from .codec import block_codec_hint, block_grid, find_jpeg, jpeg_hint
from .reconstruction import Reconstruction, Windows

_ROUNDING = 1 / 12  # the variance that rounding to whole levels adds
_LOSSY_FORMATS = {"JPEG", "WEBP", "AVIF", "HEIC"}
# On the tuning pictures, a filter explains over half of what resampling did, and under half of what else does.
_FILTERED = 0.5
_PLAINLY_FILTERED = 0.7  # more than the strongest compression reaches
# Standard errors of block grid: drift scores under 2.5, but resampling by a simple ratio up to 5.
_GRID, _GRID_IN_DOUBT = 3.5, 6
_ALIASED = 0.25  # drift and codecs score under 0.2
_REPEATED = 0.03  # nearest-neighbour resampling to 97% and back
_OVERSHOOT = 0.08  # of JPEG coefficients; clipping alone pushes up to 3% past their step


@dataclass(frozen=True)
class Texture:
    error: float  # levels of luma, root mean square, in a typical tile, without what a colour fit could leave
    filtered: float  # the share of that error which one linear filter explains
    detail: float  # the candidate's fine detail as a share of the source's, by amplitude
    coarse: float  # the error's strength at low frequencies, relative to its mean strength
    aliased: float  # the share explained by moving whole rows and columns a little, as coarse resamplers do
    repeated: float  # the share of rows and columns that became copies of their neighbours
    roughened: bool  # the flattest areas gained detail that the source does not have
    grainy: bool  # what the filter leaves looks like noise
    bias: float  # levels by which a typical tile's mean colour moved
    blotches: float  # the same, without what all tiles share

    @property
    def keeps_means(self) -> bool:
        """As every resampler does, up to rounding."""
        return self.bias <= max(0.9, 0.15 * self.error)

    @property
    def resampled(self) -> bool:
        if self.repeated > _REPEATED:
            return True
        if not self.keeps_means or abs(self.detail - 1) < 0.01:
            return False
        if self.detail > 1.05:
            return self.filtered > _PLAINLY_FILTERED
        only_finest = self.filtered > _FILTERED / 2 and self.coarse < 0.8
        return not (self.roughened or self.grainy) and (
            self.filtered > _FILTERED or self.aliased > _ALIASED or only_finest
        )


def texture_hints(
    pair: Reconstruction, tiles: Windows, *, tolerance: int, file_format: str, everywhere: bool, leftover: float
) -> list[Hint]:
    """`leftover` is the error that undoing other faults may have left; `everywhere`, that no texture is exact."""
    peaks = tiles.delta.max(axis=(1, 2))
    if not peaks.any():
        return []
    texture = measure_texture(tiles if peaks.all() else tiles.only(peaks > 0))
    if pair.interpolated and texture.repeated > _REPEATED:  # enlarged by copying pixels, which makes blocks of its own
        return []
    plainly = texture.filtered > _PLAINLY_FILTERED
    if tiles.delta.mean() > leftover / 2 and (jpeg := find_jpeg(tiles, resaved=not leftover)):
        if pair.interpolated or (jpeg.overshoot < _OVERSHOOT * (1 + leftover) and not (plainly and texture.resampled)):
            return [jpeg_hint(jpeg, tiles)]
        earlier = _resampled(texture) if texture.filtered > _FILTERED else regenerated(tiles, tolerance)
        return [earlier, jpeg_hint(jpeg, tiles)]
    if texture.error < leftover:
        return []

    # A redrawn logo on a blank page leaves no texture exact either, but it leaves most tiles so.
    widespread = everywhere and np.count_nonzero(peaks) > len(tiles) / 2
    blocky = texture.aliased > 1.5 * _ALIASED or texture.repeated > _REPEATED
    resampled = []
    if texture.resampled and not pair.interpolated and (widespread or (everywhere and (plainly or blocky))):
        resampled.append(_resampled(texture))
    if resampled and blocky:  # blocks of its own, which would pass for a codec's
        return resampled

    # Resizing by a simple ratio leaves a grid as regular as a codec's, so only the file's format can tell them apart.
    resized = bool(resampled) or (pair.interpolated and pair.size != pair.source_size)
    lossy = file_format in _LOSSY_FORMATS
    grid = 0 if resized and not lossy else block_grid(tiles, interpolated=pair.interpolated, lossy=lossy)
    doubtful = pair.interpolated or resampled or texture.roughened or not everywhere or len(tiles) < 20
    if grid > (_GRID_IN_DOUBT if doubtful else _GRID) / (2 if lossy else 1):
        return [*(resampled if plainly else []), block_codec_hint(grid, tiles)]

    if resampled or not widespread or np.quantile(peaks, 0.8) <= 1:  # one level is mere rounding
        return resampled
    if pair.interpolated:  # our resampler is not theirs, so only what no resampler does says anything
        reduced = pair.size[0] < pair.source_size[0] or pair.size[1] < pair.source_size[1]  # and may have aliased
        foreign = (texture.roughened and not reduced) or texture.blotches > max(0.3, 0.08 * texture.error)
        if not foreign or texture.aliased > _ALIASED or texture.error < 1.5 * leftover:
            return []
    return [regenerated(tiles, tolerance)]


def measure_texture(tiles: Windows) -> Texture:
    side = tiles.xs.shape[1]
    basis = dct_basis(side)
    before, after = (basis @ stack @ basis.T for stack in (tiles.source_luma, tiles.candidate_luma))
    before[:, 0, 0] = after[:, 0, 0] = 0
    errors = np.square(after - before).mean(axis=(1, 2))
    weights = (1 / (errors + np.median(errors) + _ROUNDING)).astype(np.float32)  # no one tile may decide

    def pooled(values: np.ndarray) -> np.ndarray:
        return np.tensordot(weights / weights.sum(), values, 1).reshape(side // 2, 2, side // 2, 2).mean(axis=(1, 3))

    own, other, change = pooled(before * before), pooled(after * after), pooled(np.square(after - before))
    gain = pooled(before * after) / (own + 1e-6)
    rest = np.square(after - gain.repeat(2, axis=0).repeat(2, axis=1) * before)
    left = float(pooled(rest).mean())
    frequency = np.add.outer(np.arange(side // 2), np.arange(side // 2)) / side
    fine, coarse = frequency >= 1 / 4, frequency <= 1 / 32
    had, has = (blocks(stack, 8).var(axis=1) for stack in (tiles.source_luma, tiles.candidate_luma))
    # Noise is as strong at the finest diagonal frequencies as anywhere, while what a resampler aliases fades there.
    flattest = rest[np.argsort(np.square(before).sum(axis=(1, 2)))[: len(tiles) // 3 + 1]]
    grain = np.median(flattest[:, -side // 4 :, -side // 4 :].mean(axis=(1, 2)))
    white = grain > max(4 * _ROUNDING, 0.5 * np.median(flattest[:, 1:, 1:].mean(axis=(1, 2))))
    difference = tiles.candidate.astype(np.float32) - tiles.source
    means = np.ones(side * side, np.float32) @ difference.reshape(len(tiles), -1, 3) / side**2
    return Texture(
        error=float(
            np.sqrt(np.median(np.maximum(errors - np.square(after - before)[:, :2, :2].sum(axis=(1, 2)) / side**2, 0)))
        ),
        filtered=1 - max(left - _ROUNDING / 2, 0) / max(float(change.mean()) - _ROUNDING / 2, 1e-3),
        detail=float(np.sqrt((other[fine].mean() + 1e-3) / (own[fine].mean() + 1e-3))),
        coarse=float(change[coarse].mean() / (change.mean() + 1e-6)),
        aliased=_aliased(tiles, weights),
        repeated=_repeated(tiles),
        grainy=bool(white),
        roughened=bool(np.median((has - 1.1 * had)[had <= np.quantile(had, 0.2)]) > 0.5),
        bias=float(np.median(np.abs(means))),
        blotches=float(np.median(np.abs(means - np.median(means, axis=0)))),
    )


def _repeated(tiles: Windows) -> float:
    shares = []
    for before, after in ((tiles.source_luma, tiles.candidate_luma), (tiles.source_luma.mT, tiles.candidate_luma.mT)):
        had, has = (np.abs(np.diff(stack, axis=1)).mean(axis=2) for stack in (before, after))
        # A codec that flattens a block repeats lines too, but without any detail along them.
        telling = (had > 1) & (np.abs(np.diff(after[:, 1:], axis=2)).mean(axis=2) > 1)
        shares.append(np.count_nonzero(telling & (has < 1e-3)) / max(np.count_nonzero(telling), 100))
    return float(min(shares))


def _aliased(tiles: Windows, weights: np.ndarray) -> float:
    """Fits each column as a mix of its neighbours on one half of a tile and tries it on the other; then the rows."""
    source = tiles.source_luma
    error = (tiles.candidate_luma - source)[:, 1:-1, 1:-1]
    error = error - error.mean(axis=(1, 2), keepdims=True)
    whole = np.square(error).sum(axis=(1, 2)) @ weights
    count, side, _ = error.shape

    def other_half(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("thyx,thyx->thx", first, second)[:, ::-1, None]

    for _ in range(2):
        own = source[:, 1:-1, 1:-1]
        left, right, rest = (
            part.reshape(count, 2, side // 2, side)
            for part in (source[:, 1:-1, :-2] - own, source[:, 1:-1, 2:] - own, error)
        )
        ll, rr, lr = other_half(left, left) + 4, other_half(right, right) + 4, other_half(left, right)
        le, re, determinant = other_half(left, rest), other_half(right, rest), np.maximum(ll * rr - lr * lr, 1)
        for neighbour, share in ((left, le * rr - re * lr), (right, re * ll - le * lr)):
            rest = rest - neighbour * np.clip(share / determinant, -0.3, 1)
        source, error = source.mT, rest.reshape(count, side, side).mT
    return float(1 - np.square(error).sum(axis=(1, 2)) @ weights / (whole + 1e-6))


def _resampled(texture: Texture) -> Hint:
    what = "made blocky" if texture.repeated > _REPEATED else "smoothed" if texture.detail < 1 else "sharpened"
    return Hint(
        cause="resampled",
        message=f"The whole picture was {what}: its fine detail is {texture.detail:.0%} of the source's.",
        next_step="Look for a resize to a working resolution and back, and paste only the masked area back.",
        evidence={"detail_kept": round(texture.detail, 3), "explained": round(texture.filtered, 3)},
    )


def regenerated(tiles: Windows, tolerance: int) -> Hint:
    mean = float(tiles.delta.mean())
    return Hint(
        cause="regenerated",
        message=f"Pixels differ all over the frame, by {mean:.1f} levels on average, as when a whole picture is "
        "generated again.",
        next_step="Paste the edit back onto the source through the mask, or use a contract that allows drift.",
        evidence={"changed_fraction": round(float((tiles.delta > tolerance).mean()), 4), "mean_delta": round(mean, 2)},
    )
