"""Keep examples on disk, a hundred clips to a file, since making them takes as long as learning from them."""

from __future__ import annotations

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from pixelfence.verifier.media.strips import usable_cores

from .examples import examples

SHAPES = ("square", "wide")
STEPS = 63  # of a stored byte in one unit of a map
_CLIPS = 100


def _write(folder: Path, split: str, number: int) -> Path:
    path = folder / f"{split}-{number}.npz"
    if path.exists():
        return path
    cv2.setNumThreads(1)
    made = [example for seed in range(number * _CLIPS, (number + 1) * _CLIPS) for example in examples(split, seed)]
    arrays = {}
    for shape in SHAPES:
        chosen = [one for one in made if (len(one.view.maps) == one.view.maps.shape[1]) == (shape == "square")]
        arrays[f"{shape} maps"] = np.stack([np.rint(one.view.maps * STEPS).astype(np.int8) for one in chosen])
        arrays[f"{shape} facts"] = np.stack([one.view.facts for one in chosen])
        arrays[f"{shape} labels"] = np.array([one.exposed for one in chosen], np.float32)
    np.savez(unfinished := path.with_suffix(".part.npz"), **arrays)
    return unfinished.rename(path)


def load(folder: Path, split: str, clips: int) -> dict[str, list[np.ndarray]]:
    """Maps, facts and labels, for each shape of view. What is not in `folder` yet is made."""
    with ProcessPoolExecutor(usable_cores()) as pool:
        shards = [np.load(path) for path in pool.map(partial(_write, folder, split), range(clips // _CLIPS))]
    return {
        shape: [np.concatenate([shard[f"{shape} {part}"] for shard in shards]) for part in ("maps", "facts", "labels")]
        for shape in SHAPES
    }
