"""Write a found layout as a commented suite."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from ...verifier.imaging.masks import CUT
from ...verifier.inputs.files import read_file
from ...verifier.media import MAX_IMAGE_BYTES, load_picture, read_header
from ...verifier.outcomes import VerificationError
from .fitting import REDRAWN, THUMBNAIL, Fit, fit_contracts
from .layouts import IMAGE_SUFFIXES, FoundCase, Layout, written_from

_HEAD = """\
# A pixelfence suite. Paths are relative to this file.
schema_version: 1
name: {name}

# What an edit may and must change. Check that these say what your pipeline promises:
#   exact        the edit is pasted onto the original and saved losslessly, so no other pixel may change
#   feathered    the same, blended in through a soft edge
#   drift        the editor redraws the whole frame, or the file is a JPEG, a lossy WebP or a video
#   instruction  as drift, and the picture may come back at another size
# `pixelfence calibrate` proposes values of your own from examples that you have reviewed.
contract: {contract}
{contracts}
# In pipeline order. The last gives the verdict, and the earlier ones show where a fault began.
boundaries:
{boundaries}

# White in a mask marks what may change. For another convention (black, transparent, opaque or nonzero), write
# mask: {{path: mask.png, convention: black}}
cases:
"""


def draft_suite(layout: Layout, name: str, base: Path) -> tuple[str, list[str]]:
    """The text, and what the user has to check."""
    notes, fit = [], fit_contracts(layout)
    if len(layout.boundaries) > 1:
        notes.append(f"The order of the boundaries is a guess from their names: {', '.join(layout.boundaries)}.")
    if layout.unused:
        notes.append(f"Not in the suite, for want of a source or an output beside them: {_some(layout.unused)}")
    lines = [line for case in layout.cases for line in _case_lines(case, layout.boundaries, fit, base, notes)]
    notes += [f"{name} is held to `{contract}`, since {why}." for name, (contract, why) in fit.by_boundary.items()]
    notes += [f"{editor} is held to `drift`, since {REDRAWN}." for editor in fit.redrawing_editors]
    if fit.redrawn:
        notes.append(
            f"The output of {_some(fit.redrawn)} differs all over the frame, and will fail `exact`. "
            "If its editor redraws the frame, give the case `contract: drift`."
        )
    if maskless := [case.id for case in layout.cases if case.is_maskless]:
        notes.append(
            f"No mask was found for {_some(maskless)}. "
            "A run lists what changed, and `pixelfence permit` makes a mask of it."
        )
    if videos := [case.id for case in layout.cases if case.is_maskless and case.is_video]:
        notes.append(
            f"If {_some(videos)} is a redaction, write `kind: coverage` in place of its `mask` and any `contract`. "
            "As an edit, its report shows the source."
        )
    small = f"contracts:\n  {THUMBNAIL}: {{extend: instruction, reframe: {{min_resolution: {fit.thumbnail_side}}}}}\n"
    head = _HEAD.format(
        name=_scalar(name),
        contract=fit.default,
        contracts=small if fit.thumbnail_side else "",
        boundaries="\n".join(_boundary_line(boundary, fit) for boundary in layout.boundaries),
    )
    return head + "".join(f"  {line}\n" for line in lines), notes


def _some(names: Sequence[object]) -> str:
    return ", ".join(map(str, names[:5])) + ", ..." * bool(names[5:])


def _boundary_line(name: str, fit: Fit) -> str:
    contract, why = fit.by_boundary.get(name, ("", ""))
    keys = f", contract: {contract}" * bool(contract) + ", gate: block" * (name == fit.blocking)
    return f"  - {{name: {_scalar(name)}{keys}}}" + f" # {why}" * bool(why) if keys else f"  - {_scalar(name)}"


def _case_lines(case: FoundCase, boundaries: list[str], fit: Fit, base: Path, notes: list[str]) -> list[str]:
    def path_of(path: Path) -> str:
        return _scalar(written_from(base, path).replace("{", "{{"))

    def artifacts(found: dict[str, Path]) -> str:
        if absent := [name for name in boundaries if name not in found]:
            notes.append(f"{case.id} has no file for {', '.join(absent)}, so it is an ERROR until it has.")
        return "{" + ", ".join(f"{_scalar(name)}: {path_of(found[name])}" for name in boundaries if name in found) + "}"

    lines = [f"- id: {_scalar(case.id)}", f"  source: {path_of(case.fixture['source'])}"]
    lines += [
        f"  {key}: {_scalar(text)}" for key, text in (("operation", case.editor), ("prompt", case.instruction)) if text
    ]
    if case.is_coverage:
        lines += ["  kind: coverage", f"  targets: {path_of(case.fixture['targets'])}"]
        if "mask" in case.fixture:
            notes.append(f"{case.id} has targets, so it is taken for a redaction, and its mask is not used.")
    elif case.is_maskless:
        lines.append("  mask: auto")
    elif advice := _mask_advice(case):
        lines += ["  mask:", f"    path: {path_of(case.fixture['mask'])}", *(f"    # {line}" for line in advice)]
        notes.append(f"The mask of {case.id} needs a decision: see the comment under it.")
    else:
        lines.append(f"  mask: {path_of(case.fixture['mask'])}")
    if case.id in fit.by_case:
        lines.append(f"  contract: {fit.by_case[case.id]}")
    if list(case.attempts) == [""]:
        return [*lines, f"  artifacts: {artifacts(case.attempts[''])}"]
    lines.append("  attempts: # retries in order; the last was delivered")
    return lines + [f"    - artifacts: {artifacts(found)}" for found in case.attempts.values()]


def _mask_advice(case: FoundCase) -> list[str]:
    if case.fixture["mask"].suffix.lower() not in IMAGE_SUFFIXES:  # one that moves
        return []
    try:
        mask = load_picture(case.fixture["mask"])
        size = _size_of(case)
    except VerificationError:
        return []  # the run explains it
    advice = []
    if mask.has_transparency:
        advice.append("convention: transparent   # it has transparency: say transparent, opaque, white or black")
    elif mask.rgb8().max() < CUT:
        advice.append("convention: nonzero   # it has no white")
    if mask.size != size:
        sizes = f"it is {mask.width}x{mask.height} and the source {size[0]}x{size[1]}"
        advice.append(f"fit: scale   # {sizes}; say scale or letterbox if it was drawn on a preview")
    return advice


def _size_of(case: FoundCase) -> tuple[int, int]:
    if not case.is_video:
        return read_header(read_file(case.fixture["source"], limit=MAX_IMAGE_BYTES), "the source").size
    from ...verifier.coverage.sources import open_source

    return open_source(case.fixture["source"], None, "source").info.size


def _scalar(text: str) -> str:
    bare = re.fullmatch(r"[A-Za-z_.][\w./-]*", text) and not re.fullmatch("true|false|null|yes|no|on|off", text.lower())
    return text if bare else json.dumps(text, ensure_ascii=not text.isprintable())
