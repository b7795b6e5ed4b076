"""Tell a thing's shadow or reflection from another change. Only pixels are read: a small model says yes to both."""

from __future__ import annotations

import numpy as np

from ..imaging.filters import blur, correlation, distance_to, luma, resized
from ..imaging.shapes import window
from .sites import Site

_NEAR = 0.5  # of the thing's longer side
_ALIKE = 0.7  # correlation
_MOST_TINT = 0.15  # between channels, in log light: a shadow under a blue sky is bluer
_DEEPEST = 1.2  # in log light; what is darker still is rather a dark thing
_EDGE = 4  # pixels
_PLAIN = 0.02  # the spread of fine detail, in log light, on a surface without texture


def consequence(site: Site, cause: Site, before: np.ndarray, after: np.ndarray) -> str | None:
    """`shadow` or `reflection`, if `site` is one that came or went with what changed at `cause`."""
    side = max(cause.box[2] - cause.box[0], cause.box[3] - cause.box[1])
    if distance_to(cause.pixels)[site.pixels].min() > _NEAR * side or site.pixels.sum() > 1.5 * cause.pixels.sum():
        return None
    if _is_reflection(site, cause, before, after):
        return "reflection"
    return "shadow" if site.center[1] >= cause.center[1] and is_shadow(site, before, after) else None


def is_shadow(site: Site, before: np.ndarray, after: np.ndarray) -> bool:
    """The same surface under more or less light: one sign throughout, no new colour, and the same detail."""
    inside, crops = site.pixels[window(site.box)], (each[window(site.box)] for each in (before, after))
    old, new = (np.log(crop.astype(np.float32) + 8) for crop in crops)
    gain = (new - old)[inside]
    light = (new - old).mean(axis=2) * np.sign(gain.mean())
    low, high = np.percentile(light[inside], [5, 95])
    if low < -0.03 or not 0 < high < _DEEPEST or np.percentile(np.ptp(gain, axis=1), 90) > _MOST_TINT:
        return False
    core = inside & (light > high / 2)
    core &= distance_to(~core) > _EDGE  # a shadow's own outline is no detail of the surface
    first, second = ((gray - blur(gray, _EDGE / 2))[core] for gray in (luma(old), luma(new)))
    return bool(core.any()) and (max(first.std(), second.std()) < _PLAIN or correlation(first, second) > _ALIKE)


def _is_reflection(site: Site, cause: Site, before: np.ndarray, after: np.ndarray) -> bool:
    """Straight below, as wide, and the same change upside down."""
    slack = (cause.box[2] - cause.box[0]) / 5
    if site.box[1] < cause.box[3] - slack or max(abs(site.box[edge] - cause.box[edge]) for edge in (0, 2)) > slack:
        return False
    thing, image = (
        resized(after[window(box)].astype(np.float32) - before[window(box)], (16, 16)) for box in (cause.box, site.box)
    )
    return correlation(thing[::-1].ravel(), image.ravel()) > _ALIKE and np.abs(image).mean() <= np.abs(thing).mean()
