"""A run, and one case of it, for a person to read."""

from __future__ import annotations

import shlex
from pathlib import Path

from ..evidence.analysis.wording import (
    counted,
    counted_cases,
    earliest,
    joins_note,
    likely_cause,
    not_checked,
    origin_sentence,
    prefixed,
    selection_note,
    waiver_note,
)
from ..evidence.records.cases import Attempt, Case, Verdict
from ..evidence.records.runs import RunSummary
from ..reports.html.views.table import VIEWS
from ..verifier.measured import listed_changes
from ..verifier.outcomes import Code, Status, worst
from .terminal import say, say_findings, say_hints, say_labelled, say_status, say_table

_MOST_ROWS = 40
_MOST_EXPLAINED = 10


def show_run(summary: RunSummary, out: Path | None = None) -> None:
    worst_first = sorted(summary.cases, key=lambda case: (-case.status.severity, bool(case.waiver), not case.origins))
    say_table(
        ["status", "case", "earliest boundary", "findings", "hint"],
        (
            [
                "FAIL, waived" if case.waiver else case.status,
                case.id,
                earliest(case) or None,
                _codes(case),
                likely_cause(case) or None,
            ]
            for case in worst_first[:_MOST_ROWS]
        ),
    )
    if rest := worst_first[_MOST_ROWS:]:
        say(f"... and {counted(len(rest), 'more case')}, none worse than {worst(case.status for case in rest)}")
    say()
    errors = [(c, f) for c in worst_first for f in c.findings if f.code.is_error or f.code is Code.WAIVER_ENDED]
    say_findings(prefixed(f"{case.id}: ", finding) for case, finding in errors[:_MOST_EXPLAINED])
    waived = [case for case in worst_first if case.waiver]
    for case in waived[:_MOST_EXPLAINED]:
        say_labelled(case.id, waiver_note(case))
    say_findings(summary.run_findings)
    if errors or waived or summary.run_findings:
        say()
    release = f" {summary.release}" if summary.release else ""
    say_status(summary.status, f"{summary.suite}{release}, {counted_cases(summary)}")
    for note in filter(None, (not_checked(summary.cases), selection_note(summary), joins_note(summary))):
        say(note)
    reused = f", {counted(summary.reused_cases, 'case')} reused" if summary.reused_cases else ""
    replay = f", a replay of {summary.replay_of}" if summary.replay_of else ""
    if not summary.joins:
        say(f"Run {summary.run_id} ({summary.lane} lane{reused}{replay}).")
    name = shlex.quote(summary.release or "latest") if summary.joins else summary.run_id
    if summary.status is not Status.PASS:
        say(f"One case in full: pixelfence show {name} --case ID")
    if any(f.code is Code.UNEXPLAINED_CHANGES and f.status is Status.REVIEW for f in summary.findings):
        say(f"Name the changes that were meant: pixelfence permit {name} --case ID --change N")
    show_report_path(out)


def show_report_path(out: Path | None) -> None:
    if out:
        say(f"Report: {out / 'report.html'}")


def show_case(case: Case, *, hashes: bool = True) -> None:
    for attempt in case.attempts:
        if len(case.attempts) > 1:
            say_status(attempt.status, f"request {attempt.request}, attempt {attempt.number}: {attempt.disposition}")
        _show_attempt(case, attempt)
        say()
    if hashes:
        files = [*case.fixture.files().items(), *((result.boundary, result.artifact) for _, result in case.results())]
        for role, file in files:
            say(f"{file.sha256 or 'not stored':<64}  {file.name}  ({role})")
        say()
    say_findings(case.findings)
    version = f" version {case.version}" if case.version else ""
    say_status(case.status, f"{case.id}{version}" + (f", earliest boundary: {earliest(case)}" if case.origins else ""))
    if note := f"It is {waiver_note(case)}" if case.waiver else not_checked([case]):
        say(note)


def _show_attempt(case: Case, attempt: Attempt) -> None:
    if not attempt.boundaries:
        say(attempt.note or "It returned nothing.")
        return
    readings = list(map(VIEWS[case.fixture.kind].reading, attempt.boundaries))
    say_table(
        ["boundary", "status", "against the source", "since its predecessor", "findings"],
        (
            [
                result.boundary,
                result.status or "kept",
                reading and reading.summary,
                result.step and f"{result.step.changed:,} protected px",
                ", ".join(dict.fromkeys(finding.code for finding in result.all_findings)) or None,
            ]
            for result, reading in zip(attempt.boundaries, readings, strict=True)
        ),
    )
    for change in listed_changes(attempt.boundaries[case.fixture.last_boundary].measured)[:_MOST_ROWS]:
        say_labelled(f"change {change.number}", f"{list(change.bbox or ())}: {change.detail}")
    for listing in last.listings if (last := readings[case.fixture.last_boundary]) else ():
        lines = (": ".join(filter(None, (item.word, item.text))) for item in listing.items[:_MOST_ROWS])
        say_labelled(listing.title.lower(), "\n".join(lines))
    explained = []
    for origin in attempt.origins:
        say_labelled(f"origin: {origin.place}", origin_sentence(origin))
        if origin.hints not in explained:
            explained.append(origin.hints)
            say_hints(origin.hints[:2])
    for oracle in attempt.boundaries[-1].oracles:
        say_labelled(f"oracle: {oracle.name}", f"{oracle.status} ({oracle.claim}). {oracle.message}")


def _codes(verdict: Verdict) -> str | None:
    worst_first = sorted(verdict.findings, key=lambda finding: -finding.status.severity)
    return ", ".join(dict.fromkeys(finding.code for finding in worst_first)) or None
