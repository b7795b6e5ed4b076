"""The containment check for video, from inputs as users have them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

from ..coverage.frames import Frame
from ..coverage.letterbox import Letterboxed
from ..coverage.video import VideoFrame
from ..edit.blind_spots import WITHOUT_ORACLE
from ..edit.check import written_boxes
from ..edit.contract import Contract
from ..edit.oracle_calls import OracleChoice, oracle_specs
from ..imaging.masks import MaskConvention, MaskFit
from ..measures import DOUBT, Ruling
from ..media import ImageInput
from ..oracles import OracleSpec, needs_pixels
from ..outcomes import Box, Code, Status, VerificationError, verdict
from .clip import SAME_SHAPE, Clip, telling_lengths
from .framing import Shot
from .inputs import VideoInputs
from .order import FrameOrder
from .pace import USUAL_RATE
from .results import VideoEditResult
from .sampling import Oracles
from .sound import check_sound
from .tracks import MAX_TRACKS, TrackLog, findings_of, frames_of, spans_of
from .watching import ClipWatch

Progress = Callable[[int, int], None]
"""It is told how many of the candidate's frames are done, and about how many there are."""

_BATCH_PIXELS, _LONGEST_BATCH = 45_000_000, 64  # 48 frames of 720p are held at a time
_MAY_BE_LOST = 1 / 20


def check_video_edit(
    source: ImageInput,
    candidate: ImageInput,
    mask: ImageInput | None,
    contract: Contract,
    *,
    boxes: Sequence[Box] = (),
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    oracles: Iterable[OracleChoice] = (),
    keep: Sequence[Box | ImageInput] = (),
    progress: Progress | None = None,
) -> VideoEditResult:
    """Check that a video edit changed what it was asked to change on every frame, and nothing else.

    Args:
        source: The path of the clip before the edit: a video, an animation or a folder of frames.
        candidate: The same, after the edit.
        mask: What may change: a mask video, a folder of masks, one still mask, or a file of targets. With neither a
            mask nor `boxes`, the result lists the changes as `tracks`.
        contract: The limits, such as `Contract.from_file("drift")`. Its `sound` and `max_lost_frames` are for video.
        boxes: Places that may change on every frame, as `(left, top, right, bottom)` in the source's pixels.
        mask_convention: What marks the edit, as for `check_edit`. A moving mask may be of any gray or colour.
        mask_fit: `scale` or `letterbox`, for a mask of another size.
        oracles: What is to judge the new content on sampled frames, such as `["blend"]`.
        keep: What must survive wherever it lands, as for `check_edit`. Objects are marked on the first frame.
        progress: A function that is told how many frames are done, and of about how many.

    Returns:
        The measurements. Frames that correspond to nothing in the source give a result whose `status` is ERROR.

    Raises:
        VerificationError: The inputs cannot be evaluated. Its `code` and `message` say why.

    Example:
        >>> result = check_video_edit("clip.mp4", "removed.mp4", "mask.mp4", Contract.from_file("drift"))
        >>> result.status, result.failed_frames
    """
    if not isinstance(contract, Contract):
        kind = type(contract).__name__
        raise VerificationError(Code.USAGE, f"The contract is a {kind}. Pass Contract.from_file(path).")
    inputs = VideoInputs(source, candidate, mask, boxes, mask_convention, mask_fit)
    return measure_video_edit(inputs, contract.keeping(keep), oracles=oracles, progress=progress)


