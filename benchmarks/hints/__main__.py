"""python -m benchmarks.hints [accuracy|speed|real]: prints the tables of docs/benchmarks/hints.md."""

from __future__ import annotations

import argparse

from .accuracy import DOUBLES, confusion_table, doubles_table, summary, trials
from .faults import FAULTS
from .real import real_table, redrawn_table
from .scenes import PICTURES
from .speed import speed_table

_SINGLE_TARGET, _DOUBLE_TARGET = 0.95, 0.8


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hints", description=__doc__)
    parser.add_argument("part", nargs="?", default="accuracy", choices=["accuracy", "speed", "real"])
    parser.add_argument("--split", default="scoring", choices=list(PICTURES))
    parser.add_argument("--singles", type=int, default=40, help="trials for each cause")
    parser.add_argument("--doubles", type=int, default=5, help="trials for each pair of causes")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    if options.part != "accuracy":
        print(*(speed_table() if options.part == "speed" else [*real_table(), "", *redrawn_table()]), sep="\n")
        return 0
    singles = list(trials(options.split, [(cause,) for cause in FAULTS], options.singles, options.seed))
    print(*confusion_table(singles), "", summary("first hint right", singles), "", sep="\n", flush=True)
    doubles = list(trials(options.split, DOUBLES, options.doubles, options.seed))
    print(*doubles_table(doubles), "", summary("both causes named", doubles), sep="\n")
    targets = ((singles, _SINGLE_TARGET), (doubles, _DOUBLE_TARGET))
    return int(any(sum(trial.right for trial in rows) < target * len(rows) for rows, target in targets))


if __name__ == "__main__":
    raise SystemExit(main())
