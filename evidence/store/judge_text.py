"""Instructions, and what a judge said of them. They are as sensitive as the pictures, so no record holds them."""

from __future__ import annotations

from contextlib import suppress

from ...verifier.edit.results import EditResult
from ...verifier.judge.results import Answer, Exchange
from ...verifier.outcomes import Record, VerificationError
from ..records.cases import Attempt, BoundaryResult, Case, File
from .folders import StoreError
from .picture_text import pictures_of
from .store import DamagedRecordError, Store, sha256_of


class JudgeAnswers(Record):
    """All that one judge has said of one pair, by the content of each crop and question."""

    read_from: tuple[str | None, ...]  # it is removed with the first of these blobs
    answers: dict[str, Answer] = {}


class JudgeText(Record):
    read_from: tuple[str | None, ...]
    reason: str | None
    change_reasons: tuple[str | None, ...]
    questions: tuple[Exchange, ...]


def instruction_file(text: str | None) -> File | None:
    """It is stored as a blob when its case is fetched."""
    if not (text := (text or "").strip().encode(errors="replace").decode()):
        return None
    return File(name="the instruction", text=text, sha256=sha256_of(text.encode()), size=len(text.encode()))


def stored_instruction(store: Store, case: Case, attempt: Attempt) -> str | None:
    """There is none after a purge."""
    if (file := case.instruction_of(attempt)) and file.sha256:
        try:
            return store.get(file.sha256, file.name).decode()
        except StoreError:
            raise
        except VerificationError:
            pass
    return None


def known_answers(store: Store, case: Case, result: BoundaryResult) -> JudgeAnswers:
    with suppress(DamagedRecordError):
        if found := store.read(_answers_key(case, result), JudgeAnswers):
            return found
    return JudgeAnswers(read_from=pictures_of(case, result))


def keep_answers(store: Store, case: Case, result: BoundaryResult, answers: JudgeAnswers) -> None:
    store.write(_answers_key(case, result), answers)


def set_words_apart(store: Store, case: Case, attempt: Attempt, result: BoundaryResult, edit: EditResult) -> EditResult:
    """The judged result, without them."""
    assert edit.judgment
    text = JudgeText(
        read_from=_read_from(case, attempt, result),
        reason=edit.judgment.reason,
        change_reasons=tuple(change.reason for change in edit.changes),
        questions=edit.judgment.questions,
    )
    store.write(_text_key(case, attempt, result, wordless := edit.wordless()), text)
    return wordless


def with_words(store: Store, case: Case, attempt: Attempt, result: BoundaryResult) -> EditResult | None:
    """Show them only where the evidence level shows pixels."""
    edit = result.edit
    if not (edit and edit.judgment and (text := store.read(_text_key(case, attempt, result, edit), JudgeText))):
        return edit
    reasons = zip(edit.changes, text.change_reasons, strict=True)
    update = {
        "instruction": stored_instruction(store, case, attempt),
        "judgment": edit.judgment.model_copy(update={"reason": text.reason, "questions": text.questions}),
        "changes": tuple(change.model_copy(update={"reason": reason}) for change, reason in reasons),
    }
    return edit.model_copy(update=update)


def _read_from(case: Case, attempt: Attempt, result: BoundaryResult) -> tuple[str | None, ...]:
    instruction = case.instruction_of(attempt)
    return *pictures_of(case, result), instruction and instruction.sha256


def _answers_key(case: Case, result: BoundaryResult) -> str:
    assert case.fixture.judge
    return f"texts/{sha256_of([pictures_of(case, result), case.fixture.judge.identity])}.json"


def _text_key(case: Case, attempt: Attempt, result: BoundaryResult, wordless: EditResult) -> str:
    assert wordless.judgment
    said = [wordless.judgment.judge, wordless.judgment.own_opinion, [[c.bbox, c.label] for c in wordless.changes]]
    return f"texts/{sha256_of([_read_from(case, attempt, result), case.hashes, said])}.json"
