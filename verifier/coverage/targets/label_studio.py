"""Label Studio's JSON and JSON-MIN exports. Places are percentages of the frame, and frames count from 1."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .brush import brush_outline
from .json_text import Entry, looks_like_json, parse_json
from .linking import link
from .outlines import Polygons
from .protocol import MAX_FRAME, UNKNOWN_TYPE, Declaration, Extent, Outline, TargetFile, original_stem, quoted, stem

_ITS_KEYS = re.compile(r'"(from_name|original_width|videorectangle|framesCount|\w+labels)"')
_PLACE: tuple[str, ...] = ("x", "y", "width", "height", "rotation")
_MISCOUNT = 2  # frames: a browser counts them from the duration, which may be the sound's
_LONGER_SOUND = 1.0  # seconds for which a browser may go on showing the last frame
_UNREAD = {"imageDataURL": "bitmasks", "vertices": "vectors"}


def recognizes(text: str) -> bool:
    return looks_like_json(text) and _ITS_KEYS.search(text) is not None and '"image_id"' not in text


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    document = parse_json(text, reading)
    tasks = _objects(document if isinstance(document, list) else [document])
    boxes, tracks, skipped = [], 0, 0
    for frame, task in _own_tasks(tasks, reading):
        for index, region in enumerate(_regions(task, reading), 1):
            where = f"task {quoted(task.get('id', frame))}, region {index}"
            if "sequence" in region:
                tracks += 1
                yield from _track(region, tracks, where, reading)
            elif unread := next((name for key, name in _UNREAD.items() if key in region), None):
                raise reading.error(where, f"{unread} are not read. Draw it with a brush, a polygon or a rectangle.")
            elif {"height", "radiusX", "points", "rle"} & region.keys():
                if "original_width" in region:
                    reading.require_size(region["original_width"], region.get("original_height"), where)
                extent, outline = _geometry(region, where, reading)
                boxes.append(Declaration(where, frame, "", extent, type=_label(region), outline=outline))
            else:
                skipped += 1
    if skipped:
        reading.notes.append(f"Results that enclose no area are not targets and were not checked: {skipped}.")
    yield from (box for track in link(boxes, reading.max_gap) for box in track)


def _objects(value: Any) -> list[Entry]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _own_tasks(tasks: list[Entry], reading: TargetFile) -> list[tuple[int, Entry]]:
    """The tasks that belong to the source, each with its frame."""
    if len(tasks) == 1 and not reading.frame_names:
        return [(1, tasks[0])]
    frames = reading.frames_by_stem()
    own = []
    for task in tasks:
        data = task["data"] if isinstance(task.get("data"), dict) else task
        names = [
            stem(value.rpartition("?d=")[2].partition("?")[0]) for value in data.values() if isinstance(value, str)
        ]
        names += [original_stem(f"{name}.file") for name in names]
        if frame := next((frames[name] for name in names if name in frames), None):
            own.append((frame, task))
    if not own:
        raise reading.error(
            None, f"holds {len(tasks)} tasks, and none has the source's file name. Export its own task alone."
        )
    return own


def _regions(task: Entry, reading: TargetFile) -> list[Entry]:
    """Every annotator's. A shape and its label may be two results with one id."""
    if "annotations" not in task and "predictions" not in task:  # JSON-MIN
        return [region for value in task.values() for region in _objects(value)]
    annotations = [one for one in _objects(task.get("annotations")) if not one.get("was_cancelled")]
    if not annotations and (annotations := _objects(task.get("predictions"))):
        reading.notes.append(f"Task {quoted(task.get('id'))} has no annotation, so its predictions were read.")
    regions: dict[tuple[int, str], Entry] = {}
    for number, annotation in enumerate(annotations):
        for index, result in enumerate(_objects(annotation.get("result"))):
            if isinstance(value := result.get("value"), dict):
                regions.setdefault((number, str(result.get("id", index))), {}).update(result | value)
    return list(regions.values())


def _label(region: Entry) -> str:
    lists = (value for key, value in region.items() if key.endswith("labels") and isinstance(value, list))
    return next((str(labels[0]) for labels in lists if labels), UNKNOWN_TYPE)


