"""The words every result is made of: statuses, gates, codes, findings and hints."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

SCHEMA_VERSION = 1

Box = tuple[int, int, int, int]
"""Left, top, right, bottom; the last two exclusive."""

Gate = Literal["block", "review", "report"]


class Record(BaseModel):
    """Base of everything pixelfence writes. Unknown fields are ignored, so that records can gain fields."""

    # Deferred: a command pays only for the models it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Settings(BaseModel):
    """Base of everything users write. An unknown key is an error, since a misspelt limit would be no limit."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Status(StrEnum):
    """Members are in order of rising severity."""

    PASS = "PASS"
    REVIEW = "REVIEW"
    FAIL = "FAIL"
    ERROR = "ERROR"

    @property
    def severity(self) -> int:
        return list(Status).index(self)

    @property
    def exit_code(self) -> int:
        return {Status.PASS: 0, Status.FAIL: 1, Status.ERROR: 2, Status.REVIEW: 3}[self]


STATUS_UNDER: dict[Gate, Status] = {"block": Status.FAIL, "review": Status.REVIEW, "report": Status.PASS}


class Code(StrEnum):
    """Why a result is not a plain PASS. Members from SIZE_MISMATCH on mean that something could not be evaluated."""

    PROTECTED_CHANGED = "PROTECTED_CHANGED"
    REQUESTED_UNCHANGED = "REQUESTED_UNCHANGED"
    BLANK_FILL = "BLANK_FILL"
    KEPT_CHANGED = "KEPT_CHANGED"
    NOTHING_TO_KEEP = "NOTHING_TO_KEEP"
    LOCAL_CHANGE = "LOCAL_CHANGE"
    HALO_CHANGED = "HALO_CHANGED"
    STRICT_REGION_CHANGED = "STRICT_REGION_CHANGED"
    COLOR_CHANGED = "COLOR_CHANGED"
    DETAIL_LOST = "DETAIL_LOST"
    COMPRESSION_DAMAGE = "COMPRESSION_DAMAGE"
    RECOMPOSED = "RECOMPOSED"
    FRAME_CHANGED = "FRAME_CHANGED"
    UNEXPLAINED_CHANGES = "UNEXPLAINED_CHANGES"
    NO_PROCESSING_DETECTED = "NO_PROCESSING_DETECTED"
    UNPROCESSED_FRAMES = "UNPROCESSED_FRAMES"
    NOTHING_HIDDEN = "NOTHING_HIDDEN"
    UNCOVERED_TARGETS = "UNCOVERED_TARGETS"
    TARGET_STILL_VISIBLE = "TARGET_STILL_VISIBLE"
    TARGET_MAY_SHOW = "TARGET_MAY_SHOW"
    TARGET_GAP = "TARGET_GAP"
    HIDDEN_ORIGINAL = "HIDDEN_ORIGINAL"
    UNEXPLAINED_DATA = "UNEXPLAINED_DATA"
    TEXT_RECOVERABLE = "TEXT_RECOVERABLE"
    TRACK_LOST = "TRACK_LOST"
    DOUBTFUL_TARGET = "DOUBTFUL_TARGET"
    NOTHING_MATCHED = "NOTHING_MATCHED"
    FRAMES_LOST = "FRAMES_LOST"
    LOCATION_KEPT = "LOCATION_KEPT"
    SOUND_KEPT = "SOUND_KEPT"
    SOUND_LOST = "SOUND_LOST"
    SOUND_CHANGED = "SOUND_CHANGED"
    SOUND_OUT_OF_STEP = "SOUND_OUT_OF_STEP"
    FRAMES_OUT_OF_ORDER = "FRAMES_OUT_OF_ORDER"
    TONE_JUMP = "TONE_JUMP"
    FLICKER = "FLICKER"
    FRAME_RATE_CHANGED = "FRAME_RATE_CHANGED"
    ORACLE_FAILED = "ORACLE_FAILED"
    ORACLE_UNSURE = "ORACLE_UNSURE"
    NOT_DONE = "NOT_DONE"
    COLLATERAL_CHANGE = "COLLATERAL_CHANGE"
    JUDGE_UNSURE = "JUDGE_UNSURE"
    REVIEW_REJECTED = "REVIEW_REJECTED"
    WAIVER_ENDED = "WAIVER_ENDED"
    NOT_DELIVERED = "NOT_DELIVERED"
    ATTEMPT_GAP = "ATTEMPT_GAP"
    DUPLICATE_ATTEMPT = "DUPLICATE_ATTEMPT"
    MULTIPLE_DELIVERIES = "MULTIPLE_DELIVERIES"
    IGNORED_COLUMNS = "IGNORED_COLUMNS"
    TOO_MANY_ATTEMPTS = "TOO_MANY_ATTEMPTS"
    FIRST_ATTEMPT_RATE = "FIRST_ATTEMPT_RATE"
    REGRESSION = "REGRESSION"
    PIXELS_REMAIN = "PIXELS_REMAIN"

    SIZE_MISMATCH = "SIZE_MISMATCH"
    MASK_MISMATCH = "MASK_MISMATCH"
    MASK_ONE_SIDED = "MASK_ONE_SIDED"
    MASK_AMBIGUOUS = "MASK_AMBIGUOUS"
    COLOR_MISMATCH = "COLOR_MISMATCH"
    FRAME_COUNT_MISMATCH = "FRAME_COUNT_MISMATCH"
    FRAMES_MISALIGNED = "FRAMES_MISALIGNED"
    MULTIPLE_FRAMES = "MULTIPLE_FRAMES"
    INVALID_TARGETS = "INVALID_TARGETS"
    INVALID_CONTRACT = "INVALID_CONTRACT"
    INVALID_SUITE = "INVALID_SUITE"
    INVALID_ATTEMPT_LOG = "INVALID_ATTEMPT_LOG"
    MISSING_ARTIFACT = "MISSING_ARTIFACT"
    ARTIFACT_CHANGED = "ARTIFACT_CHANGED"
    UNREADABLE_MEDIA = "UNREADABLE_MEDIA"
    FIXTURE_CHANGED = "FIXTURE_CHANGED"
    LIMIT_EXCEEDED = "LIMIT_EXCEEDED"
    MISSING_EXTRA = "MISSING_EXTRA"
    MISSING_MODEL = "MISSING_MODEL"
    DETECTOR_ERROR = "DETECTOR_ERROR"
    ORACLE_ERROR = "ORACLE_ERROR"
    JUDGE_ERROR = "JUDGE_ERROR"
    EDITOR_ERROR = "EDITOR_ERROR"
    NO_CASES = "NO_CASES"
    NOT_COMPARABLE = "NOT_COMPARABLE"
    UNKNOWN_RUN = "UNKNOWN_RUN"
    MISSING_BUCKET = "MISSING_BUCKET"
    ACCESS_DENIED = "ACCESS_DENIED"
    ENDPOINT_UNREACHABLE = "ENDPOINT_UNREACHABLE"
    STORE_ERROR = "STORE_ERROR"
    CORRUPT_BLOB = "CORRUPT_BLOB"
    OUTPUT_ERROR = "OUTPUT_ERROR"
    PREFECT_ERROR = "PREFECT_ERROR"
    INTERRUPTED = "INTERRUPTED"
    USAGE = "USAGE"
    INTERNAL_ERROR = "INTERNAL_ERROR"

    @property
    def is_error(self) -> bool:
        return self in _ERROR_CODES


