"""Calibrate each boundary on stored runs, with people's decisions as the labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ....verifier.edit.comparison import Comparison, compare_pictures
from ....verifier.edit.contract import Contract
from ....verifier.edit.results import EditResult
from ....verifier.inputs.documents import suggest
from ....verifier.outcomes import Code, Outcome, Status, VerificationError
from ...records.cases import Attempt, Case, File, MaskFile
from ...store.reviews import Decisions
from ...store.runs import StoredRun
from ...store.store import Store
from ...store.stored_media import stored_mask, stored_picture
from ..history.figures import telling_attempts
from ..history.out_of_range import out_of_range_until
from ..reviews.decided import cases_named, decided
from .fitting import Calibration, calibrate, own_probe
from .judge_trust import JudgeCalibration, calibrate_judges

Unreviewed = Literal["passing", "all", "none"]
Label = Literal["good", "bad"]
_DRIFTED = 0.1  # of protected pixels. A limit on their share that passes this much would pass a redrawn logo


@dataclass(frozen=True)
class StoredExample:
    name: str
    store: Store
    source: File
    mask: MaskFile
    artifact: File
    stored: EditResult

    def compare(self, contract: Contract) -> Comparison:
        source, candidate = (stored_picture(self.store, file) for file in (self.source, self.artifact))
        return compare_pictures(source, candidate, stored_mask(self.store, self.mask), contract, hints=False)

    def result(self, contract: Contract) -> EditResult:
        return self.stored if self.stored.contract == contract else self.compare(contract).result


class BoundaryCalibration(Calibration):
    boundary: str
    name: str  # for the suite's `contracts`
    cases: tuple[str, ...]


class SuiteCalibration(Outcome):
    suite: str
    runs: tuple[str, ...]
    good_examples: int  # attempts
    bad_examples: int
    left_out: tuple[str, ...]  # cases of the last run that gave no example
    boundaries: tuple[BoundaryCalibration, ...]
    not_fitted: tuple[str, ...]  # boundaries, each with the reason
    judges: tuple[JudgeCalibration, ...] = ()


@dataclass
class _Group:
    """The examples at one boundary under one contract, each picture once."""

    examples: dict[Label, dict[object, StoredExample]] = field(default_factory=lambda: {"good": {}, "bad": {}})
    cases: dict[str, None] = field(default_factory=dict)


def calibrate_runs(
    runs: Sequence[StoredRun],
    base: Contract | None,
    values: Mapping[str, object],
    margin: float,
    *,
    unreviewed: Unreviewed = "passing",
    boundary: str | None = None,
) -> SuiteCalibration:
    """Decisions count in every run. Cases without one count only in the last, as `unreviewed` says."""
    last, decisions = runs[-1], Decisions(runs[-1].store)
    out_of_range = out_of_range_until(last.store, last.summary, decisions)[last.summary.name]
    groups: dict[tuple[str, Contract], _Group] = {}
    labelled: dict[Label, set[object]] = {"good": set(), "bad": set()}
    for stored in runs:
        run = decided(stored, decisions)
        for case in cases_named(
            run, (case.id for case in run.summary.cases if stored is last or decisions.of(case.id))
        ):
            for attempt in telling_attempts(case):
                trusted = unreviewed == "all" or (
                    unreviewed == "passing" and attempt.status is Status.PASS and case.id not in out_of_range
                )
                if label := _label(case, attempt, trusted=trusted and stored is last):
                    labelled[label] |= _add(groups, run, case, attempt, label)
    names = list(dict.fromkeys(name for name, _ in groups))
    if names and boundary not in (None, *names):
        raise VerificationError(Code.USAGE, f"no example has a boundary `{boundary}`. {suggest(str(boundary), names)}")
    fitted, not_fitted = [], []
    for (name, contract), group in sorted(groups.items(), key=lambda entry: names.index(entry[0][0])):
        if boundary in (None, name):
            try:
                found = _fit(group, base, contract, values, margin)
            except VerificationError as error:
                if error.code is not Code.USAGE:
                    raise
                not_fitted.append(f"{name}: {error}")
                continue
            number = sum(each.boundary == name for each in fitted) + 1
            title = f"{name}-{number}" if number > 1 else name
            fitted.append(BoundaryCalibration(**dict(found), boundary=name, name=title, cases=tuple(group.cases)))
    if not (judges := calibrate_judges(runs)) and not fitted:
        advice = "Approve some edits with `pixelfence review`, or give --unreviewed all if every one is good."
        why = not_fitted[-1] if not_fitted and labelled["good"] else f"No edit with a contract counts as good. {advice}"
        raise VerificationError(Code.NO_CASES, f"nothing can be fitted to run {last.summary.run_id}. {why}")
    used = {case for group in groups.values() for case in group.cases}
    return SuiteCalibration(
        status=Status.PASS,
        suite=last.summary.suite,
        runs=tuple(run.summary.run_id for run in runs),
        good_examples=len(labelled["good"]),
        bad_examples=len(labelled["bad"]),
        left_out=tuple(case.id for case in last.summary.cases if case.id not in used),
        boundaries=tuple(fitted),
        not_fitted=tuple(not_fitted),
        judges=tuple(judges),
    )


def _label(case: Case, attempt: Attempt, *, trusted: bool) -> Label | None:
    if attempt.status is Status.ERROR:
        return None
    if attempt.review:
        return "good" if attempt.review.decision == "approve" else "bad"
    if attempt.status is Status.FAIL and (case.waiver or any(f.code is Code.WAIVER_ENDED for f in case.findings)):
        return "bad"
    return "good" if trusted else None


def _add(
    groups: dict[tuple[str, Contract], _Group], run: StoredRun, case: Case, attempt: Attempt, label: Label
) -> set[object]:
    """A bad picture says nothing of the boundaries before it. Returns what identifies the attempt, if it is of use."""
    fixture, added = case.fixture, set[object]()
    for index, (boundary, result) in enumerate(zip(fixture.boundaries, attempt.boundaries, strict=True)):
        source, mask = fixture.source_and_mask(boundary)
        if result.edit and boundary.contract and mask and (label == "good" or index == fixture.last_boundary):
            shared = tuple(
                region for region in boundary.contract.strict_regions if region not in fixture.strict_regions
            )
            kept = tuple(thing for thing in boundary.contract.keep if thing not in fixture.keep)
            contract = boundary.contract.model_copy(update={"strict_regions": shared, "keep": kept})
            group = groups.setdefault((boundary.name, contract), _Group())
            example = StoredExample(
                f"{case.id} in {run.summary.name}", run.store, source, mask, result.artifact, result.edit
            )
            group.examples[label][source.sha256, mask.converted, result.artifact.sha256] = example
            group.cases[case.id] = None
            added = set[object]([(case.id, result.artifact.sha256)])
    return added


def _fit(
    group: _Group, base: Contract | None, own: Contract, values: Mapping[str, object], margin: float
) -> Calibration:
    good = [example for key, example in group.examples["good"].items() if key not in group.examples["bad"]]
    if not good:
        raise VerificationError(Code.USAGE, f"none of {', '.join(group.cases)} counts as good.")
    drifted = any(example.stored.protected_changed_fraction > _DRIFTED for example in good)
    given = base is not None or not drifted or own.max_local_change is not None
    probe = (base or own).with_values(values) if given else own_probe(good, values, own)
    return calibrate(good, list(group.examples["bad"].values()), probe, margin, given=given)
