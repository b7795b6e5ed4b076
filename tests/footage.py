"""Small seeded scenes and videos for the coverage tests."""

from fractions import Fraction

import av
import cv2
import numpy as np

WIDTH, HEIGHT, SIDE = 192, 128, 48


def texture(seed, width=WIDTH, height=HEIGHT):
    """Detail at every scale, as a photo has."""
    rng = np.random.default_rng(seed)
    luma = sum(
        cv2.resize(rng.normal(size=(height // cell + 2, width // cell + 2)), (width, height)) for cell in (2, 4, 8, 24)
    )
    tint = cv2.resize(rng.normal(size=(4, 4, 3)), (width, height))
    return np.clip(128 + 28 * luma[..., None] + 12 * tint, 0, 255).astype(np.uint8)


def box_on(number):
    return 16 + 6 * number, 40, 16 + 6 * number + SIDE, 40 + SIDE


def place(box):
    return np.s_[box[1] : box[3], box[0] : box[2]]


def scene(count=8, seed=1):
    """A face-sized patch that crosses a still background."""
    background, face = texture(seed), texture(seed + 100, SIDE, SIDE)
    frames = [background.copy() for _ in range(count)]
    for number, frame in enumerate(frames, 1):
        frame[place(box_on(number))] = face
    return frames


def blur(patch):
    return cv2.GaussianBlur(patch, (0, 0), min(patch.shape[:2]) / 6)


def treated(frame, box, treatment=blur):
    frame = frame.copy()
    frame[place(box)] = treatment(frame[place(box)].copy())
    return frame


def blurred(frames, skip=()):
    return [frame if n in skip else treated(frame, box_on(n)) for n, frame in enumerate(frames, 1)]


def row(box, number=1, id="face", **more):
    return {"frame_number": number, "target_id": id, **dict(zip(("x1", "y1", "x2", "y2"), box, strict=True)), **more}


def rows(numbers=range(1, 9)):
    return [row(box_on(number), number) for number in numbers]


def write_rows(path, table):
    path.write_text("\n".join(",".join(map(str, cells)) for cells in [table[0], *(one.values() for one in table)]))
    return path


def write_video(
    path, frames, *, codec="libx264", crf=23, rate=10, pixels="yuv420p", ticks=None, full=False, matrix=6, **more
):
    """`ticks` are milliseconds. `matrix` is an H.273 code; `more` may hold `rotation`, `format` and `options`."""
    with av.open(path, "w", more.get("format"), options=more.get("options", {})) as container:
        quiet = {"libx265": {"x265-params": "log-level=none"}, "libvpx-vp9": {"cpu-used": "8"}}.get(codec, {})
        stream = container.add_stream(codec, rate, options={"crf": str(crf), **quiet})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixels
        stream.codec_context.color_range, stream.codec_context.colorspace = 2 if full else 1, matrix
        if ticks:
            stream.codec_context.time_base = Fraction(1, 1000)
        if "rotation" in more:
            stream.set_display_rotation(*more["rotation"])
        for index, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24").reformat(
                format=pixels,
                dst_colorspace="ITU709" if matrix == 1 else "ITU601",
                dst_color_range="JPEG" if full else "MPEG",
            )
            if ticks:
                frame.pts, frame.time_base = ticks[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def codes(result):
    return [finding.code.value for finding in result.findings]
