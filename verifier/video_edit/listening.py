"""Read a video's sound on its picture's clock, a piece at a time."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from pathlib import Path

import av
import numpy as np
from av.error import FFmpegError

from ..coverage.video import only_stream, open_container
from ..outcomes import Code, VerificationError

RATE = 16_000  # samples a second: all that speech needs, and what every codec keeps
_GAP = 0.03  # seconds; less between two packets is the rounding of their timestamps


def sound_formats(path: Path | None) -> list[tuple[int, int]]:
    """The channels of each sound track, and its samples a second."""
    if path is None:
        return []
    with path.open("rb") as file, open_container(file) as container:
        codecs = (stream.codec_context for stream in container.streams.audio)
        return [(codec.channels, codec.sample_rate) if codec else (0, 0) for codec in codecs]


class Tape:
    """One track, as channels x samples. Sample 0 sounds with the first frame, and there is silence on either side."""

    def __init__(self, path: Path, name: str, track: int, channels: int) -> None:
        self._pieces = _pieces(path, name, track, channels)
        self._held, self._start = np.zeros((channels, 0), np.float32), 0
        self.ended = False

    @property
    def seconds(self) -> float:
        """How far it has been read."""
        return (self._start + self._held.shape[1]) / RATE

    def read(self, start: int, stop: int) -> np.ndarray:
        held, end = [self._held], self._start + self._held.shape[1]
        while end < stop and not self.ended:
            piece = next(self._pieces, None)
            self.ended = piece is None
            if piece is not None:
                held.append(piece)
                end += piece.shape[1]
        self._held = np.concatenate(held, axis=1) if len(held) > 1 else self._held
        samples = np.zeros((len(self._held), stop - start), np.float32)
        shared = self._held[:, max(start - self._start, 0) : max(stop - self._start, 0)]
        samples[:, max(self._start - start, 0) :][:, : shared.shape[1]] = shared
        return samples

    def forget(self, before: int) -> None:
        count = min(max(before - self._start, 0), self._held.shape[1])
        self._held, self._start = self._held[:, count:], self._start + count

    def close(self) -> None:
        self._pieces.close()


def _pieces(path: Path, name: str, track: int, channels: int) -> Generator[np.ndarray]:
    given = 0
    try:
        with path.open("rb") as file, open_container(file) as container:
            picture, stream = only_stream(container, name), container.streams.audio[track]
            origin = float((picture.start_time or 0) * (picture.time_base or 0))
            for frame in _resampled(container.decode(stream), channels):
                samples = frame.to_ndarray()
                late = round((frame.time - origin) * RATE) - given if frame.time is not None else 0
                late = late if abs(late) > _GAP * RATE or not given else 0
                for start in range(0, late, RATE):
                    yield np.zeros((channels, min(RATE, late - start)), np.float32)
                yield samples[:, max(-late, 0) :]
                given += max(late + samples.shape[1], 0)
    except (FFmpegError, ValueError) as error:
        raise VerificationError(
            Code.UNREADABLE_MEDIA,
            f"the sound of {name} cannot be decoded after {given / RATE:.1f} s ({error}). "
            "Export it again, or leave the sound unchecked with --sound ignore.",
        ) from None


def _resampled(frames: Iterator[av.AudioFrame], channels: int) -> Iterator[av.AudioFrame]:
    resampler = None
    for frame in frames:
        layout = frame.layout if frame.layout.nb_channels == channels else "mono"
        resampler = resampler or av.AudioResampler("fltp", layout, RATE)
        yield from resampler.resample(frame)
    yield from resampler.resample(None) if resampler else ()
