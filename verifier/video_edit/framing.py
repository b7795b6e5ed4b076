"""Bring each pair of frames to one size and one reading of colour. Both are found once, and hold for the whole clip."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ..change.planes import touched
from ..change.rendering import draw
from ..coverage.frames import BT601, YCGCO, Frame, Planes
from ..coverage.transparency import over
from ..edit.contract import Contract
from ..edit.normalization import NormalizedPair
from ..edit.reframing import reframe
from ..edit.resolution import resampled_zones
from ..edit.sections import Reframe
from ..edit.zones import Zones, divide
from ..imaging.alignment import distance, stretched
from ..imaging.alignment.matrices import Size, chained
from ..imaging.masks import Mask, no_mask
from ..media import Header, Picture
from ..outcomes import Box, Code, Transform, VerificationError
from .masks import OPTIONAL, Masks
from .timeline import Paired

_LUMA_WEIGHTS = {BT601: (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}  # red and blue; H.273
_BETTER = 0.85  # of the difference, which another matrix must get under to be believed
_MOSTLY = 0.7  # of a frame; what a larger mask leaves is too little to align by
_SAMPLES = 800  # cells that the frame's tone is fitted to
_BACKDROP = (120, 140, 100)  # for frames with transparency: no white, black or gray thing disappears against it


class ColorReading(NamedTuple):
    """The matrices by which the source's and the candidate's samples become colours."""

    before: str
    after: str


@dataclass(frozen=True, eq=False)
class ClipLayout:
    """One mask, divided at the size at which the frames are compared."""

    mask: Mask
    zones: Zones

    @cached_property
    def protected_cells(self) -> np.ndarray:
        """Those that are protected all over."""
        return ~touched(~self.zones.protected)

    @cached_property
    def sampled_cells(self) -> np.ndarray:
        """Flat positions of protected ones."""
        return draw(self.protected_cells, _SAMPLES)

    @cached_property
    def protected_halves(self) -> np.ndarray:
        """Bytes, at half size."""
        return np.ascontiguousarray(self.zones.protected[::2, ::2]).view(np.uint8)

    @cached_property
    def halo_cells(self) -> np.ndarray:
        return ~self.protected_cells & ~touched(self.zones.requested)

    @cached_property
    def owed(self) -> np.ndarray:
        """The requested pixels, but for targets that are not required."""
        levels = self.mask.levels
        if not (levels == OPTIONAL).any():
            return self.zones.requested
        size = self.zones.requested.shape[::-1]
        return self.zones.requested & (cv2.resize(levels, size, interpolation=cv2.INTER_NEAREST) != OPTIONAL)

    @cached_property
    def owed_cells(self) -> np.ndarray:
        return touched(self.owed)


@dataclass(frozen=True, eq=False)
class Shot:
    """A pair of frames as they are compared."""

    pair: Paired
    before: Planes
    after: Planes
    layout: ClipLayout
    reading: ColorReading
    untouched: bool  # whether the frames needed no resizing, moving or other reading

    @property
    def number(self) -> int:
        return self.pair.number

    def rgb(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Of a box whose corner is at even coordinates."""
        return rgb_of(self.before.cropped(box), self.reading.before), rgb_of(
            self.after.cropped(box), self.reading.after
        )

    def delivered(self) -> tuple[np.ndarray, np.ndarray]:
        """Each at its own size, and not aligned."""
        before, after = map(rgb_of, map(_planes, self.pair[2:]), self.reading)
        return before, after

    def pictures(self) -> tuple[Picture, Picture]:
        """With every sample as it was decoded, where that is possible, since the plain pixel rule is exact."""
        if self.untouched:
            return _decoded(self.pair.before), _decoded(self.pair.after)
        before, after = self.rgb((0, 0, *self.before.size))
        return picture_of(before), picture_of(after)


