"""Read back the targets that the measurements took for hidden, with whichever readers are installed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...oracles.ocr import is_installed
from ...outcomes import VerificationError
from ..contract import CoverageContract
from ..detectors.faces import Faces
from ..pairing import FramePair
from ..results import FrameMeasurement, TargetMeasurement, TargetState
from ..summary import labelled, listed
from ..targets import Target
from .faces import face_found_again
from .text import is_read_again, lines_left

_INTERVAL = 12  # frames for which a reading stands, since one costs as much as measuring that many
_ANOTHER_TREATMENT = 0.15  # of visible detail, from which it does not


class _Reading(NamedTuple):
    frame: int
    detail: float
    state: TargetState | None

    def stands_for(self, frame: int, detail: float) -> bool:
        change = detail - self.detail
        return frame - self.frame < _INTERVAL and (abs(change) if self.state else change) < _ANOTHER_TREATMENT


class Onlooker:
    def __init__(self, contract: CoverageContract) -> None:
        self._contract = contract
        self._last: dict[str, _Reading] = {}
        self._seen: dict[str, dict[str, None]] = {}
        self._untried: dict[str, None] = {}

    def revised(self, pair: FramePair, targets: Sequence[Target], frame: FrameMeasurement) -> FrameMeasurement:
        """Call it in the order of the frames."""
        measured = tuple(self._target(pair, *both) for both in zip(targets, frame.targets, strict=True))
        return frame if measured == frame.targets else frame.model_copy(update={"targets": measured})

    def notes(self) -> Iterator[str]:
        return (f"{how}: {listed([*names])}." for how, names in self._seen.items())

    def not_checked(self) -> list[str]:
        return [*self._untried]

    def _target(self, pair: FramePair, target: Target, measured: TargetMeasurement) -> TargetMeasurement:
        detail = measured.visible_detail
        if detail is None or not target.required or measured.state not in {"covered", "recoverable", "unsure"}:
            return measured
        last = self._last.get(target.id)
        if not (last and last.stands_for(pair.number, detail)):
            last = self._last[target.id] = _Reading(pair.number, detail, self._read(pair, target))
        if last.state is None:
            return measured
        if last.state == "unsure":
            return measured.model_copy(update={"state": "unsure"})
        return measured.model_copy(
            update={"state": "doubtful" if target.doubtful else "visible", "visible_detail": 1.0}
        )

    def _read(self, pair: FramePair, target: Target) -> TargetState | None:
        is_face, name = target.type.lower() == "face", labelled(target.id, target.type)
        for view in pair.views():
            lines = [] if is_face else lines_left(view, target)
            if lines and not is_installed():
                self._untried["whether OCR can read it, which needs the `ocr` extra"] = None
            elif any(is_read_again(*line) for line in lines):
                self._seen.setdefault("OCR read these again in the candidate", {})[name] = None
                return "visible"
            if self._faces and (state := face_found_again(self._faces, view, target)):
                self._seen.setdefault("The face detector found these again, features in place", {})[name] = None
                return state
        if is_face and not self._faces:
            self._untried["whether a detector finds the face again, which needs the face model"] = None
        return None

    @cached_property
    def _faces(self) -> Faces | None:
        try:
            return Faces(self._contract.face_model)
        except VerificationError:
            return None
