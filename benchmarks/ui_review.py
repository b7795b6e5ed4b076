"""How long fifty real edits with no mask take to work off in the review app, by keyboard alone.

    python -m benchmarks.ui_review [--cases N] [--inputs DIR]

The reviewer is a script that never pauses. It ticks every change, saves, and approves what is then still REVIEW.
"""

from __future__ import annotations

import argparse
import csv
import shutil
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil
import yaml

from tests.reports.browser import chromium, settle
from tests.reports.serving import serving
from tests.stored_runs import run_suite

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DRAWN = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))"


def write_store(folder: Path, data: Path) -> None:
    cases = []
    for table in (data / name / "pairs.tsv" for name in ("instruction", "requests")):
        for row in csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t"):
            source, candidate = (
                str(next((table.parent / row["name"]).glob(f"{role}.*"))) for role in ("source", "candidate")
            )
            cases.append({"id": row["name"], "source": source, "artifacts": candidate})
    suite = {"name": "maskless", "contract": "instruction", "mask": "auto", "cases": cases}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite, sort_keys=False))
    run_suite(folder / "suite.yaml", "v1")


def cpu_seconds() -> float:
    """Of the server and the browser."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def tick(page: Any) -> tuple[float, float]:
    """Seconds from the key until its effect is drawn: by the clock, and of CPU in the page's own thread."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    started = time.perf_counter()
    page.keyboard.press("C")
    page.evaluate(DRAWN)
    waited, metrics = time.perf_counter() - started, session.send("Performance.getMetrics")["metrics"]
    session.detach()
    return waited, next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def work_off_one(page: Any, ticks: list[tuple[float, float]]) -> str:
    """It returns the verdict under the saved mask, and leaves the next case open."""
    while page.locator(".change input:not(:checked)").count():
        ticks.append(tick(page))
        page.wait_for_selector(".trial .lines")
    page.keyboard.press("v")
    page.wait_for_selector(".diff")
    page.keyboard.press("Enter")
    page.wait_for_selector("dialog", state="detached")
    status = page.inner_text(".toast > .chip")
    settle(page)
    if status == "REVIEW":
        page.keyboard.press("y")
        page.locator("[name=reviewer]").fill("benchmark")
        page.locator("[name=note]").fill("looked at it")
        page.keyboard.press("Enter")
        page.wait_for_selector("dialog", state="detached")
    elif status != "PASS":
        page.keyboard.press("j")
    settle(page)
    return status


def measure(store: Path, count: int) -> None:
    verdicts, ticks = Counter[str](), list[tuple[float, float]]()
    with serving(store) as served, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(300_000)
        page.goto(f"{served.url}#page=queue")
        settle(page)
        started, spent = time.perf_counter(), cpu_seconds()
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        settle(page)
        while verdicts.total() < count and page.locator(".change input:not(:checked)").count():
            name, status = page.inner_text("h1"), work_off_one(page, ticks)
            verdicts[status] += 1
            print(f"{name:<24}{status}", flush=True)
        wall, cpu = time.perf_counter() - started, cpu_seconds() - spent
    print(
        f"{verdicts.total()} cases in {wall:.0f} s, with {cpu:.0f} CPU seconds. Under the saved masks: {dict(verdicts)}"
    )
    for name, seconds in zip(("by the clock", "of CPU"), zip(*ticks, strict=True), strict=True):
        print(
            f"A tick takes {statistics.median(seconds):.3f} s {name} at the median, and {max(seconds):.3f} s at worst."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--inputs", type=Path, help="Keep the judged suite here, and reuse it.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.inputs or Path(scratch, "inputs")).absolute()
        if not (folder / ".pixelfence").exists():
            write_store(folder, DATA)
        unsaved = (folder / "suite.yaml").read_bytes()
        try:
            measure(shutil.copytree(folder / ".pixelfence", Path(scratch, ".pixelfence")), options.cases)
        finally:
            (folder / "suite.yaml").write_bytes(unsaved)


if __name__ == "__main__":
    main()
