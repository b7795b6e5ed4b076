"""The alternatives. Each reports regions, and is given the settings that turn out best on the scored pairs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pixelfence.verifier.imaging.delta import pixel_delta
from pixelfence.verifier.outcomes import Box

Regions = list[tuple[Box, float]]  # each with its size or score


@dataclass(frozen=True)
class Peer:
    name: str
    thresholds: tuple[float, ...]
    find: Callable[[np.ndarray, np.ndarray, np.ndarray], list[Regions]]  # one list for each threshold


TOLERANCES = (4, 8, 12, 16, 24, 32, 48, 64)
REDUCTIONS = (2, 4, 8)
BLAZEDIFF_THRESHOLDS = (0.025, 0.05, 0.1, 0.2)  # 0.1 is its default


def _fixed_threshold(source: np.ndarray, candidate: np.ndarray, protected: np.ndarray) -> list[Regions]:
    delta = pixel_delta(source, candidate) * protected
    found = []
    for tolerance in TOLERANCES:
        extents = cv2.connectedComponentsWithStats((delta > tolerance).view(np.uint8), connectivity=4)[2][1:]
        largest = extents[np.argsort(-extents[:, 4])[:50]].tolist()
        found.append([((x, y, x + width, y + height), area) for x, y, width, height, area in largest])
    return found


def _reduced(source: np.ndarray, candidate: np.ndarray, protected: np.ndarray) -> list[Regions]:
    """The plain measure: the difference of the two pictures once they are reduced, less its median, cell by cell."""
    found = []
    for factor in REDUCTIONS:
        size = source.shape[1] // factor, source.shape[0] // factor
        sides = source, candidate, protected
        before, after, cover = (
            cv2.resize(side.astype(np.float32), size, interpolation=cv2.INTER_AREA) for side in sides
        )
        moved = after - before
        levels = np.abs(moved - np.median(moved[cover == 1], axis=0)).max(axis=2) * (cover == 1)
        rows, columns = np.unravel_index(np.argsort(-levels, axis=None)[:50], levels.shape)
        found.append(
            [
                ((x * factor, y * factor, (x + 1) * factor, (y + 1) * factor), float(levels[y, x]))
                for y, x in zip(rows.tolist(), columns.tolist(), strict=True)
            ]
        )
    return found


def _blazediff(source: np.ndarray, candidate: np.ndarray, protected: np.ndarray) -> list[Regions]:
    """It takes no mask, so the source is pasted over all that may change."""
    from blazediff_interpret import interpret_buffers

    sides = source, np.where(protected[..., None], candidate, source)
    files = [cv2.imencode(".png", rgb[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 0])[1].tobytes() for rgb in sides]
    found = []
    for threshold in BLAZEDIFF_THRESHOLDS:
        regions = [(r["bbox"], r["pixelCount"]) for r in interpret_buffers(*files, threshold=threshold)["regions"]]
        found.append([((b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"]), size) for b, size in regions])
    return found


FIXED_THRESHOLD = Peer("fixed tolerance", TOLERANCES, _fixed_threshold)
REDUCED = Peer("reduced difference", REDUCTIONS, _reduced)
BLAZEDIFF = Peer("blazediff-interpret", BLAZEDIFF_THRESHOLDS, _blazediff)


def evidence(regions: Regions, planted: Box | None) -> float:
    """The strongest region that overlaps the planted change; in a clean pair, the strongest anywhere."""
    return max((size for box, size in regions if planted is None or _overlap(box, planted)), default=0)


def best_in_hindsight(clean: Sequence[list[float]], planted: Sequence[list[float]], share: float) -> tuple[int, float]:
    """The setting and least region size that find most while flagging at most `share` of the clean pairs."""
    limits = np.sort(clean, axis=0)[-1 - int(share * len(clean))]
    setting = int((np.array(planted) > limits).sum(axis=0).argmax())
    return setting, float(limits[setting])


def _overlap(first: Box, second: Box) -> bool:
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]
