"""The folder that `--out` names."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..verifier.inputs.files import StrPath, file_sha256
from ..verifier.outcomes import Code, Outcome, VerificationError

RESULT = "result.json"
RUN_JSON = "run.json"
_COMPANIONS = {RESULT: ("report.html",), RUN_JSON: ("report.html", "junit.xml", "summary.md", "results.parquet")}
# Verdicts and their tables go whatever has happened to them. Any other file goes only if it is as we wrote it.
_VERDICT_SUFFIXES = {".csv", ".html", ".js", ".json", ".md", ".parquet", ".xml"}


class InputNames(NamedTuple):
    """Of the files of one check, as the user gave them."""

    source: str
    candidate: str
    mask: str | None = None
    targets: str | None = None


class OutputFolder:
    """Opening it removes what an earlier command wrote there, and nothing else, so no stale PASS outlives a rerun.

    A file of ours becomes the user's, and stays, once it is one of the `inputs`, or is no verdict and was edited.
    Each `kind` of output has its own list of files, so that a result never clears away an export.
    """

    def __init__(self, path: Path, *, inputs: Iterable[StrPath] = (), kind: str = "result") -> None:
        self.path = path
        self._kind = kind
        self._index = path / f".pixelfence-{kind}.jsonl"  # a line for each file: its name, and its hash if that counts
        self._names: set[str] = set()
        with self._writing():
            path.mkdir(parents=True, exist_ok=True)
            self._clear({Path(os.path.realpath(file)) for file in inputs})

    def _clear(self, inputs: set[Path]) -> None:
        listed, root = _read_index(self._index), self.path.resolve()
        if self._kind == "result":  # copying a folder often loses its hidden index
            for outcome, companions in _COMPANIONS.items():
                listed |= dict.fromkeys((outcome, *companions) if _is_outcome(root / outcome) else ())
        for name, digest in listed.items():
            file = Path(os.path.realpath(root / name))
            needed = name != RESULT and not inputs.isdisjoint([file, *file.parents[: len(Path(name).parts) - 1]])
            if file == root / name and file.is_file() and not needed and digest in {None, digest and file_sha256(file)}:
                file.unlink()
                with suppress(OSError):  # the folders that this has emptied
                    for parent in file.parents[: len(Path(name).parts) - 1]:
                        parent.rmdir()
        self._index.unlink(missing_ok=True)

    def free_name(self, name: str) -> str:
        """`name`, or a variant of it where the user has a file of that name."""
        while name not in self._names and os.path.lexists(self.path / name):
            name = f"pixelfence-{name}"
        return name

    def write(self, name: str, content: bytes | str) -> Path:
        with self.creating(name) as file:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def write_result(self, result: Outcome) -> Path:
        """Call it last, so that a result is never found beside half of its evidence."""
        return self.write(RESULT, result.model_dump_json(indent=2) + "\n")

    @contextmanager
    def creating(self, name: str, *, editable: bool = False) -> Iterator[Path]:
        """The path to write the file `name` at. It may have folders, and must be ours: never a case id or a release.

        An `editable` table is one that users are meant to correct, so it is no verdict.
        """
        file = self.path / name
        with self._writing():
            if name not in self._names and os.path.lexists(file):
                raise VerificationError(
                    Code.OUTPUT_ERROR,
                    f"{file} exists and is not as pixelfence wrote it. Move it, or choose another folder.",
                )
            self._list(name, None)
            file.parent.mkdir(parents=True, exist_ok=True)
            yield file
            if file.is_file() and (editable or self._kind != "result" or file.suffix not in _VERDICT_SUFFIXES):
                self._list(name, file_sha256(file))

    def _list(self, name: str, digest: str | None) -> None:
        self._names.add(name)
        with self._index.open("a") as index:
            index.write(json.dumps([name, digest]) + "\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"{error.strerror or error}. Free some space or fix its permissions, or choose another --out."
            if isinstance(error, FileExistsError | NotADirectoryError):
                cause = "a file is in the way. Name a folder with --out."
            raise VerificationError(Code.OUTPUT_ERROR, f"cannot write to {self.path}: {cause}") from error


def _read_index(index: Path) -> dict[str, str | None]:
    listed = {}
    with suppress(FileNotFoundError):
        for line in index.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                name, digest = json.loads(line)
                if not Path(name).is_absolute():
                    listed[name] = digest
    return listed


def _is_outcome(file: Path) -> bool:
    try:
        return Outcome.model_validate_json(file.read_bytes()).model_fields_set == set(Outcome.model_fields)
    except (OSError, ValueError):
        return False
