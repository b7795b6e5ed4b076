"""`pixelfence generate`: call the editor, then evaluate what it returned."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from ... import flows
from ...evidence.analysis.attempts.rates import summarize_attempts
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.plan import Choice
from ...reports.exports.run_files import export_run
from .. import running, terminal
from ..run_view import show_run


def command(
    suite: Annotated[str, typer.Argument(help="A suite with a `generate` block.")],
    release: Annotated[str, typer.Option(metavar="NAME", help="The name of what is being tested.")],
    repeats: Annotated[int, typer.Option(metavar="N", min=1, help="Independent requests for each case.")] = 1,
    tier: running.TierOption = None,
    cases: running.CasesOption = None,
    locked: running.LockedOption = False,
    max_calls: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most calls to the editor, in place of the suite's.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on without repeating a finished call.")] = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    report_only: running.ReportOnlyOption = False,
    as_json: terminal.JsonOption = False,
) -> None:
    """Call the suite's editor, store all that it returns, and evaluate it."""
    from ...flows.generation_plan import GenerationPlan

    with running.run_output(out) as folder:
        choice = Choice(tier=tier, cases=cases or (), locked=locked)
        # A mistake in the suite is reported without waiting for Prefect. Importing an editor may print.
        with redirect_stdout(sys.stderr):
            GenerationPlan(suite, Store.open(store), release=release, repeats=repeats, choice=choice)
        opened = Store.open(store, create=True)
        with running.flow_session():
            summary = flows.generate(
                suite,
                release,
                repeats=repeats,
                tier=tier,
                cases=cases,
                locked=locked,
                max_calls=max_calls,
                store=opened.url,
                resume=resume,
            )
        run = StoredRun(opened, summary)
        if folder:
            export_run(run, folder, evidence)

    def show() -> None:
        show_run(run.summary, out)
        first = summarize_attempts(run.table("attempts")).first_attempt_violations
        terminal.say(f"First-attempt violations: {first}. More: pixelfence attempts {run.summary.run_id}")

    terminal.finish(run.summary, as_json, show, report_only=report_only)
