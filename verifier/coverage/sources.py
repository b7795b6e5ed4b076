"""Videos, animations, stills and folders of frames, told apart by content and read one frame at a time."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..inputs.files import read_file
from ..media import MAX_IMAGE_BYTES, Header, ImageInput, Picture, decode, load_picture, read_header
from ..media.header import decoding, sniff
from ..media.loading import upright
from ..outcomes import Code, VerificationError
from .contract import CoverageContract
from .frames import Frame, RgbFrame
from .results import MediaKind
from .targets import TargetFormat, TargetSet, TargetsInput, load_targets

_SNIFF_BYTES = 256  # as far as `sniff` looks
_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".heic", ".gif", ".bmp"}


@dataclass(frozen=True)
class MediaInfo:
    """The size is upright. An animation is a `video`; a folder is `frames`."""

    kind: MediaKind
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True)
class Source:
    name: str
    info: MediaInfo
    frame_count: int | None
    """None when only decoding can tell."""
    read: Callable[[], Generator[Frame]]
    files: tuple[Path | bytes, ...] = ()
    """What it is read from, unless that is pixels in memory: a video's path, an image's bytes or a folder's paths."""

    def frames(self) -> Generator[Frame]:
        with closing(self.read()) as frames:
            for number, frame in enumerate(frames, 1):
                if frame.size != self.info.size:
                    raise VerificationError(
                        Code.SIZE_MISMATCH,
                        f"{self.name} starts at {self.info.width}x{self.info.height} but frame {number} is "
                        f"{frame.size[0]}x{frame.size[1]}. Export every frame at one size.",
                    )
                yield frame


def read_frames(path: ImageInput, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, np.ndarray]]:
    """Upright 8-bit RGB frames with their numbers, from 1. Reading stops after the last of `numbers`."""
    wanted = None if numbers is None else set(numbers)
    with closing(open_source(path).frames()) as frames:
        for number, frame in enumerate(frames, 1):
            if wanted is None or number in wanted:
                yield number, frame.rgb()
            if wanted is not None:
                wanted.discard(number)
                if not wanted:
                    return


def open_source(media: ImageInput, name: str | None = None, role: str = "image") -> Source:
    if isinstance(media, bytes):
        if not sniff(media):
            raise VerificationError(
                Code.UNREADABLE_MEDIA, f"the {role}'s bytes are no image. Pass a video by its path."
            )
        return _image_source(media, name or f"the {role}")
    if not isinstance(media, str | os.PathLike):
        picture = load_picture(media, role)
        return Source(name or picture.name, MediaInfo("image", *picture.size), 1, lambda: _still(lambda: picture))
    path, name = Path(media), name or str(media)
    if path.is_dir():
        return _folder_source(path, name)
    head = _head(path) if path.is_file() else b""
    if not head or sniff(head) or head.startswith(b"version https://git-lfs"):
        return _image_source(read_file(path, limit=MAX_IMAGE_BYTES), name)  # which explains what is no image either
    from .video import video_frames

    with closing(video_frames(path, name)) as frames:
        size = next(frames).size
    return Source(name, MediaInfo("video", *size), None, lambda: video_frames(path, name), (path,))


def declared_targets(
    source: Source, targets: TargetsInput, contract: CoverageContract, format: TargetFormat | None, name: str | None
) -> TargetSet:
    folder = source.files if source.info.kind == "frames" else ()
    return load_targets(
        targets,
        width=source.info.width,
        height=source.info.height,
        frame_count=source.frame_count,
        max_gap=contract.max_gap,
        format=format,
        name=name,
        source_name=source.name,
        frame_names=[file.name for file in folder if isinstance(file, Path)],
        clock=lambda: [frame.seconds for frame in source.frames()],
        stride=contract.label_stride,
    )


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_SNIFF_BYTES)
    except OSError as error:
        raise _denied(path, error) from None


def _denied(path: Path, error: OSError) -> VerificationError:
    return VerificationError(Code.ACCESS_DENIED, f"{path} cannot be read: {error.strerror}. Check its permissions.")


def _image_source(data: bytes, name: str) -> Source:
    header = read_header(data, name)
    if header.frames > 1 and header.format in {"GIF", "PNG", "WEBP", "AVIF", "TIFF"}:
        return Source(name, MediaInfo("video", *header.size), None, lambda: _animation(data, header, name), (data,))
    return Source(name, MediaInfo("image", *header.size), 1, lambda: _still(lambda: decode(data, name)), (data,))


def _still(picture: Callable[[], Picture]) -> Generator[Frame]:
    yield _frame(picture())


def _frame(picture: Picture) -> Frame:
    return RgbFrame(picture.rgb8(), opacity=picture.alpha8() if picture.has_transparency else None)


def _animation(data: bytes, header: Header, name: str) -> Generator[Frame]:
    from PIL import Image

    seconds = 0.0
    with decoding(name, header.format), Image.open(io.BytesIO(data), formats=[header.format]) as image:
        # An APNG may begin with a default image, for viewers that cannot animate. It is no frame.
        for index in count(int(bool(image.info.get("default_image")))):
            try:
                image.seek(index)
            except EOFError:
                if index < image.n_frames:  # pyright: ignore[reportAttributeAccessIssue]
                    raise
                return
            if header.format == "TIFF" and is_preview(image):
                continue
            if image.mode.startswith(("I", "F")):
                raise ValueError("pages deeper than 8 bits are read only from a folder of frames")
            paged = header.format == "TIFF"  # which Pillow turns upright itself
            samples = upright(np.asarray(image.convert("RGBA")), 1 if paged else header.orientation)
            rgb, alpha = np.ascontiguousarray(samples[..., :3]), np.ascontiguousarray(samples[..., 3])
            yield RgbFrame(rgb, None if paged else seconds, opacity=alpha)
            seconds += image.info.get("duration", 0) / 1000


def is_preview(page: Any) -> bool:
    """Whether a TIFF's page is a small copy of another, which bit 0 of its NewSubfileType says."""
    return bool(page.tag_v2.get(254, 0) & 1)


def _frame_files(folder: Path, name: str) -> list[Path]:
    """Images in natural order, so that frame 10 follows frame 9. Hidden files and sidecars are no frames."""
    try:
        visible = [file for file in folder.iterdir() if not file.name.startswith(".") and not file.is_dir()]
    except OSError as error:
        raise _denied(folder, error) from None
    files = [file for file in visible if file.suffix.lower() in _IMAGE_SUFFIXES or sniff(_head(file))]
    if not files:
        raise VerificationError(
            Code.UNREADABLE_MEDIA, f"{name} is a folder with no frames in it. Name the folder that holds the images."
        )
    return sorted(files, key=_natural_order)


def _folder_source(folder: Path, name: str) -> Source:
    files = _frame_files(folder, name)

    def read() -> Generator[Frame]:
        for file in files:
            yield _frame(decode(read_file(file, limit=MAX_IMAGE_BYTES), f"{name}/{file.name}"))

    header = read_header(read_file(files[0], limit=MAX_IMAGE_BYTES), f"{name}/{files[0].name}")
    return Source(name, MediaInfo("frames", *header.size), len(files), read, tuple(files))


def _natural_order(file: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", file.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
