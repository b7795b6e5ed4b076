"""How every pixelfence flow is declared."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from pydantic import BaseModel

from ...evidence.store.urls import redact

P = ParamSpec("P")
R = TypeVar("R")


class _DiscreetFlow(Flow[P, R]):
    """Prefect keeps a flow's parameters in its database, so signed URLs are stripped on the way there."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return {
            key: "[private]" if key == "instruction" and value else _shown(value) for key, value in parameters.items()
        }


def pixelfence_flow(name: str, run_name: str | None = None) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """`run_name` is a format string over the parameters. Leave locations out of it: they may be signed."""

    def declare(function: Callable[P, R]) -> Flow[P, R]:
        # Without `retries`, the user's default would repeat a whole flow, paid calls and all.
        return _DiscreetFlow(
            function, name=f"pixelfence-{name}", flow_run_name=run_name, persist_result=False, retries=0
        )

    return declare


def _shown(value: object) -> object:
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, dict):
        return {str(key): _shown(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item) for item in value]
    return value if value is None or isinstance(value, int | float) else redact(str(value))
