"""The pictures and maps of an edit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....verifier.edit.comparison import Comparison
from ....verifier.edit.zones import Zones
from ....verifier.imaging.shapes import window
from ....verifier.kept.things import Kept
from ....verifier.media import Picture
from ....verifier.media.strips import strips
from ..layers import Layers
from ..page_data import Histogram, KeptCrops, Layer, View

_OUTLINED_PIXELS = 16_000_000  # the mask is carried at every level, and at full size up to this
_SHOWN_THINGS, _KEPT_SIDE = 30, 320
_LARGEST_SCORE = 655  # in hundredths it fits 16 bits


class EditPictures:
    """Views against one source, which is encoded once."""

    def __init__(self, layers: Layers, source: Picture) -> None:
        self._layers, self.source = layers, source
        self._source_layer = layers.picture(source.pixels)

    def unmeasured(self, candidate: Picture | None, zones: Zones | None = None, note: str | None = None) -> View:
        return View(
            source=self._source_layer,
            candidate=candidate and self._beside_source(candidate),
            zones=zones and self._zones(zones),
            thumbnail=candidate and self._layers.thumbnail(candidate.pixels),
            note=note,
        )

    def measured(self, comparison: Comparison, stored: Picture) -> View:
        """`stored` is the candidate before any colour conversion or registration."""
        compared, comparison = comparison, comparison.enlarged()
        layers, source, candidate = self._layers, comparison.source, comparison.candidate
        reframed = stored.size != source.size
        before = self._source_layer if source is self.source else layers.picture(source.pixels)
        failing = comparison.failing()
        fails = bool(failing.any())
        # What an editor cut off is compared as if it held the source's pixels. It must not be shown so.
        lost = None if comparison.seen is None or comparison.seen.all() else ~comparison.seen
        return View(
            source=before,
            candidate=layers.picture(candidate.pixels, (source.pixels, before)),
            stored_source=None if reframed else self._stored(self.source, source),
            stored_candidate=None if reframed else self._stored(stored, candidate),
            zones=self._zones(comparison.zones),
            delta=layers.map(comparison.delta, source.size),
            failing=layers.map(failing, source.size) if fails else None,
            drift=self._drift(compared, source.size),
            histogram=_histogram(compared.delta, compared.zones),
            thumbnail=layers.thumbnail(candidate.pixels, failing if fails else None, lost),
            lost=None if lost is None else layers.map(lost, source.size),
            kept=self._kept(compared.result.kept, *(compared.delivered or (self.source, stored))),
        )

    def _kept(self, things: Sequence[Kept], source: Picture, candidate: Picture) -> list[KeptCrops]:
        """The harmed first. Where only crops may be shown, a thing must lie in one."""
        if not things:
            return []
        from ....verifier.imaging.alignment import stretched
        from ....verifier.imaging.filters import seen
        from ....verifier.kept.locating import crops

        before, after, shown = seen(source), seen(candidate), []
        parts = [box for box, _ in self._layers.framing.parts(*source.size)]
        for thing in sorted(things, key=lambda thing: -thing.status.severity)[:_SHOWN_THINGS]:
            matrix = np.array(thing.matrix) if thing.matrix else stretched(source.size, candidate.size)
            allowed = any(np.all(np.subtract(thing.bbox, box) * (1, 1, -1, -1) >= 0) for box in parts)
            pair = crops(before, after, thing.bbox, matrix, _KEPT_SIDE)[:2] if allowed else ()
            pictures = [self._layers.small(side) for side in pair]
            shown.append(KeptCrops(status=thing.status, text=thing.message, bbox=thing.bbox, pictures=pictures))
        return shown

    def _beside_source(self, picture: Picture) -> Layer:
        return self._layers.picture(picture.pixels, (self.source.pixels, self._source_layer))

    def _stored(self, stored: Picture, compared: Picture) -> Layer | None:
        if stored.inks is not None:
            return self._layers.picture(stored.inks, inks=True)
        if stored is compared:
            return None
        return self._source_layer if stored is self.source else self._beside_source(stored)

    def _zones(self, zones: Zones) -> Layer:
        bits = zones.protected.view(np.uint8) * np.uint8(8)
        bits |= zones.requested.view(np.uint8)
        if zones.halo is not None:
            bits |= zones.halo.view(np.uint8) * np.uint8(2)
        for region in zones.regions:
            bits[window(region.bbox)] |= region.inside.view(np.uint8) * np.uint8(4)
        return self._layers.with_whole(_OUTLINED_PIXELS).map(bits, (bits.shape[1], bits.shape[0]))

    def _drift(self, comparison: Comparison, size: tuple[int, int]) -> Layer | None:
        if comparison.change is None or not self._layers.framing.parts(*size):
            return None
        from ....verifier.change.planes import CELL
        from ....verifier.imaging.alignment.pyramid import sampled

        scores = comparison.change[0]
        if size != comparison.source.size:
            scores = sampled(scores, (-(-size[0] // CELL), -(-size[1] // CELL)))
        return self._layers.map(np.rint(np.clip(scores, 0, _LARGEST_SCORE) * 100).astype(np.uint16), size, cell=CELL)


def _histogram(delta: np.ndarray, zones: Zones) -> Histogram:
    counts = np.zeros((2, 256), np.int64)
    for rows in strips(delta.shape):
        changed = delta[rows] > 0
        for total, zone in zip(counts, (zones.protected, zones.requested), strict=True):
            values = delta[rows][changed & zone[rows]]
            total += np.bincount(values, minlength=256)
            total[0] += np.count_nonzero(zone[rows]) - values.size
    protected, requested = (np.trim_zeros(total, "b").tolist() for total in counts)
    return Histogram(protected=protected, requested=requested)
