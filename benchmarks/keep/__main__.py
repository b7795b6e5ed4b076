"""Score `keep` on the round trips of benchmarks/drift and on real edits. Exits with 1 when a target is missed."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from ..drift.tiles import AUTOENCODERS, PHOTOGRAPHS, round_trips
from .objects import report_objects
from .printing import report_prices, report_real_print

PARTS = ("prices", "real", "objects")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.keep", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the round trips are kept; missing ones need PyTorch")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--split", choices=list(PHOTOGRAPHS), default="scoring")
    parser.add_argument("--autoencoder", choices=list(AUTOENCODERS), default="sd-vae")
    options = parser.parse_args()
    parts, met = [options.only] if options.only else PARTS, True
    trips = [] if parts == ["real"] else list(round_trips(options.split, options.autoencoder, options.folder))
    if "prices" in parts:
        met &= report_prices(trips, np.random.default_rng(2026))
    if "real" in parts:
        met &= report_real_print("requests" if options.split == "scoring" else "instruction")
    if "objects" in parts:
        met &= report_objects(trips, np.random.default_rng(2026))
    return int(not met)


if __name__ == "__main__":
    raise SystemExit(main())
