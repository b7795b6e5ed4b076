"""The `generate` block of a suite: how to call the system under test."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ...verifier.imaging.masks import MaskConvention
from ...verifier.outcomes import Settings

ADAPTERS = ("python", "command", "openai")


class OpenAISettings(Settings):
    model: str = Field(min_length=1)
    base_url: str | None = Field(default=None, description="By default OPENAI_BASE_URL, or else OpenAI's own.")
    key: str = Field(default="OPENAI_API_KEY", description="The name of the key, never the key itself.")


class EditorEntry(Settings):
    python: str | None = Field(default=None, description="`package.module:function` or `file.py:function`.")
    command: tuple[str, ...] | None = Field(default=None, min_length=1, description="An argument list; no shell.")
    openai: OpenAISettings | None = None
    mask_convention: MaskConvention | None = Field(default=None, description="What it expects. By default `white`.")
    cost: float | None = Field(default=None, ge=0, description="Of one call that was answered.")

    @model_validator(mode="after")
    def _names_one_adapter(self) -> Self:
        if sum(getattr(self, adapter) is not None for adapter in ADAPTERS) != 1:
            raise ValueError("give exactly one of `python`, `command` and `openai`")
        if self.openai and self.mask_convention not in (None, "transparent"):
            raise ValueError("`openai` always gets a `transparent` mask; remove `mask_convention`")
        return self

    @property
    def adapter(self) -> str:
        return next(adapter for adapter in ADAPTERS if getattr(self, adapter) is not None)


class KeyEntry(Settings):
    name: str = Field(min_length=1, description="The environment variable that holds it, or that commands find it in.")
    prefect_secret: str | None = Field(default=None, description="A Prefect Secret block to read it from instead.")


KeyValue = Annotated[
    KeyEntry,
    BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v, json_schema_input_type=str | KeyEntry),
]


class GenerateSettings(Settings):
    editor: EditorEntry
    then: tuple[EditorEntry, ...] = Field(default=(), description="Steps that go on from what the editor returned.")
    max_attempts: int = Field(default=1, ge=1, le=100, description="Above 1, a violation is rejected and regenerated.")
    seed: int | None = Field(default=None, ge=0, description="Of every first attempt; each retry adds 1.")
    concurrency: int = Field(default=2, ge=1, le=256, description="Requests at once.")
    timeout: float = Field(default=300, gt=0, le=86_400, description="Seconds for one call.")
    transport_retries: int = Field(default=3, ge=0, le=20, description="For a call that never reached the editor.")
    max_calls: int | None = Field(default=None, ge=1, description="To `editor` in all, transport retries included.")
    keys: tuple[KeyValue, ...] = ()

    @property
    def steps(self) -> tuple[EditorEntry, ...]:
        return self.editor, *self.then
