"""The whole `pixelfence history` command on 200 runs of 300 cases, each with three boundaries under `drift`."""

from __future__ import annotations

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np

from pixelfence.evidence.analysis.history.digests import Digest, digest_key, digest_of
from pixelfence.evidence.store.runs import new_run_id, start_key, summary_key
from pixelfence.evidence.store.store import Store
from pixelfence.verifier import Contract
from tests.pipelines import edited
from tests.stored_runs import run_release, store_run

RUNS, CASES = 200, 300
COMMANDS = ("", "--case c7", "--json", "--csv", "--parquet rows.parquet")


def fill(folder: Path) -> tuple[Store, int]:
    """One real run, and copies of its digest with 5% of noise. Also returns the number of rows."""
    contract = Contract.from_file("drift").model_dump(mode="json", exclude_defaults=True)
    real = run_release(folder / "one", "r0", {"case": edited() + np.uint8(2)}, contract)
    store, case = Store.open(str(folder / ".pixelfence"), create=True), real.case("case")
    cases = [case.model_copy(update={"id": f"c{number}"}) for number in range(CASES)]
    subject = {key: getattr(real.summary, key) for key in ("suite", "suite_location", "release")}
    first = store_run(store, subject, cases, 18).summary
    digest, random = digest_of(store, first.run_id), np.random.default_rng(0)
    assert digest
    values = np.array([each.values for each in digest.cases]) + 0.01
    for number in range(1, RUNS):
        changes = {"run_id": new_run_id(), "release": f"r{number}", "started": first.started + timedelta(number)}
        summary = first.model_copy(update=changes)
        noisy = (values * random.normal(1, 0.05, values.shape)).tolist()
        copies = [each._replace(values=tuple(own)) for each, own in zip(digest.cases, noisy, strict=True)]
        store.folder.write(start_key(summary.run_id), summary.model_dump_json(exclude={"cases"}).encode())
        store.write(summary_key(summary.run_id), summary)
        store.write(digest_key(summary.run_id), Digest(layouts=digest.layouts, cases=copies))
    shutil.copytree(folder / ".pixelfence/runs" / first.run_id, folder / "bare/runs" / first.run_id)
    shutil.copy(folder / ".pixelfence/store.json", folder / "bare")
    return store, RUNS * values.size


def seconds(folder: Path, words: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "pixelfence.cli", "history", *words.split()]
    environment = {name: value for name, value in os.environ.items() if name != "PIXELFENCE_STORE"}
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = fill(folder)[1]
        print(f"{rows:,} rows\n\n| `pixelfence history` | CPU seconds |\n|---|---|")
        for words in COMMANDS:
            print(f"| {words or 'as text'} | {min(seconds(folder, words) for _ in range(2)):.1f} |", flush=True)
        next(folder.glob("bare/runs/*/measures.json")).unlink()
        cold, warm = (seconds(folder, "--store bare") for _ in range(2))
        print(f"\nA run that has no digest yet adds {cold - warm:.2f} s, once.")
