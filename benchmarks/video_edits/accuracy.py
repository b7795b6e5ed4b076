"""Real edits, clean clips encoded again, and planted faults."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from pixelfence.verifier import Status, VideoEditResult

from . import peers
from .edits import SCORING, TUNING, Excerpt, clean_edit, real_edits
from .faults import Planted, planted

_CRFS = (18, 23, 26, 28)
_FRAMES = 28


def real() -> None:
    for edit in real_edits():
        result = edit.check()
        right = "right" if result.status in edit.right else "WRONG"
        print(f"{edit.name:16} {result.status:7} {right}  {', '.join(one.code for one in result.findings)}")


def trials(names: Sequence[str], cache: Path, *, seed: int, only: str = "", with_peers: bool = True) -> None:
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    scores: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for name in names:
        clip = Excerpt(clean_edit(name, cache), _FRAMES, cache)
        for crf in _CRFS if only in "clean" else ():
            file = cache / f"{name}-clean-{crf}.mp4"
            result = clip.edit.check(file if file.exists() else clip.write(file, clip.after, crf, clip.sound))
            tally["clean"].update(["clips", result.status.value])
            scores["clean"] += [peers.peer_scores(clip, file)] if with_peers else []
            _tell(result.status is Status.PASS, f"{name} at CRF {crf}", result)
        for index, fault in enumerate(planted(clip, seed * 10 + [*TUNING, *SCORING].index(name))):
            if only in fault.kind:
                file, crf = cache / f"{name}-{seed}-{index}.mp4", (18, 23, 28)[(index + len(name)) % 3]
                file = file if file.exists() else clip.write(file, fault.frames, crf, fault.sound)
                result = clip.edit.check(file, oracles=["blend"] * fault.blend)
                flagged, named = result.status is not Status.PASS, _is_named(fault, result)
                failed = named and result.status is Status.FAIL
                tally[fault.kind].update(["clips", *["flagged"] * flagged, *["named"] * named, *["failed"] * failed])
                scores["faulty"] += [peers.peer_scores(clip, file)] if with_peers else []
                where = fault.span and f"{fault.span[0] + 1}-{fault.span[-1] + 1}"
                _tell(named, f"{name} at CRF {crf}, {fault.kind} in {where}", result)
    total = sum((counts for kind, counts in tally.items() if kind != "clean"), Counter())
    for kind, counts in {**tally, "all faults": total}.items():
        print(f"{kind:26} {dict(counts)}")
    for index, peer in enumerate(peers.NAMES if scores["clean"] and scores["faulty"] else ()):
        found = peers.best_recall(*([score[index] for score in scores[key]] for key in ("clean", "faulty")))
        print(f"{peer:26} flags {found} of {len(scores['faulty'])} faults")


def _is_named(fault: Planted, result: VideoEditResult) -> bool:
    """The frames that fail, or where none does those held for review, begin and end within one of the fault's."""
    if fault.codes and not any(one.code in fault.codes for one in result.findings):
        return False
    if fault.span is None:
        return True
    own = sorted({frame for one in result.tracks if one.code in fault.codes for frame in one.frames})
    frames = own or result.failed_frames or result.doubtful_frames
    return bool(frames) and max(abs(frames[0] - 1 - fault.span[0]), abs(frames[-1] - 1 - fault.span[-1])) <= 1


def _tell(right: bool, trial: str, result: VideoEditResult) -> None:
    if not right:
        print(
            f"  wrong: {trial}: {result.status}",
            *(f"\n      {one.code} {one.gate} {one.message[:170]}" for one in result.findings),
            flush=True,
        )
