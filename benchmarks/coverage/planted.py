"""Exposed frames found and good frames failed, on seeded H.264 clips and on a real anonymizer's stills.

python -m benchmarks.coverage.planted --cache DIR [--peer PYTHON] [--split tuning]
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import cv2

from pixelfence.verifier import check_coverage
from pixelfence.verifier.coverage.check import measure_coverage

from . import tools
from .clips import CONDITIONS, CRFS, FRAMES, MISMATCHES, Clip, faulty_clips, mismatched_clips
from .inputs import FACES
from .scenes import DATA
from .treatments import FAULTS
from .varied import VariedClip, varied_clips

Tools = dict[str, tools.Tool]

_OUTCOMES = {
    "uncovered": "FAIL",
    "visible": "FAIL",
    "unsure": "REVIEW",
    "recoverable": "recoverable",
    "covered": "PASS",
}


def score_frames(clips: list[Clip], chosen: Tools, with_targets: bool) -> None:
    """Without targets, only a skipped frame can be known to be exposed."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for clip in clips:
        good = set(range(1, FRAMES + 1)) - set(clip.faults)
        exposed = {number for number, fault in clip.faults.items() if with_targets or fault == "skipped"} - clip.erased
        for name, tool in chosen.items():
            _, failed, reviewed = tool(clip.source, clip.candidate, clip.targets if with_targets else None)
            for number in good | exposed:
                kind = "good" if number in good else "exposed"
                outcome = "FAIL" if number in failed else "REVIEW" if number in reviewed else "PASS"
                for group in (clip.condition, f"CRF {clip.crf}", "all", clip.faults.get(number, "")):
                    counts[group].update([kind, f"{kind} {outcome}"] if name != "peer" else [f"{kind} peer {outcome}"])
    outcomes = ["", " FAIL", " REVIEW", *([" peer FAIL"] if "peer" in chosen else [])]
    columns = [kind + outcome for kind in ("exposed", "good") for outcome in outcomes]
    groups = [*CONDITIONS, *(f"CRF {crf}" for crf in CRFS), "all"]
    title = "with targets" if with_targets else "without targets"
    tools.table([title, *columns], [[group, *(counts[group][column] for column in columns)] for group in groups])
    if with_targets:
        columns = columns[: columns.index("good")]
        tools.table(["fault", *columns], [[fault, *(counts[fault][column] for column in columns)] for fault in FAULTS])


def score_varied(clips: list[VariedClip]) -> None:
    """By target and frame. The peer names failing frames, not targets, so it is left out."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for clip in clips:
        subjects = {subject.id: subject for subject in clip.subjects}
        for frame in measure_coverage(clip.source, clip.candidate, clip.targets).tables:
            for target in frame.targets:
                subject = subjects[target.id]
                if frame.frame not in subject.erased:
                    kind = "exposed" if frame.frame in subject.faults else "good"
                    outcome = "FAIL" if frame.misalignment else _OUTCOMES[target.state]
                    for group in (subject.content, f"CRF {clip.crf}", "all"):
                        counts[group].update([kind, f"{kind} {outcome}"])
    columns = ["exposed", "exposed FAIL", "exposed REVIEW", "exposed recoverable"]
    columns += [column.replace("exposed", "good") for column in columns]
    groups = sorted(counts, key=lambda group: (group == "all", group.startswith("CRF"), group))
    tools.table(["varied", *columns], [[group, *(counts[group][column] for column in columns)] for group in groups])


def score_mismatches(clips: list[Clip], chosen: Tools) -> None:
    passed: Counter[tuple[str, str]] = Counter()
    for clip in clips:
        for name, tool in chosen.items():
            for targets in (clip.targets, None):
                passed[clip.method, name] += tool(clip.source, clip.candidate, targets)[0] == "PASS"
    runs = 2 * len(clips) // len(MISMATCHES)
    rows = [[kind, runs, *(passed[kind, name] for name in chosen)] for kind in MISMATCHES]
    tools.table(["candidate", "runs", *(f"{name} passed" for name in chosen)], rows)


def score_stills() -> None:
    keys = ("frame_number", "target_id", "x1", "y1", "x2", "y2")
    targets = [
        dict(zip(keys, (1, f"face-{index}", *box), strict=True)) for index, (_, box) in enumerate(FACES["scoring"], 1)
    ]
    rows = []
    for candidate in sorted((DATA / "anonymized").glob("*.jpg")):
        result = check_coverage(DATA / "anonymized/city.jpg", candidate, targets)
        failing = [target.id for target in result.targets if target.failed_frames]
        rows.append([candidate.name, result.status, len(failing), " ".join(failing)])
    tools.table(["candidate", "verdict", f"of {len(targets)} faces failing", "which"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where generated clips are kept")
    parser.add_argument("--peer", help="a Python that has visual-verifier")
    parser.add_argument("--split", choices=["scoring", "tuning"], default="scoring")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    clips = list(faulty_clips(options.cache, options.split))
    print(f"{len(clips)} clips; the encoder erased {sum(len(clip.erased) for clip in clips)} planted faults")
    with ExitStack() as stack:
        chosen: Tools = {"pixelfence": tools.ours}
        if options.peer:
            chosen["peer"] = stack.enter_context(tools.peer(options.peer))
        score_frames(clips, chosen, with_targets=True)
        score_frames(clips, chosen, with_targets=False)
        score_mismatches(list(mismatched_clips(options.cache, options.split)), chosen)
    score_varied(list(varied_clips(options.cache, options.split)))
    score_stills()


if __name__ == "__main__":
    main()
