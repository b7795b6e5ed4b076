import json

import pytest

from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import Choice, plan_suite
from pixelfence.verifier import VerificationError
from tests.pipelines import LOGO, codes, edited, judged, mask, painted, rewrite, save, source, write_suite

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
