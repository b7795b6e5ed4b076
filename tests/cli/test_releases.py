"""`attempts`, `compare` and `bisect-releases`, over real runs."""

import csv
import io
import shutil

import pytest
import yaml
from scipy.stats import binomtest

from pixelfence import flows
from pixelfence.evidence.analysis.releases.run_comparison import paired_test
from tests.pipelines import EXACT, LOGO, PRICE, edited, mask, rewrite, save, source, write_suite
from tests.stored_runs import run_release

GOOD, BAD = [edited()] * 3, [edited(LOGO)] * 3
LATE = [edited(), edited(), edited(LOGO)]
PATTERN = "{release}/{case}/{boundary}.png"


@pytest.fixture(scope="module")
def store(prefect, tmp_path_factory):
    """The options that name a store with a few releases in it."""
    folder = tmp_path_factory.mktemp("releases")

    def release(name, cases, loose=()):
        def change(suite):
            suite["contracts"]["loose"] = EXACT | {"max_protected_fraction": 0.025}
            for case in suite["cases"]:
                case["contract"] = "loose" if case["id"] in loose else "strict"

        suite = write_suite(folder / name, cases, release_rules={"max_attempts": 1})
        rewrite(suite, change)
        flows.evaluate(suite, name, store=folder / "store", workers=1)

    near = [edited(PRICE)] * 3
    old = {"breaks": GOOD, "heals": BAD, "moves": BAD, "drifts": near, "loosened": BAD, "retries": GOOD}
    new = {"breaks": BAD, "heals": GOOD, "moves": LATE, "drifts": BAD, "loosened": BAD, "retries": [BAD, GOOD]}
    release("v1", old, loose=["drifts"])
    release("v2", new, loose=["drifts", "loosened"])
    release("one", {"=old": BAD})
    release("two", {"=old": BAD, "new": GOOD})
    release("lost", {"=old": [edited(), None, edited()]})
    return "--store", folder / "store"


def test_compare_names_each_kind_of_change(cli, store):
    done = cli("compare", "v1", "v2", *store, "--json", "--regressions-only")
    assert {case["id"]: case["change"] for case in done.json["cases"]} == {
        "breaks": "newly_failing",
        "heals": "fixed",
        "moves": "moved",
        "drifts": "drifting",
        "loosened": "not_comparable",
        "retries": "retrying",
    }
    assert (done.code, done.codes) == (1, ["REGRESSION", "REGRESSION", "TOO_MANY_ATTEMPTS"])
    assert done.json["paired_test"] == {"pairs": 5, "newly_failing": 1, "fixed": 1, "p_value": 1}
    shown = cli("compare", "v1", "v2", *store).out
    assert "from service to export" in shown
    assert "1 out of range" in shown and "drifting" not in shown
    assert "the contract changed" in shown


def test_an_old_failure_passes_only_the_gate_on_regressions(cli, store):
    assert cli("compare", "one", "two", *store).code == 1
    assert cli("compare", "one", "two", *store, "--regressions-only").code == 0


@pytest.mark.parametrize(("base", "candidate"), [("two", "one"), ("one", "lost"), ("lost", "one")])
def test_a_case_that_vanished_or_has_no_verdict_is_never_a_pass(cli, store, base, candidate):
    done = cli("compare", base, candidate, *store, "--regressions-only", "--json")
    assert done.code == 2
    assert "NOT_COMPARABLE" in done.codes


def test_two_names_for_one_run_are_refused(cli, store):
    assert cli("compare", "lost", "latest", *store, "--json").codes == ["USAGE"]


@pytest.mark.parametrize(("worse", "better"), [(6, 0), (2, 9), (4, 4)])
def test_the_paired_test_is_the_exact_binomial_one(worse, better):
    assert paired_test(50, worse, better).p_value == pytest.approx(binomtest(worse, worse + better).pvalue)


def test_attempts_puts_its_rates_at_the_top_and_judges_the_rules(cli, store):
    done = cli("attempts", "v2", "v2", *store, "--json")
    assert (done.json["first_attempt_violations"]["count"], done.json["first_attempt_violations"]["total"]) == (3, 6)
    assert done.json["delivered_violations"]["count"] == 2
    assert done.json["attempt_counts"] == {"1": 5, "2": 1}
    assert (done.code, done.codes) == (1, ["TOO_MANY_ATTEMPTS"])
    assert "The sample is small" in cli("attempts", *store).out


