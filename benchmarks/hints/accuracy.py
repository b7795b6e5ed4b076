"""Plant faults, run the real check, and count what its hints name."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.outcomes import Hint, Status, VerificationError

from .faults import CAUSES, FAULTS
from .scenes import PICTURES, Scene, random_scene

_PLACES = ("no_op", "mask_offset", "edge_band", "local_redraw")
_GEOMETRY = ("shift", "scale", "orientation", "crop", "resize")
_FRAME = ("regenerated", "resampled", "color_shift", "recompressed")
DOUBLES = (
    *itertools.product(_PLACES, (*_FRAME, "shift", "scale")),
    *itertools.product(_GEOMETRY, ("color_shift", "recompressed", "regenerated")),
    *itertools.product(["color_shift"], ("recompressed", "regenerated", "resampled")),
    *itertools.product(["local_redraw"], ("edge_band", "no_op", "crop", "profile_dropped", "alpha_premultiplied")),
    *itertools.product(["recompressed"], ("mask_inverted", "alpha_dropped", "profile_dropped", "resampled")),
    *itertools.product(["shift"], ("resampled", "alpha_dropped", "orientation")),
    ("crop", "resize"),
    ("orientation", "resize"),
)


@dataclass(frozen=True)
class Trial:
    planted: tuple[str, ...]
    number: int
    hints: tuple[Hint, ...]

    @property
    def named(self) -> list[str]:
        return [hint.cause for hint in self.hints]

    @property
    def causes(self) -> list[str]:
        return [CAUSES.get(fault, fault) for fault in self.planted]

    @property
    def right(self) -> bool:
        """A single fault must be named first; of a double fault, both causes must be named."""
        return self.named[:1] == self.causes or (len(self.planted) > 1 and set(self.causes) <= set(self.named))


def plant(split: str, causes: Sequence[str], number: int, seed: int) -> tuple[Scene, int]:
    """The scene, and the tolerance to check it with."""
    rng = np.random.default_rng([seed, number, *"+".join(causes).encode()])
    scene = random_scene(str(rng.choice(PICTURES[split])), rng)
    for cause, fault in FAULTS.items():
        if cause in causes:
            scene = fault(scene, rng)
    return scene, int(rng.choice([0, 0, 2, 8]))


def hints_for(scene: Scene, tolerance: int) -> tuple[Hint, ...] | None:
    """None where the fault stays within the contract."""
    source = Image.fromarray(scene.source)
    source.info["icc_profile"] = scene.source_profile
    contract = Contract(channel_tolerance=tolerance, max_protected_fraction=0, min_requested_fraction=0.5)
    try:
        result = check_edit(source, scene.candidate, scene.mask, contract)
    except VerificationError as error:
        return error.hints
    return None if result.status is Status.PASS else result.hints


def trials(split: str, plans: Sequence[Sequence[str]], count: int, seed: int) -> Iterator[Trial]:
    for causes, number in itertools.product(plans, range(count)):
        hints = hints_for(*plant(split, causes, number, seed))
        if hints is not None:
            yield Trial(tuple(causes), number, hints)


def confusion_table(singles: Sequence[Trial]) -> Iterator[str]:
    yield "| planted | trials | first hint right | first hint otherwise | further hints, all wrong |"
    yield "|---|---:|---:|---|---|"
    for (cause,), group in itertools.groupby(singles, key=lambda trial: trial.planted):
        rows = list(group)
        wrong = Counter((trial.named or ["none"])[0] for trial in rows if not trial.right)
        further = Counter(name for trial in rows for name in trial.named[1:] if name not in trial.causes)
        yield f"| `{cause}` | {len(rows)} | {len(rows) - wrong.total()} | {_tally(wrong)} | {_tally(further)} |"


def doubles_table(doubles: Sequence[Trial]) -> Iterator[str]:
    yield "| one of the two | trials | this cause named | both named |"
    yield "|---|---:|---:|---:|"
    for cause in FAULTS:
        if rows := [trial for trial in doubles if cause in trial.planted]:
            named, both = sum(cause in trial.named for trial in rows), sum(trial.right for trial in rows)
            yield f"| `{cause}` | {len(rows)} | {named} | {both} |"


def summary(what: str, rows: Sequence[Trial]) -> str:
    right, stray = sum(trial.right for trial in rows), sum(bool({*trial.named} - {*trial.causes}) for trial in rows)
    return f"{what}: {right} of {len(rows)} ({right / len(rows):.1%}); {stray} name a cause that was not planted"


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())
