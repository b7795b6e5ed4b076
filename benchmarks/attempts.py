"""How often the 95% intervals hold the true rate, and how long 100,000 stored attempts take to aggregate.

python -m benchmarks.attempts [--trials N]
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pandas as pd

from pixelfence.evidence.analysis.attempts.intervals import clustered_interval, wilson
from pixelfence.evidence.analysis.attempts.summary import report_attempts
from pixelfence.evidence.analysis.releases.pooling import choose_runs
from pixelfence.evidence.analysis.result_tables import COLUMNS
from pixelfence.evidence.records.runs import ReleaseRules, RunSummary
from pixelfence.evidence.store.runs import new_run_id, start_key, summary_key, table_key
from pixelfence.evidence.store.store import Store

ROWS = 100_000
RATES = (0.03, 0.1, 0.3)
CORRELATIONS = (0.001, 0.1, 0.5, 0.9)  # between two repeats of one case
DESIGNS = ((100, 1, 1), (5, 10, 10), (10, 5, 5), (30, 10, 10), (100, 5, 5), (100, 1, 20), (300, 5, 5))


def coverage(cases: int, fewest: int, most: int, rate: float, correlation: float, trials: int) -> tuple[float, float]:
    """Of our interval and of the plain one. Each case has a rate of its own, drawn from a beta distribution."""
    rng, strength = np.random.default_rng(1), 1 / correlation - 1
    sizes = rng.integers(fewest, most + 1, (trials, cases))
    counts = rng.binomial(sizes, rng.beta(rate * strength, (1 - rate) * strength, sizes.shape))
    ours = plain = 0
    for bad, size in zip(counts.tolist(), sizes.tolist(), strict=True):
        low, high = clustered_interval(list(zip(bad, size, strict=True)))
        ours += low <= rate <= high
        low, high = wilson(sum(bad) / sum(size), sum(size))
        plain += low <= rate <= high
    return ours / trials, plain / trials


def store_run(store: Store, rows: int, cases: int, seed: int) -> None:
    """A fifth of all attempts are violations, and each is retried."""
    rng = np.random.default_rng(seed)
    bad = rng.random(rows) < 0.2
    request = np.concatenate([[0], np.cumsum(~bad)[:-1]])
    table = pd.DataFrame({"request": request}).assign(
        run_id=(run_id := new_run_id()),
        suite="benchmark",
        release=f"v{seed % 2}",
        lane="stored",
        case=[f"case-{number % cases}" for number in request],
        operation=[f"operation-{number % cases % 5}" for number in request],
        attempt=lambda table: table.groupby("request").cumcount() + 1,
        disposition=np.where(bad, "rejected", "delivered"),
        status=np.where(bad, "FAIL", "PASS"),
        pixel_sha256=[rng.bytes(32).hex() for _ in range(rows)],
        latency=rng.gamma(4, 2, rows),
        cost=0.04,
        transport_retries=0,
    )
    table = table.reindex(columns=list(COLUMNS["attempts"])).astype(COLUMNS["attempts"])
    store.folder.write(table_key(run_id, "attempts"), table.to_parquet())
    summary = RunSummary.model_validate(
        {"run_id": run_id, "suite": "benchmark", "suite_location": "suite.yaml", "release": f"v{seed % 2}"}
        | {"release_rules": ReleaseRules(max_attempts=3, max_first_attempt_violation_rate=0.25)}
        | {"status": "PASS", "counts": {}, "cases": [{"id": case} for case in table["case"].unique()]}
        | dict.fromkeys(("started", "finished"), datetime.now(UTC))
        | dict.fromkeys(("pixelfence_version", "verifier_version", "plan_sha256"), "")
        | dict.fromkeys(("batch_size", "batches"), 1)
    )
    store.write(start_key(run_id), summary.model_copy(update={"cases": ()}))
    store.write(summary_key(run_id), summary)


def aggregate(store: Store) -> None:
    report = report_attempts(choose_runs(store, ()))
    assert report.attempts == ROWS
    report.model_dump_json()


def bare_pandas(store: Store) -> None:
    """Only the first-attempt rate of each case: no intervals, reruns or rules."""
    table = pd.concat(run.table("attempts") for run in choose_runs(store, ()))
    first = table[table["attempt"] == 1]
    (first["status"] == "FAIL").groupby([first["release"].to_numpy(), first["case"].to_numpy()]).mean()


def seconds(work: Callable[[], None]) -> float:
    """CPU time, the better of two."""
    times = []
    for _ in range(2):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print("| cases | repeats | ours: mean | ours: lowest | plain Wilson: mean | plain Wilson: lowest |")
    for cases, fewest, most in DESIGNS if trials else ():
        found = np.array([coverage(cases, fewest, most, rate, rho, trials) for rate in RATES for rho in CORRELATIONS])
        cells = " | ".join(f"{column.mean():.1%} | {column.min():.1%}" for column in found.T)
        print(f"| {cases} | {fewest if fewest == most else f'{fewest} to {most}'} | {cells} |")
    print(f"\n| runs | cases | CPU seconds for {ROWS:,} attempts | times bare pandas |")
    for runs, cases in ((1, 1_000), (50, 1_000), (1, 10_000), (1, ROWS)):
        with tempfile.TemporaryDirectory() as folder:
            store = Store.open(folder, create=True)
            for seed in range(runs):
                store_run(store, ROWS // runs, cases, seed)
            ours, peer = seconds(partial(aggregate, store)), seconds(partial(bare_pandas, store))
        print(f"| {runs} | {f'{cases:,}' if cases < ROWS else 'one a request'} | {ours:.1f} | {ours / peer:.0f} |")


if __name__ == "__main__":
    main()
