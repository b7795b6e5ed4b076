"""What a tick of a schedule found."""

from __future__ import annotations

from collections.abc import Sequence

from ....verifier.outcomes import Code, Finding, Outcome, Record, Status, verdict, worst
from ...store.reviews import Decisions
from ...store.runs import StoredRun
from ..history.out_of_range import CasesOutOfRange, out_of_range_until, range_findings
from ..wording import counted, counted_changes, prefixed, some
from .ledger import Ledger
from .run_comparison import Change, compare_runs

_NAMED = 3  # paths are long


class ReleaseResult(Record):
    release: str
    status: Status = Status.ERROR
    findings: tuple[Finding, ...] = ()
    run_id: str | None = None
    base_release: str | None = None  # the last good one
    base_run_id: str | None = None
    changes: dict[Change, int] = {}  # cases, against the base
    drifts: CasesOutOfRange = {}
    waived: int = 0
    gave_up_waiting: bool = False

    @property
    def sentence(self) -> str:
        against = f" (against {self.base_release}: {counted_changes(self.changes)})" if self.base_release else ""
        reason = f" {self.findings[0].code}: {self.findings[0].message.rstrip('.')}." if self.findings else ""
        return f"{self.release}: {self.status}{against}.{reason}"

    def after(self, giving_up: Finding) -> ReleaseResult:
        findings = (giving_up, *self.findings)
        return self.model_copy(update={"status": Status.ERROR, "findings": findings, "gave_up_waiting": True})


class ReleasesResult(Outcome):
    suite: str
    skipped: bool  # another tick was at work
    releases: tuple[ReleaseResult, ...]
    empty: tuple[str, ...]  # named like releases, but holding none of the suite's artifacts
    vacant: tuple[str, ...] = ()  # where the tick looked, if it found no release at all, new or old

    @classmethod
    def of(
        cls, suite: str, releases: Sequence[ReleaseResult], *, empty: Sequence[str] = (), skipped: bool = False
    ) -> ReleasesResult:
        findings = tuple(prefixed(f"{result.release}: ", one) for result in releases for one in result.findings)
        status = worst(result.status for result in releases)
        return cls(
            status=status, findings=findings, suite=suite, skipped=skipped, releases=tuple(releases), empty=tuple(empty)
        )

    @property
    def sentence(self) -> str:
        if self.skipped:
            return "Another tick is still evaluating this suite's releases."
        worst_first = sorted(self.releases, key=lambda result: -result.status.severity)
        return f"{' '.join(result.sentence for result in worst_first) or 'No new release.'} {self.note}".rstrip()

    @property
    def note(self) -> str:
        if self.vacant:
            return f"No release at all is at {some(self.vacant, _NAMED)}. If one should be, check the suite's paths."
        return f"No artifact of the suite is in: {some(self.empty)}." if self.empty else ""


def release_result(release: str, run: StoredRun, ledger: Ledger) -> ReleaseResult:
    """The verdict is the run's own and that of its ranges. The base passed, so it only shows what is new."""
    summary, decisions = run.summary, Decisions(run.store)
    earlier = out_of_range_until(run.store, summary, decisions)
    beyond_range = earlier.pop(release)
    out_of_range = range_findings(beyond_range, summary.range_gate)
    base = ledger.last_good(earlier, decisions)
    comparison = base and compare_runs(base, run, decisions=decisions, beyond_range=beyond_range)
    compared = [finding for finding in comparison.findings if finding.code is Code.REGRESSION] if comparison else []
    findings = dict.fromkeys([*summary.findings, *compared, *out_of_range])
    return ReleaseResult(
        release=release,
        status=worst([summary.status, verdict(out_of_range)]),
        findings=tuple(sorted(findings, key=lambda finding: -finding.status.severity)),
        run_id=summary.run_id,
        base_release=base and base.summary.release,
        base_run_id=base and base.summary.run_id,
        changes={change: count for change, count in comparison.counts.items() if count} if comparison else {},
        drifts=beyond_range,
        waived=summary.waived,
    )


def gave_up(missing: Sequence[str], wait: float) -> Finding:
    began = f"gave up waiting after {wait:g} s"
    if not missing:
        message = f"{began}: its files are still changing. The next tick looks again."
        return Finding(code=Code.ARTIFACT_CHANGED, message=message)
    message = (
        f"{began} for {counted(len(missing), 'file')}: {some(missing, _NAMED)}. It is evaluated again when any arrives."
    )
    return Finding(code=Code.MISSING_ARTIFACT, message=message)
