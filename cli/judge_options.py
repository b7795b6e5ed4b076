"""The options that name an instruction and its judge."""

from __future__ import annotations

import re
from typing import Annotated, Any

import typer

from ..verifier.judge.spec import EMBEDDED, NO_JUDGE
from ..verifier.outcomes import Code, VerificationError

InstructionOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What the editor was asked. A judge holds the edit to it.")
]
JudgeOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible API to send crops to, or none. Default: embedded."),
]
JudgeModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The model at --judge; without that, the embedded model's folder.")
]
JudgeTrustOption = Annotated[
    str | None, typer.Option(metavar="KINDS", help="Let the judge decide these, as `calibrate` proposes: remove,add.")
]


def judge_of(url: str | None, model: str | None, trust: str | None) -> dict[str, Any] | str | None:
    """As a suite names it."""
    if url in {None, NO_JUDGE} and model is None and trust is None:
        return url
    if url == NO_JUDGE:
        raise VerificationError(Code.USAGE, "--judge none asks no model. Leave out --judge-model and --judge-trust.")
    kinds = None if trust is None else re.findall(r"[^\s,]+", trust.lower())
    return {"url": None if url == EMBEDDED else url, "model": model, "trust": kinds}
