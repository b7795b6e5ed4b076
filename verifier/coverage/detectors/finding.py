"""Run detectors over the source, and turn what they see into targets."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...imaging.boxes import grown, shared_area
from ...inputs.plugins import described, load_class
from ...inputs.tables import as_cell
from ...outcomes import Code, VerificationError
from ..contract import CoverageContract
from ..pairing import Clock, decoded_ahead
from ..results import FoundCount
from ..sources import Source
from ..targets import TargetSet
from ..targets.linking import link
from ..targets.protocol import MAX_DECLARATIONS, Declaration, TargetFile
from ..transparency import shown
from .protocol import Detection, Detector

BUILT_IN = ("faces", "text")
_LASTING = 3  # frames on which a track must be sure; a false detection seldom survives the next frame's noise
_SURE_SHARE = 0.25  # and the share of its frames, since a lasting false one gets lucky now and then
_HEADER = "frame_number,target_id,x1,y1,x2,y2,target_type,required,source,doubtful\r\n"


@dataclass(frozen=True)
class FoundTargets:
    targets: TargetSet
    counts: tuple[FoundCount, ...]

    def csv_chunks(self) -> Iterator[bytes]:
        """In the format that `--targets` reads."""
        yield _HEADER.encode()
        for number in range(1, self.targets.last_frame + 1):
            text = io.StringIO()
            for one in self.targets.on_frame(number):
                made_by = "interpolated" if one.interpolated else "detector"
                cells = number, one.id, *one.box, one.type, True, made_by, one.doubtful
                csv.writer(text).writerow(map(as_cell, cells))
            yield text.getvalue().encode()


def find_targets(source: Source, contract: CoverageContract) -> FoundTargets:
    reading = TargetFile(f"what was found in {source.name}", *source.info.size, None, max_gap=contract.max_gap)
    declarations, counts, names = [], [], set()
    detectors = {name: _load(name, contract) for name in dict.fromkeys(contract.find)}
    for name, detector in detectors.items():
        sightings, scores, frames = _sightings(name, detector, source, reading)
        kept, earlier = [], len(declarations)
        for track in link(sightings, contract.max_gap):
            best = sorted((scores[item.where] for item in track), reverse=True)
            if best[0] >= detector.least_score:
                needed = max(min(_LASTING, frames), _SURE_SHARE * len(track))
                sure = sum(score >= detector.sure_score for score in best) >= needed
                id = track[0].id if track[0].id not in names else f"{track[0].id}-{len(counts) + 1}"
                names.add(id)
                kept.append(sure)
                declarations += [
                    replace(item, id=id, doubtful=not sure or scores[item.where] < detector.least_score)
                    for item in track
                ]
        seen_on = len({item.frame for item in declarations[earlier:]})
        counts.append(
            FoundCount(
                detector=name, type=detector.type, tracks=len(kept), doubtful_tracks=kept.count(False), frames=seen_on
            )
        )
    return FoundTargets(TargetSet(declarations, reading, clips=True, may_be_empty=True), tuple(counts))


def _sightings(
    name: str, detector: Detector, source: Source, reading: TargetFile
) -> tuple[list[Declaration], dict[str, float], int]:
    """Every box, each one's score by its `where`, and the number of frames."""
    sightings, scores, clock, number = [], {}, Clock(), 0
    size = source.info.size
    with closing(decoded_ahead(source)) as decoded, _blaming(name, "it failed"):
        frames = clock.watch(decoded)
        for number, found in enumerate(detector.scan(map(shown, frames)), 1):
            for index, detection in enumerate(found, 1):
                (box, score), kind = _checked(detection), getattr(detection, "type", detector.type)
                if shared_area(box, (0, 0, *size)):
                    scores[where := f"frame {number}, box {index}"] = score
                    sightings.append(Declaration(where, number, "", grown(box, 0, size), kind))
            if len(sightings) > MAX_DECLARATIONS:
                raise reading.too_many()
        if next(frames, None) or number != clock.count:
            raise ValueError("`scan` must answer once for every frame")
    return sightings, scores, number


def _checked(detection: Detection) -> tuple[list[float], float]:
    box, score = [float(edge) for edge in detection.box], float(detection.score)
    if len(box) != 4 or not all(map(math.isfinite, box)) or box[2] <= box[0] or box[3] <= box[1] or not 0 <= score <= 1:
        raise ValueError(f"{box} with a score of {score} is not left, top, right and bottom with a score from 0 to 1")
    return box, score


def _load(name: str, contract: CoverageContract) -> Detector:
    if name == "faces":
        from .faces import Faces

        return Faces(contract.face_model)
    if name == "text" and contract.match:
        from .matches import Matches

        return Matches(contract.match)
    if name == "text":
        from .text import TextLines

        return TextLines()
    kind: Any = load_class(name, Detector, BUILT_IN, partial(_error, name))
    with _blaming(name, "it cannot be made"):
        return kind()


@contextmanager
def _blaming(name: str, problem: str) -> Iterator[None]:
    try:
        yield
    except VerificationError:
        raise
    except (Exception, SystemExit) as error:
        raise _error(name, f"{problem} ({described(error)}). Call it from Python to see the traceback.") from None


def _error(name: str, problem: str) -> VerificationError:
    return VerificationError(Code.DETECTOR_ERROR, f"detector `{name}`: {problem}")
