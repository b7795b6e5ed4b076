"""Two reviewers who decide one case at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.store.reviews import Decisions
from pixelfence.verifier.outcomes import VerificationError


def decide_at_once(run, case):
    """Both have read the log before either writes. It returns how many of them were told that it is recorded."""
    ready = threading.Barrier(2, timeout=60)

    class Simultaneous(Decisions):
        def add(self, decisions):
            ready.wait()
            super().add(decisions)

    def is_recorded(action, reviewer):
        try:
            return bool(decide(run, [case], action, reviewer=reviewer, note="seen", decisions=Simultaneous(run.store)))
        except VerificationError as error:
            assert "at the same moment" in error.message
            return False

    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(is_recorded, ("approve", "reject"), ("Ada", "Bo")))
