"""Find the first of several ordered releases in which one case fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ....verifier.outcomes import Code, Finding, Hint, Outcome, Record, Status, VerificationError, verdict
from ...records.cases import Case, Origin, telling_origins
from ...records.runs import Lane
from ...store.fetching import fetch_cases, fixture_hashes
from ...store.folders import StoreError
from ...store.leases import lease
from ...store.reuse import verifier_version
from ...store.runs import StoredRun, is_complete, list_runs, open_run
from ...store.store import Store
from ...suites.plan import Choice, ChosenCases, Plan, plan_suite, unpack
from ...suites.suite_file import SuiteFile
from ..reviews.decided import decided
from ..wording import case_reason


class Probe(Record):
    """One release's verdict on the case. PASS is good, FAIL is bad, and anything else is stepped round."""

    release: str
    status: Status
    reason: str = ""
    run_id: str | None = None
    lane: Lane | None = None
    reused: bool = False
    earliest_boundary: str | None = None
    origins: tuple[Origin, ...] = ()


class ReleaseBisection(Outcome):
    case: str
    first_bad: str | None  # None if no release failed, or if the answer is only a range
    last_good: str | None
    suspects: tuple[str, ...]  # the first bad release is one of these
    earliest_boundary: str | None  # this and the hints are of the first release that was seen to fail
    hints: tuple[Hint, ...]
    evaluations: int  # runs made; the other probes are stored results
    probes: tuple[Probe, ...]  # in the releases' order


def bisect_releases(
    case_id: str, releases: Sequence[str], probe: Callable[[str], Probe], *, scan: bool = False
) -> ReleaseBisection:
    """Takes it that a case stays broken once it broke, unless `scan` has every release evaluated."""
    if len(set(releases)) < max(len(releases), 2):
        raise VerificationError(Code.USAGE, "Name two or more releases, oldest first, and each only once.")
    seen: dict[int, Probe] = {}

    def first_decided(indexes: Iterable[int]) -> int | None:
        for index in indexes:
            if index not in seen:
                seen[index] = probe(releases[index])
            if seen[index].status in (Status.PASS, Status.FAIL):
                return index
        return None

    every = range(len(releases))
    if scan:
        seen.update(enumerate(map(probe, releases)))
    low, high = first_decided(every), first_decided(reversed(every))
    while low is not None and high is not None and (seen[low].status, seen[high].status) == (Status.PASS, Status.FAIL):
        middle = (low + high) / 2
        found = first_decided(sorted(range(low + 1, high), key=lambda index: abs(index - middle)))
        if found is None:
            break
        low, high = (found, high) if seen[found].status is Status.PASS else (low, found)
    return _conclusion(case_id, releases, dict(sorted(seen.items())))


def _conclusion(case_id: str, releases: Sequence[str], seen: dict[int, Probe]) -> ReleaseBisection:
    bad = next((index for index, probe in seen.items() if probe.status is Status.FAIL), None)
    passing = [index for index, probe in seen.items() if probe.status is Status.PASS]
    good = max((index for index in passing if bad is None or index < bad), default=None)
    suspects = () if bad is None else tuple(releases[0 if good is None else good + 1 : bad + 1])
    if bad is None:
        findings = [_undecided(probe) for probe in seen.values() if probe.status is not Status.PASS]
    else:
        if suspects[1:]:
            message = (
                f"`{case_id}` first fails in one of {', '.join(suspects)}. This is only a range, "
                f"since {', '.join(suspects[:-1])} gave no verdict."
            )
        elif good is None:
            message = f"`{case_id}` already fails in {releases[bad]}, the oldest release named. Add older ones."
        else:
            message = f"`{case_id}` first fails in {releases[bad]}; {releases[good]} passes."
        if healed := [releases[index] for index in passing if index > bad]:
            message += f" It passes again in {healed[0]}."
        findings = [Finding(code=Code.REGRESSION, message=message)]
    origins = () if bad is None else seen[bad].origins
    lasting = telling_origins(origins)
    return ReleaseBisection(
        status=verdict(findings),
        findings=tuple(findings),
        case=case_id,
        first_bad=suspects[0] if len(suspects) == 1 else None,
        last_good=None if good is None else releases[good],
        suspects=suspects,
        earliest_boundary=None if bad is None else seen[bad].earliest_boundary,
        hints=lasting[0].hints if lasting else (),
        evaluations=sum(probe.run_id is not None and not probe.reused for probe in seen.values()),
        probes=tuple(seen.values()),
    )


