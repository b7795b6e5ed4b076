"""`pixelfence compare`: what changed between two runs."""

from __future__ import annotations

from typing import Annotated

import typer

from ...evidence.analysis.releases.run_comparison import ComparedRun, RunComparison, compare_runs
from ...evidence.analysis.reviews.newest import open_release
from ...evidence.analysis.wording import change_words, counted, counted_changes
from ...evidence.store.store import DEFAULT_STORE, Store
from ...verifier.outcomes import Code, VerificationError
from .. import terminal

_MOST_ROWS = 40


def command(
    base: Annotated[str, typer.Argument(help="The run to compare with: a run id or a release name.")],
    candidate: Annotated[str, typer.Argument(help="The run to judge: a run id, a release name, or `latest`.")],
    regressions_only: Annotated[
        bool, typer.Option("--regressions-only", help="Let cases pass that failed in the base, and are no worse.")
    ] = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Pair two runs by case: newly failing, worse, fixed, or out of the range of good releases."""
    opened = Store.open(store)
    before, after = open_release(opened, base), open_release(opened, candidate)
    if before.summary == after.summary and base != candidate:
        raise VerificationError(
            Code.USAGE, f"`{base}` and `{candidate}` are both run {after.summary.run_id}. Run the candidate first."
        )
    comparison = compare_runs(before, after, regressions_only=regressions_only)
    terminal.finish(comparison, as_json, lambda: _show(comparison))


def _show(comparison: RunComparison) -> None:
    changed = [case for case in comparison.cases if case.change != "unchanged"]
    if changed:
        terminal.say_table(
            ["change", "case", "base", "candidate", "earliest boundary", "detail"],
            (
                [
                    change_words(case.change) + ", waived" * case.waived,
                    case.id,
                    case.base_status,
                    case.candidate_status,
                    case.candidate_boundary,
                    case.detail or None,
                ]
                for case in changed[:_MOST_ROWS]
            ),
        )
        if changed[_MOST_ROWS:]:
            terminal.say(f"... and {counted(len(changed) - _MOST_ROWS, 'more change')}; --json lists them all.")
        terminal.say()
    terminal.say_findings(comparison.findings)
    test = comparison.paired_test
    if test.newly_failing or test.fixed:
        terminal.say_labelled(
            "paired test",
            f"{test.newly_failing:,} newly failing against {test.fixed:,} fixed in {counted(test.pairs, 'pair')}: "
            f"p = {test.p_value:.3g} (McNemar, exact, two-sided).",
        )
    counts = counted_changes(comparison.counts)
    terminal.say_status(comparison.status, f"{_name(comparison.base)} to {_name(comparison.candidate)}: {counts}")


def _name(run: ComparedRun) -> str:
    return f"{run.release} ({run.run_id})" if run.release else run.run_id
