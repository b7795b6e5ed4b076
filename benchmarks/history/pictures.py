"""A steady but noisy editor on real photographs, measured under `drift`, and faults that stay within that contract."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from pixelfence.evidence.analysis.history.figures import Gauge
from pixelfence.verifier import Contract, check_edit
from pixelfence.verifier.edit.rules import rule_of
from tests.support import DATA

from .watching import flagged

PHOTOS = ("city.png", "dog.png", "guitar.png", "mies.png", "night.png", "canyon.jpg", "dish.jpg", "colorado_sign.jpg")
SIZE, HOLE = 256, (slice(90, 170), slice(40, 120))
RELEASES, ORDERS = 40, 50
CONTRACT = Contract.from_file("drift")
GAUGES = tuple(Gauge("export", limit.key, limit.value, limit.rule.at_least, True) for limit in CONTRACT.limits())
Fault = Callable[[np.ndarray], np.ndarray]
FAULTS: dict[str, Fault] = {
    "a tint of 3 levels": lambda image: image + np.array([3, 0, -3]),
    "a tint of 2 levels": lambda image: image + np.array([2, 0, -2]),
    "a blur of 0.6 pixels": lambda image: cv2.GaussianBlur(image, (0, 0), 0.6),
}


@cache
def _source(name: str) -> np.ndarray:
    return cv2.resize(cv2.imread(str(DATA / "photos" / name)), (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def measured(name: str, seed: int, fault: Fault = lambda image: image) -> list[float]:
    """Each seed has another fill, exposure, cast, softness, grain and JPEG quality."""
    random, source = np.random.default_rng([seed, PHOTOS.index(name)]), _source(name)
    image, mask = source.astype(np.float32), np.zeros((SIZE, SIZE), np.uint8)
    mask[HOLE] = 255
    image[HOLE] = np.roll(image, random.integers(40, SIZE - 40, 2), (0, 1))[HOLE]
    image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 0.42)) * random.normal(1, 0.006)
    image = fault(image + random.normal(0, 0.4, 3) + random.normal(0, random.uniform(1, 2.5), image.shape))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(88, 96))]
    candidate = cv2.imdecode(cv2.imencode(".jpg", image.round().clip(0, 255).astype(np.uint8), quality)[1], 1)
    result = check_edit(source[..., ::-1].copy(), candidate[..., ::-1].copy(), mask, CONTRACT, hints=False)
    values = {measure.rule: measure.value for measure in result.measures if rule_of(measure.rule)}
    return [values.get(gauge.rule, gauge.limit) for gauge in GAUGES]


def main() -> None:
    steady = np.array([[measured(name, seed) for name in PHOTOS] for seed in range(RELEASES)])
    random = np.random.default_rng(0)
    histories = [np.stack([random.permutation(case) for case in steady.swapaxes(0, 1)], 1) for _ in range(ORDERS)]
    alarms = np.array([[bool(found) for found in flagged(GAUGES, history.tolist())[1:]] for history in histories])
    print(f"\nSteady releases flagged: {alarms.mean():.1%} of {alarms.size:,}, and {alarms[:, :3].mean():.1%} of the")
    print(f"three after the first. The worst history had {alarms.sum(axis=1).max()} of {RELEASES - 1}.\n")

    print("| fault in all cases | cases that still pass | flagged after 1 release | after 5 | after 20 |")
    print("|---|---|---|---|---|")
    for name, fault in FAULTS.items():
        faulty = [measured(photo, RELEASES, fault) for photo in PHOTOS]
        passing = sum(all(map(Gauge.holds, GAUGES, values)) for values in faulty)
        found = (
            [flagged(GAUGES, [*history[:good].tolist(), faulty])[-1] for history in histories] for good in (1, 5, 20)
        )
        shares = (f"{np.mean([bool(c) for c in each]):.0%} ({np.mean([len(c) for c in each]):.1f})" for each in found)
        print(f"| {name} | {passing} of {len(PHOTOS)} | {' | '.join(shares)} |")

    def creeping(release: int) -> Fault:
        return lambda image: image + np.array([0.2, 0, -0.2]) * release

    slow = [[measured(photo, release, creeping(release)) for photo in PHOTOS] for release in range(25)]
    marks = "".join("x" if found else "." for found in flagged(GAUGES, slow))
    fails = "".join("." if all(all(map(Gauge.holds, GAUGES, case)) for case in cases) else "x" for cases in slow)
    print(f"\nA tint that grows by 0.2 levels a release. Flagged: {marks} Failing its contract: {fails}")