def _undecided(probe: Probe) -> Finding:
    code = Code.NOT_COMPARABLE if probe.status is Status.ERROR else Code.REGRESSION
    return Finding(code=code, message=f"{probe.release} gave no verdict. {probe.reason}", gate="review")


class ReleaseProber:
    """Gives a release's stored verdict where it still applies, and otherwise has the case evaluated."""

    def __init__(self, suite: str, case_id: str, store: Store, evaluate: Callable[[Plan], StoredRun]) -> None:
        self._suite, self._store, self._evaluate = suite, store, evaluate
        self._choice = Choice(cases=[case_id])
        self._runs = [info for info in list_runs(store) if info.verifier_version == verifier_version()]

    def __call__(self, release: str) -> Probe:
        suite = SuiteFile(self._suite, release)
        plan: Plan | VerificationError
        (case,) = ChosenCases(suite, self._store, self._choice)
        try:
            plan = plan_suite(self._suite, self._store, release=release, choice=self._choice)
            (case,) = unpack(plan.batches[0])
        except StoreError:
            raise
        except VerificationError as error:  # its log may be gone, or its artifacts may have to be generated
            plan = error
        if stored := self._stored(suite.suite.name, release, case):
            return stored
        if isinstance(plan, VerificationError):
            advice = " Or run `pixelfence generate` for this release." if suite.suite.generate else ""
            return Probe(release=release, status=Status.ERROR, reason=f"{plan.code}: {plan.message}{advice}")
        subject = plan.subject.model_copy(update={"probe": True, "release_rules": None})
        run = self._evaluate(Plan(subject, unpack(plan.batches[0]), 1))
        return _probe(release, run, run.case(case.id), reused=False)

    def _stored(self, suite: str, release: str, case: Case) -> Probe | None:
        runs = [info for info in self._runs if (info.suite, info.release) == (suite, release)]
        if not runs:
            return None
        with lease(self._store):
            fetch_cases(self._store, [case])
        hashes, present = fixture_hashes(case.fixture), _artifacts(case)
        if case.locked not in (None, hashes) or any(problem.code is Code.FIXTURE_CHANGED for problem in case.problems):
            return None
        for info in runs:
            if case.id in info.selection.left_out or not is_complete(self._store, info.run_id):
                continue
            run = decided(open_run(self._store, info.run_id))
            if any(entry.id == case.id and entry.status in (Status.PASS, Status.FAIL) for entry in run.summary.cases):
                earlier = run.case(case.id)
                # Artifacts may have been cleaned away since, but not replaced or added to.
                if earlier.hashes == hashes and present <= _artifacts(earlier):
                    return _probe(release, run, earlier, reused=True)
        return None


def _artifacts(case: Case) -> set[tuple[object, ...]]:
    return {
        (attempt.request, attempt.number, attempt.disposition, result.boundary, result.artifact.sha256)
        for attempt in case.attempts
        for result in attempt.boundaries
        if result.artifact.size is not None
    }


def _probe(release: str, run: StoredRun, case: Case, *, reused: bool) -> Probe:
    return Probe(
        release=release,
        status=case.status,
        reason="" if case.status is Status.PASS else case_reason(case),
        run_id=run.summary.run_id,
        lane=run.summary.lane,
        reused=reused,
        earliest_boundary=case.earliest_boundary,
        origins=tuple(case.origins),
    )
