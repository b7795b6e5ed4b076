"""`pixelfence review`: what waits for a person, and their decisions."""

from __future__ import annotations

from typing import Annotated, Literal

import typer

from ...evidence.analysis.wording import counted
from ...evidence.records.decisions import Decision
from ...evidence.store.reviews import Waiting, all_decisions, current_runs, decide, waiting_in
from ...evidence.store.runs import StoredRun, open_run
from ...evidence.store.store import DEFAULT_STORE, Store
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import terminal


class Reviews(Outcome):
    waiting: list[Waiting] = []
    decisions: list[Decision] = []


def command(
    action: Annotated[Literal["list", "approve", "reject", "log"], typer.Argument(help="What to do.")] = "list",
    case: Annotated[str | None, typer.Argument(help="The case to decide on.")] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="Default: the newest run of each suite and release.")
    ] = None,
    request: Annotated[str | None, typer.Option(metavar="ID", help="One request of a repeated case.")] = None,
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who decides.")] = "",
    note: Annotated[str, typer.Option(metavar="TEXT", help="What they saw.")] = "",
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """List what waits for a person, approve or reject it, or print the log of decisions."""
    opened = Store.existing(store)
    if action == "log":
        decisions = [decision for decision in all_decisions(opened) if case in (None, decision.case)]
        terminal.finish(Reviews(status=Status.PASS, decisions=decisions), as_json, lambda: _show_log(decisions))
    runs = [open_run(opened, run)] if run else current_runs(opened)
    if action == "list":
        waiting = [entry for stored in runs for entry in waiting_in(stored) if case in (None, entry.case)]
        findings = tuple(finding for entry in waiting for finding in entry.findings)
        listed = Reviews(status=Status.REVIEW if waiting else Status.PASS, findings=findings, waiting=waiting)
        terminal.finish(listed, as_json, lambda: _show_waiting(waiting))
    if case is None:
        raise VerificationError(Code.USAGE, f"Name the case to {action}. `pixelfence review` lists those that wait.")
    stored = runs[0] if run else _only_run_with(runs, case)
    run_id = stored.summary.run_id
    made = decide(opened, run_id, stored.case(case), action, reviewer=reviewer, note=note, request=request)

    def show() -> None:
        terminal.say(f"Recorded: {action} {case}, as seen in run {run_id}.")
        terminal.say(f"Later runs on the same pixels and contract use it, and so does `pixelfence replay {run_id}`.")

    terminal.finish(Reviews(status=Status.PASS, decisions=made), as_json, show)


def _only_run_with(runs: list[StoredRun], case_id: str) -> StoredRun:
    """Never a guess between releases: the reviewer looked at the pixels of one."""
    having = [run for run in runs if any(case.id == case_id for case in run.summary.cases)]
    waiting = [run for run in having if any(entry.case == case_id for entry in waiting_in(run))] or having
    if len(waiting) == 1:
        return waiting[0]
    found = f"is in the runs {', '.join(run.summary.run_id for run in waiting)}" if waiting else "is in no current run"
    raise VerificationError(Code.USAGE, f"case `{case_id}` {found}. Name the one you looked at with --run.")


def _show_waiting(waiting: list[Waiting]) -> None:
    if not waiting:
        terminal.say("Nothing waits for review.")
        return
    terminal.say_table(
        ["case", "request", "release", "run", "why"],
        (
            [w.case, w.request, w.release, w.run_id, " ".join(finding.message for finding in w.findings)]
            for w in waiting
        ),
    )
    terminal.say()
    terminal.say_status(Status.REVIEW, f"{counted(len(waiting), 'attempt')} to decide on")
    terminal.say("Look:   pixelfence report RUN")
    terminal.say("Decide: pixelfence review approve|reject CASE --run RUN --reviewer NAME --note TEXT")


def _show_log(decisions: list[Decision]) -> None:
    if not decisions:
        terminal.say("No decisions are recorded.")
        return
    terminal.say_table(
        ["when (UTC)", "case", "decision", "reviewer", "note", "run"],
        ([f"{d.decided:%Y-%m-%d %H:%M}", d.case, d.decision, d.reviewer, d.note, d.run_id] for d in decisions),
    )
