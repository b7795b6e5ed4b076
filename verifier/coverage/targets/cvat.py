"""CVAT XML 1.1, for video and for images. `frame` counts the original video's frames from 0, whatever the step."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ...outcomes import Code
from .linking import link
from .outlines import MAX_POLYGON_POINTS, Polygons, RunLengths, require_few_runs, turned_box
from .protocol import UNKNOWN_TYPE, Declaration, Extent, Outline, TargetFile

_AREAS = {"box", "polygon", "ellipse", "mask"}
_META = {"start_frame", "stop_frame", "frame_filter", "width", "height", "mode"}
_MAX_DEPTH = 20  # CVAT nests seven deep
_MAX_TAGS = 3_000_000  # CVAT's own tags average over 30 bytes, so no export within the size limit has as many
_CHUNK = 2**16


@dataclass
class _Element:
    path: tuple[str, ...]
    attributes: dict[str, str]
    where: str
    text: str = ""


def recognizes(text: str) -> bool:
    return text[:1000].lstrip().startswith("<")


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    meta: dict[str, _Element] = {}
    latest: dict[str, Declaration] = {}
    skipped: Counter[str] = Counter()
    parent = _Element((), {}, "")
    images: dict[str, tuple[_Element, list[Declaration]]] = {}
    for element in _elements(text, reading):
        match element.path:
            case [root] if root != "annotations":
                raise reading.error(element.where, "this XML is not CVAT's. Export it as `CVAT for video 1.1`.")
            case [_, "meta", "project", "tasks", "task"] if meta:
                raise reading.error(element.where, "it holds several tasks. Export the source's own task.")
            case [_, "meta", *_, "task" | "job" | "original_size", key] if key in _META:
                meta[key] = element
            case [_, "track" | "image" as kind]:
                parent = element
                if kind == "image":
                    images[str(len(images))] = element, []
            case [_, "image", shape] if shape in _AREAS:
                images[str(len(images) - 1)][1].append(_declaration(element, parent, reading))
            case [_, "track", shape] if shape in _AREAS:
                declaration = _declaration(element, parent, reading)
                if declaration.frame >= latest.get(declaration.id, declaration).frame:
                    latest[declaration.id] = declaration
                yield declaration
            case [_, "track" | "image", shape] if element.attributes.get("outside") != "1":
                skipped[shape[:40]] += 1
    if skipped:
        named = ", ".join(f"{count} {shape}" for shape, count in skipped.most_common(10))
        reading.notes.append(f"Shapes that enclose no area are not targets and were not checked: {named}.")
    of_files = meta.pop("mode", parent).text.strip() == "annotation"
    if latest and of_files and sorted(reading.frame_names) != list(reading.frame_names):
        raise reading.error(
            None,
            "names no files, and CVAT may have sorted the folder's another way: f10 before f9. Export it as "
            "`CVAT for images 1.1`.",
        )
    named = reading.frames_by_name({key: image.attributes.get("name") for key, (image, _) in images.items()})
    yield from _on_images(images, named, reading)
    if not named:
        yield from _apply_meta(meta, latest, reading)


def _on_images(
    images: dict[str, tuple[_Element, list[Declaration]]], named: dict[str, int], reading: TargetFile
) -> Iterator[Declaration]:
    """The format for images has no tracks, and lists only the frames that the task's step kept."""
    frames = named or {
        key: reading.whole(image.attributes.get("id"), "id", image.where) + 1 for key, (image, _) in images.items()
    }
    if images and reading.frame_names and not named:
        reading.notes.append("No image has the name of a file in the folder, so they were matched by position.")
    loose = []
    for key, frame in frames.items():
        image, shapes = images[key]
        reading.require_size(image.attributes.get("width"), image.attributes.get("height"), image.where)
        loose += [replace(shape, frame=frame) for shape in shapes]
    step = min((after - before for before, after in pairwise(sorted(set(frames.values())))), default=1)
    return (item for track in link(loose, step - 1, sampled=step > 1) for item in track)


def _apply_meta(
    meta: dict[str, _Element], latest: dict[str, Declaration], reading: TargetFile
) -> Iterator[Declaration]:
    """Check the size, say which frames were annotated, and carry tracks that never end to the last of them."""
    found = {key: item for key, item in meta.items() if item.text.strip()}
    numbers = {
        key: reading.whole(item.text.strip().removeprefix("step").lstrip(" ="), key, item.where)
        for key, item in found.items()
    }
    if "width" in numbers and "height" in numbers:
        reading.require_size(numbers["width"], numbers["height"], found["width"].where)
    if "stop_frame" not in numbers:
        return
    first, last, step = numbers.get("start_frame", 0) + 1, numbers["stop_frame"] + 1, numbers.get("frame_filter") or 1
    if first > 1 or step > 1 or last < (reading.frame_count or 0):
        stepped = f", one in every {step}" if step > 1 else ""
        reading.notes.append(
            f"CVAT annotated frames {first} to {last}{stepped}. Outside that range there is no target."
        )
    for declaration in latest.values():
        if not declaration.absent and declaration.frame + step <= last:
            yield replace(declaration, frame=last + 1, absent=True)


