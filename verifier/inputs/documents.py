"""Read the YAML and JSON that users write, with errors that give the file, the line and the nearest valid key."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from ..outcomes import Code, VerificationError
from .files import decode_text, require_size

MAX_DOCUMENT_BYTES = 32 * 2**20  # a suite of 100,000 cases is about 25 MiB
_MAX_VALUES = 5_000_000  # counted with aliases expanded, which is how a small file can exhaust memory
_MAX_DEPTH = 40
_MAX_PROBLEMS = 8
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?", re.ASCII)
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)

Location = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    code: Code

    @classmethod
    def from_bytes(cls, data: bytes, name: str, code: Code) -> Document:
        require_size(len(data), MAX_DOCUMENT_BYTES, name)
        text = decode_text(data, name, code)
        if text.lstrip().startswith("{"):
            # Two things of JSON's that YAML forbids: indenting with tabs, and an emoji as a pair of escapes.
            text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
        return cls(name, text, code)

    def parse(self, model: type[Model]) -> Model:
        content = _Reader(self).read()
        if not isinstance(content, dict):
            raise self.error((), "expected lines of `key: value`. See the examples in manifests/.")
        try:
            return model.model_validate(content)
        except ValidationError as error:
            lines = self._lines()
            problems = [self._at(lines, where, text) for where, text in describe(error, model)]
            raise VerificationError(self.code, "\n".join(problems)) from None

    def error(self, where: Location, problem: str) -> VerificationError:
        return VerificationError(self.code, self._at(self._lines(), where, problem))

    def _lines(self) -> dict[Location, int]:
        reader = _Reader(self, lines={})
        reader.read()
        return reader.lines or {}

    def _at(self, lines: dict[Location, int], where: Location, problem: str) -> str:
        found: Location = ()
        for step in where:
            if (*found, step) in lines:
                found = (*found, step)
        return f"{self.name}, line {lines.get(found, 1)}: {problem}"


def describe(error: ValidationError, model: type[BaseModel]) -> list[tuple[Location, str]]:
    """Pydantic's complaints as sentences, unknown keys first: a misspelt key is usually why another is missing."""
    problems = []
    for item in sorted(error.errors(), key=lambda item: item["type"] != "extra_forbidden")[:_MAX_PROBLEMS]:
        where = item["loc"]
        key = next((step for step in reversed(where) if isinstance(step, str)), None)
        if item["type"] == "extra_forbidden":
            text = f"unknown key `{key}`. {suggest(str(key), _keys_at(model, where[:-1]))}"
        elif item["type"] == "missing" and isinstance(where[-1], str):
            text = f"`{key}` is missing. Add it."
        else:
            text = item["msg"].removeprefix("Value error, ").rstrip(".")
            if item["type"] in {"model_type", "dict_type"}:
                text = "expected lines of `key: value`"
            elif item["type"] == "tuple_type":
                text = "expected a list, such as [a, b]"
            if item["type"] != "value_error" and isinstance(item["input"], int | float | str):
                text += f", not {str(item['input']).partition('?')[0][:40]!r}"  # a URL's query may be a secret
            text = f"`{key}`: {text}." if key else f"{text}."
        problems.append((where, text))
    return problems


def validate(model: type[Model], values: object, *, name: str, code: Code) -> Model:
    """Validate values that came from flags or code, so have no line."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise VerificationError(code, f"{name}: " + " ".join(text for _, text in describe(error, model))) from None


def suggest(word: str, choices: Sequence[str]) -> str:
    if near := difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5):
        return f"Did you mean `{near[0]}`?"
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return f"Choose from: {listed}." if choices else "There are none to choose from."


def _keys_at(model: type[BaseModel], where: Location) -> list[str]:
    models = [model]
    for step in where:
        fields = [model.model_fields[step] for model in models if isinstance(step, str) and step in model.model_fields]
        if fields:
            models = [found for field in fields for found in _models_in(field.annotation)]
    return [field.alias or key for model in models for key, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _plain_scalar(text: str) -> object:
    """A number only when it prints back the same, so that `007`, `1.10`, `no` and dates stay what was typed."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        if str(number) == text:
            return number
    return text


class _Reader:
    """Builds plain values from YAML events. PyYAML's own loader keeps the last of two equal keys without a word."""

    def __init__(self, document: Document, lines: dict[Location, int] | None = None) -> None:
        self.document = document
        self.lines = lines
        self.events = yaml.parse(document.text, Loader=_LOADER)
        self.anchors: dict[str, tuple[object, int]] = {}
        self.count = 0

    def read(self) -> object:
        documents = []
        try:
            for event in self.events:
                if isinstance(event, yaml.NodeEvent):
                    documents.append(self._value(event, ()))
                    if len(documents) > 1 and documents[-1] is not None:
                        raise self._error(event.start_mark, "a second document starts here. Keep one in a file.")
        except yaml.YAMLError as error:
            problem = getattr(error, "problem", None) or getattr(error, "reason", "unreadable text")
            raise self._error(
                getattr(error, "problem_mark", None),
                f"not valid YAML ({problem}). Indent with plain spaces, and quote values that hold `{{`, `: ` or `#`.",
            ) from None
        return documents[0] if documents else None

    def _error(self, mark: Any, problem: str, code: Code | None = None) -> VerificationError:
        line = mark.line + 1 if mark else 1
        return VerificationError(code or self.document.code, f"{self.document.name}, line {line}: {problem}")

    def _value(self, event: Any, where: Location) -> object:
        if self.lines is not None:
            self.lines.setdefault(where, event.start_mark.line + 1)
        before = self.count
        self.count += 1
        if self.count > _MAX_VALUES or len(where) > _MAX_DEPTH:
            raise self._error(event.start_mark, "too large or too deeply nested. Split it.", Code.LIMIT_EXCEEDED)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._error(event.start_mark, f"`*{event.anchor}` names no earlier anchor. Quote a literal `*`.")
            value, size = self.anchors[str(event.anchor)]
            self.count += size
            return value
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _plain_scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*where, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(where)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.count - before)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, where: Location) -> dict[str, object]:
        own: dict[str, object] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key.start_mark, "a key must be plain text. Quote values that start with `{`.")
            if key.value in own:
                raise self._error(key.start_mark, f"`{key.value}` is given twice. Keep one.")
            if self.lines is not None:
                self.lines[(*where, key.value)] = key.start_mark.line + 1 if key.start_mark else 1
            own[key.value] = self._value(next(self.events), (*where, key.value))
        merged: Any = own.get("<<")
        bases: list[Any] = merged if isinstance(merged, list) else [merged]
        if not all(isinstance(base, dict) for base in bases):
            return own
        del own["<<"]
        return {key: value for base in reversed(bases) for key, value in base.items()} | own
