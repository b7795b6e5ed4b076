"""Each line of the source still reads the same and is well formed, wherever it landed; and none was invented."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product

import numpy as np

from ..change.network import EDGE
from ..imaging.alignment.matrices import inverse, through
from ..imaging.filters import resized
from ..imaging.shapes import padded, window
from ..kept.glyphs import compare_strokes
from ..kept.locating import Finder, Landing, carried, crops, scale_of
from ..kept.objects import sighted
from ..kept.things import Kept
from ..measures import DOUBT
from ..outcomes import Box, Status
from .ocr import Line, find_lines, overlaps, read_as_line
from .phrases import closest, holds_exactly, is_near, lacks_a_number

CONFIDENT = 0.8  # clean print and real signs are read at 0.93 or more
_LONGEST = 4000  # pixels
_SMALLEST = 10  # pixels across a line, whose capitals are then 7
_BLOB = 96  # pixels
_FURTHER = 0.7
_GARBLED = 2  # times the limit: strokes that differ so much fail however they read


def _is_print(line: Line) -> bool:
    """Any blob can be read as one character, so one alone must be small, and read with confidence."""
    marks = sum(mark.isalnum() for mark in line.text)
    return marks > 1 or (marks == 1 and line.confidence >= CONFIDENT and line.height <= _BLOB)


def printed_lines(rgb: np.ndarray, box: Box | None = None) -> list[Line]:
    """The detector misses print on busy texture unless that is reduced, and print within what it took for one glyph."""
    found = find_lines(rgb, box)
    lines, looks = [line for line in found if _is_print(line)], [(box, _FURTHER)]
    for left, top, right, bottom in (line.box for line in found if not _is_print(line) and line.height > _BLOB):
        across, down = 3 * (right - left) // 5, 3 * (bottom - top) // 5
        looks += [((x, y, x + across, y + down), 1) for x, y in product((left, right - across), (top, bottom - down))]
    for part, zoom in looks:
        inner = filter(_is_print, find_lines(rgb, part, zoom=zoom))
        lines += [line for line in inner if not any(overlaps(line.box, known.box) for known in lines)]
    return lines


def judge_lines(
    finder: Finder, lines: Sequence[Line], after: Sequence[Line], free: np.ndarray, guesses: Sequence[np.ndarray] = ()
) -> list[Kept]:
    """`after` holds the candidate's lines, `free` marks what may change, and `guesses` say how other things moved."""
    judged: list[Kept] = []
    moves = list(guesses)
    for line in sorted(lines, key=lambda line: -len(line.text)):  # a long line is found surely, and shows the way
        inside = np.ones(finder.source[window(line.box)].shape[:2], bool)
        tries = [*moves[:-4:-1], *_by_reading(line, after)]
        seen = Landing(finder.frame, 1) if finder.restyled else finder.find(line.box, inside, tries)
        kept = seen and _judged(finder, line, seen, free, after)
        if kept and any(_same_place(kept, other) for other in judged):
            kept = None
        if seen and kept and seen.matrix is not finder.frame:
            moves.append(seen.matrix)
        gone = f"the text at {list(line.box)} is gone, or was redrawn wholly"
        status = Status.FAIL if line.confidence >= CONFIDENT else Status.REVIEW
        judged.append(kept or Kept(kind="text", bbox=line.box, status=status, message=gone))
    return sorted(judged, key=lambda kept: (kept.bbox[1], kept.bbox[0]))


def invented_lines(finder: Finder, after: Sequence[Line], kept: Sequence[Kept], free: np.ndarray) -> Iterator[Kept]:
    """The candidate's lines that the source has nowhere. `free` marks where the source may gain some."""
    back = Finder(finder.candidate, finder.source, inverse(finder.frame))
    moves = [inverse(np.array(thing.matrix)) for thing in kept if thing.matrix]
    for line in (line for line in after if line.confidence >= CONFIDENT and len(line.text) > 1):
        box = carried(line.box, back.frame, finder.sizes[0])
        lines = (thing for thing in kept if thing.kind == "text")
        own = [thing.found or carried(thing.bbox, finder.frame, finder.sizes[1]) for thing in lines]
        if free[window(box)].mean() > 0.5 or _covered(line, own):
            continue
        inside = np.ones(finder.candidate[window(line.box)].shape[:2], bool)
        landings = (back.refined(line.box, inside, move) for move in [back.frame, *moves[:4]])
        seen = max(landings, key=lambda landing: landing.likeness)
        if _judged(back, line, seen).status is not Status.PASS:
            message = f"the candidate has text at {list(line.box)} that the source has not"
            yield Kept(kind="new text", bbox=box, found=line.box, status=Status.REVIEW, message=message)


