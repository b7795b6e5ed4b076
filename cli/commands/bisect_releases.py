"""`pixelfence bisect-releases`: which release broke a case."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cache
from typing import Annotated

import typer

from ...evidence.analysis.releases.bisection import ReleaseBisection, ReleaseProber, bisect_releases
from ...evidence.analysis.wording import counted, origin_sentence
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.plan import Choice, ChosenCases, Plan
from ...evidence.suites.suite_file import SuiteFile
from ...verifier.outcomes import Code, Status, VerificationError
from .. import running, terminal


def command(
    suite: running.SuiteArgument,
    releases: Annotated[list[str], typer.Argument(metavar="RELEASE...", help="Oldest first.")],
    case: Annotated[str, typer.Option(metavar="ID", help="The case that broke.")],
    scan: Annotated[bool, typer.Option("--scan", help="Evaluate every release, for faults that come and go.")] = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Find the first release in which a case fails, and the boundary inside it."""
    written = SuiteFile(suite, releases[0])
    ChosenCases(written, Store.open(store), Choice(cases=[case]))  # before a store is created
    if not ("{release}" in written.document.text or written.suite.attempt_log or written.suite.generate):
        raise VerificationError(
            Code.USAGE, f"{written.document.name} gives every release the same files. Put {{release}} in its paths."
        )
    opened = Store.open(store, create=True)
    with ExitStack() as stack:
        start_prefect = cache(lambda: stack.enter_context(running.flow_session()))  # stored results need none

        def evaluate(plan: Plan) -> StoredRun:
            start_prefect()
            from ...flows.evaluation import probe

            return StoredRun(opened, probe(plan, opened.url))

        result = bisect_releases(case, releases, ReleaseProber(suite, case, opened, evaluate), scan=scan)
    terminal.finish(result, as_json, lambda: _show(result, len(releases)))


def _show(result: ReleaseBisection, releases: int) -> None:
    terminal.say_table(
        ["release", "status", "earliest boundary", "run", "reason"],
        (
            [
                probe.release,
                probe.status,
                probe.earliest_boundary,
                probe.run_id and probe.run_id + " (reused)" * probe.reused,
                probe.reason or None,
            ]
            for probe in result.probes
        ),
    )
    terminal.say()
    if bad := next((probe for probe in result.probes if probe.status is Status.FAIL), None):
        for origin in bad.origins:
            terminal.say_labelled(f"origin in {bad.release}: {origin.place}", origin_sentence(origin))
        terminal.say_hints(result.hints[:2])
    terminal.say_findings(result.findings)
    if result.suspects:
        answer = f"first bad release: {' or '.join(result.suspects)}{'' if result.last_good else ', or an older one'}"
    else:
        answer = f"no release was seen to fail{'' if len(result.probes) == releases else '; --scan tries them all'}"
    effort = f"{len(result.probes)} of {releases} releases looked at, {counted(result.evaluations, 'new run')}"
    terminal.say_status(result.status, f"{answer} ({effort})")
