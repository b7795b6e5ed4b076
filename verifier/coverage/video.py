"""Stream upright frames out of a video file, through PyAV."""

from __future__ import annotations

import os
import struct
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError
from av.sidedata.sidedata import Type as SideData
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from ..media.header import require_pixels
from ..media.loading import upright
from ..media.strips import usable_cores
from ..outcomes import Code, VerificationError
from .frames import BT601, Planes

# Containers that hold their own frames. Playlists, concat scripts and manifests name other files, and are refused.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,ogg,asf,mxf,ivf,obu,nut,dv,yuv4mpegpipe,h264,hevc,m4v"
_OPTIONS = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "none"}
_MATRICES = {1: "bt709", 5: BT601, 6: BT601, 9: "bt2020"}  # ITU-T H.273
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
        converted = self.reformatter.reformat(self.decoded, format="rgb24", threads=1)
        return np.ascontiguousarray(upright(converted.to_ndarray(), self.orientation))

    def planes(self) -> Planes:
        if not self._is_yuv:
            return Planes.from_rgb(self.rgb())
        frame = self.decoded
        full = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
        if frame.format.name not in {"yuv420p", "yuvj420p"}:
            kept = ColorRange.JPEG if full else ColorRange.MPEG
            frame = self.reformatter.reformat(
                frame, format="yuv420p", src_color_range=kept, dst_color_range=kept, threads=1
            )
        luma, blue, red = (upright(_samples(plane), self.orientation) for plane in frame.planes)
        return Planes(luma, red, blue, limited=not full)


def _samples(plane: VideoPlane) -> np.ndarray:
    """A view of the decoder's own buffer, which it keeps alive."""
    return np.frombuffer(cast(memoryview, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def video_frames(path: Path, name: str) -> Generator[VideoFrame]:
    """Every frame in display order. Damage is an error: a frame that FFmpeg patched up is not the file's."""
    count, start, reformatter = 0, None, VideoReformatter()
    with path.open("rb") as file:
        missing = _missing_bytes(file)
        try:
            with _container(file) as container:
                stream = _only_stream(container, name)
                # Frame threads cost a third more CPU, which two cores, busy measuring, cannot spare.
                stream.thread_type = "AUTO" if usable_cores() > 2 else "NONE"
                for packet in container.demux(stream):
                    if packet.is_corrupt:
                        raise _unreadable(name, count, missing, "a packet is incomplete")
                    for frame in packet.decode():
                        if frame.is_corrupt:
                            raise _unreadable(name, count, missing, "a frame is damaged")
                        require_pixels(frame.width, frame.height, name)
                        time = None if frame.pts is None else frame.time
                        start = time if start is None else start
                        seconds = None if time is None or start is None else time - start
                        count += 1
                        yield VideoFrame(frame, seconds, _orientation(frame), reformatter)
        except (FFmpegError, OSError) as error:
            raise _unreadable(name, count, missing, error.strerror or str(error)) from None
    if missing or not count:
        raise _unreadable(name, count, missing, "it holds no frames")


@contextmanager
def _container(file: BinaryIO) -> Iterator[InputContainer]:
    file.seek(0)
    with av.open(file, "r", container_options=_OPTIONS, metadata_errors="replace") as container:
        yield container


def _only_stream(container: InputContainer, name: str) -> av.VideoStream:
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


def _orientation(frame: av.VideoFrame) -> int:
    matrix = frame.side_data.get(SideData.DISPLAYMATRIX)
    if matrix is None:
        return 1
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    largest = max(abs(a), abs(b), 1), max(abs(c), abs(d), 1)
    signs = round(a / largest[0]), round(b / largest[0]), round(c / largest[1]), round(d / largest[1])
    return _ORIENTATIONS.get(signs, 1)


def _missing_bytes(file: BinaryIO) -> int:
    """How much shorter the file is than its container says. FFmpeg ends such a file early without complaint."""
    size, head = os.fstat(file.fileno()).st_size, file.read(64)
    end = 0
    if head[4:8] == b"ftyp":
        while end + 8 <= size:
            file.seek(end)
            box = file.read(16)
            length = int.from_bytes(box[:4])
            length = int.from_bytes(box[8:]) if length == 1 else length
            if length < 8 or not box[4:8].isalnum():  # "to the end of the file", or a camera's own trailer
                return 0
            end += length
    elif head.startswith(b"RIFF") and head[4:8] != b"\xff" * 4:
        end = 8 + int.from_bytes(head[4:8], "little")
    elif head.startswith(b"\x1a\x45\xdf\xa3") and 0 < (at := head.find(b"\x18\x53\x80\x67")) < len(head) - 12:
        width = 9 - head[at + 4].bit_length()  # Matroska's Segment, whose length is all ones when it is unknown
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[at + 4 : at + 4 + width]) & unknown
        end = 0 if length == unknown else at + 4 + width + length
    return max(end - size, 0)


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
