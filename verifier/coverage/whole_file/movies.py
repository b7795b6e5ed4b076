"""Take a video file apart: cover art, attachments, frames that an edit list skips, and bytes that nothing plays."""

from __future__ import annotations

import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ...media.containers import iso_boxes
from ..video import VideoFrame, declared_size, only_stream, open_container
from .parts import MAX_PART_BYTES, Data, ExtraPictures, LocationTag, LooseBytes, Part, left_over

_EVERY_SAMPLE = {"ignore_editlist": "1"}
_STRUCTURE = {b"ftyp", b"styp", b"moof", b"mfra", b"sidx", b"ssix", b"prft", b"emsg"}
_LOCATION_KEY = re.compile(r"(^|\.)location($|[-.]\w{3}$|\.iso6709)|gps", re.IGNORECASE)
_LOCATION_TRACK = re.compile(r"gopro met|gpmd|camm|gps|dji meta", re.IGNORECASE)  # by its handler's name
_TRAILER = "the data after the video's end"


def has_sound(path: Path) -> bool:
    with path.open("rb") as file, open_container(file) as container:
        return bool(container.streams.audio)


def movie_parts(path: Path, name: str, played: int) -> Iterator[Part]:
    """`played` is the number of frames that were decoded."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        side: defaultdict[int, bytearray] = defaultdict(bytearray)
        stored = frames = last = 0
        with open_container(file, _EVERY_SAMPLE) as container:
            main, in_boxes = only_stream(container, name).index, "mp4" in container.format.name
            for packet in container.demux():
                stream = packet.stream
                frames += stream.index == main and packet.size > 0
                if stream.type == "video" and stream.index != main:
                    yield LooseBytes("the cover art", bytes(packet))
                    continue
                stored, last = stored + packet.size, max(last, (packet.pos or 0) + packet.size)
                if stream.type == "data" and len(side[stream.index]) < MAX_PART_BYTES:
                    side[stream.index] += bytes(packet)
            yield from _described(container, side)
        if in_boxes:
            yield from _boxed(file, data, stored)
            if frames > played:
                yield ExtraPictures(
                    f"{frames - played:,} frames that the edit list skips", partial(_skipped, path, name)
                )
        else:  # a stream that states no length ends in an index or in padding
            end = declared_size(file)
            yield LooseBytes(_TRAILER, data[end or last : (end or last) + MAX_PART_BYTES], metadata=not end)


def _described(container: InputContainer, side: dict[int, bytearray]) -> Iterator[Part]:
    for tags in (container.metadata, *(stream.metadata for stream in container.streams)):
        if any(map(_LOCATION_KEY.search, tags)):
            yield LocationTag("the video's metadata")
        yield LooseBytes("the video's metadata", "\0".join(tags.values()).encode(errors="replace"), metadata=True)
    for stream in container.streams:
        if {key.lower(): value for key, value in stream.metadata.items()}.get("alpha_mode") == "1":
            yield ExtraPictures("the video's alpha channel", _undecodable)
        if stream.type == "attachment":
            is_font = re.search("font|opentype", stream.metadata.get("mimetype", "")) is not None
            yield LooseBytes("an attachment", bytes(getattr(stream, "data", b"")), metadata=is_font)
        elif stream.index in side:
            if _LOCATION_TRACK.search(stream.metadata.get("handler_name", "")):
                yield LocationTag("a telemetry track")
            yield LooseBytes("a data track", bytes(side[stream.index]), metadata=True)


def _undecodable() -> list[np.ndarray]:
    raise ValueError("WebM keeps alpha beside the frames, where FFmpeg's own decoders do not look")


def _boxed(file: BinaryIO, data: Data, stored: int) -> Iterator[Part]:
    top = list(iso_boxes(data, 0, len(data)))
    media = [(start, end) for kind, start, end in top if kind == b"mdat"]
    if sum(end - start for start, end in media) > stored:  # as when a trim rewrote only the index
        with open_container(file, _EVERY_SAMPLE) as container:
            used = [(one.pos, one.pos + one.size) for one in container.demux() if one.pos is not None]
        between = zip([0, *(end for _, end in media)], [*(start for start, _ in media), len(data)], strict=True)
        yield LooseBytes("media data that no track plays", left_over(data, chain(used, between), 0, len(data)))
    for kind, start, end in top:
        inner = (
            [box for box in iso_boxes(data, start, end) if box[0] != b"trak"]
            if kind == b"moov"
            else [(kind, start, end)]
        )
        for name, first, last in inner if kind not in {*_STRUCTURE, b"mdat"} else ():
            body = data[first : min(last, first + MAX_PART_BYTES)]
            known = name in {b"udta", b"meta"} or b"c2pa" in body[:128]
            yield LooseBytes(f"the {name.decode('latin-1')} box", body, metadata=known)
    end = top[-1][2] if top else len(data)
    yield LooseBytes(_TRAILER, data[end : end + MAX_PART_BYTES])


def _skipped(path: Path, name: str) -> Iterator[np.ndarray]:
    """Only the groups of pictures that hold such a frame are decoded, and the one before each, which it may need."""
    with path.open("rb") as file:
        with open_container(file) as container:
            played = {one.pos for one in container.demux(only_stream(container, name)) if not one.is_discard}
        times, groups = set(), set()
        with open_container(file, _EVERY_SAMPLE) as container:
            for group, packet in _grouped(container, name):
                if packet.pos not in played:
                    times.add(packet.pts)
                    groups |= {group - 1, group}
        with open_container(file, _EVERY_SAMPLE) as container:
            wanted = (packet for group, packet in _grouped(container, name) if group in groups)
            decoder = only_stream(container, name).codec_context
            for packet in chain(wanted, [None]):
                yield from (_luma(frame) for frame in decoder.decode(packet) if frame.pts in times)


def _grouped(container: InputContainer, name: str) -> Iterator[tuple[int, av.Packet]]:
    group = 0
    for packet in container.demux(only_stream(container, name)):
        if packet.size:
            group += packet.is_keyframe
            yield group, packet


def embedded_frames(file: BinaryIO) -> Iterator[np.ndarray]:
    """Of every video stream, played or not."""
    with open_container(file, _EVERY_SAMPLE) as container:
        for packet in container.demux(*container.streams.video) if container.streams.video else ():
            yield from (_luma(frame) for frame in packet.decode() if isinstance(frame, av.VideoFrame))


def _luma(frame: av.VideoFrame) -> np.ndarray:
    return VideoFrame(frame, None, 1, VideoReformatter()).planes().in_full_range().luma.copy()
