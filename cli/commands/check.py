"""`pixelfence check`: one source and one candidate."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import typer

from ...evidence.store.locations import read_location
from ...evidence.store.urls import is_url, redact
from ...evidence.suites.contract_files import load_contract
from ...reports.output_folder import InputNames, OutputFolder
from ...verifier.edit.check import compare_inputs
from ...verifier.edit.contract import Contract
from ...verifier.media import MAX_IMAGE_BYTES
from ...verifier.media.loading import Encoded
from ...verifier.outcomes import Code, VerificationError
from ...verifier.video_edit.inputs import VideoInputs
from .. import edit_options, terminal
from ..edit_view import show_edit
from ..judge_options import InstructionOption, JudgeModelOption, JudgeOption, JudgeTrustOption, judge_of
from ..oracles_alone import check_by_oracles
from ..video_edit import MaxLostFramesOption, SoundOption, check_clips, names_clip

_REQUIRED = ("channel_tolerance", "max_protected_fraction", "min_requested_fraction")


def command(
    source: Annotated[str, typer.Argument(help="The image or clip before the edit.")],
    candidate: Annotated[str, typer.Argument(help="The image or clip after the edit.")],
    mask: Annotated[
        str | None, typer.Argument(help="Marks what may change. With no mask and no --box, every change is listed.")
    ] = None,
    contract: Annotated[
        str | None,
        typer.Option(metavar="FILE", help=f"A contract file, or {edit_options.SHIPPED}. Flags override its values."),
    ] = None,
    channel_tolerance: Annotated[
        int | None, typer.Option(metavar="N", help="A pixel has changed when its delta is above this (0 to 255).")
    ] = None,
    max_protected_fraction: Annotated[
        float | None, typer.Option(metavar="F", help="The share of protected pixels that may change (0 to 1).")
    ] = None,
    min_requested_fraction: Annotated[
        float | None, typer.Option(metavar="F", help="The share of requested pixels that must change (0 to 1).")
    ] = None,
    box: edit_options.BoxOption = None,
    instruction: InstructionOption = None,
    judge: JudgeOption = None,
    judge_model: JudgeModelOption = None,
    judge_trust: JudgeTrustOption = None,
    keep: edit_options.KeepOption = None,
    oracle: edit_options.OracleOption = None,
    reframe: Annotated[
        bool, typer.Option("--reframe", help="Permit another size, and a slight zoom or shift.")
    ] = False,
    mask_convention: edit_options.MaskConventionOption = None,
    mask_fit: edit_options.MaskFitOption = None,
    color: edit_options.ColorOption = None,
    metrics: Annotated[bool, typer.Option("--metrics", help="Also report MSE, PSNR and SSIM.")] = False,
    sound: SoundOption = None,
    max_lost_frames: MaxLostFramesOption = None,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Check that an edit changed the masked area, and nothing else."""
    folder = OutputFolder(out, inputs=filter(None, (source, candidate, mask))) if out else None
    names = InputNames(redact(source), redact(candidate), mask and redact(mask))
    flags = {
        "channel_tolerance": channel_tolerance,
        "max_protected_fraction": max_protected_fraction,
        "min_requested_fraction": min_requested_fraction,
        "color": color,
        "metrics": metrics or None,
        "sound": sound,
        "max_lost_frames": max_lost_frames,
    }
    try:
        for_contract = (contract, mask, box, keep, reframe or None, mask_convention, mask_fit, *flags.values())
        judging = judge_of(judge, judge_model, judge_trust)
        if oracle and all(value is None for value in (*for_contract, instruction, judging)):
            check_by_oracles(_opened(source), _opened(candidate), oracle, folder, evidence, as_json)
        limits = _contract(contract, {key: value for key, value in flags.items() if value is not None}).keeping(keep)
        if reframe and not limits.reframe:
            limits = limits.with_values({"reframe": True})
        if names_clip(source):
            if judging:
                raise VerificationError(Code.USAGE, "--judge is for stills, and these are clips. Give a mask or a box.")
            clips = VideoInputs(source, candidate, mask, edit_options.boxes_of(box), mask_convention, mask_fit)
            check_clips(clips, limits, edit_options.oracles_of(oracle), folder, evidence, as_json)
        comparison, converted = compare_inputs(
            _opened(source),
            _opened(candidate),
            None if mask is None else _opened(mask),
            limits,
            boxes=edit_options.boxes_of(box),
            mask_convention=mask_convention,
            mask_fit=mask_fit,
            oracles=edit_options.oracles_of(oracle),
            instruction=instruction,
            judge=judging,
        )
        if evidence == "none":
            comparison = replace(comparison, result=comparison.result.wordless())
        written = []
        if folder:
            from ...reports.exports.check_files import export_check

            written = export_check(comparison, converted, folder, names, evidence or "full")
    except VerificationError as error:
        if folder:
            from ...reports.html.single_report import export_check_error

            export_check_error(error, folder, names, evidence or "full")
        raise
    terminal.finish(comparison.result, as_json, lambda: show_edit(comparison.result, names.candidate, written))


def _opened(location: str) -> str | Encoded:
    return Encoded(read_location(location, limit=MAX_IMAGE_BYTES), redact(location)) if is_url(location) else location


def _contract(file: str | None, flags: dict[str, object]) -> Contract:
    if file is not None:
        return load_contract(file).with_values(flags)
    if missing := [f"--{key.replace('_', '-')}" for key in _REQUIRED if key not in flags]:
        raise VerificationError(
            Code.USAGE,
            f"The limits are policy, so they have no defaults. Give {', '.join(missing)}; "
            f"or --contract with a file, or with {edit_options.SHIPPED}.",
        )
    return Contract.from_values(flags)
