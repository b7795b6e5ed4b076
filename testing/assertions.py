"""Two assertions that return only on PASS, and leave evidence otherwise."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from ..evidence.records.evidence_level import EvidenceLevel
from ..reports.output_folder import InputNames, OutputFolder
from ..verifier.coverage.contract import CoverageContract
from ..verifier.coverage.results import CoverageResult
from ..verifier.edit.check import compare_inputs
from ..verifier.edit.contract import Contract
from ..verifier.edit.oracle_calls import OracleChoice
from ..verifier.edit.results import EditResult
from ..verifier.imaging.masks import MaskConvention, MaskFit
from ..verifier.inputs.files import StrPath
from ..verifier.media import ImageInput
from ..verifier.media.clips import is_clip
from ..verifier.outcomes import Box, Code, Hint, Outcome, Status, VerificationError
from ..verifier.video_edit.inputs import VideoInputs
from ..verifier.video_edit.results import VideoEditResult

if TYPE_CHECKING:
    from ..verifier.coverage.targets.loading import TargetFormat, TargetsInput

_LONGEST_NAME = 80  # of a test, in a folder's name: file systems allow 255 bytes


def assert_contained(
    source: ImageInput,
    candidate: ImageInput,
    mask: ImageInput | None,
    contract: Contract | StrPath,
    *,
    boxes: Sequence[Box] = (),
    keep: Sequence[Box | ImageInput] = (),
    oracles: Iterable[OracleChoice] = (),
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    out: StrPath | None = None,
    evidence: EvidenceLevel | None = None,
) -> EditResult | VideoEditResult:
    """Assert that the edit changed the masked area and nothing else, as `check_edit` or `check_video_edit` judges it.

    Args:
        contract: A contract, its file, or a shipped one's name.
        out: Where a failure leaves a new folder with what `pixelfence check --out` writes. By default, the temporary
            folder.
        evidence: Which pixels that may show: `full`, `crops` or `none`. The other arguments are those of `check_edit`.

    Returns:
        The result, which is a PASS.

    Raises:
        AssertionError: The result is FAIL or REVIEW.
        VerificationError: It cannot be evaluated, so a test that expects a failure never passes on it.

    Example:
        >>> assert_contained("source.png", edit("source.png"), "mask.png", "exact", oracles=["blend"])
    """
    __tracebackhide__ = True
    _require_level(evidence)
    names = _names(source, candidate, mask=mask)
    with _explained_errors():
        limits = Contract.from_file(contract) if isinstance(contract, str | os.PathLike) else contract
        limits = limits.keeping(keep) if keep else limits
        if is_clip(source):
            clips = VideoInputs(source, candidate, mask, boxes, mask_convention, mask_fit, names=names[:3])
            return _assert_clips_contained(clips, limits, oracles, out, evidence)
        comparison, converted = compare_inputs(
            source,
            candidate,
            mask,
            limits,
            boxes=boxes,
            mask_convention=mask_convention,
            mask_fit=mask_fit,
            oracles=oracles,
        )
    result = comparison.result
    if result.status is Status.PASS:
        return result
    from ..reports.exports.check_files import export_check

    kept = _keep(out, lambda folder: export_check(comparison, converted, folder, names, evidence or "full")[-1])
    raise _failure(result, candidate, [*_where(result), *_hint_lines(result.hints), kept])


def _assert_clips_contained(
    clips: VideoInputs,
    limits: Contract,
    oracles: Iterable[OracleChoice],
    out: StrPath | None,
    level: EvidenceLevel | None,
) -> VideoEditResult:
    __tracebackhide__ = True
    from ..reports.html.video_edit_report import write_video_edit_report
    from ..verifier.video_edit.check import measure_video_edit

    result = measure_video_edit(clips, limits, oracles=oracles)
    if result.status is Status.PASS:
        return result

    def write(folder: OutputFolder) -> Path:
        report = write_video_edit_report(result, clips, folder, level=level)
        folder.write_result(result)
        return report

    raise _failure(result, clips.candidate, [_keep(out, write)])


def assert_covered(
    source: ImageInput,
    candidate: ImageInput,
    targets: TargetsInput | None = None,
    contract: CoverageContract | StrPath | None = None,
    *,
    targets_format: TargetFormat | None = None,
    out: StrPath | None = None,
    evidence: EvidenceLevel | None = None,
) -> CoverageResult:
    """Assert that processing reached every frame and every target, as `check_coverage` judges it.

    It takes the arguments of `check_coverage`, and `out` and `evidence` as `assert_contained` does, which it also
    returns and raises like. The evidence of an anonymization shows no pixels unless `evidence` says so.

    Example:
        >>> assert_covered("source.mp4", "blurred.mp4", "faces.csv")
    """
    __tracebackhide__ = True
    from ..verifier.coverage.check import measure_coverage

    _require_level(evidence)
    with _explained_errors():
        limits = CoverageContract.from_file(contract) if isinstance(contract, str | os.PathLike) else contract
        coverage = measure_coverage(source, candidate, targets, limits, targets_format=targets_format)
    result = coverage.result
    if result.status is Status.PASS:
        return result
    from ..reports.exports.coverage_files import export_coverage

    names = _names(source, candidate, targets=targets)
    kept = _keep(out, lambda folder: export_coverage(coverage, (source, candidate), folder, names, evidence)[-1])
    raise _failure(result, candidate, [kept])


def _where(result: EditResult) -> list[str]:
    """The place that failed. Under drift, the largest patch of changed pixels is only codec noise."""
    if result.changes:
        return [f"change {number}: {list(change.bbox)}" for number, change in enumerate(result.changes[:5], 1)]
    if result.local_changes:
        return [f"where: {list(result.local_changes[0].bbox)}"]
    counted = any(finding.code is Code.PROTECTED_CHANGED for finding in result.findings)
    return [f"where: {part.area} px at {list(part.bbox)}" for part in result.components[:counted]]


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


def _keep(out: StrPath | None, write: Callable[[OutputFolder], Path]) -> str:
    """A folder for each failure, so that tests in parallel never share one. A full disk must not hide the findings."""
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0].partition("::")[2]
    name = re.sub(r"[^\w.]+", "-", f"pixelfence-{test[:_LONGEST_NAME]}-", flags=re.ASCII)
    try:
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
        report = write(OutputFolder(Path(tempfile.mkdtemp(prefix=name, dir=out)).absolute()))
    except (OSError, VerificationError) as error:
        return f"evidence: none could be written ({error})"
    return f"evidence: {report}"


def _require_level(level: object) -> None:
    """A misspelt level must not show more than was meant, nor wait for the first failure to be noticed."""
    if level is not None and level not in get_args(EvidenceLevel):
        raise VerificationError(Code.USAGE, f"evidence={level!r} is no level. Choose from: full, crops, none.")


def _hint_lines(hints: Sequence[Hint]) -> list[str]:
    return [f"hint: {hint.cause}: {hint.message} {hint.next_step}" for hint in hints]


def _names(source: object, candidate: object, **others: object) -> InputNames:
    given = {"source": source, "candidate": candidate} | others
    return InputNames(**{role: _name(one, role) for role, one in given.items() if one is not None})


def _name(given: object, role: str) -> str:
    return os.fsdecode(given) if isinstance(given, str | os.PathLike) else f"<{role} in memory>"
