"""Evaluate artifacts that exist. Nothing here calls an editor."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..evidence.analysis.reviews.newest import open_release
from ..evidence.records.evidence_level import EvidenceLevel
from ..evidence.records.runs import RunSummary
from ..evidence.store.runs import StoredRun
from ..evidence.store.store import DEFAULT_STORE, Store
from ..evidence.suites.bisect_plan import plan_bisect
from ..evidence.suites.contract_files import load_contract
from ..evidence.suites.plan import Choice, Plan, plan_replay, plan_suite
from ..evidence.suites.suite import AUTO, EVERY_BOUNDARY, MaskEntry
from ..reports.exports.run_files import export_run
from ..reports.output_folder import OutputFolder
from ..verifier.coverage.contract import CoverageContract
from ..verifier.edit.contract import Contract
from ..verifier.edit.oracle_calls import oracle_specs
from ..verifier.imaging.masks import MaskConvention, MaskFit
from ..verifier.inputs.documents import validate
from ..verifier.outcomes import Code
from .pipeline import run_stages
from .runtime import execution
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
    """Evaluate a suite at every boundary. `pixelfence run` and deployments both run this flow.

    Args:
        suite: The suite's YAML file, or its URL.
        release: Fills `{release}` in the suite's paths.
        tier: Only the cases of this tier.
        cases: Only these cases. `ID@N` is version N in the lock.
        rotate: Run a sample that covers every case over this many runs.
        turn: Which of those runs this is. By default, the next.
        seed: Seeds the rotation.
        locked: Refuse to run without a lock file.
        store: The folder or URL that keeps every stage's output.
        out: A folder for the report, JUnit and the other files of a run.
        evidence: Which pixels `out` may show: `full`, `crops` or `none`.
        runner: Where the stages run: `threads` or `dask`.
        workers: Tasks at once. By default, one for each core.
        scheduler: The address of a Dask scheduler.
        resume: A run id, or True for the newest unfinished run with the same arguments.

    Returns:
        The run. The flow completes whatever the verdict, so read its `status`.

    Raises:
        VerificationError: The suite or the store cannot be used.

    Example:
        >>> evaluate("suite.yaml", "rc2", locked=True, out="report").status
    """
    folder = OutputFolder(Path(out)) if out else None
    opened = Store.open(str(store), create=True)
    choice = Choice(tier=tier, cases=cases or (), rotate=rotate, turn=turn, seed=seed, locked=locked)
    # Through its module: Dask pickles this function with the globals that it names, and cannot pickle that one.
    plan = execution.ready_plan.get() or plan_suite(str(suite), opened, release=release, choice=choice)
    summary = run_stages(
        _at_level(plan, evidence), opened, Execution(runner=runner, workers=workers, scheduler=scheduler, resume=resume)
    )
    if folder:
        export_run(StoredRun(opened, summary), folder, evidence)
    return summary


@pixelfence_flow("bisect")
def bisect(
    source: str | Path,
    mask: str | Path | None,
    artifacts: dict[str, str | Path],
    contract: str | Path | Contract | None,
    *,
    contracts: dict[str, str | Path | Contract] | None = None,
    boxes: list[tuple[int, int, int, int]] | None = None,
    oracles: list[str | dict[str, Any]] | None = None,
    instruction: str | None = None,
    judge: str | dict[str, Any] | None = None,
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    store: str | Path = DEFAULT_STORE,
    out: str | Path | None = None,
    evidence: EvidenceLevel | None = None,
) -> RunSummary:
    """Find the boundary at which one edit went wrong.

    Args:
        source: The image before the edit: a file or a URL.
        mask: The image that marks what may change. With neither a mask nor `boxes`, the changes are listed.
        artifacts: Each boundary's file, in pipeline order. The last gives the verdict.
        contract: A contract, its file, or a shipped one's name.
        contracts: By boundary, for those that are not held to `contract`.
        boxes: Places that may change, as in `check_edit`, which also explains `oracles` and the mask's settings.
        instruction: What the editor was asked, for a `judge` to hold the last boundary to, as in `check_edit`.
        store: The folder or URL that keeps every stage's output.
        out: A folder for the report and the other files of a run.
        evidence: Which pixels `out` may show: `full`, `crops` or `none`.

    Returns:
        A run of one case, with its `earliest_boundary` and `origins`. The flow completes whatever the verdict.

    Raises:
        VerificationError: The arguments or the store cannot be used.

    Example:
        >>> bisect("source.png", "mask.png", {"model": "raw.png", "export": "final.png"}, "exact").cases[0].origins
    """
    folder = OutputFolder(Path(out)) if out else None
    drawn = {
        "path": str(mask) if mask else None if boxes else AUTO,
        "boxes": boxes or (),
        "convention": mask_convention,
        "fit": mask_fit,
    }
    named = ({} if contract is None else {EVERY_BOUNDARY: contract}) | (contracts or {})
    plan = plan_bisect(
        str(source),
        validate(MaskEntry, drawn, name="the mask", code=Code.USAGE),
        {boundary: str(location) for boundary, location in artifacts.items()},
        {name: found if isinstance(found, Contract) else load_contract(str(found)) for name, found in named.items()},
        oracle_specs(oracles or ()),
        instruction,
        judge,
    )
    opened = Store.open(str(store), create=True)
    summary = run_stages(_at_level(plan, evidence), opened)
    if folder:
        export_run(StoredRun(opened, summary), folder, evidence)
    return summary


@pixelfence_flow("replay")
def replay(run: str, contract: Contract | CoverageContract | None, store: str) -> RunSummary:
    """Evaluate a stored run again from the store alone."""
    opened = Store.open(store)
    return run_stages(plan_replay(open_release(opened, run), contract), opened)


@pixelfence_flow("probe")
def probe(plan: Any, store: str) -> RunSummary:
    """One step of a search through releases, which has made the `Plan` to look for a stored run of it."""
    assert isinstance(plan, Plan)
    return run_stages(plan, Store(store))


def _at_level(plan: Plan, evidence: EvidenceLevel | None) -> Plan:
    """`none` must reach the stages, which then keep what an oracle read out of the run's messages."""
    if evidence == "none":
        plan.subject = plan.subject.model_copy(update={"evidence": evidence})
    return plan