_ERROR_CODES = frozenset(list(Code)[list(Code).index(Code.SIZE_MISMATCH) :])


class Finding(Record):
    code: Code
    message: str
    gate: Gate = "block"

    @property
    def status(self) -> Status:
        """What this finding does to a verdict. No gate softens an error."""
        if self.code.is_error:
            return Status.ERROR
        return STATUS_UNDER[self.gate]


class Hint(Record):
    """A likely cause. Hints explain a result and never move its verdict."""

    cause: str
    message: str
    next_step: str
    evidence: dict[str, JsonValue] = {}


class Transform(Record):
    """Something done to the inputs before they were compared, because the contract or the mask asked for it."""

    kind: str
    message: str
    parameters: dict[str, JsonValue] = {}


class Outcome(Record):
    """The head of every JSON document."""

    schema_version: int = SCHEMA_VERSION
    status: Status
    findings: tuple[Finding, ...] = ()


class ErrorResult(Outcome):
    hints: tuple[Hint, ...] = ()


class VerificationError(Exception):
    """Something could not be evaluated. The message names the thing, the cause and the way out."""

    def __init__(self, code: Code, message: str, hints: tuple[Hint, ...] = ()) -> None:
        message = message.encode(errors="backslashreplace").decode()  # file names that are not UTF-8 break JSON
        super().__init__(code, message, hints)
        self.code = code
        self.message = message
        self.hints = hints

    def __str__(self) -> str:
        return self.message

    @property
    def finding(self) -> Finding:
        return Finding(code=self.code, message=self.message)

    @property
    def result(self) -> ErrorResult:
        return ErrorResult(status=Status.ERROR, findings=(self.finding,), hints=self.hints)


def missing_extra(extra: str, needed_for: str) -> VerificationError:
    return VerificationError(
        Code.MISSING_EXTRA,
        f'{needed_for} needs the `{extra}` extra. In your pixelfence checkout, run: pip install ".[{extra}]"',
    )


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=lambda status: status.severity, default=Status.PASS)


def verdict(findings: Iterable[Finding]) -> Status:
    return worst(finding.status for finding in findings)
