"""An oracle as a suite names it, and how that name is found."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Annotated, Any, get_args

from pydantic import ConfigDict, Field, JsonValue, model_validator
from pydantic_core import to_jsonable_python

from ..inputs.documents import suggest, validate
from ..inputs.files import read_file
from ..inputs.plugins import described, load_class
from ..media import MAX_IMAGE_BYTES
from ..outcomes import Code, Gate, Settings, VerificationError
from .protocol import FileSetting, Oracle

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

    def read_files(self) -> dict[str, bytes]:
        """For a single check. A run reads them from its store."""
        return {key: read_file(path, limit=MAX_IMAGE_BYTES) for key, path in self.files().items()}


def _find(name: str) -> type[Oracle]:
    if name in BUILT_IN:
        return getattr(import_module(f".{name}", __package__), BUILT_IN[name])
    found = load_class(name, Oracle, BUILT_IN, partial(_invalid, name))
    if taken := sorted(OracleSpec.model_fields.keys() & found.model_fields.keys()):
        raise _invalid(name, f"its setting `{taken[0]}` is a key that every oracle has. Rename that setting.")
    return found


def _invalid(name: str, problem: str) -> VerificationError:
    return VerificationError(Code.INVALID_SUITE, f"oracle `{name}`: {problem}")
