"""What `keep` names, and what is reported about each thing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ..imaging.masks import convert_mask
from ..imaging.shapes import Polygon, WrittenBox, fill_shapes
from ..inputs.files import read_file
from ..media import MAX_IMAGE_BYTES, load_picture
from ..media.loading import Encoded, finish_loading
from ..outcomes import Box, Code, Record, Settings, Status, VerificationError

_MOST_THINGS = 50
_LEAST_AREA = 16  # pixels; a smaller patch of a mask is a speck
_reader: ContextVar[Callable[[str], bytes] | None] = ContextVar("reader", default=None)


class KeptObject(Settings):
    """A box round an object, or its outline. A mask file becomes one outline for each of its parts."""

    box: WrittenBox | None = None
    polygon: Polygon | None = None
    holes: tuple[Polygon, ...] = ()
    drawn_on: tuple[int, int] | None = Field(default=None, description="The size that the source must have.")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.box is None) == (self.polygon is None):
            raise ValueError("a kept object needs either a `box` or a `polygon`")
        return self

    def pixels(self, size: tuple[int, int]) -> np.ndarray:
        if self.drawn_on and self.drawn_on != size:
            sizes = "the mask to keep is {}x{} but the source is {}x{}".format(*self.drawn_on, *size)
            raise VerificationError(Code.MASK_MISMATCH, f"{sizes}. Export it at the source's size.")
        how: dict[str, Any] = {"size": size, "name": "the object to keep", "code": Code.MASK_MISMATCH}
        outer = fill_shapes([self.box] if self.box else [], [self.polygon] if self.polygon else [], **how)
        if not (inside := outer & ~fill_shapes([], self.holes, **how)).any():
            raise VerificationError(Code.MASK_MISMATCH, "the object to keep holds no pixel. Give corners in pixels.")
        return inside


@contextmanager
def reading_masks(read: Callable[[str], bytes]) -> Iterator[None]:
    """While a document is read: how to get the mask files that its `keep` names."""
    token = _reader.set(read)
    try:
        yield
    finally:
        _reader.reset(token)


def listed(value: Any) -> list[Any]:
    """One thing may be written without its list."""
    several = isinstance(value, list | tuple) and not (value and isinstance(value[0], int | float))
    return list(value) if several else [] if value is None else [value]


def _things(value: object) -> object:
    things = [thing for entry in listed(value) for thing in _written(entry)]
    if len(things) > _MOST_THINGS:
        raise ValueError(f"these are {len(things)} things to keep, and at most {_MOST_THINGS} can be. Name fewer")
    return things


def _written(entry: Any) -> list[Any]:
    if isinstance(entry, str) and entry.strip().lower() in {"text", "faces"}:
        return [entry.strip().lower()]
    if isinstance(entry, str) and re.fullmatch(r"[-\d\s,.()\[\]]+", entry):
        entry = re.split(r"[\s,]+", entry.strip("[]() ,"))
    if isinstance(entry, list | tuple):
        return [KeptObject.model_validate({"box": entry})]
    if isinstance(entry, dict | KeptObject):
        return [KeptObject.model_validate(entry)]
    try:
        if isinstance(entry, str | PathLike):
            read = _reader.get() or (lambda name: read_file(name, limit=MAX_IMAGE_BYTES))
            picture = finish_loading(Encoded(read(str(entry)), str(entry).partition("?")[0]))
        else:
            picture = load_picture(entry, "mask to keep")
        return list(_outlines(convert_mask(picture, picture.size).requested))
    except VerificationError as error:
        ways = (
            "write `text`, `faces`, a box as left,top,right,bottom, or an opaque mask file that is white on the object"
        )
        raise ValueError(f"{ways} ({error.message.partition('. ')[0]})") from None


def _outlines(marked: np.ndarray) -> Iterator[KeptObject]:
    import cv2

    # At twice the size, a contour through pixel centres runs within a quarter of a pixel of the true edge.
    doubled = marked.view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, (links,) = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    drawn = {
        index: ((cv2.approxPolyDP(contour, 1.5, True)[:, 0] + 0.5) / 2).tolist()
        for index, contour in enumerate(contours)
        if cv2.contourArea(contour) >= 4 * _LEAST_AREA
    }
    if not drawn:
        raise ValueError(f"the mask to keep marks only specks. Mark an object of {_LEAST_AREA} pixels or more")
    for index in (index for index in drawn if links[index, 3] < 0):
        holes = [points for inner, points in drawn.items() if links[inner, 3] == index and len(points) > 2]
        yield KeptObject.model_validate({"polygon": drawn[index], "holes": holes, "drawn_on": marked.shape[::-1]})


WrittenKeep = str | WrittenBox | KeptObject | tuple[str | WrittenBox | KeptObject, ...]
Keep = Annotated[
    tuple[Literal["text", "faces"] | KeptObject, ...], BeforeValidator(_things, json_schema_input_type=WrittenKeep)
]


class _Keeping(Settings):
    keep: Keep


def kept_things(written: object) -> Keep:
    from ..inputs.documents import validate

    return validate(_Keeping, {"keep": written}, name="the check", code=Code.USAGE).keep


class Kept(Record):
    """One thing that had to survive, or a line of text that the source did not have. What it reads is not recorded."""

    kind: Literal["object", "text", "face", "new text"]
    bbox: Box  # in the source
    status: Status
    message: str
    found: Box | None = None  # in the candidate
    matrix: tuple[tuple[float, ...], ...] | None = None  # from the source's pixels to the candidate's
    score: float | None = None  # 4 is the edge of an editor's noise
    places: tuple[Box, ...] = ()  # where it changed, in the source
