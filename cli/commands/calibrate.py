"""`pixelfence calibrate`: a proposed contract from reviewed examples."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from ...evidence.analysis.calibration import Calibration, calibrate, find_examples
from ...verifier.edit.contract import Contract
from ...verifier.outcomes import Code, VerificationError
from .. import terminal
from .check import ColorOption, MaskConventionOption, MaskFitOption

_WIDTH = 110


def command(
    good: Annotated[
        list[Path],
        typer.Argument(help="Good examples: folders with source.*, candidate.* and mask.*, or folders of those."),
    ],
    bad: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Bad examples. May be repeated.")] = None,
    contract: Annotated[
        str | None, typer.Option(metavar="FILE", help="Keep this contract's rules and settings, and fit its limits.")
    ] = None,
    channel_tolerance: Annotated[
        int | None, typer.Option(metavar="N", help="Use this tolerance instead of choosing one.")
    ] = None,
    margin: Annotated[float, typer.Option(metavar="F", help="Room beyond the worst good example (0 to 0.9).")] = 0.25,
    mask_convention: MaskConventionOption = None,
    mask_fit: MaskFitOption = None,
    color: ColorOption = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Propose a contract from examples that a person has reviewed. The output is a contract file."""
    if not 0 <= margin <= 0.9:
        raise VerificationError(Code.USAGE, f"--margin is {margin:g}. Give a share from 0 to 0.9, such as 0.25.")
    given = {"channel_tolerance": channel_tolerance, "color": color}
    rejected = find_examples(bad or [], mask_convention, mask_fit)
    accepted = find_examples(good, mask_convention, mask_fit)
    if both := {example.folder.resolve() for example in accepted} & {example.folder.resolve() for example in rejected}:
        raise VerificationError(Code.USAGE, f"{min(both)} is given as good and as bad. Keep it in one of the two.")
    found = calibrate(
        accepted,
        rejected,
        Contract.from_file(contract) if contract else None,
        {key: value for key, value in given.items() if value is not None},
        margin,
    )
    terminal.finish(found, as_json, lambda: _show(found))


def _show(found: Calibration) -> None:
    """All but the contract is a comment, so that the output can be saved as it is."""
    count = found.good_examples
    _comment(
        f"Proposed from {count} good and {found.bad_examples} bad examples, with a margin of {found.margin * 100:g}%. "
        f"Before the margin, a new good edit is worse than all {count} on a given measure about 1 time in {count + 1}."
    )
    terminal.say("#")
    width = max(len(spread.rule) for spread in found.spreads)
    rows: list[tuple[str, ...]] = [("good examples", "minimum", "median", "maximum", "limit", "bad caught")]
    for spread in found.spreads:
        values = spread.minimum, spread.median, spread.maximum, spread.limit
        figures = (f"{value:.4g}" if value < 1000 else f"{value:.0f}" for value in values)
        rows.append((" ".join(spread.rule.split()), *figures, str(spread.bad_caught)))
    for name, *cells in rows:
        terminal.say(f"# {name:<{width}}" + "".join(f"{cell:>12}" for cell in cells))
    terminal.say("#")
    _comment("It lets through:")
    for line in (*found.lets_through, *(f"the bad example {folder}" for folder in found.bad_not_failed)):
        _comment(f"- {line}")
    if found.bad_examples:
        _comment(f"It stops {found.bad_examples - len(found.bad_not_failed)} of {found.bad_examples} bad examples.")
    terminal.say(found.contract_yaml().rstrip())


def _comment(text: str) -> None:
    for line in textwrap.wrap(" ".join(text.split()), _WIDTH, subsequent_indent="  " * text.startswith("-")):
        terminal.say(f"# {line}")
