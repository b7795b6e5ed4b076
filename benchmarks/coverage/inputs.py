"""The public pictures behind the classifier and the planted clips, in three sets that share no photograph.

`training` makes the weights, `tuning` chooses limits, and `scoring` gives the published figures. `inputs.tsv` lists
each file with its repository and its hash. One with `faces` gives those boxes, and any other is a backdrop.
"""

from __future__ import annotations

import csv
import hashlib
from pathlib import Path

from tests.support import DATA

SETS = ("training", "tuning", "scoring")

Box = tuple[int, int, int, int]

with Path(__file__).with_name("inputs.tsv").open(encoding="utf-8", newline="") as _file:
    ROWS = list(csv.DictReader(_file, delimiter="\t"))

BACKDROPS = {name: [row["path"] for row in ROWS if row["set"] == name and not row["faces"]] for name in SETS}
PHOTOS = {name: [path for path in paths if not path.endswith(".mp4")] for name, paths in BACKDROPS.items()}
FACES: dict[str, list[tuple[str, Box]]] = {
    name: [
        (row["path"], tuple(map(int, box.split(","))))
        for row in ROWS
        if row["set"] == name and row["faces"]
        for box in row["faces"].split(";")
    ]
    for name in SETS
}


def verify() -> None:
    """Stop unless every file is the listed one."""
    for row in ROWS:
        path = DATA / row["path"]
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != row["sha256"]:
            raise SystemExit(f"{path} is missing or is not the file in inputs.tsv. It comes from {row['repository']}.")
