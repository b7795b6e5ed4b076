"""The real pairs, split by source picture, and the bad cases that are made from them."""

from __future__ import annotations

import csv
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from pixelfence.verifier.edit.comparison import Comparison
from pixelfence.verifier.imaging.filters import distance_to, resized, seen
from pixelfence.verifier.imaging.shapes import bounding_box, padded, window
from pixelfence.verifier.judge.requests import read_requests

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
# These of requests/ share a source with instruction/, so they go where it goes.
_SHARED_SOURCE = re.compile(r"unknown-parrot1|.*-catsign|fibo-fist|uniworld-robin|.*-book|gpt-mooncake")
# instruction/ has no `done` column. In the first two the bird is gone, and in the others the bottom text is not redone.
_NOT_DONE = {"nano-robin", "qwen-robin", "nano-mooncake", "qwen-mooncake"}
_FRAMES = {"sttn_drift": 26}  # its first frame hides the car in smoke
_FILLERS = {"the", "with", "into", "from", "and", "add", "remove", "replace", "change", "make", "turn"}


@dataclass(frozen=True)
class Pair:
    folder: Path
    reverse: bool  # a real removal is a real addition backwards
    group: str
    instruction: str

    @property
    def name(self) -> str:
        return self.folder.name + " reversed" * self.reverse

    def pictures(self) -> list[Path | np.ndarray]:
        files = [next(self.folder.glob(f"{role}.*")) for role in ("source", "candidate")]
        return [_frame(file) if file.suffix == ".mp4" else file for file in files][:: -1 if self.reverse else 1]


def real_pairs(*, tuning: bool) -> list[Pair]:
    """Those that are only borderline are left out, since either verdict is right."""
    pairs = []
    for folder in ("instruction", "requests"):
        for row in _rows(DATA / folder / "pairs.tsv"):
            undone = row.get("done") == "partly" or row["name"] in _NOT_DONE
            group = "did more" if row["collateral"] != "none" else "not done" if undone else "clean"
            tunes = folder == "instruction" or bool(_SHARED_SOURCE.fullmatch(row["name"]))
            if tunes == tuning and (group != "clean" or not row["borderline"]):
                pairs.append(Pair(DATA / folder / row["name"], False, group, row["instruction"]))
    written = (row for row in _rows(Path(__file__).with_name("written.tsv")) if (row["set"] == "tuning") == tuning)
    return pairs + [Pair(DATA / r["folder"], r["order"] == "reversed", r["group"], r["instruction"]) for r in written]


def strangers(pair: Pair, pairs: list[Pair]) -> list[Pair]:
    """Those about other things, in an order that only the names decide."""

    def words(other: Pair) -> set[str]:
        return set(re.findall(r"\w{3,}", other.instruction.lower())) - _FILLERS

    others = [other for other in pairs if other.folder != pair.folder and not words(other) & words(pair)]
    return sorted(others, key=lambda other: hashlib.sha256(f"{pair.name}{other.name}".encode()).digest())


def other_instructions(pair: Pair, pairs: list[Pair]) -> Iterator[str]:
    return (p.instruction for p in strangers(pair, pairs) if all(r.kind for r in read_requests(p.instruction)))


def with_second_edit(host: Comparison, donor: Comparison) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The donor's largest change, before and after, set into the host's pictures: touching its change, and apart."""
    size, changed = host.source.size, host.zones.requested
    _, labels, stats, _ = cv2.connectedComponentsWithStats(donor.zones.requested.astype(np.uint8))
    patch = padded(bounding_box(labels == 1 + stats[1:, 4].argmax()), 4, donor.source.size)
    side = int(np.clip(0.7 * np.count_nonzero(changed) ** 0.5, min(size) / 8, min(size) / 3))
    pieces = [resized(seen(picture, patch), (side, side)) for picture in (donor.source, donor.candidate)]
    gaps = cv2.erode(distance_to(changed), np.ones((side, side), np.uint8), anchor=(0, 0))[:-side, :-side]
    for name, allowed in (("touching", (gaps > 0) & (gaps <= 1)), ("apart", gaps >= max(gaps.max(), max(size) / 12))):
        if allowed.any():
            top, left = np.argwhere(allowed)[np.count_nonzero(allowed) // 2]
            pictures = [seen(picture).copy() for picture in (host.source, host.candidate)]
            for picture, piece in zip(pictures, pieces, strict=True):
                picture[window((left, top, left + side, top + side))] = piece
            yield name, *pictures


def _frame(clip: Path) -> np.ndarray:
    with av.open(clip) as container:
        frames = islice(container.decode(video=0), _FRAMES.get(clip.parent.name, 0), None)
        return next(frames).to_ndarray(format="rgb24")


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
