"""`pixelfence ui`: the store in a browser."""

from __future__ import annotations

import secrets
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from ...evidence.records.cases import Case
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.records.runs import RunSummary
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.plan import Plan
from ...verifier.outcomes import Outcome, Status
from .. import terminal


class UiAddress(Outcome):
    url: str
    read_only: bool


def command(
    store: terminal.StoreOption = DEFAULT_STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="On loopback; 0 picks a free one.")] = 0,
    read_only: Annotated[bool, typer.Option("--read-only", help="Take no decision, and write nothing.")] = False,
    evidence: Annotated[
        EvidenceLevel | None, typer.Option(help="Which pixels it may show. Default: as each run's report.")
    ] = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Browse runs and their history, compare them, and approve, reject or waive cases. Ctrl-C stops it."""
    from ...reports.ui.app import review_app
    from ...reports.ui.open_store import OpenStore
    from ...reports.ui.server import address_of, listen, server_of

    opened, token = OpenStore(Store.existing(store), level=evidence, read_only=read_only), secrets.token_urlsafe(32)
    server = server_of(review_app(opened, token, judge, evaluate))
    with listen(port) as listener, suppress(KeyboardInterrupt):
        url = address_of(listener, token)
        serving = f"Serving {opened.store.name}{', read-only' * read_only}, to this machine alone. Ctrl-C stops it."
        terminal.begin_serving(
            UiAddress(status=Status.PASS, url=url, read_only=read_only), as_json, f"Open {url}", serving
        )
        server.run([listener])


def evaluate(plan: Plan, store: Store) -> RunSummary:
    from ...flows.pipeline import run_directly

    return run_directly(plan, store)


def judge(store: Store, case: Case, evidence: EvidenceLevel | None) -> None:
    """The stages' own functions, without a flow."""
    from ...tasks.checks.catching import caught
    from ...tasks.compare import compare_case
    from ...tasks.normalize import normalize_case
    from ...tasks.oracle import judge_case
    from ...tasks.validate import validate_case

    validate, ask = partial(validate_case, reuse=False), partial(judge_case, wordless=evidence == "none")
    for stage in (validate, normalize_case, compare_case, ask):
        with caught(case.problems.append):
            stage(store, case)
