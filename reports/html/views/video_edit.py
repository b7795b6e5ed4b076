"""The view of a video edit: exact samples of its most telling frames, and a film of all of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ....evidence.analysis.wording import in_words
from ....evidence.records.cases import Attempt, BoundaryResult, Case
from ....evidence.records.evidence_level import EvidenceLevel
from ....evidence.store.stored_clips import stored_clips
from ....verifier.measured import Place
from ....verifier.outcomes import Status
from ....verifier.video_edit.inputs import VideoInputs
from ....verifier.video_edit.results import VideoEditResult
from ..bundles import Bundles
from ..layers import Framing, Layers
from ..page_data import Exhibit, FrameView, Ring, View
from ..places import framing_for, pictured_count, places_of
from .coverage_frames import exhibit_of, frame_framings_like, frame_pictures, telling_frames
from .protocol import CheckView, noting
from .video_edit_film import Filming
from .video_edit_reading import video_edit_reading

if TYPE_CHECKING:
    from ....verifier.video_edit.framing import Shot

_MOST_PICTURED = 8  # frames with exact samples; the film shows the others
_REQUESTED, _PROTECTED = 1, 8  # bits of a view's zones


class VideoEditView(CheckView):
    def exhibits(
        self, case: Case, level: EvidenceLevel, *, frames: Sequence[int] = (), like: Sequence[Exhibit] = ()
    ) -> list[list[Exhibit]]:
        matched = frame_framings_like(like, level, self._whole_pixels)
        return [self._exhibits(case, attempt, level, [*frames], matched) for attempt in case.attempts]

    reading = staticmethod(video_edit_reading)

    def _exhibits(
        self, case: Case, attempt: Attempt, level: EvidenceLevel, asked: list[int], matched: dict[int, Framing]
    ) -> list[Exhibit]:
        results = [result.video_edit for result in attempt.boundaries if result.video_edit]
        framings = matched or framings_of(results, asked or telling_frames(results), level, self._whole_pixels)
        exhibits = []
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False):
            pictures = ClipPictures(self._bundles, result, framings)
            telling = case.fixture.weighs(boundary) or result.status is not Status.PASS
            if result.video_edit and framings:
                with noting(pictures.notes), stored_clips(self._store, case.fixture, boundary, result) as inputs:
                    pictures.draw(inputs, filmed=level == "full" and telling and not (asked or matched))
            exhibits.append(pictures.exhibit())
        return exhibits


def framings_of(
    results: Sequence[VideoEditResult], numbers: Sequence[int], level: EvidenceLevel, whole: int
) -> dict[int, Framing]:
    """For the frames that get pictures. What failed at one boundary is shown at all of them."""
    if not results:
        return {}
    size, framings = (results[0].width, results[0].height), {}
    for number in numbers:
        boxes = [track.box_on(number) for found in results for track in found.tracks if number in track.frames]
        if (framing := framing_for(level, boxes, size, whole)).parts(*size):
            framings[number] = framing
    return dict(islice(framings.items(), min(pictured_count(size), _MOST_PICTURED)))


class ClipPictures:
    """Of one artifact."""

    def __init__(self, bundles: Bundles, result: BoundaryResult, framings: dict[int, Framing]) -> None:
        self._bundles, self._result, self._framings = bundles, result, framings
        found = result.video_edit
        numbers = (number for number in (*framings, *found.pictures()) if number <= found.frame_count) if found else ()
        self._frames = {number: _described(found, number) for number in numbers if found}
        self._film = None
        self.notes: list[str] = []

    def draw(self, inputs: VideoInputs, *, filmed: bool, progress: Callable[[int, int], None] | None = None) -> None:
        from ....verifier.video_edit.clip import read_shots

        found = self._result.video_edit
        assert found
        if not (filmed or self._framings):
            return
        filming = Filming(self._bundles, found) if filmed else None
        with (
            noting(self.notes),
            closing(read_shots(inputs, found.contract, None if filmed else self._framings)) as shots,
        ):
            for shot in shots:
                if shot.number in self._framings:
                    self._frames[shot.number] = self._frames[shot.number].model_copy(update={"view": self._view(shot)})
                if filming:
                    filming.add(shot)
                if progress:
                    progress(shot.number, found.frame_count)
            self._film = filming and filming.finish()

    def exhibit(self) -> Exhibit:
        exhibit = exhibit_of(self._frames, list(self._frames), " ".join(self.notes) or None, places_of(self._result))
        return exhibit.model_copy(update={"film": self._film, "places": []} if self._frames else {})

    def _view(self, shot: Shot) -> View:
        from ....verifier.edit.oracle_calls import aligned_scene

        layers, mask = Layers(self._bundles, self._framings[shot.number]), shot.layout.mask
        before, after = (picture.rgb8() for picture in aligned_scene(*shot.pictures(), mask))
        zones = np.where(mask.requested, _REQUESTED, _PROTECTED).astype(np.uint8) if mask.stated else None
        return frame_pictures(layers, before, after, zones)


def _described(found: VideoEditResult, number: int) -> FrameView:
    tracks = [track for track in found.tracks if number in track.frames]
    words = [in_words(track.code) for track in tracks]
    return FrameView(
        frame=number,
        seconds=(number - 1) / found.rate if found.rate else None,
        places=[
            Place(label=word, detail=track.named, bbox=track.box_on(number), failing=track.status is not Status.PASS)
            for word, track in zip(words, tracks, strict=True)
        ],
        rings=[
            Ring(bbox=track.box_on(number), ink="doubt" if track.status.severity < 2 else "failing", legend=word)
            for word, track in zip(words, tracks, strict=True)
        ],
    )
