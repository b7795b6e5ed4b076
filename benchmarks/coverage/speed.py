"""Frames a second on deface's 1080p output beside the peer, and peak memory from 300 to 3,000 frames.

python -m benchmarks.coverage.speed --cache DIR --peer PYTHON
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from pixelfence.verifier.coverage.sources import open_source
from tests.support import DATA

from .anonymized import deface, ffmpeg

_SCENES, _ROLES, _SIZE = ("signer", "classroom"), ("source", "candidate"), (1920, 1088)
_PEER = "visual-verifier"
_MODEL = DATA / "models/yunet_n_dynamic.onnx"
_SEGMENT = 30  # frames that are encoded; longer clips repeat their packets
# The floor under any tool: both files decoded side by side, and nothing measured.
_DECODE = """
import json, sys, av, concurrent.futures
def count(path):
    with av.open(path) as container:
        container.streams.video[0].thread_type = "NONE"
        return sum(1 for _ in container.decode(video=0))
with concurrent.futures.ThreadPoolExecutor() as pool:
    print(json.dumps({"status": "none", "frames": list(pool.map(count, sys.argv[1:]))}))
"""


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
        ffmpeg(
            "-i",
            source / "source.mp4",
            "-vf",
            f"scale={_SIZE[0]}:{_SIZE[1]}",
            "-frames:v",
            _SEGMENT,
            "-an",
            segments[0],
        )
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


class _Timing(NamedTuple):
    wall: float
    cpu: float
    peak_mib: int
    status: str


def _timed(command: list[str | Path]) -> _Timing:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        status = json.load(process.stdout)["status"]
        usage = os.wait4(process.pid, 0)[2]
    return _Timing(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, status)


def _commands(paths: list[Path], peer: str) -> dict[str, list[str | Path]]:
    source, candidate, targets = paths
    flags = [f"--targets={targets}", "--json"]
    cover = [sys.executable, "-m", "pixelfence.cli", "cover", source, candidate]
    media = f"--reference={source}", f"--candidate={candidate}"
    return {
        "pixelfence": [*cover, *flags],
        "pixelfence --find faces": [*cover, "--find=faces", f"--face-model={_MODEL}", "--json"],
        "decoding alone": [sys.executable, "-c", _DECODE, source, candidate],
        _PEER: [peer, "-m", "visual_verifier", "video", *media, *flags],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where generated clips are kept")
    parser.add_argument("--peer", required=True, help="a Python that has visual-verifier and deface")
    parser.add_argument("--frames", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--turns", type=int, default=3, help="the tools take turns, and each one's median counts")
    parser.add_argument("--prepare", action="store_true", help="only generate the clips")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    if not options.prepare:  # in a process of its own, since a child's peak memory starts from its parent's
        subprocess.run([sys.executable, "-m", __spec__.name, *sys.argv[1:], "--prepare"], check=True)
    clips = {
        (scene, count): clip(options.cache, scene, count, options.peer) for scene in _SCENES for count in options.frames
    }
    if options.prepare:
        return
    print(
        "| clip | frames | tool | verdict | frames a second | to the peer | CPU ms a frame | to the peer | peak MiB |"
    )
    print("|---|--:|---|---|--:|--:|--:|--:|--:|")
    for (scene, count), paths in clips.items():
        commands = _commands(paths, options.peer)
        turns = [{tool: _timed(command) for tool, command in commands.items()} for _ in range(options.turns)]
        medians = {tool: sorted(turn[tool] for turn in turns)[len(turns) // 2] for tool in commands}
        for tool, (wall, cpu, peak_mib, status) in medians.items():
            peer = medians[_PEER]
            figures = f"{count / wall:.1f} | {peer.wall / wall:.2f} | {1000 * cpu / count:.1f} | {peer.cpu / cpu:.2f}"
            print(f"| {scene} | {count:,} | {tool} | {status} | {figures} | {peak_mib} |", flush=True)


if __name__ == "__main__":
    main()
