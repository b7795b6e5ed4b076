"""The view of a stored edit."""

from __future__ import annotations

from collections.abc import Sequence

from ....evidence.records.cases import Boundary, BoundaryResult, Case, File
from ....evidence.records.evidence_level import EvidenceLevel
from ....evidence.store.store import Store
from ....evidence.store.stored_media import stored_mask, stored_picture
from ....evidence.store.stored_pairs import stored_pair, stored_scores
from ....verifier.edit.comparison import pixels_behind
from ....verifier.edit.normalization import normalize_pair
from ....verifier.edit.zones import Zones, divide
from ....verifier.imaging.masks import Mask
from ....verifier.media import MAX_IMAGE_BYTES, Picture
from ....verifier.outcomes import Box, Code, VerificationError
from ..bundles import Bundles
from ..layers import Framing, Layers
from ..page_data import Exhibit, View
from ..places import boxes_of, framing_for, framing_like, places_of
from .edit_pictures import EditPictures
from .edit_reading import edit_reading
from .protocol import noting, size_of


class EditView:
    """Holds one source and one candidate at a time. Equal comparisons are drawn once, across cases too."""

    def __init__(self, store: Store, bundles: Bundles, whole_pixels: int) -> None:
        self._store, self._bundles, self._whole_pixels = store, bundles, whole_pixels
        self._views: dict[object, View] = {}
        self._source: tuple[str | None, Framing, EditPictures] | None = None
        self._mask: tuple[str | None, Mask] | None = None

    def exhibits(
        self, case: Case, level: EvidenceLevel, *, frames: Sequence[int] = (), like: Sequence[Exhibit] = ()
    ) -> list[list[Exhibit]]:
        framings = self._framings(case, level)
        if like:
            framings[case.fixture.source.sha256] = framing_like(like[0].view, level, self._whole_pixels)
        return [
            [
                Exhibit(view=self._view(case, boundary, result, framings), places=places_of(result))
                for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False)
            ]
            for attempt in case.attempts
        ]

    reading = staticmethod(edit_reading)

    def _framings(self, case: Case, level: EvidenceLevel) -> dict[str | None, Framing]:
        """By source. Every boundary shows the same places, so a fault is seen to be absent before its birth."""
        found: dict[str | None, tuple[File, list[tuple[bool, int, Box]]]] = {}
        for attempt in case.attempts:
            for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False):
                source = case.fixture.source_and_mask(boundary)[0]
                boxes = [origin.bbox for origin in attempt.origins if origin.bbox and origin.seen_at == boundary.name]
                boxes += boxes_of(result, level)
                ranked = ((attempt.disposition != "delivered", rank, box) for rank, box in enumerate(boxes))
                found.setdefault(source.sha256, (source, []))[1].extend(ranked)
        framings = {}
        for sha256, (source, ranked) in found.items():
            width, height = size_of(source)
            needless = level == "full" and width * height <= self._whole_pixels
            boxes = [] if needless else [box for *_, box in sorted(ranked)]
            framings[sha256] = framing_for(level, boxes, (width, height), self._whole_pixels)
        return framings

    def _view(
        self, case: Case, boundary: Boundary, result: BoundaryResult, framings: dict[str | None, Framing]
    ) -> View:
        source, mask = case.fixture.source_and_mask(boundary)
        # A file that is only kept, or has another size, shares no places with its source.
        placed = result.edit is not None or size_of(result.artifact) == size_of(source)
        framing = framings[source.sha256] if placed else Framing(framings[source.sha256].whole_pixels)
        contract = result.edit and result.edit.contract
        key = source.sha256, result.artifact.sha256, mask and mask.converted, contract, framing
        if key in self._views:
            return self._views[key]
        if result.edit is None and not (framing.whole_pixels or framing.boxes):
            return View()
        notes: list[str] = []
        views = candidate = drawn = view = None
        with noting(notes):
            views = self._against(source, framing)
        with noting(notes):
            candidate = self._picture(result.artifact)
        with noting(notes):
            if mask and mask.converted:
                if self._mask is None or self._mask[0] != mask.converted:
                    self._mask = mask.converted, stored_mask(self._store, mask)
                drawn = self._mask[1]
        with noting(notes):
            if views and candidate and drawn and result.edit:
                zones = divide(drawn, result.edit.contract)
                if result.transforms:
                    pair = stored_pair(self._store, result, views.source, candidate)
                else:  # nothing was made, or the run is from a release that did not keep it
                    pair = normalize_pair(views.source, candidate, zones, result.edit.contract)
                comparison = pixels_behind(result.edit, pair, drawn, zones, stored_scores(self._store, result))
                view = views.measured(comparison, candidate)
        note = " ".join(dict.fromkeys(notes)) or None
        if view is None and views:
            view = views.unmeasured(candidate, drawn and Zones(drawn.requested, ~drawn.requested), note)
        elif view is None:
            layers = Layers(self._bundles, framing)
            shown = candidate and layers.picture(candidate.pixels)
            view = View(candidate=shown, thumbnail=candidate and layers.thumbnail(candidate.pixels), note=note)
        if not notes:  # a note names its own file
            self._views[key] = view
        return view

    def _against(self, source: File, framing: Framing) -> EditPictures | None:
        if self._source is None or self._source[:2] != (source.sha256, framing):
            picture = self._source[2].source if self._source and self._source[0] == source.sha256 else None
            self._source = None
            if picture := picture or self._picture(source):
                self._source = source.sha256, framing, EditPictures(Layers(self._bundles, framing), picture)
        return self._source and self._source[2]

    def _picture(self, file: File) -> Picture | None:
        """None where the findings already say why there is none."""
        if file.sha256 is None or (file.error and file.media is None):
            return None
        if file.folder or (file.size or 0) > MAX_IMAGE_BYTES:
            raise VerificationError(Code.LIMIT_EXCEEDED, f"{file.name} is kept, but is no picture to show.")
        return stored_picture(self._store, file)
