"""A waiver lets one known failure of one suite's case through, until a date."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from ....verifier.outcomes import Code, Finding, Status, VerificationError
from ...records.cases import Case
from ...store.reviews import Decisions
from ...store.store import sha256_of
from .extent import failure_of, worsening

_SLACK = 0.1  # for an encoder's noise. It is counted from the failure that was waived, so it cannot add up


def waiver_subject(suite: str, case: Case) -> str:
    return sha256_of([suite, case.id, case.hashes])


def apply_waiver(suite: str, case: Case, decisions: Decisions) -> bool:
    """Mark a failing case with its waiver, or with why that has ended. A later rejection withdraws it."""
    case.waiver = None
    case.findings = [finding for finding in case.findings if finding.code is not Code.WAIVER_ENDED]
    waiver = None
    for decision in decisions.of(case.id) if case.status is Status.FAIL else ():
        if decision.decision == "waive" and decision.subject == waiver_subject(suite, case):
            waiver = decision
        elif decision.decision == "reject" and decision.suite == suite:
            waiver = None
    if not (waiver and waiver.expires and waiver.extent):
        return False
    if datetime.now(UTC) > waiver.expires:
        ended = f"the waiver expired on {waiver.last_day}"
    elif worse := worsening(waiver.extent, failure_of(case), _SLACK):
        ended = f"it is worse than the failure that was waived: {worse}"
    else:
        case.waiver = waiver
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
