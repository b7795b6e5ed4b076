"""A waiver lets one known failure of one suite's case through, until a date."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from ....verifier.outcomes import Code, Finding, Status, VerificationError
from ...records.cases import Case
from ...records.decisions import Decision
from ...store.reviews import Decisions, seen_in, unwithdrawn
from ...store.store import sha256_of
from ..history.figures import telling_attempts
from .extent import failure_of, worsening
from .looks import other_look
from .verdicts import answer, case_findings

_SLACK = 0.1  # for an encoder's noise. It is counted from the failure that was waived, so it cannot add up


def waiver_subject(suite: str, case: Case) -> str:
    return sha256_of([suite, case.id, case.hashes])


def waivers_of(suite: str, case: Case, decisions: Decisions) -> list[Decision]:
    """Those since the last rejection, newest first, whether or not they have ended."""
    found: list[Decision] = []
    for decision in unwithdrawn(decisions.of(case.id)):
        if decision.decision == "waive" and decision.subject == waiver_subject(suite, case):
            found.insert(0, decision)
        elif decision.decision == "reject" and decision.suite == suite:
            found.clear()
    return found


def apply_waiver(suite: str, case: Case, decisions: Decisions) -> bool:
    """Mark a failing case with its waiver, or with why that has ended."""
    held, case.waiver = case.waiver, None
    case.findings = [finding for finding in case.findings if finding.code is not Code.WAIVER_ENDED]
    waiver = next(iter(waivers_of(suite, case, decisions)), None) if case.status is Status.FAIL else None
    if not (waiver and waiver.expires and waiver.extent):
        return False
    rejections = (one.review for one in telling_attempts(case) if one.review and one.review.decision == "reject")
    compared = bool(waiver.waived) and held == waiver  # when the run was made, so the pictures are not read again
    if datetime.now(UTC) > waiver.expires:
        ended = f"the waiver expired on {waiver.last_day}"
    elif worse := worsening(waiver.extent, failure_of(case), _SLACK):
        ended = f"it is worse than the failure that was waived: {worse}"
    elif any(one.id not in waiver.replaces and one.pixel_sha256 != waiver.pixel_sha256 for one in rejections):
        ended = "these pixels were rejected, and others were waived"
    elif not (ended := None if compared else other_look(decisions.store, waiver, case)):
        case.waiver = waiver
        for attempt in telling_attempts(case):
            seen = seen_in(case, attempt)
            if seen.subject in waiver.answers if waiver.answers else seen.pixels == waiver.pixel_sha256:
                answer(attempt, f"waived by {waiver.signature}")
        case.findings = case_findings(case)
        return True
    case.findings.append(Finding(code=Code.WAIVER_ENDED, message=f"{ended} ({waiver.signature})"))
    return True


def expiry(text: str | None) -> datetime:
    """A date lasts to its end in UTC."""
    text, now, found = (text or "").strip(), datetime.now(UTC), None
    with suppress(ValueError, OverflowError):
        if days := re.fullmatch(r"(\d{1,4}) ?d(ays?)?", text, re.IGNORECASE):
            found = datetime.combine(now.date() + timedelta(int(days[1])), time.max, UTC)
        elif ":" in text:
            found = datetime.fromisoformat(text)
            found = found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        else:
            found = datetime.combine(date.fromisoformat(text), time.max, UTC)
    if found is None or found <= now:
        problem = f"`{text}` is {'past' if found else 'no date'}" if text else "none is given"
        raise VerificationError(
            Code.USAGE,
            f"A waiver needs an expiry date, and {problem}. "
            f"Give --expires as a day to come, like {now + timedelta(14):%Y-%m-%d}, or as days from now, like 14d.",
        )
    return found
