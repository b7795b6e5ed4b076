"""Whole runs through the stages' own functions, without Prefect, and a way to kill them."""

import itertools
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from pixelfence.evidence.store.folders import LocalFolder
from pixelfence.evidence.store.leases import lease
from pixelfence.evidence.store.runs import StoredRun
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import plan_suite
from pixelfence.flows import pipeline


def run(suite, store=None, *, resume=False, **options):
    store = Store.open(str(store or Path(suite).parent / ".pixelfence"), create=True)
    plan = plan_suite(str(suite), store, **options)
    with lease(store):
        resumed = pipeline._resumed(plan, store, resume)
        info = resumed or pipeline._started(plan, store)
        for batch in pipeline._batches(plan, store, info, resumed=resumed is not None):
            for stage in (pipeline.fetch, pipeline.validate, pipeline.normalize, pipeline.compare, pipeline.oracle):
                batch = stage.fn(batch)
        return StoredRun(store, pipeline.aggregate.fn(store.url, info))


class Killed(BaseException):
    pass


@contextmanager
def killed_at(where):
    """The block ends instead of making a write: the one of this number, or the first whose key ends so."""
    writes, write = itertools.count(1), LocalFolder.write

    def write_or_die(folder, key, content):
        if key.endswith(where) if isinstance(where, str) else next(writes) == where:
            raise Killed
        write(folder, key, content)

    with patch.object(LocalFolder, "write", write_or_die), suppress(Killed):
        yield


def verdicts(stored):
    return {case.id: case.status for case in stored.summary.cases}


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
