"""Small pipelines on disk, with faults planted where a test says."""

from pathlib import Path

import numpy as np
import yaml
from PIL import Image

MASK_BOX = (8, 8, 32, 32)
LOGO = (60, 10, 72, 20)
PRICE = (20, 50, 30, 56)
BOUNDARIES = ("service", "composite", "export")
EXACT = {"channel_tolerance": 0, "max_protected_fraction": 0, "min_requested_fraction": 0.5}


def source(seed=0):
    """96x64, textured."""
    return np.random.default_rng(seed).integers(40, 100, (64, 96, 3), dtype=np.uint8)


def painted(image, *boxes, by=100):
    image = image.copy()
    for left, top, right, bottom in boxes:
        image[top:bottom, left:right] += np.uint8(by)
    return image


def edited(*faults, seed=0):
    """The requested edit, and a change in each of the boxes."""
    return painted(source(seed), MASK_BOX, *faults)


def mask():
    return painted(np.zeros((64, 96), np.uint8), MASK_BOX, by=255)


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return str(path)


def write_suite(folder, cases, **settings):
    """`cases` maps ids to one image for each boundary (None is a missing file), or to a list of such attempts."""
    folder = Path(folder)
    save(folder / "source.png", source())
    save(folder / "mask.png", mask())
    entries = []
    for index, (case_id, images) in enumerate(cases.items()):
        attempts = []
        for number, attempt in enumerate(images if isinstance(images[0], list) else [images], 1):
            artifacts = {boundary: f"{index}/{number}/{boundary}.png" for boundary in BOUNDARIES}
            for path, image in zip(artifacts.values(), attempt, strict=True):
                if image is not None:
                    save(folder / path, image)
            attempts.append({"artifacts": artifacts})
        entries.append({"id": case_id, "attempts": attempts})
    suite = {
        "schema_version": 1,
        "name": "planted",
        "contracts": {"strict": EXACT},
        "contract": "strict",
        "boundaries": list(BOUNDARIES),
        "source": "source.png",
        "mask": "mask.png",
        "cases": entries,
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | settings, sort_keys=False))
    return folder / "suite.yaml"


def rewrite(path, change):
    """Apply `change` to a suite's parsed content."""
    suite = yaml.safe_load(Path(path).read_text())
    change(suite)
    Path(path).write_text(yaml.safe_dump(suite, sort_keys=False))


def judged(suite, store=None, **options):
    """A suite's cases by id, through the five stages' own functions and without Prefect."""
    from pixelfence.evidence.store.fetching import fetch_cases
    from pixelfence.evidence.store.store import Store
    from pixelfence.evidence.suites.plan import plan_suite, unpack
    from pixelfence.tasks.checks.catching import caught
    from pixelfence.tasks.compare import compare_case
    from pixelfence.tasks.normalize import normalize_case
    from pixelfence.tasks.oracle import judge_case
    from pixelfence.tasks.validate import validate_case

    store = Store.open(str(store or Path(suite).parent / ".pixelfence"), create=True)
    cases = [case for batch in plan_suite(str(suite), store, **options).batches for case in unpack(batch)]
    fetch_cases(store, cases)
    for case in cases:
        for stage in (validate_case, normalize_case, compare_case, judge_case):
            with caught(case.problems.append):
                stage(store, case)
    return {case.id: case for case in cases}


def codes(verdict):
    return [finding.code for finding in verdict.findings]
