"""The values in force that a suite does not state, since code supplies them.

A fixture's hashes leave these out, so that a setting added later changes none of them. A lock pins them one by one:
a default that moves is then a change, and a new one is not.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ...verifier.inputs.retired import RETIRED
from ...verifier.outcomes import VerificationError
from ..records.cases import Fixture
from ..store.store import sha256_of

_HASH_DIGITS = 16  # these tell values apart; they guard against no forgery, since whoever can edit the lock needs none


def settings_of(fixture: Fixture) -> dict[str, BaseModel]:
    """By the name that messages give each."""
    found: dict[str, BaseModel | None] = {f"the contract at {b.name}": b.contract for b in fixture.boundaries}
    found["the coverage contract"] = fixture.coverage
    for number, use in enumerate(fixture.oracles, 1):
        with suppress(VerificationError):  # an oracle that cannot be loaded is an ERROR when it is asked
            found[f"oracle {number} ({use.spec.name})"] = use.spec.check()
    return {name: settings for name, settings in found.items() if settings is not None}


def default_hashes(settings: BaseModel) -> dict[str, str]:
    """Hashes, because a default may come from the environment and be a secret."""
    return {key: short_hash(value) for key, value, is_default in _values(settings) if is_default}


def moved_defaults(settings: BaseModel, pinned: Mapping[str, str]) -> list[str]:
    now = {key: short_hash(value) for key, value, _ in _values(settings) if key in pinned}
    return [key for key in pinned if now.get(key) != pinned[key] and key.rpartition(".")[2] not in RETIRED]


def short_hash(value: object) -> str:
    return sha256_of(_plain(value))[:_HASH_DIGITS]


def _values(settings: BaseModel, prefix: str = "", unstated: bool = False) -> Iterator[tuple[str, object, bool]]:
    """Sections are opened, since they too can gain settings."""
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        is_default = unstated or name not in settings.model_fields_set or value == field.default
        if isinstance(value, BaseModel):
            yield from _values(value, f"{prefix}{name}.", is_default)
        elif isinstance(value, tuple | list) and value and all(isinstance(item, BaseModel) for item in value):
            yield prefix + name, len(value), is_default
            for index, item in enumerate(value):
                yield from _values(item, f"{prefix}{name}.{index}.", is_default)
        else:
            yield prefix + name, value, is_default


def _plain(value: object) -> object:
    """The same in every process, and for 1 and 1.0."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(short_hash, value))
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return to_jsonable_python(value, bytes_mode="hex", fallback=lambda other: getattr(other, "__qualname__", None))