def _judged(
    finder: Finder, line: Line, seen: Landing, free: np.ndarray | None = None, after: Sequence[Line] = ()
) -> Kept:
    box = padded(line.box, round(line.height / 12), finder.sizes[0])
    pair = crops(finder.source, finder.candidate, box, seen.matrix, _LONGEST)
    if free is not None:
        np.copyto(pair.after, pair.before, where=resized(free[window(box)], pair.shown.shape[::-1])[..., None])
    score, glyph = compare_strokes(pair, max(line.height, 6), finder.sizes[0])
    legible, differs = line.confidence >= CONFIDENT, False
    if score > EDGE / 3 and legible:  # strokes that are closer than this cannot spell anything else
        was, now = read_as_line(pair.before), read_as_line(pair.after)
        differs = _marks(now) not in {_marks(was), _marks(line)}
        if finder.restyled:  # another font may fill another box
            there = [other for other in after if overlaps(other.box, carried(box, seen.matrix, finder.sizes[1]))]
            score, differs, glyph = *_misread(line, there or [now], now), line.box
    if score > _GARBLED * EDGE and finder.restyled and not legible:
        status, what = Status.REVIEW, "was repainted"
    elif score > _GARBLED * EDGE or (differs and score > EDGE / DOUBT):
        status, what = Status.FAIL, f"{'reads otherwise' if differs else 'has a malformed glyph'} at {list(glyph)}"
    elif differs or score > EDGE / DOUBT:
        status, what = Status.REVIEW, f"may have changed at {list(glyph)}"
    elif legible and line.height * scale_of(seen.matrix) < min(_SMALLEST, 0.9 * line.height):
        status, what = Status.REVIEW, "became too small to be read"
    else:
        status, what = Status.PASS, "is intact"
    how = "" if legible else " (it was never legible, so it was compared as a picture)"
    places = [glyph] * (status is not Status.PASS)
    return sighted("text", line.box, seen, finder, status, f"the text at {list(line.box)} {what}{how}", score, places)


def _misread(line: Line, there: Sequence[Line], again: Line) -> tuple[float, bool]:
    """In place of the strokes' score: only a plainly other text, or a wrong number that is read twice, is sure."""
    clear = min(other.confidence for other in there) >= CONFIDENT
    if holds_exactly(line.text, there):
        return 0 if clear else EDGE, False
    wrong = clear and all(lacks_a_number(line.text, lines) for lines in (there, [again]))
    return EDGE * (wrong or not is_near(line.text, closest(line.text, there)[0])), True


def _marks(line: Line) -> str:
    return "".join(line.text.split())


def _by_reading(line: Line, after: Sequence[Line]) -> Iterator[np.ndarray]:
    """Where a line reads much the same."""
    alike = sorted((-SequenceMatcher(None, line.text, other.text).ratio(), other.box) for other in after)
    for _, box in (entry for entry in alike[:2] if entry[0] <= -0.5):
        old, new = (np.reshape(edges, (2, 2)) - 0.5 for edges in (line.box, box))
        scale = np.hypot(*(new[1] - new[0])) / np.hypot(*(old[1] - old[0]))
        yield through(scale * np.eye(2), old.mean(axis=0), new.mean(axis=0))


def _same_place(first: Kept, second: Kept) -> bool:
    """Two lines that were apart cannot both be one line of the candidate."""
    found = first.found and second.found and np.abs(np.subtract(first.found, second.found)).max() < 4
    return bool(found) and not overlaps(first.bbox, second.bbox)


def _covered(line: Line, boxes: Sequence[Box]) -> bool:
    """Whether known lines fill it, but for less than a glyph at either end."""
    left, _, right, _ = line.box
    known = np.zeros(right - left, bool)
    for box in (box for box in boxes if overlaps(box, line.box)):
        known[max(box[0] - left, 0) : box[2] - left] = True
    return bool(known.any() and np.count_nonzero(~known) < line.height / 3)
