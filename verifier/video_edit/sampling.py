"""Choose the frames on which the costly judges look at the edit: oracles, and the rule on blank fills."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import cv2
import numpy as np

from ..edit.oracle_calls import aligned_scene
from ..imaging.masks import Mask
from ..imaging.shapes import bounding_box, resized_box, window
from ..oracles import OracleInput, OracleResult, OracleSpec, run_oracle
from ..oracles.closeup import Closeup
from ..oracles.interior import detail_lacking
from ..outcomes import Box, Code, Status, VerificationError
from .framing import Shot, picture_of
from .residual import Residual
from .results import FrameSpan
from .tracks import OpenTrack, TrackLog

LONGEST = 24  # frames that one sample stands for
_SETTLING = 2  # frames; a codec carries some of the old look into the first of a new one
_SAME_LOOK = np.array([12, 4, 4, 4, 0.35])  # Y, Cr, Cb and saturation in levels, and the logarithm of fine contrast
_MOST_LACKING = 0.49  # a codec evens out detail: the tuning clips' own fills lack up to 0.3, and blurred ones 0.54


class Samples:
    """A new span begins where the requested area takes on another look, so a brief fault gets a sample of its own."""

    def __init__(self) -> None:
        self.spans: list[FrameSpan] = []
        self._look, self._longest = np.zeros(len(_SAME_LOOK)), LONGEST

    def begins_span(self, frame: Residual) -> bool:
        number, look = frame.number, _look(frame)
        span = self.spans[-1] if self.spans else None
        alike = bool((np.abs(look - self._look) <= _SAME_LOOK).all())
        if span and alike and span.last_frame == number - 1 and len(span.frames) < self._longest:
            self.spans[-1] = FrameSpan(first_frame=span.first_frame, last_frame=number)
            return False
        self.spans.append(FrameSpan(first_frame=number, last_frame=number))
        self._look, self._longest = look, LONGEST if alike or not span else _SETTLING
        return True


def _look(frame: Residual) -> np.ndarray:
    owed = frame.layout.owed_cells
    x, y, across, down = cv2.boundingRect(owed.view(np.uint8))
    if not across:
        return np.full(len(_SAME_LOOK), -99.0)
    near = window((x, y, x + across, y + down))
    colors, inside = frame.after[near], owed[near].view(np.uint8)
    luma = frame.shot.after.grid[0][2 * y : 2 * (y + down), 2 * x : 2 * (x + across)]
    fine = cv2.resize(cv2.absdiff(luma, cv2.blur(luma, (3, 3))), (across, down), interpolation=cv2.INTER_AREA)
    vivid = sum(cv2.mean(cv2.absdiff(colors, np.full_like(colors, 128)), inside)[1:3])
    return np.array([*cv2.mean(colors, inside)[:3], vivid, np.log(cv2.mean(fine, inside)[0] + 0.3)])


def scene_of(shot: Shot) -> Callable[..., OracleInput]:
    """An `OracleInput` that lacks only its `files`."""
    mask = shot.layout.mask
    source, candidate = aligned_scene(*shot.pictures(), mask)
    return partial(
        OracleInput,
        source=source,
        candidate=candidate,
        mask=mask if mask.stated else None,
        delivered=lambda: (picture_of(shot.pair.before.rgb()), picture_of(shot.pair.after.rgb())),
    )


class Oracles:
    def __init__(
        self, specs: Sequence[OracleSpec], files: Sequence[Mapping[str, bytes]], log: TrackLog, *, blends: bool
    ) -> None:
        self._blends = blends
        self._specs, self._files, self._log = specs, files, log
        self._worst: dict[int, OracleResult] = {}

    @property
    def results(self) -> tuple[OracleResult, ...]:
        return tuple(self._worst.values())

    def judge(self, shot: Shot) -> list[OpenTrack]:
        """Tracks of one frame, for the caller to stretch over the frames that it stands for."""
        scene, tracks = scene_of(shot) if self._specs or self._blends else None, []
        if scene and self._blends and (lacking := _lacking(scene())) > _MOST_LACKING:
            # A plain surface that was uncovered looks the same, so this only asks.
            message = (
                f"the fill may be soft: it lacks {lacking:.0%} of the detail that it had and its surroundings have"
            )
            box = bounding_box(shot.layout.zones.requested) or self._log.whole
            tracks.append(OpenTrack.over(shot.number, shot.number, Code.ORACLE_UNSURE, "review", message, box, lacking))
        for index, (spec, files) in enumerate(zip(self._specs, self._files, strict=True)):
            assert scene
            result = run_oracle(spec, scene(files=files))
            if result.status is Status.ERROR:
                raise VerificationError(result.findings[0].code, f"frame {shot.number:,}: {result.findings[0].message}")
            self._worst[index] = max(self._worst.get(index, result), result, key=lambda one: one.status.severity)
            box = self._box(result, shot.layout.mask)
            tracks += [
                OpenTrack.over(shot.number, shot.number, one.code, one.gate, one.message, box, 0)
                for one in result.findings
            ]
        return tracks

    def _box(self, result: OracleResult, mask: Mask) -> Box:
        found = result.boxes[0].bbox if result.boxes else bounding_box(mask.requested)
        return resized_box(found, self._log.source_size, self._log.size) if found else self._log.whole


def _lacking(given: OracleInput) -> float:
    return detail_lacking(Closeup.of(given, given.mask.requested)) if given.mask and given.mask.requested.any() else 0.0