def _declaration(element: _Element, parent: _Element, reading: TargetFile) -> Declaration:
    own = element.attributes
    if parent.path[-1] == "track":
        frame = reading.whole(own.get("frame"), "frame", element.where)
        name, label = parent.attributes.get("id"), parent.attributes.get("label")
        if not name:
            raise reading.error(parent.where, "the track has no `id`. Export it again.")
    else:
        frame = reading.whole(parent.attributes.get("id"), "id", parent.where)
        name, label = "", own.get("label")
    extent, outline = _geometry(element, reading)
    return Declaration(
        element.where,
        frame + 1,
        name,
        extent,
        type=label or UNKNOWN_TYPE,
        interpolated=own.get("keyframe") == "0",
        absent=own.get("outside") == "1",
        outline=outline,
    )


def _geometry(element: _Element, reading: TargetFile) -> tuple[Extent, Outline | None]:
    own, where = element.attributes, element.where
    degrees = reading.number(own.get("rotation", 0), "rotation", where)
    match element.path[-1]:
        case "box":
            left, top, right, bottom = _numbers(element, ("xtl", "ytl", "xbr", "ybr"), reading)
            return turned_box((left, top, right, bottom), degrees)
        case "ellipse":
            outline = Polygons.ellipse(*_numbers(element, ("cx", "cy", "rx", "ry"), reading)).turned(degrees)
        case "polygon":
            points = re.split("[,;]", own.get("points", ""), maxsplit=2 * MAX_POLYGON_POINTS)
            outline = Polygons.parse([list(points)], where, reading)
        case _:
            left, top, width, height = map(int, _numbers(element, ("left", "top", "width", "height"), reading))
            if width < 1 or height < 1:
                raise reading.error(where, "the mask has no width or height. Export it again.")
            require_few_runs(own.get("rle", "").count(","), where, reading)
            cells = (cell.strip() for cell in own.get("rle", "").split(","))
            counts: list[object] = [int(cell) if re.fullmatch(r"\d{1,13}", cell) else None for cell in cells]
            outline = RunLengths.parse(
                counts, (left, top, left + width, top + height), where, reading, by_columns=False
            )
    return outline.extent, outline


def _numbers(element: _Element, keys: tuple[str, ...], reading: TargetFile) -> list[float]:
    return [reading.number(element.attributes.get(key), key, element.where) for key in keys]


def _elements(text: str, reading: TargetFile) -> Iterator[_Element]:
    """Each element as it opens, with its line. No tree is built, and only the text of `_META` is kept."""
    from xml.sax import SAXParseException
    from xml.sax.handler import ContentHandler

    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import create_parser

    if text.count("<") > _MAX_TAGS:
        raise reading.error(None, f"holds over {_MAX_TAGS:,} tags. Check the file.", Code.LIMIT_EXCEEDED)
    parser = create_parser(forbid_dtd=True)
    opened: list[_Element] = []
    ready: list[_Element] = []

    class Handler(ContentHandler):
        def startElement(self, name: str, attrs: Any) -> None:
            where = f"line {parser.getLineNumber()}"
            if len(opened) >= _MAX_DEPTH:
                raise reading.error(where, "too deeply nested for a CVAT file. Check the file.", Code.LIMIT_EXCEEDED)
            opened.append(_Element((*opened[-1].path, name) if opened else (name,), dict(attrs.items()), where))
            ready.append(opened[-1])

        def characters(self, content: str) -> None:
            if opened[-1].path[-1] in _META and len(opened[-1].text) < 100:
                opened[-1].text += content

        def endElement(self, name: str) -> None:
            opened.pop()

    parser.setContentHandler(Handler())
    try:
        for start in range(0, len(text), _CHUNK):
            parser.feed(text[start : start + _CHUNK])
            yield from ready
            ready.clear()
        parser.close()
        yield from ready
    except SAXParseException as error:
        raise reading.error(
            f"line {error.getLineNumber()}", f"not valid XML ({error.getMessage()}). Export it again."
        ) from None
    except DefusedXmlException:
        raise reading.error(None, "declares a DOCTYPE or entities, which CVAT never writes. Remove them.") from None
