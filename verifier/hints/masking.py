"""Faults in how the mask was applied: not at all, inside out, in the wrong place, or too generously."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..imaging.shapes import bounding_box, padded, window
from ..outcomes import Hint
from .changes import Changes
from .reconstruction import Windows
from .redraw import redrawn_places
from .wording import direction, percent

_UNTOUCHED = 0.03  # of the requested area: what drift and a soft rim leave changed when no edit happened
_PLAIN_EDIT = 12  # levels: most pixels of an edit change by more, and most pixels under drift by less
_SEARCH_SIDE = 160  # cells along the longer side, for the first guess of an offset
_CORNER = 3  # pixels from the frame's edges within which a patch starts at the corner
_RIM_POINTS = 600
_BAND_PIXELS = 1_500_000  # a larger neighbourhood is measured at every second or third pixel


def no_op(changes: Changes, *, edit_missing: bool) -> Hint | None:
    """Unless a rule found the edit missing, even a small change inside a large mask is taken for the edit."""
    requested = np.count_nonzero(changes.requested)
    if not requested:
        return None
    fraction = np.count_nonzero(changes.changed & changes.requested) / requested
    if fraction > (_UNTOUCHED if edit_missing else 0 if changes.exact else _UNTOUCHED / 10) or changes.stirred > 0.5:
        return None
    how = "is all but unchanged" if fraction else "is unchanged"
    if not changes.exact:
        how = "changed no more than the rest of the frame"
    return Hint(
        cause="no_op",
        message=f"The requested area {how}: the edit is not in this picture.",
        next_step="Look for an empty mask, a cached or refused request, or a fallback that returns the input.",
        evidence={"requested_changed_fraction": round(float(fraction), 6)},
    )


def mask_inverted(overview: Windows, tolerance: int, *, edit_missing: bool) -> Hint | None:
    """Without `edit_missing` the change must be strong, since pasting the source back also alters only the outside."""
    inside, outside = (overview.delta[zone] for zone in (overview.requested, overview.protected))
    if not (inside.size and outside.size):
        return None
    noise = int(np.searchsorted(np.bincount(inside).cumsum(), 0.75 * inside.size))
    limit = max(4 * noise, tolerance, 0 if edit_missing and not noise else _PLAIN_EDIT)
    fraction = float((outside > limit).mean())
    if noise > _PLAIN_EDIT or fraction < (0.3 if edit_missing else 0.5):
        return None
    return Hint(
        cause="mask_inverted",
        message=f"The requested area was kept and {percent(fraction)} of the protected area was edited instead.",
        next_step="Check which of white, black or transparent the editor takes as editable, and `--mask-convention`.",
        evidence={
            "protected_changed_fraction": round(fraction, 4),
            "requested_changed_fraction": round(float((inside > limit).mean()), 4),
        },
    )


def stands_still(overview: Windows) -> bool:
    """Whether the requested area is textured and matches in place, which rules out a move of the whole picture."""
    inside = overview.requested[..., 1:]
    green = overview.source[..., 1].astype(np.int16)
    return bool(inside.any() and overview.delta[..., 1:][inside].mean() < 0.3 * np.abs(np.diff(green))[inside].mean())


def mask_offset(changes: Changes) -> tuple[Hint | None, Changes]:
    """Also returns the changes with the mask where the edit landed, so that the rest can be explained."""
    changed, requested = changes.changed, changes.requested
    area, box = np.count_nonzero(requested), bounding_box(requested)
    if box is None or np.count_nonzero(changed) < 0.3 * area:
        return None, changes
    box = padded(box, 4, changes.size)
    mask = requested[window(box)]
    inner, outer = _rim(mask, inward=True), _rim(mask, inward=False)
    if not inner.any() or changed[window(box)][inner].mean() > 0.9:
        return None, changes
    rims = [_points(rim) + np.array([[box[1]], [box[0]]]) for rim in (inner, outer)]

    def outline(moves: np.ndarray) -> np.ndarray:
        """How much of the moved mask's outline is the outline of a change, for moves as rows of (dy, dx)."""
        shares = []
        for rim in rims:
            ys, xs = rim[:, None, :] + moves.T[:, :, None]
            seen = (ys >= 0) & (xs >= 0) & (ys < changed.shape[0]) & (xs < changed.shape[1])
            hits = np.take(changed, ys * changed.shape[1] + xs, mode="clip") & seen
            shares.append(hits.sum(axis=1) / np.maximum(seen.sum(axis=1), seen.shape[1] / 2))
        return shares[0] - shares[1]

    move, step = _likeliest_move(changed, requested)
    around = np.mgrid[-3:4, -3:4].reshape(2, -1).T
    around = around[np.argsort(np.abs(around).sum(axis=1), kind="stable")]
    while True:
        step = math.ceil(step / 3)
        moves = move + around * step
        move = moves[outline(moves).argmax()]
        if step == 1:
            break
    standing, fit = outline(np.array([(0, 0), move]))
    landed = _moved(requested, *move.tolist())
    vacated, gained = requested & ~landed, landed & changes.protected
    if not changes.exact and np.abs(move).max() < 2:  # a coarse resampler moves an outline this far
        return None, changes
    if fit < max(0.3, standing + 0.1) or not (vacated.any() and gained.any()):
        return None, changes
    if changed[vacated].mean() > 0.25 or changed[gained].mean() < 0.4:
        return None, changes
    dy, dx = (move * changes.stride).tolist()
    hint = Hint(
        cause="mask_offset",
        message=f"The edit has the mask's shape but lies {direction(dx, dy)} of it.",
        next_step="Check the mask's coordinates against any crop, padding or preview that it was drawn on.",
        evidence={"dx": dx, "dy": dy, "outline_match": round(float(fit), 2)},
    )
    return hint, replace(changes, requested=landed, protected=changes.protected & ~landed)