class ClipFraming:
    def __init__(self, probes: Sequence[Paired], masks: Masks, contract: Contract, *, free: bool) -> None:
        """`probes` are a few pairs from the start. Of three, one may be damaged or blank."""
        self._masks, self._contract = masks, contract
        self.source_size = self.size = self._reduced = probes[0].before.size
        self.aligned: tuple[NormalizedPair, Mask] | None = None
        self._onto: np.ndarray | None = None
        self._layout: ClipLayout | None = None
        self.transforms: list[Transform] = []
        if contract.reframe:
            # A frame that is free is only resized, or it would be aligned by the very thing that may move.
            resized = free and not (contract.strict_regions or contract.changes)
            self._align(probes, contract.reframe.model_copy(update={"max_warp": 0}), moves=not resized)
        tags = [_matrix(frame) for frame in probes[0][2:]]
        self._reading = ColorReading(tags[0] or tags[1] or BT601, tags[1] or tags[0] or BT601)
        self._guessed = contract.max_local_change is not None and not all(tags)
        if self._guessed:
            self._read_colors(probes[len(probes) // 2], tags)

    def shot(self, pair: Paired) -> Shot:
        before, after = _planes(pair.before), _planes(pair.after)
        untouched = before.size == after.size == self.size and self._onto is None and not self._guessed
        before = before if before.size == self.size else before.resized(self.size)
        after = after if after.size == self._reduced else after.resized(self._reduced)
        if self._onto is not None:
            after = _moved(after, self._onto, self.size)
        return Shot(pair, before, after, self._divided(self._masks.on(pair.source_number)), self._reading, untouched)

    def _divided(self, mask: Mask) -> ClipLayout:
        if self._layout is None or self._layout.mask is not mask:
            try:
                zones = divide(mask, self._contract)
                if self.aligned and self.aligned[0].framing["resampled"]:
                    zones = resampled_zones(mask, zones, self._contract, self.size)
            except VerificationError as error:
                if error.code is not Code.MASK_ONE_SIDED or not self._masks.moving:
                    raise
                everything = np.ones(self.size[::-1], bool)  # something passes close to the lens
                zones = Zones(everything, ~everything, ~everything)
            seen = self.aligned[0].seen if self.aligned else None
            self._layout = ClipLayout(mask, zones if seen is None else zones.within(seen))
        return self._layout

    def _align(self, probes: Sequence[Paired], limits: Reframe, *, moves: bool) -> None:
        found = []
        for pair in probes:
            mask = self._masks.on(pair.source_number)
            mask = mask if mask.requested.mean() < _MOSTLY else no_mask(self.source_size)
            pictures = picture_of(pair.before.rgb()), picture_of(pair.after.rgb())
            before, after, seen, transform = reframe(*pictures, ~mask.requested, limits, moves=moves)
            found.append(
                (np.array(transform.parameters["matrix"]), NormalizedPair(before, after, (transform,), seen), mask)
            )
        matrix, pair, mask = min(found, key=lambda one: sum(distance(one[0], two[0], self.size) for two in found))
        own = probes[0].after.size
        self.aligned, self.size, self.transforms = (pair, mask), pair.source.size, list(pair.transforms)
        if np.allclose(matrix, stretched(self.source_size, own), atol=1e-4):
            self._reduced = self.size
            return
        reduction = np.minimum(np.array(self.size) / self.source_size / np.hypot(*matrix[:, :2]), 1)
        self._reduced = own if reduction.min() > 0.95 else tuple(np.rint(reduction * own).astype(int).tolist())
        self._onto = chained(stretched(own, self._reduced), matrix, stretched(self.size, self.source_size))

    def _read_colors(self, probe: Paired, tags: Sequence[str | None]) -> None:
        """A file with no tag may hold the other's samples, or have been converted by a library's default."""
        shot = self.shot(probe)
        small = max(self.size[0] // 8, 1) * 2, max(self.size[1] // 8, 1) * 2
        sides = [side.resized(small) for side in (shot.before, shot.after)]
        free = cv2.resize(shot.layout.zones.protected.view(np.uint8), small, interpolation=cv2.INTER_NEAREST)

        def difference(reading: ColorReading) -> float:
            signed = cv2.subtract(rgb_of(sides[0], reading.before), rgb_of(sides[1], reading.after), dtype=cv2.CV_32F)
            chroma = cv2.blur(signed - cv2.cvtColor(signed, cv2.COLOR_RGB2GRAY)[..., None], (3, 3))
            return sum(cv2.mean(np.abs(chroma), free)) * (1 if reading == self._reading else 1 / _BETTER)

        choices = ([tag] if tag else [BT601, "bt709"] for tag in tags)
        self._reading = min([self._reading, *(ColorReading(*both) for both in product(*choices))], key=difference)
        if any(tags) or self._reading.before != self._reading.after:
            untagged = " and ".join(
                f"the {role}, which has no colour tag, was read as {matrix.upper().replace('BT', 'BT.')}"
                for role, tag, matrix in zip(("source", "candidate"), tags, self._reading, strict=True)
                if not tag
            )
            parameters = {"source": self._reading.before, "candidate": self._reading.after}
            self.transforms.append(Transform(kind="color_tag", message=untagged, parameters={**parameters}))


def picture_of(pixels: np.ndarray) -> Picture:
    return Picture(pixels, Header("frame", pixels.shape[1], pixels.shape[0]), "a frame")


def rgb_of(planes: Planes, matrix: str) -> np.ndarray:
    red, blue = _LUMA_WEIGHTS[matrix]
    green = 1 - red - blue
    linear = np.array(
        [[1, 2 - 2 * red, 0], [1, -2 * red * (1 - red) / green, -2 * blue * (1 - blue) / green], [1, 0, 2 - 2 * blue]]
    ) * ([255 / 219, 255 / 224, 255 / 224] if planes.limited else 1)
    offset = -linear @ [16 * planes.limited, 128, 128]
    height, width = planes.luma.shape
    colors = (cv2.resize(plane, None, fx=2, fy=2)[:height, :width] for plane in (planes.red, planes.blue))
    return cv2.transform(cv2.merge([planes.luma, *colors]), np.column_stack([linear, offset]))


def _decoded(frame: Frame) -> Picture:
    alpha = frame.alpha()
    return picture_of(frame.rgb() if alpha is None else np.dstack([frame.rgb(), alpha]))


def _matrix(frame: Frame) -> str | None:
    return BT601 if frame.matrix == YCGCO or frame.alpha() is not None else frame.matrix


def _planes(frame: Frame) -> Planes:
    alpha = frame.alpha()
    if alpha is None and frame.matrix != YCGCO:
        return frame.planes()
    return Planes.from_rgb(over(frame.rgb(), alpha, _BACKDROP))


def _moved(planes: Planes, onto: np.ndarray, size: Size) -> Planes:
    half = (size[0] + 1) // 2, (size[1] + 1) // 2
    colors = chained(stretched(planes.size, planes.red.shape[::-1]), onto, stretched(half, size))
    flags, edge = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    luma, red, blue = (
        cv2.warpAffine(np.ascontiguousarray(plane), matrix, to, flags=flags, borderMode=edge)
        for plane, matrix, to in ((planes.luma, onto, size), (planes.red, colors, half), (planes.blue, colors, half))
    )
    return Planes(luma, red, blue, planes.limited)
