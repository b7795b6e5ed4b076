"""Exposed frames found and good frames failed, on real footage through the real deface and FFmpeg.

python -m benchmarks.coverage --cache DIR --peer PYTHON [--take first] [--verbose]
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import cv2

from pixelfence.verifier import CoverageContract
from pixelfence.verifier.coverage.check import measure_coverage
from tests.support import DATA

from . import tools
from .anonymized import TAKES, anonymized_clips

_MODEL = str(DATA / "models/yunet_n_dynamic.onnx")
_READ_BACK, _FIND = CoverageContract(face_model=_MODEL), CoverageContract(find=("faces",), face_model=_MODEL)
_OURS = ("targets", "--find faces", "neither")
_PEERS = ("peer with targets", "peer without")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where generated clips are kept")
    parser.add_argument("--peer", required=True, help="a Python that has visual-verifier, deface and scikit-video")
    parser.add_argument("--take", choices=list(TAKES), help="only this one")
    parser.add_argument("--verbose", action="store_true", help="name every frame that pixelfence gets wrong")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    found = {}
    with tools.peer(options.peer) as peer:
        for clip in anonymized_clips(options.cache, options.peer, [options.take] if options.take else list(TAKES)):
            media = clip.source, clip.candidate
            searched = measure_coverage(*media, None, _FIND, found=found.get(clip.source))
            found[clip.source] = searched.found
            runs = measure_coverage(*media, clip.targets, _READ_BACK), searched, measure_coverage(*media)
            answers = {way: tools.verdict(run.result) for way, run in zip(_OURS, runs, strict=True)}
            for way, targets in zip(_PEERS, (clip.targets, None), strict=True):
                answers[way] = peer(*media, targets)
            for way, (_, failed, reviewed) in answers.items():
                for group in ("all", clip.method, f"{clip.take} take"):
                    counts[way, group].update(
                        {
                            "exposed": len(clip.exposed),
                            "found": len(clip.exposed & failed),
                            "exposed, to review": len(clip.exposed & reviewed),
                            "good": len(clip.good),
                            "failed": len(clip.good & failed),
                            "good, to review": len(clip.good & reviewed),
                        }
                    )
                wrong = clip.exposed - failed - reviewed, clip.good & failed, clip.good & reviewed
                if options.verbose and way in _OURS and any(wrong):
                    print(clip.candidate.name, way, "missed, failed, to review:", *map(sorted, wrong), flush=True)
    columns = list(counts[_OURS[0], "all"])
    tools.table(["given", *columns], [[way, *counts[way, "all"].values()] for way in (*_OURS, *_PEERS)])
    for way in _OURS[:2]:
        groups = sorted(group for other, group in counts if other == way and group != "all")
        tools.table([way, *columns], [[group, *counts[way, group].values()] for group in groups])


if __name__ == "__main__":
    main()
