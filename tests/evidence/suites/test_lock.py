import json
import shutil
import sys
from types import SimpleNamespace

import pytest
from pydantic import create_model

from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import Choice, plan_suite
from pixelfence.verifier import VerificationError
from pixelfence.verifier.oracles.human import Human
from tests.pipelines import LOGO, codes, edited, judged, mask, painted, rewrite, save, source, write_suite
from tests.support import ROOT

SIGNED = ("--reviewer", "qa", "--reason", "the logo may change now")


@pytest.fixture
def suite(tmp_path, cli):
    written = write_suite(tmp_path, {"clean": [edited()] * 3, "logo": [edited(LOGO)] * 3})
    assert cli("lock", written).code == 0
    return written


def widen_mask(suite):
    save(suite.parent / "mask.png", painted(mask(), LOGO, by=255))


def in_suite(change):
    return lambda suite: rewrite(suite, change)


@pytest.mark.parametrize(
    ("change", "role"),
    [
        (widen_mask, "mask"),
        (lambda suite: save(suite.parent / "source.png", painted(source(), LOGO)), "source"),
        (in_suite(lambda s: s["contracts"]["strict"].update(max_protected_fraction=0.5)), "contract"),
        (in_suite(lambda s: s["boundaries"].__setitem__(2, {"name": "export", "gate": "report"})), "contract"),
        (in_suite(lambda s: s.update(mask={"path": "mask.png", "convention": "black"})), "mask settings"),
    ],
)
def test_a_changed_fixture_is_an_error_and_lock_does_not_follow_it(suite, cli, change, role):
    locked = suite.with_suffix(".lock").read_bytes()
    change(suite)
    case = judged(suite)["logo"]
    assert (case.status, codes(case)) == ("ERROR", ["FIXTURE_CHANGED"])
    assert f"the {role} of `logo` changed" in case.findings[0].message
    assert cli("lock", suite, "--json").codes == ["FIXTURE_CHANGED"] * 2
    assert cli("lock", suite, "--accept", "logo", "--reviewer", "qa", "--json").codes == ["USAGE"]
    assert suite.with_suffix(".lock").read_bytes() == locked


def test_moving_a_file_or_stating_a_default_changes_nothing(suite):
    (suite.parent / "mask.png").rename(suite.parent / "moved.png")
    rewrite(suite, lambda s: (s.update(mask="moved.png"), s["contracts"]["strict"].update(color="match")))
    assert [(case.status, case.version) for case in judged(suite).values()] == [("PASS", 1), ("FAIL", 1)]


def test_accepting_makes_a_new_version_and_the_old_one_still_runs(suite, cli):
    widen_mask(suite)
    assert cli("lock", suite, "--accept", "logo", *SIGNED).code == 2  # `clean` changed too, and was not accepted
    versions = json.loads(suite.with_suffix(".lock").read_text())["cases"]["logo"]
    assert [(v["version"], v.get("reviewer")) for v in versions] == [(1, None), (2, "qa")]
    now = judged(suite)
    assert (now["logo"].status, now["logo"].version, now["clean"].status) == ("PASS", 2, "ERROR")
    old = judged(suite, choice=Choice(cases=["logo@1"]))["logo"]
    assert (old.status, old.version) == ("FAIL", 1)


def test_a_case_can_be_neither_dropped_nor_added_unnoticed(suite, cli):
    rewrite(suite, lambda s: s["cases"][1].update(id="renamed"))
    store = Store(str(suite.parent / ".pixelfence"))
    assert "`logo` is gone" in plan_suite(str(suite), store).subject.problems[0].message
    assert codes(judged(suite)["renamed"]) == ["FIXTURE_CHANGED"]
    assert cli("lock", suite, "--check").code == 2
    assert cli("lock", suite, "--accept", "logo", *SIGNED).code == 0
    assert plan_suite(str(suite), store).subject.problems == ()


def test_a_damaged_or_demanded_lock_is_never_ignored(suite):
    suite.with_suffix(".lock").write_text("<<<<<<< HEAD\n{}")
    with pytest.raises(VerificationError, match="merge conflict"):
        judged(suite)
    suite.with_suffix(".lock").unlink()
    with pytest.raises(VerificationError, match="does not exist"):
        judged(suite, choice=Choice(locked=True))


def test_an_old_version_finds_its_artifacts_by_boundary_name(tmp_path, cli):
    written = write_suite(tmp_path, {"late": [edited(), edited(), edited(LOGO)]})
    cli("lock", written)
    rewrite(written, lambda s: s["boundaries"].reverse())
    cli("lock", written, "--accept", "all", *SIGNED)
    assert judged(written)["late"].status == "PASS"
    assert judged(written, choice=Choice(cases=["late@1"]))["late"].status == "FAIL"


