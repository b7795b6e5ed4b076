"""Choose a shipped contract for each boundary of a found layout.

A contract that was fitted to the pixels would pass their faults. So the one that gives the verdict is loosened only for
what every file shows, and never after a boundary that pasted the edit back.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...verifier.edit.sections import Reframe
from ...verifier.imaging.delta import pixel_delta
from ...verifier.imaging.masks import CUT, convert_mask
from ...verifier.inputs.files import read_file
from ...verifier.media import MAX_IMAGE_BYTES, load_picture, read_header
from ...verifier.outcomes import VerificationError
from .layouts import MODELS, SMALL_COPIES, FoundCase, Layout

THUMBNAIL = "thumbnail"
REDRAWN = "its files differ all over the frame, as those of an editor that redraws it do"
_PASTING = ("composit", "blend", "past", "merg")
_LOSSY = {"JPEG", "MPO", "WEBP", "AVIF", "HEIC"}
_USUAL_SHARE = 1 / 3  # of a boundary's files; what fewer show is likelier a fault, which must not be fitted to
_OPENED = 12  # pairs: enough to tell what a model usually does
_ALL_OVER = 0.25  # of the pixels on each side of the mask. Real editors that redraw change from 0.36 to all of them


class _Saved(NamedTuple):
    size: tuple[int, int]
    lossy: bool


@dataclass
class Fit:
    default: str = "exact"
    by_boundary: dict[str, tuple[str, str]] = field(default_factory=dict)  # the contract, and why
    by_case: dict[str, str] = field(default_factory=dict)
    redrawing_editors: list[str] = field(default_factory=list)
    redrawn: list[str] = field(default_factory=list)  # cases that differ all over, and are held to `exact` all the same
    blocking: str | None = None  # the boundary before a preview or a thumbnail, which is delivered too
    thumbnail_side: int | None = None  # where a boundary is smaller than `instruction` permits


def fit_contracts(layout: Layout) -> Fit:
    videos = [case for case in layout.cases if case.is_video and not case.is_coverage]
    edits = [case for case in layout.cases if not (case.is_video or case.is_coverage)]
    default = "instruction" if edits and all(case.is_maskless for case in edits) else "exact"
    fit = Fit("drift" if videos and not edits else default)
    sources = {case.id: _saved(case.fixture["source"]) for case in edits}
    full = [name for name in layout.boundaries if not name.lower().startswith(SMALL_COPIES)] or layout.boundaries
    pasted = False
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
        elif fit.default == "exact":
            fit.by_case |= {case.id: "drift" for case in lossy}
            pasted = pasted or boundary.lower().startswith(_PASTING)
            share = _USUAL_SHARE if boundary.lower().startswith(MODELS) and boundary != full[-1] else 1
            for editor in dict.fromkeys(case.editor for case in edits):
                own = [case for case in edits if case.editor == editor and case.id not in fit.by_case]
                seen = list(islice(_redrawn(own, boundary), _OPENED))
                redrawn = [case_id for case_id, all_over in seen if all_over]
                if pasted or not redrawn or len(redrawn) < share * len(seen):
                    pasted = pasted or (bool(seen) and not editor)
                    fit.redrawn += dict.fromkeys(redrawn) if boundary == full[-1] else ()
                elif editor:
                    fit.redrawing_editors.append(editor)
                    fit.by_case |= {case.id: "drift" for case in own}
                else:
                    fit.by_boundary[boundary] = "drift", REDRAWN
    if fit.default == "exact":
        fit.by_case |= {case.id: "instruction" for case in edits if case.is_maskless}
    fit.by_case |= {case.id: "drift" for case in videos if edits}
    fit.blocking = full[-1] if full[-1] != layout.boundaries[-1] else None
    return fit


def _redrawn(cases: list[FoundCase], boundary: str) -> Iterator[tuple[str, bool]]:
    """For each file that differs from its source: whether it does on both sides of the mask, whichever is meant."""
    pairs = ((case, files[boundary]) for case in cases for files in case.attempts.values() if boundary in files)
    for case, file in ((case, file) for case, file in pairs if not case.is_maskless):
        with suppress(VerificationError):  # the run explains it
            source, output, mask = map(load_picture, (case.fixture["source"], file, case.fixture["mask"]))
            convention = "opaque" if mask.has_transparency else "nonzero" if mask.rgb8().max() < CUT else "white"
            marked = convert_mask(mask, source.size, convention=convention, fit="scale").requested
            if source.size == output.size and (changed := pixel_delta(source.pixels, output.pixels) > 0).any():
                yield case.id, min(changed[marked].mean(), changed[~marked].mean()) > _ALL_OVER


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
