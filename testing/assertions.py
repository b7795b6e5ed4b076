"""Two assertions that return only on PASS, and leave evidence otherwise."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from ..evidence.records.evidence_level import EvidenceLevel
from ..reports.output_folder import OutputFolder
from ..verifier.coverage.contract import CoverageContract
from ..verifier.coverage.results import CoverageResult
from ..verifier.edit.check import compare_inputs
from ..verifier.edit.contract import Contract
from ..verifier.edit.results import EditResult
from ..verifier.imaging.masks import MaskConvention, MaskFit
from ..verifier.inputs.files import StrPath
from ..verifier.media import ImageInput
from ..verifier.outcomes import Code, Hint, Outcome, Status, VerificationError

if TYPE_CHECKING:
    from ..verifier.coverage.targets.loading import TargetFormat, TargetsInput

_LONGEST_NAME = 80  # of a test, in a folder's name: file systems allow 255 bytes


def assert_contained(
    source: ImageInput,
    candidate: ImageInput,
    mask: ImageInput,
    contract: Contract | StrPath,
    *,
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    out: StrPath | None = None,
    evidence: EvidenceLevel | None = None,
) -> EditResult:
    """Assert that the edit changed the masked area and nothing else, as `check_edit` judges it.

    `contract` may also be a file, or `exact`, `feathered` or `drift`. FAIL and REVIEW raise `AssertionError`, and
    leave what `pixelfence check --out` does in a new folder under `out` (by default the temporary folder).
    What cannot be evaluated raises `VerificationError`, so that a test which expects a failure never passes on it.
    """
    __tracebackhide__ = True
    _require_level(evidence)
    with _explained_errors():
        limits = Contract.from_file(contract) if isinstance(contract, str | os.PathLike) else contract
        comparison, converted = compare_inputs(
            source, candidate, mask, limits, mask_convention=mask_convention, mask_fit=mask_fit
        )
    result = comparison.result
    if result.status is Status.PASS:
        return result

    def write(folder: OutputFolder) -> Path:
        from ..reports.exports.check_files import write_check_evidence
        from ..reports.html import write_check_report

        write_check_evidence(folder, comparison, converted, evidence or "full")
        return write_check_report(
            comparison,
            folder,
            level=evidence,
            source=_name(source, "source"),
            candidate=_name(candidate, "candidate"),
            mask=_name(mask, "mask"),
        )

    where = [f"where: {part.area} px at {list(part.bbox)}" for part in result.components[:1]]
    raise _failure(result, candidate, [*where, *_hint_lines(result.hints), _keep(result, out, write)])


def assert_covered(
    reference: ImageInput,
    candidate: ImageInput,
    targets: TargetsInput | None = None,
    contract: CoverageContract | StrPath | None = None,
    *,
    targets_format: TargetFormat | None = None,
    out: StrPath | None = None,
    evidence: EvidenceLevel | None = None,
) -> CoverageResult:
    """Assert that processing reached every frame and every target, as `check_coverage` judges it.

    It fails as `assert_contained` does. The evidence of an anonymization shows no pixels unless `evidence` says so.
    """
    __tracebackhide__ = True
    from ..verifier.coverage.check import measure_coverage

    _require_level(evidence)
    with _explained_errors():
        limits = CoverageContract.from_file(contract) if isinstance(contract, str | os.PathLike) else contract
        coverage = measure_coverage(reference, candidate, targets, limits, targets_format=targets_format)
    result = coverage.result
    if result.status is Status.PASS:
        return result

    def write(folder: OutputFolder) -> Path:
        from ..reports.exports.coverage_files import write_coverage_evidence
        from ..reports.html import write_cover_report

        write_coverage_evidence(folder, coverage, reference, candidate, level=evidence)
        return write_cover_report(
            coverage,
            folder,
            level=evidence,
            reference=_name(reference, "reference"),
            candidate=_name(candidate, "candidate"),
            targets=None if targets is None else _name(targets, "targets"),
            media=(reference, candidate),
        )

    raise _failure(result, candidate, [_keep(result, out, write)])


def _failure(result: Outcome, candidate: ImageInput, details: Sequence[str]) -> Exception:
    findings = sorted(result.findings, key=lambda finding: -finding.status.severity)
    lines = [
        f"{finding.code}: {finding.message}" + ("" if finding.gate == "block" else f" (gate: {finding.gate})")
        for finding in findings
    ]
    # pytest's closing summary shows the first line alone.
    message = "\n".join([f"{result.status} {lines[0]}", *lines[1:], f"file: {_name(candidate, 'candidate')}", *details])
    return VerificationError(findings[0].code, message) if result.status is Status.ERROR else AssertionError(message)


@contextmanager
def _explained_errors() -> Iterator[None]:
    try:
        yield
    except VerificationError as error:
        error.add_note("\n".join([f"{Status.ERROR} {error.code}: nothing was judged", *_hint_lines(error.hints)]))
        raise


def _keep(result: Outcome, out: StrPath | None, write: Callable[[OutputFolder], Path]) -> str:
    """A folder for each failure, so that tests in parallel never share one. A full disk must not hide the findings."""
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0].partition("::")[2]
    name = re.sub(r"[^\w.]+", "-", f"pixelfence-{test[:_LONGEST_NAME]}-", flags=re.ASCII)
    try:
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
        folder = OutputFolder(Path(tempfile.mkdtemp(prefix=name, dir=out)).absolute())
        report = write(folder)
        folder.write_result(result)
    except (OSError, VerificationError) as error:
        return f"evidence: none could be written ({error})"
    return f"evidence: {report}"


def _require_level(level: object) -> None:
    """A misspelt level must not show more than was meant, nor wait for the first failure to be noticed."""
    if level is not None and level not in get_args(EvidenceLevel):
        raise VerificationError(Code.USAGE, f"evidence={level!r} is no level. Choose from: full, crops, none.")


def _hint_lines(hints: Sequence[Hint]) -> list[str]:
    return [f"hint: {hint.cause}: {hint.message} {hint.next_step}" for hint in hints]


def _name(given: object, role: str) -> str:
    return os.fsdecode(given) if isinstance(given, str | os.PathLike) else f"<{role} in memory>"
