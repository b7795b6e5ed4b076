import shutil
from contextlib import ExitStack

import pytest

from pixelfence.cli.main import run
from tests import footage
from tests.pipelines import EXACT, LOGO, PRICE, edited, rewrite, save, write_suite
from tests.reports.browser import chromium, settle
from tests.reports.contents import HOSTILE
from tests.reports.serving import serving
from tests.support import unavailable


@pytest.fixture(scope="session")
def planted(tmp_path_factory, prefect):
    """A folder with a store that holds two releases of one suite, and in `out` the report of `new` against `old`."""
    folder = tmp_path_factory.mktemp("planted")
    clean, bad = [edited()] * 3, [edited(), edited(LOGO), edited(LOGO)]
    cases = {
        "clean": clean,
        "logo": bad,
        "healed": [edited(PRICE), edited(), edited()],
        "retried": [bad, clean, clean],
        "gap": [edited(), None, edited(LOGO)],
        "small": [edited(), edited(), edited()[:32, :48]],
        "halted": clean,
        "-ask me": clean,
        HOSTILE: bad,
    }
    frames = footage.scene()
    footage.write_video(folder / "street.mp4", frames)
    footage.write_video(folder / "hidden.mp4", footage.blurred(frames))
    footage.write_video(folder / "slipped.mp4", footage.blurred(frames, skip=(3, 4, 7)))
    footage.write_rows(folder / "faces.csv", footage.rows())

    def complete(suite):
        by_id = {case["id"]: case for case in suite["cases"]}
        by_id["halted"]["source"] = "absent.png"
        by_id["-ask me"] |= {"oracles": ["human"], "operation": HOSTILE}
        by_id["retried"]["attempts"][1] = {"status": "failed"}
        by_id["logo"] |= {"contract": "edged", "strict_regions": [{"name": HOSTILE, "box": [56, 6, 80, 24]}]}
        suite["contracts"]["edged"] = EXACT | {"halo": 3}
        videos = {"service": "hidden.mp4", "composite": "slipped.mp4", "export": "slipped.mp4"}
        suite["cases"].append({"id": "faces", "source": "street.mp4", "targets": "faces.csv", "artifacts": videos})

    suite = write_suite(folder, cases)
    rewrite(suite, complete)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        shutil.copy(folder / "1/1/export.png", folder / "faulty.png")
        save(folder / "1/1/export.png", edited())
        assert run(["run", "suite.yaml", "--release", "old", "--case", "logo", "--case", "clean"]) == 0
        shutil.move(folder / "faulty.png", folder / "1/1/export.png")
        assert run(["run", "suite.yaml", "--release", "new"]) == 2
        assert run(["report", "new", "--base", "old", "--out", "out"]) == 2
    return folder


@pytest.fixture
def report(planted, cli, tmp_path):
    """Write the planted run's report with more options, and give its folder."""

    def write(*options, store=None):
        done = cli("report", "new", "--store", store or planted / ".pixelfence", "--out", "out", *options)
        assert "Report: out/report.html" in done.out, done.err
        return tmp_path / "out"

    return write


@pytest.fixture
def serve():
    """Start the review app on the store in a folder."""
    with ExitStack() as stack:
        yield lambda folder, **options: stack.enter_context(serving(folder / ".pixelfence", **options))


@pytest.fixture(scope="module")
def tab():
    """Not for the session: while Playwright runs, its event loop is in the way of other tests."""
    if not shutil.which("chromium"):
        unavailable("chromium is not on the PATH")
    with chromium() as browser:
        yield browser.new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(tab, serve):
    """Open a folder's report, or a served app. Any console message, or request for anything else, fails the test."""
    complaints, opened = [], []

    def on_request(request):
        if not request.url.startswith(("data:", "blob:", *opened)):
            complaints.append(request.url)

    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.stack),
        "dialog": lambda dialog: (complaints.append(dialog.message), dialog.dismiss()),
        "request": on_request,
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(place, link="", *, width=1280):
        served = getattr(place, "url", None)
        opened.append(served.partition("?")[0] if served else place.as_uri())
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto((served or f"{place.as_uri()}/report.html") + link)
        settle(tab)
        return tab

    open_report.complaints = complaints
    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.goto("about:blank")  # before its server stops
    assert complaints == []
