"""Command lines for a person to copy."""

from __future__ import annotations

import shlex

from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE
from ...verifier.outcomes import Status
from ..file_names import safe_name
from .page_data import CasePage, Command

_REPLAY = "Evaluate the stored files again"


def run_commands(run: StoredRun) -> list[Command]:
    summary = run.summary
    name = summary.release if summary.joins and summary.release else summary.run_id
    return [_command(run, _REPLAY, ["replay"], name), _command(run, "Print this run", ["show"], name)]


def case_commands(run: StoredRun, page: CasePage, *, pictured: bool = True) -> list[Command]:
    summary, case = run.home_of(page.case.id), page.case
    chosen = _option("--case", case.id)
    export = ["show", summary.run_id, *chosen, "--export", f"export-{safe_name(case.id)}"]
    commands = [] if pictured else [_command(run, "Write its pictures", ["report", summary.run_id, *chosen])]
    commands += [_command(run, "Export the exact files", export), _command(run, _REPLAY, ["replay", summary.run_id])]
    if summary.suite_location and summary.lane == "stored":
        again = ["run", *chosen, *_option("--release", summary.release)]
        commands.append(_command(run, "Run this case from its files", again, summary.suite_location))
    # Of many requests that passed, one shows how to reject.
    telling = (
        one for at, one in enumerate(case.attempts) if one.status is not Status.PASS or one.review or at == page.attempt
    )
    shown = {None, *(one.request for one in telling)}
    for offer in (offer for offer in page.offers if offer.request in shown):
        words = ["review", offer.action, "--run", summary.run_id, *_option("--request", offer.request)]
        words += ["--reviewer", "NAME", "--note", "TEXT", *(["--expires", "14d"] if offer.action == "waive" else [])]
        purpose = offer.action.capitalize() + (f" request {offer.request}" if offer.request else "")
        commands.append(_command(run, purpose, words, case.id))
    return commands


def _option(flag: str, value: str | None) -> list[str]:
    if value is None:
        return []
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _command(run: StoredRun, purpose: str, words: list[str], argument: str | None = None) -> Command:
    """`argument` goes before the first option, unless it looks like one."""
    words = [*words, *_option("--store", None if run.store.name == DEFAULT_STORE else run.store.name)]
    if argument is not None and argument.startswith("-"):
        words += ["--", argument]
    elif argument is not None:
        words.insert(next((index for index, word in enumerate(words) if word.startswith("--")), len(words)), argument)
    return Command(purpose=purpose, line=shlex.join(["pixelfence", *words]))
