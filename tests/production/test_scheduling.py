"""Ticks of a schedule, in this process."""

import numpy as np
import pytest
from prefect import flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import flow_run

from pixelfence.evidence.analysis.releases.ledger import Ledger
from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.store.runs import list_runs
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.suite_file import SuiteFile
from pixelfence.flows import evaluate, scheduling
from tests.pipelines import LOGO, edited, rewrite
from tests.production.runs import publish, release_suite
from tests.stored_runs import LOOSE, run_suite

pytestmark = pytest.mark.usefixtures("prefect")


@pytest.fixture
def suite(tmp_path):
    return release_suite(tmp_path)


@pytest.fixture
def tick(cli, suite):
    def once(wait=0):
        finished = cli("schedule", suite, "--once", "--settle", 0, "--wait", wait, "--json")
        assert "releases" in finished.json, finished.out
        return finished.json

    return once


def statuses(result):
    return [(release["release"], release["status"]) for release in result["releases"]]


def after_look(monkeypatch, number, action):
    """Do something each time the flow has looked at a release, from the given time on."""
    looks, look_at = [], scheduling.look_at

    def look(*arguments, **options):
        looks.append(look_at(*arguments, **options))
        if len(looks) >= number:
            action(len(looks) - number)
        return looks[-1]

    monkeypatch.setattr(scheduling, "look_at", look)


def test_new_releases_are_evaluated_once_in_order_against_the_last_good_one(cli, suite, tick, tmp_path):
    for release, cup in {"rc1": edited(), "rc2": edited(LOGO), "rc10": edited()}.items():
        publish(tmp_path, release, cup=cup)
    (tmp_path / "releases" / "notes").mkdir()
    assert cli("run", suite, "--release", "rc1").code == 0
    assert cli("run", suite, "--release", "rc2", "--case", "hat").code == 0  # a part of a release proves nothing

    result = tick()
    assert statuses(result) == [("rc2", "FAIL"), ("rc10", "PASS")]
    assert [(release["base_release"], release["changes"]) for release in result["releases"]] == [
        ("rc1", {"newly_failing": 1, "unchanged": 1}),
        ("rc1", {"unchanged": 2}),
    ]
    assert (result["status"], result["empty"]) == ("FAIL", ["notes"])
    assert "REGRESSION" in [finding["code"] for finding in result["findings"]]

    store = Store(".pixelfence")
    for release in result["releases"]:
        store.folder.delete(f"runs/{release['run_id']}")  # as `store gc` does
    assert tick()["releases"] == []
    publish(tmp_path, "rc10", hat=edited(LOGO))
    assert statuses(tick()) == [("rc10", "FAIL")]


def test_a_release_that_was_run_by_hand_is_still_held_to_its_range_and_announced_once(tick, tmp_path):
    suite = release_suite(tmp_path, contracts={"strict": LOOSE})

    def run_by_hand(**cups):
        for release, cup in cups.items():
            publish(tmp_path, release, cup=cup)
            assert run_suite(suite, release).summary.status == "PASS"

    run_by_hand(rc1=edited(), rc2=edited())
    (tmp_path / "releases" / "tmp").mkdir()
    assert statuses(tick()) == [("rc2", "PASS")]
    run_by_hand(rc3=edited() + np.uint8(9), rc4=edited())
    assert statuses(tick()) == [("rc3", "REVIEW"), ("rc4", "PASS")]
    assert tick()["releases"] == []


def test_a_release_that_is_still_uploading_is_waited_for(tick, tmp_path, monkeypatch):
    publish(tmp_path, "rc1", hat=None)
    half_written = tmp_path / "releases" / "rc1" / "hat" / "export.png"
    half_written.parent.mkdir()
    steps = {0: half_written.touch, 1: lambda: publish(tmp_path, "rc1")}
    after_look(monkeypatch, 2, lambda step: step in steps and steps[step]())
    assert statuses(tick(wait=600)) == [("rc1", "PASS")]


def test_a_release_that_was_given_up_is_evaluated_again_only_when_its_files_arrive(tick, tmp_path):
    publish(tmp_path, "rc1", hat=None)
    (late,) = tick()["releases"]
    assert (late["status"], late["gave_up_waiting"]) == ("ERROR", True)
    assert "gave up waiting" in late["findings"][0]["message"]
    assert "rc1/hat/export.png" in late["findings"][0]["message"]
    assert tick()["releases"] == []
    publish(tmp_path, "rc1", cup=None)
    assert statuses(tick()) == [("rc1", "PASS")]


def test_a_release_that_keeps_changing_gets_no_verdict(tick, tmp_path, monkeypatch):
    publish(tmp_path, "rc1")
    after_look(monkeypatch, 1, lambda step: publish(tmp_path, "rc1", cup=edited((step, 60, step + 1, 61))))
    (changing,) = tick()["releases"]
    assert (changing["status"], changing["run_id"], changing["gave_up_waiting"]) == ("ERROR", None, True)


