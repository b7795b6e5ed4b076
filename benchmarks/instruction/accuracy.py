"""Verdicts on the real pairs, on changes planted in the clean ones, and on resized no-ops."""

from __future__ import annotations

import io
from collections import Counter, defaultdict
from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from pixelfence.verifier import Code, Contract, EditResult, Status, check_edit
from pixelfence.verifier.edit.normalization import framing_of
from pixelfence.verifier.imaging.alignment import inverse
from pixelfence.verifier.imaging.shapes import grow, window
from pixelfence.verifier.outcomes import Box

from ..drift.plants import KINDS, square
from .pairs import RealPair, overlap
from .peers import best_threshold, peer_scores

_PLANTED_SIDE = 28  # in the candidate's pixels
_CLEAR_OF_BOXES = 18  # source pixels: the contract's halo


def report_verdicts(pairs: list[RealPair], contract: Contract, *, peers: bool) -> dict[str, float]:
    """Returns each peer's best threshold."""
    print("| Pair | Label | With its boxes | With no mask |\n|---|---|---|---|")
    placed = passed = 0
    said: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        boxed, bare = (_check(pair, pair.file("candidate"), contract, boxes) for boxes in (pair.boxes, []))
        label = "collateral" if pair.collateral else "clean" if pair.clean else "borderline"
        print(f"| {pair.name} | {label} | {_said(boxed)} | {_said(bare)} |")
        said[label][boxed.status.value] += 1
        passed += bool(pair.collateral) * sum(result.status is Status.PASS for result in (boxed, bare))
        placed += sum(any(overlap(a, b) for a in _places(result) for b in pair.collateral) for result in (boxed, bare))
    clear, damaged = [pair for pair in pairs if pair.clean or pair.collateral], sum(bool(p.collateral) for p in pairs)
    print("\nWith boxes:", *(f"{label}: {dict(counts)}" for label, counts in said.items()), sep="\n  ")
    print(f"Collateral change, with and without boxes: {passed} of {2 * damaged} passed, {placed} placed")
    scores = {pair: peer_scores(pair.source, pair.candidate, pair.protected) for pair in clear if peers}
    cuts = {}
    for peer in next(iter(scores.values()), ()):
        good, bad = ([found[peer] for pair, found in scores.items() if pair.clean is side] for side in (True, False))
        cut = cuts[peer] = best_threshold(good, bad)
        missed, alarms = sum(score <= cut for score in bad), sum(score > cut for score in good)
        print(f"{peer}, at {abs(cut):.3g}: {missed} with collateral passed, {alarms} clean failed")
    return cuts


def report_planted(pairs: list[RealPair], contract: Contract, cuts: dict[str, float], each: int, seed: int) -> None:
    """For us a change is found only when a reported place overlaps it. A peer need only fail the pair."""
    rng, found = np.random.default_rng(seed), {name: [] for name in ("pixelfence", *KINDS, *cuts)}
    for pair in (pair for pair in pairs if pair.clean):
        matrix = np.array(framing_of(_check(pair, pair.candidate, contract, pair.boxes).transforms)["matrix"])
        free = ~grow(~pair.protected, _CLEAR_OF_BOXES)
        free = cv2.warpAffine(free.view(np.uint8), matrix, pair.candidate.shape[1::-1], flags=cv2.INTER_NEAREST) > 0
        for trial, kind in enumerate(KINDS * each):
            if (plant := square(pair.candidate, free, kind, _PLANTED_SIDE, rng)) is None:
                continue
            corners = np.reshape(plant.box, (2, 2)) @ inverse(matrix)[:, :2].T + inverse(matrix)[:, 2]
            result = _check(pair, plant.into(pair.candidate), contract, pair.boxes)
            hit = result.status is not Status.PASS and any(
                overlap(box, corners.ravel().tolist()) for box in _places(result)
            )
            found["pixelfence"].append(hit)
            found[kind].append(hit)
            if cuts and trial < len(KINDS):
                for peer, score in peer_scores(pair.source, plant.into(pair.candidate), pair.protected).items():
                    found[peer].append(score > cuts[peer])
    print(f"\nPlanted changes of {_PLANTED_SIDE} px found:")
    for name, hits in found.items():
        print(f"  {name}: {sum(hits)} of {len(hits)} ({np.mean(hits):.1%})")


