"""`pixelfence review`: what waits for a person, and their decisions."""

from __future__ import annotations

from typing import Annotated, Literal

import typer

from ...evidence.analysis.history.drifting import drift_findings, drifts_until
from ...evidence.analysis.history.timeline import name_of
from ...evidence.analysis.reviews.decided import decided
from ...evidence.analysis.reviews.deciding import decide
from ...evidence.analysis.reviews.queue import Waiting, current_runs, review_queue
from ...evidence.analysis.wording import counted, counted_cases, some
from ...evidence.records.decisions import Decision
from ...evidence.store.reviews import Decisions, all_decisions
from ...evidence.store.runs import StoredRun, open_run
from ...evidence.store.store import DEFAULT_STORE, Store
from ...verifier.outcomes import Code, Outcome, Status, VerificationError, verdict, worst
from .. import terminal


class Reviews(Outcome):
    waiting: list[Waiting] = []
    decisions: list[Decision] = []


def command(
    action: Annotated[
        Literal["list", "approve", "reject", "waive", "log"], typer.Argument(help="What to do.")
    ] = "list",
    cases: Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help="The cases to decide on.")] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="The run or release that you looked at.")
    ] = None,
    request: Annotated[str | None, typer.Option(metavar="ID", help="One request of a repeated case.")] = None,
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who decides.")] = "",
    note: Annotated[str, typer.Option("--note", "--reason", metavar="TEXT", help="What they saw, or why.")] = "",
    expires: Annotated[
        str | None, typer.Option("--expires", "--until", metavar="DATE", help="A waiver's last day: YYYY-MM-DD or 14d.")
    ] = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """List what waits for a person; approve, reject or waive a case; or print the log of decisions."""
    opened = Store.existing(store)
    if action == "log":
        log = [decision for decision in all_decisions(opened) if not cases or decision.case in cases]
        terminal.finish(Reviews(status=Status.PASS, decisions=log), as_json, lambda: _show_log(log))
    named, decisions = open_run(opened, run) if run else None, Decisions(opened)
    if action == "list":
        waiting = [entry for entry in review_queue(opened, named, decisions) if not cases or entry.case in cases]
        findings = tuple(finding for entry in waiting for finding in entry.findings)
        listed = Reviews(status=Status.REVIEW if waiting else Status.PASS, findings=findings, waiting=waiting)
        terminal.finish(listed, as_json, lambda: _show_waiting(waiting))
    if not cases:
        raise VerificationError(Code.USAGE, f"Name the case to {action}. `pixelfence review` lists those that wait.")
    stored = named or _only_run_with(opened, cases, decisions, failing=action == "waive")
    made = decide(
        stored, cases, action, reviewer=reviewer, note=note, expires=expires, request=request, decisions=decisions
    )

    def show() -> None:
        now, until = decided(stored, decisions).summary, f" until {made[0].last_day}" if expires else ""
        terminal.say(f"Recorded: {action} {some([each.case for each in made])}{until}, as seen in run {now.run_id}.")
        terminal.say("Later runs use it, and so do `compare` and `replay`. With it, that run comes to:")
        watched = now.status is not Status.ERROR and now.drift_gate != "report"
        drifts = drifts_until(opened, now, decisions)[name_of(now)] if watched else {}
        out_of_range = drift_findings(drifts, now.drift_gate)
        terminal.say_status(worst([now.status, verdict(out_of_range)]), counted_cases(now))
        terminal.say_findings(out_of_range)

    terminal.finish(Reviews(status=Status.PASS, decisions=made), as_json, show)


def _only_run_with(store: Store, case_ids: list[str], decisions: Decisions, *, failing: bool) -> StoredRun:
    """Never a guess between releases: the reviewer looked at the pixels of one."""
    having = [run for run in current_runs(store) if {case.id for case in run.summary.cases} >= set(case_ids)]
    if having[1:]:
        if failing:
            due = {(r.summary.run_id, c.id) for r in having for c in r.summary.cases if c.status is Status.FAIL}
        else:
            due = {(entry.run_id, entry.case) for entry in review_queue(store, None, decisions)}
        having = [run for run in having if (run.summary.run_id, case_ids[0]) in due] or having
    if len(having) == 1:
        return having[0]
    runs = some([name_of(run.summary) for run in having])
    found = f"is in several runs: {runs}" if having else "is in no current run"
    raise VerificationError(Code.USAGE, f"`{some(case_ids)}` {found}. Name the one you looked at with --run.")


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
    terminal.say("Look and decide: pixelfence ui")
    terminal.say("Or from here:    pixelfence review approve|reject CASE --run RUN --reviewer NAME --note TEXT")


def _show_log(decisions: list[Decision]) -> None:
    if not decisions:
        terminal.say("No decisions are recorded.")
        return
    terminal.say_table(
        ["when (UTC)", "case", "decision", "reviewer", "note", "run"],
        (
            [
                f"{each.decided:%Y-%m-%d %H:%M}",
                each.case,
                f"waive until {each.last_day}" if each.expires else each.decision,
                each.reviewer,
                each.note,
                each.run_id,
            ]
            for each in decisions
        ),
    )
