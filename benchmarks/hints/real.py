"""The hints for outputs of real editors."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.imaging.masks import MaskConvention
from pixelfence.verifier.imaging.shapes import fill_shapes
from pixelfence.verifier.outcomes import Code, Hint, VerificationError
from tests.support import DATA

from .scenes import PLAIN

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
    convention = _CONVENTIONS.get(folder.name, "white")
    try:
        return check_edit(source, candidate, mask, PLAIN, mask_convention=convention, mask_fit="scale").hints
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


def redrawn_table() -> Iterator[str]:
    """Editors that take no mask draw the whole frame again. At another size, that size is the first fault."""
    yield "| set | outputs at the source's size | first hint |"
    yield "|---|---:|---|"
    for name in ("instruction", "requests"):
        first = Counter[str]()
        for row in csv.DictReader((DATA / name / "pairs.tsv").read_text().splitlines(), delimiter="\t"):
            folder = DATA / name / next(iter(row.values()))
            source, candidate = (next(folder.glob(f"{part}.*")) for part in ("source", "candidate"))
            size = Image.open(source).size
            boxes = [tuple(map(int, box.split(","))) for box in row["box"].split(";")]
            mask = fill_shapes(boxes, (), size, name=folder.name, code=Code.MASK_MISMATCH)
            if Image.open(candidate).size == size and not mask.all():
                hints = check_edit(source, candidate, mask, PLAIN.model_copy(update={"color": "ignore"})).hints
                first[hints[0].cause if hints else "none"] += 1
        yield f"| {name} | {first.total()} | {', '.join(f'`{cause}` {n}' for cause, n in first.most_common())} |"
