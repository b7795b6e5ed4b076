"""`pixelfence schedule`: evaluate each new release of a suite."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Any, cast

import typer

from ...evidence.analysis.releases.discovery import SETTLE_SECONDS, WAIT_SECONDS, find_releases, look_at
from ...evidence.analysis.releases.results import ReleasesResult
from ...evidence.analysis.wording import counted_changes
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.store.urls import absolute
from ...evidence.suites.suite_file import SuiteFile
from ...flows.runtime.execution import Execution
from ...flows.runtime.runners import require_runnable
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import running, terminal


class Scheduled(Outcome):
    deployment: str
    cron: str
    timezone: str
    prefect_api: str


def command(
    suite: running.SuiteArgument,
    cron: Annotated[str | None, typer.Option(metavar="EXPRESSION", help='When to look, such as "0 2 * * *".')] = None,
    timezone: Annotated[str, typer.Option(metavar="NAME", help="The time zone of --cron.")] = "UTC",
    once: Annotated[bool, typer.Option("--once", help="Look now, and exit with the worst verdict.")] = False,
    wait: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="For uploads to finish.")] = WAIT_SECONDS,
    settle: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="A release's files must stay unchanged this long.")
    ] = SETTLE_SECONDS,
    tier: running.TierOption = None,
    locked: running.LockedOption = False,
    runner: running.RunnerOption = "threads",
    workers: running.WorkersOption = None,
    scheduler: running.SchedulerOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Evaluate each new release under the suite's {release} paths, against the last good one."""
    if (cron is not None) == once:
        raise VerificationError(Code.USAGE, 'Give either --cron "0 2 * * *" to keep looking, or --once to look now.')
    execution = Execution(runner=runner, workers=workers, scheduler=scheduler)
    require_runnable(execution)
    # A mistake shows now, not at two in the morning.
    suite_file = SuiteFile(suite)
    look_at(suite, Store.open(store), (find_releases(suite_file) or ["first"])[-1], tier)
    parameters: dict[str, Any] = {"suite": suite, "store": absolute(store), "tier": tier, "locked": locked}
    parameters |= {"wait": wait, "settle": settle} | execution.model_dump(exclude={"resume"})
    if cron is not None:
        _serve(suite_file.suite.name, cron, timezone, parameters | {"suite": absolute(suite)}, as_json)
        return
    with running.flow_session():
        from ...flows.scheduling import HeldBack, evaluate_releases

        try:
            result = cast(ReleasesResult, evaluate_releases(**parameters))
        except HeldBack as held:
            result = held.result
    terminal.finish(result, as_json, lambda: _show(result))


def _serve(suite: str, cron: str, timezone: str, parameters: dict[str, Any], as_json: bool) -> None:
    from ..serving import deployment_of, scheduling_api, serve_until_stopped

    deployment = deployment_of(suite, cron, timezone, parameters)
    Store.open(parameters["store"], create=True)
    with scheduling_api() as api, suppress(KeyboardInterrupt):
        name = f"{deployment.flow_name}/{deployment.name}"
        scheduled = Scheduled(status=Status.PASS, deployment=name, cron=cron, timezone=timezone, prefect_api=api)
        line = f'Serving {name} at "{cron}" ({timezone}) through {api}. Ctrl-C stops it.'
        terminal.begin_serving(scheduled, as_json, line)
        serve_until_stopped(deployment)


def _show(result: ReleasesResult) -> None:
    if not result.releases:
        terminal.say(result.sentence)
        return
    terminal.say_table(
        ["status", "release", "run", "last good", "since then"],
        (
            [each.status, each.release, each.run_id, each.base_release, counted_changes(each.changes) or None]
            for each in result.releases
        ),
    )
    terminal.say()
    terminal.say_findings(result.findings)
    terminal.say_status(result.status, f"{result.suite}. {result.note}" if result.note else result.suite)
