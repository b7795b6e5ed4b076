"""The attempts of several stored runs, pooled, and held to their suites' release rules."""

from __future__ import annotations

import csv
import gc
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ....verifier.inputs.tables import as_cell
from ....verifier.outcomes import Code, Finding, Outcome, VerificationError, verdict
from ...store.runs import StoredRun
from ..wording import prefixed
from .rates import DEFAULT_PRECISION, AttemptFigures, AttemptSummary, Rate, summarize_requests
from .release_rules import judge_requests
from .requests import requests_of


class AttemptReport(AttemptSummary, Outcome):
    """`status` is that of the release rules. The cases' own verdicts are in their runs."""

    runs: tuple[str, ...]
    lanes: tuple[str, ...]


def report_attempts(runs: Sequence[StoredRun], *, precision: float = DEFAULT_PRECISION) -> AttemptReport:
    import pandas as pd

    if not 0.0001 <= precision < 0.5:
        raise VerificationError(Code.USAGE, f"a precision of {precision:g} is no share below 0.5. For 5%, give 0.05.")
    table = pd.concat([run.table("attempts") for run in runs], ignore_index=True)
    if runs[1:] and "ERROR" in table["status"].unique():
        pixels = _pixel_hashes(runs)
        table["pixel_sha256"] = table["pixel_sha256"].map(lambda sha256: pixels.get(sha256, sha256))
    with _without_cycle_collection():
        requests, repeated = requests_of(table)
        summary = summarize_requests(requests, repeated, runs=len(runs), precision=precision)
    findings = []
    # The rules of a release's newest run are held to all of its runs.
    newest = {(run.summary.suite, run.summary.release): run.summary.release_rules for run in runs}
    for (suite, release), rules in newest.items():
        own = [request for request in requests if request.release == release and request.suite == suite]
        about = f"{suite} {release}: " if release else f"{suite}: "
        findings += [prefixed(about, finding) for finding in judge_requests(own, rules)] if rules else []
    if summary.attempts == summary.unscored_attempts and not summary.awaiting_review:
        message = "no attempt of these runs could be scored. `pixelfence show RUN` says why."
        findings.append(Finding(code=Code.NO_CASES, message=message))
    return AttemptReport(
        **dict(summary),
        status=verdict(findings),
        findings=tuple(findings),
        runs=tuple(run.summary.run_id for run in runs),
        lanes=tuple(sorted({run.summary.lane for run in runs})),
    )


def _pixel_hashes(runs: Sequence[StoredRun]) -> dict[str, str]:
    """By the file's hash, which is all that a run knows of an artifact that it did not get to decode."""
    tables = (run.table("results").dropna(subset=["sha256", "pixel_sha256"]) for run in runs)
    return {file: pixels for rows in tables for file, pixels in zip(rows["sha256"], rows["pixel_sha256"], strict=True)}


def attempts_csv(report: AttemptReport) -> str:
    """One row for the whole, then one for each release, operation and case."""
    levels: dict[str, Iterable[AttemptFigures]] = {
        "all": [report],
        "release": report.releases,
        "operation": report.operations,
        "case": report.cases,
    }
    labels, claims = ("release", "operation", "suite", "case"), ("flaky", "pixel_identical")
    text = io.StringIO()
    writer = csv.writer(text)
    for level, groups in levels.items():
        for figures in groups:
            row: dict[str, object] = {"level": level}
            for key in (*labels, *AttemptFigures.model_fields, *claims):
                value = getattr(figures, key, None)
                row |= {f"{key}_{part}": item for part, item in value} if isinstance(value, Rate) else {key: value}
            if level == "all":
                writer.writerow(row)
            writer.writerow(map(_cell, row.values()))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return " ".join(f"{attempts}={requests}" for attempts, requests in value.items())
    return as_cell(value)


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Rows hold no cycles, and searching them for some again and again takes longer than counting them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
