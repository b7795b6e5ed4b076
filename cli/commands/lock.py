"""`pixelfence lock`: pin a suite's fixtures and contracts."""

from __future__ import annotations

from collections import Counter
from typing import Annotated

import typer

from ...evidence.store.leases import lease
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.lock import update_lock
from ...evidence.suites.suite_file import SuiteFile
from .. import running, terminal


def command(
    suite: running.SuiteArgument,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="CASE", help="Accept the change of this case, of `release_rules`, or of `all`."),
    ] = None,
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who accepts the change.")] = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why.")] = "",
    check: Annotated[bool, typer.Option("--check", help="Only say whether the lock is current.")] = False,
    release: running.ReleaseOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Pin each case's files, contract, oracles and tiers, and the release rules, in a lock file to commit."""
    written = SuiteFile(suite, release)
    opened = Store.open(store, create=True)
    with lease(opened):
        result = update_lock(written, opened, accept=accept or (), reviewer=reviewer, reason=reason, write=not check)

    def show() -> None:
        for change in result.cases:
            if change.change in {"accepted", "removed"}:
                what = f"its {', '.join(change.roles)} changed" if change.change == "accepted" else "removed"
                terminal.say(f"{change.case} is now version {change.version}: {what}.")
        terminal.say_findings(result.findings)
        counts = Counter(change.change for change in result.cases)
        terminal.say_status(
            result.status, f"{result.lock}: " + ", ".join(f"{n:,} {kind}" for kind, n in counts.items())
        )

    terminal.finish(result, as_json, show)
