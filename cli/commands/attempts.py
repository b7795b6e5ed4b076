"""`pixelfence attempts`: how often first attempts and deliveries broke their contract."""

from __future__ import annotations

from typing import Annotated

import typer

from ...evidence.analysis.attempts.rates import DEFAULT_PRECISION, AttemptFigures, CaseFigures
from ...evidence.analysis.attempts.summary import AttemptReport, attempts_csv, report_attempts
from ...evidence.analysis.releases.pooling import choose_runs
from ...evidence.analysis.wording import counted
from ...evidence.store.store import DEFAULT_STORE, Store
from ...reports.exports.attempt_files import export_attempts
from ...reports.output_folder import OutputFolder
from ...verifier.outcomes import Code, VerificationError
from .. import terminal

_MOST_CASES = 20
_HEADINGS = ["first-attempt violations", "delivered violations", "requests by attempts", "unscored"]


def command(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="Run ids or release names. Default: every run.")
    ] = None,
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Only the runs of this release.")] = None,
    precision: Annotated[
        float, typer.Option(metavar="P", help="How far to either side the interval should reach.")
    ] = DEFAULT_PRECISION,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV instead of text.")] = False,
    as_json: terminal.JsonOption = False,
) -> None:
    """Count how often the first attempt was bad, and what retries hid and cost."""
    folder = OutputFolder(out) if out else None
    if as_csv and as_json:
        raise VerificationError(Code.USAGE, "--csv and --json cannot both be printed. --out DIR writes both.")
    report = report_attempts(choose_runs(Store.open(store), runs or (), release), precision=precision)
    if folder:
        export_attempts(report, folder)
    terminal.finish(report, as_json, lambda: _show_csv(report) if as_csv else _show(report))


def _show_csv(report: AttemptReport) -> None:
    typer.echo(attempts_csv(report).encode(), nl=False)
    terminal.say_findings(report.findings, err=True)


def _show(report: AttemptReport) -> None:
    rows = []
    for release in report.releases:
        operations = [figures for figures in report.operations if figures.release == release.release]
        rows.append([release.release, "all", *_cells(release)])
        rows += [["", figures.operation, *_cells(figures)] for figures in operations if operations[1:]]
    terminal.say_table(["release", "operation", *_HEADINGS], rows)
    terminal.say()
    notable = sorted(filter(_is_notable, report.cases), key=lambda case: -(case.first_attempt_violations.rate or 0))
    if notable:
        terminal.say_table(
            ["release", "case", *_HEADINGS, "over repeats"],
            ([case.release, case.case, *_cells(case), _repeats(case)] for case in notable[:_MOST_CASES]),
        )
        if notable[_MOST_CASES:]:
            terminal.say(f"... and {counted(len(notable) - _MOST_CASES, 'more case')}; --csv lists them all.")
        terminal.say()
    for label, text in _notes(report).items():
        terminal.say_labelled(label, text)
    terminal.say_findings(report.findings)
    terminal.say()
    terminal.say_status(
        report.status,
        f"{'release rules' if report.findings else 'no release rule is broken'}: {counted(report.requests, 'request')} "
        f"in {counted(len(report.runs), 'run')} ({' and '.join(report.lanes)} lane)",
    )
    terminal.say("Ranges are 95% intervals. They describe cases like these, which need not be like your traffic.")


def _cells(figures: AttemptFigures) -> list[object]:
    histogram = ", ".join(f"{attempts}: {requests:,}" for attempts, requests in figures.attempt_counts.items())
    return [figures.first_attempt_violations, figures.delivered_violations, histogram, figures.unscored_attempts]


def _is_notable(case: CaseFigures) -> bool:
    first, delivered = case.first_attempt_violations, case.delivered_violations
    return bool(first.count or first.unscored or first.in_review or delivered.count or case.attempts > case.requests)


def _repeats(case: CaseFigures) -> str | None:
    verdicts = {True: "flaky", False: "steady", None: ""}[case.flaky]
    pixels = {True: "same pixels", False: "pixels differ", None: ""}[case.pixel_identical]
    return ", ".join(filter(None, (verdicts, pixels))) or None


def _notes(report: AttemptReport) -> dict[str, str]:
    notes = {}
    if retries := sum((attempts - 1) * requests for attempts, requests in report.attempt_counts.items()):
        latency = "unknown" if report.retry_latency is None else f"{report.retry_latency:,.1f} s"
        cost = "unknown" if report.retry_cost is None else f"{report.retry_cost:,.6g}"
        notes["retries"] = f"{counted(retries, 'attempt')} after the first. Added latency: {latency}; cost: {cost}."
    if failed := [release for release in report.releases if release.editor_failures.count]:
        rates = "; ".join(f"{release.release or ''} {release.editor_failures}".strip() for release in failed)
        notes["failures"] = f"Attempts on which the editor failed or timed out: {rates}."
    if report.exhausted_requests:
        notes["exhausted"] = f"{counted(report.exhausted_requests, 'request')} delivered nothing."
    if report.transport_retries:
        notes["transport"] = f"{counted(report.transport_retries, 'call')} had to be sent again; those are no attempts."
    first, delivered = report.first_attempt_violations, report.delivered_violations
    if report.unscored_attempts or first.unscored:
        notes["unscored"] = (
            f"{counted(report.unscored_attempts, 'attempt')}, {report.awaiting_review:,} of them awaiting review. "
            f"If all that is unscored were bad: {first.rate_if_unscored_bad or 0:.1%} of first attempts, "
            f"and {delivered.rate_if_unscored_bad or 0:.1%} of deliveries."
        )
    if repeated := [case for case in report.cases if case.requests > 1]:
        flaky, same = sum(bool(case.flaky) for case in repeated), sum(bool(case.pixel_identical) for case in repeated)
        notes["repeats"] = f"Of {counted(len(repeated), 'repeated case')}: {flaky:,} flaky, {same:,} pixel-identical."
    if report.repeated_requests:
        notes["reruns"] = f"{counted(report.repeated_requests, 'request')} seen in another run, and counted once."
    if report.sample.small:
        notes["sample"] = str(report.sample)
    return notes
