"""The kinds of check."""

from __future__ import annotations

from ...evidence.records.cases import Case, CaseKind
from . import coverage, edit
from .protocol import Check

CHECKS: dict[CaseKind, Check] = {"edit": edit, "coverage": coverage}


def check_of(case: Case) -> Check:
    return CHECKS[case.fixture.kind]
