"""Measure each judge of stored runs against people's decisions, and propose how far to trust it."""

from __future__ import annotations

from collections.abc import Sequence

from ....verifier.edit.judge_calls import JUDGE_CODES
from ....verifier.judge.spec import JudgeSpec
from ....verifier.judge.trust import Standing, Trial, standings
from ....verifier.outcomes import Record, Status
from ...store.reviews import Decisions
from ...store.runs import StoredRun
from ..history.figures import telling_attempts
from ..reviews.decided import cases_named, decided


class JudgeCalibration(Record):
    name: str
    reviewed: int
    kinds: tuple[Standing, ...]
    proposed: JudgeSpec


def calibrate_judges(runs: Sequence[StoredRun]) -> list[JudgeCalibration]:
    """Only a person's decision is a label, and only where the verdict was the judge's to give.

    That leaves out what the pixel rules failed, and cases with a mask, where it is asked the easy half alone.
    """
    decisions = Decisions(runs[-1].store)
    trials: dict[object, tuple[JudgeSpec, dict[object, Trial]]] = {}
    for stored in runs:
        run = decided(stored, decisions)
        for case in cases_named(run, (case.id for case in run.summary.cases if decisions.of(case.id))):
            for attempt in telling_attempts(case):
                result, spec = attempt.boundaries[case.fixture.last_boundary], case.fixture.judge
                edit, instruction = result.edit, case.instruction_of(attempt)
                if not (spec and instruction and attempt.review and edit and edit.judgment and edit.opinion):
                    continue
                own = trials.setdefault(spec.identity, (spec, {}))[1]
                failed = any(f.status is Status.FAIL and f.code not in JUDGE_CODES for f in edit.findings)
                if edit.changes and not (failed or edit.contract.keep):
                    same = case.fixture.source.sha256, result.artifact.sha256, instruction.sha256
                    own[same] = Trial(edit.judgment.kinds, attempt.review.decision == "approve", edit.opinion)
    found = []
    for spec, own in trials.values():
        kinds = tuple(standings(own.values()))
        proposed = spec.model_copy(update={"trust": tuple(each.kind for each in kinds if each.earned)})
        found.append(JudgeCalibration(name=spec.name, reviewed=len(own), kinds=kinds, proposed=proposed))
    return found
