"""Damage to the whole frame, no-ops, and the subtle edits that must not be taken for no-ops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.imaging.shapes import grow
from pixelfence.verifier.outcomes import Code, Status, verdict

from .accuracy import CONTRACT, check
from .channels import encoded, resized, to_bytes
from .damage import DAMAGES
from .plants import square
from .scenes import repaint, stroke
from .tables import head, rate, row
from .tiles import RoundTrip

_EXACT = Contract.from_file("exact").with_values({"min_requested_fraction": 1e-6})  # so that content alone decides


def report_faults(trips: Sequence[RoundTrip], rng: np.random.Generator) -> None:
    caught: dict[str, list[bool]] = defaultdict(list)
    for trip in trips:
        if trip.name.endswith("whole"):
            edited, mask = repaint(trip.decoded, rng)
            for name, damage in DAMAGES.items():
                caught[name].append(check(trip.tile, damage(edited, rng), mask).status is not Status.PASS)
            ring = cv2.GaussianBlur((grow(mask > 0, 10) & (mask == 0)) * 1.0, (0, 0), 1.5)[..., None]
            ringed = check(trip.tile, to_bytes(edited * (1 - 0.15 * ring)), mask)
            caught["a ring of 10 px, 15% darker"].append(ringed.status is not Status.PASS)
    head("damage, after the autoencoder", "failed")
    for name, flags in caught.items():
        row(name, rate(flags))


def report_no_ops(trips: Sequence[RoundTrip], rng: np.random.Generator) -> bool:
    """Each output is checked as it is under `drift`, and pasted back under `exact`."""
    said: dict[str, list[Status]] = defaultdict(list)
    for trip in trips:
        for name, source, returned, mask in requests(trip, rng):
            pasted = np.where(mask[..., None] > 0, returned, source)
            said[name].append(_on_the_request(source, pasted, mask, _EXACT))
            if not any(word in name for word in ("size", "JPEG", "slipped")):
                said[name].append(_on_the_request(source, returned, mask, CONTRACT))
    head("what the editor returned", *(verdicts := (Status.PASS, Status.REVIEW, Status.FAIL)))
    edits, no_ops = ([s for name in said if name.startswith(kind) for s in said[name]] for kind in ("edit", "no-op"))
    for name, statuses in (*sorted(said.items()), ("all edits", edits), ("all no-ops", no_ops)):
        row(name, *(rate([status is one for status in statuses]) for one in verdicts))
    return Status.PASS not in no_ops and Status.FAIL not in edits and edits.count(Status.PASS) >= 0.85 * len(edits)


def requests(trip: RoundTrip, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """What happened, the source, the editor's output and the mask."""
    tile, decoded, mask = trip.tile, trip.decoded, _middle(trip.tile)
    for kind, mark in trip.marks:
        if kind in {"digit", "swapped"}:
            generous = cv2.rectangle(np.zeros_like(mask), mark.box[:2], mark.box[2:], 255, 49)
            name = "edit: one digit changed" if kind == "digit" else "edit: 14 to 28 px replaced"
            yield name, mark.under(tile), decoded, generous
    if trip.marks:
        return
    yield "no-op: autoencoder", tile, decoded, mask
    thin = stroke(tile.shape, rng)
    yield "no-op: autoencoder, thin mask", tile, decoded, thin
    yield "no-op: autoencoder, slipped", tile, _slipped(decoded, rng), mask
    if trip.name.endswith("close"):
        return
    yield "no-op: a quarter of the size, thin mask", tile, resized(tile, 4), thin
    wire = cv2.erode(thin, np.ones((2, 2), np.uint8))[..., None] > 0
    wired = np.where(wire, np.uint8(20 if tile[thin > 0].mean() > 100 else 230), tile)
    yield "edit: a wire removed, thin mask", wired, decoded, thin
    yield "no-op: a wire kept at half the size, thin mask", wired, resized(wired, 2), thin
    yield "no-op: half the size", tile, resized(tile, 2), mask
    yield "no-op: a quarter of the size", tile, resized(tile, 4), mask
    yield "no-op: JPEG quality 40", tile, encoded(tile, "JPEG", 40), mask
    for zoom in (2, rng.uniform(1.2, 4)):
        large = cv2.resize(tile, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LANCZOS4)
        yield "no-op: autoencoder, enlarged", large, cv2.resize(decoded, large.shape[1::-1]), _middle(large)
    tint = 12.0 * np.eye(3)[rng.integers(3)]
    yield "edit: recoloured by 12 levels", tile, to_bytes(decoded + tint * (mask[..., None] > 0)), mask
    if patch := square(tile, mask > 0, "erased", 20, rng):
        yield "edit: 20 px erased", tile, patch.into(decoded), mask
    x, y = rng.integers(len(tile) // 3, 2 * len(tile) // 3, 2).tolist()
    spot = cv2.GaussianBlur(cv2.circle(np.zeros(mask.shape), (x, y), 5, 1, -1), (0, 0), 1)[..., None]
    blemished = to_bytes(tile + spot * np.array([20, 40, 40]) * (-1 if tile[y, x].mean() > 80 else 1))
    yield "edit: a blemish of 10 px removed", blemished, decoded, cv2.circle(np.zeros_like(mask), (x, y), 16, 255, -1)


def _slipped(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    matrix = cv2.getRotationMatrix2D((len(rgb) / 2,) * 2, 0, rng.uniform(0.97, 1.03))
    matrix[:, 2] += rng.uniform(-7, 7, 2)
    return cv2.warpAffine(rgb, matrix, rgb.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _middle(rgb: np.ndarray) -> np.ndarray:
    mask, margin = np.zeros(rgb.shape[:2], np.uint8), len(rgb) // 4
    mask[margin:-margin, margin:-margin] = 255
    return mask


def _on_the_request(source: np.ndarray, candidate: np.ndarray, mask: np.ndarray, contract: Contract) -> Status:
    return verdict(f for f in check(source, candidate, mask, contract).findings if f.code is Code.REQUESTED_UNCHANGED)
