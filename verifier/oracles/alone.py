"""Judge a pair by its oracles alone, with no contract and no mask."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import cache, partial

from ..media import ImageInput
from ..media.loading import Encoded, finish_loading, start_loading
from ..outcomes import Outcome, verdict
from .protocol import OracleInput
from .running import OracleResult, needs_pixels, run_oracle
from .spec import OracleSpec


class OraclesResult(Outcome):
    oracles: tuple[OracleResult, ...]
    not_checked: tuple[str, ...] = ("anything but what the oracles name, since there is no contract",)


def judge_alone(
    source: ImageInput | Encoded, candidate: ImageInput | Encoded, specs: Sequence[OracleSpec]
) -> tuple[OraclesResult, OracleInput]:
    files = [
        image if isinstance(image, Encoded) else start_loading(image, role)
        for image, role in ((source, "source"), (candidate, "candidate"))
    ]
    before, after = (cache(partial(finish_loading, file)) for file in files)
    if any(map(needs_pixels, specs)):  # here, so that a broken file has its own error and not an oracle's
        before()
        after()
    sha256 = hashlib.sha256(files[1].data).hexdigest() if isinstance(files[1], Encoded) else ""
    given = partial(OracleInput, source=before, candidate=after, candidate_sha256=sha256)
    judged = tuple(run_oracle(spec, given(files=spec.read_files())) for spec in specs)
    findings = tuple(finding for oracle in judged for finding in oracle.findings)
    return OraclesResult(status=verdict(findings), findings=findings, oracles=judged), given()
