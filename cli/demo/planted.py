"""What the demo plants, and what an evaluation must therefore find."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from ...evidence.records.cases import Case
from ...reports.output_folder import OutputFolder
from ...verifier.outcomes import Code, Status
from .pipeline import EXPOSED_FRAMES, Fault, cover_plates, h264, png, recolor_cup, remove_cup, remove_cup_warmly
from .scene import RED, cup_mask, product_shot, street_frames

BASE, CANDIDATE = "demo-1", "demo-2"
VIDEO_CASE, INSTRUCTION_CASE, OUT_OF_RANGE_CASE = "blur-plate", "make-cup-green", "slow-tint"
NIGHTS = tuple(f"night-{number}" for number in range(1, 7))
_WARMTH_A_NIGHT = 0.6  # in levels: too little to flag against the night before


@dataclass(frozen=True)
class Planted:
    """One attempt: its faults, and the origins that they must show as, each (boundary, code, healed at)."""

    faults: tuple[Fault, ...] = ()
    origins: tuple[tuple[str, Code, str | None], ...] = ()


_CLEAN = Planted()
_LOGO = Planted(("redraw logo", "skip paste-back"), (("service", Code.PROTECTED_CHANGED, None),))
_NO_OP = Planted(("return input",), (("service", Code.REQUESTED_UNCHANGED, None),))
_DRIFT = Planted(("drift", "skip paste-back", "recompress"))
_HEALED = ("service", Code.PROTECTED_CHANGED, "composite")
_AT_EXPORT = ("export", Code.PROTECTED_CHANGED, None)

RELEASES: dict[str, dict[str, list[Planted]]] = {
    BASE: {
        "remove-cup": [_CLEAN],
        "logo-redrawn": [_CLEAN],
        "no-op": [_CLEAN],
        "alpha-lost": [_CLEAN],
        "retried": [_NO_OP, _CLEAN],
        "healed-then-broken": [Planted(("drift",), (_HEALED,))],
        "drift-only": [_DRIFT],
        "logo-under-drift": [_DRIFT],
        VIDEO_CASE: [_CLEAN],
        INSTRUCTION_CASE: [_CLEAN],
    },
    CANDIDATE: {
        "remove-cup": [_CLEAN],
        "logo-redrawn": [_LOGO],
        "no-op": [_NO_OP],
        "alpha-lost": [Planted(("drop alpha",), (_AT_EXPORT,))],
        "retried": [_LOGO, _NO_OP, _CLEAN],
        "healed-then-broken": [Planted(("drift", "recompress"), (_HEALED, _AT_EXPORT))],
        "drift-only": [_DRIFT],
        "logo-under-drift": [Planted((*_DRIFT.faults, "redraw logo"), (("service", Code.LOCAL_CHANGE, None),))],
        VIDEO_CASE: [Planted(("lose blur",), (("composite", Code.UNPROCESSED_FRAMES, None),))],
        INSTRUCTION_CASE: [Planted(("redraw logo",), (("service", Code.LOCAL_CHANGE, None),))],
    },
}


def write_demo(folder: OutputFolder) -> tuple[Path, Path]:
    """Run the pipeline for every release. Returns the suite of the two releases, and that of the nights."""
    source, mask, frames = product_shot("NORTH", RED), cup_mask(), list(street_frames())
    folder.write("scene/source.png", png(source))
    folder.write("scene/photo.png", png(photo := source.convert("RGB")))
    folder.write("scene/mask.png", png(mask))
    folder.write("scene/street.mp4", h264((frame for frame, _ in frames), 14))
    rows = (f"{number},plate,{','.join(map(str, box))}\n" for number, (_, box) in enumerate(frames, 1))
    folder.write("scene/plates.csv", "frame_number,target_id,x1,y1,x2,y2\n" + "".join(rows))

    @cache
    def removed(faults: tuple[Fault, ...]) -> dict[str, bytes]:
        return remove_cup(source, mask, faults)

    editors = {VIDEO_CASE: partial(cover_plates, frames), INSTRUCTION_CASE: recolor_cup}
    for release, cases in RELEASES.items():
        for case_id, attempts in cases.items():
            suffix = "mp4" if case_id == VIDEO_CASE else "png"
            for number, planted in enumerate(attempts, 1):
                for boundary, content in editors.get(case_id, removed)(planted.faults).items():
                    folder.write(f"releases/{release}/{case_id}/{number}/{boundary}.{suffix}", content)
    warmed = [remove_cup_warmly(photo, mask, number * _WARMTH_A_NIGHT) for number in range(len(NIGHTS))]
    for night, content in zip(NIGHTS, warmed, strict=True):
        folder.write(f"nights/{night}/steady.png", warmed[0])
        folder.write(f"nights/{night}/{OUT_OF_RANGE_CASE}.png", content)

    def copied(name: str) -> Path:
        return folder.write(name, Path(__file__).with_name(name).read_bytes())

    return copied("suite.yaml"), copied("nightly.yaml")


def differences(release: str, cases: list[Case]) -> list[str]:
    """Every way in which what was found is not what was planted."""
    by_id, problems = {case.id: case for case in cases}, []
    for case_id, attempts in RELEASES[release].items():
        case = by_id[case_id]
        found = [{(o.boundary, o.code, o.healed_at) for o in attempt.origins} for attempt in case.attempts]
        frames = {frame for origin in case.origins for frame in origin.frames}
        lasting = any(healed_at is None for _, _, healed_at in attempts[-1].origins)
        expected = (
            Status.FAIL if lasting else Status.PASS,
            [set(planted.origins) for planted in attempts],
            set(EXPOSED_FRAMES if "lose blur" in attempts[-1].faults else ()),
        )
        if (case.status, found, frames) != expected:
            problems.append(f"{release}, {case_id}: planted {expected}, but found {(case.status, found, frames)}")
    return problems
