"""`pixelfence cover`: required processing, on every frame and every target."""

from __future__ import annotations

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ...evidence.records.evidence_level import level_in_force
from ...evidence.store.locations import local_copy
from ...evidence.store.urls import redact
from ...reports.output_folder import InputNames, OutputFolder
from ...verifier.coverage.contract import CoverageContract, PairBy, Requirement
from ...verifier.coverage.results import CoverageResult, Exposure, FoundCount
from ...verifier.coverage.targets import TargetFormat
from ...verifier.inputs.documents import validate
from ...verifier.outcomes import Code, VerificationError
from .. import terminal

_SHOWN_ROWS = 8


def command(
    source: Annotated[str, typer.Argument(help="The video, image or folder of frames before processing.")],
    candidate: Annotated[str, typer.Argument(help="The same after processing.")],
    targets: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="What must be processed: CSV, MOT, CVAT, COCO, Label Studio or YOLO labels."),
    ] = None,
    targets_format: Annotated[TargetFormat | None, typer.Option(help="Default: told from the content.")] = None,
    find: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="Find targets in the source: faces, text or package.module:Class."),
    ] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="Find only this text: email, phone, card, iban, ip, url, secret, a word or a /pattern/.",
        ),
    ] = None,
    face_model: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Default: PIXELFENCE_FACE_MODEL, or `pixelfence models download`."),
    ] = None,
    contract: Annotated[
        str | None, typer.Option(metavar="FILE", help="A coverage contract. Flags override its values.")
    ] = None,
    require: Annotated[
        Requirement | None, typer.Option(help="With targets, which rules decide. Default: both.")
    ] = None,
    allow_unprocessed: Annotated[
        bool, typer.Option("--allow-unprocessed", help="Report frames without processing, but let them pass.")
    ] = False,
    min_covered_ratio: Annotated[
        float | None, typer.Option(metavar="F", help="The share of a target that must be covered. Default: 0.9.")
    ] = None,
    no_concealment: Annotated[
        bool, typer.Option("--no-concealment", help="Targets may stay visible, as under an overlay or a watermark.")
    ] = False,
    containment: Annotated[
        bool, typer.Option("--containment", help="Nothing outside the targets and their halo may change.")
    ] = False,
    max_gap: Annotated[
        int | None, typer.Option(metavar="N", help="The most missing frames of a target to interpolate. Default: 5.")
    ] = None,
    label_stride: Annotated[
        int | None, typer.Option(metavar="N", help="The `vid_stride` with which YOLO labels were made.")
    ] = None,
    pair_by: Annotated[
        PairBy | None, typer.Option(help="`time` suits a changed frame rate or a trimmed clip. Default: order.")
    ] = None,
    frame_offset: Annotated[
        int | None, typer.Option(metavar="N", help="Compare source frame n with candidate frame n + N.")
    ] = None,
    allow_scaling: Annotated[
        bool, typer.Option("--allow-scaling", help="Scale a candidate of another size, or a letterboxed one.")
    ] = False,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    video: Annotated[bool, typer.Option("--video", help="Also write annotated.mp4. Needs --evidence full.")] = False,
    as_json: terminal.JsonOption = False,
) -> None:
    """Check that an anonymizer, redactor or overlay reached every frame and every target."""
    import cv2

    from ...verifier.coverage.check import measure_coverage

    folder = OutputFolder(out, inputs=filter(None, (source, candidate, targets))) if out else None
    names = InputNames(redact(source), redact(candidate), targets=targets and redact(targets))
    cv2.setNumThreads(1)  # frames are already measured side by side, and OpenCV's idle threads spin
    flags = {
        "require": require,
        "find": ",".join(find) if find else None,
        "match": ",".join(match) if match else None,
        "face_model": face_model,
        "pair_by": pair_by,
        "allow_unprocessed": allow_unprocessed or None,
        "min_covered_ratio": min_covered_ratio,
        "concealment": False if no_concealment else None,
        "containment": containment or None,
        "max_gap": max_gap,
        "label_stride": label_stride,
        "frame_offset": frame_offset,
        "allow_scaling": allow_scaling or None,
    }
    written: list[Path] = []
    try:
        limits = _contract(contract, {key: value for key, value in flags.items() if value is not None})
        if video and not folder:
            raise VerificationError(Code.USAGE, "--video needs a folder to write to. Add --out DIR.")
        if video and level_in_force(evidence, conceals=limits.concealment) != "full":
            raise VerificationError(
                Code.USAGE, "The annotated video shows whole frames, exposed ones too. Add --evidence full to write it."
            )
        with (
            local_copy(source) as before,
            local_copy(candidate) as after,
            nullcontext() if targets is None else local_copy(targets) as declared,
        ):
            named = names.source, names.candidate, names.targets
            coverage = measure_coverage(before, after, declared, limits, targets_format=targets_format, names=named)
            if folder:
                from ...reports.exports.coverage_files import export_coverage

                written = export_coverage(coverage, (before, after), folder, names, evidence, video=video)
    except VerificationError as error:
        if folder:
            from ...reports.html.single_report import export_check_error

            export_check_error(error, folder, names, "none")
        raise
    terminal.finish(coverage.result, as_json, lambda: _show(coverage.result, names.candidate, written))


