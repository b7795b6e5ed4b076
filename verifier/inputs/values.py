"""The kinds of number that users write as limits."""

from __future__ import annotations

from typing import Annotated

from pydantic import BeforeValidator, Field


def no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Fraction = Annotated[float, Field(ge=0, le=1), BeforeValidator(no_boolean)]
Level = Annotated[int, Field(ge=0, le=255), BeforeValidator(no_boolean)]
