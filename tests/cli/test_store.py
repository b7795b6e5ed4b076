import hashlib
import threading

import pytest

from pixelfence.evidence.records.cases import File
from pixelfence.evidence.store.generations import CallRecord, Generation
from pixelfence.evidence.store.leases import lease
from pixelfence.evidence.store.store import Store, blob_key
from tests.pipelines import LOGO, edited, rewrite, save, source, write_suite

pytestmark = pytest.mark.usefixtures("prefect")


def blob(tmp_path, file):
    return tmp_path / ".pixelfence" / blob_key(hashlib.sha256((tmp_path / file).read_bytes()).hexdigest())


def blobs(tmp_path):
    return {path for path in (tmp_path / ".pixelfence/blobs").rglob("*") if path.is_file()}


@pytest.fixture
def suite(tmp_path, cli):
    """`private` has a source of its own; the mask is common to both cases."""
    written = write_suite(tmp_path, {"public": [edited()] * 3, "private": [edited(LOGO, seed=1)] * 3})
    save(tmp_path / "private.png", source(1))
    rewrite(written, lambda suite: suite["cases"][1].update(source="private.png"))
    assert cli("run", written, "--release", "rc1").code == 1
    return written


def test_a_corrupt_blob_is_never_judged_and_verify_finds_it(suite, cli, tmp_path):
    assert cli("store", "verify").code == 0
    damaged = blob(tmp_path, "0/1/export.png")
    damaged.write_bytes(damaged.read_bytes()[::-1])
    assert "CORRUPT_BLOB" in cli("replay", "rc1", "--json").codes
    found = cli("store", "verify", "--json")
    assert (found.code, found.json["corrupt"]) == (2, [damaged.name])
    cli("store", "verify", "--repair")
    assert cli("store", "verify", "--json").json["missing"] == [damaged.name]
    cli("run", suite)
    assert cli("store", "verify").code == 0


def test_gc_removes_old_runs_and_only_the_blobs_that_were_theirs_alone(suite, cli, tmp_path):
    cli("run", suite, "--release", "rc2", "--case", "public")
    cli("store", "pin", "rc2")
    before = blobs(tmp_path)
    assert cli("store", "gc", "--older-than", "1d", "--json").json["removed_runs"] == []
    planned = cli("store", "gc", "--older-than", "0d", "--dry-run", "--json").json
    assert blobs(tmp_path) == before
    done = cli("store", "gc", "--older-than", "0d", "--json").json
    assert done == planned | {"dry_run": False}
    assert len(before - blobs(tmp_path)) == done["removed_blobs"] == 3  # its source, output and failing pixels
    assert [run["release"] for run in cli("runs", "--json").json["runs"]] == ["rc2"]
    assert (cli("replay", "rc2").code, cli("store", "verify").code) == (0, 0)


def test_gc_keeps_locked_versions(suite, cli, tmp_path):
    cli("lock", suite)
    cli("store", "gc", "--older-than", "0d")
    assert blobs(tmp_path) == {blob(tmp_path, name) for name in ("source.png", "private.png", "mask.png")}


def test_gc_and_purge_give_way_to_a_writer(suite, cli, tmp_path):
    before = blobs(tmp_path)
    with lease(Store(".pixelfence")):
        assert cli("store", "purge", "--case", "private").code == 2
        assert cli("store", "gc", "--older-than", "0d", "--json").json["deferred"]
    assert blobs(tmp_path) == before


def test_a_writer_waits_for_a_sweep(tmp_path):
    store, writing = Store.open(str(tmp_path), create=True), threading.Event()

    def write():
        with lease(store):
            writing.set()

    with lease(store, "sweeper"):
        threading.Thread(target=write).start()
        assert not writing.wait(0.3)
    assert writing.wait(30)


def test_purging_a_case_leaves_its_figures_a_record_and_the_other_cases(suite, cli, tmp_path):
    figures = cli("show", "rc1", "--json").json
    failing = figures["cases"][1]["attempts"][0]["boundaries"][0]["outputs"]["failing"]
    done = cli("store", "purge", "--case", "private", "--reason", "consent withdrawn", "--json")
    assert (done.code, done.json["cases"]) == (0, ["private"])
    assert set(done.json["removed"]) == {
        blob(tmp_path, "private.png").name,
        blob(tmp_path, "1/1/export.png").name,
        failing,
    }
    assert not {path.name for path in blobs(tmp_path)} & set(done.json["removed"])
    assert cli("show", "rc1", "--json").json == figures
    assert "consent withdrawn" in next((tmp_path / ".pixelfence/purges").iterdir()).read_text()
    assert cli("store", "verify").code == 0
    assert [case["status"] for case in cli("replay", "rc1", "--out", "out", "--json").json["cases"]] == [
        "PASS",
        "ERROR",
    ]


def test_a_purge_says_when_pixels_remain(cli, tmp_path):
    cli("run", write_suite(tmp_path, {"one": [edited()] * 3, "two": [edited(LOGO)] * 3}))
    assert cli("store", "purge", "--file", "source.png", "--dry-run", "--json").codes == ["PIXELS_REMAIN"]
    assert cli("store", "purge", "--case", "one", "--json").codes == ["PIXELS_REMAIN"]
    assert blob(tmp_path, "source.png").exists()
    assert cli("store", "purge", "--case", "one", "--shared").code == 0
    assert not blob(tmp_path, "source.png").exists()
    assert len(cli("store", "purge", "--file", "1/1/export.png", "--json").json["removed"]) == 2
    assert not blobs(tmp_path)


def test_a_folder_of_the_users_own_is_never_taken_for_a_store(cli, tmp_path):
    suite = write_suite(tmp_path, {"one": [edited()] * 3})
    save(tmp_path / "results/mine.png", source())
    assert cli("store", "gc", "--older-than", "0d", "--store", ".", "--json").codes == ["STORE_ERROR"]
    assert cli("run", suite, "--store", ".", "--json").codes == ["STORE_ERROR"]
    assert (tmp_path / "results/mine.png").exists()


def test_an_unfinished_generation_is_purged_but_collected_only_on_request(tmp_path, cli):
    store = Store.open(".pixelfence", create=True)
    generation = Generation.open(store, "suite", "rc1", "0" * 64, resume=False)
    for case in ("private", "public"):
        sent, returned = (File(name=role, sha256=store.put(f"{case} {role}".encode())) for role in ("source", "output"))
        call = CallRecord(
            case=case, exchange={"source": sent}, artifacts={"out": returned}, latency=1, transport_retries=0
        )
        generation.write(case, call)
    assert len(cli("store", "purge", "--case", "private", "--json").json["removed"]) == 2
    assert cli("store", "gc", "--older-than", "1d", "--json").json["removed_blobs"] == 0
    kept = cli("store", "gc", "--older-than", "0d", "--json").json
    assert (kept["removed_blobs"], kept["kept_generations"]) == (0, [generation.id])
    assert cli("store", "gc", "--older-than", "0d", "--generations", "--json").json["removed_blobs"] == 2


def test_a_store_whose_marker_is_empty_says_what_belongs_there(cli, tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/store.json").touch()
    done = cli("store", "verify", "--store", "kept", "--json")
    assert done.code == 2
    assert 'writes {"format": 1} there' in done.json["findings"][0]["message"]
