"""The review app's server, over HTTP."""

import json
import shutil
import signal
import socket
import subprocess
import sys

import httpx
import pytest
import yaml

from pixelfence.evidence.store.reviews import all_decisions
from pixelfence.evidence.store.runs import open_run
from pixelfence.evidence.store.store import Store
from tests.pipelines import LOGO, edited, judged, rewrite
from tests.reports.contents import HOSTILE, PICTURES, Contents
from tests.reports.serving import serving
from tests.stored_runs import run_release
from tests.support import ROOT

SIGNED = {"reviewer": "Ada", "note": "looked at it"}


@pytest.fixture
def copied(planted, tmp_path):
    """The planted suite and its store, and the id of the release `new`."""
    folder = shutil.copytree(planted, tmp_path / "copy")
    return folder, open_run(Store(str(folder / ".pixelfence")), "new").summary.run_id


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def shows_pixels(answer):
    views = [exhibit["view"] for attempt in answer["page"]["exhibits"] for exhibit in attempt]
    frames = [frame for attempt in answer["page"]["exhibits"] for exhibit in attempt for frame in exhibit["frames"]]
    views += [frame["view"] for frame in frames if "view" in frame]
    return any("thumbnail" in view or any(view.get(name, {}).get("patches") for name in PICTURES) for view in views)


def test_every_route_needs_the_token_our_host_and_our_origin(copied, serve):
    folder, run = copied
    served, before = serve(folder), files_of(folder)
    decision = {"params": {"run": run}, "json": {"action": "approve", "cases": ["-ask me"], **SIGNED}}
    strangers = [
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer wrong"}, 401),
        ({"host": "pixelfence.invalid"}, 403),
        ({"host": "localhost.pixelfence.invalid"}, 403),
        ({"origin": "http://pixelfence.invalid"}, 403),
        ({"origin": "http://127.0.0.1"}, 403),  # another port of this machine
        ({"origin": "null"}, 403),
    ]
    for route in served.app.routes:
        for headers, status in strangers:
            [method] = route.methods
            assert served.http.request(method, route.path, headers=headers, **decision).status_code == status
    assert files_of(folder) == before
    page = httpx.get(served.url, trust_env=False)
    assert (page.status_code, page.headers["cache-control"], page.cookies) == (200, "no-store", httpx.Cookies())


