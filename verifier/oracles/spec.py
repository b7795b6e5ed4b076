"""An oracle as a suite names it, and how that name is found."""

from __future__ import annotations

import inspect
from importlib import import_module
from typing import Annotated, Any, get_args

from pydantic import ConfigDict, Field, JsonValue, model_validator
from pydantic_core import to_jsonable_python

from ..inputs.documents import suggest, validate
from ..outcomes import Code, Gate, Settings, VerificationError
from .protocol import FileSetting, Oracle

ENTRY_POINT_GROUP = "pixelfence.oracles"

BUILT_IN = {
    "background_removal": "BackgroundRemoval",
    "blend": "Blend",
    "object_removal": "ObjectRemoval",
    "outpaint": "Outpaint",
    "text": "Text",
    "upscale": "Upscale",
    "restyle": "Restyle",
    "exact_bytes": "ExactBytes",
    "human": "Human",
}
"""Each is the class of that name in the module of that name, imported only when it is used."""


class OracleSpec(Settings):
    """A bare name, or a mapping of `name`, `gate` and the oracle's own settings.

    Reading one imports nothing, so a stored run can be shown where a custom oracle is not installed.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)  # pyright: ignore[reportIncompatibleVariableOverride]

    name: Annotated[str, Field(min_length=1, max_length=200)]
    gate: Gate = "block"

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        if isinstance(value, dict):  # tuples and paths from Python code, as they will read back from a stored run
            return to_jsonable_python(value)
        return {"name": value} if isinstance(value, str) else value

    def check(self) -> Oracle:
        """Load the oracle and validate its settings."""
        kind = _find(self.name)
        settings = self.model_extra or {}
        known = [field.alias or key for key, field in kind.model_fields.items()]
        if unknown := [key for key in settings if key not in known]:
            raise _invalid(self.name, f"unknown key `{unknown[0]}`. {suggest(unknown[0], [*known, 'gate'])}")
        try:
            return validate(kind, settings, name=f"oracle `{self.name}`", code=Code.INVALID_SUITE)
        except VerificationError:
            raise
        except Exception as error:  # a custom validator's own fault
            raise _invalid(self.name, f"checking its settings raised {described(error)}. Fix the oracle.") from None

    def files(self) -> dict[str, str]:
        """The settings that are files, each with its path as written."""
        oracle = self.check()
        marked = (
            key
            for key, field in type(oracle).model_fields.items()
            if FileSetting in field.metadata
            or any(FileSetting in get_args(part) for part in get_args(field.annotation))
        )
        paths = {key: getattr(oracle, key) for key in marked if getattr(oracle, key) is not None}
        if several := [key for key, path in paths.items() if not isinstance(path, str)]:
            raise _invalid(self.name, f"`{several[0]}` holds several files. Give the oracle one setting for each.")
        return paths


def described(error: BaseException) -> str:
    """Another party's exception on one short line, without the query of any URL in it, which may be a secret."""
    words = [word.partition("?")[0] if "://" in word else word for word in str(error).split()]
    return f"{type(error).__name__}: {' '.join(words)[:300]}".rstrip(": .")


def _find(name: str) -> type[Oracle]:
    if name in BUILT_IN:
        return getattr(import_module(f".{name}", __package__), BUILT_IN[name])
    module, _, attribute = (name if ":" in name else _entry_point(name)).partition(":")
    try:
        found: Any = import_module(module.strip())
        for step in attribute.strip().split("."):
            found = getattr(found, step)
    except (Exception, SystemExit) as error:
        raise _invalid(
            name, f"it cannot be imported ({described(error)}). Install its package, or put its folder on PYTHONPATH."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Oracle)) or inspect.isabstract(found):
        raise _invalid(name, "it is not an oracle. Subclass pixelfence.verifier.Oracle and define `judge`.")
    if taken := sorted(OracleSpec.model_fields.keys() & found.model_fields.keys()):
        raise _invalid(name, f"its setting `{taken[0]}` is a key that every oracle has. Rename that setting.")
    return found


def _entry_point(name: str) -> str:
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINT_GROUP)
    paths = sorted({point.value for point in points.select(name=name)})
    if len(paths) > 1:
        raise _invalid(name, f"several installed packages offer it. Name one of: {', '.join(paths)}.")
    if not paths:
        near = suggest(name, [*BUILT_IN, *sorted(points.names)])
        raise _invalid(name, f"there is no such oracle. {near} Name your own as `package.module:Class`.")
    return paths[0]


def _invalid(name: str, problem: str) -> VerificationError:
    return VerificationError(Code.INVALID_SUITE, f"oracle `{name}`: {problem}")
