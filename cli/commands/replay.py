"""`pixelfence replay`: evaluate a stored run again, from the store alone."""

from __future__ import annotations

from typing import Annotated

import typer

from ...evidence.analysis.replay import Replay, compare_with_original, load_any_contract
from ...evidence.analysis.reviews.newest import open_release
from ...evidence.analysis.wording import counted
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...reports.exports.run_files import export_run
from .. import running, terminal
from ..run_view import show_run


def command(
    run: running.RunArgument,
    contract: Annotated[
        str | None, typer.Option(metavar="FILE", help="Try this contract instead, and list the cases that flip.")
    ] = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    report_only: running.ReportOnlyOption = False,
    as_json: terminal.JsonOption = False,
) -> None:
    """Evaluate a stored run again without its original files, under its own contract or another."""
    with running.run_output(out) as folder:
        original = open_release(Store.open(store), run)
        limits = load_any_contract(contract) if contract else None
        with running.flow_session():
            from ...flows.evaluation import replay

            again = StoredRun(
                original.store, replay(run if original.parts else original.summary.run_id, limits, original.store.url)
            )
        if folder:
            export_run(again, folder, evidence, base=original)
    result = compare_with_original(original, again)

    def show() -> None:
        show_run(result, out)
        terminal.say()
        _show_flips(result, same_contract=contract is None)

    terminal.finish(result, as_json, show, report_only=report_only)


def _show_flips(result: Replay, *, same_contract: bool) -> None:
    if same_contract and result.figures_differ:
        terminal.say(f"Figures differ from run {result.replay_of} in: {', '.join(result.figures_differ[:20])}")
    elif same_contract:
        terminal.say(f"Every figure is identical to run {result.replay_of}.")
    for flip in result.flips:
        terminal.say_status(flip.after, f"{flip.case}, which was {flip.before}")
        for label, findings in (("  no longer", flip.lifted), ("  now", flip.added)):
            for finding in findings:
                terminal.say_labelled(label, f"{finding.code}: {finding.message}")
        for origin in flip.origins:
            if origin.bbox:
                terminal.say_labelled("  where", f"{list(origin.bbox)}, from {origin.place}")
    if result.flips or not same_contract:
        terminal.say(f"{counted(len(result.flips), 'case')} flipped.")
