"""Bring a candidate and its source into one colour space and one position, as far as the contract asks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..media import ColorSignal, Picture
from ..outcomes import Code, Transform, VerificationError
from .contract import Contract
from .zones import Zones


@dataclass(frozen=True, eq=False)
class NormalizedPair:
    """Exactly the pixels that are compared. Whatever needed no change is the very picture that was given."""

    source: Picture
    candidate: Picture
    transforms: tuple[Transform, ...] = ()
    seen: np.ndarray | None = None  # the pixels that the candidate shows, where it does not show them all
    unmoved: Picture | None = None  # under `registration`, the candidate before it was moved back

    @property
    def framing(self) -> dict[str, Any]:
        return framing_of(self.transforms)

    @property
    def matrix(self) -> Any:
        """From the source to the candidate, where the candidate shows more than the source."""
        for transform in self.transforms:
            found: dict[str, Any] = transform.parameters
            if found.get("unmeasured_pixels"):
                from .registration import Motion

                return Motion(found["dx"], found["dy"], found["scale"]).matrix(self.source.size).tolist()
        return self.framing["matrix"] if self.framing.get("added") else None


def framing_of(transforms: Iterable[Transform]) -> dict[str, Any]:
    """What reframing found. It is empty where the contract permits none."""
    return next((transform.parameters for transform in transforms if transform.kind == "reframe"), {})


def normalize_pair(source: Picture, candidate: Picture, zones: Zones, contract: Contract) -> NormalizedPair:
    if contract.reframe:
        from .reframing import reframe

        source, candidate, seen, reframed = reframe(source, candidate, zones.protected, contract.reframe)
        source, candidate, transforms = _in_one_space(source, candidate, contract)
        return NormalizedPair(source, candidate, (reframed, *transforms), seen)
    require_same_size(source.size, candidate.size, candidate.name)
    source, candidate, transforms = _in_one_space(source, candidate, contract)
    if not contract.registration:
        return NormalizedPair(source, candidate, tuple(transforms))
    from .registration import register

    moved, seen, transform = register(source, candidate, zones.protected, contract.registration)
    return NormalizedPair(source, moved, (*transforms, transform), seen, candidate)


def require_same_size(source: tuple[int, int], candidate: tuple[int, int], name: str) -> None:
    if source != candidate:
        raise VerificationError(
            Code.SIZE_MISMATCH,
            f"{name} is {candidate[0]}x{candidate[1]} but the source is {source[0]}x{source[1]}, so nothing was "
            "scored. Keep the size through the pipeline, or permit another: use the `instruction` contract, or add "
            "`reframe: true` to yours (--reframe).",
        )


def may_compare_samples(before: ColorSignal, after: ColorSignal, contract: Contract) -> bool:
    return contract.color == "ignore" or before == after or (contract.color != "identical" and before.same_space(after))


def _in_one_space(source: Picture, candidate: Picture, contract: Contract) -> tuple[Picture, Picture, list[Transform]]:
    before, after = source.header.color, candidate.header.color
    if may_compare_samples(before, after, contract):
        return source, candidate, []
    if contract.color == "convert" or before.is_hdr != after.is_hdr:
        from ..imaging.color import convert_pair  # which refuses HDR, and says why

        source, candidate, transform = convert_pair(source, candidate)
        return source, candidate, [transform]
    differently = " (with other values)" if str(before) == str(after) else ""
    raise VerificationError(
        Code.COLOR_MISMATCH,
        f"{source.name} signals {before} but {candidate.name} signals {after}{differently}, so equal samples need not "
        "look equal. Keep the signalling through the pipeline, or set `color: convert` to compare appearance, or "
        "`color: ignore` to compare stored samples.",
    )
