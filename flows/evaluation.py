"""Evaluate artifacts that exist. Nothing here calls an editor."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..evidence.records.evidence_level import EvidenceLevel
from ..evidence.records.runs import RunSummary
from ..evidence.store.runs import StoredRun, open_run
from ..evidence.store.store import DEFAULT_STORE, Store
from ..evidence.suites.bisect_plan import plan_bisect
from ..evidence.suites.plan import Choice, Plan, plan_replay, plan_suite
from ..evidence.suites.suite import MaskEntry
from ..evidence.suites.suite_file import load_contract
from ..reports.exports.run_files import export_run
from ..reports.output_folder import OutputFolder
from ..verifier.coverage.contract import CoverageContract
from ..verifier.edit.contract import Contract
from ..verifier.imaging.masks import MaskConvention, MaskFit
from .pipeline import run_stages
from .runtime.definition import pixelfence_flow
from .runtime.execution import Execution, Runner


@pixelfence_flow("evaluate")
def evaluate(
    suite: str | Path,
    release: str | None = None,
    *,
    tier: str | None = None,
    cases: list[str] | None = None,
    rotate: int | None = None,
    turn: int | None = None,
    seed: int = 0,
    locked: bool = False,
    store: str | Path = DEFAULT_STORE,
    out: str | Path | None = None,
    evidence: EvidenceLevel | None = None,
    runner: Runner = "threads",
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool | str = False,
) -> RunSummary:
    """Evaluate a suite. The flow completes whatever the verdict: read `status` on what it returns."""
    folder = OutputFolder(Path(out)) if out else None
    opened = Store.open(str(store), create=True)
    choice = Choice(tier=tier, cases=cases or (), rotate=rotate, turn=turn, seed=seed, locked=locked)
    plan = plan_suite(str(suite), opened, release=release, choice=choice)
    summary = run_stages(plan, opened, Execution(runner=runner, workers=workers, scheduler=scheduler, resume=resume))
    if folder:
        export_run(StoredRun(opened, summary), folder, evidence)
    return summary


@pixelfence_flow("bisect")
def bisect(
    source: str | Path,
    mask: str | Path,
    artifacts: dict[str, str | Path],
    contract: str | Path | Contract,
    *,
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    store: str | Path = DEFAULT_STORE,
    out: str | Path | None = None,
    evidence: EvidenceLevel | None = None,
) -> RunSummary:
    """Find where one edit went wrong. `artifacts` maps boundaries to files, in pipeline order."""
    folder = OutputFolder(Path(out)) if out else None
    opened = Store.open(str(store), create=True)
    plan = plan_bisect(
        str(source),
        MaskEntry(path=str(mask), convention=mask_convention, fit=mask_fit),
        {boundary: str(location) for boundary, location in artifacts.items()},
        contract if isinstance(contract, Contract) else load_contract(str(contract)),
    )
    summary = run_stages(plan, opened)
    if folder:
        export_run(StoredRun(opened, summary), folder, evidence)
    return summary


@pixelfence_flow("replay")
def replay(run: str, contract: Contract | CoverageContract | None, store: str) -> RunSummary:
    """Evaluate a stored run again from the store alone."""
    opened = Store.open(store)
    return run_stages(plan_replay(open_run(opened, run), contract), opened)


@pixelfence_flow("probe")
def probe(plan: Any, store: str) -> RunSummary:
    """One step of a search through releases, which has made the `Plan` to look for a stored run of it."""
    assert isinstance(plan, Plan)
    return run_stages(plan, Store(store))
