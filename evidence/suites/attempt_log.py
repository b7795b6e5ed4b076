"""Read a production attempt log, CSV or JSON Lines. The order of its rows means nothing."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...verifier.inputs.documents import suggest, validate
from ...verifier.inputs.files import decode_text
from ...verifier.inputs.tables import column_name, parse_number, read_table, split_lines
from ...verifier.outcomes import Code, VerificationError
from ..records.cases import Disposition
from ..store.urls import redact
from .attempt_columns import background_columns
from .suite import ArtifactEntry, AttemptEntry

MAX_LOG_BYTES = 256 * 2**20  # about a million rows

_CODE = Code.INVALID_ATTEMPT_LOG
_STATUSES: dict[str, Disposition] = {"delivered": "delivered", "rejected": "rejected", "failed": "failed"}
_LITERAL_BRACE = re.compile(r"\{(?!(?:release|case|boundary|request|attempt)\})")
_NO_NUMBER = {"", "-", "n/a", "na", "nan", "none", "null"}  # as people, R, pandas and SQL write it
_RELEASE = re.compile(r"release_?(id|name|tag|version)")
_CURRENCY = re.compile(r"^[$€£¥]\s*|\s*[$€£¥]$")


def read_attempt_log(
    data: bytes, name: str, boundaries: Sequence[str], release: str | None, unread: set[str] | None = None
) -> dict[str, list[AttemptEntry]]:
    """The attempts of each case. A log with a `release` column gives only those of `release`.

    `unread` receives the columns that mean nothing here. Beside a doubtful one, no default may stand in for a column.
    """
    text = decode_text(data, name, _CODE)
    cells = _json_rows(text, name, boundaries) if text.lstrip().startswith(("{", "[")) else _csv_rows(text, name)
    asked: set[str] = set()
    rows = _of_release([_LoggedRow(name, line, row, asked) for line, row in cells], name, release)
    numbers = [row.attempt() for row in rows]
    offset = int(0 in numbers)  # a log that counts from 0
    cases: dict[str, list[AttemptEntry]] = defaultdict(list)
    parts: dict[tuple[str, str, int | None], int] = {}
    read = [row.entry(number + offset, boundaries) for row, number in zip(rows, numbers, strict=True)]
    background, seen = background_columns([row.cells for row in rows], asked), set[object]()
    for row, entry in zip(rows, read, strict=True):
        case = row.required("case", "case_id")
        ids = case, entry.request, entry.attempt, row.text("boundary")
        # Where nothing else tells two rows apart, a time or a user may be the attempt or the request after all.
        row.refuse_doubtful_defaults(entry, release, () if ids in seen else background)
        seen.add(ids)
        entries = cases[case]
        # With a `boundary` column, an attempt is spread over several rows.
        index = parts.setdefault((case, entry.request, entry.attempt), len(entries))
        if row.text("boundary") and index < len(entries) and (merged := _merged(entries[index], entry)):
            entries[index] = merged
        else:
            entries.append(entry)
    if unread is not None:
        unread |= {column for row in rows for column in row.cells} - asked
    return {case: [_scorable(entry, boundaries) for entry in entries] for case, entries in cases.items()}


@dataclass(frozen=True)
class _LoggedRow:
    name: str
    line: int
    cells: Mapping[str, str]
    asked: set[str]

    def error(self, problem: str) -> VerificationError:
        return VerificationError(_CODE, f"{self.name}, line {self.line}: {problem}")

    def unknown_boundary(self, name: str, boundaries: Sequence[str]) -> VerificationError:
        return self.error(f"`{name}` is not under the suite's `boundaries`. {suggest(name, boundaries)}")

    def text(self, *columns: str) -> str:
        self.asked.update(columns)
        return next((self.cells[column] for column in columns if self.cells.get(column)), "")

    def required(self, *columns: str, without_column: str = "") -> str:
        if text := self.text(*columns) or (without_column if self.cells.keys().isdisjoint(columns) else ""):
            return text
        raise self.error(f"`{columns[0]}` has no value, so the row cannot be joined. Fill it in on every row.")

    def number(self, *columns: str) -> float | None:
        text = self.text(*columns)
        try:
            return None if text.lower() in _NO_NUMBER else parse_number(_CURRENCY.sub("", text))
        except ValueError:
            raise self.error(
                f"`{columns[0]}` is {redact(text)[:40]!r}. Write a plain number, with no unit or thousands separator."
            ) from None

    def attempt(self) -> int:
        if self.required("attempt", "attempt_number", without_column="1").lower() in _NO_NUMBER:
            raise self.error("`attempt` has no number. Number the attempts of each request 1, 2, 3.")
        number = self.number("attempt", "attempt_number")
        if number is not None and not (number.is_integer() and 0 <= number < 10**9):
            raise self.error(f"`attempt` is {number:g}. Number the attempts of each request 1, 2, 3.")
        return 1 if number is None else int(number)

    def entry(self, number: int, boundaries: Sequence[str]) -> AttemptEntry:
        status = self.text("status").lower()
        if status and status not in _STATUSES:
            raise self.error(f"`status` is {redact(status)[:40]!r}. Choose from: {', '.join(_STATUSES)}.")
        latency = self.number("latency", "latency_s", "latency_(s)", "latency_seconds")
        milliseconds = self.number("latency_ms", "latency_(ms)")
        values = {
            "request": self.required("request", "request_id", without_column="r1"),
            "attempt": number,
            "status": _STATUSES.get(status),
            "latency": milliseconds / 1000 if latency is None and milliseconds is not None else latency,
            "cost": self.number("cost", "cost_usd", "cost_(usd)"),
            "transport_retries": self.number("transport_retries") or 0,
            "prompt": self.text("prompt", "instruction") or None,
            "artifacts": dict(self._artifacts(boundaries)) or None,
        }
        return validate(AttemptEntry, values, name=f"{self.name}, line {self.line}", code=_CODE)

    def refuse_doubtful_defaults(self, entry: AttemptEntry, release: str | None, background: Collection[str]) -> None:
        """An unread column may be a needed one under another name, and then its default judges the wrong file."""
        unread = {column: text for column, text in self.cells.items() if text and column not in self.asked}
        unread = {column: text for column, text in unread.items() if text == release or column not in background}
        if not unread:
            return
        # Where an attempt has a row for each boundary, one of those may state it for all.
        no_status = "status" not in self.cells if self.text("boundary") else entry.status is None
        other_release = release in unread.values() or any(map(_RELEASE.fullmatch, unread))
        absent = [
            f"`{name}` ({default})"
            for name, default, is_absent in (
                ("status", "the last attempt would count as delivered", no_status),
                ("artifact", "the suite's own path would be judged", not entry.artifacts and entry.status != "failed"),
                ("request", "each case would have one", self.cells.keys().isdisjoint({"request", "request_id"})),
                ("attempt", "each would be a first", self.cells.keys().isdisjoint({"attempt", "attempt_number"})),
                ("release", "every row would count", not self.text("release") and other_release),
            )
            if is_absent
        ]
        if absent:
            raise self.error(
                f"pixelfence does not read {', '.join(f'`{redact(column)[:40]}`' for column in list(unread)[:20])}, "
                f"and finds no {' and no '.join(absent)}. "
                "Rename a column that holds that; otherwise add what is missing, or remove what is not read."
            )

    def _artifacts(self, boundaries: Sequence[str]) -> Iterator[tuple[str, ArtifactEntry]]:
        named = self.text("boundary")
        if named and named not in boundaries:
            raise self.unknown_boundary(named, boundaries)
        if not named and boundaries[1:] and self.text("artifact", "path"):
            raise self.error("nothing says which boundary `artifact` is from. Add a `boundary` column.")
        for boundary in boundaries:
            column = column_name(boundary)
            paths, hashes = [f"{column}_path", f"artifact_{column}", column], [f"{column}_sha256"]
            if boundary == named or len(boundaries) == 1:
                paths, hashes = [*paths, "artifact", "path"], [*hashes, "sha256"]
            path, sha256 = self.text(*paths), self.text(*hashes)
            if sha256 and not (path and re.fullmatch("[0-9a-fA-F]{64}", sha256)):
                raise self.error(f"the hash of `{boundary}` needs 64 hexadecimal digits and a path beside it.")
            if path:
                yield boundary, ArtifactEntry(path=_LITERAL_BRACE.sub("{{", path), sha256=sha256.lower() or None)


def _csv_rows(text: str, name: str) -> Iterator[tuple[int, dict[str, str]]]:
    key = "case_id" if re.search(r"\bcase[ _-]id\b", text[:4096], re.IGNORECASE) else "case"
    return read_table(text, required=[key], name=name, code=_CODE)


def _json_rows(text: str, name: str, boundaries: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    for line, written in enumerate(split_lines(text), 1):
        if not written.strip():
            continue
        try:
            row = json.loads(written, parse_float=str, parse_int=str)  # so that release 1.10 stays what was written
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise VerificationError(
                _CODE, f"{name}, line {line}: this is not a whole JSON object. Write one attempt on each line."
            )
        artifacts = row.pop("artifacts", None) or {}
        if not isinstance(artifacts, dict):
            raise _LoggedRow(name, line, {}, set()).error(
                f'`artifacts` must name each boundary, as in {{"{boundaries[-1]}": "edit.png"}}.'
            )
        for boundary, artifact in artifacts.items():
            if boundary not in boundaries:
                raise _LoggedRow(name, line, {}, set()).unknown_boundary(boundary, boundaries)
            stated = artifact if isinstance(artifact, dict) else {"path": artifact}
            row |= {f"{boundary}_{key}": value for key, value in stated.items()}
        yield line, {column_name(key): "" if value is None else str(value).strip() for key, value in row.items()}


def _of_release(rows: list[_LoggedRow], name: str, release: str | None) -> list[_LoggedRow]:
    if not rows:
        raise VerificationError(_CODE, f"{name} holds no attempts. Check that it is the right file.")
    releases = list(dict.fromkeys(row.text("release") for row in rows))
    if releases == [""]:
        return rows
    if "" in releases:
        raise next(row for row in rows if not row.text("release")).error("`release` has no value. Fill it in.")
    if release is None and releases[1:]:
        raise VerificationError(_CODE, f"{name} holds several releases. Add --release. {suggest('', releases)}")
    if release is not None and release not in releases:
        raise VerificationError(_CODE, f"{name} has no attempt of release `{release}`. {suggest(release, releases)}")
    return [row for row in rows if release in (None, row.text("release"))]


def _merged(known: AttemptEntry, more: AttemptEntry) -> AttemptEntry | None:
    """None where the two contradict each other, which the joining of attempts then reports."""
    ours, theirs = known.artifacts or {}, more.artifacts or {}
    update: dict[str, object] = {"artifacts": ours | theirs or None}
    if any(ours[boundary] != theirs[boundary] for boundary in ours.keys() & theirs.keys()):
        return None
    for key in ("status", "latency", "cost", "prompt"):
        values = {getattr(known, key), getattr(more, key)} - {None}
        if len(values) > 1:
            return None
        update[key] = next(iter(values), None)
    return known.model_copy(update=update | {"transport_retries": max(known.transport_retries, more.transport_retries)})


def _scorable(entry: AttemptEntry, boundaries: Sequence[str]) -> AttemptEntry:
    """An attempt that "failed" with every artifact in place failed a check, and must count among the violations."""
    complete = entry.status == "failed" and len(entry.artifacts or {}) == len(boundaries)
    return entry.model_copy(update={"status": "rejected"}) if complete else entry
