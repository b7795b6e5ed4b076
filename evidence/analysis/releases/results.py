"""What a tick of a schedule found."""

from __future__ import annotations

from collections.abc import Sequence

from ....verifier.outcomes import Code, Finding, Outcome, Record, Status, worst
from ...store.runs import StoredRun
from ..wording import counted
from .run_comparison import Change, compare_runs

_NAMED = 3


class ReleaseResult(Record):
    release: str
    status: Status = Status.ERROR
    findings: tuple[Finding, ...] = ()
    run_id: str | None = None
    base_release: str | None = None  # the last good one
    base_run_id: str | None = None
    changes: dict[Change, int] = {}  # cases, against the base
    gave_up_waiting: bool = False

    @property
    def change_counts(self) -> str:
        return ", ".join(f"{count:,} {change.replace('_', ' ')}" for change, count in self.changes.items())

    @property
    def sentence(self) -> str:
        against = f" (against {self.base_release}: {self.change_counts})" if self.base_release else ""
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

    @classmethod
    def of(
        cls, suite: str, releases: Sequence[ReleaseResult], *, empty: Sequence[str] = (), skipped: bool = False
    ) -> ReleasesResult:
        findings = tuple(
            finding.model_copy(update={"message": f"{result.release}: {finding.message}"})
            for result in releases
            for finding in result.findings
        )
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
        return f"No artifact of the suite is in: {_some(self.empty)}." if self.empty else ""


def release_result(release: str, run: StoredRun, base: StoredRun | None) -> ReleaseResult:
    """The verdict is the run's own. The base passed, so the comparison only says what is new about a failure."""
    summary = run.summary
    result = ReleaseResult(release=release, status=summary.status, findings=summary.findings, run_id=summary.run_id)
    if base is None:
        return result
    comparison = compare_runs(base, run)
    regressions = tuple(finding for finding in comparison.findings if finding.code is Code.REGRESSION)
    return result.model_copy(
        update={
            "findings": summary.findings + regressions,
            "base_release": base.summary.release,
            "base_run_id": base.summary.run_id,
            "changes": {change: count for change, count in comparison.counts.items() if count},
        }
    )


def gave_up(missing: Sequence[str], wait: float) -> Finding:
    began = f"gave up waiting after {wait:g} s"
    if not missing:
        message = f"{began}: its files are still changing. The next tick looks again."
        return Finding(code=Code.ARTIFACT_CHANGED, message=message)
    message = f"{began} for {counted(len(missing), 'file')}: {_some(missing)}. It is evaluated again when any arrives."
    return Finding(code=Code.MISSING_ARTIFACT, message=message)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (", ..." if names[_NAMED:] else "")
