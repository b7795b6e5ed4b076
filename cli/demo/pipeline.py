"""The pipeline under test: a service that inpaints, a compositor and an exporter, each with faults to switch on."""

from __future__ import annotations

import io
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, Literal

import av
import cv2
import numpy as np
from PIL import Image

from ...verifier.imaging.shapes import window
from ...verifier.outcomes import Box
from .scene import GREEN, RED, VIDEO_FRAMES, VIDEO_SIZE, cup_mask, empty_street, product_shot

Fault = Literal["redraw logo", "return input", "drift", "skip paste-back", "drop alpha", "recompress", "lose blur"]
Cup = Literal["red", "green", "none"]
EXPOSED_FRAMES = (14, 15)
WINDOWS, WINDOWLESS_FRAMES = (304, 44, 350, 86), tuple(range(9, 15))


def remove_cup(source: Image.Image, mask: Image.Image, faults: Collection[Fault]) -> dict[str, bytes]:
    """A PNG for each boundary."""
    pixels = np.array(product_shot("N0RIH", RED) if "redraw logo" in faults else source)
    if "return input" not in faults:
        pixels[..., :3] = _inpaint(pixels[..., :3], np.asarray(mask) > 0)
    if "drift" in faults:
        pixels[..., :3] = _regenerated(pixels[..., :3])
    service = Image.fromarray(pixels)
    composite = service if "skip paste-back" in faults else Image.composite(service, source, mask)
    export = composite.convert("RGB") if "drop alpha" in faults else composite
    if "recompress" in faults:
        export = Image.open(io.BytesIO(_encoded(composite.convert("RGB"), "JPEG", quality=70)))
        export.putalpha(composite.getchannel("A"))
    return {name: png(image) for name, image in (("service", service), ("composite", composite), ("export", export))}


def remove_cup_warmly(source: Image.Image, mask: Image.Image, warmth: float) -> bytes:
    """A model that redraws the whole frame, with so many levels more red and less blue."""
    filled = _inpaint(np.asarray(source), np.asarray(mask) > 0)
    return png(Image.fromarray(_regenerated(filled, curve=1, cast=(warmth, 0, -warmth))))


def table_with(cup: Cup, *, respelt: bool = False) -> Image.Image:
    shot = product_shot("S0UTH" if respelt else "NORTH", RED if cup == "red" else GREEN).convert("RGB")
    return Image.fromarray(_inpaint(np.asarray(shot), np.asarray(cup_mask()) > 0)) if cup == "none" else shot


@cache
def by_instruction(cup: Cup, *, respelt: bool) -> bytes:
    """An instruction editor, which returns a slightly cropped picture at its own size. Nothing is pasted back."""
    reframed = table_with(cup, respelt=respelt).resize((624, 416), Image.Resampling.LANCZOS, box=(6, 3, 717, 477))
    return png(Image.fromarray(_regenerated(np.asarray(reframed))))


def recolor_cup(faults: Collection[Fault]) -> dict[str, bytes]:
    return dict.fromkeys(("service", "composite", "export"), by_instruction("green", respelt="redraw logo" in faults))


def remove_van() -> bytes:
    """A video editor, which for half a second also paints over some windows."""
    street = empty_street()
    spoilt = street.copy()
    spoilt.paste(tuple(np.asarray(street)[WINDOWS[1], WINDOWS[0]].tolist()), WINDOWS)
    return h264((np.asarray(spoilt if n + 1 in WINDOWLESS_FRAMES else street) for n in range(VIDEO_FRAMES)), 20)


def cover_plates(frames: list[tuple[np.ndarray, Box]], faults: Collection[Fault]) -> dict[str, bytes]:
    """An H.264 file for each boundary."""
    service = []
    for frame, (left, top, right, bottom) in frames:
        place = window((left - 4, top - 4, right + 4, bottom + 4))
        service.append(frame.copy())
        service[-1][place] = 40  # blurred text can often be read again
    lost = EXPOSED_FRAMES if "lose blur" in faults else ()
    composite = [frames[index][0] if index + 1 in lost else frame for index, frame in enumerate(service)]
    return {"service": h264(service, 16), "composite": h264(composite, 18), "export": h264(composite, 26)}


def png(image: Image.Image) -> bytes:
    return _encoded(image, "PNG", compress_level=1)


def h264(frames: Iterable[np.ndarray], crf: int) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=12, options={"crf": str(crf), "threads": "1"})
        stream.width, stream.height = VIDEO_SIZE
        stream.pix_fmt = "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()


def _regenerated(rgb: np.ndarray, curve: float = 0.96, cast: tuple[float, float, float] = (0, 0, 0)) -> np.ndarray:
    """As a generative model's decoder leaves it: with a tone curve, and slightly other fine detail."""
    noise = cv2.GaussianBlur(np.random.default_rng(3).normal(0, 3, rgb.shape), (0, 0), 0.8)
    return np.clip(255 * (rgb / 255) ** curve + cast + noise + 0.5, 0, 255).astype(np.uint8)


def _inpaint(rgb: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Blend each row across the hole, which suits a scene whose lines run sideways."""
    filled = rgb.copy()
    for row in np.flatnonzero(hole.any(axis=1)):
        missing, known = np.flatnonzero(hole[row]), np.flatnonzero(~hole[row])
        for channel in range(3):
            filled[row, missing, channel] = np.interp(missing, known, rgb[row, known, channel])
    return filled


def _encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()
