"""What a target format implements: it turns text into declarations, in pixelfence's own numbering."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import PureWindowsPath
from typing import Protocol

import numpy as np

from ...inputs.tables import parse_number
from ...outcomes import Box, Code, VerificationError

MAX_DECLARATIONS = 1_000_000  # held in about 600 MB
MAX_FRAME = 10_000_000  # 46 hours at 60 frames a second
MAX_COORDINATE = 1_000_000  # far past the edge of any frame, and still exact in every sum
UNKNOWN_TYPE = "unknown"

Extent = tuple[float, float, float, float]
"""Left, top, right, bottom as declared: fractional, and possibly past the frame's edge."""


class Outline(Protocol):
    """The shape of a target that is not a plain box. It is drawn only when asked for, so memory stays flat."""

    def draw(self, box: Box) -> np.ndarray:
        """Which pixels of this part of the frame are inside."""
        ...


@dataclass(frozen=True, slots=True)
class Declaration:
    """One target on one frame, as the file states it."""

    where: str  # such as "line 7"
    frame: int  # from 1
    id: str
    extent: Extent
    type: str = UNKNOWN_TYPE
    required: bool = True
    interpolated: bool = False
    absent: bool = False  # the target is gone from this frame until it is declared again
    outline: Outline | None = None
    doubtful: bool = False  # a detector is unsure of it, so leaving it bare is a matter for review


@dataclass
class TargetFile:
    """The source that a file is read against, and what its reader has to say beside the declarations."""

    name: str
    width: int
    height: int
    frame_count: int | None
    source_name: str | None = None
    max_gap: int = 0
    frame_names: Sequence[str] = ()  # of a folder's files
    clock: Callable[[], Sequence[float | None]] | None = None  # decodes the source, for each frame's time
    stride: int | None = None  # frames from one numbered label file to the next, if the user said
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # why the frames may not be the ones that were meant
    listed_frames: int | None = None  # set when frames are numbered by position, which holds only for a whole list

    @cached_property
    def times(self) -> Sequence[float | None]:
        """Slow for a video, so only for formats that cannot be read without it."""
        return self.clock() if self.clock else ()

    def count_frames(self) -> int:
        if self.frame_count is None:
            assert self.clock, "give `frame_count` or `clock`"
            self.frame_count = len(self.times)
        return self.frame_count

    def frames_by_stem(self) -> dict[str, int]:
        """The source's own file names without their endings, each with its frame."""
        return {stem(name): frame for frame, name in enumerate(self.frame_names or [self.source_name or ""], 1)}

    def frames_by_name(self, images: Mapping[str, object]) -> dict[str, int]:
        """Of these keys and file names, the images that a folder of frames or a still holds. Empty if none."""
        exact, stems = {name: frame for frame, name in enumerate(self.frame_names, 1)}, self.frames_by_stem()
        frames, taken = {}, set()
        for key, path in images.items() if self.frame_names or self.frame_count == 1 else ():
            name = PureWindowsPath(str(path)).name
            if frame := exact.get(name) or stems.get(stem(name)) or stems.get(original_stem(name)):
                if frame in taken:
                    raise self.error(None, f"lists two images named {quoted(name)}. Export the source's own alone.")
                frames[key] = frame
                taken.add(frame)
        if frames and len(frames) < len(images) == len(self.frame_names):  # as when one counts from 0 and one from 1
            odd = next(path for key, path in images.items() if key not in frames)
            raise self.error(
                None,
                f"lists as many images as the folder has, but the folder has no {quoted(odd)}, so their names may be "
                "out of step. Give the frames the names that they were annotated under.",
            )
        if frames and self.frame_names:
            self.notes.append(
                f"{len(frames):,} of its {len(images):,} images were matched by file name, among the folder's "
                f"{len(self.frame_names):,} frames."
            )
        return frames

    def error(self, where: str | None, problem: str, code: Code = Code.INVALID_TARGETS) -> VerificationError:
        return VerificationError(code, f"{self.name}, {where}: {problem}" if where else f"{self.name} {problem}")

    def number(self, value: object, key: str, where: str, *, limit: int = MAX_COORDINATE) -> float:
        if value is None or value == "":
            raise self.error(where, f"`{key}` has no value. Fill it in.")
        try:
            number = value if type(value) is int or type(value) is float else parse_number(str(value).strip())
        except ValueError:
            raise self.error(
                where, f"`{key}` is {quoted(value)}, not a plain number. Write it like 1200 or 12.5."
            ) from None
        if not abs(number) <= limit:  # NaN fails this too
            raise self.error(where, f"`{key}` is {quoted(value)}, outside any real video. Keep it within {limit:,}.")
        return number

    def whole(self, value: object, key: str, where: str, *, least: int = 0) -> int:
        number = self.number(value, key, where, limit=MAX_FRAME)
        if number != int(number) or number < least:
            raise self.error(where, f"`{key}` is {quoted(value)}. Write a whole number, counted from {least}.")
        return int(number)

    def too_many(self) -> VerificationError:
        problem = f"holds over {MAX_DECLARATIONS:,} boxes. Split the video and its targets."
        return self.error(None, problem, Code.LIMIT_EXCEEDED)

    def require_few_rows(self, text: str) -> None:
        """Counting the lines that hold a digit is far quicker than reading them."""
        if next(islice(re.finditer(r"\d[^\r\n]*", text), MAX_DECLARATIONS + 1, None), None):  # one may be a header
            raise self.too_many()

    def require_size(self, stated_width: object, stated_height: object, where: str) -> None:
        width, height = self.number(stated_width, "width", where), self.number(stated_height, "height", where)
        if (width, height) != (self.width, self.height):
            raise self.error(
                where,
                f"drawn on {width:g}x{height:g} frames, but the source is {self.width}x{self.height} when upright. "
                "Use the file that was annotated as the source, or annotate this one.",
            )


class Format(Protocol):
    """A module that reads one format. `loading.FORMATS` lists them."""

    def recognizes(self, text: str) -> bool: ...

    def read(self, text: str, reading: TargetFile) -> Iterator[Declaration]: ...


def stem(path: object) -> str:
    """With either kind of slash."""
    return PureWindowsPath(str(path)).stem


def original_stem(path: object) -> str:
    """Without what an upload adds: Label Studio's prefix, or Roboflow's suffix."""
    return re.sub(r"^[0-9a-f]{8}-|_[A-Za-z]{3,4}\.rf\.\w+$", "", stem(path))


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:40] + "...")
