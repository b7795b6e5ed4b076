"""A piece of each tile is the object. The candidate is the tile's round trip; the source shows the piece elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from pixelfence.verifier import Contract, Status, check_edit
from pixelfence.verifier.imaging.shapes import bounding_box, padded

from ..drift.channels import to_bytes
from ..drift.plants import KINDS, square
from ..drift.tables import head, rate, row
from ..drift.tiles import RoundTrip

_CONTRACT = Contract.from_file("instruction")
_SIDE = 448  # of the source
_LEAST_CONTRAST = 15  # levels of standard deviation: a piece of sky is no object
WAYS = ("mask file", "box, plain backdrop", "box, cluttered backdrop")


def report_objects(trips: Sequence[RoundTrip], rng: np.random.Generator) -> bool:
    found, intact, planted = (defaultdict(list) for _ in range(3))
    trips = [trip for trip in trips if not trip.marks]
    for number, trip in enumerate(trips):
        center, axes = rng.integers(100, 156, 2), rng.integers(45, 85, 2)
        shape = cv2.ellipse(np.zeros(trip.tile.shape[:2], np.uint8), center.tolist(), axes.tolist(), 0, 0, 360, 255, -1)
        scale = 2 ** rng.uniform(-1, 1)
        side = round(28 / min(scale, 1))  # 28 px in the picture that shows the object smaller
        plant = square(trip.tile, cv2.erode(shape, np.ones((9, 9))) > 0, KINDS[number % 4], side, rng)
        if trip.tile[shape > 0].std(axis=0).mean() < _LEAST_CONTRAST or plant is None:
            continue
        back = cv2.getRotationMatrix2D(center.tolist(), rng.uniform(-10, 10), scale)
        back[:, 2] += _SIDE / 2 + rng.uniform(-25, 25, 2) - center
        light = rng.uniform(0.8, 1.1) * rng.uniform(0.96, 1.04, 3) * np.linspace(1, rng.uniform(0.8, 1.1), 256)[:, None]
        for way in WAYS:
            other = cv2.resize(trips[number - 4].tile, (_SIDE, _SIDE))
            backdrop = np.full_like(other, 245) if "plain" in way else other
            for tile, said in ((trip.tile, intact), (plant.into(trip.tile), planted)):
                source, marked = _shown_on(backdrop, to_bytes(tile * light), shape, back)
                keep = marked if way == "mask file" else padded(bounding_box(marked), 6, (_SIDE, _SIDE))
                (thing,) = check_edit(source, trip.decoded, None, _CONTRACT, keep=[keep], hints=False).kept
                said[way].append(thing.status is Status.PASS)
                if said is intact:
                    landed = thing.matrix and np.array(thing.matrix) @ [*(back @ [*center, 1]), 1]
                    found[way].append(landed is not None and bool(np.abs(landed - center).max() < 3))
                if (said is intact) != said[way][-1]:
                    print(trip.name, way, thing.message, thing.score)
    head("marked by", "found", "intact ones that pass", "with 28 px changed that pass")
    for way in WAYS:
        row(way, rate(found[way]), rate(intact[way]), rate(planted[way]))
    found, intact, planted = (np.concatenate(list(flags.values())) for flags in (found, intact, planted))
    return bool(found.mean() >= 0.95 and intact.mean() >= 0.9 and not planted.any())


def _shown_on(
    backdrop: np.ndarray, tile: np.ndarray, shape: np.ndarray, matrix: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Drawn at twice the size and reduced, so that it does not alias."""
    twice = 2 * matrix + [0, 0, 0.5]
    piece, cover = (
        cv2.resize(
            cv2.warpAffine(side, twice, (2 * _SIDE,) * 2, flags=cv2.INTER_LANCZOS4),
            (_SIDE, _SIDE),
            interpolation=cv2.INTER_AREA,
        )
        for side in (tile, shape)
    )
    weight = cover[..., None] / 255
    return to_bytes(piece * weight + backdrop * (1 - weight)), cover >= 128
