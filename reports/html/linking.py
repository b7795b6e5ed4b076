"""Join a module and all that it imports into one script, since a page that is a single file can load no other.

The modules keep to what this reads, and the linter holds them to it: named imports, exported declarations, no circle.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


@cache
def linked(entry: Path) -> str:
    """Each module keeps a scope of its own, and runs after those that it imports."""
    names: dict[Path, str] = {}
    pieces: list[str] = []

    def name_of(file: Path) -> str:
        if file not in names:
            source = file.read_text("utf-8")
            body = _IMPORT.sub(
                lambda found: f"const {found[1]} = {name_of((file.parent / found[2]).resolve())};", source
            )
            names[file], exported = f"module{len(names)}", ", ".join(_EXPORT.findall(source))
            pieces.append(f"const {names[file]} = (() => {{\n{_EXPORT.sub('', body)}return {{ {exported} }};\n}})();\n")
        return names[file]

    name_of(entry.resolve())
    return f'(() => {{\n"use strict";\n{"".join(pieces)}}})();'
