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
from pixelfence.verifier.imaging.shapes import window
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Box, Status

from .marks import any_plant
from .peers import Peer, best_in_hindsight, evidence
from .plants import KINDS
from .scenes import CleanEdit
from .tables import head, rate, row

CONTRACT = Contract.from_file("drift").with_values({"max_blank_fraction": None})  # the made-up edits are often flat
MOST_FLAGGED, MOST_FAILED = 0.1, 0.02
COLUMNS = {"clean flagged": ("clean",), "14 px and up": KINDS, "6 px": ("6 px",), "one digit": ("digit",)}
LEAST_FOUND = {"14 px and up": 0.97, "6 px": 0.75}


@dataclass(frozen=True)
class PlantTrial:
    scene: str
    group: str
    kind: str  # clean, prices, one of KINDS, 6 px, or digit
    route: str  # how the change got into the pair
    flagged: bool  # not PASS; for a plant, with a local change of under a quarter of the frame on it
    failed: bool
    peers: dict[Peer, list[float]]


def check(source: np.ndarray, candidate: np.ndarray, mask: np.ndarray, contract: Contract = CONTRACT) -> EditResult:
    pictures = load_picture(source, "source"), load_picture(candidate, "candidate")
    return compare_pictures(*pictures, Mask(mask, "mask"), contract, hints=False).result


def run_trials(scenes: Sequence[CleanEdit], peers: Sequence[Peer], rng: np.random.Generator) -> Iterator[PlantTrial]:
    for scene in scenes:
        protected = divide(Mask(scene.mask, "mask"), CONTRACT).protected
        for kind, route, source, candidate, planted in pairs(scene, protected, rng):
            result = check(source, candidate, scene.mask)
            places = [(c.bbox, c.score) for c in result.local_changes if _area(c.bbox) < protected.size / 4]
            flagged = result.status is not Status.PASS and (planted is None or evidence(places, planted) > 0)
            sizes = {
                peer: [evidence(regions, planted) for regions in peer.find(source, candidate, protected)]
                for peer in peers
            }
            yield PlantTrial(scene.name, scene.group, kind, route, flagged, result.status is Status.FAIL, sizes)


def pairs(
    scene: CleanEdit, protected: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, str, np.ndarray, np.ndarray, Box | None]]:
    """The clean pair, then one change at a time."""
    clean = scene.delivered(scene.edited)
    # The autoencoder turns small digits into others, so a tile with prices is counted apart from the clean ones.
    yield "prices" if scene.marks else "clean", "", scene.source, clean, None
    for kind, mark in scene.marks:
        if protected[window(mark.box)].all():
            yield kind, "through the autoencoder", mark.under(scene.source), clean, mark.changed
    # Print added to an editor's output would show none of its drift.
    kinds = (*KINDS, "6 px", *(["digit"] if scene.group in {"JPEG", "WebP"} else []))
    for kind in () if scene.marks else kinds:
        if kind != "digit" and rng.random() < 0.5:
            if plant := any_plant(scene.source, protected, kind, rng):
                yield kind, "in the source", plant.into(scene.source), clean, plant.box
        elif plant := any_plant(scene.edited, protected, kind, rng):
            source = plant.under(scene.source) if kind == "digit" else scene.source
            yield kind, "after the editor", source, scene.delivered(plant.into(scene.edited)), plant.changed


def report_trials(trials: Sequence[PlantTrial]) -> bool:
    """Print the tables, and say whether the targets were met on the autoencoder's pairs."""

    def columns(chosen: Sequence[PlantTrial], flags: Sequence[bool] = ()) -> dict[str, list[bool]]:
        flagged = list(zip(chosen, flags or [trial.flagged for trial in chosen], strict=True))
        return {name: [flag for trial, flag in flagged if trial.kind in kinds] for name, kinds in COLUMNS.items()}

    headline = [trial for trial in trials if trial.group.startswith("autoencoder")]
    ours = columns(headline)
    head("detector, on the autoencoder's pairs", *COLUMNS)
    row("pixelfence, `drift`", *map(rate, ours.values()))
    for peer in trials[0].peers:
        clean, planted = ([t.peers[peer] for t in headline if t.kind in kinds] for kinds in (("clean",), KINDS))
        setting, least = best_in_hindsight(clean, planted, float(np.mean(ours["clean flagged"])))
        theirs = columns(headline, [trial.peers[peer][setting] > least for trial in headline])
        row(f"{peer.name} at {peer.thresholds[setting]}, over {least:.3g}", *map(rate, theirs.values()))
    for field, among in (("group", trials), ("route", headline)):
        head(field, *COLUMNS)
        for name in filter(None, dict.fromkeys(getattr(trial, field) for trial in among)):
            row(name, *map(rate, columns([trial for trial in among if getattr(trial, field) == name]).values()))
    head("change", "found")
    for kind in KINDS:
        row(kind, rate([trial.flagged for trial in headline if trial.kind == kind]))
    print("\nTiles with four untouched prices flagged:", rate([t.flagged for t in headline if t.kind == "prices"]))
    failed = [trial.failed for trial in headline if trial.kind == "clean"]
    print("Clean pairs that FAIL:", rate(failed))
    print("Clean pairs flagged:", [(t.scene, t.group) for t in trials if t.kind == "clean" and t.flagged])
    found = all(np.mean(ours[name]) >= least for name, least in LEAST_FOUND.items())
    return found and bool(np.mean(ours["clean flagged"]) <= MOST_FLAGGED and np.mean(failed) <= MOST_FAILED)


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])
