"""The view of a stored coverage check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ....evidence.records.cases import Attempt, BoundaryResult, Case
from ....evidence.records.evidence_level import EvidenceLevel
from ....evidence.store.store import Store
from ....evidence.store.stored_media import stored_path
from ....verifier.coverage.tables import TableName
from ..bundles import Bundles
from ..layers import Framing
from ..page_data import Exhibit, FrameView
from ..places import places_of
from . import coverage_frames
from .coverage_reading import coverage_reading
from .protocol import noting


class CoverageView:
    def __init__(self, store: Store, bundles: Bundles, whole_pixels: int) -> None:
        self._store, self._bundles, self._whole_pixels = store, bundles, whole_pixels

    def exhibits(
        self, case: Case, level: EvidenceLevel, *, frames: Sequence[int] = (), like: Sequence[Exhibit] = ()
    ) -> list[list[Exhibit]]:
        matched = coverage_frames.frame_framings_like(like, level, self._whole_pixels)
        return [self._exhibits(case, attempt, level, [*frames, *matched], matched) for attempt in case.attempts]

    reading = staticmethod(coverage_reading)

    def _exhibits(
        self, case: Case, attempt: Attempt, level: EvidenceLevel, numbers: list[int], matched: dict[int, Framing]
    ) -> list[Exhibit]:
        results = [result.coverage for result in attempt.boundaries if result.coverage]
        numbers = numbers or coverage_frames.telling_frames(results)
        notes: list[list[str]] = [[] for _ in attempt.boundaries]
        described: list[dict[int, FrameView]] = []
        for result, noted in zip(attempt.boundaries, notes, strict=True):
            described.append(coverage_frames.worst_frames(result.coverage) if result.coverage else {})
            with noting(noted):
                if result.coverage:
                    lines = partial(self._table_lines, result)
                    described[-1] = coverage_frames.describe_frames(result.coverage, numbers, lines)
        sources = [case.fixture.source_and_mask(boundary)[0] for boundary in case.fixture.boundaries]
        for result, source, frames, noted in zip(attempt.boundaries, sources, described, notes, strict=False):
            if result.coverage is None or level == "none":
                continue
            alike = [found for found, other in zip(described, sources, strict=False) if other.sha256 == source.sha256]
            size = result.coverage.width, result.coverage.height
            framings = matched or coverage_frames.frame_framings(alike, numbers, level, size, self._whole_pixels)
            with (
                noting(noted),
                stored_path(self._store, source) as before,
                stored_path(self._store, result.artifact) as candidate,
            ):
                coverage_frames.picture_frames(self._bundles, frames, framings, result.coverage, (before, candidate))
        return [
            coverage_frames.exhibit_of(frames, numbers, " ".join(noted) or None, places_of(result))
            for result, frames, noted in zip(attempt.boundaries, described, notes, strict=True)
        ]

    def _table_lines(self, result: BoundaryResult, table: TableName) -> Iterator[str]:
        with (
            self._store.local_file(result.outputs[table], f"the table of {table}") as path,
            path.open(encoding="utf-8", newline="") as file,
        ):
            yield from file
