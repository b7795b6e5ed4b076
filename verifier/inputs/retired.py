"""Settings that are gone. Stored runs and locks hold them."""

from __future__ import annotations

from pydantic import ValidationInfo

RETIRED = ("min_changed_ratio", "min_hidden_severity", "min_matched")


def without_retired(values: object, info: ValidationInfo) -> object:
    """A stored record, which is validated as JSON, opens without them. A user who writes one is told."""
    if not isinstance(values, dict) or not (gone := [key for key in RETIRED if key in values]):
        return values
    if info.mode != "json":
        raise ValueError(f"`{gone[0]}` is no longer a setting. Remove it")
    return {key: value for key, value in values.items() if key not in gone}
