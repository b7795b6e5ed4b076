"""Prices that went through an autoencoder, and the print in real editors' outputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import product

import numpy as np

from pixelfence.verifier import Contract, EditResult, Status, check_edit
from pixelfence.verifier.outcomes import Box

from ..drift.channels import lossy
from ..drift.tables import head, rate, row
from ..drift.tiles import RoundTrip
from ..instruction.pairs import overlap, real_pairs

_DRIFT, _INSTRUCTION = (Contract.from_file(name).keeping("text") for name in ("drift", "instruction"))
_LEAST_HEIGHT = 14  # pixels across a line of 12 px print


def report_prices(trips: Sequence[RoundTrip], rng: np.random.Generator) -> bool:
    """A changed price is another one in the source, so that the candidate is the channel's own output."""
    held: dict[tuple[str, int, bool], list[bool]] = defaultdict(list)
    for trip in trips:
        prices = [mark for kind, mark in trip.marks if kind == "digit"]
        misprinted = reduce(lambda rgb, price: price.under(rgb), prices, trip.tile)
        candidates = {"autoencoder": trip.decoded, "JPEG or WebP": lossy(trip.tile, rng)} if prices else {}
        for (channel, candidate), changed in product(candidates.items(), (False, True)):
            source = misprinted if changed else trip.tile
            result = check_edit(source, candidate, None, _DRIFT, boxes=[(0, 0, 2, 2)], hints=False)
            for price in prices:
                held[channel, len(price.pixels) - 4, changed].append(_held(result, price.box))
    head("channel", "font size", "untouched prices held", "changed prices held")
    for channel, size in sorted({key[:2] for key in held}):
        row(channel, f"{size} px", rate(held[channel, size, False]), rate(held[channel, size, True]))
    intact, altered = ([flag for key in held if key[2] is changed for flag in held[key]] for changed in (False, True))
    return bool(np.mean(intact) <= 0.1 and np.mean(altered) >= 0.95)


def report_real_print(folder: str) -> bool:
    """In each line that was intact, one glyph's width of the source is then replaced by another part of that line."""
    pairs, lines, altered = [], [], []
    for pair in (pair for pair in real_pairs(folder) if pair.clean):
        result = check_edit(pair.source, pair.candidate, None, _INSTRUCTION, boxes=pair.boxes, hints=False)
        if not result.kept:
            continue
        print(pair.name, *(thing.message for thing in result.kept if thing.status is not Status.PASS), sep="\n  ")
        pairs.append(any(thing.status is not Status.PASS for thing in result.kept))
        lines += [thing.status is not Status.PASS for thing in result.kept]
        source, places = pair.source.copy(), []
        for left, top, right, bottom in (thing.bbox for thing in result.kept if thing.status is Status.PASS):
            if _LEAST_HEIGHT <= bottom - top < (right - left) / 2.5:
                width = (bottom - top) // 2
                taken, put = left + width // 2, (left + right) // 2
                source[top:bottom, put : put + width] = source[top:bottom, taken : taken + width]
                places.append((put, top, put + width, bottom))
        if places:
            result = check_edit(source, pair.candidate, None, _INSTRUCTION, boxes=pair.boxes, hints=False)
            altered += [_held(result, place) for place in places]
    head("clean real edits with print", "pairs held", "lines held", "changed lines held")
    row(folder, rate(pairs), rate(lines), rate(altered))
    return bool(np.mean(pairs) <= 0.1 and np.mean(altered) >= 0.95)


def _held(result: EditResult, box: Box) -> bool:
    """By `keep`, or by the contract's own rules where no line was found there."""
    places = [thing.bbox for thing in result.kept if thing.status is not Status.PASS]
    return any(overlap(box, place) for place in (*places, *(change.bbox for change in result.local_changes)))
