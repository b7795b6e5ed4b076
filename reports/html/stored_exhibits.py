"""A stored case's pictures. Whatever the store cannot give becomes a note."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ...evidence.records.cases import Attempt, Boundary, BoundaryResult, Case, File
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_mask, stored_path, stored_picture
from ...verifier.coverage.tables import TableName
from ...verifier.edit.comparison import compare_pictures
from ...verifier.edit.zones import Zones
from ...verifier.imaging.masks import Mask
from ...verifier.media import MAX_IMAGE_BYTES, Picture
from ...verifier.outcomes import Box, Code, VerificationError
from . import coverage_views
from .bundles import Bundles
from .edit_views import EditViews
from .layers import Framing, Layers
from .page_data import Exhibit, FrameView, View
from .places import framing_for, places_of


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """A picture is never worth a report; only a failure to write one gets through."""
    try:
        yield
    except MemoryError:
        notes.append("There was not enough memory to draw this picture.")
    except VerificationError as error:
        if error.code is Code.OUTPUT_ERROR:
            raise
        notes.append(error.message)


def size_of(file: File) -> tuple[int, int]:
    return (file.media.width, file.media.height) if file.media else (0, 0)


class StoredExhibits:
    """Holds one source and one candidate at a time. Equal comparisons are drawn once, across cases too."""

    def __init__(self, store: Store, bundles: Bundles, whole_pixels: int) -> None:
        self._store, self._bundles, self._whole_pixels = store, bundles, whole_pixels
        self._views: dict[object, View] = {}
        self._source: tuple[str | None, Framing, EditViews] | None = None
        self._mask: tuple[str | None, Mask] | None = None

    def of(self, case: Case, level: EvidenceLevel) -> list[list[Exhibit]]:
        if case.fixture.kind == "coverage":
            return [self._coverage(case, attempt, level) for attempt in case.attempts]
        framings = self._framings(case, level)
        return [
            [
                Exhibit(view=self._view(case, boundary, result, framings), places=places_of(result))
                for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False)
            ]
            for attempt in case.attempts
        ]

    def _framings(self, case: Case, level: EvidenceLevel) -> dict[str | None, Framing]:
        """By source. Every boundary shows the same places, so a fault is seen to be absent before its birth."""
        found: dict[str | None, tuple[File, list[tuple[bool, int, Box]]]] = {}
        for attempt in case.attempts:
            for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False):
                source = case.fixture.source_and_mask(boundary)[0]
                boxes = [origin.bbox for origin in attempt.origins if origin.bbox and origin.seen_at == boundary.name]
                boxes += [place.bbox for place in places_of(result) if place.failing or level == "full"]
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
                plain = result.edit.contract.model_copy(update={"max_local_change": None, "metrics": False})
                again = compare_pictures(views.source, candidate, drawn, plain, hints=False)
                view = views.measured(replace(again, result=result.edit), candidate)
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

    def _against(self, source: File, framing: Framing) -> EditViews | None:
        if self._source is None or self._source[:2] != (source.sha256, framing):
            picture = self._source[2].source if self._source and self._source[0] == source.sha256 else None
            self._source = None
            if picture := picture or self._picture(source):
                self._source = source.sha256, framing, EditViews(Layers(self._bundles, framing), picture)
        return self._source and self._source[2]

    def _picture(self, file: File) -> Picture | None:
        """None where the findings already say why there is none."""
        if file.sha256 is None or (file.error and file.media is None):
            return None
        if file.folder or (file.size or 0) > MAX_IMAGE_BYTES:
            raise VerificationError(Code.LIMIT_EXCEEDED, f"{file.name} is kept, but is no picture to show.")
        return stored_picture(self._store, file)

    def _coverage(self, case: Case, attempt: Attempt, level: EvidenceLevel) -> list[Exhibit]:
        results = [result.coverage for result in attempt.boundaries if result.coverage]
        numbers = coverage_views.telling_frames(results) if results else []
        notes: list[list[str]] = [[] for _ in attempt.boundaries]
        described: list[dict[int, FrameView]] = []
        for result, noted in zip(attempt.boundaries, notes, strict=True):
            described.append(coverage_views.worst_frames(result.coverage) if result.coverage else {})
            with noting(noted):
                if result.coverage:
                    lines = partial(self._table_lines, result)
                    described[-1] = coverage_views.describe_frames(result.coverage, numbers, lines)
        sources = [case.fixture.source_and_mask(boundary)[0] for boundary in case.fixture.boundaries]
        for result, source, frames, noted in zip(attempt.boundaries, sources, described, notes, strict=False):
            if result.coverage is None or level == "none":
                continue
            alike = [found for found, other in zip(described, sources, strict=False) if other.sha256 == source.sha256]
            size = result.coverage.width, result.coverage.height
            framings = coverage_views.frame_framings(alike, numbers, level, size, self._whole_pixels)
            with (
                noting(noted),
                stored_path(self._store, source) as reference,
                stored_path(self._store, result.artifact) as candidate,
            ):
                coverage_views.picture_frames(self._bundles, frames, framings, result.coverage, (reference, candidate))
        return [
            coverage_views.exhibit_of(frames, numbers, " ".join(noted) or None, places_of(result))
            for result, frames, noted in zip(attempt.boundaries, described, notes, strict=True)
        ]

    def _table_lines(self, result: BoundaryResult, table: TableName) -> Iterator[str]:
        with (
            self._store.local_file(result.outputs[table], f"the table of {table}") as path,
            path.open(encoding="utf-8", newline="") as file,
        ):
            yield from file
