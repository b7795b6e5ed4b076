"""`pixelfence check` on clips: its options, its progress and what it prints."""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from ..evidence.records.evidence_level import EvidenceLevel
from ..evidence.store.locations import reading
from ..evidence.store.urls import is_url, redact
from ..reports.output_folder import OutputFolder
from ..verifier.edit.contract import Contract, SoundMode
from ..verifier.media.clips import is_clip, is_named_as_video
from ..verifier.outcomes import Status
from ..verifier.video_edit.inputs import VideoInputs
from . import terminal

if TYPE_CHECKING:
    from ..verifier.video_edit.results import ChangeTrack, VideoEditResult

SoundOption = Annotated[
    SoundMode | None, typer.Option(metavar="MODE", help="A video's sound: kept (default), replaced or ignore.")
]
MaxLostFramesOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="How many frames a video may lose at its ends. Default: a twentieth of them."),
]

_SHOWN_TRACKS = 8
_LOG_SECONDS = 10  # between lines of progress, where there is no terminal to draw a bar on


def names_clip(source: str) -> bool:
    return is_named_as_video(source) if is_url(source) else is_clip(source)


def check_clips(
    inputs: VideoInputs,
    contract: Contract,
    oracles: Iterable[Any],
    folder: OutputFolder | None,
    level: EvidenceLevel | None,
    as_json: bool,
) -> NoReturn:
    from ..verifier.video_edit.check import measure_video_edit

    written: list[Path] = []
    with _on_disk(inputs) as local:
        with _progress("checking") as progress:
            result = measure_video_edit(local, contract, oracles=oracles, progress=progress)
        if folder:
            from ..reports.html.video_edit_report import write_video_edit_report

            with _progress("drawing") as progress:
                report = write_video_edit_report(result, local, folder, level=level, progress=progress)
            written = [folder.write_result(result), report]  # the result last, so never beside half of its evidence
    terminal.finish(result, as_json, lambda: _show(result, redact(str(inputs.candidate)), written))


@contextmanager
def _on_disk(inputs: VideoInputs) -> Iterator[VideoInputs]:
    """A video is read more than once, so one at a URL is copied to a temporary folder."""
    with ExitStack() as stack:

        def fetched(location: Any) -> Any:
            if location is None or not is_url(location):
                return location
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pixelfence-"))) / "clip"
            with reading(location, redact(location)) as remote, path.open("wb") as file:
                shutil.copyfileobj(remote, file)
            return path

        given = inputs.source, inputs.candidate, inputs.mask
        source, candidate, mask = map(fetched, given)
        names = tuple(None if one is None else redact(str(one)) for one in given)
        yield replace(inputs, source=source, candidate=candidate, mask=mask, names=names)


@contextmanager
def _progress(doing: str) -> Iterator[Callable[[int, int], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    said = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal said
        if time.monotonic() - said >= _LOG_SECONDS:
            said = time.monotonic()
            terminal.say(f"{doing}: frame {done:,} of {total:,}", err=True)

    yield log


def _show(result: VideoEditResult, name: str, written: list[Path]) -> None:
    terminal.say_status(result.status, f"{name} ({result.width}x{result.height}, {result.frame_count:,} frames)")
    terminal.say_findings(result.findings)
    doubted = f", and {len(result.doubtful_frames):,} more need a look" if result.doubtful_frames else ""
    rows = [("frames", f"{len(result.failed_frames):,} of {result.frame_count:,} failed{doubted}")]
    numbers = {id(track): number for number, track in enumerate(result.changes, 1)}
    for track in result.tracks[:_SHOWN_TRACKS] if result.track_count > 1 else ():
        rows.append((f"change {numbers[id(track)]}" if id(track) in numbers else "where", _track(track)))
    rows += [("", f"and {result.track_count - _SHOWN_TRACKS:,} more")] * (result.track_count > _SHOWN_TRACKS)
    passed = sum(thing.status is Status.PASS for thing in result.kept)
    rows += [("kept", f"{passed} of {len(result.kept)} intact on frame {result.kept_frame:,}")] if result.kept else []
    rows += [("sound", result.sound.described)] if result.sound.described else []
    rows += [("oracle", f"{oracle.name}: {oracle.status}. {oracle.message}") for oracle in result.oracles]
    for label, text in [*rows, *(("applied", transform.message) for transform in result.transforms)]:
        terminal.say_labelled(f"  {label:<9}", text)
    if result.status is Status.PASS:
        terminal.say_labelled("Not checked:", "; ".join(result.not_checked) + ".")
    if result.status is Status.REVIEW and result.changes:
        first = ",".join(map(str, result.changes[0].bbox))
        terminal.say(f"Name the changes that were meant, and the rest is judged without you: add --box {first}")
    if written:
        terminal.say(f"Wrote {', '.join(file.name for file in written)} to {written[0].parent}")


def _track(track: ChangeTrack) -> str:
    seconds = "" if track.start_seconds is None else f" ({track.start_seconds:.2f}-{track.end_seconds:.2f} s)"
    return f"{list(track.bbox)} in {track.named}{seconds}: {track.code.lower().replace('_', ' ')}"