def test_the_command_prints_a_fresh_address_on_loopback_and_stops_cleanly(planted):
    command = [
        sys.executable,
        "-m",
        "pixelfence.cli",
        "ui",
        "--json",
        "--store",
        planted / ".pixelfence",
        "--read-only",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            url = httpx.URL(json.loads(child.stdout.readline())["url"])
            listed = httpx.get(url.copy_with(path="/api/runs"), trust_env=False, timeout=60).json()
        finally:
            child.send_signal(signal.SIGINT)
        assert (child.wait(), child.stderr.read()) == (0, "")
    assert url.host == "127.0.0.1" and len(url.params["token"]) >= 32
    assert [run["release"] for run in listed["runs"]] == ["new", "old"]


def test_a_taken_port_and_a_folder_that_is_no_store_are_named(planted, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("ui", "--store", planted / ".pixelfence", "--port", taken.getsockname()[1])
    assert done.code == 2 and "Choose another --port" in done.err
    assert "is not a pixelfence store" in cli("ui").err


def test_a_decision_is_the_record_that_the_command_writes(copied, serve, cli, tmp_path):
    folder, run = copied
    other = shutil.copytree(folder / ".pixelfence", tmp_path / "other")
    words = ["review", "waive", "logo", "--run", run, "--store", other, "--expires", "2999-01-31"]
    assert cli(*words, "--reviewer", SIGNED["reviewer"], "--note", SIGNED["note"]).code == 0
    answer = serve(folder).post(
        "decisions", {"action": "waive", "cases": ["logo"], "expires": "2999-01-31", **SIGNED}, run=run
    )
    assert (answer["rows"][0]["decided"], answer["run"]["waived"]) == ("waived", 1)
    ours, theirs = (all_decisions(Store(str(store))) for store in (folder / ".pixelfence", other))
    own = {"decided", "id"}
    assert [one.model_dump(exclude=own) for one in ours] == [theirs[0].model_dump(exclude=own)]


@pytest.mark.parametrize(
    ("said", "complaint"),
    [
        ({"action": "waive", "cases": ["logo", "halted"], "expires": "14d"}, "ERROR cannot be waived"),
        ({"action": "approve", "cases": ["-ask me", "logo"]}, "cannot lift"),
        ({"action": "approve", "cases": ["-ask me"], "reviewer": "NAME"}, "placeholder"),
        ({"action": "approve", "cases": ["absent"]}, "has no case `absent`"),
        ({"action": "erase", "cases": ["logo"]}, "action: "),
    ],
)
def test_a_decision_that_one_case_cannot_take_records_nothing(copied, serve, said, complaint):
    folder, run = copied
    assert complaint in serve(folder).post("decisions", SIGNED | said, run=run)["message"]
    assert all_decisions(Store(str(folder / ".pixelfence"))) == []


def test_a_read_only_server_writes_nothing_whatever_is_asked(copied, serve):
    folder, run = copied
    for digest in folder.glob(".pixelfence/runs/*/measures.json"):
        digest.unlink()  # as in a store of the first release, which history would otherwise complete
    served, before = serve(folder, read_only=True), files_of(folder)
    base = served.get("runs")["runs"][1]["run_id"]
    assert served.get("history", suite="planted")["plots"] and served.get("queue")["groups"]
    assert served.get("comparison", base=base, run=run)["counts"]["newly_failing"] == 1
    assert served.post("trial", {"boxes": [LOGO]}, run=run, case=HOSTILE)["page"]["case"]["status"] == "PASS"
    assert (
        "read-only"
        in served.post("decisions", {"action": "approve", "cases": ["-ask me"], **SIGNED}, run=run)["message"]
    )
    assert files_of(folder) == before


def test_the_evidence_level_holds_for_cases_thumbnails_and_trials(copied, serve):
    folder, run = copied
    usual, none, crops = serve(folder), serve(folder, level="none"), serve(folder, level="crops")
    for served, case, shown in [
        (usual, "logo", True),
        (usual, "faces", False),
        (none, "logo", False),
        (crops, "clean", False),
    ]:
        assert shows_pixels(served.get("case", run=run, case=case)) is shown
        assert bool(served.get("thumbnail", run=run, case=case)) is shown
    assert "rgba" not in json.dumps(none.get("case", run=run, case="logo"))
    spying = {"strict_regions": [{"name": "a", "box": [8, 8, 20, 20]}]}
    tried = crops.post("trial", spying, run=run, case="clean")
    assert (tried["page"]["case"]["status"], tried["texts"], "rgba" in json.dumps(tried)) == ("FAIL", [], False)


def test_a_suites_own_evidence_level_holds_and_a_purged_picture_is_gone_at_once(tmp_path, serve):
    hidden = run_release(tmp_path, "v1", {"cup": edited(LOGO)}, evidence="none").summary.run_id
    shown = run_release(tmp_path, "v2", {"cup": edited(LOGO)}).summary.run_id
    served = serve(tmp_path)
    assert not shows_pixels(served.get("case", run=hidden, case="cup"))
    assert (
        served.get("case", run=shown, base=hidden, case="cup")["page"]["base"]["exhibits"]["export"]["view"][
            "candidate"
        ]["patches"]
        == []
    )
    assert served.get("thumbnail", run=shown, case="cup")
    shutil.rmtree(tmp_path / ".pixelfence" / "blobs")
    assert served.get("case", run=shown, case="cup")["texts"] == [] and not served.get(
        "thumbnail", run=shown, case="cup"
    )


@pytest.mark.parametrize(
    ("case", "amendment", "status"),
    [
        (HOSTILE, {"boxes": [LOGO]}, "PASS"),
        (HOSTILE, {"boxes": [(60, 10, 66, 20)]}, "FAIL"),
        ("-ask me", {"boxes": [(40, 40, 44, 44)]}, "REVIEW"),  # its oracle is asked again
        ("clean", {"strict_regions": [{"name": "no: [#", "box": (8, 8, 12, 12)}]}, "FAIL"),
    ],
)
def test_a_trial_gives_the_verdict_that_its_lines_give_in_the_suite(copied, serve, case, amendment, status):
    folder, run = copied
    before = files_of(folder)
    answer = serve(folder).post("trial", amendment, run=run, case=case)
    assert files_of(folder) == before
    rewrite(
        folder / "suite.yaml",
        lambda suite: suite.update(
            cases=[one | yaml.safe_load(answer["lines"]) for one in suite["cases"] if one["id"] == case]
        ),
    )
    again = judged(folder / "suite.yaml")[case]
    assert answer["page"]["case"]["status"] == again.status == status
    assert [one["message"] for one in answer["page"]["case"]["findings"]] == [one.message for one in again.findings]


def test_a_trial_withholds_the_words_of_an_oracle_that_its_run_withheld(tmp_path, serve):
    run = run_release(tmp_path, "v1", {"cup": edited()}, evidence="none", oracles=["tests.quoting:Quoting"])
    tried = serve(tmp_path).post("trial", {"boxes": [LOGO]}, run=run.summary.run_id, case="cup")
    assert (tried["page"]["case"]["status"], "Jane" in json.dumps(tried)) == ("FAIL", False)


def test_a_box_that_cannot_be_used_says_why(copied, serve):
    folder, run = copied
    served = serve(folder)
    assert "is no box" in served.post("trial", {"boxes": [(9, 9, 3, 3)]}, run=run, case="clean")["message"]
    assert "has no mask" in served.post("trial", {"boxes": [LOGO]}, run=run, case="faces")["message"]
    outside = served.post("trial", {"boxes": [(0, 0, 9999, 9)]}, run=run, case="clean")["page"]["case"]
    assert outside["status"] == "ERROR" and "outside the 96x64 source" in outside["findings"][0]["message"]


def test_the_overview_without_the_cases_says_what_the_report_says(copied, serve):
    folder, run = copied
    served = serve(folder)
    brief = served.get("overview", run=run)["rows"]
    full = {row["id"]: row for row in served.post("rows", [row["id"] for row in brief], run=run)["rows"]}
    for row, reported in zip(brief, Contents(folder / "out").overview["rows"], strict=True):
        assert full[row["id"]] == {key: value for key, value in reported.items() if key not in {"page", "thumbnail"}}
        assert {key: row[key] for key in ("id", "attempts", "retried", "reason")}.items() <= reported.items()


def test_a_store_of_the_first_release_opens_whole():
    [marker] = (ROOT / "tests/stored/format-1").rglob("store.json")
    with serving(marker.parent, read_only=True) as served:
        runs = [run["run_id"] for run in served.get("runs")["runs"]]
        rows = [(run, row) for run in runs for row in served.get("overview", run=run)["rows"]]
        assert rows and "groups" in served.get("queue")
        for run, row in rows:
            assert served.get("case", run=run, case=row["id"])["page"]["case"]["status"] == row["status"]


def test_new_runs_and_other_peoples_decisions_appear_without_a_restart(tmp_path, serve, cli):
    run_release(tmp_path, "v1", {"cup": edited()})
    served = serve(tmp_path)
    assert (served.get("queue")["groups"], len(served.get("history", suite="planted")["releases"])) == ([], 1)
    run = run_release(tmp_path, "v2", {"cup": edited()}, oracles=["human"]).summary.run_id
    assert (len(served.get("queue")["groups"]), len(served.get("history", suite="planted")["releases"])) == (1, 2)
    assert served.get("tally", run=run)["status"] == "REVIEW"
    assert cli("review", "approve", "cup", "--run", run, "--reviewer", "Ada", "--note", "fine").code == 0
    assert (served.get("queue")["groups"], served.get("tally", run=run)["status"]) == ([], "PASS")
