"""Choose a shipped contract for each boundary of a found layout, from its files' sizes and formats.

Pixels never choose the contract that gives the verdict: one that was fitted to them would pass their faults.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...verifier.edit.sections import Reframe
from ...verifier.imaging.delta import pixel_delta
from ...verifier.inputs.files import read_file
from ...verifier.media import MAX_IMAGE_BYTES, load_picture, read_header
from ...verifier.outcomes import VerificationError
from .layouts import MODELS, SMALL_COPIES, FoundCase, Layout

THUMBNAIL = "thumbnail"
_LOSSY = {"JPEG", "MPO", "WEBP", "AVIF", "HEIC"}
_USUAL_SHARE = 1 / 3  # of a boundary's files; what fewer show is likelier a fault, which must not be fitted to
_OPENED = 12  # pairs: enough to tell what a model usually does


class _Saved(NamedTuple):
    size: tuple[int, int]
    lossy: bool


@dataclass
class Fit:
    default: str = "exact"
    by_boundary: dict[str, tuple[str, str]] = field(default_factory=dict)  # the contract, and why
    by_case: dict[str, str] = field(default_factory=dict)
    blocking: str | None = None  # the boundary before a preview or a thumbnail, which is delivered too
    thumbnail_side: int | None = None  # where a boundary is smaller than `instruction` permits


def fit_contracts(layout: Layout) -> Fit:
    edits = [case for case in layout.cases if not case.is_coverage]
    fit = Fit("instruction" if edits and all(case.is_maskless for case in edits) else "exact")
    sources = {case.id: _saved(case.fixture["source"]) for case in edits}
    for boundary in layout.boundaries:
        files = [(case, saved) for case in edits for saved in _artifacts(case, boundary)]
        resized = [saved.size for case, saved in files if (source := sources[case.id]) and source.size != saved.size]
        lossy = [case for case, saved in files if saved.lossy]
        if resized and len(resized) >= _USUAL_SHARE * len(files):
            side = min(max(size) for size in resized)
            if side < Reframe().min_resolution:
                fit.by_boundary[boundary] = THUMBNAIL, "its files are very small"
                fit.thumbnail_side = min(side, fit.thumbnail_side or side)
            else:
                fit.by_boundary[boundary] = "instruction", "its files have another size than their sources"
        elif fit.default == "exact" and lossy and len(lossy) == len(files):
            fit.by_boundary[boundary] = "drift", "its files are saved with loss"
        elif fit.default == "exact" and _is_redrawing_model(layout, edits, boundary):
            fit.by_boundary[boundary] = "drift", "it is a model's own output, and differs all over the frame"
        elif fit.default == "exact":
            fit.by_case |= {case.id: "drift" for case in lossy}
    if fit.default == "exact":
        fit.by_case |= {case.id: "instruction" for case in edits if case.is_maskless}
    full = [name for name in layout.boundaries if not name.lower().startswith(SMALL_COPIES)]
    fit.blocking = full[-1] if full and full[-1] != layout.boundaries[-1] else None
    return fit


def _is_redrawing_model(layout: Layout, edits: list[FoundCase], boundary: str) -> bool:
    later = layout.boundaries[layout.boundaries.index(boundary) + 1 :]
    if not boundary.lower().startswith(MODELS) or all(name.lower().startswith(SMALL_COPIES) for name in later):
        return False
    pairs = (
        (case.fixture["source"], files[boundary])
        for case in edits
        for files in case.attempts.values()
        if boundary in files
    )
    redrawn = []
    for pair in islice(pairs, _OPENED):
        with suppress(VerificationError):
            source, output = (load_picture(file).pixels for file in pair)
            redrawn.append(source.shape[:2] == output.shape[:2] and (pixel_delta(source, output) > 0).mean() > 0.5)
    return sum(redrawn) >= max(_USUAL_SHARE * len(redrawn), 1)


def _artifacts(case: FoundCase, boundary: str) -> list[_Saved]:
    found = (_saved(files[boundary]) for files in case.attempts.values() if boundary in files)
    return [saved for saved in found if saved]


def _saved(path: Path) -> _Saved | None:
    with suppress(VerificationError):  # the run explains it
        data = read_file(path, limit=MAX_IMAGE_BYTES)
        header = read_header(data, path.name)
        lossless_webp = header.format.upper() == "WEBP" and b"VP8L" in data and b"VP8 " not in data
        return _Saved(header.size, header.format.upper() in _LOSSY and not lossless_webp)
    return None
