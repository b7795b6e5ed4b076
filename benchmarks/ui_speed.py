"""How long the review app's server takes to answer, on two runs of 10,000 cases.

    python -m benchmarks.ui_speed [--cases N] [--inputs DIR]

Times are CPU seconds of the process, which holds both the server and its client.
"""

from __future__ import annotations

import argparse
import gc
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pixelfence.evidence.records.runs import RunSubject
from pixelfence.evidence.store.store import Store
from tests.pipelines import LOGO, edited, judged, rewrite, write_suite
from tests.reports.serving import serving
from tests.stored_runs import store_run

BATCH_SIZE = 25  # as a run of this size has
FAILING_EVERY, WAITING_EVERY = 10, 31
GROUP = 100
SIGNED = {"reviewer": "benchmark", "note": "looked at it"}


def write_store(folder: Path, count: int) -> None:
    """Three judged cases, repeated under other ids. The faults and the reviews come with the second release."""
    clean = [edited()] * 3
    suite = write_suite(folder, {"clean": clean, "failing": [edited(), edited(LOGO), edited(LOGO)], "waiting": clean})
    rewrite(suite, lambda written: written["cases"][-1].update(oracles=["human"]))
    kinds, store = judged(suite), Store(str(folder / ".pixelfence"))

    def kind(number: int) -> str:
        return "failing" if number % FAILING_EVERY == 0 else "waiting" if number % WAITING_EVERY == 0 else "clean"

    for release in ("v1", "v2"):
        cases = [
            kinds[kind(n) if release == "v2" else "clean"].model_copy(update={"id": f"c{n}"}) for n in range(count)
        ]
        store_run(store, RunSubject(suite="many", suite_location=str(suite), release=release), cases, BATCH_SIZE)


def timed(label: str, call: Callable[[], Any], *, again: bool = True) -> Any:
    seconds, answer = [], None
    for _ in range(1 + again):
        started = time.process_time()
        answer = call()
        seconds.append(f"{time.process_time() - started:6.2f} s")
        assert not (isinstance(answer, dict) and "message" in answer), answer
    print(f"{label:<34}{'  '.join(seconds)}", flush=True)
    return answer


def measure(store: Path) -> None:
    shutil.rmtree(store / "reviews", ignore_errors=True)
    print(f"{'':<37}first     again")
    with serving(store) as served:
        run, base = (listed["run_id"] for listed in timed("The list of runs", lambda: served.get("runs"))["runs"])
        timed("A run's line in it", lambda: served.get("tally", run=run))
        ids = [row["id"] for row in timed("A run's overview", lambda: served.get("overview", run=run))["rows"]]
        timed("The cells of a screenful of rows", lambda: served.post("rows", ids[:25], run=run))
        timed("A case", lambda: served.get("case", run=run, case=ids[0]))
        timed("The history", lambda: served.get("history", suite="many"))
        timed("The two runs compared", lambda: served.get("comparison", run=run, base=base))
        groups = timed("The queue", lambda: served.get("queue"))["groups"]
        waiting = [entry["id"] for group in groups if group["status"] == "REVIEW" for entry in group["entries"]]
        for label, cases in {"one": waiting[:1], f"{GROUP}": waiting[1 : 1 + GROUP], "one more": waiting[-1:]}.items():
            said = {"action": "approve", "cases": cases, **SIGNED}
            timed(f"Approving {label}", lambda said=said: served.post("decisions", said, run=run), again=False)
        timed("The overview after that", lambda: served.get("overview", run=run))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--inputs", type=Path, help="Keep the generated store here, and reuse it.")
    options = parser.parse_args()
    gc.set_threshold(50_000)  # as the command does
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.inputs or Path(scratch)).absolute()
        if not (folder / ".pixelfence").exists():
            write_store(folder, options.cases)
        measure(folder / ".pixelfence")


if __name__ == "__main__":
    main()
