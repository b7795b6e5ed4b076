"""Which judge to ask, and how far its opinion decides."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any, Self

from pydantic import Field, model_validator

from ..inputs.documents import validate
from ..outcomes import Code, Settings, VerificationError, missing_extra
from .model_files import SMOLVLM, hashes_of, model_folder, require_runtime
from .protocol import Model
from .requests import Kind, checked_instruction
from .results import Opinion
from .trust import MAY_PASS

EMBEDDED, NO_JUDGE = "embedded", "none"
_SHIPPED = hashlib.sha256("".join(SMOLVLM.files.values()).encode()).hexdigest()


class JudgeSpec(Settings):
    """`embedded`, or a mapping."""

    url: str | None = Field(default=None, description="An OpenAI-compatible API. Without one, the model runs here.")
    model: str | None = Field(default=None, description="Its name at `url`; without one, a folder of SmolVLM's files.")
    trust: tuple[Kind, ...] | None = Field(
        default=None, description="The kinds of request for which it decides. `pixelfence calibrate` proposes them."
    )
    sha256: str | None = Field(
        default=None, pattern="^[0-9a-f]{64}$", description="The hash that a folder's files must have together."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_a_word(cls, value: object) -> object:
        return ({} if value == EMBEDDED else {"url": value}) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_an_address(self) -> Self:
        if self.url is not None:
            from yarl import URL

            url = URL(self.url)
            if url.scheme not in {"http", "https"} or not url.host:
                raise ValueError(f"write `{EMBEDDED}`, or an address such as http://localhost:11434/v1")
            if url.user or url.password or url.query or url.fragment:
                raise ValueError("an address is stored, so it may hold no secret; put a key in PIXELFENCE_JUDGE_KEY")
            if not self.model:
                raise ValueError("name the model that the endpoint is to use, with --judge-model or `model`")
        return self

    @property
    def name(self) -> str:
        if self.url:
            return f"{self.model} at {self.url}"
        return SMOLVLM.repository if self.sha256 == _SHIPPED else f"the model {(self.sha256 or '')[:12]}"

    @property
    def identity(self) -> tuple[str | None, ...]:
        """What its answers depend on. A folder may move."""
        return (self.url, self.model) if self.url else (self.sha256,)

    def pinned(self) -> JudgeSpec:
        """With the hash of the files that will answer. It raises if there is nothing to answer with."""
        if self.url:
            if not find_spec("rapidocr"):
                raise missing_extra("ocr", "Reading the words in an edit, which a judge is not trusted with,")
            return self
        require_runtime()
        folder = model_folder(self.model)
        found = hashlib.sha256("".join(hashes_of(folder)).encode()).hexdigest()
        if self.sha256 not in {None, found}:
            raise VerificationError(
                Code.MISSING_MODEL,
                f"The model in {folder} has the hash {found}, not {self.sha256}. Restore it, or name the right folder.",
            )
        return self.model_copy(update={"sha256": found})

    def decides(self, kinds: Iterable[Kind | None], opinion: Opinion) -> bool:
        earned = MAY_PASS if opinion == "clean" and not self.url and self.sha256 == _SHIPPED else ()
        return opinion != "unsure" and set(kinds) <= set(earned if self.trust is None else self.trust)

    def open(self) -> Model:
        if self.url and self.model:
            from .endpoint import Endpoint

            return Endpoint(self.url, self.model)
        from .embedded import loaded

        return loaded(model_folder(self.pinned().model))


JudgeChoice = str | Mapping[str, Any] | JudgeSpec
"""A judge as a suite names it: `"embedded"`, or `{"url": "http://localhost:11434/v1", "model": "qwen3-vl"}`."""


def judge_spec(choice: JudgeChoice | None) -> JudgeSpec:
    """Validated and pinned, so that a missing model is reported before anything is decoded."""
    return validate(JudgeSpec, EMBEDDED if choice is None else choice, name="the judge", code=Code.USAGE).pinned()


def judge_for(instruction: str | None, choice: JudgeChoice | None) -> JudgeSpec | None:
    """Of a single edit, which has a judge when it has an instruction, unless the choice is `none`."""
    if instruction is not None:
        checked_instruction(instruction)
        return None if choice == NO_JUDGE else judge_spec(choice)
    if choice not in (None, NO_JUDGE):
        raise VerificationError(Code.USAGE, "A judge is named, and no instruction for it to read. Give one too.")
    return None
