"""How a request fails, and the one layer that retries. An outage is waited for once, and not for each file."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ....verifier.outcomes import Code

SILENCE_SECONDS = 10.0  # to connect, and between two pieces of an answer
PATIENCE_SECONDS = 20.0  # outlasts a server's restart
LONGEST_WAIT_SECONDS = 45.0  # for a server that names its time. With one silence, that stays within a minute.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_REST_RATIO = 10  # checking whether an endpoint is back takes at most a tenth of a run's time
_SHORTEST_REST = 0.5
_FORGET_SECONDS = 300  # longer than any rest: a fault after such a gap is a new outage

T = TypeVar("T")


@dataclass(eq=False)
class Fault(Exception):
    """`problem` continues a sentence that begins with the file's name. It never quotes a URL's query or a key."""

    code: Code
    problem: str
    transient: bool = False
    answered: bool = True
    retry_after: float | None = None


def no_answer(endpoint: str, silent: bool, advice: str) -> Fault:
    problem = f"cannot be reached: {endpoint} {'does not answer' if silent else 'refuses or drops connections'}."
    return Fault(Code.ENDPOINT_UNREACHABLE, f"{problem} {advice}", transient=True, answered=False)


def is_transient(status: int) -> bool:
    return status in {408, 429} or (status >= 500 and status not in {501, 505})


def replaced() -> Fault:
    return Fault(Code.ARTIFACT_CHANGED, "changed while it was being read. Run again once its writer has finished.")


@dataclass
class _Outage:
    """Nothing but transient faults since `began`."""

    began: float
    fault: Fault
    latest: float = 0
    not_before: float = 0
    urls: set[str] = field(default_factory=set)


_outages: dict[str, _Outage] = {}


def forget_outages() -> None:
    """For a process that outlives a run."""
    _outages.clear()


def patiently(endpoint: str, url: str, attempt: Callable[[], T], diagnose: Callable[[Exception], Exception]) -> T:
    """Repeat `attempt` while its faults are transient, and neither it nor the endpoint has failed for too long."""
    pause, began = _FIRST_PAUSE, None
    while True:
        _wait_for_turn(endpoint, began)
        started = time.monotonic()
        try:
            result = attempt()
        except Exception as error:
            fault = diagnose(error)
        else:
            _end_outage(endpoint)
            return result
        if not (isinstance(fault, Fault) and fault.transient):
            _end_outage(endpoint)
            raise fault
        wasted = min(time.monotonic() - started, SILENCE_SECONDS)
        began = began or time.monotonic() - wasted
        if _gives_up(endpoint, url, fault, wasted, began):
            raise fault
        time.sleep(pause * random.uniform(0.5, 1))
        pause = min(2 * pause, _LONGEST_PAUSE)


def _wait_for_turn(endpoint: str, began: float | None) -> None:
    while (outage := _outages.get(endpoint)) and (wait := outage.not_before - time.monotonic()) > 0:
        since = min(outage.began, began or outage.began)
        if outage.fault.retry_after is None or outage.not_before - since > LONGEST_WAIT_SECONDS:
            raise Fault(outage.fault.code, outage.fault.problem)
        time.sleep(wait)


def _end_outage(endpoint: str) -> None:
    """An answer that was already under way does not lift a wait that the server asked for."""
    outage = _outages.get(endpoint)
    if outage and (outage.fault.retry_after is None or outage.not_before <= time.monotonic()):
        _outages.pop(endpoint, None)


def _gives_up(endpoint: str, url: str, fault: Fault, wasted: float, began: float) -> bool:
    now, outage = time.monotonic(), _outages.get(endpoint)
    if outage is None or now - outage.latest > _FORGET_SECONDS:
        outage = _outages[endpoint] = _Outage(now - wasted, fault)
    outage.fault, outage.latest = fault, now
    outage.urls.add(url)
    if fault.retry_after is not None:
        outage.not_before = max(outage.not_before, now + fault.retry_after)
    # One bad file says nothing of the others, and a prompt error costs little, so neither stops requests.
    elif (
        now - outage.began >= PATIENCE_SECONDS
        and len(outage.urls) > 1
        and not (fault.answered and wasted < _SHORTEST_REST)
    ):
        outage.not_before = now + max(_REST_RATIO * wasted, _SHORTEST_REST)
    return now - min(outage.began, began) >= PATIENCE_SECONDS
