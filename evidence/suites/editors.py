"""Tell a folder of several editors' outputs from one of a pipeline's boundaries."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ...verifier.inputs.files import decode_text, read_file
from ...verifier.inputs.tables import as_cell
from ...verifier.outcomes import Code
from .layouts import STAGE_WORDS, FoundCase, Layout, written_from

_EDITOR_WORDS = ("model", "editor", "output", "result", "candidate", "edit")  # before a name or a letter
_STEP = re.compile(
    r"\d+(?:\W|_|$)|(?:step|stage|pass)[\W_]?\d+\b|resiz|crop|compress|encod|upscal|watermark|merg|past|sav|jpe?g|webp|png"
    r"|pre|mid|after|out$|small|full|web|served|stored|download",
    re.IGNORECASE,
)
_RETRY = re.compile(r"(?:attempt|try|retry|take|run|seed|[ar])?[\W_]?\d*|first|second|third|last|final", re.IGNORECASE)
_INSTRUCTION_FILES = ("instruction.txt", "prompt.txt")
_MAX_BYTES = 2**16


def by_editor(layout: Layout, *, editors: bool | None = None) -> Layout | None:
    """A case for each editor's output, or None for a pipeline. `editors` overrules the guess from the names."""
    folders = {name for case in layout.cases for name in case.attempts}
    if editors is False or any(case.is_coverage for case in layout.cases):
        return None
    if len(layout.boundaries) == 1 and len(folders) > 1 and (editors or not any(map(_RETRY.fullmatch, folders))):
        outputs = ((c, name, "", *files.values()) for c in layout.cases for name, files in c.attempts.items())
    elif editors or _are_alternatives(layout.boundaries):
        outputs = (
            (case, name, attempt, path)
            for case in layout.cases
            for attempt, files in case.attempts.items()
            for name, path in files.items()
        )
    else:
        return None
    cases: dict[str, FoundCase] = {}
    for case, editor, attempt, path in outputs:
        own = FoundCase(f"{case.id}/{editor}", case.fixture, editor=editor, instruction=_instruction(case))
        cases.setdefault(own.id, own).attempts[attempt]["output"] = path
    return replace(layout, cases=list(cases.values()), boundaries=["output"])


def edit_table(layout: Layout, base: Path) -> str:
    """As `pixelfence rank` reads it. A path starts with a dot, so that no spreadsheet takes it for a formula."""

    def relative(path: Path | None) -> str:
        written = written_from(base, path) if path else ""
        return f"./{written}" if as_cell(written) != written else written

    def rows() -> Iterator[list[object]]:
        yield ["source", "candidate", "editor", "instruction", "mask", "attempt"]
        for case in layout.cases:
            for number, files in enumerate(case.attempts.values(), 1):
                paths = relative(case.fixture["source"]), relative(files["output"])
                mask = relative(case.fixture.get("mask"))
                yield [*paths, as_cell(case.editor), as_cell(case.instruction), mask, number]

    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows())
    return text.getvalue()


def _are_alternatives(names: Collection[str]) -> bool:
    """Stages have stages' names. Editors have their own, or share one word, as model-a and model-b do."""
    lowered = [name.lower() for name in names]
    shared = any(all(re.match(rf"{word}s?[\W_]?\w", name) for name in lowered) for word in _EDITOR_WORDS)
    own = [name for name in lowered if not (name.startswith(STAGE_WORDS) or _STEP.match(name))]
    staged = any(word in name[3:] for name in lowered for word in ("raw", "final", "export", "thumb", "composite"))
    return len(names) > 1 and not staged and (shared or len(own) == len(names))


def _instruction(case: FoundCase) -> str | None:
    """From a text file in the case's own folder."""
    folder = case.fixture["source"].parent
    alone = all(folder in path.parents for path in case.files) and folder.name == Path(case.id).name
    for path in (folder / name for name in _INSTRUCTION_FILES if alone):
        if path.is_file():
            return decode_text(read_file(path, limit=_MAX_BYTES), str(path), Code.INVALID_SUITE).strip() or None
    return None
