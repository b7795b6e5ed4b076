"""JSON as the target formats need it: bounded, and with errors that say where."""

from __future__ import annotations

import json
import re
from typing import Any

from ...outcomes import Code
from .protocol import TargetFile

_MAX_VALUES = 5_000_000  # Python holds each in 30 to 100 bytes; COCO's val2017 has 2.5 million

Entry = dict[str, Any]


def looks_like_json(text: str) -> bool:
    """Broken or not, as by a comment or a Markdown fence. A sheet's title in square brackets is none."""
    return re.match(r"""(\s*(//|/\*|```).*\n)*\s*(\{|\[\s*([-{[\]"'\d]|$))""", text[:1000]) is not None


def parse_json(text: str, reading: TargetFile) -> Any:
    if sum(text.count(mark) for mark in ",[{") > _MAX_VALUES:
        raise reading.error(
            None, f"holds over {_MAX_VALUES:,} values. Export the source's images alone.", Code.LIMIT_EXCEEDED
        )

    def without_repeats(pairs: list[tuple[str, Any]]) -> Entry:
        if len(entry := dict(pairs)) < len(pairs):
            raise reading.error(None, "gives one key twice in an object, so one value would be lost. Keep one.")
        return entry

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise reading.error(f"line {error.lineno}", f"not valid JSON ({error.msg}). Export it again.") from None
    except (RecursionError, ValueError):
        raise reading.error(None, "is nested too deeply, or holds a huge number. Check the file.") from None
