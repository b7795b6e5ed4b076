"""A small film of the source beside the candidate, so that the two cannot fall out of step.

It comes in reels that the page loads as it needs them, so a clip of any length plays. No file of the user's is copied.
"""

from __future__ import annotations

import base64
import io
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ....evidence.analysis.wording import in_words
from ....verifier.video_edit.results import VideoEditResult
from ..bundles import Bundles
from ..page_data import Film, FilmTrack, Reference

if TYPE_CHECKING:
    from ....verifier.imaging.masks import Mask
    from ....verifier.video_edit.framing import Shot

_SIDE = 640  # pixels of each half, at most
_REEL = 300  # frames; about a megabyte and a half
_BITS = 0.1  # for each pixel
_USUAL_RATE = 24  # for a folder of frames
_OUTLINE = (0, 190, 240)
# VP8, which every browser plays without a licence. A keyframe every dozen frames keeps stepping back quick.
_SETTINGS = {"deadline": "realtime", "cpu-used": "-12", "g": "12", "qmax": "36", "threads": "1"}


class Filming:
    def __init__(self, bundles: Bundles, found: VideoEditResult) -> None:
        self._bundles, self._found = bundles, found
        factor = min(_SIDE / max(found.width, found.height), 1)
        self._size = max(round(found.width * factor / 2), 1) * 2, max(round(found.height * factor / 2), 1) * 2
        self._rate = Fraction(min(max(found.rate or found.source_rate or _USUAL_RATE, 1), 120)).limit_denominator(1001)
        self._reels: list[Reference] = []
        self._open: tuple[io.BytesIO, Any, Any] | None = None
        self._outline: tuple[Mask, Any] | None = None
        self._masked = False

    def add(self, shot: Shot) -> None:
        import av
        import cv2

        from ....verifier.video_edit.framing import rgb_of

        mask = shot.layout.mask
        if self._outline is None or self._outline[0] is not mask:
            marked = cv2.resize(mask.requested.view(np.uint8), self._size, interpolation=cv2.INTER_NEAREST)
            self._outline = mask, cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        self._masked = self._masked or mask.stated
        sides = zip((shot.before, shot.after), shot.reading, strict=True)
        halves = (rgb_of(side.resized(self._size), matrix) for side, matrix in sides)
        both = np.hstack([cv2.drawContours(half, self._outline[1], -1, _OUTLINE, 2) for half in halves])
        if self._open is None:
            container = av.open(file := io.BytesIO(), "w", format="webm")
            stream: Any = container.add_stream("libvpx", self._rate, _SETTINGS)
            stream.height, stream.width = both.shape[:2]
            stream.bit_rate = round(_BITS * stream.height * stream.width * self._rate)
            self._open = file, container, stream
        _, container, stream = self._open
        frame = av.VideoFrame.from_ndarray(np.asarray(cv2.cvtColor(both, cv2.COLOR_RGB2YUV_I420), np.uint8), "yuv420p")
        frame.pts = (shot.number - 1) % _REEL
        container.mux(stream.encode(frame))
        if shot.number % _REEL == 0:
            self._end_reel()

    def finish(self) -> Film:
        self._end_reel()
        found = self._found
        return Film(
            size=(found.width, found.height),
            rate=float(self._rate),
            frames=found.frame_count,
            reel_frames=_REEL,
            reels=self._reels,
            masked=self._masked,
            tracks=[
                FilmTrack(label=in_words(one.code), status=one.status, last=one.last_frame, path=one.path)
                for one in found.tracks
            ],
        )

    def _end_reel(self) -> None:
        if self._open:
            (file, container, stream), self._open = self._open, None
            container.mux(stream.encode(None))
            container.close()
            self._reels.append(self._bundles.add(base64.b64encode(file.getvalue()).decode()))
