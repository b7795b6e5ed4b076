"""Chromium as the tests, the benchmark and the screenshot drive it: the one on the PATH, kept off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
SETTLED = (
    "main:not([aria-busy=true]) :is(.overview, .page, .viewer[aria-busy=false], .case:not(:has(.viewer)), .notice)"
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


def settle(page):
    """Until what was asked for has been decoded and drawn."""
    frames = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    page.evaluate(frames)
    page.wait_for_selector(SETTLED)
    page.evaluate(frames)