def pasted_at_corner(changes: Changes) -> tuple[Hint | None, Changes]:
    """A place at least as large as the mask changed at the top left corner, and the mask's own place did not."""
    wanted = bounding_box(changes.requested)
    if wanted is None or not (changes.changed[:_CORNER].any() and changes.changed[:, :_CORNER].any()):
        return None, changes
    patch = next((box for box in redrawn_places(changes) if max(box[:2]) < _CORNER * changes.stride), None)
    if patch is None:
        return None, changes
    size, extent = np.array(patch[2:]) // changes.stride + 1, np.subtract(wanted[2:], wanted[:2])
    rest = changes.changed.copy()
    rest[: size[1], : size[0]] = False
    if (size < 0.8 * extent).any() or rest[changes.requested].mean() > _UNTOUCHED:
        return None, changes
    # A crop is usually centred on the mask, as far as the frame allows.
    home = np.clip(wanted[:2] - (size - 1 - extent) // 2, 0, changes.size - size + 1)
    if not home.any():
        return None, changes
    dx, dy = (-home * changes.stride).tolist()
    hint = Hint(
        cause="mask_offset",
        message=f"The patch was pasted at the top left corner, about {direction(dx, dy)} of the mask.",
        next_step="Paste the edited crop back at the position that it was cut from, not at (0, 0).",
        evidence={"dx": dx, "dy": dy, "corner": True},
    )
    return hint, replace(changes, changed=rest)


def edge_band(changes: Changes, *, halo_counts: bool) -> tuple[Hint | None, Changes]:
    """Also returns the changes without the band."""
    changed, box = changes.changed, bounding_box(changes.requested)
    if box is None:
        return None, changes
    near = window(padded(box, 4, changes.size))
    if not (changed[near] & _rim(changes.requested[near], inward=False)).any():
        return None, changes
    import cv2

    # Start close to the mask, where the band is measured at full resolution, and look further only if it goes on.
    for margin in (64, 256, max(changed.shape)):
        around = padded(box, margin, changes.size)
        step = math.ceil(math.sqrt((around[2] - around[0]) * (around[3] - around[1]) / _BAND_PIXELS))
        near = np.s_[around[1] : around[3] : step, around[0] : around[2] : step]
        away = cv2.distanceTransform((~changes.requested[near]).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        rings = (away + 0.999).astype(np.int32)  # rounded up, so that a halo of the reach holds the band
        marked = changed[near] & (rings > 0)
        shares = np.bincount(rings[marked], minlength=rings.max() + 2)[1:] / np.maximum(
            np.bincount(rings.ravel(), minlength=rings.max() + 2)[1:], 1
        )
        peak = float(shares[:3].max())
        if not peak:
            return None, changes
        first = int(shares[:3].argmax())
        fading = first + int(np.argmax(shares[first:] < 0.15 * peak))
        if (2 * fading + 4) * step < margin:
            break
    # Thin leftovers belong to the band if they end soon; otherwise they are another change that touches it.
    ends = np.flatnonzero(shares[fading : 2 * fading + 5] <= (0 if changes.exact else 0.01))
    reach = fading + (int(ends[0]) if ends.size else 0)
    if reach >= 0.8 * rings.max() and around == (0, 0, *changed.shape[::-1]):  # it never ends, so it is no band
        return None, changes
    contact = peak * np.count_nonzero(rings == 1)
    band = marked & (rings <= reach)
    if (peak < 0.4 and contact < 4 * reach + 4) or (
        not changes.exact and (peak < 0.1 or peak * reach * changes.stride < 1.5 or reach < 2)
    ):
        return None, changes
    rest = changed.copy()
    beyond = rings > reach + (step > 1 or not changes.exact) * 2
    rest[window(around)] &= beyond.repeat(step, 0).repeat(step, 1)[: around[3] - around[1], : around[2] - around[0]]
    if not (halo_counts or (band & changes.protected[near]).any()):
        return None, replace(changes, changed=rest)
    reach *= step * changes.stride
    hint = Hint(
        cause="edge_band",
        message=f"Changes follow the edge of the mask and reach {reach} px beyond it.",
        next_step=f"Look for a mask that is grown, feathered or rounded to a grid; if that is meant, allow a `halo` "
        f"of {reach} px.",
        evidence={"reach": reach, "edge_fraction": round(peak, 3)},
    )
    return hint, replace(changes, changed=rest)


def _rim(mask: np.ndarray, *, inward: bool) -> np.ndarray:
    """The two rows of pixels just inside, or just outside, the mask's outline."""
    start = ~mask if inward else mask
    grown = start.copy()
    for _ in range(2):
        last = grown.copy()
        grown[1:] |= last[:-1]
        grown[:-1] |= last[1:]
        grown[:, 1:] |= last[:, :-1]
        grown[:, :-1] |= last[:, 1:]
    return grown & ~start


def _points(marked: np.ndarray) -> np.ndarray:
    places = np.flatnonzero(marked)
    if len(places) > _RIM_POINTS:
        places = np.random.default_rng(0).choice(places, _RIM_POINTS, replace=False)
    return np.array(np.divmod(places, marked.shape[1]))


def _likeliest_move(changed: np.ndarray, requested: np.ndarray) -> tuple[np.ndarray, int]:
    """The (dy, dx) at which the mask covers most of the change, and the size of the cells it was found on."""
    step = math.ceil(max(changed.shape) / _SEARCH_SIDE)
    changed, requested = changed[::step, ::step], requested[::step, ::step]
    shape = (2 * changed.shape[0], 2 * changed.shape[1])
    spectra = [np.fft.rfft2(image.astype(np.float32), shape) for image in (changed, requested)]
    overlap = np.fft.irfft2(spectra[0] * spectra[1].conj(), shape).round()
    moves = (np.argwhere(overlap == overlap.max()) + changed.shape) % shape - changed.shape
    return np.median(moves, axis=0).round().astype(int) * step, step


def _moved(mask: np.ndarray, dy: int, dx: int) -> np.ndarray:
    height, width = mask.shape
    moved = np.zeros_like(mask)
    if abs(dy) < height and abs(dx) < width:
        kept = mask[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)]
        moved[max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)] = kept
    return moved
