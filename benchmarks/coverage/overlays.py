"""Frames that pass with no targets, when FFmpeg only drew on real footage or the arguments are swapped. None should.

python -m benchmarks.coverage.overlays --cache DIR --peer PYTHON
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

import cv2

from pixelfence.verifier.coverage.check import measure_coverage

from . import tools
from .anonymized import TAKES, anonymized_clips, ffmpeg

_FRAMES = 12
_STAMP = r"drawtext=text='CAM 1 %{pts\:hms}':fontcolor=white:font=DejaVu Sans"
_OVERLAYS = {
    "timestamp, 12 to 44 px": [
        f"{_STAMP}:fontsize=12:x=8:y=8",
        f"{_STAMP}:fontsize=22:x=10:y=h-40",
        f"{_STAMP}:fontsize=26:x=10:y=h*0.6:borderw=2",
        f"{_STAMP}:fontsize=44:x=5:y=h/2:borderw=2:bordercolor=white",
    ],
    "timestamp, 90 px": [f"{_STAMP}:fontsize=90:x=-250:y=h/3:borderw=4:bordercolor=white"],
    "timestamp, translucent": [f"{_STAMP}:fontsize=36:x=10:y=h/2:alpha=0.4"],
    "timestamp on a box": [
        f"{_STAMP}:fontsize=18:x=20:y=h*0.7:box=1:boxborderw=8:boxcolor=black@{alpha}" for alpha in (1, 0.5)
    ],
    "outline": ["drawbox=iw/3:ih/4:iw/5:ih/3:red:3"],
    "translucent box": ["drawbox=iw/3:ih/4:iw/4:ih/2:black@0.5:fill"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where generated clips are kept")
    parser.add_argument("--peer", required=True, help="a Python that has deface and scikit-video")
    parser.add_argument("--take", choices=list(TAKES), default="second", help="the limits were chosen on the first")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    clips = list(anonymized_clips(options.cache, options.peer, [options.take]))
    pairs = [("arguments swapped", clip.candidate, clip.source) for clip in clips]
    for source in dict.fromkeys(clip.source for clip in clips):
        for kind, filters in _OVERLAYS.items():
            for index, graph in enumerate(filters):
                if not (drawn := source.with_stem(f"{source.stem}-{kind}-{index}")).exists():
                    ffmpeg("-i", source, "-vf", graph, "-frames:v", _FRAMES, "-preset", "veryfast", drawn)
                pairs.append((kind, source, drawn))
    passed = defaultdict(list)
    for kind, source, candidate in pairs:
        passed[kind] += [not frame.codes for frame in measure_coverage(source, candidate).tables]
    tools.table(["Change", "Frames", "Passed"], [[kind, len(frames), sum(frames)] for kind, frames in passed.items()])


if __name__ == "__main__":
    main()
