"""The hints for twelve outputs of real editors."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.imaging.masks import MaskConvention
from pixelfence.verifier.outcomes import Hint, VerificationError
from tests.support import DATA

_CONVENTIONS: dict[str, MaskConvention] = {
    "brushnet_cake": "black",
    "comfy_flux_fill": "transparent",
    "dalle2_overalls_1": "transparent",
    "nova_canvas_tshirt": "black",
    "rembg_tiger": "transparent",
}


def real_hints(folder: Path) -> tuple[Hint, ...]:
    """With no tolerance at all."""
    source, candidate, mask = (next(folder.glob(f"{part}.*")) for part in ("source", "candidate", "mask"))
    contract = Contract(channel_tolerance=0, max_protected_fraction=0, min_requested_fraction=0.5)
    convention = _CONVENTIONS.get(folder.name, "white")
    try:
        return check_edit(source, candidate, mask, contract, mask_convention=convention, mask_fit="scale").hints
    except VerificationError as error:
        return error.hints


def real_table() -> Iterator[str]:
    yield "| edit | hints |"
    yield "|---|---|"
    for folder in sorted((DATA / "edits").iterdir()):
        names = [
            f"`{hint.cause}`" + (f" ({hint.evidence['reach']} px)" if "reach" in hint.evidence else "")
            for hint in real_hints(folder)
        ]
        yield f"| {folder.name} | {', '.join(names) or 'none'} |"
