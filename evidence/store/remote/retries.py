"""The one layer that retries. What it learns of an endpoint is shared, so an outage is waited for only once."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from .service import Fault

# Together: a dead endpoint is given up after 20 s and a silent one after 30 s at most, well within a minute.
SILENCE_SECONDS = 10.0  # to connect, and between two pieces of an answer
PATIENCE_SECONDS = 20.0  # outlasts a server's restart

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_REST_RATIO = 10  # checking whether an endpoint is back takes at most a tenth of a run's time
_SHORTEST_REST = 0.5
_FORGET_SECONDS = 300  # longer than any rest: a fault after such a gap is a new outage

T = TypeVar("T")


@dataclass
class _Outage:
    """Nothing but transient faults since `began`."""

    began: float
    fault: Fault
    latest: float = 0
    rest_until: float = 0
    urls: set[str] = field(default_factory=set)


_outages: dict[str, _Outage] = {}
_lock = threading.Lock()


def patiently(endpoint: str, url: str, attempt: Callable[[], T]) -> T:
    """Repeat `attempt` while its faults are transient, and neither it nor the endpoint has failed for too long."""
    if (known := _outages.get(endpoint)) and time.monotonic() < known.rest_until:
        raise Fault(known.fault.code, known.fault.problem)
    pause, began = _FIRST_PAUSE, None
    while True:
        started = time.monotonic()
        try:
            result = attempt()
        except Fault as fault:
            if not fault.transient:
                _outages.pop(endpoint, None)
                raise
            wasted = min(time.monotonic() - started, SILENCE_SECONDS)
            began = time.monotonic() - wasted if began is None else began
            if _is_given_up(endpoint, url, fault, wasted) or time.monotonic() - began >= PATIENCE_SECONDS:
                raise
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)
        else:
            _outages.pop(endpoint, None)
            return result


def forget_outages() -> None:
    """For a process that outlives a run."""
    _outages.clear()


def _is_given_up(endpoint: str, url: str, fault: Fault, wasted: float) -> bool:
    with _lock:
        now, outage = time.monotonic(), _outages.get(endpoint)
        if outage is None or now - outage.latest > _FORGET_SECONDS:
            outage = _outages[endpoint] = _Outage(now - wasted, fault)
        outage.fault, outage.latest = fault, now
        if not (several := len(outage.urls) > 1):
            outage.urls.add(url)
            several = len(outage.urls) > 1
        if now - outage.began < PATIENCE_SECONDS:
            return False
        # One bad file says nothing of the others, and a prompt error costs little, so neither stops requests.
        if several and not (fault.answered and wasted < _SHORTEST_REST):
            outage.rest_until = now + max(_REST_RATIO * wasted, _SHORTEST_REST)
        return True
