"""The releases of a store in order, each with the figures of its cases."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...records.runs import RunInfo
from ...store.runs import REMOVED_RUNS, run_ids, run_info
from ...store.store import Store
from ...store.urls import is_url
from .digests import CaseDigest, digest_of
from .figures import Gauge
from .order import release_order

_READERS = 8  # at once, to hide a remote store's latency
_COMMIT = re.compile(r"(?=.*[a-f])[0-9a-f]{7,40}")

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Read = TypeVar("Read")


@dataclass(frozen=True)
class Release:
    """A run without a release stands alone, under its id."""

    runs: tuple[RunInfo, ...]  # newest first
    removed: frozenset[str] = frozenset()  # those of its runs that `store gc` has taken

    @property
    def name(self) -> str:
        return self.runs[0].name

    @property
    def order(self) -> tuple[object, ...]:
        """A commit's hash says nothing of order, so those go by the time of their first run, as unnamed runs do."""
        head = self.runs[0]
        if head.release is None or _COMMIT.fullmatch(head.release):
            return head.suite, 1, min(run.started for run in self.runs)
        return head.suite, 0, release_order(head.release)


class Part(NamedTuple):
    """The cases of a release that one of its runs stands for."""

    run: RunInfo
    layouts: list[tuple[Gauge, ...]]
    cases: list[CaseDigest]


def releases_in(store: Store, suite: str | None = None, also: Sequence[RunInfo] = ()) -> list[Release]:
    """Oldest first, suite after suite. Replays and bisections are experiments, and count only if named in `also`."""
    stored = set(run_ids(store))
    removed = frozenset(store.folder.children(REMOVED_RUNS)) - stored

    def info_of(run_id: str) -> RunInfo | None:
        return (
            store.read(f"{REMOVED_RUNS}/{run_id}/start.json", RunInfo) if run_id in removed else run_info(store, run_id)
        )

    found = read_each(store, info_of, list(stored | removed))
    infos = [info for info in found if info and info.suite_location and not info.is_experiment]
    grouped: dict[tuple[str, str], list[RunInfo]] = {}
    infos = {info.run_id: info for info in (*also, *infos)}.values()
    for info in sorted(infos, key=lambda info: info.recency, reverse=True):
        if suite in (None, info.suite):
            grouped.setdefault((info.suite, info.name), []).append(info)
    return sorted((Release(tuple(runs), removed) for runs in grouped.values()), key=lambda each: each.order)


def with_parts(store: Store, releases: Sequence[Release], *, cache: bool) -> Iterator[tuple[Release, list[Part]]]:
    return zip(releases, read_each(store, lambda release: _parts(store, release, cache), releases), strict=True)


def _parts(store: Store, release: Release, cache: bool) -> list[Part]:
    """Each case comes from the newest finished run that has it, so the turns of a rotation add up to one release."""
    parts: list[Part] = []
    wanted: set[str] | None = None
    for run in release.runs:
        if wanted is not None and wanted.issubset(run.selection.left_out):
            continue
        if digest := digest_of(store, run.run_id, cache=cache):
            own = [case for case in digest.cases if wanted is None or case.id in wanted]
            parts.append(Part(run, digest.layouts, own))
            wanted = set(run.selection.left_out) if wanted is None else wanted - {case.id for case in own}
    return parts


def read_each(store: Store, read: Callable[[Item], Read], items: Sequence[Item]) -> Iterator[Read]:
    """In order, and a few at a time, so that a long history is never all in memory."""
    if not is_url(store.url):
        yield from map(read, items)
        return
    with ThreadPoolExecutor(_READERS) as pool:
        for first in range(0, len(items), _READERS):
            yield from pool.map(read, items[first : first + _READERS])


class Columns(Generic[Key]):
    """Numbers the series of a history, so that a release becomes a few arrays."""

    def __init__(self, key_of: Callable[[RunInfo, CaseDigest, Gauge], Key | None]) -> None:
        """`key_of` names the series of a figure, or gives None to leave it out."""
        self.numbers: dict[Key, int] = {}
        self.gauges: list[Gauge] = []  # the latest of each series
        self._key_of = key_of
        self._layouts: dict[tuple[Gauge, ...], int] = {}
        self._known: dict[tuple[object, ...], np.ndarray] = {}

    def of(self, part: Part) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each figure: its series, the position of its case in the part, its value and its limit."""
        layouts = [self._layouts.setdefault(layout, len(self._layouts)) for layout in part.layouts]
        limits = [np.array([gauge.limit for gauge in layout], float) for layout in part.layouts]
        numbers = []
        for case in part.cases:
            known = (part.run.suite, case.id, case.operation, case.fixture, layouts[case.layout])
            if known not in self._known:
                self._known[known] = np.array([self._number(part.run, case, g) for g in part.layouts[case.layout]], int)
            numbers.append(self._known[known])
        series = _joined(numbers, int)
        owners = np.repeat(np.arange(len(numbers)), list(map(len, numbers)))
        values = np.fromiter(chain.from_iterable(case.values for case in part.cases), float, len(series))
        kept = series >= 0
        return series[kept], owners[kept], values[kept], _joined((limits[c.layout] for c in part.cases), float)[kept]

    def _number(self, run: RunInfo, case: CaseDigest, gauge: Gauge) -> int:
        key = self._key_of(run, case, gauge)
        if key is None:
            return -1
        number = self.numbers.setdefault(key, len(self.numbers))
        self.gauges[number : number + 1] = [gauge]
        return number


def _joined(arrays: Iterable[np.ndarray], kind: type) -> np.ndarray:
    return np.concatenate([np.empty(0, kind), *arrays])
