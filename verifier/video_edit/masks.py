"""What may change on each of the source's frames: a still mask, boxes, a moving mask or a file of targets."""

from __future__ import annotations

import codecs
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..coverage.contract import CoverageContract
from ..coverage.frames import Frame, resize
from ..coverage.sources import Source, declared_targets, open_source
from ..coverage.targets import TargetSet
from ..imaging.masks import CUT, Mask, MaskConvention, MaskFit, convert_mask, no_mask, require_mask_size, with_shapes
from ..imaging.shapes import window
from ..media import load_picture
from ..media.header import sniff
from ..outcomes import Code, Transform, VerificationError
from .inputs import VideoInputs
from .shelf import Shelf, listed_length, video_file

OPTIONAL = CUT  # the level of a target that is not required: it may change, and need not
_RINGING = 24  # levels that a codec leaves on black, and that limited range gives it
_EDGE = np.ones((7, 7), np.uint8)  # a lossy edge rises from black to its full level within this
_MANY_GRAYS = 12  # of 32; a mask with more, which also follows the source, is an overlay on the picture
_FOLLOWS = 0.6


class Masks:
    """`on(number)` gives the very same object for as long as nothing moves, so that work on it can be shared."""

    def __init__(self, source: Source, inputs: VideoInputs) -> None:
        mask, name, convention, fit = inputs.mask, inputs.names[2], inputs.mask_convention, inputs.mask_fit
        self._source, self._size = source, source.info.size
        self._convention: MaskConvention | None = convention
        self._fit: MaskFit | None = fit
        self._clip: Source | None = None
        self._targets: TargetSet | None = None
        still = None
        if isinstance(mask, str | os.PathLike) and holds_targets(Path(mask)):
            self._targets = declared_targets(source, mask, CoverageContract(), None, name)
        elif mask is not None and (opened := open_source(mask, name, "mask")).info.kind != "image":
            self._clip = opened
        elif mask is not None:
            picture = load_picture(mask, "mask")
            still = convert_mask(
                replace(picture, name=name or picture.name), self._size, convention=convention, fit=fit
            )
        self._still = self._last = with_shapes(still, inputs.boxes, inputs.polygons, self._size)
        self.name = self._clip.name if self._clip else name or str(mask) if self._targets else self._still.name
        self.moving = bool(self._clip or self._targets)
        self.marks_frames = bool(self._targets)  # whether it says when there is something to edit, once all is read
        self.stated = self.moving or self._still.stated
        self.transforms: tuple[Transform, ...] = self._still.transforms
        self._number, self._shelf = 0, self._clip and Shelf(self._clip)
        if self._clip:
            require_mask_size(self._clip.info.size, self._size, self.name, fit)
            self._require_no_picture(self._clip)
            if listed_length(self._clip).frames != listed_length(source).frames:
                self._require_length_by_decoding()

    def on(self, number: int) -> Mask:
        if self.moving and number != self._number:
            levels = np.maximum(self._drawn(number), self._still.levels)
            if not (self._number and np.array_equal(levels, self._last.levels)):
                self.marks_frames |= bool(self._number)
                self._last = Mask(levels, self.name, stated=bool(levels.any()))
            self._number = number
        return self._last

    def require_frames(self, count: int) -> None:
        """Call it with the number of the source's frames that were decoded."""
        if self._targets:
            self._targets.require_frames(count)
        if self._shelf and (own := self._shelf.count()) != count:
            raise VerificationError(
                Code.MASK_MISMATCH,
                f"{self.name} has {own:,} frames but {self._source.name} has {count:,}. "
                "Export one mask for each of the source's frames, or give one still mask for all of them.",
            )

    def close(self) -> None:
        if self._shelf:
            self._shelf.close()

    def _require_length_by_decoding(self) -> None:
        with closing(Shelf(self._source)) as frames:
            self.require_frames(frames.count())

    def _drawn(self, number: int) -> np.ndarray:
        levels = no_mask(self._size).levels
        if self._targets:
            for target in sorted(self._targets.on_frame(number), key=lambda one: one.required):
                shape = target.shape()
                levels[window(target.box)][... if shape is None else shape] = 255 if target.required else OPTIONAL
            return levels
        assert self._shelf
        if (frame := self._shelf.frame(number)) is None:
            self._require_length_by_decoding()
            return levels
        marked = self._marked(frame)
        if frame.size == self._size:
            return marked
        if marked.min() == marked.max():
            return levels + marked.max()
        fitted = convert_mask(load_picture(marked, "mask"), self._size, fit=self._fit)
        self.transforms = fitted.transforms
        return fitted.levels

    def _marked(self, frame: Frame) -> np.ndarray:
        """Whatever stands clear of black, in any gray or colour, cut halfway up its edge."""
        assert self._clip
        alpha, convention = frame.alpha(), self._convention
        if convention is None and alpha is not None:
            raise VerificationError(
                Code.MASK_AMBIGUOUS,
                f"{self.name} has transparency, so it could mark the edit by alpha or by colour. State its convention "
                "(--mask-convention, or `convention` in a suite): transparent, opaque, white, black or nonzero.",
            )
        if convention in {"opaque", "transparent"}:
            levels = np.full(frame.size[::-1], 255, np.uint8) if alpha is None else alpha
        else:
            red, green, blue = cv2.split(frame.rgb())
            levels = cv2.max(cv2.max(red, green), blue)
        if convention in {"black", "transparent"}:
            levels = 255 - levels
        elif convention == "nonzero" and alpha is not None:
            levels = levels * (alpha > 0)
        if not video_file(self._clip) and levels.max() <= _RINGING and not levels.min():  # labels, such as 1 and 2
            return cv2.compare(levels, np.zeros_like(levels), cv2.CMP_GT)
        return cv2.compare(
            levels, np.maximum(np.asarray(cv2.dilate(levels, _EDGE), np.uint8) >> 1, _RINGING), cv2.CMP_GT
        )

    def _require_no_picture(self, clip: Source) -> None:
        if self._convention in {"opaque", "transparent"}:
            return
        with closing(clip.frames()) as masks, closing(self._source.frames()) as frames:
            drawn, shown = (next(each).planes().thumbnail for each in (masks, frames))
        grays = np.count_nonzero(np.bincount(drawn.ravel() >> 3) > drawn.size / 200)
        alike = cv2.matchTemplate(resize(drawn, shown.shape[::-1]), shown, cv2.TM_CCOEFF_NORMED).item()
        if alike > (_FOLLOWS if grays > _MANY_GRAYS else 0.95 if grays > 4 else 1):
            raise VerificationError(
                Code.MASK_AMBIGUOUS,
                f"{self.name} shows the source's picture, so it is a preview or an overlay and no mask. "
                "Export the mask by itself, on black.",
            )


def holds_targets(path: Path) -> bool:
    """Text, or a folder of it. Whatever cannot be read is left for the reader of media to explain."""
    try:
        if path.is_dir():
            suffixes = {file.suffix.lower() for file in path.iterdir()}
            return (".txt" in suffixes or (path / "labels").is_dir()) and not suffixes & {".png", ".jpg", ".jpeg"}
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(256)
    except OSError:
        return False
    if sniff(head) or head.startswith((b"YUV4MPEG", b"version https://git-lfs")):
        return False
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PK")) or min(head, default=0) >= ord("\t")
