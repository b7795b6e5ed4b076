"""A suite's history, as a page of plots."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from ...evidence.analysis.history.figures import table_rule
from ...evidence.analysis.history.series import History, HistoryRelease, Series, load_history
from ...evidence.analysis.history.steps import MeasureStep, find_steps
from ...verifier.outcomes import Record, Status
from .open_store import OpenStore

_PLOTS_AT_ONCE = 24  # whole rows of two, three or four


class PlotChoice(BaseModel):
    suite: str
    last: int = Field(default=50, ge=0)  # releases; 0 is all of them
    case: str | None = None
    search: str = ""
    operation: str | None = None
    boundary: str | None = None  # without one, those that can move a verdict
    rule: str | None = None
    skip: int = Field(default=0, ge=0)


class Point(Record):
    release: int  # its position
    run_id: str
    stored: bool  # False once `store gc` has removed that run
    status: Status  # of the case
    value: float | None = None  # None where the case failed before this was measured
    limit: float | None = None
    or_more: bool = False  # the search ended at the limit, so the true value is not known


class Plot(Record):
    case: str
    boundary: str
    rule: str
    at_least: bool
    points: list[Point]
    steps: list[MeasureStep]


class HistoryPage(Record):
    releases: list[HistoryRelease]
    choices: dict[str, list[str]]
    plots: list[Plot]
    count: int  # of all the plots that match
    worsened: int  # of those, how many stepped for the worse


@dataclass(frozen=True)
class _Ranked:
    history: History
    steps: dict[int, list[MeasureStep]]  # by series
    order: list[int]  # the series that stepped, then those that move, then those that never do


def history_page(opened: OpenStore, choice: PlotChoice) -> HistoryPage:
    def make() -> _Ranked:
        return _rank(load_history(opened.store, suite=choice.suite, last=choice.last, cache=not opened.read_only))

    ranked = opened.kept("history", (choice.suite, choice.last), opened.runs_state(), make, most=1)
    history, search = ranked.history, choice.search.casefold()

    def is_chosen(index: int, series: Series) -> bool:
        return (
            (series.boundary == choice.boundary if choice.boundary else history.gauges[index].weighs)
            and choice.rule in (None, series.rule)
            and choice.operation in (None, series.operation)
            and choice.case in (None, series.case)
            and search in series.case.casefold()
        )

    chosen = [index for index in ranked.order if is_chosen(index, history.series[index])]
    kinds = ("operation", "boundary", "rule")
    return HistoryPage(
        releases=history.releases,
        choices={
            kind: list(filter(None, dict.fromkeys(getattr(one, kind) for one in history.series))) for kind in kinds
        },
        plots=_plots(ranked, chosen[choice.skip :][:_PLOTS_AT_ONCE], opened.runs_state()[1]),
        count=len(chosen),
        worsened=sum(any(step.worse for step in ranked.steps.get(index, ())) for index in chosen),
    )


def _rank(history: History) -> _Ranked:
    numbers = {(series.case, series.boundary, series.rule): index for index, series in enumerate(history.series)}
    steps: dict[int, list[MeasureStep]] = {}
    for step in find_steps(history):
        steps.setdefault(numbers[step.case, step.boundary, step.rule], []).append(step)
    low, high = np.full(len(history.series), np.inf), np.full(len(history.series), -np.inf)
    for readings in history.readings:
        np.minimum.at(low, readings.series, readings.values)
        np.maximum.at(high, readings.series, readings.values)
    return _Ranked(history, steps, list(dict.fromkeys([*steps, *np.argsort(low == high, kind="stable").tolist()])))


def _plots(ranked: _Ranked, indexes: list[int], stored: Collection[str]) -> list[Plot]:
    history = ranked.history
    points: dict[int, list[Point]] = {index: [] for index in indexes}
    for found in history.readings:
        measured = {int(found.series[at]): at for at in np.flatnonzero(np.isin(found.series, indexes))}
        for index, own in points.items():
            if (status := found.statuses.get(history.series[index].case)) is None:
                continue
            point = Point(release=found.release, run_id=found.run_id, stored=found.run_id in stored, status=status)
            if index in measured:
                value, limit = float(found.values[measured[index]]), float(found.limits[measured[index]])
                rule = table_rule(history.series[index].rule)
                or_more = bool(rule and rule.stops_at_limit and value >= limit)
                own.append(point.model_copy(update={"value": value, "limit": limit, "or_more": or_more}))
            elif status is not Status.PASS:
                own.append(point)
    return [
        Plot.model_validate(
            history.series[index]._asdict()
            | {"at_least": history.gauges[index].at_least, "points": own, "steps": ranked.steps.get(index, [])}
        )
        for index, own in points.items()
    ]
