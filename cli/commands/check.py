"""`pixelfence check`: one source and one candidate."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Annotated

import typer

from ...evidence.store.locations import local_copy, read_location
from ...evidence.store.urls import is_url, redact
from ...evidence.suites.contract_files import load_contract
from ...reports.output_folder import InputNames, OutputFolder
from ...verifier.edit.check import compare_inputs
from ...verifier.edit.contract import SHIPPED, Contract, SoundMode
from ...verifier.edit.oracle_calls import oracle_specs
from ...verifier.judge.spec import NO_JUDGE
from ...verifier.media import MAX_IMAGE_BYTES
from ...verifier.media.clips import is_clip, is_named_as_video
from ...verifier.media.loading import Encoded
from ...verifier.oracles.alone import judge_alone
from ...verifier.outcomes import Code, VerificationError
from ...verifier.video_edit.inputs import VideoInputs
from .. import edit_options, terminal
from ..edit_options import InstructionOption, JudgeModelOption, JudgeOption, JudgeTrustOption, judge_of
from ..edit_view import show_edit, show_oracles, show_video_edit

_REQUIRED = ("channel_tolerance", "max_protected_fraction", "min_requested_fraction")
_WHICH = """\
exact: the edit is pasted onto the original, and saved losslessly.
feathered: the same, blended in through a soft edge.
drift: the editor redraws the whole frame, or the file is a JPEG, a WebP or a video.
instruction: the editor takes a sentence, or returns another size."""


def command(
    source: Annotated[str, typer.Argument(help="The image or clip before the edit.")],
    candidate: Annotated[str, typer.Argument(help="The image or clip after the edit.")],
    mask: Annotated[
        str | None, typer.Argument(help="Marks what may change. With no mask and no --box, every change is listed.")
    ] = None,
    contract: Annotated[
        str | None,
        typer.Option(metavar="FILE", help=f"{edit_options.CONTRACT_HELP} Flags override its values."),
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
    sound: Annotated[
        SoundMode | None, typer.Option(metavar="MODE", help="A video's sound: kept (default), replaced or ignore.")
    ] = None,
    max_lost_frames: Annotated[
        int | None,
        typer.Option(metavar="N", help="Frames that a video may lose at its ends. Default: a twentieth."),
    ] = None,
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
    level, written = evidence or "full", []
    try:
        for_contract = (contract, mask, box, keep, reframe or None, mask_convention, mask_fit, *flags.values())
        judging, oracles = judge_of(judge, judge_model, judge_trust), edit_options.oracles_of(oracle)
        if oracle and all(value is None for value in (*for_contract, instruction, judging)):
            judged, given = judge_alone(_opened(source), _opened(candidate), oracle_specs(oracles))
            if folder:
                from ...reports.exports.check_files import export_oracles

                written = export_oracles(judged, given, folder, names, level)
            terminal.finish(judged, as_json, lambda: show_oracles(judged, names.candidate, written))
        limits = _contract(contract, {key: value for key, value in flags.items() if value is not None}).keeping(keep)
        if reframe and not limits.reframe:
            limits = limits.with_values({"reframe": True})
        boxes = edit_options.boxes_of(box)
        if is_named_as_video(source) if is_url(source) else is_clip(source):
            from ...verifier.video_edit.check import measure_video_edit

            if judging != NO_JUDGE and (judging or instruction is not None):
                raise VerificationError(
                    Code.USAGE, "--instruction and --judge are for stills, and these are clips. Give a mask or a box."
                )
            with ExitStack() as stack, terminal.progress("checking") as progress:
                before, after = (stack.enter_context(local_copy(one)) for one in (source, candidate))
                marks = mask and stack.enter_context(local_copy(mask))
                clips = VideoInputs(before, after, marks, boxes, mask_convention, mask_fit, names=names[:3])
                found = measure_video_edit(clips, limits, oracles=oracles, progress=partial(progress, "checking"))
                if folder:
                    from ...reports.exports.check_files import export_video_edit

                    written = export_video_edit(found, clips, folder, names, level, partial(progress, "drawing"))
            terminal.finish(found, as_json, lambda: show_video_edit(found, names.candidate, written))
        comparison, converted = compare_inputs(
            _opened(source),
            _opened(candidate),
            None if mask is None else _opened(mask),
            limits,
            boxes=boxes,
            mask_convention=mask_convention,
            mask_fit=mask_fit,
            oracles=oracles,
            instruction=instruction,
            judge=judging,
        )
        if folder:
            from ...reports.exports.check_files import export_check

            written = export_check(comparison, converted, folder, names, level)
    except VerificationError as error:
        if folder:
            from ...reports.html.single_report import export_check_error

            export_check_error(error, folder, names, level)
        raise
    result = comparison.result.wordless() if level == "none" else comparison.result
    terminal.finish(result, as_json, lambda: show_edit(result, names.candidate, written))


def _opened(location: str) -> str | Encoded:
    return Encoded(read_location(location, limit=MAX_IMAGE_BYTES), redact(location)) if is_url(location) else location


def _contract(file: str | None, flags: dict[str, object]) -> Contract:
    if file is not None:
        return load_contract(file).with_values(flags)
    if missing := [f"--{key.replace('_', '-')}" for key in _REQUIRED if key not in flags]:
        raise VerificationError(
            Code.USAGE,
            f"Add --contract {'|'.join(SHIPPED)}, or --contract FILE.\n{_WHICH}\n"
            f"Or set the limits yourself, with {', '.join(missing)}.",
        )
    return Contract.from_values(flags)
