"""Stream upright frames out of a video file, through PyAV."""

from __future__ import annotations

import heapq
import os
import struct
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError
from av.sidedata.sidedata import Type as SideData
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ..media.containers import iso_boxes
from ..media.header import require_pixels
from ..media.loading import upright
from ..media.strips import usable_cores
from ..outcomes import Code, VerificationError
from .frames import BT601, YCGCO, Halves, Planes

# Containers that hold their own frames. Playlists, concat scripts and manifests name other files, and are refused.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,ogg,asf,mxf,ivf,obu,nut,dv,yuv4mpegpipe,h264,hevc,m4v"
_OPTIONS = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "none"}
# Before version 19, PyAV raises on metadata that is not UTF-8 unless it is told otherwise.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
_MATRICES = {1: "bt709", 5: BT601, 6: BT601, 8: YCGCO, 9: "bt2020"}  # ITU-T H.273
_CONVERTIBLE = {0, 1, 2, 4, 5, 6, 7, 9}  # by FFmpeg. The others are shown as BT.709, and compared as they are stored
_FROM_YCGCO = np.array([[1, 1, -1, 0], [1, 0, 1, -128], [1, -1, -1, 256]], np.float32)  # Y, Co and Cg to RGB
_AS_MEASURED = {"yuv420p", "yuvj420p"}
_WITH_ALPHA = ("yuva", "gbrap", "rgba", "bgra", "argb", "abgr", "ya")  # how such pixel formats' names begin
_LONGEST_STEP = 10  # seconds between frames of a transport stream, past which FFmpeg too takes it for a join
# The signs of a display matrix's a, b, c and d, and the EXIF orientation that does the same.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


