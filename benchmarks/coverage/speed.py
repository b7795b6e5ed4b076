"""Frames a second on deface's 1080p output, as a ratio to the peer's, and peak memory.

python -m benchmarks.coverage.speed --cache DIR --peer PYTHON
"""

from __future__ import annotations

import argparse
import csv
import json
from functools import partial
from pathlib import Path

import av
import numpy as np

from pixelfence.verifier.coverage.sources import open_source
from tests.support import DATA

from ..turns import COMMAND, race, run, use_bytecode
from .anonymized import deface, ffmpeg

_SCENES, _ROLES, _SIZE = ("signer", "classroom"), ("source", "candidate"), (1920, 1088)
_FIND = "--find=faces", f"--face-model={DATA / 'models/yunet_n_dynamic.onnx'}"
_SEGMENT = 30  # frames that are encoded; longer clips repeat their packets


def _repeat(segment: Path, path: Path, times: int) -> None:
    with av.open(path, "w") as output:
        stream = None
        for turn in range(times):
            with av.open(segment) as source:
                video = source.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                for packet in source.demux(video):
                    if packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + turn * video.duration, packet.dts + turn * video.duration
                        packet.stream = stream
                        output.mux(packet)


def clip(folder: Path, scene: str, count: int, peer: str) -> list[Path]:
    """Real footage, enlarged to the 1920x1088 that deface makes of 1080p, and what deface makes of that."""
    source, segments = DATA / "reported" / scene, [folder / f"{scene}-1080-{role}.mp4" for role in _ROLES]
    paths = [folder / f"{scene}-{count}-{name}" for name in ("source.mp4", "candidate.mp4", "targets.csv")]
    if not segments[1].exists():
        scaled = "-vf", f"scale={_SIZE[0]}:{_SIZE[1]}", "-frames:v", _SEGMENT
        ffmpeg("-i", source / "source.mp4", *scaled, "-an", segments[0])
        deface(peer, *segments, "--scale", "640x384")
    for segment, path in zip(segments, paths, strict=False):
        _repeat(segment, path, count // _SEGMENT)
    scale = np.tile(np.divide(_SIZE, open_source(source / "source.mp4").info.size), 2)
    with (source / "targets.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    with paths[2].open("w", newline="") as file:
        csv.writer(file).writerows(
            [header]
            + [
                [start + int(number), id, *(np.array(box, int) * scale).astype(int)]
                for start in range(0, count - _SEGMENT + 1, _SEGMENT)
                for number, id, *box in rows
                if int(number) <= _SEGMENT
            ]
        )
    return paths


def _commands(paths: list[Path], options: argparse.Namespace) -> tuple[partial, partial]:
    source, candidate, targets = paths
    given = [f"--targets={targets}"]
    theirs = "-m", "visual_verifier", "video", f"--reference={source}", f"--candidate={candidate}", *given
    ours = partial(run, COMMAND, "cover", source, candidate, *(_FIND if options.find else given), "--json")
    return ours, partial(run, options.peer, *theirs, "--json", exits=(0, 1, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where generated clips are kept")
    parser.add_argument("--peer", required=True, help="a Python that has visual-verifier and deface")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--find", action="store_true", help="pixelfence finds the faces itself")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    use_bytecode(options.cache)
    for scene in _SCENES:
        ours, peer = _commands(clip(options.cache, scene, _SEGMENT, options.peer), options)
        ours(), peer()
        ours, peer = _commands(clip(options.cache, scene, options.frames, options.peer), options)
        ended = race(f"{scene}: visual-verifier / pixelfence", peer, ours, options.turns)
        print(*(f"  {json.loads(one.output)['status']}, {one.megabytes:.0f} MB" for one in ended), sep=" against")


if __name__ == "__main__":
    main()
