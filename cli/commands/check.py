"""`pixelfence check`: one source, one candidate, one mask."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ...evidence.records.evidence_level import EvidenceLevel
from ...reports.exports.check_files import write_check_evidence
from ...reports.output_folder import OutputFolder
from ...verifier.edit.check import compare_inputs
from ...verifier.edit.comparison import Comparison
from ...verifier.edit.contract import ColorMode, Contract
from ...verifier.edit.results import EditResult
from ...verifier.imaging.masks import Mask, MaskConvention, MaskFit
from ...verifier.measures import share
from ...verifier.outcomes import Code, VerificationError
from .. import terminal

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

_REQUIRED = ("channel_tolerance", "max_protected_fraction", "min_requested_fraction")
_SHOWN_PLACES = 3


def command(
    source: Annotated[str, typer.Argument(help="The image before the edit.")],
    candidate: Annotated[str, typer.Argument(help="The image after the edit.")],
    mask: Annotated[str, typer.Argument(help="The image that marks what may change.")],
    contract: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A contract file, or exact, feathered or drift. Flags override its values."),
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
    mask_convention: MaskConventionOption = None,
    mask_fit: MaskFitOption = None,
    color: ColorOption = None,
    metrics: Annotated[bool, typer.Option("--metrics", help="Also report MSE, PSNR and SSIM.")] = False,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Check that an edit changed the masked area, and nothing else."""
    folder = OutputFolder(out, inputs=(source, candidate, mask)) if out else None
    names = {"source": source, "candidate": candidate, "mask": mask}
    flags = {
        "channel_tolerance": channel_tolerance,
        "max_protected_fraction": max_protected_fraction,
        "min_requested_fraction": min_requested_fraction,
        "color": color,
        "metrics": metrics or None,
    }
    try:
        limits = _contract(contract, {key: value for key, value in flags.items() if value is not None})
        comparison, converted = compare_inputs(
            source, candidate, mask, limits, mask_convention=mask_convention, mask_fit=mask_fit
        )
        written = _write_evidence(folder, comparison, converted, evidence or "full", names) if folder else []
    except VerificationError as error:
        if folder:
            from ...reports.html import write_check_error_report

            with suppress(VerificationError):
                write_check_error_report(error, folder, level=evidence, **names)
            _write_error(folder, error)
        raise
    terminal.finish(comparison.result, as_json, lambda: _show(comparison.result, candidate, written))


def _contract(file: str | None, flags: dict[str, object]) -> Contract:
    if file is not None:
        return Contract.from_file(file).with_values(flags)
    if missing := [f"--{key.replace('_', '-')}" for key in _REQUIRED if key not in flags]:
        raise VerificationError(
            Code.USAGE,
            f"The limits are policy, so they have no defaults. Give {', '.join(missing)}; "
            "or --contract with a file, or with one of exact, feathered and drift.",
        )
    return Contract.from_values(flags)


def _write_evidence(
    folder: OutputFolder, comparison: Comparison, mask: Mask, level: EvidenceLevel, names: dict[str, str]
) -> list[Path]:
    """The result goes last, so that one is never found beside half of its evidence."""
    from ...reports.html import write_check_report

    written = write_check_evidence(folder, comparison, mask, level)
    written.append(write_check_report(comparison, folder, level=level, **names))
    return [folder.write_result(comparison.result), *written]


def _write_error(folder: OutputFolder, error: VerificationError) -> None:
    with suppress(VerificationError):  # the first error is the one to report
        folder.write_result(error.result)


def _show(result: EditResult, name: str, written: list[Path]) -> None:
    terminal.say_status(result.status, f"{name} ({result.width}x{result.height})")
    terminal.say_findings(result.findings)
    for label, text in _figures(result):
        terminal.say_labelled(f"  {label:<9}", text)
    terminal.say_hints(result.hints)
    if written:
        terminal.say(f"Wrote {', '.join(file.name for file in written)} to {written[0].parent}")


def _figures(result: EditResult) -> list[tuple[str, str]]:
    contract = result.contract
    protected = share(result.protected_changed, result.protected_pixels)
    requested = share(result.requested_changed, result.requested_pixels)
    over = f"changed by more than {contract.channel_tolerance}"
    rows = [
        ("protected", f"{protected} {over}; at most {contract.max_protected_fraction:g} may"),
        ("requested", f"{requested} {over}; at least {contract.min_requested_fraction:g} must"),
    ]
    for area in filter(None, (result.halo, *result.strict_regions)):
        rows.append((area.name, f"{share(area.changed, area.pixels)} changed; largest delta {area.max_delta}"))
    if worst := result.worst_pixel:
        samples = f"{list(worst.source.rgba)} became {list(worst.candidate.rgba)}"
        rows.append(("worst", f"delta {worst.delta} at x={worst.x}, y={worst.y}: {samples}"))
    if contract.max_local_change is not None:  # the components are then mostly drift
        top = next(measure.value for measure in result.measures if measure.rule == "max_local_change")
        rows.append(
            ("local", f"the highest score above drift is {top:g}; at most {contract.max_local_change:g} may be")
        )
        if result.local_changes:
            rows.append(("where", ", ".join(str(list(place.bbox)) for place in result.local_changes[:_SHOWN_PLACES])))
    elif result.components:
        places = ", ".join(f"{part.area} px at {list(part.bbox)}" for part in result.components[:_SHOWN_PLACES])
        more = result.component_count - _SHOWN_PLACES
        rows.append(("where", places + (f" and {more} more" if more > 0 else "")))
    if found := result.metrics:
        psnr = "infinite" if found.psnr is None else f"{found.psnr:.2f} dB"
        ssim = "not measurable" if found.ssim is None else f"{found.ssim:.4f}"
        rows.append(("metrics", f"MSE {found.mse:.4g}, PSNR {psnr}, SSIM {ssim}"))
    return rows + [("applied", transform.message) for transform in result.transforms]
