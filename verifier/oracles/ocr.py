"""Read text with RapidOCR, from the models in its wheel. Nothing is downloaded, sent or printed."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..imaging.boxes import overlap
from ..imaging.filters import fitted_size, resized, seen
from ..media import ImageInput, Picture, load_picture
from ..outcomes import Box, missing_extra
from .judging import cannot_run

_LONGEST_SIDE = 2000  # RapidOCR's own limit; larger areas are read in tiles, so small print is not shrunk away
_TILE_OVERLAP = 400
_SHORTEST_SIDE = 96  # the detector misses text that fills its input, so a small area is enlarged and padded
_ENLARGED_SIDE = 1024  # up to here an area is doubled, without which 8 px type is not detected
_PADDING = 16
_SLANT = 20  # degrees: text at 30 was missed, and is found at 10
_LONGEST_LINE = 1600  # pixels handed to the recognizer, whose cost grows with width

_lock = threading.Lock()  # the engine keeps each call's options in itself


@dataclass(frozen=True)
class Line:
    text: str
    confidence: float
    box: Box
    height: float  # of the line's box, in the picture's pixels; capitals fill about two thirds of it
    centres: tuple[float, ...] = ()  # about how far across the picture each character of `text` is, if that was asked


def is_installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


def find_lines(image: ImageInput, box: Box | None = None, *, characters: bool = False, zoom: float = 1) -> list[Line]:
    """The lines of text in a picture or a part of it, in reading order. A `zoom` below 1 looks from further away."""
    picture = load_picture(image)
    box = box or (0, 0, *picture.size)
    lines = _lines_at_once(picture, box, characters, zoom)
    if zoom == 1 and max(box[2] - box[0], box[3] - box[1]) > _LONGEST_SIDE:
        step = _LONGEST_SIDE - _TILE_OVERLAP
        for top in range(box[1], max(box[3] - _TILE_OVERLAP, box[1] + 1), step):
            for left in range(box[0], max(box[2] - _TILE_OVERLAP, box[0] + 1), step):
                tile = (left, top, min(left + _LONGEST_SIDE, box[2]), min(top + _LONGEST_SIDE, box[3]))
                found = _lines_at_once(picture, tile, characters)
                lines += [new for new in found if not any(_repeats(new, old) for old in lines)]
    return lines


def find_slanted_lines(picture: Picture, box: Box) -> list[Line]:
    """A second look, turned either way, since the detector passes over some slanted text. Each line's box is `box`."""
    from PIL import Image

    upright, lines = Image.fromarray(resized(seen(picture, box), fitted_size(box, _LONGEST_SIDE))), []
    for degrees in (-_SLANT, _SLANT):
        turned = load_picture(upright.rotate(degrees, Image.Resampling.BICUBIC, expand=True))
        lines += [replace(line, box=box) for line in _lines_at_once(turned, (0, 0, *turned.size))]
    return lines


def read_as_line(image: ImageInput, box: Box | None = None) -> Line:
    """Recognition alone, which still reads faint text that the detector passes over."""
    picture = load_picture(image)
    box = box or (0, 0, *picture.size)
    rgb = resized(seen(picture, box), fitted_size(box, _LONGEST_LINE))
    scale = 48 / rgb.shape[0]  # the recognizer's own height
    rgb = resized(rgb, (min(max(round(rgb.shape[1] * scale), 48), _LONGEST_LINE), 48))
    result = _call(rgb, detect=False)
    text, confidence = (result.txts[0], result.scores[0]) if getattr(result, "txts", None) else ("", 0.0)
    return Line(text.strip(), float(confidence), box, box[3] - box[1])


def overlaps(first: Box, second: Box) -> bool:
    """Whether they share a third of the smaller one: neighbouring lines of text touch, and share less."""
    return overlap(first, second) > 1 / 3


def _repeats(new: Line, old: Line) -> bool:
    """Small print inside the box of a much larger line is a line of its own."""
    return overlaps(new.box, old.box) and old.height < 2 * new.height and old.confidence > new.confidence - 0.1


def _lines_at_once(picture: Picture, box: Box, characters: bool = False, zoom: float = 1) -> list[Line]:
    width, height = box[2] - box[0], box[3] - box[1]
    wanted = max(1, _SHORTEST_SIDE / min(width, height), min(2, _ENLARGED_SIDE / max(width, height)))
    scale = zoom * min(wanted, (_LONGEST_SIDE - 2 * _PADDING) / max(width, height))
    rgb = resized(seen(picture, box), (max(1, round(width * scale)), max(1, round(height * scale))))
    border = np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), axis=0).tolist()
    padded = cv2.copyMakeBorder(rgb, _PADDING, _PADDING, _PADDING, _PADDING, cv2.BORDER_CONSTANT, value=border)
    result = _call(padded, detect=True, characters=characters)
    if not getattr(result, "txts", None):
        return []
    lines = []
    placed = [
        [(word, (np.mean(at, axis=0)[0] - _PADDING) / scale + box[0]) for word, _, at in words]
        for words in (result.word_results if characters else ())
    ]
    for corners, text, confidence in zip(result.boxes, result.txts, result.scores, strict=True):
        points = np.clip((np.asarray(corners, float) - _PADDING) / scale + box[:2], box[:2], box[2:])
        (left, top), (right, bottom) = np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))
        thickness = min(np.linalg.norm(points[1] - points[0]), np.linalg.norm(points[3] - points[0]))
        if right > left and bottom > top:
            place = (int(left), int(top), int(right), int(bottom))
            centres = _centres(text.strip(), placed, place)
            lines.append(Line(text.strip(), float(confidence), place, float(thickness), centres))
    return lines


def _centres(text: str, placed: list[list[tuple[str, float]]], box: Box) -> tuple[float, ...]:
    """RapidOCR leaves out spaces, and lines that it could not place, so a line's own are found by what they spell."""
    marks = [index for index, mark in enumerate(text) if not mark.isspace()]
    for characters in placed:
        spelt, across = [mark for mark, _ in characters], [x for _, x in characters]
        if marks and spelt == [text[index] for index in marks] and box[0] <= np.mean(across) <= box[2]:
            placed.remove(characters)
            return tuple(np.interp(range(len(text)), marks, across).tolist())
    return ()


def _call(rgb: np.ndarray, *, detect: bool, characters: bool = False) -> Any:
    with _lock:
        return _engine()(
            np.ascontiguousarray(rgb[..., ::-1]),
            use_det=detect,
            use_cls=detect,
            use_rec=True,
            return_word_box=characters,
            return_single_char_box=characters,
        )


@cache
def _engine() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
        import rapidocr
        from rapidocr.main import RapidOCR
    except ModuleNotFoundError:
        raise missing_extra("ocr", "reading text") from None
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)  # fatal only
    settings: dict[str, object] = {
        "Global.log_level": "critical",
        "Global.text_score": 0.0,  # keep uncertain readings: they are what makes a verdict unsure
        "Det.limit_side_len": 64,  # its default enlarges every crop to 736 pixels on the short side
        "Rec.rec_batch_num": 1,  # in a batch, a line's padding and so its reading depend on the other lines
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # the same sums in the same order on every machine
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    }
    # Given no path, RapidOCR fetches any model that it finds missing or altered.
    for part in ("Det", "Cls", "Rec"):
        models = sorted((Path(rapidocr.__file__).parent / "models").glob(f"*_{part.lower()}_*.onnx"))
        if not models:
            raise cannot_run("rapidocr is installed without its models, and pixelfence downloads none. Reinstall it.")
        settings[f"{part}.model_path"] = str(models[-1])
    return RapidOCR(params=settings)
