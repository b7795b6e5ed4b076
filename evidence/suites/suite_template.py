"""Write a found layout as a commented suite."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from ...verifier.imaging.masks import CUT
from ...verifier.inputs.files import read_file
from ...verifier.media import MAX_IMAGE_BYTES, load_picture, read_header
from ...verifier.outcomes import VerificationError
from .fitting import THUMBNAIL, Fit, fit_contracts
from .layouts import FoundCase, Layout

_HEAD = """\
# A pixelfence suite. Paths are relative to this file.
schema_version: 1
name: {name}

# What an edit may and must change. The contracts here were chosen from your files' sizes and formats:
#   exact        the edit is pasted onto the original and saved losslessly, so no other pixel may change
#   feathered    the same, blended in through a soft edge
#   drift        the editor redraws the whole frame, or the file is a JPEG or a lossy WebP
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
        shown = ", ".join(str(path) for path in layout.unused[:5]) + (", ..." if layout.unused[5:] else "")
        notes.append(f"Not in the suite, for want of a source or an output beside them: {shown}")
    lines = [line for case in layout.cases for line in _case_lines(case, layout.boundaries, fit, base, notes)]
    notes += [
        f"{boundary} is held to `{contract}`, since {why}." for boundary, (contract, why) in fit.by_boundary.items()
    ]
    if maskless := [case.id for case in layout.cases if case.is_maskless]:
        shown = ", ".join(maskless[:5]) + (", ..." if maskless[5:] else "")
        notes.append(
            f"No mask was found for {shown}. A run lists what changed, and `pixelfence permit` makes a mask of it."
        )
    small = f"contracts:\n  {THUMBNAIL}: {{extend: instruction, reframe: {{min_resolution: {fit.thumbnail_side}}}}}\n"
    head = _HEAD.format(
        name=_scalar(name),
        contract=fit.default,
        contracts=small if fit.thumbnail_side else "",
        boundaries="\n".join(_boundary_line(boundary, fit) for boundary in layout.boundaries),
    )
    return head + "".join(f"  {line}\n" for line in lines), notes


def _boundary_line(name: str, fit: Fit) -> str:
    contract, why = fit.by_boundary.get(name, ("", ""))
    keys = f", contract: {contract}" * bool(contract) + ", gate: block" * (name == fit.blocking)
    return f"  - {{name: {_scalar(name)}{keys}}}" + f" # {why}" * bool(why) if keys else f"  - {_scalar(name)}"


def _case_lines(case: FoundCase, boundaries: list[str], fit: Fit, base: Path, notes: list[str]) -> list[str]:
    def path_of(path: Path) -> str:
        relative = Path(os.path.relpath(path.parent.resolve() / path.name, base.resolve())).as_posix()
        return _scalar(relative.replace("{", "{{"))

    def artifacts(found: dict[str, Path]) -> str:
        if absent := [name for name in boundaries if name not in found]:
            notes.append(f"{case.id} has no file for {', '.join(absent)}, so it is an ERROR until it has.")
        return "{" + ", ".join(f"{_scalar(name)}: {path_of(found[name])}" for name in boundaries if name in found) + "}"

    lines = [f"- id: {_scalar(case.id)}", f"  source: {path_of(case.fixture['source'])}"]
    lines += [
        f"  {key}: {_scalar(text)}" for key, text in (("operation", case.editor), ("prompt", case.instruction)) if text
    ]
    if case.is_coverage:
        lines.append("  kind: coverage")
        lines += [f"  targets: {path_of(case.fixture['targets'])}"] if "targets" in case.fixture else []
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
    try:
        mask = load_picture(case.fixture["mask"])
        source = read_header(read_file(case.fixture["source"], limit=MAX_IMAGE_BYTES), "the source")
    except VerificationError:
        return []  # the run explains it
    advice = []
    if mask.has_transparency:
        advice.append("convention: transparent   # it has transparency: say transparent, opaque, white or black")
    elif mask.rgb8().max() < CUT:
        advice.append("convention: nonzero   # it has no white")
    if mask.size != source.size:
        sizes = f"it is {mask.width}x{mask.height} and the source {source.width}x{source.height}"
        advice.append(f"fit: scale   # {sizes}; say scale or letterbox if it was drawn on a preview")
    return advice


def _scalar(text: str) -> str:
    bare = re.fullmatch(r"[A-Za-z_.][\w./-]*", text) and not re.fullmatch("true|false|null|yes|no|on|off", text.lower())
    return text if bare else json.dumps(text, ensure_ascii=not text.isprintable())
