"""The frames of a coverage check that a report lets a person step through."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile, zip_longest

import numpy as np

from ....evidence.records.evidence_level import EvidenceLevel
from ....verifier.coverage.results import CoverageResult, FrameMeasurement, TargetMeasurement
from ....verifier.coverage.tables import TableName, box_of, read_targets
from ....verifier.imaging.delta import pixel_delta
from ....verifier.measured import Measured, Place
from ....verifier.media import ImageInput
from ....verifier.outcomes import Box
from ..bundles import Bundles
from ..layers import Framing, Layers
from ..page_data import Exhibit, FrameView, Ring, View
from ..places import framing_for, framing_like, pictured_count

TableLines = Callable[[TableName], Iterable[str]]
"""The lines of one of the check's CSV tables."""

_DESCRIBED_FRAMES = 240  # with their targets' boxes and measures: ten seconds of film
_BOXES_A_FRAME = 100
_LABELLED_TARGETS = 8  # more labels would hide the picture
_EDGES = ("x1", "y1", "x2", "y2")
_CROP_MARGIN = 8  # too little to show a bystander


def telling_frames(results: Sequence[Measured]) -> list[int]:
    """One list for all boundaries, which take turns."""
    turns = chain.from_iterable(zip_longest(*(result.pictures() for result in results)))
    return list(dict.fromkeys(number for number in turns if number))[:_DESCRIBED_FRAMES]


def worst_frames(result: CoverageResult) -> dict[int, FrameView]:
    """All that is known without the tables, and the only frames whose change outside the targets has a box."""
    return {frame.frame: _described(frame) for frame in result.worst_frames}


def describe_frames(result: CoverageResult, numbers: Iterable[int], lines: TableLines) -> dict[int, FrameView]:
    wanted = set(numbers)
    last = max(wanted)

    def rows(table: TableName) -> Iterator[tuple[int, dict[str, str]]]:
        for row in csv.DictReader(lines(table)):
            if (number := int(row["frame_number"])) > last:
                return
            if number in wanted:
                yield number, row

    targets: dict[int, list[TargetMeasurement]] = {number: [] for number in wanted}
    regions: dict[int, list[Box]] = {number: [] for number in wanted}
    for number, target in takewhile(lambda row: row[0] <= last, read_targets(lines("targets"))):
        if number in wanted:
            targets[number].append(target)
    for number, row in rows("regions"):
        if row["accepted"] == "true" and len(regions[number]) < _BOXES_A_FRAME:
            regions[number].append(box_of(row))
    frames = {}
    for number, row in rows("frames"):
        edges = (box.split(",") for box in row.get("suspect_boxes", "").split())
        suspects = [box_of(dict(zip(_EDGES, box, strict=True))) for box in edges]
        seconds = float(row["seconds"]) if row["seconds"] else None
        frames[number] = _frame_view(number, seconds, targets[number], regions[number], suspects, None)
    return frames | worst_frames(result)


def _described(frame: FrameMeasurement) -> FrameView:
    regions = [region.bbox for region in frame.regions if not region.rejected]
    return _frame_view(frame.frame, frame.seconds, frame.targets, regions, frame.suspect_boxes, frame.protected_bbox)


def _frame_view(
    number: int,
    seconds: float | None,
    targets: Sequence[TargetMeasurement],
    regions: Sequence[Box],
    suspects: Sequence[Box],
    outside: Box | None,
) -> FrameView:
    """`suspects` are where a target probably is that nothing declares, and `outside` is what else changed."""
    ranked = sorted(targets, key=lambda target: (target.state == "covered", not target.required, target.covered_ratio))
    places, rings = [], []
    for rank, target in enumerate(ranked[:_BOXES_A_FRAME]):
        bare, label = target.state != "covered", f"{target.id}: {target.state}"
        detail = "" if target.visible_detail is None else f", detail {target.visible_detail:.2g}"
        detail = f"{target.covered_ratio:.1%}{detail}"
        places.append(Place(label=label, detail=detail, bbox=target.bbox, failing=bare and target.required))
        ring = Ring(bbox=target.bbox, ink="good", legend="covered", label=label if rank < _LABELLED_TARGETS else None)
        ink, legend = ("failing", "exposed or unchecked") if target.required else ("strict", "not required")
        rings.append(ring.model_copy(update={"ink": ink, "legend": legend, "dashed": True}) if bare else ring)
    return FrameView(
        frame=number,
        seconds=seconds,
        places=places,
        rings=[
            *(Ring(bbox=box, ink="mask", legend="processed", gap=0) for box in regions),
            *(Ring(bbox=box, ink="doubt", legend="unchecked", dashed=True) for box in suspects),
            *reversed(rings),
            *([Ring(bbox=outside, ink="strict", legend="changed outside the targets")] if outside else []),
        ],
        exposed=[*(place.bbox for place in places if place.failing), *suspects, *filter(None, [outside])],
    )


def frame_framings(
    described: Sequence[dict[int, FrameView]],
    numbers: list[int],
    level: EvidenceLevel,
    size: tuple[int, int],
    whole: int,
) -> dict[int, Framing]:
    """For the frames that get pictures. A target exposed at one boundary is shown at all of them."""
    framings = {}
    for number in numbers:
        boxes = [box for frames in described if number in frames for box in frames[number].exposed]
        framing = framing_for(level, boxes, size, whole, margin=_CROP_MARGIN)
        if framing.parts(*size) and any(number in frames for frames in described):
            framings[number] = framing
    return dict(islice(framings.items(), pictured_count(size)))


def picture_frames(
    bundles: Bundles,
    frames: dict[int, FrameView],
    framings: dict[int, Framing],
    result: CoverageResult,
    media: tuple[ImageInput, ImageInput],
) -> None:
    """Give each framed frame its view."""
    from ....verifier.coverage.pairing import read_pairs

    wanted = framings.keys() & frames.keys()
    for number, before, after in read_pairs(*media, result.contract, wanted) if wanted else ():
        view = frame_pictures(Layers(bundles, framings[number]), before, after)
        frames[number] = frames[number].model_copy(update={"view": view})


def frame_pictures(layers: Layers, before: np.ndarray, after: np.ndarray, zones: np.ndarray | None = None) -> View:
    source = layers.picture(before)
    size = source.width, source.height
    return View(
        source=source,
        candidate=layers.picture(after, (before, source)),
        zones=None if zones is None else layers.map(zones, size),
        delta=layers.map(pixel_delta(before, after), size),
        thumbnail=layers.thumbnail(after),
    )


def exhibit_of(frames: dict[int, FrameView], numbers: list[int], note: str | None, places: list[Place]) -> Exhibit:
    """Its thumbnail is of the most telling frame that has one."""
    first = next((view for number in numbers if number in frames and (view := frames[number].view)), View())
    view = View(thumbnail=first.thumbnail, note=note)
    return Exhibit(view=view, places=places, frames=[frames[number] for number in sorted(frames)])


def frame_framings_like(like: Sequence[Exhibit], level: EvidenceLevel, whole_pixels: int) -> dict[int, Framing]:
    """By frame: what another run's exhibits show of it. The first exhibit that has a frame decides."""
    return {
        one.frame: framing_like(one.view, level, whole_pixels)
        for exhibit in reversed(like)
        for one in exhibit.frames
        if one.view
    }
