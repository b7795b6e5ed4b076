"""Write and read clips with sound, for the tests and the benchmark of video edits."""

from fractions import Fraction

import av
import numpy as np

SOUND_RATE = 44_100


def write_clip(path, frames, *, rate=24, crf=18, sound=None, codec="aac", bits=96_000, late=0.0, tag=None):
    """Frames are RGB arrays, or planar YUV 4:2:0 ones. `sound` is channels x samples, and starts `late` seconds in."""
    with av.open(str(path), "w") as container:
        options = {"crf": str(crf), "preset": "veryfast" if crf else "ultrafast", "threads": "1"}
        video = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        if tag:
            video.codec_context.colorspace = tag
        if sound is not None:
            layout = "mono" if len(sound) == 1 else "stereo"
            audio = container.add_stream(codec, 48_000 if codec == "libopus" else SOUND_RATE, layout=layout)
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
