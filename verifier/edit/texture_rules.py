"""How much fine contrast the protected area kept, and what blocks, bands and smears a codec left in it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from .blocks import BLOCK, sample_blocks
from .survey import Asked, Observation, Survey

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as JPEG has it
_WAVES = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS) / 4  # so that squares add up to a variance
_CYCLES = np.hypot(*np.indices((BLOCK, BLOCK))) / 2  # across a block
_FINE = (_CYCLES >= 2) & (_CYCLES < 4)  # stripes 4 to 8 px apart: the finest that codecs and autoencoders keep
_STRUCTURE = (_CYCLES >= 1) & (_CYCLES < 4)  # up to 16 px apart, where grain counts for little
# Levels of contrast, as measured on the benchmark's fitting photographs.
_FAINT, _STRONG = 2.5, 6  # below the first lies grain, which any codec may drop; the second outlasts WebP at 10
_PLAIN, _BUSY = 0.4, 4  # a plain fill can show no band, and a busy one hides it
_MOST_STEP = 12  # a step of JPEG at quality 8; a higher one is an edge, and counts as this
_LEAST_BLOCKS = 16  # fewer are one object, which is the local rule's to judge
_GRID = 8  # pixels: JPEG's blocks


@dataclass(frozen=True, eq=False)
class WholeBlocks:
    """One picture's blocks that lie wholly in the protected area."""

    rgb: np.ndarray
    luma: np.ndarray

    def contrast(self, band: np.ndarray) -> np.ndarray:
        return np.linalg.norm((_WAVES.T @ self.luma[:, :BLOCK, :BLOCK] @ _WAVES)[:, band], axis=1)


def detail_kept(survey: Survey, asked: Asked) -> Observation:
    """Contrast, not likeness: texture that an editor redrew as strongly counts as kept."""
    kept = []
    for before, after in survey.once(_whole):
        had, has = before.contrast(_FINE), after.contrast(_FINE)
        classes = ((had >= low) & (had < high) for low, high in pairwise((_FAINT, _STRONG, np.inf)))
        kept += [float(np.median(has[alike] / had[alike])) for alike in classes if alike.sum() >= _LEAST_BLOCKS]
    value = round(min(kept, default=1.0), 3)
    message = f"protected region lost detail: it kept {value:.1%} of its fine contrast, below {asked.limit:.1%}"
    return Observation(value, message)


def compression_damage(survey: Survey, asked: Asked) -> Observation:
    found = [(0.0, "blocks")]
    for before, after in survey.once(_whole):
        found.append((_smearing(before.contrast(_STRUCTURE), after.contrast(_STRUCTURE)), "smears"))
        texture = before.contrast(_CYCLES >= 1)
        smooth = (texture >= _PLAIN) & (texture < _BUSY)
        if smooth.sum() >= _LEAST_BLOCKS:
            # The lesser, since taking away the source's own blocks leaves a grid in the difference too.
            shown = after.rgb[smooth]
            blocking = min(_blocking(rgb, texture[smooth]) for rgb in (shown - before.rgb[smooth], shown))
            found += [(blocking, "blocks"), (_banding(before.luma[smooth], after.luma[smooth]), "bands")]
    value, kind = max(found)
    message = f"protected region shows compression damage: {kind} of {value:.2f} levels exceed {asked.limit:g}"
    return Observation(round(value, 2), message)


def _whole(survey: Survey) -> list[list[WholeBlocks]]:
    found = []
    for blocks in survey.once(sample_blocks):
        whole, shape = blocks.inside.all(axis=1), (-1, BLOCK + 1, BLOCK + 1, 3)
        sides = (side[whole].astype(np.float32).reshape(shape) for side in (blocks.source, blocks.candidate))
        found.append([WholeBlocks(rgb, rgb @ _LUMA) for rgb in sides])
    return found


def _blocking(rgb: np.ndarray, texture: np.ndarray) -> float:
    """How much higher the steps are on one line in every eight, wherever a crop or a turn has put that line."""
    total = 0.0
    for turned in (rgb, rgb.swapaxes(1, 2)):
        runs = sum(turned[:, :, start:BLOCK:4] for start in range(4)) / 4  # of 4 px along the line
        steps = np.diff(runs, axis=1).reshape(len(rgb), BLOCK // _GRID, _GRID, -1).clip(-_MOST_STEP, _MOST_STEP)
        energy = np.square(steps).mean(axis=(1, 3)) / (1 + texture[:, None] / 2)  # texture masks a step
        energy = np.roll(energy, -int(energy.mean(axis=0).argmax()), axis=1)
        excess = energy[:, 0] - energy[:, 2::2].mean(axis=1)  # lines of the same parity, as a doubled size has them
        total += max(float(excess.mean() - 2 * excess.std() / len(excess) ** 0.5), 0)  # less what chance explains
    return (total / 2) ** 0.5


def _banding(before: np.ndarray, after: np.ndarray) -> float:
    """The contrast that was added to blocks which became plateaus, as under a palette or too few bits."""
    was_level, level = ((np.diff(luma, axis=2) == 0).mean(axis=(1, 2)) for luma in (before, after))
    added = (after.var(axis=(1, 2)) - before.var(axis=(1, 2))) * (level > np.maximum(was_level, 0.5))
    most = (_MOST_STEP / 2) ** 2
    return max(float(added.clip(-most, most).mean()), 0) ** 0.5


def _smearing(had: np.ndarray, has: np.ndarray) -> float:
    """The amplitude that faint structure lost beyond strong structure's share, as WebP and AVIF smooth it away."""
    faint, strong = (had >= _FAINT) & (had < _STRONG), had >= 2 * _STRONG
    if min(faint.sum(), strong.sum()) < _LEAST_BLOCKS:
        return 0.0
    kept = min(float(np.median(has[strong] / had[strong])), 1)
    return 2**0.5 * float(np.median(kept * had[faint] - has[faint]))
