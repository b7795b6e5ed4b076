"""The report of a stored run."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from ...evidence.analysis.reviews.decided import decided
from ...evidence.analysis.wording import counted, counted_cases, joins_note, selection_note
from ...evidence.records.cases import Case
from ...evidence.records.evidence_level import EvidenceLevel, level_in_force
from ...evidence.records.runs import RunSummary
from ...evidence.store.runs import StoredRun
from ...verifier.measured import Measured
from ...verifier.outcomes import Record, Status
from ..output_folder import OutputFolder
from .bundles import Bundles
from .case_page import case_page, in_run
from .commands import run_commands
from .page import case_json, write_page
from .page_data import Exhibit, Overview, Row, View
from .places import FEW_WHOLE_PIXELS, MANY_WHOLE_PIXELS, pictured_count, places_of
from .rows import bad_attempts, row_of, worst_first
from .views.protocol import size_of
from .views.table import VIEWS

# Pixels decoded for pictures, which is what writing costs: see docs/benchmarks/report.md.
TROUBLED_PIXELS = 600_000_000
CLEAN_PIXELS = 40_000_000
_FEW_PIXELS = 100_000_000  # up to here, large photographs are carried whole
_LEAST_PIXELS = 100_000  # a tiny picture costs as much as one of this size
_SKIPPED_FRAMES = 20  # decoding this many costs as much as picturing one
_INLINE_CASES = 300  # the records of more would slow the page's opening
_UNPICTURED = "This run is too large to picture every case. The first command below writes a report with this one's."


def write_run_report(
    run: StoredRun,
    folder: OutputFolder,
    *,
    level: EvidenceLevel | None = None,
    base: StoredRun | None = None,
    pictured: Collection[str] = (),
) -> Path:
    """Without a `level`, anonymization cases show no pixels and others show all. `pictured` limits the pictures."""
    ended, run = run.summary, decided(run)
    costs = _affordable(run.cases(), pictured)
    bundles = Bundles(folder, inline=len(ended.cases) <= _INLINE_CASES)
    whole = FEW_WHOLE_PIXELS if sum(costs.values()) <= _FEW_PIXELS else MANY_WHOLE_PIXELS
    views = {kind: view(run.store, bundles, whole) for kind, view in VIEWS.items()}
    rows, boundaries = [], {}
    for case in run.cases():
        case_level = level_in_force(level, conceals=case.fixture.conceals)
        exhibits = views[case.fixture.kind].exhibits(case, case_level) if case.id in costs else _unpictured(case)
        page = in_run(case_page(run.store, case, case_level, exhibits), run, pictured=case.id in costs)
        rows.append(row_of(page, bundles.add(case_json(page))))
        boundaries |= dict.fromkeys(boundary.name for boundary in case.fixture.boundaries)
    overview = run_overview(run, ended, rows, list(boundaries))
    if unpictured := len(rows) - len(costs):
        overview.notes.append(
            f"Pictures of {counted(unpictured, 'case')} are left out; each gives the command for its own."
        )
    return write_page(folder, overview.model_copy(update={"changes": base and _changes(base, run)}), bundles)


def run_overview(run: StoredRun, ended: RunSummary, rows: list[Row], boundaries: list[str]) -> Overview:
    """`run` has today's decisions, and `ended` is its summary as stored."""
    summary = run.summary
    notes = [selection_note(summary), joins_note(summary), _since(ended, summary)]
    return Overview(
        kind="run",
        title=summary.suite,
        status=summary.status,
        facts=_facts(summary),
        notes=[note for note in notes if note],
        findings=summary.run_findings,
        boundaries=boundaries,
        rows=worst_first(rows),
        statistics=_statistics(run),
        commands=run_commands(run),
    )


def _since(ended: RunSummary, now: RunSummary) -> str:
    if (ended.status, counted_cases(ended)) == (now.status, counted_cases(now)):
        return ""
    return f"This counts today's decisions and waivers. The run ended as {ended.status}, with {counted_cases(ended)}."


def _affordable(cases: Iterable[Case], pictured: Collection[str]) -> dict[str, int]:
    """The cases that get pictures, worst first while the budgets last, with what each costs."""
    ranked = [
        (
            case.status.severity + (case.status is not Status.PASS or bool(case.origins or bad_attempts(case))),
            case.id,
            picture_cost(case),
        )
        for case in cases
        if not pictured or case.id in pictured
    ]
    left = {True: TROUBLED_PIXELS, False: CLEAN_PIXELS}
    costs = {}
    for trouble, case_id, cost in sorted(ranked, key=lambda entry: -entry[0]):
        if pictured or left[trouble > 0] > 0:
            costs[case_id] = cost
            left[trouble > 0] -= cost
    return costs


def picture_cost(case: Case) -> int:
    width, height = size_of(case.fixture.source)
    distinct = {result.artifact.sha256: result for _, result in case.results()}
    pictures = 1 + sum(_pictures(result.measured) for result in distinct.values())
    return pictures * max(width * height, _LEAST_PIXELS)


def _pictures(measured: Measured | None) -> int:
    """A video's source is decoded again for each artifact, and so are the frames before the last that is shown."""
    if measured is None or (frames := measured.pictures()) == [1]:
        return 1
    shown = frames[: pictured_count((measured.width, measured.height))]
    return 2 * len(shown) + max(shown) // _SKIPPED_FRAMES


def _unpictured(case: Case) -> list[list[Exhibit]]:
    view = View(note=_UNPICTURED)
    return [
        [Exhibit(view=view, places=places_of(result)) for result in attempt.boundaries] for attempt in case.attempts
    ]


def _statistics(run: StoredRun) -> Record:
    from ...evidence.analysis.attempts.rates import summarize_attempts

    return summarize_attempts(run.table("attempts")).model_copy(update={"cases": ()})


def _changes(base: StoredRun, run: StoredRun) -> Record:
    from ...evidence.analysis.releases.run_comparison import compare_runs

    return compare_runs(base, run)


def _facts(summary: RunSummary) -> list[tuple[str, str]]:
    facts = {
        "Release": summary.release,
        "Run": None if summary.joins else summary.run_id,
        "Finished": f"{summary.finished:%Y-%m-%d %H:%M} UTC",
        "Lane": summary.lane,
        "Replay of": summary.replay_of,
        "pixelfence": summary.pixelfence_version,
    }
    return [(name, value) for name, value in facts.items() if value]