def report_no_ops(pairs: list[RealPair], contract: Contract) -> None:
    distinct = {pair.source.tobytes(): pair for pair in pairs}.values()
    passed, count = [], 0
    for pair in distinct:
        for how, copy in _copies(pair):
            for boxes in (pair.boxes, []):
                count += 1
                codes = {finding.code for finding in _check(pair, copy, contract, boxes).findings}
                passed += [f"{pair.name} {how}{'' if boxes else ', no mask'}"] * (Code.REQUESTED_UNCHANGED not in codes)
    print(f"\nResized no-ops failed as such: {count - len(passed)} of {count}", *passed, sep="\n  ")


def report_untouched(pairs: list[RealPair], contract: Contract) -> None:
    """A real editor's no-op: a box on a part of its output that it was not asked to change."""
    failed = []
    for pair in (pair for pair in pairs if pair.clean):
        free = cv2.distanceTransform(np.pad(pair.protected, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
        y, x = (int(at) for at in np.unravel_index(free.argmax(), free.shape))
        reach = min(int(free.max()) - _CLEAR_OF_BOXES, 100)
        if reach >= _PLANTED_SIDE // 2:
            result = _check(pair, pair.candidate, contract, [(x - reach, y - reach, x + reach, y + reach)])
            failed.append(any(finding.code is Code.REQUESTED_UNCHANGED for finding in result.findings))
    print(f"Boxes on an untouched part of a real output, failed as unchanged: {sum(failed)} of {len(failed)}")


def report_pasted_back(pairs: list[RealPair], each: int, seed: int) -> None:
    """The same no-op from a pipeline that resizes the output and pastes a square of it back, under `exact`."""
    exact = Contract.from_file("exact").with_values({"min_requested_fraction": 1e-6})  # so that content alone decides
    rng, said = np.random.default_rng(seed), defaultdict(Counter)
    for pair in (pair for pair in pairs if pair.done and not pair.collateral):
        returned = np.asarray(
            Image.fromarray(pair.candidate).resize(pair.source.shape[1::-1], Image.Resampling.LANCZOS)
        )
        free = np.pad(pair.protected & ~pair.doubtful, 1).view(np.uint8)
        clear = cv2.distanceTransform(free, cv2.DIST_C, 3)[1:-1, 1:-1] - _CLEAR_OF_BOXES
        for reach in (32, 64, 100, 150):
            for y, x in rng.permutation(np.argwhere(clear > reach))[:each].tolist():
                box, pasted = (x - reach, y - reach, x + reach, y + reach), pair.source.copy()
                pasted[window(box)] = returned[window(box)]
                said[pair.name][_check(pair, pasted, exact, [box]).status.value] += 1
    passing = [f"{name}: {counts['PASS']}" for name, counts in said.items() if counts["PASS"]]
    print(f"Untouched squares of {len(said)} outputs, pasted back: {dict(sum(said.values(), Counter()))}", *passing)


def _copies(pair: RealPair) -> Iterator[tuple[str, bytes | Image.Image]]:
    source, (height, width) = Image.fromarray(pair.source), pair.source.shape[:2]
    factor = (2**20 / width / height) ** 0.5
    model = round(width * factor / 16) * 16, round(height * factor / 16) * 16
    yield "at 1 MP", source.resize(model, Image.Resampling.BICUBIC)
    yield "halved", source.resize((width // 2, height // 2), Image.Resampling.BILINEAR)
    zoomed = source.resize(model, Image.Resampling.LANCZOS, (width / 80, height / 200, width * 0.995, height * 0.99))
    zoomed.save(file := io.BytesIO(), "JPEG", quality=85)
    yield "zoomed, as JPEG", file.getvalue()


def _check(pair: RealPair, candidate: object, contract: Contract, boxes: list[Box]) -> EditResult:
    return check_edit(pair.source, candidate, None, contract, boxes=boxes, hints=False)


def _places(result: EditResult) -> list[Box]:
    return [place.bbox for place in (*result.local_changes, *result.changes)]


def _said(result: EditResult) -> str:
    codes = dict.fromkeys(finding.code for finding in result.findings if finding.status is result.status)
    return f"{result.status} {', '.join(codes) or (f'({len(result.changes)})' if result.changes else '')}".strip()
