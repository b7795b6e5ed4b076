"""Join boxes that have no identity into tracks, so that the frames between two of them are checked too."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from .protocol import UNKNOWN_TYPE, Declaration

_REACH = 1.0  # times a box's longer side: how far its centre may move between two sightings
_GROWTH = 2.0  # and how many times larger or smaller it may become


def link(declarations: Iterable[Declaration], patience: int, *, sampled: bool = False) -> list[list[Declaration]]:
    """Tracks named after their type, such as `face-1`. One waits `patience` frames for its next box.

    `sampled` says that only some frames were looked at. A box may then have gone any distance, as long as the number
    of boxes stays the same.
    """
    tracks: list[list[Declaration]] = []
    waiting: list[list[Declaration]] = []
    counts: Counter[str] = Counter()
    for frame, group in groupby(sorted(declarations, key=lambda item: item.frame), key=lambda item: item.frame):
        items = list(group)
        waiting = [track for track in waiting if frame - track[-1].frame <= patience + 1]
        reach = math.inf if sampled and len(items) == len(waiting) else _REACH
        options = sorted(
            (distance, index, place)
            for index, item in enumerate(items)
            for place, track in enumerate(waiting)
            if track[-1].type == item.type and (distance := _distance(track[-1], item)) < reach
        )
        joined: set[int] = set()
        for _, index, place in options:
            if index not in joined and (track := waiting[place])[-1].frame < frame:
                joined.add(index)
                track.append(replace(items[index], id=track[0].id))
        for item in (item for index, item in enumerate(items) if index not in joined):
            counts[item.type] += 1
            name = "target" if item.type == UNKNOWN_TYPE else item.type
            tracks.append([replace(item, id=f"{name}-{counts[item.type]}")])
            waiting.append(tracks[-1])
    return tracks


def _distance(first: Declaration, second: Declaration) -> float:
    (a, b, c, d), (e, f, g, h) = first.extent, second.extent
    small, large = sorted((max(c - a, d - b), max(g - e, h - f)))
    if not 0 < large <= _GROWTH * small:
        return math.inf
    return math.hypot(e + g - a - c, f + h - b - d) / 2 / large
