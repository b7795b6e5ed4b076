"""PyYAML's loader, made to keep scalars as typed and to refuse what it would let through without a word."""

from __future__ import annotations

import gc
import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ..outcomes import Code

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

Location = tuple[str | int, ...]

_MAX_VALUES = 5_000_000  # counted with aliases expanded, which is how a small file can exhaust memory
_MAX_DEPTH = 40  # a suite nests 8 deep, and PyYAML's C composer recurses until the process dies
_TEXT, _MERGE, _UNQUOTED = "tag:yaml.org,2002:str", "tag:yaml.org,2002:merge", "unquoted"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?", re.ASCII)
_ADVICE = {
    "found undefined alias": "a `*` names no earlier anchor. Quote a literal `*`.",
    "second occurrence": "two anchors have one name. Rename one.",
}


class YamlError(Exception):
    def __init__(self, mark: Any, problem: str, code: Code | None = None) -> None:
        super().__init__(f"line {mark.line + 1 if mark else 1}: {problem}")
        self.code = code


def load_yaml(text: str) -> object:
    """Plain values. Raises `YamlError`."""
    collecting = gc.isenabled()
    gc.disable()  # scanning the growing tree of nodes again and again would triple the time
    try:
        return _Loader(text).values()
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or getattr(error, "reason", "unreadable text")
        advice = "Indent with plain spaces, and quote URLs and values that hold `{`, `: ` or `#`."
        message = _ADVICE.get(problem, f"not valid YAML ({problem}). {advice}")
        code = Code.LIMIT_EXCEEDED if "nesting depth" in problem else None
        raise YamlError(getattr(error, "problem_mark", None), message, code) from None
    finally:
        if collecting:
            gc.enable()


def lines_of(text: str, places: list[Location]) -> list[int]:
    """For text that loads: the line of each place, or of the nearest thing round it that is written."""
    root = _Loader(text).root()
    lines = []
    for place in places:
        node, line = root, root.start_mark.line if root else 0
        for step in place:
            if isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line
            elif isinstance(node, MappingNode):
                written = {key.value: (value, key.start_mark.line) for key, value in node.value}
                node, line = written.get(step, (node, line))
        lines.append(line + 1)
    return lines


def _as_typed(text: str) -> object:
    """A number only when it prints back the same, so that `007`, `1.10`, `no` and dates stay what was typed."""
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return _WORDS.get(text.lower(), text)


class _Loader(SafeLoader):
    depth = 0

    def root(self) -> Node | None:
        root = self.get_node() if self.check_node() else None
        while self.check_node() and (another := self.get_node()):
            if another.value != "":  # a closing `---` starts an empty one
                raise YamlError(another.start_mark, "a second document starts here. Keep one in a file.")
        return root

    def values(self) -> object:
        if (root := self.root()) is None:
            return None
        _inspect(root, {}, 0)
        return self.construct_object(root)

    def construct_object(self, node: Any, deep: bool = False) -> object:
        """Tags are ignored, so nothing but plain values can be built."""
        if isinstance(node, ScalarNode):
            return _as_typed(node.value) if node.tag == _UNQUOTED else node.value
        return self.construct_mapping(node) if isinstance(node, MappingNode) else self.construct_sequence(node)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return _UNQUOTED if kind is ScalarNode and implicit[0] else _TEXT

    def descend_resolver(self, current_node: Any, current_index: object) -> None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise _too_large(current_node)

    def ascend_resolver(self) -> None:
        self.depth -= 1


def _inspect(node: Node, sizes: dict[Node, int], depth: int) -> int:
    """Refuse the faults of a node and all below it, and count its values with aliases expanded."""
    if isinstance(node, ScalarNode):
        return 1
    if node not in sizes:
        if depth > _MAX_DEPTH:  # an alias inside its own anchor
            raise _too_large(node)
        if getattr(node, "flow_style", False):
            _refuse_cut_url(node)
        children = _values_of(node) if isinstance(node, MappingNode) else node.value
        sizes[node] = 1 + sum([_inspect(child, sizes, depth + 1) for child in children])
        if sizes[node] > _MAX_VALUES:
            raise _too_large(node)
    return sizes[node]


def _values_of(mapping: MappingNode) -> list[Node]:
    """Also marks the keys as text. PyYAML would keep the last of two equal ones."""
    values: dict[str, Node] = {}
    for key, value in mapping.value:
        if not isinstance(key, ScalarNode):
            raise YamlError(key.start_mark, "a key must be plain text. Quote values that start with `{`.")
        if key.value in values:
            raise YamlError(key.start_mark, f"`{key.value}` is given twice. Keep one.")
        key.tag = _MERGE if key.value == "<<" else _TEXT
        values[key.value] = value
    return list(values.values())


def _refuse_cut_url(node: Node) -> None:
    """In brackets a comma ends a value. The rest of a URL, which may be its signature, would be quoted as a key."""
    entries = node.value if isinstance(node, MappingNode) else [(item, item) for item in node.value]
    for (_, url), (tail, value) in pairwise(entries):
        if url.tag == _UNQUOTED and "://" in url.value and tail.start_mark.index == url.end_mark.index + 1:
            stray = "://" not in tail.value if tail is value else value.tag == _UNQUOTED and not value.value
            if stray:
                raise YamlError(url.start_mark, "a comma cuts a URL short inside brackets. Put the URL in quotes.")


def _too_large(node: Node) -> YamlError:
    return YamlError(node.start_mark, "too large or too deeply nested. Split it.", Code.LIMIT_EXCEEDED)
