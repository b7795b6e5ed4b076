"""Planted changes found and clean pairs flagged, for pixelfence and its peers on the same pairs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pixelfence.verifier.edit.comparison import compare_pictures
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.edit.results import EditResult
from pixelfence.verifier.edit.zones import divide
from pixelfence.verifier.imaging.masks import Mask
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Box, Code, Status

from .channels import unchanged
from .damage import DAMAGES
from .peers import Peer, best_in_hindsight, evidence
from .plants import KINDS, digit, square
from .scenes import Scene

CONTRACT = Contract.from_file("drift")
LEAST_FOUND, MOST_FLAGGED = 0.97, 0.04
SIDES = (14, 14, 16, 20, 28)  # weighted to the smallest that the target covers
FONT_SIZES = (12, 16, 24)


@dataclass(frozen=True)
class Trial:
    scene: str
    group: str
    kind: str  # clean, one of KINDS, 6 px, or digit
    flagged: bool  # clean: not PASS. Otherwise: FAIL, with a local change of under a quarter of the frame on the plant
    peers: dict[Peer, list[float]]


def check(source: np.ndarray, candidate: np.ndarray, mask: np.ndarray) -> EditResult:
    pictures = load_picture(source, "source"), load_picture(candidate, "candidate")
    return compare_pictures(*pictures, Mask(mask, "mask"), CONTRACT, hints=False).result


def run_trials(scenes: Sequence[Scene], peers: Sequence[Peer], rng: np.random.Generator) -> Iterator[Trial]:
    for scene in scenes:
        protected = divide(Mask(scene.mask, "mask"), CONTRACT).protected
        for kind, source, candidate, planted in _pairs(scene, protected, rng):
            result = check(source, candidate, scene.mask)
            places = [(c.bbox, c.score) for c in result.local_changes if _area(c.bbox) < protected.size / 4]
            flagged = result.status is not Status.PASS and (planted is None or evidence(places, planted) > 0)
            sizes = {
                peer: [evidence(regions, planted) for regions in peer.find(source, candidate, protected)]
                for peer in peers
            }
            yield Trial(scene.name, scene.group, kind, flagged, sizes)


def _pairs(
    scene: Scene, protected: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray, np.ndarray, Box | None]]:
    """The clean pair, then one change at a time, planted before the delivery or after it."""
    drifted = scene.drifted(scene.edited)
    clean = scene.delivered(drifted)
    yield "clean", scene.source, clean, None
    rounds = 5 if scene.group == "real edits" else 1  # there is only one clean pair for each
    for kind in (*KINDS, "6 px") * rounds:
        side, style = (6, str(rng.choice(KINDS))) if kind == "6 px" else (int(rng.choice(SIDES)), kind)
        late = rng.random() < 0.3
        if plant := square(clean if late else drifted, protected, style, side, rng):
            yield kind, scene.source, plant.into(clean) if late else scene.delivered(plant.into(drifted)), plant.box
    # Print added to a real editor's output would show none of its drift, so digits go on photographs only.
    if not scene.group.startswith("real") and (
        plant := digit(scene.source, protected, int(rng.choice(FONT_SIZES)), rng)
    ):
        yield (
            "digit",
            plant.under(scene.source),
            scene.delivered(scene.drifted(plant.into(scene.edited))),
            plant.changed,
        )


def report_trials(trials: Sequence[Trial]) -> bool:
    """Print the tables, and say whether the target was met."""
    columns = {"14 px and up": KINDS, "clean flagged": ("clean",), "6 px": ("6 px",), "one digit": ("digit",)}

    def row(label: str, flags: Sequence[bool], group: str | None = None) -> None:
        chosen = [(trial, flag) for trial, flag in zip(trials, flags, strict=True) if group in (None, trial.group)]
        _row(label, *(_rate([flag for trial, flag in chosen if trial.kind in kinds]) for kinds in columns.values()))

    ours = [trial.flagged for trial in trials]
    _head("detector", *columns)
    row("pixelfence, `drift`", ours)
    for peer in trials[0].peers:
        clean, planted = ([t.peers[peer] for t in trials if t.kind in kinds] for kinds in (("clean",), KINDS))
        setting, least = best_in_hindsight(clean, planted, MOST_FLAGGED)
        row(
            f"{peer.name} at {peer.thresholds[setting]}, regions over {least:g} px",
            [t.peers[peer][setting] > least for t in trials],
        )
    _head("pairs", *columns)
    for group in dict.fromkeys(trial.group for trial in trials):
        row(group, ours, group)
    _head("change", "found")
    for kind in KINDS:
        _row(kind, _rate([trial.flagged for trial in trials if trial.kind == kind]))
    print("\nClean pairs flagged:", [(t.scene, t.group) for t in trials if t.kind == "clean" and t.flagged])
    found, flagged = (np.mean([t.flagged for t in trials if t.kind in kinds]) for kinds in (KINDS, ("clean",)))
    return bool(found >= LEAST_FOUND and flagged <= MOST_FLAGGED)


def report_faults(scenes: Sequence[Scene], rng: np.random.Generator) -> None:
    """Faults of the whole frame, each followed by the scene's delivery."""
    caught: dict[str, list[bool]] = {name: [] for name in (*DAMAGES, "no-op", "no-op, drifted and pasted back")}
    for index, scene in enumerate(scenes):
        drifted = scene.drifted(scene.edited)
        for name in list(DAMAGES)[index % 4 :: 4]:
            result = check(scene.source, scene.delivered(DAMAGES[name](drifted, rng)), scene.mask)
            caught[name].append(_has(result, Code.LOCAL_CHANGE))
        if scene.group.startswith("real"):
            continue
        idle = scene.drifted(scene.source)
        caught["no-op"].append(_has(check(scene.source, scene.delivered(idle), scene.mask), Code.REQUESTED_UNCHANGED))
        if scene.editor is not unchanged:
            pasted = scene.delivered(np.where(scene.mask[..., None] > 0, idle, scene.source))
            result = check(scene.source, pasted, scene.mask)
            caught["no-op, drifted and pasted back"].append(_has(result, Code.REQUESTED_UNCHANGED))
    _head("fault", "failed")
    for name, flags in caught.items():
        _row(name, _rate(flags))


def _has(result: EditResult, code: Code) -> bool:
    return any(finding.code is code for finding in result.findings)


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _rate(flags: Sequence[bool]) -> str:
    return f"{np.mean(flags):.1%} ({sum(flags)}/{len(flags)})" if flags else "-"


def _head(*names: str) -> None:
    print()
    _row(*names)
    print("|---" * len(names) + "|")


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
