"""Ask oracles about a single edit, with no suite."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..imaging.masks import Mask
from ..imaging.shapes import window
from ..inputs.documents import validate
from ..media import Picture
from ..oracles import OracleInput, OracleSpec, needs_pixels, run_oracle
from ..outcomes import Code, VerificationError, verdict
from .blind_spots import WITHOUT_ORACLE
from .comparison import Comparison
from .results import EditResult

OracleChoice = str | Mapping[str, Any] | OracleSpec
"""An oracle as a suite names it: `"blend"`, or `{"name": "text", "required": ["SALE"]}`."""


def oracle_specs(choices: Iterable[OracleChoice]) -> list[OracleSpec]:
    """Loaded and validated, so that a misspelt one is refused before anything is decoded."""
    if isinstance(choices, str | Mapping):
        raise VerificationError(Code.USAGE, 'oracles takes a list, such as oracles=["blend"].')
    try:
        specs = [validate(OracleSpec, choice, name="an oracle", code=Code.USAGE) for choice in choices]
        for spec in specs:
            spec.check()
    except VerificationError as error:
        raise VerificationError(Code.USAGE if error.code is Code.INVALID_SUITE else error.code, error.message) from None
    return specs


def aligned_scene(source: Picture, candidate: Picture, mask: Mask) -> tuple[Picture, Picture]:
    """A reframed pair at the source's size, which is what an oracle's boxes and files are drawn on."""
    from ..imaging.resampling import rescaled

    size = mask.levels.shape[1], mask.levels.shape[0]
    return rescaled(source, size), rescaled(candidate, size)


def mask_for_oracles(mask: Mask, result: EditResult | None) -> Mask | None:
    """Where nobody gave one, the changes that were found."""
    if mask.stated:
        return mask
    levels = np.zeros(mask.levels.shape, np.uint8)
    for change in result.changes if result else ():
        levels[window(change.bbox)] = 255
    return replace(mask, levels=levels) if levels.any() else None


def with_oracles(
    comparison: Comparison, specs: list[OracleSpec], files: tuple[Picture, Picture], mask: Mask, sha256: str
) -> EditResult:
    """`files` is the source and the candidate as they were decoded."""
    result = comparison.result
    source, candidate = (
        aligned_scene(comparison.source, comparison.candidate, mask) if result.contract.reframe else files
    )
    drawn = mask_for_oracles(mask, result)
    given = partial(
        OracleInput, source=source, candidate=candidate, candidate_sha256=sha256, mask=drawn, delivered=lambda: files
    )
    judged = tuple(run_oracle(spec, given(files=spec.read_files())) for spec in specs)
    findings = (*result.findings, *(finding for oracle in judged for finding in oracle.findings))
    update = {
        "status": verdict(findings),
        "findings": findings,
        "violations": tuple(finding.message for finding in findings),
        "oracles": judged,
    }
    return once_judged(result.model_copy(update=update), specs)


def once_judged(result: EditResult, specs: Iterable[OracleSpec]) -> EditResult:
    """No longer saying that the content went unchecked, if one of these oracles looks at it."""
    if not any(map(needs_pixels, specs)):
        return result
    return result.model_copy(update={"not_checked": tuple(s for s in result.not_checked if s != WITHOUT_ORACLE)})
