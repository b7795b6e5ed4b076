"""The demo beyond its pipeline: an edit by instruction, a video edit and a ranking. None of them needs a model."""

from __future__ import annotations

import io
import shlex
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import typer

from ... import flows
from ...reports.output_folder import RESULT, OutputFolder
from ...verifier.edit.results import EditResult
from ...verifier.outcomes import Box, Status
from ...verifier.video_edit.results import VideoEditResult
from ..main import run
from .pipeline import WINDOWLESS_FRAMES, WINDOWS, Cup, Fault, by_instruction, png, remove_van, table_with
from .scene import CUP, LOGO

# Each instruction, with the cup before and after it.
_JOBS: dict[str, tuple[Cup, Cup]] = {
    "make the cup green": ("red", "green"),
    "remove the cup": ("green", "none"),
    "add a red cup": ("none", "red"),
}
# What each editor does wrong in each job, the best editor first.
_EDITORS: dict[str, tuple[Fault | None, ...]] = {
    "careful": (None, None, None),
    "lazy": (None, "return input", None),
    "meddling": ("redraw logo", "redraw logo", None),
}
_OPINIONS = {None: "clean", "return input": "not_done", "redraw logo": "collateral"}


@dataclass(frozen=True)
class DemoStop:
    title: str
    lines: list[str]
    problem: str | None  # how what was found differs from what was planted


def instruction_edit(folder: OutputFolder) -> DemoStop:
    edited = folder.write("edits/green-cup.png", by_instruction("green", ("redraw logo",)))
    out, instruction = folder.path / "instruction", next(iter(_JOBS))
    command = _check(out, folder.path / "scene/photo.png", edited, "--contract", "instruction")
    result = EditResult.model_validate_json((out / RESULT).read_bytes())
    boxes = [change.bbox for change in result.changes]
    lines = [
        f"{result.status} Asked to “{instruction}”, the editor changed {len(boxes)} places:",
        *(f"       {list(change.bbox)}, severity {change.severity:g}" for change in result.changes),
        *_follow_up(out, command),
        "Judge  To have a model say which was meant: pip install '.[judge]' && pixelfence models download judge",
        f"       Then add --instruction {shlex.quote(instruction)}",
    ]
    right = result.status is Status.REVIEW and _lie_at(boxes, [CUP, LOGO])
    return DemoStop("An edit by instruction", lines, None if right else f"the cup and the logo changed, not {boxes}")


def video_edit(folder: OutputFolder) -> DemoStop:
    edited, out = folder.write("edits/no-van.mp4", remove_van()), folder.path / "video"
    command = _check(out, folder.path / "scene/street.mp4", edited, "--box", "32,96,440,260", "--contract", "drift")
    result = VideoEditResult.model_validate_json((out / RESULT).read_bytes())
    lines = [
        f"{result.status:<6} Asked to remove the van, the editor also changed:",
        *(f"       {list(track.bbox)} in {track.named}" for track in result.tracks),
        *_follow_up(out, command),
    ]
    right = result.failed_frames == WINDOWLESS_FRAMES and _lie_at([track.bbox for track in result.tracks], [WINDOWS])
    return DemoStop("A video edit", lines, None if right else f"only {WINDOWS} changed, in frames {WINDOWLESS_FRAMES}")


def ranking_of_editors(folder: OutputFolder, store: str, store_option: str) -> DemoStop:
    rows, planted = ["source,candidate,editor,instruction"], dict[str, str]()
    for job, (instruction, (before, after)) in enumerate(_JOBS.items()):
        folder.write(f"editors/sources/{before}.png", png(table_with(before)))
        for editor, faults in _EDITORS.items():
            fault = faults[job]
            edited = (
                by_instruction(before, ())
                if fault == "return input"
                else by_instruction(after, (fault,) if fault else ())
            )
            folder.write(f"editors/{editor}/{before}.png", edited)
            rows.append(f"sources/{before}.png,{editor}/{before}.png,{editor},{instruction}")
            planted[f"{before}/{editor}"] = _OPINIONS[fault]
    table, out = folder.write("editors/edits.csv", "\n".join(rows) + "\n"), folder.path / "ranking"
    ranking = flows.rank(table, judge="none", store=store, out=out)
    found = {edit.case: edit.opinion for job in ranking.jobs for edit in job.edits}
    lines = [
        *(
            f"{place:<6} {one.name}: {one.clean.count} clean, {one.collateral.count} with collateral change, "
            f"{one.not_done.count} not done"
            for place, one in enumerate(ranking.editors, 1)
        ),
        *_follow_up(out, shlex.join(["rank", str(table), "--judge", "none", "--out", str(out)]) + store_option),
    ]
    right = found == planted and [editor.name for editor in ranking.editors] == list(_EDITORS)
    title = "Three editors, ranked by the pixels and by each other"
    return DemoStop(title, lines, None if right else f"planted {planted}, but found {found}")


def _check(out: Path, *arguments: str | Path) -> str:
    """Run the very command that is then printed. Its result is left in `out`."""
    words = ["check", *map(str, arguments), "--out", str(out)]
    with redirect_stdout(io.StringIO()):
        code = run(words)
    if code not in {status.exit_code for status in Status if status is not Status.ERROR}:
        raise typer.Exit(code)  # it has said why, on standard error
    return shlex.join(words)


def _follow_up(out: Path, command: str) -> list[str]:
    return [f"Open   {out.absolute() / 'report.html'}", f"Again  pixelfence {command}"]


def _lie_at(boxes: list[Box], places: list[Box]) -> bool:
    """Whether the middle of each box is in its own place."""
    return len(boxes) == len(places) and all(
        place[axis] <= (box[axis] + box[axis + 2]) / 2 <= place[axis + 2]
        for box, place in zip(boxes, places, strict=True)
        for axis in (0, 1)
    )
