from datetime import timedelta

import pytest

from pixelfence.evidence.store.leases import lease
from pixelfence.evidence.store.picture_text import stored_text
from pixelfence.evidence.store.retention import collect_garbage
from pixelfence.reports.exports.run_files import export_run
from pixelfence.reports.output_folder import OutputFolder
from pixelfence.verifier.oracles import OracleContent, OracleVerdict
from pixelfence.verifier.oracles.human import Human
from tests.pipelines import EXACT, LOGO, edited, rewrite, save, source, write_suite
from tests.staged import all_bytes, killed_at, run


def test_an_id_that_two_suites_have_is_refused_until_one_is_named(suite, cli, tmp_path, blob, blobs):
    other = write_suite(tmp_path / "other", {"c0": [edited(seed=1)] * 3}, name="other")
    save(tmp_path / "other/source.png", source(1))
    run(suite), run(other, ".pixelfence")
    before = blobs()
    refused = cli("store", "purge", "--case", "c0")
    assert (refused.code, "`other`, `planted`" in refused.out + refused.err, blobs()) == (2, True, before)
    assert cli("store", "purge", "--case", "c0", "--suite", "other").code == 0
    assert before - blobs() == {blob("other/source.png"), blob("other/0/1/export.png")}


@pytest.mark.parametrize("known", [True, False])
def test_pictures_that_a_killed_fetch_left_are_purged(suite, cli, tmp_path, blob, blobs, known):
    if known:
        run(suite)
    save(tmp_path / "0/1/export.png", edited(LOGO))
    with killed_at("fetch.json"):
        run(suite)
    assert blob("0/1/export.png").exists()
    assert cli("store", "purge", "--case", "c0", "--json").codes == ([] if known else ["NO_CASES"])
    assert not blobs()


def test_pictures_that_a_gc_beside_a_writer_left_are_purged(suite, cli, tmp_path, blobs):
    store = run(suite).store
    with lease(store):
        assert collect_garbage(store, timedelta(0)).removed_runs
    save(tmp_path / "0/1/service.png", edited(LOGO))
    rewrite(suite, lambda s: s["cases"][0]["attempts"][0].update(artifacts="0/1/service.png"))
    rewrite(suite, lambda s: s.update(boundaries=["service"]))
    run(suite)
    assert cli("store", "purge", "--case", "c0").code == 0
    assert not blobs()


@pytest.mark.parametrize("what", [("--case", "c0"), ("--file", "0/1/export.png")])
def test_the_copy_that_normalize_made_goes_with_its_picture(suite, cli, tmp_path, what):
    from PIL import PngImagePlugin

    (linear := PngImagePlugin.PngInfo()).add(b"gAMA", (100_000).to_bytes(4))
    save(tmp_path / "0/1/export.png", edited(), pnginfo=linear)
    rewrite(suite, lambda s: s["contracts"].update(strict=EXACT | {"color": "convert"}))
    stored = run(suite)
    converted = stored.case("c0").attempts[0].boundaries[-1].outputs["candidate"]
    cli("store", "pin", "latest"), cli("store", "gc", "--older-than", "0d")
    assert stored.store.has(converted)
    cli("store", "purge", *what)
    assert not stored.store.has(converted)


def test_text_read_in_a_picture_follows_the_evidence_level_and_the_purge(suite, cli, tmp_path, monkeypatch):
    read = OracleContent(label="name", text="Jane Roe 4417")
    monkeypatch.setattr(Human, "judge", lambda *_: OracleVerdict(outcome="fail", message="wrong", content=(read,)))
    rewrite(suite, lambda s: s.update(oracles=["human"]))
    stored = run(suite)
    case = stored.case("c0")
    result = case.attempts[0].boundaries[-1]
    assert stored_text(stored.store, case, result, result.oracles[0]) == (read,)
    export_run(stored, OutputFolder(tmp_path / "out"), "none")
    assert b"Jane" not in all_bytes(tmp_path / "out") + all_bytes(tmp_path / ".pixelfence/runs")
    assert cli("store", "purge", "--case", "c0").code == 0
    assert b"Jane" not in all_bytes(tmp_path / ".pixelfence")
    assert stored_text(stored.store, case, result, result.oracles[0]) == ()


@pytest.mark.parametrize(("crash", "status"), [(False, "FAIL"), (True, "ERROR")])
def test_under_evidence_none_all_words_of_an_oracle_that_declares_none_are_content(suite, cli, tmp_path, crash, status):
    rewrite(suite, lambda s: s.update(evidence="none", oracles=[{"name": "tests.quoting:Quoting", "crash": crash}]))
    stored = run(suite)
    case = stored.case("c0")
    result = case.attempts[0].boundaries[-1]
    assert (stored.summary.status, result.oracles[0].evidence) == (status, {} if crash else {"lines": 1})
    assert "Jane Roe" in stored_text(stored.store, case, result, result.oracles[0])[0].text
    export_run(stored, OutputFolder(tmp_path / "out"), None)
    assert b"Jane" not in all_bytes(tmp_path / "out") + all_bytes(tmp_path / ".pixelfence/runs")
    for held in stored.summary.cases:
        cli("store", "purge", "--case", held.id, "--shared")
    assert b"Jane" not in all_bytes(tmp_path / ".pixelfence")
