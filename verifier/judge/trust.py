"""When an opinion has earned the right to decide."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, get_args

from ..outcomes import Record
from .requests import Kind
from .results import Opinion

ONE_BAD_IN, ONE_GOOD_IN = 20, 10  # may pass, and may fail. Fewer examples than these cannot show such a rate
MAY_PASS: tuple[Kind, ...] = ("add", "remove")
"""What the shipped model has earned in `python -m benchmarks.judge`. It faults too many good edits to fail any."""


class Trial(NamedTuple):
    kinds: tuple[Kind | None, ...]
    good: bool  # as a person sees it
    opinion: Opinion


class Standing(Record):
    """How a judge did on the edits that hold one kind of request."""

    kind: Kind
    good: int
    good_passed: int
    good_failed: int
    bad: int
    bad_passed: int
    bad_failed: int
    earned: bool
    reason: str


def standings(trials: Iterable[Trial]) -> list[Standing]:
    """An edit counts for each kind that it holds. One with a request that was not understood is never decided."""
    counts = Counter((kind, t.good, t.opinion) for t in trials if None not in t.kinds for kind in set(t.kinds))
    found = []
    for kind in get_args(Kind):
        good, bad = (sum(counts[kind, label, opinion] for opinion in get_args(Opinion)) for label in (True, False))
        good_failed, bad_failed = (
            counts[kind, is_good, "collateral"] + counts[kind, is_good, "not_done"] for is_good in (True, False)
        )
        bad_passed = counts[kind, False, "clean"]
        faults = {
            f"more than 1 in {ONE_BAD_IN} bad edits would pass": bad_passed * ONE_BAD_IN > bad,
            f"more than 1 in {ONE_GOOD_IN} good edits would fail": good_failed * ONE_GOOD_IN > good,
            f"it takes {ONE_GOOD_IN} good and {ONE_BAD_IN} bad edits to tell": good < ONE_GOOD_IN or bad < ONE_BAD_IN,
        }
        if good or bad:
            found.append(
                Standing(
                    kind=kind,
                    good=good,
                    good_passed=counts[kind, True, "clean"],
                    good_failed=good_failed,
                    bad=bad,
                    bad_passed=bad_passed,
                    bad_failed=bad_failed,
                    earned=not any(faults.values()),
                    reason="; ".join(fault for fault, found in faults.items() if found) or "both rates hold",
                )
            )
    return found
