"""False alarms for suites of any size, with measures drawn from several kinds of noise."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pixelfence.evidence.analysis.history.figures import Gauge

from .watching import flagged

RELEASES = 40
SUITES = {1: 50, 10: 20, 300: 5}  # how many histories are drawn for a suite of so many cases
# Each with a usual value that leaves room for the noise, so that nearly all cases pass their contract.
USUAL = {
    Gauge("export", "max_protected_fraction", 1, False, True): 0.1,
    Gauge("export", "min_requested_fraction", 0.05, True, True): 0.6,
    Gauge("export", "max_color_change", 3.7, False, True): 0.8,
    Gauge("export", "min_detail_kept", 0.3, True, True): 0.8,
    Gauge("export", "max_compression_damage", 1.4, False, True): 0.3,
    Gauge("export", "max_local_change", 4, False, True): 1.2,
}
Shape = tuple[int, int, int]  # releases, cases, measures
NOISES: dict[str, Callable[[np.random.Generator, Shape], np.ndarray]] = {
    "normal, 5%": lambda random, shape: 1 + random.normal(0, 0.05, shape),
    "normal, 15%": lambda random, shape: 1 + random.normal(0, 0.15, shape),
    "log-normal, 30%": lambda random, shape: random.lognormal(0, 0.3, shape),
    "2% to 30%, by case": lambda random, shape: random.lognormal(0, random.uniform(0.02, 0.3, (shape[1], 1)), shape),
    "10%, and 10% shared by a release": lambda random, shape: (
        random.lognormal(0, 0.1, shape) * random.lognormal(0, 0.1, (shape[0], 1, 1))
    ),
    "Student's t with 5 degrees, 10%": lambda random, shape: np.exp(0.1 * random.standard_t(5, shape)),
}


def main() -> None:
    print(f"\n| noise | {' | '.join(f'{cases} cases' for cases in SUITES)} |\n|---|{'---|' * len(SUITES)}")
    random, usual = np.random.default_rng(0), np.array(list(USUAL.values()))
    for name, noise in NOISES.items():
        shares = []
        for cases, histories in SUITES.items():
            drawn = (usual * noise(random, (RELEASES, cases, len(usual))) for _ in range(histories))
            alarms = [bool(found) for values in drawn for found in flagged(tuple(USUAL), values.tolist())[1:]]
            shares.append(f"{np.mean(alarms):.1%}")
        print(f"| {name} | {' | '.join(shares)} |", flush=True)
