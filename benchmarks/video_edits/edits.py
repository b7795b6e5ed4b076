"""The real edits, and clean excerpts of them to plant faults in."""

from __future__ import annotations

import csv
import re
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pixelfence.verifier import Contract, VideoEditResult
from pixelfence.verifier.coverage.frames import Planes
from pixelfence.verifier.coverage.sources import open_source
from pixelfence.verifier.video_edit.check import measure_video_edit
from pixelfence.verifier.video_edit.clip import read_shots
from pixelfence.verifier.video_edit.inputs import VideoInputs
from pixelfence.verifier.video_edit.shelf import listed_length
from tests.clips import SOUND_RATE, read_sound, write_clip
from tests.support import DATA

FOLDER = DATA / "video-edits"
TUNING = ("sttn_drift", "lama_smoke", "musetalk_avatar")
SCORING = ("lama_boat", "wav2lip_mona", "telea_street")
_CLEAN_BOXES = {"lama_smoke": (380, 292, 910, 420)}  # the table's box is too small on purpose
_STREET_BOX = (300, 40, 460, 110)


@dataclass(frozen=True)
class Edit:
    name: str
    inputs: VideoInputs
    contract: Contract
    right: tuple[str, ...] = ("PASS",)

    def check(self, candidate: Path | None = None, **options: Any) -> VideoEditResult:
        return measure_video_edit(
            replace(self.inputs, candidate=candidate or self.inputs.candidate), self.contract, **options
        )


def real_edits() -> list[Edit]:
    edits = []
    with (FOLDER / "triples.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            folder, permitted = FOLDER / row["name"], row["permitted"]
            boxed = "," in permitted
            boxes = [tuple(map(int, permitted.split(",")))] if boxed else []
            inputs = VideoInputs(
                folder / "source.mp4", folder / "candidate.mp4", None if boxed else folder / permitted, boxes
            )
            values = {key.replace("-", "_"): value for key, value in re.findall(r"--(\S+) (\S+)", row["options"])}
            edits.append(
                Edit(
                    row["name"],
                    inputs,
                    Contract.from_file("drift").with_values(values),
                    tuple(row["status"].split("|")),
                )
            )
    return edits


def clean_edit(name: str, cache: Path) -> Edit:
    if name == "telea_street":
        return _street(cache)
    edit = next(edit for edit in real_edits() if edit.name == name)
    return replace(edit, inputs=replace(edit.inputs, boxes=[_CLEAN_BOXES[name]])) if name in _CLEAN_BOXES else edit


def _street(cache: Path) -> Edit:
    """A caption is drawn on real footage, and OpenCV's inpainting takes it off again."""
    source, candidate = cache / "street.mp4", cache / "street-inpainted.mp4"
    if not candidate.exists():
        caption, frames = np.zeros((432, 768), np.uint8), open_source(DATA / "video/car-detection.mp4").frames()
        cv2.putText(caption, "CAM 07", (310, 90), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255,), 3)
        write_clip(
            source, (np.maximum(one.rgb(), caption[..., None]) for one in islice(frames, 60, 100)), rate=12.5, crf=16
        )
        hole = cv2.dilate(caption, np.ones((7, 7), np.uint8))
        filled = (cv2.inpaint(one.rgb(), hole, 3, cv2.INPAINT_TELEA) for one in open_source(source).frames())
        write_clip(candidate, filled, rate=12.5)
    return Edit("telea_street", VideoInputs(source, candidate, None, [_STREET_BOX]), Contract.from_file("drift"))


class Excerpt:
    """A clean edit's first frames as Y, Cr and Cb, with real speech. The source's samples are kept exactly."""

    def __init__(self, edit: Edit, count: int, cache: Path) -> None:
        with closing(read_shots(edit.inputs, edit.contract)) as shots:
            read = list(islice(shots, count))
        self.before, self.after = ([channels(getattr(shot, side)) for shot in read] for side in ("before", "after"))
        self.mask, self.speaks = read[0].layout.mask.requested, edit.contract.sound == "replaced"
        self.rate, own_rate = (
            listed_length(open_source(one)).rate or 24 for one in (edit.inputs.candidate, edit.inputs.source)
        )
        self._tags = [1 if frame.matrix == "bt709" else None for frame in read[0].pair[2:]]
        source = cache / f"{edit.name}-{count}.mkv"
        if not source.exists():
            frames = islice(
                open_source(edit.inputs.source).frames(), read[-1].pair.source_number + (own_rate > 2 * self.rate) * 3
            )
            kept = (planar(channels(frame.planes())) for frame in frames)
            write_clip(source, kept, rate=own_rate, crf=0, sound=self.sound, codec="flac", tag=self._tags[0])
        self.edit = replace(edit, inputs=replace(edit.inputs, source=source))

    @cached_property
    def sound(self) -> np.ndarray:
        return self.speech("wav2lip_mona/candidate.mp4")

    def speech(self, file: str) -> np.ndarray:
        return read_sound(FOLDER / file)[:, SOUND_RATE * 5 // 4 :][:, : round(len(self.after) / self.rate * SOUND_RATE)]

    def write(self, path: Path, frames: list[np.ndarray], crf: int, sound: np.ndarray | None) -> Path:
        return write_clip(path, map(planar, frames), rate=self.rate, crf=crf, sound=sound, tag=self._tags[1])


def channels(planes: Planes) -> np.ndarray:
    colors = (plane.repeat(2, 0).repeat(2, 1) for plane in (planes.red, planes.blue))
    return cv2.merge([np.ascontiguousarray(planes.luma), *colors])


def planar(frame: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(frame)
    colors = (cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).ravel() for plane in (blue, red))
    return np.concatenate([luma.ravel(), *colors]).reshape(-1, frame.shape[1])
