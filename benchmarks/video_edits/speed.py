"""The speed of a check at 720p against decoding its two files, and its memory at two lengths."""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import av

from .edits import clean_edit

_RATE = 15  # the clip's own
_SECONDS = (30, 300)


def speed(cache: Path) -> None:
    edit = clean_edit("lama_smoke", cache)
    for seconds in _SECONDS:
        files = [_looped(Path(str(clip)), cache, seconds) for clip in (edit.inputs.source, edit.inputs.candidate)]
        command = [sys.executable, "-m", __name__, *map(str, files)]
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


def _measure(source: str, candidate: str) -> None:
    from dataclasses import replace

    edit, start = clean_edit("lama_smoke", Path()), time.process_time()
    for file in (source, candidate):
        with av.open(file) as container:
            for _ in container.decode(video=0):
                pass
    decoded = time.process_time()
    result = replace(edit, inputs=replace(edit.inputs, source=source)).check(Path(candidate))
    decoding, checking = decoded - start, time.process_time() - decoded
    figures = {
        "status": result.status,
        "frames": result.frame_count,
        "decoding_cpu_s": round(decoding, 1),
        "checking_cpu_s": round(checking, 1),
        "share_of_decoding_speed": round(decoding / checking, 2),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    _measure(*sys.argv[1:])
