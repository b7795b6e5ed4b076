import pytest

from tests.staged import killed_at, run


def test_verify_misses_no_blob_of_a_locked_version(suite, cli, blob):
    cli("lock", suite)
    blob("source.png").unlink()
    found = cli("store", "verify", "--json")
    assert (found.json["missing"], "a locked version" in found.out) == ([blob("source.png").name], True)


def test_a_run_that_holds_the_originals_mends_every_corrupt_blob(suite, cli, blobs):
    run(suite)
    for path in blobs():
        path.write_bytes(path.read_bytes()[::-1])
    assert (run(suite).summary.status, cli("store", "verify").code) == ("PASS", 0)


@pytest.mark.parametrize("finished", [True, False])
def test_an_empty_first_record_blocks_nothing_and_is_mended(suite, cli, tmp_path, finished):
    with killed_at("never" if finished else "compare.json"):
        run(suite)
    next(tmp_path.glob(".pixelfence/runs/*/start.json")).write_bytes(b"")
    assert run(suite, resume=True).summary.status == "PASS"
    for command in ("runs", "show latest", "store gc --older-than 1d", "store purge --case c0"):
        assert cli(*command.split()).code == 0, command
    assert cli("store", "verify", "--json").codes == ["STORE_ERROR"]
    assert (cli("store", "verify", "--repair").code, cli("store", "verify").code) == (0, 0)
    assert cli("runs", "--json").json["total"] == 1 + finished


def test_a_run_with_an_empty_summary_is_no_result_and_can_be_finished_again(suite, cli, tmp_path):
    run_id = run(suite).summary.run_id
    (tmp_path / f".pixelfence/runs/{run_id}/run.json").write_bytes(b"")
    assert (cli("runs", "--json").json["runs"][0]["status"], cli("show", "latest").code) == (None, 2)
    cli("store", "verify", "--repair")
    assert run(suite, resume=True).summary.run_id == run_id


def test_repair_leaves_a_record_of_a_newer_version(suite, cli, tmp_path):
    summary = tmp_path / f".pixelfence/runs/{run(suite).summary.run_id}/run.json"
    summary.write_text('{"status": "A NEW ONE"}')
    assert (cli("store", "verify", "--repair").code, summary.exists()) == (2, True)
