"""The instruction and its judge, through the commands and the store."""

import json

import pytest
import yaml

from pixelfence.verifier.change import map as change_map
from tests.judging import CORNER, LEFT, endpoint, save_outputs, table
from tests.pipelines import codes, judged, rewrite, save

SECRET = "remove the teapot from <b>Zelda's table"


@pytest.fixture
def server(tmp_path):
    save_outputs(tmp_path)
    with endpoint() as running:
        running.flags = ["--judge", running.judge["url"], "--judge-model", "colors"]
        yield running


def write_suite(folder, judge, **more):
    cases = [{"id": name, "artifacts": f"{name}.png"} for name in ("careful", "sloppy")]
    suite = {"name": "s", "contract": "instruction", "source": "source.png", "prompt": SECRET, "cases": cases}
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | ({"judge": judge} if judge else {"mask": "auto"}) | more))
    return folder / "suite.yaml"


def holders(folder, word=b"teapot"):
    return {p.relative_to(folder).parts[0] for p in folder.rglob("*") if p.is_file() and word in p.read_bytes()}


def test_check_gives_reasons_and_withholds_them_with_the_pixels(cli, server, tmp_path):
    command = ["check", "source.png", "sloppy.png", "--contract", "instruction", "--instruction", SECRET, *server.flags]
    shown = cli(*command, "--out", "full")
    assert shown.code == 3
    assert "requested: “teapot” went" in shown.out
    assert json.loads((tmp_path / "full/result.json").read_text())["instruction"] == SECRET
    hidden = cli(*command, "--judge-trust", "Remove, add", "--out", "none", "--evidence", "none", "--json")
    assert (hidden.code, hidden.json["opinion"]) == (1, "collateral")
    assert "teapot" not in hidden.out
    assert holders(tmp_path / "none") == set()


@pytest.mark.parametrize(
    "flags",
    [
        ["--instruction", " "],
        ["--judge", "http://localhost/v1", "--judge-model", "m"],
        ["--instruction", "add a hat", "--judge", "http://localhost/v1"],
        ["--instruction", "add a hat", "--judge", "localhost:80", "--judge-model", "m"],
        ["--instruction", "add a hat", "--judge", "http://me:hush@localhost/v1", "--judge-model", "m"],
        ["--instruction", "add a hat", "--judge-trust", "everything"],
        ["--instruction", "add a hat", "--judge", "none", "--judge-model", "m"],
    ],
)
def test_a_mistake_in_naming_a_judge_is_refused_before_anything_is_read(cli, flags):
    done = cli("check", "a.png", "b.png", "--contract", "instruction", *flags, "--json")
    assert done.codes == ["USAGE"]
    assert "hush" not in done.out


def test_an_instruction_is_shown_and_not_judged_under_judge_none(cli, tmp_path):
    save_outputs(tmp_path)
    command = ["check", "source.png", "careful.png", "--contract", "instruction", "--judge", "none", "--json"]
    done = cli(*command, "--instruction", SECRET, "--out", "out")
    assert (done.codes, done.json["instruction"], done.json["opinion"]) == (["UNEXPLAINED_CHANGES"], SECRET, None)
    assert "report.html" in holders(tmp_path / "out")
    assert cli(*command).codes == ["UNEXPLAINED_CHANGES"]


def test_a_run_keeps_the_words_apart_and_asks_nothing_twice(cli, server, tmp_path, prefect):
    write_suite(tmp_path, server.judge)
    assert cli("run", "suite.yaml", "--out", "out", "--evidence", "none").code == 3
    asked = len(server.calls)
    assert (holders(tmp_path / ".pixelfence"), holders(tmp_path / "out")) == ({"blobs", "texts"}, set())
    queue = cli("review", "--json").out
    assert queue.index("sloppy") < queue.index("careful")
    assert cli("replay", "latest").code == 3
    assert len(server.calls) == asked > 0
    for case in ("careful", "sloppy"):
        assert cli("store", "purge", "--case", case, "--shared", "--reason", "b").code == 0
    assert holders(tmp_path / ".pixelfence") == set()


def test_the_judge_of_a_run_reads_the_stored_map_and_makes_none(server, tmp_path, monkeypatch):
    made, make = [], change_map.map_change
    monkeypatch.setattr(change_map, "map_change", lambda *args: made.append(args) or make(*args))
    judged(write_suite(tmp_path, None))
    unjudged = len(made)
    judged(write_suite(tmp_path, server.judge))
    assert server.calls
    assert len(made) == 2 * unjudged > 0


def test_bisect_judges_the_last_boundary(cli, server, prefect):
    flags = ["--contract", "instruction", "--instruction", SECRET, *server.flags, "--judge-trust", "remove", "--json"]
    found = cli("bisect", "source.png", "raw=sloppy.png", "final=careful.png", *flags).json
    assert (found["status"], [each["edit"]["opinion"] for each in found["boundaries"]]) == ("PASS", [None, "clean"])


def test_prompts_without_a_judge_change_no_verdict_and_no_hash(server, tmp_path):
    with_prompt = judged(write_suite(tmp_path, None))["careful"]
    without = judged(write_suite(tmp_path, None, prompt=None))["careful"]
    assert (codes(with_prompt), with_prompt.hashes) == (["UNEXPLAINED_CHANGES"], without.hashes)


def test_a_logged_prompt_replaces_the_case_s(server, tmp_path):
    rows = "c,a,1,delivered,careful.png,\nc,b,1,delivered,careful.png,add a vase\n"
    (tmp_path / "log.csv").write_text("case,request,attempt,status,artifact,prompt\n" + rows)
    case = judged(write_suite(tmp_path, server.judge, attempt_log="log.csv", cases=[{"id": "c"}]))["c"]
    assert [attempt.opinion for attempt in case.attempts] == ["clean", "not_done"]


@pytest.mark.parametrize(
    "change",
    [
        lambda suite: suite["judge"].update(model="another"),
        lambda suite: suite["judge"].update(trust=["remove"]),
        lambda suite: suite.update(prompt="remove the book"),
    ],
)
def test_a_lock_pins_the_judge_and_the_prompt(cli, server, tmp_path, change):
    suite = write_suite(tmp_path, server.judge)
    assert cli("lock", suite).code == 0
    rewrite(suite, change)
    assert codes(judged(suite)["careful"]) == ["FIXTURE_CHANGED"]


def test_a_judge_that_is_down_is_the_case_s_error(tmp_path):
    save_outputs(tmp_path)
    with endpoint() as stopped:
        suite = write_suite(tmp_path, stopped.judge)
    assert codes(judged(suite)["careful"]) == ["JUDGE_ERROR"]


def test_calibrate_measures_the_judge_against_decisions(cli, server, tmp_path, prefect):
    save(tmp_path / "wrong.png", table(teapot=LEFT, vase=CORNER))
    cases = [{"id": name, "artifacts": f"{name}.png"} for name in ("careful", "sloppy", "wrong")]
    write_suite(tmp_path, server.judge, cases=cases)
    cli("run", "suite.yaml")
    for case, decision in (("careful", "reject"), ("sloppy", "approve")):
        assert cli("review", decision, case, "--reviewer", "a", "--note", "b").code == 0
    [judge] = cli("calibrate", "latest", "--json").json["judges"]
    counts = {"kind": "remove", "good": 1, "good_failed": 1, "bad": 1, "bad_passed": 1, "earned": False}
    assert judge["kinds"][0].items() >= counts.items()
    assert yaml.safe_load(cli("calibrate", "latest").out)["judge"] == server.judge | {"trust": []}
