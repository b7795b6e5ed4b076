"""`pixelfence review`: what waits for a person, and their decisions."""

from __future__ import annotations

from typing import Annotated, Literal

import typer

from ...evidence.analysis.history.out_of_range import out_of_range_until, range_findings
from ...evidence.analysis.reviews.decided import decided
from ...evidence.analysis.reviews.deciding import decide
from ...evidence.analysis.reviews.newest import open_release
from ...evidence.analysis.reviews.queue import Waiting, current_runs, review_queue
from ...evidence.analysis.wording import counted, counted_cases, some
from ...evidence.records.decisions import Action, Decision
from ...evidence.store.reviews import Decisions, all_decisions, unwithdrawn
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...verifier.outcomes import Code, Outcome, Status, VerificationError, verdict, worst
from .. import terminal


class Reviews(Outcome):
    waiting: list[Waiting] = []
    decisions: list[Decision] = []


def command(
    action: Annotated[
        Literal["list", "approve", "reject", "waive", "withdraw", "log"], typer.Argument(help="What to do.")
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
    overrule: Annotated[bool, typer.Option("--overrule", help="Overturn another person's decision.")] = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """List what waits for a person; approve, reject or waive a case; withdraw that; or print the log."""
    opened = Store.existing(store)
    if action == "log":
        log = [decision for decision in all_decisions(opened) if not cases or decision.case in cases]
        terminal.finish(Reviews(status=Status.PASS, decisions=log), as_json, lambda: _show_log(log))
    named, decisions = open_release(opened, run) if run else None, Decisions(opened)
    if action == "list":
        waiting = [entry for entry in review_queue(opened, named, decisions) if not cases or entry.case in cases]
        findings = tuple(finding for entry in waiting for finding in entry.findings)
        listed = Reviews(status=Status.REVIEW if waiting else Status.PASS, findings=findings, waiting=waiting)
        terminal.finish(listed, as_json, lambda: _show_waiting(waiting, [named] if named else current_runs(opened)))
    if not cases:
        raise VerificationError(Code.USAGE, f"Name the case to {action}. `pixelfence review` lists those that wait.")
    stored = named or _only_run_with(opened, cases, decisions, action)
    made = decide(
        stored,
        cases,
        action,
        reviewer=reviewer,
        note=note,
        expires=expires,
        request=request,
        overrule=overrule,
        decisions=decisions,
    )

    def show() -> None:
        now, until = decided(stored, decisions).summary, f" until {made[0].last_day}" if expires else ""
        seen = some(list(dict.fromkeys(each.run_id for each in made)))
        terminal.say(f"Recorded: {action} {some([each.case for each in made])}{until}, as seen in run {seen}.")
        terminal.say("Later runs use it, and so do `compare` and `replay`. With it, that run comes to:")
        watched = now.status is not Status.ERROR and now.range_gate != "report"
        beyond_range = out_of_range_until(opened, now, decisions)[now.name] if watched else {}
        out_of_range = range_findings(beyond_range, now.range_gate)
        terminal.say_status(worst([now.status, verdict(out_of_range)]), counted_cases(now))
        terminal.say_findings(out_of_range)

    terminal.finish(Reviews(status=Status.PASS, decisions=made), as_json, show)


def _only_run_with(store: Store, case_ids: list[str], decisions: Decisions, action: Action) -> StoredRun:
    """Never a guess between releases: the reviewer looked at the pixels of one."""
    having = [run for run in current_runs(store) if {case.id for case in run.summary.cases} >= set(case_ids)]
    if having[1:]:
        first = case_ids[0]
        if action == "waive":
            failing = (
                run for run in having if any(c.id == first and c.status is Status.FAIL for c in run.summary.cases)
            )
            due = {run.home_of(first).run_id for run in failing}
        elif action == "withdraw":
            due = {decision.run_id for decision in unwithdrawn(decisions.of(first))}
        else:
            due = {entry.run_id for entry in review_queue(store, None, decisions) if entry.case == first}
        having = [run for run in having if run.home_of(first).run_id in due] or having
    if len(having) == 1:
        return having[0]
    runs = some([run.summary.name for run in having])
    found = f"is in several runs: {runs}" if having else "is in no current run"
    raise VerificationError(Code.USAGE, f"`{some(case_ids)}` {found}. Name the one you looked at with --run.")


def _show_waiting(waiting: list[Waiting], runs: list[StoredRun]) -> None:
    for summary in (run.summary for run in runs if run.summary.counts[Status.ERROR]):
        broken = counted(summary.counts[Status.ERROR], "case")
        terminal.say_status(Status.ERROR, f"{broken} of {summary.name} could not be evaluated.")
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
    terminal.say_status(Status.REVIEW, f"{counted(len(waiting), 'result')} to decide on")
    terminal.say("Look and decide: pixelfence ui")
    terminal.say("Or from here:    pixelfence review approve|reject CASE --run RUN --reviewer NAME --note TEXT")


def _show_log(decisions: list[Decision]) -> None:
    if not decisions:
        terminal.say("No decisions are recorded.")
        return
    terminal.say_table(
        ["id", "when (UTC)", "case", "decision", "replaces", "reviewer", "note", "run"],
        (
            [
                each.id,
                f"{each.decided:%Y-%m-%d %H:%M}",
                each.case,
                f"waive until {each.last_day}" if each.expires else each.decision,
                ", ".join(each.replaces) or None,
                each.reviewer,
                each.note,
                each.run_id,
            ]
            for each in decisions
        ),
    )
