"""Rank editors on a table of their edits."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..evidence.analysis.ranking.results import Ranking
from ..evidence.analysis.ranking.standings import rank_run
from ..evidence.records.evidence_level import EvidenceLevel
from ..evidence.store.runs import StoredRun
from ..evidence.store.store import DEFAULT_STORE, Store
from ..evidence.suites.contract_files import load_contract
from ..evidence.suites.edit_table import plan_ranking
from ..reports.output_folder import OutputFolder
from ..reports.ranking.page import export_ranking
from ..verifier.edit.contract import Contract
from .pipeline import run_stages
from .runtime import execution
from .runtime.definition import pixelfence_flow
from .runtime.execution import Execution, Runner


@pixelfence_flow("rank")
def rank(
    table: str | Path,
    contract: str | Path | Contract = "instruction",
    *,
    judge: str | dict[str, Any] | None = None,
    store: str | Path = DEFAULT_STORE,
    out: str | Path | None = None,
    evidence: EvidenceLevel | None = None,
    runner: Runner = "threads",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Ranking:
    """Say which editor keeps best to what it is asked.

    Args:
        table: A CSV file or URL with `source`, `candidate` and `editor`, and optionally `instruction`, `box`, `mask`
            and `attempt`.
        contract: A contract, its file, or a shipped one's name.
        judge: Reads the instructions, as in `check_edit`. `"none"` ranks by the pixels alone.
        store: The folder or URL that keeps every stage's output.
        out: A folder for the page, the result and the proposed masks.
        evidence: `full` shows the pictures, `crops` only the instructions, and `none` neither.
        runner: Where the stages run, as in `evaluate`, which also explains `workers` and `scheduler`.

    Returns:
        The `editors`, best first, and the `differences` between them.

    Raises:
        VerificationError: The table, the judge or the store cannot be used.

    Example:
        >>> rank("edits.csv", out="ranking").editors[0].name
    """
    folder = OutputFolder(Path(out)) if out else None
    limits = contract if isinstance(contract, Contract) else load_contract(str(contract))
    # Through its module: Dask pickles this function with the globals that it names, and cannot pickle that one.
    plan = execution.ready_plan.get() or plan_ranking(str(table), limits, judge)
    plan.subject = plan.subject.model_copy(update={"evidence": evidence})
    opened = Store.open(str(store), create=True)
    run = StoredRun(opened, run_stages(plan, opened, Execution(runner=runner, workers=workers, scheduler=scheduler)))
    ranking = rank_run(run)
    if folder:
        export_ranking(ranking, run, folder, evidence or "full")
    return ranking