def _contract(file: str | None, flags: dict[str, object]) -> CoverageContract:
    if file is not None and not os.path.lexists(file):
        from ...verifier.edit.contract import SHIPPED

        if file in SHIPPED:
            message = f"`{file}` is a contract for edits. Drop it, or use `pixelfence check`."
            raise VerificationError(Code.USAGE, message)
    base = CoverageContract() if file is None else CoverageContract.from_file(file)
    if not flags:
        return base
    return validate(CoverageContract, base.model_dump() | flags, name="the flags", code=Code.INVALID_CONTRACT)


def _show(result: CoverageResult, name: str, written: list[Path]) -> None:
    from ...verifier.coverage.summary import labelled

    still = result.kind == "image"
    length = "" if still else f", {result.frame_count:,} frames"
    processed = f"{result.processed_frames:,} of {result.frame_count:,} frames"
    rows = [("regions", f"{len(result.tracks)} accepted") if still else ("processed", processed)]
    rows += [("found", _found(count, result)) for count in result.found]
    if not still:
        rows += [("exposure", _exposure(exposure)) for exposure in result.exposures[:_SHOWN_ROWS]]
    for target in result.targets[:_SHOWN_ROWS]:
        frames = "" if still else f"fails on {target.failed_frames:,} of {target.frames:,} frames; at worst "
        detail = "" if target.max_visible_detail is None else f", visible detail {target.max_visible_detail:.2f}"
        optional = "" if target.required else " (not required)"
        covered = f"covered {target.min_covered_ratio:.2f}{detail}"
        rows.append(("target", f"{labelled(target.id, target.type)}{optional}: {frames}{covered}"))
    if len(result.targets) > _SHOWN_ROWS or len(result.exposures) > _SHOWN_ROWS:
        rows.append(("more", "--json and --out list the rest"))
    if result.policy == "generic_change_every_frame":
        rows.append(("policy", "processing anywhere in a frame counts; --find or --targets checks the right things"))
    rows += [
        ("in file", f"{item.where}: redacted") for item in result.carried[:_SHOWN_ROWS] if item.state == "redacted"
    ]
    rows += [("applied", transform.message) for transform in result.transforms]
    rows += [("note", note) for note in result.notes]
    terminal.say_check(result, f"{name} ({result.width}x{result.height}{length})", rows)
    terminal.say_closing(result, result.not_checked, written)


def _found(count: FoundCount, result: CoverageResult) -> str:
    noun = "text line" if count.type == "text" else count.type
    text = f"{count.tracks:,} {noun}{'' if count.tracks == 1 else 'es' if noun == 'match' else 's'}"
    if count.tracks and result.kind != "image":
        text += f", on {count.frames:,} frames"
    return text + (f"; {count.doubtful_tracks:,} doubtful" if count.doubtful_tracks else "")


def _exposure(exposure: Exposure) -> str:
    first, last = exposure.first_frame, exposure.last_frame
    frames = f"frame {first}" if first == last else f"frames {first}-{last}"
    if exposure.start_seconds is not None and exposure.end_seconds is not None:
        frames += f", {exposure.start_seconds:.2f} s to {exposure.end_seconds:.2f} s"
    return f"{frames}: {', '.join(exposure.codes)}"