def test_a_pass_does_not_stand_for_files_that_were_replaced_during_it(tick, tmp_path, monkeypatch):
    publish(tmp_path, "rc1")
    with monkeypatch.context() as patch:
        patch.setattr(scheduling, "emit_event", lambda *_, **__: publish(tmp_path, "rc1", cup=edited(LOGO)))
        assert statuses(tick()) == [("rc1", "PASS")]
    assert statuses(tick()) == [("rc1", "FAIL")]


def test_a_tick_that_dies_before_its_event_is_made_up_for(cli, suite, tick, tmp_path, monkeypatch):
    publish(tmp_path, "rc1", cup=edited(LOGO))
    with monkeypatch.context() as patch:
        patch.setattr(scheduling, "emit_event", lambda *_, **__: 1 / 0)
        assert cli("schedule", suite, "--once", "--settle", 0).code == 2
    assert statuses(tick()) == [("rc1", "FAIL")]


def test_a_tick_that_overlaps_another_evaluates_nothing(suite, tmp_path):
    publish(tmp_path, "rc1")
    store = Store.open(str(tmp_path / "store"), create=True)
    with Ledger(store, SuiteFile(str(suite)), None).claim():
        state = scheduling.evaluate_releases(suite, store=store.url, settle=0, return_state=True)
    assert (state.name, state.is_completed(), list_runs(store)) == ("Skipped", True, [])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "either --cron"),
        (("--cron", "nightly"), "no cron expression"),
        (("--cron", "0 2 * * *", "--timezone", "Mars/Base"), "no time zone"),
        (("--cron", "0 2 * * *", "--scheduler", "tcp://127.0.0.1:1"), "--runner dask"),
        (("--cron", "0 2 * * *", "--tier", "rp"), "no chosen case"),
    ],
)
def test_a_mistake_is_reported_before_anything_is_served(cli, suite, options, said):
    finished = cli("schedule", suite, *options, "--json")
    assert (finished.code, said in finished.out) == (2, True)


def test_a_signed_url_is_never_handed_to_prefect_as_a_parameter(cli, suite, web):
    def answer(request):
        request.reply(404) if ".lock" in request.path else request.reply(body=suite.read_bytes())

    web.answer = answer
    rewrite(suite, lambda content: content.update(artifacts=f"{suite.parent}/{content['artifacts']}"))
    finished = cli("schedule", f"{web.url}/suite.yaml?sig=hidden", "--cron", "0 2 * * *", "--json")
    assert (finished.codes, "signature" in finished.out, "hidden" in finished.out) == (["USAGE"], True, False)


def test_evaluate_is_a_subflow_of_a_users_own_flow(suite, tmp_path):
    publish(tmp_path, "rc1", cup=edited(LOGO))

    @flow
    def ship():
        return flow_run.id, evaluate(suite, "rc1", store=tmp_path / "store")

    parent, summary = ship()
    with get_client(sync_client=True) as client:
        (child,) = client.read_flow_runs(flow_run_filter=FlowRunFilter(parent_flow_run_id={"any_": [parent]}))
    assert (summary.status, child.state_name, summary.run_id in child.name) == ("FAIL", "Completed", True)


def test_a_tint_is_announced_and_neither_it_nor_a_waived_failure_becomes_the_base(cli, tick, tmp_path, monkeypatch):
    suite, events = release_suite(tmp_path, contracts={"strict": LOOSE}), []
    monkeypatch.setattr(scheduling, "emit_event", lambda name, **event: events.append((name, event["payload"])))
    broken, tinted = edited((40, 0, 96, 64)), edited() + np.uint8(9)
    for release, cup in {"rc1": edited(), "rc2": tinted, "rc3": broken}.items():
        publish(tmp_path, release, cup=cup)
        run = run_suite(suite, release)
    decide(run, ["cup"], "waive", reviewer="qa", note="known", expires="7d")
    publish(tmp_path, "rc4", cup=broken, hat=tinted)

    assert statuses(tick()) == [("rc4", "REVIEW")]
    [(name, payload)] = events
    assert (name, payload["base_release"], payload["waived"]) == ("pixelfence.release.review", "rc1", 1)
    assert [(case, drifts[0]["candidate"]) for case, drifts in payload["drifts"].items()] == [("hat", 9)]
    assert "left the range" in payload["findings"][0]["message"]
    assert {finding["gate"] for finding in payload["findings"]} == {"review", "report"}


def test_a_tick_that_finds_no_release_at_all_says_where_it_looked(cli, suite, tick, tmp_path):
    assert tick()["vacant"] == [f"{tmp_path}/releases/{{release}}/"]
    assert "No release at all is at" in cli("schedule", suite, "--once").out
    publish(tmp_path, "rc1", cup=edited())
    assert tick()["vacant"] == []
