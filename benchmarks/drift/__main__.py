"""Score the shipped contracts, unchanged. Exits with 1 when a target is missed."""

from __future__ import annotations

import argparse
import importlib.util
from pathlib import Path

import numpy as np

from .accuracy import report_trials, run_trials
from .cost import report_cost
from .faults import report_faults, report_no_ops
from .peers import BLAZEDIFF, FIXED_THRESHOLD, REDUCED
from .scenes import autoencoder_scenes, codec_scenes, real_scenes
from .tiles import AUTOENCODERS, PHOTOGRAPHS, round_trips

PARTS = ("accuracy", "faults", "no-ops", "cost")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the round trips are kept; missing ones need PyTorch")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--split", choices=list(PHOTOGRAPHS), default="scoring")
    parser.add_argument("--autoencoder", choices=list(AUTOENCODERS), default="sd-vae")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--huge", action="store_true", help="also time 100 MP, which needs 3 GB")
    options = parser.parse_args()
    parts = [options.only] if options.only else PARTS

    met = True
    trips = [] if parts == ["cost"] else list(round_trips(options.split, options.autoencoder, options.folder))
    if "accuracy" in parts:
        peers, rng = [FIXED_THRESHOLD, REDUCED], np.random.default_rng(options.seed)
        if importlib.util.find_spec("blazediff_interpret"):
            peers.append(BLAZEDIFF)
        else:
            print("blazediff-interpret is not installed, so it is not scored.")
        scenes = [*autoencoder_scenes(trips, rng), *real_scenes(rng), *codec_scenes(options.split, rng)]
        met &= report_trials(list(run_trials(scenes, peers, rng)))
    if "faults" in parts:
        report_faults(trips, np.random.default_rng(options.seed))
    if "no-ops" in parts:
        met &= report_no_ops(trips, np.random.default_rng(options.seed))
    if "cost" in parts:
        met &= report_cost(huge=options.huge)
    return int(not met)


if __name__ == "__main__":
    raise SystemExit(main())
