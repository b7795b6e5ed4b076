"""`pixelfence permit`: make some of the changes that a run found into a case's mask."""

from __future__ import annotations

from typing import Annotated

import typer

from ...evidence.analysis.history.figures import delivered_attempts, worst_attempt
from ...evidence.analysis.reviews.newest import open_release
from ...evidence.analysis.wording import counted
from ...evidence.records.cases import Case
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.permitting import permitted_boxes
from ...evidence.suites.suite_editing import edit_case
from ...evidence.suites.suite_file import SuiteFile
from ...verifier.measured import Place, listed_changes
from ...verifier.outcomes import Box, Code, Outcome, Status, VerificationError
from .. import running, terminal


class Permitted(Outcome):
    suite: str
    case: str
    boxes: list[Box]


def command(
    run: running.RunArgument,
    case: Annotated[str, typer.Option(metavar="ID", help="A case with `mask: auto`.")],
    change: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A change that was meant, by its number; repeatable.")
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar="FILE", help="Default: the suite that was run.")] = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Write chosen changes into the suite as the case's mask, so that the next release is judged unattended."""
    stored = open_release(Store.open(store), run)
    changes, size = _changes(stored.case(case))
    if not change or not all(1 <= number <= len(changes) for number in change):
        listed = "\n".join(f"{n}: {list(one.bbox or ())}, {one.detail}" for n, one in enumerate(changes[:20], 1))
        raise VerificationError(Code.USAGE, f"Name each change of `{case}` that was meant, as in --change 1:\n{listed}")
    location = suite or stored.summary.suite_location
    if location is None:
        raise VerificationError(Code.USAGE, f"run {stored.summary.run_id} had no suite. Name one with --suite.")
    written = SuiteFile(location)
    if not ((mask := written.entry(case).mask) and mask.path == "auto"):
        raise VerificationError(
            Code.USAGE, f"case `{case}` of {location} is not `mask: auto`, and a mask is never replaced. Edit it there."
        )
    meant, unmeant = ([one for one in changes if (one.number in change) is chosen] for chosen in (True, False))
    boxes = permitted_boxes(meant, unmeant, size)
    edit_case(written, case, boxes).write()

    def show() -> None:
        terminal.say(
            f"Wrote {counted(len(meant), 'change')} into {location} as the mask of {case}: {[*map(list, boxes)]}"
        )
        if left := [one.number for one in unmeant]:
            terminal.say(f"Not permitted, so this picture will not pass: changes {left}.")
        terminal.say(
            "Widen a box there if the edit may land elsewhere next time. If the suite has a lock, lock it again."
        )

    terminal.finish(Permitted(status=Status.PASS, suite=location, case=case, boxes=boxes), as_json, show)


def _changes(case: Case) -> tuple[list[Place], tuple[int, int]]:
    """At the last boundary of what was delivered, as the report numbers them, and the size of its frame."""
    shown = worst_attempt(delivered_attempts(case))
    measured = shown and shown.boundaries[case.fixture.last_boundary].measured
    if not (measured and (changes := listed_changes(measured))):
        raise VerificationError(
            Code.USAGE, f"the run lists no changes for `{case.id}`. Only a delivered case with `mask: auto` has them."
        )
    return changes, (measured.width, measured.height)
