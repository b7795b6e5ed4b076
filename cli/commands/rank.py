"""`pixelfence rank`: which editor to use."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ... import flows
from ...evidence.analysis.ranking.results import Ranking
from ...evidence.analysis.wording import in_words
from ...evidence.store.runs import open_run
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.contract_files import load_contract
from ...evidence.suites.edit_table import plan_ranking
from ...flows.runtime.execution import Execution
from ...flows.runtime.runners import require_runnable
from ...reports.output_folder import OutputFolder
from ...reports.ranking.page import export_ranking
from .. import running, terminal
from ..edit_options import CONTRACT_HELP, JudgeModelOption, JudgeOption, judge_of

_SHOWN = 10  # errors, and differences


def command(
    table: Annotated[
        str, typer.Argument(help="A CSV: source, candidate, editor; optionally instruction, box or mask, attempt.")
    ],
    contract: Annotated[str, typer.Option(metavar="FILE", help=CONTRACT_HELP)] = "instruction",
    judge: JudgeOption = None,
    judge_model: JudgeModelOption = None,
    runner: running.RunnerOption = "threads",
    workers: running.WorkersOption = None,
    scheduler: running.SchedulerOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Rank editors by how well they keep to what they are asked, on your own pictures."""
    folder = OutputFolder(out, inputs=[table]) if out else None
    require_runnable(Execution(runner=runner, workers=workers, scheduler=scheduler))
    judging = judge_of(judge, judge_model, None)
    plan = plan_ranking(table, limits := load_contract(contract), judging)
    opened = Store.open(store, create=True)
    with running.flow_session(lambda: plan):
        ranking = flows.rank(
            table,
            limits,
            judge=judging,
            store=opened.url,
            evidence=evidence,
            runner=runner,
            workers=workers,
            scheduler=scheduler,
        )
    page = folder and export_ranking(ranking, open_run(opened, ranking.run_id), folder, evidence or "full")
    terminal.finish(ranking, as_json, lambda: _show(ranking, page))


def _show(ranking: Ranking, page: Path | None) -> None:
    terminal.say_table(
        ["editor", "edits", *map(in_words, ranking.standings), "typical severity"],
        (
            [editor.name, editor.edits, *(getattr(editor, each) for each in ranking.standings), editor.typical_severity]
            for editor in ranking.editors
        ),
    )
    terminal.say("\nBest first, with 95% intervals.")
    for line in (*ranking.conclusions[:_SHOWN], *ranking.notes):
        terminal.say(line)
    terminal.say_findings(ranking.findings[:_SHOWN])
    terminal.say(
        f"Run {ranking.run_id}. " + (f"Report: {page}" if page else "Add --out DIR to see the edits side by side.")
    )
