"""A history for a person to read: its releases, and the measures that moved."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..evidence.analysis.history.scale import margin, offsets_of, scaled
from ..evidence.analysis.history.series import History
from ..evidence.analysis.history.steps import MeasureStep
from ..evidence.analysis.wording import counted, counted_statuses
from .terminal import say, say_table

_MOST_RELEASES = 12
_MOST_ROWS = 30
_TREND_WIDTH = 24
_BARS = "▁▂▃▄▅▆▇█"


def show_history(history: History, steps: Sequence[MeasureStep], *, every: bool) -> None:
    """Measures that stepped come first, and then those that got most worse. Unless `every`, only so many are shown."""
    for number, suite in enumerate(dict.fromkeys(release.suite for release in history.releases)):
        if number:
            say()
        _show_releases(history, suite)
        say()
        _show_measures(history, suite, [step for step in steps if step.suite == suite], every=every)


def trend_line(values: np.ndarray, offset: float) -> str:
    """A bar for each release, or for the worst of several. A move too small to matter stays low."""
    groups = np.array_split(values, min(len(values), _TREND_WIDTH))
    worst = np.array([(np.fmin if offset < 0 else np.fmax).reduce(group) for group in groups])
    heights = scaled(worst, np.array(abs(offset)))
    low, high = np.nanmin(heights), np.nanmax(heights)
    shares = (heights - low) / max(high - low, margin(releases=1))
    return "".join("·" if np.isnan(share) else _BARS[round(share * (len(_BARS) - 1))] for share in shares)


def _show_releases(history: History, suite: str) -> None:
    releases = [release for release in history.releases if release.suite == suite]
    latest = f", the latest {_MOST_RELEASES} shown" if releases[_MOST_RELEASES:] else ""
    say(f"{suite}: {counted(len(releases), 'release')}{latest}\n")
    figures = [(each.first_attempt_violation_rate, each.latency, each.cost) for each in releases]
    rows = [
        [
            each.name,
            counted_statuses(each.counts, each.waived),
            None if rate is None else f"{rate:.1%}",
            *map(_figure, rest),
        ]
        for each, (rate, *rest) in zip(releases, figures, strict=True)
    ]
    trends = [
        None if np.isnan(column).all() else trend_line(column, float(np.nanmean(column)) or 1)
        for column in np.array(figures, float).T
    ]
    headings = ["release", "cases", "first attempts failing", "seconds a request", "cost a request"]
    say_table(headings, [*rows[-_MOST_RELEASES:], ["trend", "", *trends]])


def _show_measures(history: History, suite: str, steps: Sequence[MeasureStep], *, every: bool) -> None:
    stepped: dict[tuple[str, str, str], list[MeasureStep]] = {}
    for step in steps:
        stepped.setdefault((step.case, step.boundary, step.rule), []).append(step)
    ranks = {key: rank for rank, key in enumerate(stepped)}
    keys = {i: (each.case, each.boundary, each.rule) for i, each in enumerate(history.series) if each.suite == suite}
    # A fault shows in many measures and at every later boundary, so each case's largest step goes before its others.
    weighing = {key for index, key in keys.items() if history.gauges[index].weighs}
    leading = {key[0]: key for key in sorted(stepped, key=lambda key: (key in weighing, -ranks[key]))}
    rise = _worsening(history)
    order = sorted(keys, key=lambda i: (leading.get(keys[i][0]) != keys[i], ranks.get(keys[i], len(ranks)), -rise[i]))
    shown = order if every else order[:_MOST_ROWS]
    columns = [index for index, release in enumerate(history.releases) if release.suite == suite]
    names = {history.releases[index].name: index for index in columns}
    offsets, rows = offsets_of([history.gauges[index] for index in shown]), []
    for index, values, offset in zip(shown, history.values(shown)[:, columns], offsets, strict=True):
        known = values[~np.isnan(values)]
        own = sorted(stepped.get(keys[index], ()), key=lambda step: names[step.release])
        figures = map(_figure, (known[0], known[-1], history.gauges[index].limit))
        rows.append([*keys[index], trend_line(values, offset), *figures, "; ".join(map(_said, own[-2:])) or None])
    say_table(["case", "boundary", "measure", "trend", "first", "last", "limit", "stepped in"], rows)
    if len(order) > len(shown):
        more = f"{counted(len(order) - len(shown), 'more measure')}, {max(len(stepped) - len(shown), 0):,} with a step"
        say(f"... and {more}. --case ID or --rule KEY shows all of its own.")


def _worsening(history: History) -> np.ndarray:
    """Of each series, from its first figure to its last."""
    first, last = np.zeros((2, len(history.series)))
    for earlier, later in zip(reversed(history.readings), history.readings, strict=True):
        first[earlier.series], last[later.series] = earlier.values, later.values
    offsets = offsets_of(history.gauges)
    return scaled(last, offsets) - scaled(first, offsets)


def _said(step: MeasureStep) -> str:
    notes = {"slowly": step.gradual, "better": not step.worse, "new fixture or contract": step.fixture_changed}
    head = ", ".join([step.release, *(note for note in notes if notes[note])])
    return f"{head}: {_figure(step.before)} to {_figure(step.after)}"


def _figure(value: float | None) -> str | None:
    return None if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
