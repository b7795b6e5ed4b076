"""The generated lane: call the editor, store what it returned, and only then evaluate it as any other run."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, as_completed
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from ..evidence.records.cases import Attempt, Case
from ..evidence.records.evidence_level import EvidenceLevel
from ..evidence.records.runs import RunSummary
from ..evidence.store.fetching import fetch_cases
from ..evidence.store.generations import Generation
from ..evidence.store.leases import lease
from ..evidence.store.reuse import verifier_version
from ..evidence.store.runs import StoredRun, list_runs
from ..evidence.store.store import DEFAULT_STORE, Store
from ..evidence.suites.plan import Choice, Plan
from ..reports.exports.run_files import export_run
from ..reports.output_folder import OutputFolder
from ..tasks.checks.catching import caught
from ..tasks.compare import compare_case
from ..tasks.normalize import normalize_case
from ..tasks.oracle import judge_case
from ..tasks.validate import validate_case
from ..verifier.outcomes import Code, Status, VerificationError
from .editor_calls import Caller, Slot
from .editors.keys import load_keys
from .generation_plan import GenerationPlan, Order
from .pipeline import run_stages
from .runtime.definition import pixelfence_flow
from .runtime.execution import Execution, report_progress

_RESUME = "repeat the command with --resume."


@pixelfence_flow("generate")
def generate(
    suite: str | Path,
    release: str,
    *,
    repeats: int = 1,
    tier: str | None = None,
    cases: list[str] | None = None,
    locked: bool = False,
    max_calls: int | None = None,
    store: str | Path = DEFAULT_STORE,
    out: str | Path | None = None,
    evidence: EvidenceLevel | None = None,
    resume: bool = False,
) -> RunSummary:
    """Call a suite's editor, store all that it returns, and evaluate it.

    Args:
        suite: A local suite file with a `generate` block.
        release: The name of what is being tested.
        repeats: Independent requests for each case.
        tier: Only the cases of this tier.
        cases: Only these cases.
        locked: Refuse to run without a lock file.
        max_calls: The most calls to the editor, in place of the suite's.
        store: A folder or a URL.
        out: A folder for the report and the other output files.
        evidence: Which pixels the report in `out` shows.
        resume: Go on with an unfinished generation, without repeating a finished call.

    Returns:
        The run's summary. The flow completes whatever the verdict, so read its `status`.

    Raises:
        VerificationError: The suite is invalid, or the editor can serve no more calls. Finished calls are kept.

    Example:
        >>> generate("manifests/generated.yaml", "v1", repeats=5).status  # doctest: +SKIP
    """
    folder = OutputFolder(Path(out)) if out else None
    opened = Store.open(str(store), create=True)
    choice = Choice(tier=tier, cases=cases or (), locked=locked)
    plan = GenerationPlan(str(suite), opened, release=release, repeats=repeats, choice=choice, max_calls=max_calls)
    # A deployment may have retries of its own, and those must not pay again for finished calls.
    summary = _generate(plan, opened, resume=resume or flow_run.run_count > 1)
    if folder:
        export_run(StoredRun(opened, summary), folder, evidence)
    return summary


def _generate(plan: GenerationPlan, store: Store, *, resume: bool) -> RunSummary:
    keys = load_keys(plan.settings)
    with lease(store):
        generation = Generation.open(store, plan.subject.suite, plan.release, plan.sha256, resume=resume)
        orders = []
        for order in plan.orders:
            orders.append(_checked_order(store, plan, order))
            report_progress("check fixtures", len(orders), len(plan.orders))
        try:
            _request_all(Caller(plan, generation, keys), orders, plan.orders)
        except VerificationError as error:
            if not generation.calls_begun():
                generation.close()
                raise
            raise type(error)(error.code, f"{error.message} Every finished call is kept: {_RESUME}") from None
        run = Plan(plan.subject, [order.case for order in plan.orders], len(plan.orders))
        # If these very calls already have a run, a second one would count them twice.
        same = (run.sha256, verifier_version())
        begun = [info.run_id for info in list_runs(store) if (info.plan_sha256, info.verifier_version) == same]
        summary = run_stages(run, store, Execution(resume=begun[0] if resume and begun else False))
        generation.close()
    return summary


def _checked_order(store: Store, plan: GenerationPlan, order: Order) -> Order:
    """A copy whose fixture is ready to send, or which is halted. The original is tied to the very same bytes."""
    case = order.case
    fetch_cases(store, [case])
    for file in case.fixture.files().values():
        file.location = None
    measured = _measured(store, case, [])
    if not measured.halted:
        with caught(measured.problems.append):
            plan.check(replace(order, case=measured))
    unfetched = [file.error for file in case.fixture.files().values()]  # the run reports these by itself
    case.problems = [problem for problem in measured.problems if problem not in unfetched]
    return replace(order, case=measured)


def _measured(store: Store, case: Case, attempts: list[Attempt]) -> Case:
    trial = case.model_copy(update={"attempts": attempts}).model_copy(deep=True)
    with caught(trial.problems.append):
        validate_case(store, trial, reuse=False)
        normalize_case(store, trial)
        compare_case(store, trial)
    return trial


def _request_all(caller: Caller, checked: list[Order], originals: list[Order]) -> None:
    """Give each original case its attempts."""
    plan = caller.plan
    wanted = [
        (Slot(order, f"r{repeat + 1}", 1), original.case)
        for order, original in zip(checked, originals, strict=True)
        for repeat in range(0 if order.case.halted else plan.repeats)
    ]
    caller.require_calls(sum(not caller.has_made(slot) for slot, _ in wanted))
    futures: list[PrefectFuture[list[Attempt]]] = []
    with ThreadPoolTaskRunner(max_workers=plan.settings.concurrency) as runner:
        try:
            for slot, case in wanted:
                arguments = {"label": f"{case.id} {slot.request}", "work": quote((caller, slot, case))}
                futures.append(runner.submit(_request, arguments))
            for done, _ in enumerate(as_completed(futures), 1):
                report_progress("call the editor", done, len(futures))
        except BaseException:
            caller.halt()
            plan.aborted.set()
            raise
        results = [future.result(raise_on_failure=False) for future in futures]
    if errors := [result for result in results if isinstance(result, BaseException)]:
        # Requests that were only stopped know no cause.
        raise min(errors, key=lambda error: getattr(error, "code", None) is Code.INTERRUPTED)
    for (_, case), attempts in zip(wanted, results, strict=True):
        assert isinstance(attempts, list)
        case.attempts += attempts


@task(name="request", task_run_name="request {label}", cache_policy=NO_CACHE, persist_result=False, retries=0)
def _request(label: str, work: tuple[Caller, Slot, Case]) -> list[Attempt]:
    caller, slot, case = work
    limit, attempts = caller.plan.settings.max_attempts, []
    try:
        for number in range(1, limit + 1):
            attempts.append(attempt := caller.attempt(replace(slot, number=number)))
            if limit == 1 or attempt.disposition == "failed":
                break
            # A retry that was already made stays in the count, even if its predecessor would pass today.
            retried = number < limit and caller.has_made(replace(slot, number=number + 1))
            if not retried and not _violates(caller.store, case, attempt):
                break
            attempt.disposition = "rejected"
    except BaseException:
        caller.halt()
        raise
    return attempts


def _violates(store: Store, case: Case, attempt: Attempt) -> bool:
    """Only FAIL is regenerated. Another call would hide an ERROR, and REVIEW is for a person."""
    trial = _measured(store, case, [attempt])
    with caught(trial.problems.append):
        judge_case(store, trial)
    return trial.attempts[0].status is Status.FAIL
