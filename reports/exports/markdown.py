"""summary.md: a run in the space of a pull-request comment. It shows no pixels."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...evidence.analysis.wording import (
    case_reason,
    counted_cases,
    earliest,
    joins_note,
    likely_cause,
    not_checked,
    selection_note,
    waiver_note,
)
from ...evidence.records.runs import RunSummary
from ...verifier.outcomes import ErrorResult, Finding, Status

# GitHub refuses comments over 65,536 characters; these keep the longest summary under 50,000.
_MOST_ROWS = 40
_MOST_FINDINGS = 10
_LONGEST_CELL = 200
_MARKS = {Status.PASS: "✅", Status.REVIEW: "👀", Status.FAIL: "❌", Status.ERROR: "⚠️"}


def summary_markdown(summary: RunSummary) -> str:
    release = f", release {literal(summary.release)}" if summary.release else ""
    lines = [
        f"## {_MARKS[summary.status]} pixelfence {summary.status}: {literal(summary.suite)}{release}",
        "",
        f"{counted_cases(summary)}. Run `{summary.run_id}`, {summary.lane} lane.",
    ]
    for note in filter(None, (not_checked(summary.cases), selection_note(summary), joins_note(summary))):
        lines += ["", literal(note, 600)]
    if summary.run_findings:
        lines += ["", *_listed(summary.run_findings)]
    notable = [case for case in summary.cases if case.status is not Status.PASS or case.origins or case.findings]
    notable.sort(key=lambda case: (-case.status.severity, bool(case.waiver)))
    if notable:
        rows = [
            [
                f"{_MARKS[case.status]} {case.status}" + ", waived" * bool(case.waiver),
                *map(literal, (case.id, earliest(case), waiver_note(case) or case_reason(case), likely_cause(case))),
            ]
            for case in notable[:_MOST_ROWS]
        ]
        lines += ["", *table(["Status", "Case", "Earliest boundary", "Why", "Hint"], rows)]
    if len(notable) > _MOST_ROWS:
        lines += ["", f"{len(notable) - _MOST_ROWS:,} more are in report.html."]
    return "\n".join(lines) + "\n"


def error_markdown(error: ErrorResult) -> str:
    return "\n".join([f"## {_MARKS[Status.ERROR]} pixelfence ERROR: no result", "", *_listed(error.findings), ""])


def _listed(findings: Sequence[Finding]) -> list[str]:
    return [f"- **{finding.code}** {literal(finding.message, 600)}" for finding in findings[:_MOST_FINDINGS]]


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return ["| " + " | ".join(row) + " |" for row in (headings, ["---"] * len(headings), *rows)]


def literal(text: str, longest: int = _LONGEST_CELL) -> str:
    """As a code span, the one place where Markdown makes no links, mentions, emoji or HTML of what users wrote."""
    text = " ".join(text.split())
    if not text:
        return ""
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    text = re.sub(r"[\x00-\x1f\x7f]", "\ufffd", text).replace("`", "'")
    return "`" + re.sub(r"\\*\|", r"\|", text) + "`"