def test_moving_a_mask_to_another_boundary_is_a_change(tmp_path, cli):
    wide = {"mask": {"boxes": [[0, 0, 90, 40]]}}
    written = write_suite(
        tmp_path, {"logo": [edited(LOGO)] * 3}, boundaries=["service", "composite", {"name": "export"} | wide]
    )
    cli("lock", written)
    rewrite(written, lambda s: s.update(boundaries=[{"name": "service"} | wide, "composite", "export"]))
    assert codes(judged(written)["logo"]) == ["FIXTURE_CHANGED"]


def custom_oracle(monkeypatch, **fields):
    """Installs `mine:Mine`, as a new release of its package would."""
    made = create_model("Mine", __base__=Human, **{key: (type(value), value) for key, value in fields.items()})
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(Mine=made))


def test_a_default_that_moves_is_a_change_and_a_new_one_is_not(tmp_path, cli, monkeypatch):
    custom_oracle(monkeypatch, limit=1.0, token="from-the-environment")
    suite = write_suite(tmp_path, {"one": [edited()] * 3}, oracles=["mine:Mine"])
    cli("lock", suite)
    assert "from-the-environment" not in suite.with_suffix(".lock").read_text()
    custom_oracle(monkeypatch, limit=1, token="from-the-environment", added=True)
    assert (cli("lock", suite, "--check").code, judged(suite)["one"].status) == (0, "REVIEW")
    custom_oracle(monkeypatch, limit=99.0, token="from-the-environment")
    assert "default of `limit` in oracle 1 (mine:Mine)" in judged(suite)["one"].findings[0].message
    assert cli("lock", suite, "--check", "--json").codes == ["FIXTURE_CHANGED"]
    assert cli("lock", suite, "--accept", "one", *SIGNED).code == 0
    assert (judged(suite)["one"].version, judged(suite)["one"].status) == (2, "REVIEW")


def test_a_case_cannot_leave_its_tier_unnoticed(suite, cli):
    rewrite(suite, lambda s: [case.update(tiers=["pr"]) for case in s["cases"]])
    cli("lock", suite, "--accept", "all", *SIGNED)
    rewrite(suite, lambda s: s["cases"][1].update(tiers=["nightly"]))
    (problem,) = plan_suite(str(suite), Store(".pixelfence"), choice=Choice(tier="pr")).subject.problems
    assert "the tiers of `logo` changed" in problem.message
    assert codes(judged(suite)["logo"]) == cli("lock", suite, "--check", "--json").codes == ["FIXTURE_CHANGED"]


@pytest.mark.parametrize("loosened", [None, {"max_attempts": 9}, {"max_attempts": 1, "gate": "report"}])
def test_release_rules_are_locked(suite, cli, loosened):
    rewrite(suite, lambda s: s.update(release_rules={"max_attempts": 1}))
    assert cli("lock", suite, "--accept", "release_rules", *SIGNED).code == 0
    assert plan_suite(str(suite), Store(".pixelfence")).subject.problems == ()
    rewrite(suite, lambda s: s.update(release_rules=loosened))
    (problem,) = plan_suite(str(suite), Store(".pixelfence")).subject.problems
    assert "--accept release_rules" in problem.message
    assert cli("lock", suite, "--json").codes == ["FIXTURE_CHANGED"]


def test_a_lock_without_tiers_or_defaults_holds_and_gains_them(cli, tmp_path):
    shutil.copytree(ROOT / "tests/stored/format-1", tmp_path, dirs_exist_ok=True)
    assert cli("lock", "suite.yaml", "--check").code == 0
    assert {case["change"] for case in cli("lock", "suite.yaml", "--json").json["cases"]} == {"unchanged"}
    rewrite(tmp_path / "suite.yaml", lambda s: s["cases"][0].update(tiers=["pr"]))
    assert cli("lock", "suite.yaml", "--check").code == 2


def test_a_renamed_suite_does_not_shed_its_lock_but_a_copy_needs_none(suite, cli):
    (suite.parent / "uv.lock").write_text("version = 1")
    copy = shutil.copy(suite, suite.with_name("v2.yaml"))
    assert judged(copy)["clean"].version is None
    suite.unlink()
    with pytest.raises(VerificationError, match=r"suite\.lock locks cases of .* Rename it to .*v2\.lock"):
        judged(copy)
    assert cli("lock", "v2.yaml", "--json").codes == ["FIXTURE_CHANGED"]
