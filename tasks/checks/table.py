"""The kinds of check."""

from __future__ import annotations

from ...evidence.records.cases import Case, CaseKind
from ...evidence.store.store import Store
from ...verifier.outcomes import Code, VerificationError
from . import coverage, edit, video_edit
from .protocol import Check

CHECKS: dict[CaseKind, Check] = {"edit": edit, "coverage": coverage, "video_edit": video_edit}


def check_of(case: Case) -> Check:
    return CHECKS[case.fixture.kind]


def validate_as_its_kind(store: Store, case: Case) -> None:
    """An edit is a video edit if its source is a clip. A still is not read twice to find that out."""
    fixture = case.fixture
    may_move = fixture.kind == "edit" and fixture.mask is not None
    if not (may_move and video_edit.is_named_as_clip(fixture.source)):
        try:
            return check_of(case).validate(store, case)
        except VerificationError as error:
            unread = error.code in {Code.MULTIPLE_FRAMES, Code.UNREADABLE_MEDIA}
            if not (may_move and unread and video_edit.holds_clip(store, fixture.source)):
                raise
    fixture.kind = "video_edit"
    video_edit.validate(store, case)