def measure_video_edit(
    inputs: VideoInputs,
    contract: Contract,
    *,
    oracles: Iterable[OracleChoice] = (),
    later: Iterable[OracleSpec] = (),
    progress: Progress | None = None,
) -> VideoEditResult:
    """`later` are the oracles that the caller will ask itself, about the result's `samples`."""
    _require_honoured(contract)
    if inputs.mask is None and (inputs.mask_convention or inputs.mask_fit):
        raise VerificationError(Code.USAGE, "A mask's convention or fit is given, and no mask. Name the mask too.")
    inputs = replace(inputs, boxes=written_boxes(inputs.boxes))
    specs = oracle_specs(oracles)
    if blind := [spec.name for spec in specs if not needs_pixels(spec)]:
        raise VerificationError(
            Code.USAGE, f"the oracle `{blind[0]}` judges one still's file. Leave it out for a video."
        )
    files = [spec.read_files() for spec in specs]
    with telling_lengths(inputs), closing(Clip(inputs, contract)) as clip:
        log = TrackLog(clip.framing.size, clip.source.info.size)
        judges = Oracles(specs, files, log, blends=any(spec.name == "blend" for spec in (*specs, *later)))
        watch = ClipWatch(clip, log, judges)
        order = FrameOrder(log, redrawn=clip.free)
        shots = _watched(clip, log, progress)
        shots = order.in_place(shots) if contract.max_local_change is not None else shots
        length = min(max(_BATCH_PIXELS // (log.source_size[0] * log.source_size[1]), 2), _LONGEST_BATCH)
        while watch.add(islice(shots, length)):
            pass
        clip.masks.require_frames(clip.timeline.counts[0])
    _require_two_sides(clip, watch)
    count = clip.timeline.paired
    _hold_shape(clip, log)
    clip.pace.judge(log)
    watch.judge_framing(clip.framing, count)
    watch.finish(count, clip.timeline.lengths[1].rate or clip.timeline.lengths[0].rate or USUAL_RATE)
    order.look_further(clip.source)
    return _result(clip, contract, log, watch, judges)


def _require_honoured(contract: Contract) -> None:
    """A key that video does not honour is refused, since passing over it would be no check."""
    refused = {
        "`registration`": (contract.registration, "Use `reframe: true`, which finds one shift and zoom for the clip."),
        "`metrics`": (contract.metrics, "Leave it out."),
        f"`color: {contract.color}`": (contract.color in {"identical", "convert"}, "Use `match` or `ignore`."),
    }
    for key, (stated, way_out) in refused.items():
        if stated:
            raise VerificationError(Code.INVALID_CONTRACT, f"{key} is for stills, and these are clips. {way_out}")


def _watched(clip: Clip, log: TrackLog, progress: Progress | None) -> Iterator[Shot]:
    for shot in clip.shots():
        if _signal(shot.pair.before) != _signal(shot.pair.after):
            message = "the clips are tagged differently for HDR or for wide gamut, so players show other colours"
            log.add(log.everywhere(shot.number, shot.number, Code.COLOR_CHANGED, "block", message), "hdr")
        if progress:
            progress(shot.number, max(clip.timeline.lengths[1].frames, shot.number))
        yield shot


def _signal(frame: Frame) -> tuple[int, bool]:
    """The transfer if it is PQ or HLG, and whether the primaries are BT.2020's. The numbers are ITU-T H.273's."""
    frame = frame.whole if isinstance(frame, Letterboxed) else frame
    if not isinstance(frame, VideoFrame):
        return 0, False
    transfer = frame.decoded.color_trc
    return (transfer, True) if transfer in {16, 18} else (0, frame.decoded.color_primaries == 9)


def _require_two_sides(clip: Clip, watch: ClipWatch) -> None:
    if watch.samples.spans and clip.masks.stated and not (watch.saw_protected and watch.saw_requested):
        marked = "lets every pixel change" if watch.saw_requested else "lets no pixel change"
        raise VerificationError(
            Code.MASK_ONE_SIDED,
            f"{clip.masks.name} {marked} on the frames that were compared, so there is nothing to prove. "
            "Check its convention, and that it belongs to this source.",
        )


def _hold_shape(clip: Clip, log: TrackLog) -> None:
    """Equal samples are shown stretched if the pixels' shape was lost. A resize that makes up for that is fine."""
    before, after = clip.shapes
    if not any(math.isclose(had, has, rel_tol=SAME_SHAPE) for had, has in zip(before, after, strict=True)):
        message = (
            f"players show it stretched: its pixel aspect ratio is {after[0]:.3g}, and the source's {before[0]:.3g}"
        )
        log.add(log.everywhere(1, clip.timeline.paired, Code.FRAME_CHANGED, "block", message), "shape")


def _hold_length(clip: Clip, log: TrackLog) -> Ruling:
    timeline, ruling, allowed = clip.timeline, Ruling(), clip.contract.max_lost_frames
    (had, has), lost = timeline.counts, sum(timeline.lost)
    counts = f"{clip.candidate.name} has {has:,} frames and {clip.source.name} has {had:,}"
    if timeline.paired < has:
        way_out = "Trim it, or use the `drift` contract, which finds what the other frames show."
        ruling.at_most(
            "extra_frames", has - timeline.paired, 0, "block", Code.FRAME_COUNT_MISMATCH, f"{counts}. {way_out}"
        )
    if allowed is None:
        allowed = 0 if clip.contract.max_local_change is None else int(_MAY_BE_LOST * had)
    message = (
        f"{counts}: {lost:,} are lost, and at most {allowed:,} may be. If that is meant, add --max-lost-frames {lost}"
    )
    ruling.at_most("max_lost_frames", lost, allowed, "block", Code.FRAMES_LOST, message)
    dubbed = clip.contract.sound != "kept"  # new speech may need more picture than there was
    if timeline.tail and (timeline.tail[0] == "held" or not dubbed) and timeline.extra > max(_MAY_BE_LOST * has, 1):
        message = f"the candidate outlasts the source, with frames that {timeline.tail[1]}"
        log.add(log.everywhere(has - timeline.extra + 1, has, Code.FRAMES_OUT_OF_ORDER, "review", message))
    for first, last in () if clip.free else spans_of(clip.busy_bars):
        log.add(
            log.everywhere(first, last, Code.FRAME_CHANGED, "block", "something is drawn on the bars round the picture")
        )
    return ruling


def _result(clip: Clip, contract: Contract, log: TrackLog, watch: ClipWatch, judges: Oracles) -> VideoEditResult:
    timeline, length = clip.timeline, _hold_length(clip, log)
    heard = check_sound(clip.source, clip.candidate, contract.sound, clip.pace.timing())
    tracks = log.finished(clip.pace.times())
    findings = sorted((*findings_of(tracks), *length.findings, *heard.findings), key=lambda one: -one.status.severity)
    failed = frames_of([track for track in tracks if track.status in {Status.FAIL, Status.ERROR}])
    doubtful = set(frames_of([track for track in tracks if track.status is Status.REVIEW])).difference(failed)
    rates = [length.rate and round(length.rate, 3) for length in timeline.lengths]
    kept_frame, kept = watch.keeping.worst if watch.keeping else (None, [])
    return VideoEditResult(
        status=verdict(findings),
        findings=tuple(findings),
        kind="frames" if clip.candidate.info.kind == "frames" else "video",
        width=log.source_size[0],
        height=log.source_size[1],
        frame_count=timeline.paired,
        source_frame_count=timeline.counts[0],
        rate=rates[1],
        source_rate=rates[0],
        failed_frames=tuple(failed),
        doubtful_frames=tuple(sorted(doubtful)),
        tracks=tuple(tracks[:MAX_TRACKS]),
        track_count=len(tracks),
        sound=heard.result,
        measures=(*log.measures.values(), *length.measures),
        kept=tuple(kept),
        kept_frame=kept_frame,
        oracles=judges.results,
        samples=tuple(watch.samples.spans),
        transforms=(*clip.masks.transforms, *timeline.transforms(), *clip.framing.transforms, *watch.transforms()),
        not_checked=tuple(_not_checked(clip, log, watch.protected.highest_limit, judged=bool(judges.results))),
        contract=contract,
    )


def _not_checked(clip: Clip, log: TrackLog, limit: float, *, judged: bool) -> Iterator[str]:
    contract, free = clip.contract, clip.free
    drifts = contract.max_local_change is not None and not free
    spots = {
        WITHOUT_ORACLE: not judged,
        "whether anything was edited at all": not contract.min_requested_fraction,
        "whether the changes are in the right places": not (free or clip.masks.stated),
        "all but what is kept": free,
        "changes too faint, small or brief to stand out from a codec's noise": drifts,
        f"changes that score under {limit:.1f}, in a clip this noisy": limit > (contract.max_local_change or 0) * DOUBT,
        f"changes of up to {contract.channel_tolerance} levels": contract.channel_tolerance and not (drifts or free),
        "small changes in the halo round the mask": contract.halo and clip.masks.stated,
        "detail finer than {}x{} shows".format(*log.size): log.size != log.source_size,
        "faint changes to what is kept, between the sampled frames": contract.keep,
        "who is shown: a kept face was not redrawn, which is no claim about identity": "faces" in contract.keep,
        "the frames that were lost": any(clip.timeline.lost),
        "the sound": contract.sound == "ignore",
        "what the new sound says, and whether the lips match it": contract.sound == "replaced",
    }
    return (spot for spot, applies in spots.items() if applies)
