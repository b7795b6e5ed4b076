"""Read the YAML and JSON that users write, with errors that give the file, the line and the nearest valid key."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError

from ..outcomes import Code, VerificationError
from .files import decode_text, require_size
from .yaml_text import Location, YamlError, lines_of, load_yaml

MAX_DOCUMENT_BYTES = 32 * 2**20  # a suite of 100,000 cases is about 25 MiB
_MAX_PROBLEMS = 8
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)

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
        try:
            content = load_yaml(self.text)
        except YamlError as error:
            raise VerificationError(error.code or self.code, f"{self.name}, {error}") from None
        if not isinstance(content, dict):
            raise self.error((), "expected lines of `key: value`. See the examples in manifests/.")
        try:
            return model.model_validate(content)
        except ValidationError as error:
            raise self._errors(describe(error, model)) from None

    def error(self, where: Location, problem: str) -> VerificationError:
        return self._errors([(where, problem)])

    def _errors(self, problems: list[tuple[Location, str]]) -> VerificationError:
        lines = lines_of(self.text, [where for where, _ in problems])
        messages = (f"{self.name}, line {line}: {text}" for line, (_, text) in zip(lines, problems, strict=True))
        return VerificationError(self.code, "\n".join(messages))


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