def _track(region: Entry, number: int, where: str, reading: TargetFile) -> Iterator[Declaration]:
    """A box glides from each enabled keyframe to the next, and stays where it is after the last."""
    count = reading.count_frames()
    sequence, keys = _objects(region["sequence"]), {}
    for key, frame in zip(sequence, _key_frames(region, sequence, where, reading), strict=True):
        if frame > count + _MISCOUNT:
            raise reading.error(
                where,
                f"its keyframe {quoted(key['frame'])} comes after the source's {count:,} frames. Check that the "
                "targets belong to this source.",
            )
        place = np.array([reading.number(key.get(name, 0), name, where) for name in _PLACE], float)
        keys[min(max(frame, 1), count)] = place, key.get("enabled", True)
    label = _label(region)
    name = f"{'target' if label == UNKNOWN_TYPE else label}-{number}"
    for first, stop in pairwise([*sorted(keys), count + 1]):
        place, enabled = keys[first]
        way = keys.get(stop, keys[first])[0] - place
        way[-1] = (way[-1] + 180) % 360 - 180  # it turns the shorter way
        for frame in range(first, stop if enabled else first + 1):
            between = dict(zip(_PLACE, (place + way * (frame - first) / (stop - first)).tolist(), strict=True))
            extent, outline = _geometry(between, where, reading)
            gone = extent[0] >= reading.width or extent[1] >= reading.height or min(extent[2:]) <= 0
            yield Declaration(
                where, frame, name, extent, label, interpolated=frame > first, absent=gone, outline=outline
            )
            if not enabled and first + 1 < stop:
                yield Declaration(where, first + 1, name, extent, label, absent=True)


def _key_frames(region: Entry, sequence: list[Entry], where: str, reading: TargetFile) -> list[int]:
    """Label Studio counts at a rate of its own, and a keyframe's `time` is its number divided by that rate."""
    numbers = [reading.whole(key.get("frame"), "frame", where) for key in sequence]
    count, last = reading.count_frames(), max(numbers, default=0)
    seconds = reading.number(sequence[numbers.index(last)].get("time") or 0, "time", where) if last else 0
    if seconds > 0 and len(times := [time for time in reading.times if time is not None]) == count > 1:
        middles = [(before + after) / 2 for before, after in pairwise(times)]
        starts = [(number - 1) * seconds / last for number in numbers]
        frames = [bisect_left(middles, at) + 1 if at <= times[-1] + _LONGER_SOUND else MAX_FRAME for at in starts]
        note = f"Label Studio counted {last / seconds:.4g} frames a second, so its keyframes were placed by their time."
    else:
        counted = reading.whole(region.get("framesCount") or count, "framesCount", where, least=1)
        scale = count / counted if abs(count - counted) > _MISCOUNT else 1
        frames = [round((number - 1) * scale) + 1 for number in numbers]
        note = f"Label Studio counted {counted:,} frames, at its own rate. They were spread over the {count:,} here."
    if frames != numbers and note not in reading.notes:
        reading.notes.append(note)
    return frames


def _geometry(region: Entry, where: str, reading: TargetFile) -> tuple[Extent, Outline | None]:
    def pixels(*keys: str) -> list[float]:
        sizes = (reading.width, reading.height) * 2
        return [reading.number(region.get(key), key, where) * size / 100 for key, size in zip(keys, sizes, strict=True)]

    degrees = reading.number(region.get("rotation") or 0, "rotation", where)
    if "rle" in region:
        outline = brush_outline(region["rle"], where, reading)
    elif "points" in region:
        points = region["points"] if isinstance(region["points"], list) else []
        flat = [value for point in points for value in (point if isinstance(point, list) else [point])]
        outline = Polygons.parse([flat], where, reading).scaled(reading.width / 100, reading.height / 100)
    elif "radiusX" in region:
        outline = Polygons.ellipse(*pixels("x", "y", "radiusX", "radiusY")).turned(degrees)
    else:
        left, top, width, height = pixels(*_PLACE[:4])
        (x1, x2), (y1, y2) = sorted((left, left + width)), sorted((top, top + height))
        if not degrees % 360:
            return (x1, y1, x2, y2), None
        outline = Polygons.rectangle((x1, y1, x2, y2)).turned(degrees, about=(left, top))
    return outline.extent, outline
