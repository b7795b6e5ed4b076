"""Fetch a clip's frames by number, and tell its length without decoding it."""

from __future__ import annotations

from collections import deque
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from av.error import FFmpegError

from ..coverage.frames import Frame
from ..coverage.sources import Source
from ..coverage.video import only_stream, open_container

_HELD_PIXELS = 100_000_000  # about a hundred frames of 720p; a longer way back is decoded again, a piece at a time


class Length(NamedTuple):
    frames: int
    times: np.ndarray  # at which each starts, from the first. It is empty without a clock

    @property
    def rate(self) -> float | None:
        return (self.frames - 1) / float(self.times[-1]) if self.times.any() else None


def video_file(source: Source) -> Path | None:
    """None for an animation, a folder or a still."""
    file = source.files[0] if source.info.kind == "video" else None
    return file if isinstance(file, Path) else None


def shown_shape(source: Source) -> tuple[float, float]:
    """A pixel's width over its height, and the picture's longer side over its shorter, as a player shows them."""
    pixel, (width, height) = 1.0, source.info.size
    if path := video_file(source):
        with path.open("rb") as file, open_container(file) as container:
            stream = only_stream(container, source.name)
            pixel, width, height = float(stream.sample_aspect_ratio or 1), stream.width, stream.height
    return pixel, max(pixel * width, height) / min(pixel * width, height)


def listed_length(source: Source) -> Length:
    """What the file's index says. It guides the pairing and the progress bar; only decoding gives the true count."""
    if source.frame_count is not None:
        return Length(source.frame_count, np.zeros(0))
    times: list[float | None] = []
    if path := video_file(source):
        # Decoding says what is wrong with a damaged file, and where.
        with suppress(FFmpegError), path.open("rb") as file, open_container(file) as container:
            for packet in container.demux(only_stream(container, source.name)):
                if packet.size and not packet.is_discard:
                    tick = packet.dts if packet.pts is None else packet.pts
                    times.append(None if tick is None else float(tick * (packet.time_base or 0)))
    else:
        with closing(source.frames()) as frames:
            times = [frame.seconds for frame in frames]
    known = np.sort([time for time in times if time is not None])
    return Length(len(times), known - known[:1])


class Shelf:
    """Going forward, it holds one frame. Once it has had to go back, it holds as many as its budget allows."""

    def __init__(self, source: Source) -> None:
        self._source, self._frames = source, source.frames()
        self._held: deque[Frame] = deque(maxlen=1)
        self.passed = 0

    def frame(self, number: int) -> Frame | None:
        """None past the end, and `passed` is then the number of frames."""
        if number <= self.passed - len(self._held):
            self.rewind()
        while self.passed < number:
            if (frame := next(self._frames, None)) is None:
                return None
            self._held.append(frame)
            self.passed += 1
        return self._held[number - self.passed - 1]

    def rewind(self) -> None:
        self.close()
        width, height = self._source.info.size
        self._frames, self.passed = self._source.frames(), 0
        self._held = deque(maxlen=max(_HELD_PIXELS // (width * height), 2))

    def count(self) -> int:
        while self.frame(self.passed + 1):
            pass
        return self.passed

    def close(self) -> None:
        self._frames.close()
