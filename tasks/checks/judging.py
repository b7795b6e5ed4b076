"""Ask a case's judge about each artifact that a verdict can come from."""

from __future__ import annotations

from ...evidence.records.cases import Attempt, Boundary, BoundaryResult, Case
from ...evidence.store.judge_text import keep_answers, known_answers, set_words_apart
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_bytes, stored_picture
from ...evidence.store.stored_pairs import stored_map, stored_pair
from ...verifier.edit.comparison import pixels_behind
from ...verifier.edit.judge_calls import JUDGE_CODES, with_judge
from ...verifier.judge.requests import checked_instruction
from ...verifier.outcomes import Code
from .catching import caught
from .edit_inputs import Baselines
from .edit_waiting import is_excused


def ask_judge(store: Store, case: Case) -> None:
    baselines = Baselines(store, case.fixture)
    for attempt in case.attempts:
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False):
            due = case.fixture.weighs(boundary) and not boundary.source and not is_excused(result)
            if due and result.edit and case.instruction_of(attempt):
                with caught(case.problems.append):
                    _judge(store, case, attempt, boundary, result, baselines)
            if case.halted:  # a judge that is down would be waited for again
                return


def _judge(
    store: Store, case: Case, attempt: Attempt, boundary: Boundary, result: BoundaryResult, baselines: Baselines
) -> None:
    spec, file, baseline = case.fixture.judge, case.instruction_of(attempt), baselines.of(boundary, result)
    assert spec and file and baseline and result.edit
    instruction = checked_instruction(stored_bytes(store, file).decode())
    pair = stored_pair(store, result, baseline.source, stored_picture(store, result.artifact))
    comparison = pixels_behind(result.edit, pair, baseline.mask, baseline.zones, stored_map(store, result))
    known = known_answers(store, case, result)
    count = len(known.answers)
    try:
        judged = with_judge(comparison, instruction, spec, known.answers)
    finally:
        if len(known.answers) > count:
            keep_answers(store, case, result, known)
    own = {Code.UNEXPLAINED_CHANGES, *JUDGE_CODES}
    result.findings = [f for f in result.findings if f.code not in own] + [f for f in judged.findings if f.code in own]
    result.edit = set_words_apart(store, case, attempt, result, judged)
