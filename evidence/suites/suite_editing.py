"""Write a case's mask and strict regions into a suite's file, and leave every other character as it is."""

from __future__ import annotations

import difflib
import json
import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ...verifier.edit.sections import StrictRegion
from ...verifier.outcomes import Box, Code, VerificationError
from ..store.urls import is_url, local_path
from .suite import AUTO, CaseDefaults, MaskEntry
from .suite_file import SuiteFile

_OPENINGS = (
    yaml.BlockMappingStartToken,
    yaml.BlockSequenceStartToken,
    yaml.FlowMappingStartToken,
    yaml.FlowSequenceStartToken,
)


@dataclass(frozen=True)
class SuiteEdit:
    suite: SuiteFile
    edited: SuiteFile
    by_hand: str  # what to do if it cannot be written

    def diff(self) -> list[str]:
        before, after = (side.document.text.splitlines() for side in (self.suite, self.edited))
        return list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]

    def write(self) -> None:
        file = local_path(self.suite.location).resolve()
        try:
            with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as scratch:
                draft = Path(scratch, file.name)
                draft.write_bytes(self.edited.document.text.encode())
                shutil.copymode(file, draft)
                draft.replace(file)
        except OSError as error:
            problem = f"cannot write {self.suite.location}: {error.strerror}. {self.by_hand}"
            raise VerificationError(Code.OUTPUT_ERROR, problem) from None


def case_lines(suite: SuiteFile | None, case_id: str, boxes: Sequence[Box], regions: Sequence[StrictRegion]) -> str:
    """The case's keys with these added, for a person to paste. Without the suite, what it already has is not known."""
    values = _plain(_values(suite, case_id, boxes, regions))
    return "".join(f"{key}: {_flow(value)}\n" for key, value in values.items())


def edit_case(suite: SuiteFile, case_id: str, boxes: Sequence[Box], regions: Sequence[StrictRegion] = ()) -> SuiteEdit:
    """The new text is read back, and is refused unless it says the same but for those keys."""
    values = _values(suite, case_id, boxes, regions)
    by_hand = f"Give case `{case_id}` these lines yourself:\n{case_lines(suite, case_id, boxes, regions).rstrip()}"
    if is_url(suite.location):
        raise VerificationError(Code.USAGE, f"{suite.document.name} is a URL, and is not written to. {by_hand}")
    cases, text = list(suite.suite.cases), suite.document.text
    index = [entry.id for entry in cases].index(case_id)
    cases[index] = cases[index].model_copy(update=values)
    with suppress(VerificationError, yaml.YAMLError):
        for key, value in _plain(values).items():
            text = _with_key(text, index, key, value)
        edited = SuiteFile(suite.location, suite.release, data=text.encode())
        if edited.suite.model_dump() == suite.suite.model_copy(update={"cases": tuple(cases)}).model_dump():
            return SuiteEdit(suite, edited, by_hand)
    raise VerificationError(
        Code.USAGE, f"{suite.location} shares that case's lines with others, through an anchor. {by_hand}"
    )


def _values(
    suite: SuiteFile | None, case_id: str, boxes: Sequence[Box], regions: Sequence[StrictRegion]
) -> dict[str, Any]:
    """A mask is widened as it was written, with its placeholders. The suite's own strict regions are inherited."""
    values: dict[str, Any] = {}
    mask = suite.entry(case_id).mask if suite else None
    if boxes and mask and mask.path != AUTO:
        values["mask"] = mask.model_copy(update={"boxes": (*mask.boxes, *boxes)})
    elif boxes:
        values["mask"] = MaskEntry(boxes=tuple(boxes))
    if regions:
        own = suite.as_written(case_id).strict_regions if suite else ()
        values["strict_regions"] = (*own, *regions)
    return values


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    return CaseDefaults.model_construct(**values).model_dump(mode="json", exclude_unset=True)


def _flow(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=math.inf, allow_unicode=True).strip()


def _with_key(text: str, index: int, name: str, value: object) -> str:
    def entries(node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        return {key.value: (key, value) for key, value in node.value}

    # The pure-Python loader's marks count characters, as slices do.
    root = entries(yaml.compose(text, Loader=yaml.SafeLoader))
    if "cases" not in root:
        return text
    case = root["cases"][1].value[index]
    own = entries(case)
    key, old = own.get(name) or own.get("id") or next(iter(own.values()))
    written = f'"{name}": {json.dumps(value)}' if text.lstrip().startswith("{") else f"{name}: {_flow(value)}"
    newline, indent = "\r\n" if "\r\n" in text else "\n", " " * key.start_mark.column
    start, end = key.start_mark.index, _end_of(text, key)
    if name in own:
        comments = "".join(f"{comment}{newline}{indent}" for comment in _comments(text[start:end]))
        return text[:start] + comments + written + text[end:]
    if case.flow_style:
        return f"{text[:end]}, {written}{text[end:]}"
    line, found, rest = text[old.end_mark.index :].partition(newline)
    return f"{text[: old.end_mark.index]}{line}{newline}{indent}{written}{found}{rest}"


def _end_of(text: str, key: yaml.Node) -> int:
    """Of a key's value. Tokens tell, since a node's marks are its anchor's, or reach over the comments after it."""
    end, depth = key.end_mark.index, 0
    for token in yaml.scan(text, Loader=yaml.SafeLoader):
        if token.start_mark.index < key.end_mark.index:
            continue
        closes = isinstance(token, yaml.BlockEndToken | yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken)
        if depth == 0 and (closes or isinstance(token, yaml.KeyToken | yaml.FlowEntryToken)):
            break
        depth += isinstance(token, _OPENINGS) - closes
        end = end if isinstance(token, yaml.BlockEndToken) else token.end_mark.index
    return end


def _comments(entry: str) -> Iterator[str]:
    """Those among the lines of a key and its value, which are about to be replaced."""
    at = 0
    for token in yaml.scan(entry, Loader=yaml.SafeLoader):
        yield from (line.strip() for line in entry[at : token.start_mark.index].splitlines() if "#" in line)
        at = max(at, token.end_mark.index)
