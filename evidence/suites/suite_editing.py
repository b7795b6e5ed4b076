"""Write a case's mask into a suite's file, and leave every other character as it is."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from ...verifier.outcomes import Box, Code, VerificationError
from ..store.urls import is_url, local_path
from .suite import MaskEntry
from .suite_file import SuiteFile


def write_mask_boxes(location: str, case_id: str, boxes: Sequence[Box]) -> None:
    """The new file is read back, and replaces the old only if it says the same but for that mask."""
    suite = SuiteFile(location)
    suite.entry(case_id)
    index = [entry.id for entry in suite.suite.cases].index(case_id)
    listed = json.dumps([list(box) for box in boxes])
    by_hand = f"Give case `{case_id}` this line yourself: mask: {{boxes: {listed}}}"
    if is_url(location):
        raise VerificationError(Code.USAGE, f"{suite.document.name} is a URL, and is not written to. {by_hand}")
    cases = list(suite.suite.cases)
    cases[index] = cases[index].model_copy(update={"mask": MaskEntry(boxes=tuple(boxes))})
    expected = suite.suite.model_copy(update={"cases": tuple(cases)}).model_dump()
    file = local_path(location).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as scratch:
            draft = Path(scratch, file.name)
            draft.write_bytes(_with_mask(suite.document.text, index, listed).encode())
            with suppress(VerificationError):
                if SuiteFile(location, data=draft.read_bytes()).suite.model_dump() == expected:
                    shutil.copymode(file, draft)
                    draft.replace(file)
                    return
    except OSError as error:
        raise VerificationError(Code.OUTPUT_ERROR, f"cannot write {location}: {error.strerror}. {by_hand}") from None
    raise VerificationError(
        Code.USAGE, f"{location} shares that case's lines with others, through an anchor. {by_hand}"
    )


def _with_mask(text: str, index: int, boxes: str) -> str:
    def entries(node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        return {key.value: (key, value) for key, value in node.value}

    # The pure-Python loader's marks count characters, as slices do.
    root = entries(yaml.compose(text, Loader=yaml.SafeLoader))
    if "cases" not in root:
        return text
    case = root["cases"][1].value[index]
    own = entries(case)
    key, value = own.get("mask") or own.get("id") or next(iter(own.values()))
    name, mask = (
        ('"mask"', f'{{"boxes": {boxes}}}') if text.lstrip().startswith("{") else ("mask", f"{{boxes: {boxes}}}")
    )
    if "mask" in own and isinstance(value, yaml.ScalarNode):
        return (
            text[: key.start_mark.index] + f"{name}: {mask}" + text[max(value.end_mark.index, key.end_mark.index + 1) :]
        )
    if case.flow_style:
        return text[: value.end_mark.index] + f", {name}: {mask}" + text[value.end_mark.index :]
    newline = "\r\n" if "\r\n" in text else "\n"
    line, found, rest = text[value.end_mark.index :].partition(newline)
    return f"{text[: value.end_mark.index]}{line}{newline}{' ' * key.start_mark.column}{name}: {mask}{found}{rest}"
