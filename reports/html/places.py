"""The places that findings point at, and the parts of a picture that a report carries for them."""

from __future__ import annotations

from collections.abc import Iterable

from ...evidence.records.cases import BoundaryResult
from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.imaging.boxes import shared_area
from ...verifier.imaging.shapes import padded
from ...verifier.measured import Place
from ...verifier.outcomes import Box, Status
from .layers import Framing
from .page_data import View

# Pictures up to these sizes are carried whole: a phone's photograph where there are few, else a 1080p frame.
FEW_WHOLE_PIXELS, MANY_WHOLE_PIXELS = 13_000_000, 2_200_000

_PICTURED_FRAMES = (4, 24)  # at least and at most
_PICTURED_PIXELS = 12_500_000  # six frames of 1080p
_MOST_BOXES = 12
_ALIGNMENT = 4  # the drift score's cell
_CROP_MARGIN, _CROP_SIDE = 24, 256  # the overlay's margin; a side that holds a logo or a face, and not a scene
_CROP_SHARE = 0.25  # of the frame: drift fails everywhere, and its crops must not add up to the picture
_DETAIL_MARGIN, _DETAIL_SIDE = 128, 768  # the true samples round a place in a picture that is otherwise a preview


def places_of(result: BoundaryResult) -> list[Place]:
    """Those that broke a rule come first, and of those the most severe."""
    places = [place for place in result.measured.places() if place.bbox] if result.measured else []
    for oracle in result.oracles:
        failing = oracle.status is not Status.PASS
        places += [Place(label=box.label, detail=oracle.name, bbox=box.bbox, failing=failing) for box in oracle.boxes]
    return sorted(places, key=lambda place: (not place.failing, -(place.severity or 0)))


def pictured_count(size: tuple[int, int]) -> int:
    """How many of a video's frames a report carries."""
    least, most = _PICTURED_FRAMES
    return min(max(_PICTURED_PIXELS // (size[0] * size[1]), least), most)


def boxes_of(result: BoundaryResult, level: EvidenceLevel) -> list[Box]:
    """What the level lets a report show round."""
    return [place.bbox for place in places_of(result) if place.bbox and (place.failing or level == "full")]


def framing_for(
    level: EvidenceLevel, places: Iterable[Box], size: tuple[int, int], whole_pixels: int, *, margin: int = _CROP_MARGIN
) -> Framing:
    """`places` are in order of importance."""
    if level == "none":
        return Framing(0)
    if level == "full":
        return Framing(whole_pixels, _boxes(places, size, _DETAIL_MARGIN, (_DETAIL_SIDE, _DETAIL_SIDE), 1))
    sides = min(_CROP_SIDE, size[0] // 2), min(_CROP_SIDE, size[1] // 2)
    return Framing(0, _boxes(places, size, margin, sides, _CROP_SHARE))


def framing_like(view: View, level: EvidenceLevel, whole_pixels: int) -> Framing:
    """The parts that another run's view carries, to show beside it."""
    boxes = tuple(patch.box for patch in view.candidate.patches if patch.step == 1) if view.candidate else ()
    return Framing(0) if level == "none" else Framing(whole_pixels if level == "full" else 0, boxes)


def _boxes(
    places: Iterable[Box], size: tuple[int, int], margin: int, sides: tuple[int, int], share: float
) -> tuple[Box, ...]:
    """A place too large for one box yields its middle, unless a smaller place inside it already stands for it."""

    def is_large(box: Box) -> bool:
        return box[2] - box[0] > sides[0] or box[3] - box[1] > sides[1]

    boxes: list[Box] = []
    room = share * size[0] * size[1]
    for place in sorted(places, key=is_large):
        if is_large(place) and any(shared_area(place, other) for other in boxes):
            continue
        if any(o[0] <= place[0] and o[1] <= place[1] and o[2] >= place[2] and o[3] >= place[3] for o in boxes):
            continue
        wide = padded(place, margin, size)
        (left, right), (top, bottom) = (
            _span(wide[axis], wide[axis + 2], (place[axis] + place[axis + 2]) // 2, sides[axis]) for axis in (0, 1)
        )
        area = (right - left) * (bottom - top)
        if right > left and bottom > top and area <= room and (left, top, right, bottom) not in boxes:
            boxes.append((left, top, right, bottom))
            room -= area
        if len(boxes) == _MOST_BOXES:
            break
    return tuple(boxes)


def _span(start: int, end: int, middle: int, longest: int) -> tuple[int, int]:
    start = max(start, min(middle - longest // 2, end - longest))
    start += -start % _ALIGNMENT if start + _ALIGNMENT <= middle else -(start % _ALIGNMENT)
    return start, min(end, start + longest)
