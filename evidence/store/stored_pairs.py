"""Keep the pixels that normalize made of a source and an artifact, and read them back."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...verifier.edit.normalization import NormalizedPair
from ...verifier.media import ColorSignal, Picture, decode, encode_png
from ..records.cases import BoundaryResult
from .store import Store


def keep_pair(store: Store, result: BoundaryResult, pair: NormalizedPair, source: Picture, candidate: Picture) -> None:
    """Only what differs from the files themselves is stored, each as a PNG under its role in `result.outputs`."""
    made = {"seen": pair.seen}
    for role, picture in {"source": pair.source, "candidate": pair.candidate, "unmoved": pair.unmoved}.items():
        if picture and picture is not source and picture is not candidate:
            made |= {role: picture.pixels, f"{role} inks": picture.inks}
    result.outputs = {role: store.put(encode_png(pixels)) for role, pixels in made.items() if pixels is not None}
    result.transforms = pair.transforms


def keep_map(store: Store, change: np.ndarray) -> str:
    """The scores above the contrast, in hundredths."""
    return store.put(encode_png(np.rint(100 * np.vstack([*change])).clip(0, 65535).astype(np.uint16)))


def stored_map(store: Store, result: BoundaryResult) -> np.ndarray | None:
    if (sha256 := result.outputs.get("map")) is None:
        return None
    name = f"the map of change of {result.artifact.name}"
    return np.stack(np.vsplit(decode(store.get(sha256, name), name).pixels[..., 0], 2)) / np.float32(100)


def stored_pair(store: Store, result: BoundaryResult, source: Picture, candidate: Picture) -> NormalizedPair:
    """`source` and `candidate` are the files, decoded."""
    kinds = {transform.kind for transform in result.transforms}
    name = f"the normalized copy of {candidate.name}"
    roles = result.outputs.keys() - {"failing", "map"}
    made = {role: decode(store.get(result.outputs[role], name), name) for role in roles}

    def picture(role: str, file: Picture) -> Picture:
        if role not in made:
            return file
        header = replace(file.header, color=ColorSignal()) if "color" in kinds else file.header
        inks = made.get(f"{role} inks")
        return Picture(made[role].pixels, header, file.name, inks and inks.pixels)

    return NormalizedPair(
        picture("source", source),
        picture("candidate", candidate),
        result.transforms,
        made["seen"].pixels[..., 0] > 0 if "seen" in made else None,
        picture("unmoved", candidate) if "registration" in kinds else None,
    )
