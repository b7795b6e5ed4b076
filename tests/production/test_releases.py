"""Finding releases and telling whether they are whole, without a flow."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pixelfence.evidence.analysis.releases.discovery import find_releases, look_at, release_order
from pixelfence.evidence.analysis.releases.ledger import Ledger
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.suite_file import SuiteFile
from pixelfence.verifier.outcomes import Code, VerificationError
from tests import staged
from tests.pipelines import LOGO, edited
from tests.production.runs import publish, release_suite
from tests.stored_runs import LOOSE


def test_candidates_sort_by_number_and_before_their_final_release():
    ordered = ["1.9", "1.10.dev3", "1.10-beta2", "1.10-rc2", "1.10-rc10", "1.10", "1.10.1", "2.0a1", "2.0"]
    assert sorted(random.Random(0).sample(ordered, len(ordered)), key=release_order) == ordered
    assert sorted(["rc10", "rc9", "rc1"], key=release_order) == ["rc1", "rc9", "rc10"]


@pytest.mark.parametrize("place", ["local", "s3"])
@pytest.mark.parametrize(
    "template",
    [
        "out/{release}/{case}/{boundary}.png",
        "out/{case}/build-{release}/{boundary}.png",
        "out/{case}/{boundary} ({release}).png",
        "out/{attempt}/{release}/{release}-{case}.png",
    ],
)
def test_releases_are_found_wherever_the_path_names_them(tmp_path, request, place, template):
    suite = release_suite(tmp_path, template)
    for release, case in (("rc10", "cup"), ("rc10", "hat"), ("rc9 ü", "hat")):
        path = tmp_path / template.format(release=release, case=case, boundary="export", attempt=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"x")
    (tmp_path / "out" / "notes.txt").write_text("no release")
    (tmp_path / "out" / ".partial").mkdir()
    if place == "s3":
        request.getfixturevalue("minio").upload(tmp_path, bucket := request.getfixturevalue("bucket"))
        suite = f"{bucket}/suite.yaml"

    assert find_releases(SuiteFile(str(suite))) == ["rc9 ü", "rc10"]
    half, whole = (look_at(str(suite), Store(str(tmp_path / "store")), name, None) for name in ("rc9 ü", "rc10"))
    assert (half.begun, len(half.missing), "cup" in half.missing[0], whole.missing) == (True, 1, True, ())


def test_a_release_waits_for_its_attempt_log_and_for_the_files_that_it_names(tmp_path):
    suite = str(release_suite(tmp_path, None, attempt_log="releases/{release}/attempts.csv"))

    def missing():
        return look_at(suite, Store(str(tmp_path / "store")), "rc1", None).missing

    publish(tmp_path, "rc1", hat=None)
    assert (find_releases(SuiteFile(suite)), missing()) == (["rc1"], ("a readable attempt log",))
    (tmp_path / "releases/rc1/attempts.csv").write_text("case,export\ncup,cup/export.png\nhat,hat/export.png\n")
    assert missing() == (str(tmp_path / "releases/rc1/hat/export.png"),)


def test_a_suite_without_a_release_in_its_paths_is_refused(tmp_path):
    with pytest.raises(VerificationError, match=r"no \{release\}") as raised:
        find_releases(SuiteFile(str(release_suite(tmp_path, "out/{case}.png"))))
    assert raised.value.code is Code.INVALID_SUITE


def test_a_fingerprint_follows_the_files_of_its_release_alone(tmp_path):
    suite = str(release_suite(tmp_path))

    def fingerprint():
        return look_at(suite, Store(str(tmp_path / "store")), "rc1", None).fingerprint

    publish(tmp_path, "rc1")
    first = fingerprint()
    publish(tmp_path, "rc10")
    assert fingerprint() == first
    publish(tmp_path, "rc1", cup=edited(LOGO), hat=None)
    assert fingerprint() != first


def test_of_ticks_that_start_together_at_most_one_holds_the_claim(tmp_path):
    store, suite = Store.open(str(tmp_path / "store"), create=True), SuiteFile(str(release_suite(tmp_path)))
    together = threading.Barrier(3)

    def tick(_):
        together.wait()
        with Ledger(store, suite, None).claim() as claimed:
            together.wait()
            return claimed

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(tick, range(3))) <= 1
    with Ledger(store, suite, None).claim() as claimed, Ledger(store, suite, "pr").claim() as other_tier:
        assert (claimed, other_tier) == (True, True)


def test_history_ranges_and_waivers_work_on_s3_and_outlive_gc(cli, tmp_path, bucket):
    suite, store = release_suite(tmp_path, contracts={"strict": LOOSE}), ("--store", f"{bucket}/store")
    for release, cup in {"rc1": edited(), "rc2": edited() + np.uint8(9)}.items():
        publish(tmp_path, release, cup=cup, hat=edited((40, 0, 96, 64)))
        staged.run(suite, store[1], release=release)
    signed = ("--run", "rc2", "--reviewer", "qa", "--note", "known", *store)
    assert cli("review", "waive", "hat", "--expires", "7d", *signed).code == 0
    assert cli("compare", "rc1", "rc2", *store).code == 3
    assert cli("store", "gc", "--older-than", "0d", *store).code == 0
    assert [each["stored"] for each in cli("history", "--json", *store).json["releases"]] == [False, False]
    publish(tmp_path, "rc3", cup=edited() + np.uint8(9))
    staged.run(suite, store[1], release="rc3")
    assert [entry["case"] for entry in cli("review", "--json", *store).json["waiting"]] == ["cup"]
