"""A judge's opinion, for a person to read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..verifier.edit.results import EditResult

if TYPE_CHECKING:
    from ..evidence.analysis.calibration.judge_trust import JudgeCalibration


def opinion_rows(result: EditResult) -> list[tuple[str, str]]:
    if not (result.judgment and result.opinion):
        return []
    judgment = result.judgment
    reason = judgment.reason if result.opinion == judgment.own_opinion else "by the pixel rules"
    weight = "trusted" if judgment.trusted else "not trusted"
    return [
        ("opinion", f"{result.opinion}: {reason}" if reason else result.opinion),
        ("judge", f"{judgment.judge}, {weight} to decide such a request"),
    ]


def trust_lines(judge: JudgeCalibration) -> list[str]:
    return [
        f"== The judge {judge.name}, against {judge.reviewed} decisions on edits without a mask",
        *(
            f"- {each.kind}: it would pass {each.good_passed} and fail {each.good_failed} of {each.good} good edits, "
            f"and pass {each.bad_passed} and fail {each.bad_failed} of {each.bad} bad ones. "
            f"{'Trust it' if each.earned else 'Do not trust it'}: {each.reason}."
            for each in judge.kinds
        ),
    ]
