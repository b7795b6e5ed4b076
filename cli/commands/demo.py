"""`pixelfence demo`: the main job, on a scene that it draws itself."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ... import flows
from ...evidence.analysis.history.out_of_range import out_of_range_until
from ...evidence.records.cases import CaseSummary
from ...evidence.store.reviews import Decisions
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...reports.exports.run_files import export_run
from ...reports.output_folder import OutputFolder
from ...verifier.outcomes import Code, Finding, Outcome, Status, verdict
from .. import running, terminal
from ..run_view import show_run


class DemoResult(Outcome):
    """PASS means that exactly the planted faults were found; the cases that hold them FAIL."""

    run_id: str
    base_run_id: str
    report: str
    cases: tuple[CaseSummary, ...]


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the scene, the suite and the report.")] = Path(
        "pixelfence-demo"
    ),
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Plant faults in a small pipeline, find them, and write a report. Start here."""
    from ..demo.planted import BASE, CANDIDATE, NIGHTS, OUT_OF_RANGE_CASE, RELEASES, differences, write_demo
    from ..demo.tour import instruction_edit, ranking_of_editors, video_edit

    folder, opened = OutputFolder(out), Store.open(store, create=True)
    where = "" if store == DEFAULT_STORE else f" --store {shlex.quote(opened.name)}"
    terminal.say("Drawing a scene, and editing it with several releases of a small pipeline...", err=True)
    files = OutputFolder(out, kind="demo")
    suite, nightly = map(str, write_demo(files))
    stops = [instruction_edit(files), video_edit(files)]
    terminal.say("Evaluating them through Prefect...\n", err=True)
    with running.flow_session():
        stops.append(ranking_of_editors(files, opened.url, where))  # first, so that `latest` is the pipeline's run
        nights = [flows.evaluate(nightly, name, store=opened.url) for name in NIGHTS]
        runs = {name: StoredRun(opened, flows.evaluate(suite, name, store=opened.url)) for name in RELEASES}
    run = runs[CANDIDATE]
    export_run(run, folder, base=runs[BASE])
    problems = [problem for name, stored in runs.items() for problem in differences(name, list(stored.cases()))]
    drifts = out_of_range_until(opened, nights[-1], Decisions(opened))[NIGHTS[-1]]
    if list(drifts) != [OUT_OF_RANGE_CASE] or any(night.status is not Status.PASS for night in nights):
        problems.append(f"every night should pass and {OUT_OF_RANGE_CASE} alone end out of range, but: {drifts}")
    problems += [f"{stop.title}: {stop.problem}" for stop in stops if stop.problem]
    findings = tuple(Finding(code=Code.INTERNAL_ERROR, message=problem) for problem in problems)
    result = DemoResult(
        status=verdict(findings),
        findings=findings,
        run_id=run.summary.run_id,
        base_run_id=runs[BASE].summary.run_id,
        report=str(out.absolute() / "report.html"),
        cases=run.summary.cases,
    )

    def show() -> None:
        terminal.say("== A pipeline of three steps")
        show_run(run.summary)
        for case, (drift, *_) in drifts.items():
            terminal.say(f"{len(nights)} nightly releases passed, but `{case}` is out of range. {drift}")
        terminal.say(f"Open   {result.report}")
        views = (f"compare {BASE} {CANDIDATE}", f"attempts {CANDIDATE}", "history --suite nightly", "ui")
        terminal.say("Try    " + "\n       ".join(f"pixelfence {words}{where}" for words in views))
        for stop in stops:
            terminal.say("\n".join(("", f"== {stop.title}", *stop.lines)))
        terminal.say()
        terminal.say_findings(findings)
        outcome = "did not find what it planted" if findings else "found exactly the faults that it planted"
        terminal.say_status(result.status, f"The demo {outcome}.")

    terminal.finish(result, as_json, show)
