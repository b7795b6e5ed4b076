"""Video edits: real verdicts, planted faults, clean clips encoded again, and speed.

python -m benchmarks.video_edits {real,tuning,scoring,speed} --cache DIR
"""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2

from . import accuracy
from .edits import SCORING, TUNING
from .speed import speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "tuning", "scoring", "speed"])
    parser.add_argument("--cache", type=Path, required=True, help="where generated clips are kept")
    parser.add_argument("--seed", type=int, default=1, help="for where and when the faults are planted")
    parser.add_argument("--only", default="", help="`clean`, or a part of a fault's name")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    if options.part == "real":
        accuracy.real()
    elif options.part == "speed":
        speed(options.cache)
    else:
        names = TUNING if options.part == "tuning" else SCORING
        accuracy.trials(names, options.cache, seed=options.seed, only=options.only, with_peers=not options.no_peers)


if __name__ == "__main__":
    main()
