"""Masked PSNR and FFmpeg's `ssim`, each of a clip's worst frame. They are handed the right pairing."""

from __future__ import annotations

import gc
import re
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import cv2
import numpy as np

from pixelfence.verifier.coverage.sources import open_source
from pixelfence.verifier.imaging.shapes import grow

from .edits import Excerpt, channels, planar

NAMES = ("masked PSNR", "FFmpeg ssim")
_HALO = 18


def peer_scores(clip: Excerpt, candidate: Path) -> tuple[float, float]:
    allowed, stats = grow(clip.mask, _HALO), candidate.with_suffix(".ssim")
    graph = av.filter.Graph()
    shape = {"width": allowed.shape[1], "height": allowed.shape[0], "format": "yuv420p", "time_base": Fraction(1, 25)}
    feeds = [graph.add_buffer(**shape) for _ in range(2)]
    ssim = graph.add("ssim", stats_file=str(stats))
    for index, feed in enumerate(feeds):
        feed.link_to(ssim, 0, index)
    ssim.link_to(graph.add("buffersink"))
    graph.configure()
    psnr = np.inf
    for index, (before, frame) in enumerate(zip(clip.before, open_source(candidate).frames(), strict=True)):
        after = cv2.copyTo(before, allowed.view(np.uint8), channels(frame.planes()))
        psnr = min(psnr, cv2.PSNR(before, after) + 10 * np.log10(1 - allowed.mean()))
        for feed, side in zip(feeds, (after, before), strict=True):
            pushed = av.VideoFrame.from_ndarray(planar(side), "yuv420p")
            pushed.pts = index
            feed.push(pushed)
        with suppress(av.BlockingIOError):
            graph.vpull()
    del graph, feeds, feed, ssim
    gc.collect()  # the filter writes its file when it is freed
    return float(psnr), min(map(float, re.findall(r"All:([\d.]+)", stats.read_text())))


def best_recall(clean: list[float], faulty: list[float]) -> int:
    """The faults that are found at the threshold, chosen in hindsight, which flags one clean clip in twenty."""
    threshold = sorted(clean)[len(clean) // 20]
    return sum(score < threshold for score in faulty)
