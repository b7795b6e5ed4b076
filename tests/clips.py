"""Clips with sound, and a small scene to edit, for the tests and the benchmark of video edits."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image

SOUND_RATE = 44_100


def write_clip(
    path,
    frames,
    *,
    rate=24,
    crf=18,
    sound=None,
    codec="aac",
    bits=96_000,
    late=0.0,
    tag=None,
    hertz=SOUND_RATE,
    pixel_shape=None,
):
    """Frames are RGB arrays, or planar YUV 4:2:0 ones. `sound` is channels x samples, and starts `late` seconds in."""
    with av.open(str(path), "w") as container:
        options = {"crf": str(crf), "preset": "veryfast" if crf else "ultrafast", "threads": "1"}
        video = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        if pixel_shape:
            video.codec_context.sample_aspect_ratio = pixel_shape
        if tag:
            video.codec_context.colorspace = tag
        if sound is not None:
            layout = "mono" if len(sound) == 1 else "stereo"
            audio = container.add_stream(codec, 48_000 if codec == "libopus" else hertz, layout=layout)
            audio.bit_rate = bits
        for index, samples in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(samples), "rgb24" if samples.ndim == 3 else "yuv420p"
            )
            if not index:
                video.width, video.height = frame.width, frame.height
            frame.pts = index
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if sound is not None:
            piece = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound, np.float32), "fltp", layout)
            piece.sample_rate, piece.time_base, piece.pts = (
                SOUND_RATE,
                Fraction(1, SOUND_RATE),
                round(late * SOUND_RATE),
            )
            container.mux([*audio.encode(piece), *audio.encode(None)])
    return path


def read_sound(path):
    """As one channel."""
    resampler = av.AudioResampler("fltp", "mono", SOUND_RATE)
    with av.open(str(path)) as container:
        return np.hstack([out.to_ndarray() for frame in container.decode(audio=0) for out in resampler.resample(frame)])


SIZE, COUNT = (256, 160), 24
BOX = (24, 64, 168, 112)  # round the ball's whole path
LOGO = np.s_[16:36, 200:224]


@cache
def _backdrop(seed):
    rng = np.random.default_rng(seed)
    layers = (
        cv2.resize(rng.normal(0, 1, (cells, 4 * cells, 3)), (1280, 320), interpolation=cv2.INTER_CUBIC)
        for cells in (8, 24, 80)
    )
    mixed = sum(layer * weight for layer, weight in zip(layers, (24, 16, 10), strict=True))
    return (128 + mixed.mean(axis=2, keepdims=True) * 1.3 + mixed * 0.4).clip(20, 235).astype(np.uint8)


def background(count=COUNT, *, seed=1, pan=2):
    """What a perfect removal gives: a camera that pans over a wall."""
    return [_backdrop(seed)[40 : 40 + SIZE[1], pan * index :][:, : SIZE[0]].copy() for index in range(count)]


def ball(index):
    return cv2.circle(np.zeros(SIZE[::-1], np.uint8), (48 + 4 * (index % COUNT), 88), 18, (1,), -1).view(bool)


def with_ball(frames):
    return [np.where(ball(index)[..., None], np.uint8((230, 40, 40)), frame) for index, frame in enumerate(frames)]


def harmed(frames, numbers, harm):
    """`harm` takes a copy of a frame and its number, counted from 1, and gives the frame to use."""
    return [harm(frame.copy(), number) if number in numbers else frame for number, frame in enumerate(frames, 1)]


def stain(frame, _):
    frame[LOGO] = cv2.add(frame[LOGO], (60, 60, -30, 0))
    return frame


def speech(seconds=1.0, seed=1):
    """Notes of random pitch, a tenth of a second each."""
    pitch = np.random.default_rng(seed).uniform(150, 900, int(seconds * 10) + 1).repeat(SOUND_RATE // 10)
    phase = np.cumsum(pitch[: round(seconds * SOUND_RATE)]) * 2 * np.pi / SOUND_RATE
    return (0.2 * np.sin(phase) + 0.1 * np.sin(3 * phase))[None]


def write_frames(folder, frames):
    folder.mkdir()
    for number, frame in enumerate(frames, 1):
        (frame if isinstance(frame, Image.Image) else Image.fromarray(frame)).save(
            folder / f"{number}.png", compress_level=1
        )
    return folder


def codes(result):
    return [finding.code.value for finding in result.findings]


def applied(result):
    return {transform.kind: transform.parameters for transform in result.transforms}
