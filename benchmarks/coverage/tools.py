"""Ask each tool, at its defaults, which frames fail."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pixelfence.verifier import CoverageResult, Status, VerificationError, check_coverage

Verdict = tuple[str, set[int], set[int]]
"""The status, the frames that fail, and those that are sent to review."""
Tool = Callable[[Path, Path, Path | None], Verdict]

# Runs in the peer's own environment, and stays up between clips.
_WORKER = """
import json, sys, cv2, visual_verifier
from visual_verifier.exceptions import VisualVerifierError
cv2.setNumThreads(1)
for line in sys.stdin:
    source, candidate, targets = json.loads(line)
    try:
        result = visual_verifier.verify_video(source, candidate, targets=targets)
        print(json.dumps([result.status.value, list(result.failed_frames)]), flush=True)
    except VisualVerifierError:
        print(json.dumps(["ERROR", []]), flush=True)
"""


def table(headings: list[str], rows: list[list[object]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def ours(source: Path, candidate: Path, targets: Path | None) -> Verdict:
    try:
        return verdict(check_coverage(source, candidate, targets))
    except VerificationError:
        return "ERROR", set(), set()


def verdict(result: CoverageResult) -> Verdict:
    ranges = (one for one in result.exposures if one.status is Status.REVIEW)
    reviewed = {number for one in ranges for number in range(one.first_frame, one.last_frame + 1)}
    return result.status.value, set(result.failed_frames), reviewed


@contextmanager
def peer(python: str) -> Iterator[Tool]:
    with subprocess.Popen([python, "-c", _WORKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def ask(source: Path, candidate: Path, targets: Path | None) -> Verdict:
            print(json.dumps([source, candidate, targets], default=str), file=worker.stdin, flush=True)
            status, frames = json.loads(worker.stdout.readline())
            return status, set(frames), set()

        yield ask
