"""The options that `check`, `bisect` and `calibrate` share."""

from __future__ import annotations

import re
from typing import Annotated, Any

import typer

from ..verifier.edit.contract import SHIPPED, ColorMode
from ..verifier.imaging.masks import MaskConvention, MaskFit
from ..verifier.inputs.documents import Document
from ..verifier.judge.spec import EMBEDDED, NO_JUDGE
from ..verifier.oracles import OracleSpec
from ..verifier.outcomes import Box, Code, VerificationError

CONTRACT_HELP = f"{', '.join(SHIPPED)}, or a contract file."
MaskConventionOption = Annotated[
    MaskConvention | None,
    typer.Option(metavar="NAME", help="What may change: white (default), black, transparent, opaque or nonzero."),
]
MaskFitOption = Annotated[
    MaskFit | None, typer.Option(metavar="FIT", help="For a mask drawn on a preview: scale or letterbox.")
]
ColorOption = Annotated[
    ColorMode | None,
    typer.Option(metavar="MODE", help="Colour handling: match (default), identical, convert or ignore."),
]
BoxOption = Annotated[
    list[str] | None,
    typer.Option("--box", metavar="L,T,R,B", help="A place that may change, in the source's pixels; repeatable."),
]
KeepOption = Annotated[
    list[str] | None,
    typer.Option(
        "--keep",
        metavar="WHAT",
        help="What must survive wherever it lands: text, faces, or an object's L,T,R,B or mask file; repeatable.",
    ),
]
OracleOption = Annotated[
    list[str] | None,
    typer.Option(
        "--oracle",
        metavar="NAME",
        help="Also judge the new content; repeatable. With settings, as in a suite: '{name: blend, gate: review}'.",
    ),
]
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


def boxes_of(written: list[str] | None) -> list[Box]:
    boxes: list[Any] = []
    for text in (part for option in written or () for part in option.split(";")):
        edges = re.split(r"[\s,]+", text.strip("[]() ,"))
        if len(edges) != 4 or not all(re.fullmatch(r"\d{1,9}(\.0*)?", edge, re.ASCII) for edge in edges):
            raise VerificationError(
                Code.USAGE,
                f"--box {text[:60]} is no box. Write left,top,right,bottom in whole pixels, as in 135,165,385,305.",
            )
        boxes.append(tuple(int(float(edge)) for edge in edges))
    return boxes


def oracles_of(written: list[str] | None) -> list[Any]:
    return [
        Document("--oracle", text, Code.USAGE).parse(OracleSpec).model_dump() if text.lstrip().startswith("{") else text
        for text in written or ()
    ]


def judge_of(url: str | None, model: str | None, trust: str | None) -> dict[str, Any] | str | None:
    """As a suite names it."""
    if url in {None, NO_JUDGE} and model is None and trust is None:
        return url
    if url == NO_JUDGE:
        raise VerificationError(Code.USAGE, "--judge none asks no model. Leave out --judge-model and --judge-trust.")
    kinds = None if trust is None else re.findall(r"[^\s,]+", trust.lower())
    return {"url": None if url == EMBEDDED else url, "model": model, "trust": kinds}
