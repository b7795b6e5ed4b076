"""`pixelfence run`: evaluate a suite."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from ... import flows
from ...evidence.store.store import DEFAULT_STORE, Store
from ...flows.runtime.execution import Execution
from ...flows.runtime.runners import require_runnable
from ...verifier.outcomes import Code, VerificationError
from .. import running, terminal

if TYPE_CHECKING:  # what takes time to import waits until the server is starting
    from ...evidence.suites.plan import Plan


def command(
    suite: running.SuiteArgument,
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN]", help="With --resume: which run.")] = None,
    release: running.ReleaseOption = None,
    tier: running.TierOption = None,
    cases: running.CasesOption = None,
    rotate: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="A sample that covers every case over N runs.")
    ] = None,
    turn: Annotated[
        int | None, typer.Option(metavar="K", help="Which of those runs, such as a build number. Default: the next.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds the rotation.")] = 0,
    locked: running.LockedOption = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish an interrupted run of the same command.")] = False,
    runner: running.RunnerOption = "threads",
    workers: running.WorkersOption = None,
    scheduler: running.SchedulerOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    report_only: running.ReportOnlyOption = False,
    as_json: terminal.JsonOption = False,
) -> None:
    """Evaluate a suite at every boundary, and name where each case first went wrong."""
    with running.run_output(out) as folder:
        if run_id and not resume:
            raise VerificationError(Code.USAGE, f"`run` takes one suite, and got {run_id} too. Run them one by one.")
        execution = Execution(runner=runner, workers=workers, scheduler=scheduler, resume=run_id or resume)
        require_runnable(execution)

        def planning() -> Plan:
            from ...evidence.suites.plan import Choice, plan_suite

            choice = Choice(tier=tier, cases=cases or [], rotate=rotate, turn=turn, seed=seed, locked=locked)
            return plan_suite(suite, Store.open(store), release=release, choice=choice)

        with running.flow_session(planning):
            opened = Store.open(store, create=True)
            summary = flows.evaluate(
                suite,
                release,
                tier=tier,
                cases=cases,
                rotate=rotate,
                turn=turn,
                seed=seed,
                locked=locked,
                store=opened.url,
                evidence=evidence,
                runner=runner,
                workers=workers,
                scheduler=scheduler,
                resume=execution.resume,
            )
        from ...evidence.store.runs import StoredRun
        from ...reports.exports.run_files import export_run
        from ..run_view import show_run

        run = StoredRun(opened, summary)
        if folder:
            export_run(run, folder, evidence)
    terminal.finish(run.summary, as_json, lambda: show_run(run.summary, out), report_only=report_only)
