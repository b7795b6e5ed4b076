"""The files that a coverage check leaves: tables, pictures of the worst frames, and an annotated video."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from ...evidence.records.evidence_level import EvidenceLevel, level_in_force
from ...verifier.coverage.check import Coverage
from ...verifier.coverage.pairing import read_pairs
from ...verifier.coverage.results import CoverageResult, FrameMeasurement
from ...verifier.coverage.tables import TABLE_NAMES
from ...verifier.imaging.shapes import padded, window
from ...verifier.media import ImageInput, encode_png
from ...verifier.outcomes import Box
from ..html.single_report import write_cover_report
from ..output_folder import InputNames, OutputFolder

# From Okabe and Ito's palette, whose colours stay apart for colour-blind readers.
_GOOD, _BAD, _REGION, _OPTIONAL = (0, 158, 115), (213, 94, 0), (86, 180, 233), (240, 228, 66)
_FOUND_TARGETS = "found-targets.csv"
_CROPS_PER_FRAME = 4
_CROP_MARGIN = 8  # pixels: room for the outline, and too little to show a bystander
_CROP_SIDE = 192  # smaller crops are enlarged to about this, by repeating pixels
_GUTTER = 4
_TEXT_HEIGHT = 720  # marks grow with frames taller than this
_UNTIMED_RATE = 10  # frames a second for stills and folders: slow enough to step through
_TIME_BASE = Fraction(1, 90000)  # MPEG's clock


def export_coverage(
    coverage: Coverage,
    media: tuple[ImageInput, ImageInput],
    out: OutputFolder,
    names: InputNames,
    level: EvidenceLevel | None,
    *,
    video: bool = False,
) -> list[Path]:
    """The result, tables, found targets and the report always; crops from level `crops`; whole frames at `full`."""
    result = coverage.result
    level = level_in_force(level, conceals=result.contract.concealment)
    tables = {f"per-{table.removesuffix('s')}.csv": coverage.tables.csv_chunks(table) for table in TABLE_NAMES}
    if coverage.found:
        tables[out.free_name(_FOUND_TARGETS)] = coverage.found.csv_chunks()
    written = []
    for name, chunks in tables.items():
        with out.creating(name, editable=name.endswith(_FOUND_TARGETS)) as path, path.open("wb") as file:
            file.writelines(chunks)
        written.append(path)
    for name, picture in _worst_pictures(result, media, level):
        written.append(out.write(f"worst/{name}.png", encode_png(picture)))
    if video:
        with out.creating("annotated.mp4") as path:
            _write_video(path, coverage, media)
        written.append(path)
    written.append(write_cover_report(coverage, media, out, names, level))
    return [out.write_result(result), *written]


def _worst_pictures(
    result: CoverageResult, media: tuple[ImageInput, ImageInput], level: EvidenceLevel
) -> Iterator[tuple[str, np.ndarray]]:
    """What `level` permits of each worst frame, with a name fit for a file. A crop has the source on its left."""
    worst = {frame.frame: frame for frame in result.worst_frames}
    if level == "none" or not worst:
        return
    for number, before, after in read_pairs(*media, result.contract, worst):
        frame = worst[number]
        for index, box in enumerate(_places(frame, result), 1):
            yield f"frame-{number:06}-crop-{index}", _side_by_side(before, after, box)
        if level == "full":
            yield f"frame-{number:06}", annotate(after, frame)


def annotate(rgb: np.ndarray, frame: FrameMeasurement) -> np.ndarray:
    """A copy with accepted regions, targets by their state, and the rules that the frame breaks."""
    canvas = rgb.copy()
    scale = max(round(len(canvas) / _TEXT_HEIGHT), 1)
    for region in frame.regions:
        if not region.rejected:
            _outline(canvas, region.bbox, _REGION, scale)
    for box in frame.suspect_boxes:
        _outline(canvas, box, _OPTIONAL, 2 * scale)
    if frame.protected_bbox:
        _outline(canvas, frame.protected_bbox, _BAD, scale)
    for target in frame.targets:
        color = _GOOD if target.state == "covered" else _BAD if target.required else _OPTIONAL
        _outline(canvas, target.bbox, color, 2 * scale)
        name = target.id.encode("ascii", "replace").decode()
        _label(canvas, f"{name}: {target.state}", target.bbox[0] - 2 * scale, target.bbox[3] + 2 * scale, color, scale)
    _label(canvas, " ".join([f"frame {frame.frame}", *frame.codes]), 0, 0, _BAD if frame.codes else _GOOD, scale)
    return canvas


def _places(frame: FrameMeasurement, result: CoverageResult) -> list[Box]:
    """What the findings point at. A frame that merely lacks processing has no such place, unless a track skips it."""
    failing = [target for target in frame.targets if target.required and target.state != "covered"]
    boxes = [target.bbox for target in sorted(failing, key=lambda target: target.covered_ratio)]
    boxes += frame.suspect_boxes
    if frame.protected_bbox:
        boxes.append(frame.protected_bbox)
    if not boxes:
        boxes = [
            track.bbox
            for track in result.tracks
            if any(gap.first_frame <= frame.frame <= gap.last_frame for gap in track.gaps)
        ]
    return boxes[:_CROPS_PER_FRAME]


def _side_by_side(before: np.ndarray, after: np.ndarray, box: Box) -> np.ndarray:
    around, halves = padded(box, _CROP_MARGIN, (before.shape[1], before.shape[0])), []
    for rgb in (before, after):
        crop = rgb[window(around)]
        zoom = max(_CROP_SIDE // max(crop.shape[:2]), 1)
        crop = crop.repeat(zoom, axis=0).repeat(zoom, axis=1)
        x1, y1, x2, y2 = ((edge - origin) * zoom for edge, origin in zip(box, around[:2] * 2, strict=True))
        _outline(crop, (x1, y1, x2, y2), _BAD, 2)
        halves.append(crop)
    return np.hstack([halves[0], np.full((len(halves[0]), _GUTTER, 3), 255, np.uint8), halves[1]])


def _outline(canvas: np.ndarray, box: Box, color: tuple[int, int, int], width: int) -> None:
    """Outside the box, so that it hides nothing of what was measured."""
    for step in range(width):
        cv2.rectangle(canvas, (box[0] - 1 - step, box[1] - 1 - step), (box[2] + step, box[3] + step), color)


def _label(canvas: np.ndarray, text: str, x: int, y: int, color: tuple[int, int, int], scale: int) -> None:
    font, size, pad = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * scale, 2 * scale
    (width, height), below = cv2.getTextSize(text, font, size, 1)
    x = max(min(x, canvas.shape[1] - width - 2 * pad), 0)
    y = max(min(y, canvas.shape[0] - height - below - pad), 0)
    cv2.rectangle(canvas, (x, y), (x + width + 2 * pad, y + height + below + pad), color, cv2.FILLED)
    cv2.putText(canvas, text, (x + pad, y + height + pad), font, size, (0, 0, 0), 1, cv2.LINE_AA)


def _write_video(path: Path, coverage: Coverage, media: tuple[ImageInput, ImageInput]) -> None:
    """What every browser plays: H.264 in 4:2:0 with even sides and its index first, on the source's clock."""
    import av

    result = coverage.result
    rate = result.reference_rate or _UNTIMED_RATE
    padding = (0, result.height % 2), (0, result.width % 2), (0, 0)
    with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), options={"crf": "20", "preset": "veryfast"}
        )
        stream.width, stream.height = result.width + result.width % 2, result.height + result.height % 2
        stream.pix_fmt = "yuv420p"
        stream.codec_context.time_base = _TIME_BASE
        stream.codec_context.colorspace = 6  # BT.601, which PyAV converts RGB with; untagged HD would play as BT.709
        tick = -1
        pairs = read_pairs(*media, result.contract)
        for frame, (number, _, rgb) in zip(coverage.tables, pairs, strict=True):
            picture = av.VideoFrame.from_ndarray(np.pad(annotate(rgb, frame), padding, "edge"), format="rgb24")
            seconds = frame.seconds if frame.seconds is not None and result.reference_rate else (number - 1) / rate
            tick = max(round(seconds / _TIME_BASE), tick + 1)
            picture.pts, picture.time_base = tick, _TIME_BASE
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
