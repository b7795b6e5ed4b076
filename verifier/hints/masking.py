"""Faults in how the mask was applied: not at all, inside out, in the wrong place, or too generously."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..imaging.shapes import bounding_box, padded, window
from ..outcomes import Hint
from .changes import Changes
from .pair import AskedPair
from .redraw import redrawn_places
from .wording import direction, hint, percent

_UNTOUCHED = 0.03  # of the requested area: what drift and a soft rim leave changed when no edit happened
_PLAIN_EDIT = 12  # levels: most pixels of an edit change by more, and most pixels under drift by less
_SEARCH_SIDE = 160  # cells along the longer side, for the first guess of an offset
_RIM = 2  # pixels on each side of an outline
_BAND_PIXELS = 1_500_000  # a larger neighbourhood is measured at every second or third pixel


def no_op(changes: Changes, *, edit_missing: bool, part_scores: Sequence[float]) -> Hint | None:
    """Unless a rule found the edit missing, even a small change inside a large mask is taken for the edit."""
    if not (requested := np.count_nonzero(changes.requested)):
        return None
    fraction = float(np.count_nonzero(changes.changed & changes.requested) / requested)
    most = _UNTOUCHED if edit_missing else 0 if changes.exact else _UNTOUCHED / 10
    if part_scores and not changes.exact:
        from ..change.parts import PLAINLY_SAME

        if max(part_scores) >= PLAINLY_SAME:
            return None
    elif fraction > most or changes.stirred:
        return None
    how = "is all but unchanged" if fraction else "is unchanged"
    how = how if changes.exact else "changed no more than the rest of the frame"
    message = f"The requested area {how}: the edit is not in this picture."
    return hint("no_op", message, requested_changed_fraction=round(fraction, 6))


def mask_inverted(pair: AskedPair, tolerance: int, *, edit_missing: bool) -> Hint | None:
    """Without `edit_missing` the change must be strong, since pasting the source back also alters only the outside."""
    inside, outside = (pair.delta[pair.every][z[pair.every]] for z in (pair.zones.requested, pair.zones.protected))
    if not (inside.size and outside.size):
        return None
    noise = int(np.searchsorted(np.bincount(inside).cumsum(), 0.75 * inside.size))
    limit = max(4 * noise, tolerance, 0 if edit_missing and not noise else _PLAIN_EDIT)
    edited, kept = (round(float((zone > limit).mean()), 4) for zone in (outside, inside))
    if noise > _PLAIN_EDIT or edited < (0.3 if edit_missing else 0.5):
        return None
    message = f"The requested area was kept and {percent(edited)} of the protected area was edited instead."
    return hint("mask_inverted", message, protected_changed_fraction=edited, requested_changed_fraction=kept)


def mask_offset(changes: Changes) -> tuple[Hint, Changes] | None:
    """Also returns the changes with the mask where the edit landed, so that the rest can be explained."""
    changed, requested = changes.changed, changes.requested
    step = math.ceil(max(changed.shape) / _SEARCH_SIDE)
    if not requested[::step, ::step].any() or np.count_nonzero(changed) < 0.3 * np.count_nonzero(requested):
        return None
    if not (changed & changes.protected).any():
        return None
    corner, inner, outer = _rims(requested)
    here = _cut(changed, corner, inner.shape)
    if here[inner].mean() > 0.9:
        return None
    move, _ = _best_move(changed[::step, ::step], requested[::step, ::step], np.zeros(2, int), _SEARCH_SIDE)
    move, fit = _best_move(changed, requested, move * step, 2 * step)
    if fit < max(0.3, here[inner].mean() - here[outer].mean() + 0.1):
        return None
    landed = _cut(requested, -move, requested.shape)
    vacated, gained = changed[requested & ~landed], changed[landed & changes.protected]
    too_near = not changes.exact and np.abs(move).max() < 2  # a coarse resampler moves an outline this far
    if too_near or not (vacated.size and gained.size) or vacated.mean() > 0.25 or gained.mean() < 0.4:
        return None
    dx, dy = (move * changes.stride).tolist()
    message = f"The edit has the mask's shape but lies {direction(dx, dy)} of it."
    found = hint("mask_offset", message, dx=dx, dy=dy, outline_match=round(fit, 2))
    return found, replace(changes, requested=landed, protected=changes.protected & ~landed)


def pasted_at_corner(changes: Changes) -> tuple[Hint, Changes] | None:
    """A place at least as large as the mask changed at the top left corner, and the mask's own place did not."""
    if not (changes.changed[: _RIM + 1].any() and changes.changed[:, : _RIM + 1].any()):
        return None
    wanted = bounding_box(changes.requested)
    patch = next((box for box in redrawn_places(changes) if max(box[:2]) <= _RIM * changes.stride), None)
    if not (wanted and patch):
        return None
    size, extent = np.array(patch[2:]) // changes.stride + 1, np.subtract(wanted[2:], wanted[:2])
    rest = changes.changed.copy()
    rest[: size[1], : size[0]] = False
    # A crop is usually centred on the mask, as far as the frame allows.
    home = np.clip(wanted[:2] - (size - 1 - extent) // 2, 0, changes.size - size + 1)
    if (size < 0.8 * extent).any() or rest[changes.requested].mean() > _UNTOUCHED or not home.any():
        return None
    dx, dy = (-home * changes.stride).tolist()
    message = f"The patch was pasted at the top left corner, about {direction(dx, dy)} of the mask."
    advice = "Paste the edited crop back at the position that it was cut from, not at (0, 0)."
    return hint("mask_offset", message, advice, dx=dx, dy=dy, corner=True), replace(changes, changed=rest)


def edge_band(changes: Changes, *, halo_counts: bool) -> tuple[Hint | None, Changes]:
    """Also returns the changes without the band."""
    changed = changes.changed
    if not ((box := bounding_box(changes.requested)) and (changed & ~changes.requested).any()):
        return None, changes
    corner, _, outer = _rims(changes.requested)
    if not _cut(changed, corner, outer.shape)[outer].any():
        return None, changes
    from ..imaging.filters import distance_to

    # Start close to the mask, where the band is measured at full resolution, and look further only if it goes on.
    for margin in (64, 256, max(changed.shape)):
        left, top, right, bottom = around = padded(box, margin, changes.size)
        step = math.ceil(math.sqrt((right - left) * (bottom - top) / _BAND_PIXELS))
        near = np.s_[top:bottom:step, left:right:step]
        # Rounded up, so that a halo of the reach holds the band.
        rings = (distance_to(changes.requested[near]).clip(max=2 * margin) + 0.999).astype(np.int32)
        hits, lengths = (np.bincount(r, minlength=rings.max() + 2)[1:] for r in (rings[changed[near]], rings.ravel()))
        shares = hits / np.maximum(lengths, 1)
        first, peak = int(shares[:3].argmax()), float(shares[:3].max())
        fading = first + int(np.argmax(shares[first:] < 0.15 * peak))
        if (2 * fading + 4) * step < margin:
            break
    # Thin leftovers belong to the band if they end soon; otherwise they are another change that touches it.
    reach = fading + int(np.argmax(shares[fading : 2 * fading + 5] <= (0 if changes.exact else 0.01)))
    endless = reach >= 0.8 * rings.max() and around == (0, 0, *changes.size)
    touches = peak < 0.4 and peak * lengths[0] < 4 * reach + 4
    faint = not changes.exact and (peak < 0.1 or peak * reach * changes.stride < 1.5 or reach < 2)
    if endless or touches or faint:
        return None, changes
    rest, beyond = changed.copy(), rings > reach + (step > 1 or not changes.exact) * 2
    rest[window(around)] &= beyond.repeat(step, 0).repeat(step, 1)[: bottom - top, : right - left]
    counts = halo_counts or (changed[near] & (rings <= reach) & changes.protected[near]).any()
    reach *= step * changes.stride
    message = f"Changes follow the edge of the mask and reach {reach} px beyond it."
    advice = "Look for a mask that is grown, feathered or rounded to a grid; if that is meant, allow a `halo` of "
    found = hint("edge_band", message, f"{advice}{reach} px.", reach=reach, edge_fraction=round(peak, 3))
    return found if counts else None, replace(changes, changed=rest)


def _rims(requested: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The top left corner of a window round the mask, and its pixels just inside and just outside the outline."""
    box = bounding_box(requested) or (0, 0, 0, 0)
    mask = np.pad(requested[window(box)], _RIM)
    edge = np.logical_or.reduce([mask ^ np.roll(mask, by, axis) for by in range(-_RIM, _RIM + 1) for axis in (0, 1)])
    return np.subtract(box[:2], _RIM), edge & mask, edge & ~mask


def _best_move(changed: np.ndarray, requested: np.ndarray, near: np.ndarray, reach: int) -> tuple[np.ndarray, float]:
    """The move at which most of the mask's outline is the outline of a change, and how much of it is."""
    import cv2

    corner, inner, outer = _rims(requested)
    field = _cut(changed, corner + near - reach, np.add(inner.shape, 2 * reach)).astype(np.float32)
    outline = (inner / inner.sum() - outer / outer.sum()).astype(np.float32)
    _, fit, _, at = cv2.minMaxLoc(cv2.matchTemplate(field, outline, cv2.TM_CCORR))
    return near - reach + at, fit


def _cut(marked: np.ndarray, corner: np.ndarray, shape: np.ndarray | tuple[int, ...]) -> np.ndarray:
    """A window that may reach past the frame, where nothing is marked."""
    (left, top), cut = corner, np.zeros(shape, bool)
    part = marked[max(top, 0) : max(top + len(cut), 0), max(left, 0) : max(left + cut.shape[1], 0)]
    cut[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return cut
