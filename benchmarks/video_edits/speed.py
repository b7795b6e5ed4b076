"""The speed of a check at 720p against decoding its two files, and its memory at two lengths."""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import av
import cv2

from pixelfence.verifier.coverage.sources import open_source

from .edits import clean_edit

_RATE = 15  # the clip's own
_SECONDS = (30, 300)


def speed(cache: Path) -> None:
    edit = clean_edit("lama_smoke", cache)
    for seconds in _SECONDS:
        files = [_looped(Path(str(clip)), cache, seconds) for clip in (edit.inputs.source, edit.inputs.candidate)]
        command = [sys.executable, "-m", __name__, *map(str, files), str(seconds)]
        print(f"{seconds} s:", subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip())


def _looped(clip: Path, cache: Path, seconds: int) -> Path:
    """The editor's own packets again and again."""
    looped = cache / f"looped-{seconds}-{clip.name}"
    with av.open(str(looped), "w") as output:
        stream, offset, count = None, 0, 0
        while count < _RATE * seconds:
            with av.open(str(clip)) as container:
                own = container.streams.video[0]
                stream = stream or output.add_stream_from_template(own)
                for packet in (packet for packet in container.demux(own) if packet.size):
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                    output.mux(packet)
                offset, count = offset + own.duration, count + own.frames
    return looped


def _measure(source: str, candidate: str, seconds: str) -> None:
    """In CPU time, on one thread, so that other work on the machine does not count."""
    cv2.setNumThreads(1)
    edit, start = clean_edit("lama_smoke", Path()), time.process_time()
    result = replace(edit, inputs=replace(edit.inputs, source=source)).check(Path(candidate))
    checked, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    figures = {
        "status": result.status,
        "frames": result.frame_count,
        "cpu_s": round(checked - start, 1),
        "peak_mb": peak,
    }
    if int(seconds) == _SECONDS[0]:
        for file in (source, candidate):
            deque(open_source(file).frames(), 0)
        figures["share_of_decoding_speed"] = round((time.process_time() - checked) / (checked - start), 2)
    print(json.dumps(figures))


if __name__ == "__main__":
    _measure(*sys.argv[1:])