@dataclass(frozen=True, eq=False)
class VideoFrame:
    decoded: av.VideoFrame
    seconds: float | None
    orientation: int
    reformatter: VideoReformatter
    _halves: Halves = field(default_factory=dict, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self.orientation > 4 else (width, height)

    @property
    def matrix(self) -> str | None:
        return _MATRICES.get(self.decoded.colorspace) if self._is_yuv else BT601

    @property
    def _is_yuv(self) -> bool:
        return self.decoded.format.name.startswith("yuv")

    def rgb(self) -> np.ndarray:
        if self.matrix == YCGCO:
            planes = self.planes().in_full_range()
            colors = (cv2.resize(plane, planes.size) for plane in (planes.red, planes.blue))
            return cv2.transform(cv2.merge([planes.luma, *colors]), _FROM_YCGCO)
        converted = self._converted("rgb24")
        return np.ascontiguousarray(upright(converted.to_ndarray(), self.orientation))

    def alpha(self) -> np.ndarray | None:
        if not self.decoded.format.name.startswith(_WITH_ALPHA):
            return None
        alpha = upright(self._converted("rgba").to_ndarray()[..., 3], self.orientation)
        return None if alpha.min() == 255 else np.ascontiguousarray(alpha)

    def planes(self) -> Planes:
        if not self._is_yuv:
            return Planes.from_rgb(self.rgb())
        frame = self.decoded
        full = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
        if frame.format.name not in _AS_MEASURED:
            kept = ColorRange.JPEG if full else ColorRange.MPEG
            frame = self._converted("yuv420p", src_color_range=kept, dst_color_range=kept)
        luma, blue, red = (upright(_samples(plane), self.orientation) for plane in frame.planes)
        return Planes(luma, red, blue, limited=not full, halves=self._halves)

    def reduce(self) -> None:
        """For the thread that has just decoded it. The reformatter is not that thread's, so nothing is converted."""
        if self.decoded.format.name in _AS_MEASURED:
            coarse = self.planes().coarser()
            _ = coarse.grid, coarse.thumbnail

    def _converted(self, format: str, **settings: Any) -> av.VideoFrame:
        if self.decoded.colorspace not in _CONVERTIBLE:
            settings |= {"src_colorspace": Colorspace.ITU709, "dst_colorspace": Colorspace.ITU709}
        return self.reformatter.reformat(self.decoded, format=format, threads=1, **settings)


def _samples(plane: VideoPlane) -> np.ndarray:
    """A view of the decoder's own buffer, which it keeps alive."""
    return np.frombuffer(cast(memoryview, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


class _Timestamps:
    """Seconds since the first frame, which never run backwards."""

    def __init__(self, demuxer: str) -> None:
        self.joinable = demuxer in {"mpegts", "mpeg"}  # such files are joined end to end, and their clocks restart
        self._in_coding_order = demuxer == "avi"  # which stores no time of display
        self._slots: list[float] = []
        self._origin: float | None = None
        self._last = self._step = 0.0

    def note(self, packet: av.Packet) -> None:
        if self._in_coding_order and packet.dts is not None and packet.size and packet.time_base:
            heapq.heappush(self._slots, float(packet.dts * packet.time_base))

    def seconds(self, frame: av.VideoFrame) -> float | None:
        time = heapq.heappop(self._slots) if self._slots else None if frame.pts is None else frame.time
        if time is None:
            return None
        if self._origin is None:
            self._origin = time
        step = time - self._origin - self._last
        if step < 0 or (self.joinable and step > _LONGEST_STEP):
            self._origin, step = self._origin + step - self._step, self._step
        self._last, self._step = time - self._origin, step
        return self._last


def video_frames(path: Path, name: str) -> Generator[VideoFrame]:
    """Every frame in display order. Damage is an error: a frame that FFmpeg patched up is not the file's."""
    count, orientation, reformatter = 0, 1, VideoReformatter()
    with path.open("rb") as file:
        missing = max(declared_size(file) - file.seek(0, os.SEEK_END), 0)
        try:
            with open_container(file) as container:
                stream, clock = only_stream(container, name), _Timestamps(container.format.name)
                # Frame threads cost a third more CPU, which two cores, busy measuring, cannot spare.
                stream.thread_type = "AUTO" if usable_cores() > 2 else "NONE"
                for packet in container.demux(stream):
                    if packet.is_corrupt and not clock.joinable:  # a join breaks a counter; real damage shows below
                        raise _unreadable(name, count, missing, "a packet is incomplete")
                    clock.note(packet)
                    for frame in packet.decode():
                        if frame.is_corrupt:
                            raise _unreadable(name, count, missing, "a frame is damaged")
                        require_pixels(frame.width, frame.height, name)
                        count, orientation = count + 1, _orientation(frame, orientation)
                        yield VideoFrame(frame, clock.seconds(frame), orientation, reformatter)
        except (FFmpegError, OSError) as error:
            raise _unreadable(name, count, missing, error.strerror or str(error)) from None
    if missing or not count:
        raise _unreadable(name, count, missing, "it holds no frames")


@contextmanager
def open_container(file: BinaryIO, options: dict[str, str] | None = None) -> Iterator[InputContainer]:
    file.seek(0)
    with av.open(file, "r", container_options=_OPTIONS | (options or {}), **_LENIENT) as container:
        yield container


def only_stream(container: InputContainer, name: str) -> av.VideoStream:
    streams = [one for one in container.streams.video if not one.disposition & one.disposition.attached_pic]
    if len(streams) != 1:
        raise VerificationError(
            Code.UNREADABLE_MEDIA,
            f"{name} holds {len(streams)} video streams. Export the one to check as its own file: "
            "a stream that goes unchecked could show anything.",
        )
    if streams[0].codec_context is None:
        raise VerificationError(
            Code.UNREADABLE_MEDIA, f"{name} uses a codec that FFmpeg cannot decode. Export it as H.264, VP9 or AV1."
        )
    return streams[0]


def _orientation(frame: av.VideoFrame, previous: int) -> int:
    """A rotation inside an H.264 stream comes with one frame, and holds for those that follow."""
    matrix = frame.side_data.get(SideData.DISPLAYMATRIX)
    if matrix is None:
        return previous
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    largest = max(abs(a), abs(b), 1), max(abs(c), abs(d), 1)
    signs = round(a / largest[0]), round(b / largest[0]), round(c / largest[1]), round(d / largest[1])
    return _ORIENTATIONS.get(signs, 1)


@dataclass(frozen=True)
class _Slices:
    file: BinaryIO

    def __getitem__(self, span: slice) -> bytes:
        self.file.seek(span.start)
        return self.file.read(span.stop - span.start)


def declared_size(file: BinaryIO) -> int:
    """What the container says, or 0. FFmpeg ends a shorter file early without complaint, and ignores what follows."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(64)
    end = 0
    if head[4:8] == b"ftyp":
        end = max((box.end for box in iso_boxes(_Slices(file), 0, size, cut=True)), default=0)
        end = 0 if end + 8 <= size else end  # a camera's own trailer follows
    elif head.startswith(b"RIFF") and head[4:8] != b"\xff" * 4:
        while head.startswith(b"RIFF") and (not end or head[8:12] == b"AVIX"):  # a long AVI has several
            end += 8 + int.from_bytes(head[4:8], "little")
            file.seek(end)
            head = file.read(12)
    elif head.startswith(b"\x1a\x45\xdf\xa3") and 0 < (at := head.find(b"\x18\x53\x80\x67")) < len(head) - 12:
        width = 9 - head[at + 4].bit_length()  # Matroska's Segment, whose length is all ones when it is unknown
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[at + 4 : at + 4 + width]) & unknown
        end = 0 if length == unknown else at + 4 + width + length
    return end


def _unreadable(name: str, count: int, missing: int, cause: str) -> VerificationError:
    if missing:
        problem = f"is cut short: at least {missing:,} bytes are missing, and it ends after {count:,} frames"
    elif count:
        problem = f"cannot be decoded after frame {count:,} ({cause})"
    else:
        return VerificationError(
            Code.UNREADABLE_MEDIA,
            f"{name} gave no frames ({cause}). It is damaged or unfinished, or is not a video, an image or a "
            "folder of frames. Playlists are not followed: export one file, such as MP4, MKV or WebM.",
        )
    return VerificationError(Code.UNREADABLE_MEDIA, f"{name} {problem}. Export or download it again.")
