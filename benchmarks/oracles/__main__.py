"""python -m benchmarks.oracles: prints the tables of docs/benchmarks/oracles.md."""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict

import numpy as np

from pixelfence.verifier.imaging.masks import Mask
from pixelfence.verifier.oracles import OracleInput, OracleResult, OracleSpec, run_oracle

from .files import SPLITS
from .trials import TRIALS, Trial


def judged(name: str, trial: Trial) -> OracleResult:
    area = trial.area
    mask = None if area is None else Mask(area * np.uint8(255) if area.dtype == np.bool_ else area, "mask")
    given = OracleInput(source=trial.source, candidate=trial.candidate, mask=mask, targets=trial.targets)
    return run_oracle(OracleSpec.model_validate({"name": name, **trial.spec}), given)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.oracles", description=__doc__)
    parser.add_argument("oracles", nargs="*", default=list(TRIALS), help=f"any of: {', '.join(TRIALS)}")
    parser.add_argument("--split", choices=SPLITS, help="only these pictures")
    parser.add_argument("--each", action="store_true", help="also print the measures of every trial")
    options = parser.parse_args()
    splits = [options.split] if options.split else SPLITS
    for name in options.oracles:
        counts: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for split in splits:
            for trial in TRIALS[name](split):
                result = judged(name, trial)
                counts[trial.kind][split, result.status] += 1
                if options.each or result.status == "ERROR":
                    figures = {measure.rule: round(measure.value, 3) for measure in result.measures if measure.value}
                    print(trial.kind, trial.file, result.status, figures | result.evidence, result.message, sep=" | ")
        print(f"\n| `{name}`", *(f"| {split}" for split in splits), f"|\n|---|{'---|' * len(splits)}")
        for kind, count in counts.items():
            cells = (" / ".join(str(count[split, status]) for status in ("PASS", "REVIEW", "FAIL")) for split in splits)
            print("|", kind, *(f"| {cell}".replace("0 / 0 / 0", "") for cell in cells), "|")


if __name__ == "__main__":
    main()
