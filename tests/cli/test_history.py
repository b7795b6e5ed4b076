import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest

from pixelfence.evidence.suites.plan import Choice
from tests.pipelines import LOGO, edited, rewrite, write_suite
from tests.stored_runs import LOOSE, run_release, run_suite
from tests.support import ROOT

ODD = '=odd, "é"\tcase'


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Run out of order. The logo breaks at the export in v9, and stays broken."""
    folder = tmp_path_factory.mktemp("history")
    for release, last in {"v10": edited(LOGO), "v2": edited(), "v9": edited(LOGO), "v1": edited()}.items():
        cases = {"logo": [edited(), edited(), last], ODD: [[edited(LOGO)] * 3, [edited()] * 3]}
        suite = write_suite(folder, cases, oracles=[{"name": "blend", "gate": "report"}])

        def priced(content):
            content["cases"][0]["operation"] = "removal"
            for attempt in content["cases"][1]["attempts"]:
                attempt.update(latency=2, cost=0.25)

        rewrite(suite, priced)
        run_suite(suite, release)
    return "--store", folder / ".pixelfence"


def test_rows_come_in_release_order_and_hold_the_oracles_measures_too(cli, store):
    found = cli("history", *store, "--json").json
    key = ("logo", "export", "max_protected_fraction")
    rows = [row for row in found["rows"] if (row["case"], row["boundary"], row["rule"]) == key]
    share = 120 / (96 * 64 - 24 * 24)
    assert [(row["release"], row["value"], row["limit"]) for row in rows] == [
        ("v1", 0, 0),
        ("v2", 0, 0),
        ("v9", share, 0),
        ("v10", share, 0),
    ]
    assert "blend.ring" in {row["rule"] for row in found["rows"]}
    assert {(s["case"], s["boundary"], s["release"], s["worse"]) for s in found["steps"]} == {(*key[:2], "v9", True)}
    rates = [(each["first_attempt_violation_rate"], each["latency"], each["cost"]) for each in found["releases"]]
    assert rates == [(0.5, 4, 0.5)] * 2 + [(1, 4, 0.5)] * 2


def test_csv_and_parquet_hold_the_same_rows_and_no_formula(cli, store):
    rows = cli("history", *store, "--json").json["rows"]
    printed = cli("history", *store, "--csv", "--parquet", "out/rows.parquet").out
    assert pd.read_parquet("out/rows.parquet").replace({np.nan: None}).to_dict("records") == rows
    read = [(r["case"], r["rule"], float(r["value"])) for r in csv.DictReader(io.StringIO(printed))]
    assert read == [(r["case"].replace("=", "'="), r["rule"], r["value"]) for r in rows]
    releases = list(csv.DictReader(io.StringIO(cli("history", *store, "--csv", "--per-release").out)))
    assert [(row["release"], row["fail"], row["cost"]) for row in releases][1:3] == [
        ("v2", "0", "0.5"),
        ("v9", "1", "0.5"),
    ]


def test_filters_narrow_it_and_a_mistyped_one_is_named(cli, store):
    filters = ("--suite", "planted", "--operation", "removal", "--boundary", "export", "--last", 2)
    rows = cli("history", *store, *filters, "--json").json["rows"]
    assert {(r["case"], r["boundary"], r["release"]) for r in rows} == {("logo", "export", n) for n in ("v9", "v10")}
    for flag, wrong, right in (
        ("--case", "lgo", "logo"),
        ("--boundary", "exprt", "export"),
        ("--suite", "plant", "planted"),
    ):
        done = cli("history", *store, flag, wrong)
        assert (done.code, f"`{right}`" in done.err) == (2, True)


def test_the_terminal_leads_with_what_stepped(cli, store):
    first = next(line for line in cli("history", *store).out.splitlines() if " export " in line)
    assert first.split()[:4] == ["logo", "export", "max_protected_fraction", "▁▁██"]
    assert "v9: 0 to 0.0216" in first


def test_a_slow_drift_is_a_gradual_step_and_one_bad_night_is_none(cli, tmp_path):
    for number in range(8):
        cases = {"creeps": edited() + np.uint8(10 + number), "spikes": edited() + np.uint8(30 * (number == 3))}
        run_release(tmp_path, f"v{number}", cases, LOOSE)
    steps = cli("history", "--boundary", "export", "--json").json["steps"]
    assert [(step["case"], step["gradual"], step["worse"]) for step in steps] == [("creeps", True, True)]


def test_the_turns_of_a_rotation_make_one_release_and_a_rerun_of_one_case_replaces_only_that(cli, tmp_path):
    suite = write_suite(tmp_path, {"cup": [edited()] * 3, "hat": [edited()] * 3})
    for turn in (1, 2):
        run_suite(suite, "v1", choice=Choice(rotate=2, turn=turn))
    whole = run_suite(suite, "v2").summary.run_id
    again = run_suite(suite, "v2", choice=Choice(cases=["cup"])).summary.run_id
    found = cli("history", "--json").json
    assert [(each["release"], each["counts"]["PASS"]) for each in found["releases"]] == [("v1", 2), ("v2", 2)]
    assert {row["case"]: row["run_id"] for row in found["rows"] if row["release"] == "v2"} == {
        "cup": again,
        "hat": whole,
    }


def test_runs_of_the_released_version_have_a_history(cli, tmp_path):
    shutil.copytree(ROOT / "tests/stored/format-1/store", tmp_path / ".pixelfence")
    first = cli("history", "--json").json
    assert {(row["case"], row["release"]) for row in first["rows"]} == {(c, "rc1") for c in ("ask", "retried", "boxed")}
    assert cli("history", "--json").json == first
    assert cli("store", "verify").code == 0
