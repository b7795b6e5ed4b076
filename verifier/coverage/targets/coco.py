"""COCO JSON: boxes, polygons, and run-length masks whether compressed or not. COCO has images, not frames."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .json_text import Entry, looks_like_json, parse_json
from .outlines import Polygons, RunLengths, require_few_runs, turned_box
from .protocol import UNKNOWN_TYPE, Declaration, Extent, Outline, TargetFile, quoted, stem

_LONGEST_RUN_BITS = 40  # a run is shorter than the frame


def recognizes(text: str) -> bool:
    return looks_like_json(text)


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    document = parse_json(text, reading)
    if not isinstance(document, dict):
        raise reading.error(None, "is a bare list. COCO needs an object with `images` and `annotations`.")
    images: dict[str, Entry] = {}
    for image in _entries(document, "images", reading):
        if images.setdefault(_key(image.get("id")), image) is not image:
            raise reading.error(None, f"lists the image id {quoted(image.get('id'))} twice. Give each its own.")
    frames = _frames(images, reading)
    if isinstance(info := document.get("info"), dict) and info.get("contributor") == "Label Studio":
        reading.notes.append("Label Studio leaves brush masks out of COCO. If there are any, export it as JSON.")
    for key in frames:
        if "width" in images[key] and "height" in images[key]:
            reading.require_size(images[key]["width"], images[key]["height"], f"image {quoted(key)}")
    categories = _entries(document, "categories", reading) if document.get("categories") else []
    names = {_key(category.get("id")): category.get("name") for category in categories}
    for index, entry in enumerate(_entries(document, "annotations", reading), 1):
        where = f"annotation {index}" + (f" (id {quoted(entry['id'])})" if "id" in entry else "")
        image_id = _key(entry.get("image_id"))
        if image_id not in images:
            raise reading.error(where, f"`image_id` {quoted(image_id)} is not among `images`. Add that image.")
        if image_id in frames:
            extent, outline = _geometry(entry, where, reading)
            kind = str(names.get(_key(entry.get("category_id"))) or UNKNOWN_TYPE)
            yield Declaration(where, frames[image_id], _target_id(entry, index), extent, type=kind, outline=outline)


def _key(value: object) -> str:
    """An id as text. Tools that pass through a data frame write 7 as 7.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _entries(document: Entry, key: str, reading: TargetFile) -> list[Entry]:
    entries = document.get(key)
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise reading.error(None, f"has no `{key}`. COCO needs a list of objects there: export it again.")
    return entries


def _frames(images: dict[str, Entry], reading: TargetFile) -> dict[str, int]:
    """The frame of each image that belongs to the source. Numbers in names give an order, never a frame:
    some tools count them from 0 and some from 1."""
    if any("frame_number" in image for image in images.values()):
        return {
            key: reading.whole(image.get("frame_number"), "frame_number", f"image {quoted(key)}", least=1)
            for key, image in images.items()
        }
    if len({str(image.get("video_id")) for image in images.values()}) > 1:
        raise reading.error(None, "holds several videos. Export the source's images alone.")
    file_names = {key: image.get("file_name") for key, image in images.items()}
    if reading.frame_names and (named := reading.frames_by_name(file_names)):
        return named
    if reading.frame_count == 1 and len(images) > 1:
        return {_only_image(images, reading): 1}
    reading.listed_frames = len(images)
    if len(images) > 1:
        reading.notes.append(f"The {len(images)} COCO images are taken as frames, in the order of their file names.")

    def natural(key: str) -> list[str]:
        return [re.sub(r"\d+", lambda run: run[0].zfill(20), str(part)) for part in (file_names[key], key)]

    return {key: frame for frame, key in enumerate(sorted(images, key=natural), 1)}


def _only_image(images: dict[str, Entry], reading: TargetFile) -> str:
    """Which image of a data set a still source is."""
    named = [key for key, image in images.items() if stem(image.get("file_name")) in reading.frames_by_stem()]
    size = (reading.width, reading.height)
    sized = [key for key, image in images.items() if (image.get("width"), image.get("height")) == size]
    for keys, shared in ((named, "name"), (sized, "size")):
        if len(keys) == 1:
            chosen = quoted(images[keys[0]].get("file_name", keys[0]))
            reading.notes.append(f"Of {len(images)} COCO images, {chosen} is used: it alone has the source's {shared}.")
            return keys[0]
    raise reading.error(
        None, f"lists {len(images)} images, and no single one has the source's name or size. Export that one alone."
    )


def _attribute(entry: Entry, key: str) -> object:
    """Of those that CVAT adds."""
    attributes = entry.get("attributes")
    return attributes.get(key) if isinstance(attributes, dict) else None


def _target_id(entry: Entry, index: int) -> str:
    """A track's id where the export has one, so that its boxes are linked over frames."""
    for track in (entry.get("track_id"), _attribute(entry, "track_id")):
        if track not in (None, -1, ""):
            return f"track-{_key(track)}"
    return _key(entry.get("id", f"annotation-{index}"))


def _geometry(entry: Entry, where: str, reading: TargetFile) -> tuple[Extent, Outline | None]:
    segmentation = entry.get("segmentation")
    if not segmentation or segmentation == [[]]:
        box = entry.get("bbox")
        if not isinstance(box, list) or len(box) != 4:
            raise reading.error(where, "it needs a `bbox` of [left, top, width, height], or a `segmentation`.")
        left, top, width, height = (reading.number(value, "bbox", where) for value in box)
        degrees = reading.number(_attribute(entry, "rotation") or 0, "rotation", where)
        return turned_box((left, top, left + width, top + height), degrees)
    if isinstance(segmentation, list):
        rings = segmentation if all(isinstance(ring, list) for ring in segmentation) else [segmentation]
        outline = Polygons.parse(rings, where, reading)
    else:
        match segmentation:
            case {"size": [height, width], "counts": str() | list() as counts}:
                reading.require_size(width, height, where)
            case _:
                raise reading.error(
                    where, "`segmentation` is neither polygons nor `size` and `counts`. Export it again."
                )
        lengths = _decompress(counts, where, reading) if isinstance(counts, str) else counts
        outline = RunLengths.parse(lengths, (0, 0, reading.width, reading.height), where, reading, by_columns=True)
    return outline.extent, outline


def _decompress(text: str, where: str, reading: TargetFile) -> list[Any]:
    """COCO's text form: signed numbers in groups of five bits, low group first, each a character from `0` with
    32 added while more follow. From the fourth on, a number is the difference from the run two before."""
    lengths: list[int] = []
    value = shift = 0
    for character in text:
        group = ord(character) - ord("0")
        if not 0 <= group < 64 or shift > _LONGEST_RUN_BITS:
            break
        value |= (group & 31) << shift
        shift += 5
        if group < 32:
            signed = value - (1 << shift) if group & 16 else value
            lengths.append(signed + lengths[-2] if len(lengths) > 2 else signed)
            require_few_runs(len(lengths), where, reading)
            value = shift = 0
    else:
        if not shift:
            return lengths
    raise reading.error(where, "`counts` is not COCO's compressed run-length text. Export it again.")
