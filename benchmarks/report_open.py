"""How long a report takes to write and to open, for 2,000 cases and for one 100 MP edit.

    python -m benchmarks.report_open [--cases N] [--rounds N] [--inputs DIR] [--skip-100mp]

Opening is timed in Chromium, beside the simplest peer: one static table with a row and a picture for each case.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from playwright.sync_api import Browser

from tests.reports.browser import chromium

SIDE = 256
BOUNDARIES = ("service", "composite", "export")
FAILING_EVERY = 10
# The page's own clock, from the start of navigation to the frame after the selector first matches.
WHEN_SHOWN = """selector => new Promise(done => {
  const look = () => requestAnimationFrame(document.querySelector(selector) ? () => done(performance.now()) : look);
  look();
})"""


def write_suite(folder: Path, cases: int, size: tuple[int, int], boundaries: tuple[str, ...]) -> None:
    """Each case has its own edit. Every tenth also has a fault, from its last boundary on."""
    rng = np.random.default_rng(0)
    source = np.asarray(Image.fromarray(rng.integers(0, 150, (32, 32, 3), np.uint8)).resize(size))
    mask = np.zeros(source.shape[:2], np.uint8)
    mask[32:96, 32:96] = 255
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(source).save(folder / "source.png", compress_level=1)
    Image.fromarray(mask).save(folder / "mask.png", compress_level=1)
    entries = []
    for number in range(cases):
        edited = source.copy()
        edited[32:96, 32:96] = rng.integers(160, 256, 3)
        Image.fromarray(edited).save(folder / f"{number}.png", compress_level=1)
        artifacts = dict.fromkeys(boundaries, f"{number}.png")
        if number % FAILING_EVERY == 0:
            edited[200:210, 150:190] += 60
            Image.fromarray(edited).save(folder / f"{number}-bad.png", compress_level=1)
            artifacts[boundaries[-1]] = f"{number}-bad.png"
        entries.append({"id": f"case-{number}", "artifacts": artifacts})
    suite = {"schema_version": 1, "name": "many", "contract": "exact", "boundaries": list(boundaries)}
    files = {"source": "source.png", "mask": "mask.png", "cases": entries}
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | files))
    rows = (f'<tr><td>{e["id"]}<td><img width=64 src="{e["artifacts"][boundaries[-1]]}">' for e in entries)
    (folder / "table.html").write_text(f"<!doctype html><table>{''.join(rows)}</table>")


def pixelfence(folder: Path, *arguments: str) -> str:
    """Run a command that ends in FAIL, and say what it cost."""
    started = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "pixelfence.cli", *arguments], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != 1:
        sys.exit(f"pixelfence {arguments[0]} did not find the planted faults")
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return f"{wall:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss / 1024:,.0f} MiB"


def opening(browser: Browser, address: str, selector: str, rounds: int) -> tuple[float, float]:
    """The median seconds, and those of the renderer's CPU, which other load disturbs less. Each is a fresh profile."""
    times, cpu = [], []
    for _ in range(rounds):
        with contextlib.closing(browser.new_page()) as page:
            page.goto(address, timeout=0)
            times.append(page.evaluate(WHEN_SHOWN, selector) / 1000)
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")
            metrics = session.send("Performance.getMetrics")["metrics"]
            cpu += [metric["value"] for metric in metrics if metric["name"] == "ProcessTime"]
    return statistics.median(times), statistics.median(cpu)


def measure(folder: Path, cases: int, size: tuple[int, int], boundaries: tuple[str, ...], rounds: int) -> None:
    print(f"{cases:,} x {len(boundaries)} boundaries of {size[0]}x{size[1]}")
    if not (folder / ".pixelfence").exists():
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
            apart.submit(write_suite, folder, cases, size, boundaries).result()
        print(f"  pixelfence run      {pixelfence(folder, 'run', 'suite.yaml')}")
    print(f"  pixelfence report   {pixelfence(folder, 'report', 'latest', '--out', 'out')}")
    report, beside = folder / "out" / "report.html", list(folder.glob("out/report-files/*"))
    sizes = report.stat().st_size / 1e6, sum(file.stat().st_size for file in beside) / 1e6
    print(f"  report.html         {sizes[0]:.1f} MB, and {sizes[1]:.1f} MB in {len(beside)} files beside it")
    with chromium() as browser:
        if cases > 1:
            ours = opening(browser, report.as_uri(), ".grid .name", rounds)
            peer = opening(browser, (folder / "table.html").as_uri(), "table", rounds)
            print(f"  the overview opens  {ours[0]:.2f} s, {ours[1]:.2f} s of CPU")
            print(f"  the static table    {peer[0]:.2f} s, {peer[1]:.2f} s of CPU; ratio {ours[0] / peer[0]:.2f}")
        drawn = opening(browser, f"{report.as_uri()}#case=case-0", ".viewer[aria-busy=false]", rounds)
        print(f"  a link to a case    {drawn[0]:.2f} s until its pixels are drawn, {drawn[1]:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--inputs", type=Path, help="Keep the generated runs here, and reuse them.")
    parser.add_argument("--skip-100mp", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.inputs or Path(scratch)).absolute()
        measure(root / f"{options.cases}-cases", options.cases, (SIDE, SIDE), BOUNDARIES, options.rounds)
        if not options.skip_100mp:
            measure(root / "100mp", 1, (10_000, 10_000), BOUNDARIES[1:], options.rounds)


if __name__ == "__main__":
    main()
