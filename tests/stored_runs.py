"""Whole runs in a store, through the stages' own functions and without Prefect."""

from datetime import UTC, datetime

from pixelfence.evidence.records.cases import CaseBatch
from pixelfence.evidence.records.runs import RunInfo
from pixelfence.evidence.store.runs import StoredRun, new_run_id, stage_key, start_key
from pixelfence.tasks.aggregate import aggregate
from tests import staged
from tests.pipelines import EXACT, write_suite

LOOSE = EXACT | {"channel_tolerance": 40, "max_protected_fraction": 0.1}


def store_run(store, subject, cases, batch_size=2):
    batches = [cases[first : first + batch_size] for first in range(0, len(cases), batch_size)]
    made = {"pixelfence_version": "0", "verifier_version": "0", "plan_sha256": "0", "started": datetime.now(UTC)}
    info = RunInfo(**dict(subject), **made, run_id=new_run_id(), batch_size=batch_size, batches=len(batches))
    store.write(start_key(info.run_id), info)
    for index, batch in enumerate(batches):
        store.write(stage_key(info.run_id, index, "oracle"), CaseBatch(cases=batch))
    return StoredRun(store, aggregate.fn(store.url, info))


def run_suite(suite, release=None, **options):
    """Into the default store beside the suite."""
    return staged.run(suite, release=release, **options)


def run_release(folder, release, cases, contract=EXACT, **settings):
    """A case is one image for all boundaries, or as `write_suite` takes it."""
    cases = {name: images if isinstance(images, list) else [images] * 3 for name, images in cases.items()}
    return run_suite(write_suite(folder, cases, contracts={"strict": contract}, **settings), release)
