"""The result of one edit's check, for a person to read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..verifier.edit.areas import Change, LocalChange
from ..verifier.edit.results import EditResult
from ..verifier.edit.rules import Rule, rule_of
from ..verifier.measures import Measure, share
from ..verifier.outcomes import Code
from . import terminal

if TYPE_CHECKING:
    from ..verifier.oracles import OracleResult
    from ..verifier.oracles.alone import OraclesResult
    from ..verifier.video_edit.results import ChangeTrack, VideoEditResult

_SHOWN_PLACES = 3
_SHOWN_CHANGES = 9
# The measures that no other line gives.
_SCORED = {Code.LOCAL_CHANGE, Code.COLOR_CHANGED, Code.DETAIL_LOST, Code.COMPRESSION_DAMAGE}


def show_edit(result: EditResult, name: str, written: list[Path]) -> None:
    terminal.say_check(result, f"{name} ({result.width}x{result.height})", _figures(result))
    terminal.say_hints(result.hints)
    unnamed = result.changes[0].bbox if result.changes and not result.contract.keep else None
    terminal.say_closing(result, result.not_checked, written, unnamed)


def show_video_edit(result: VideoEditResult, name: str, written: list[Path]) -> None:
    doubted = f", and {len(result.doubtful_frames):,} more need a look" if result.doubtful_frames else ""
    rows = [("frames", f"{len(result.failed_frames):,} of {result.frame_count:,} failed{doubted}")]
    numbers = {id(track): number for number, track in enumerate(result.changes, 1)}
    for track in result.tracks[:_SHOWN_CHANGES] if result.track_count > 1 else ():
        rows.append((f"change {numbers[id(track)]}" if id(track) in numbers else "where", _track(track)))
    rows += [("", f"and {result.track_count - _SHOWN_CHANGES:,} more")] * (result.track_count > _SHOWN_CHANGES)
    rows += [("sound", result.sound.described)] if result.sound.described else []
    rows += _kept_figures(result) + _oracle_rows(result.oracles) + [("applied", t.message) for t in result.transforms]
    terminal.say_check(result, f"{name} ({result.width}x{result.height}, {result.frame_count:,} frames)", rows)
    unnamed = result.changes[0].bbox if result.changes and not result.contract.keep else None
    terminal.say_closing(result, result.not_checked, written, unnamed)


def show_oracles(result: OraclesResult, name: str, written: list[Path]) -> None:
    rows = _oracle_rows([oracle for oracle in result.oracles if not oracle.findings])
    for boxes in filter(None, (oracle.boxes for oracle in result.oracles)):
        rows.append(("where", ", ".join(f"{box.label} {list(box.bbox)}" for box in boxes)))
    terminal.say_check(result, name, rows)
    terminal.say_closing(result, result.not_checked, written)


def _figures(result: EditResult) -> list[tuple[str, str]]:
    free = result.contract.keep and not any(measure.rule == "max_protected_fraction" for measure in result.measures)
    rows = _kept_figures(result) + ([] if free else (_change_figures if result.changes else _pixel_figures)(result))
    ruled = ((measure, rule_of(measure.rule)) for measure in result.measures)
    if scored := [_measure(measure, rule) for measure, rule in ruled if rule and rule.code in _SCORED]:
        rows.append(("measures", "; ".join(scored)))
    if result.local_changes:
        rows.append(("where", ", ".join(map(_place, result.local_changes[:_SHOWN_PLACES]))))
    if len(result.parts) > 1:
        changed = sum(part.changed for part in result.parts)
        rows.append(("parts", f"{changed} of the mask's {len(result.parts)} separate parts changed"))
    if found := result.metrics:
        psnr = "infinite" if found.psnr is None else f"{found.psnr:.2f} dB"
        ssim = "not measurable" if found.ssim is None else f"{found.ssim:.4f}"
        rows.append(("metrics", f"MSE {found.mse:.4g}, PSNR {psnr}, SSIM {ssim}"))
    rows += _opinion_rows(result) + _oracle_rows(result.oracles)
    return rows + [("applied", t.message) for t in result.transforms if not (free and t.kind == "reframe")]


def _opinion_rows(result: EditResult) -> list[tuple[str, str]]:
    if not (result.judgment and result.opinion):
        return []
    judgment = result.judgment
    reason = judgment.reason if result.opinion == judgment.own_opinion else "by the pixel rules"
    weight = "counts" if judgment.trusted else "only advises"
    return [
        ("opinion", f"{result.opinion}: {reason}" if reason else result.opinion),
        ("judge", f"{judgment.judge}, whose opinion {weight} here"),
    ]


def _oracle_rows(oracles: Sequence[OracleResult]) -> list[tuple[str, str]]:
    return [("oracle", f"{oracle.name}: {oracle.status}. {oracle.message}") for oracle in oracles]


def _track(track: ChangeTrack) -> str:
    seconds = "" if track.start_seconds is None else f" ({track.start_seconds:.2f}-{track.end_seconds:.2f} s)"
    return f"{list(track.bbox)} in {track.named}{seconds}: {track.code.lower().replace('_', ' ')}"


def _kept_figures(result: EditResult | VideoEditResult) -> list[tuple[str, str]]:
    things = sorted(result.kept, key=lambda thing: -thing.status.severity)
    rows = [
        (
            "kept",
            f"{thing.status}: {thing.message}"
            + (f"; found at {list(thing.found)}" if thing.matrix and thing.found else ""),
        )
        for thing in things[:_SHOWN_CHANGES]
    ]
    return rows + [("", f"and {len(things) - _SHOWN_CHANGES} more")] * (len(things) > _SHOWN_CHANGES)


def _place(place: LocalChange) -> str:
    return str(list(place.bbox)) + (f" (severity {place.severity:g})" if place.severity else "")


def _change_figures(result: EditResult) -> list[tuple[str, str]]:
    rows = [
        (f"change {number}", f"{list(change.bbox)}: {change.area:,} px, severity {change.severity:g}{_label(change)}")
        for number, change in enumerate(result.changes[:_SHOWN_CHANGES], 1)
    ]
    more = len(result.changes) - _SHOWN_CHANGES
    return rows + [("", f"and {more} smaller ones")] * (more > 0)


def _label(change: Change) -> str:
    return "".join(f"{mark} {text}" for mark, text in zip(";:", (change.label, change.reason), strict=True) if text)


def _pixel_figures(result: EditResult) -> list[tuple[str, str]]:
    contract = result.contract
    over = f"changed by more than {contract.channel_tolerance}"
    protected = f"{share(result.protected_changed, result.protected_pixels)} {over}"
    requested = f"{share(result.requested_changed, result.requested_pixels)} {over}"
    rows = [
        (
            "protected",
            protected + f"; at most {contract.max_protected_fraction:g} may" * (contract.max_protected_fraction < 1),
        ),
        ("requested", f"{requested}; at least {contract.min_requested_fraction:g} must"),
    ]
    for area in filter(None, (result.halo, *result.strict_regions)):
        rows.append((area.name, f"{share(area.changed, area.pixels)} changed; largest delta {area.max_delta}"))
    if contract.max_local_change is not None:  # the worst pixel and the components are then mostly drift
        return rows
    if worst := result.worst_pixel:
        samples = f"{list(worst.source.rgba)} became {list(worst.candidate.rgba)}"
        rows.append(("worst", f"delta {worst.delta} at x={worst.x}, y={worst.y}: {samples}"))
    if result.components:
        places = ", ".join(f"{part.area} px at {list(part.bbox)}" for part in result.components[:_SHOWN_PLACES])
        more = result.component_count - _SHOWN_PLACES
        rows.append(("where", places + (f" and {more} more" if more > 0 else "")))
    return rows


def _measure(measure: Measure, rule: Rule) -> str:
    value, limit = (
        f"{number:.1%}" if rule.unit == "fraction" else f"{number:.3g}" for number in (measure.value, measure.limit)
    )
    return f"{rule.label.lower()} {value} (at {'least' if rule.at_least else 'most'} {limit})"
