"""The real pairs, and their labels."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pixelfence.verifier.imaging.shapes import window
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Box

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


@dataclass(frozen=True, eq=False)
class RealPair:
    name: str
    boxes: list[Box]
    collateral: list[Box]  # where something else plainly changed
    borderline: str  # something faint, on which either verdict is defensible
    folder: str
    done: bool

    def file(self, role: str) -> Path:
        return next((DATA / self.folder / self.name).glob(f"{role}.*"))

    @cached_property
    def source(self) -> np.ndarray:
        return load_picture(self.file("source")).rgb8()

    @cached_property
    def candidate(self) -> np.ndarray:
        return load_picture(self.file("candidate")).rgb8()

    @property
    def clean(self) -> bool:
        return self.done and not (self.collateral or self.borderline)

    @property
    def protected(self) -> np.ndarray:
        return ~self._filled(self.boxes)

    @property
    def doubtful(self) -> np.ndarray:
        return self._filled(_boxes(self.borderline))

    def _filled(self, boxes: list[Box]) -> np.ndarray:
        filled = np.zeros(self.source.shape[:2], bool)
        for box in boxes:
            filled[window(box)] = True
        return filled


def real_pairs(folder: str) -> list[RealPair]:
    with (DATA / folder / "pairs.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [
        RealPair(
            row["name"],
            _boxes(row["box"]),
            _boxes(row["collateral"]),
            row["borderline"],
            folder,
            row.get("done") != "partly",
        )
        for row in rows
    ]


def overlap(first: Box, second: Box) -> bool:
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]


def _boxes(text: str) -> list[Box]:
    return [(int(a), int(b), int(c), int(d)) for a, b, c, d in re.findall(r"(\d+),(\d+),(\d+),(\d+)", text)]