def test_the_csv_has_every_level_and_no_formula(cli, store):
    rows = list(csv.DictReader(io.StringIO(cli("attempts", "two", *store, "--csv").out)))
    assert [(row["level"], row["case"], row["first_attempt_violations_count"]) for row in rows] == [
        ("all", "", "1"),
        ("release", "", "1"),
        ("operation", "", "1"),
        ("case", "'=old", "1"),
        ("case", "new", "0"),
    ]


def test_attempts_with_nothing_to_count_is_an_error(cli, store):
    assert cli("attempts", "lost", *store, "--json").codes == ["NO_CASES"]
    assert cli("attempts", "--release", "v9", *store, "--json").codes == ["UNKNOWN_RUN"]
    assert cli("attempts", *store, "--precision", "5", "--json").codes == ["USAGE"]


def test_the_flow_gives_what_the_command_gives(cli, store, tmp_path):
    report = flows.attempts(release="v2", store=store[1], out=tmp_path / "out")
    assert report.model_dump(mode="json") == cli("attempts", "v2", *store, "--json").json
    assert (tmp_path / "out/attempts.csv").read_text().startswith("level,release,")


def write_pattern_suite(folder, **settings):
    save(folder / "source.png", source())
    save(folder / "mask.png", mask())
    suite = {"name": "s", "contract": "exact", "source": "source.png", "mask": "mask.png", "cases": [{"id": "cup"}]}
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | settings))


def test_a_logged_request_counts_once_however_often_it_is_run(prefect, cli, tmp_path):
    write_pattern_suite(tmp_path, attempt_log="logs/log.csv")
    save(tmp_path / "logs/1.png", edited(LOGO))
    save(tmp_path / "logs/2.png", edited())
    (tmp_path / "logs/log.csv").write_text("case;attempt;latency;output\ncup;2;1,5;2.png\ncup;1;4;1.png\n")
    runs = [cli("run", "suite.yaml", "--json").json["run_id"] for _ in range(2)]
    report = cli("attempts", *runs, "--json").json
    assert (report["requests"], report["repeated_requests"], report["retry_latency"]) == (1, 1, 1.5)
    assert (report["first_attempt_violations"]["count"], report["delivered_violations"]["count"]) == (1, 0)


def test_bisecting_steps_round_a_lost_release_and_reuses_only_what_still_applies(prefect, cli, tmp_path):
    write_pattern_suite(tmp_path, artifacts=PATTERN, boundaries=["service", "export"])
    for release, export in {"v1": edited(), "v3": edited(), "v4": edited(LOGO)}.items():
        save(tmp_path / release / "cup/service.png", edited())
        save(tmp_path / release / "cup/export.png", export)

    def bisect(*releases):
        result = cli("bisect-releases", "suite.yaml", "--case", "cup", *releases, "--json").json
        return result, [probe["release"] for probe in result["probes"] if probe["reused"]]

    result, reused = bisect("v1", "v2", "v3", "v4")
    assert (result["first_bad"], result["earliest_boundary"], reused) == ("v4", "export", [])
    assert result["hints"]
    assert [probe["status"] for probe in result["probes"]] == ["PASS", "ERROR", "PASS", "FAIL"]
    assert cli("compare", "v1", "v3", "--json").codes == ["UNKNOWN_RUN"]

    shutil.rmtree(tmp_path / "v1")
    assert "first bad release: v4" in cli("bisect-releases", "suite.yaml", "--case", "cup", "v1", "v4").out
    save(tmp_path / "v3/cup/export.png", edited(PRICE))
    result, reused = bisect("v1", "v3", "v4")
    assert (result["first_bad"], reused) == ("v3", ["v1", "v4"])

    rewrite(tmp_path / "suite.yaml", lambda suite: suite.update(contract="feathered"))
    assert bisect("v3", "v4")[1] == []


def test_a_release_named_after_today_that_never_ran_is_not_taken_for_a_run_of_today(cli, tmp_path):
    run_id = run_release(tmp_path, "yesterday", {"cup": edited()}).summary.run_id
    day, second, suffix = run_id.split("-")
    for release in (day, day[:6], f"{day}-{second[0]}"):
        assert cli("show", release, "--json").codes == ["UNKNOWN_RUN"]
    assert [cli("show", end).code for end in (f"{day}-{second}", suffix)] == [0, 0]
