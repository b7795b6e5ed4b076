import errno
import os
from pathlib import Path

import pytest

from pixelfence.evidence.store.leases import holders, lease
from tests.staged import run


@pytest.mark.parametrize("fault", ["denied", "unmounted", "emptied"])
def test_gc_removes_nothing_unless_it_sees_every_locked_version(suite, cli, tmp_path, monkeypatch, blobs, fault):
    cli("lock", suite)
    run(suite)
    before, fixtures, scandir = blobs(), tmp_path / ".pixelfence/fixtures", os.scandir

    def denying(path):  # permissions do not bind root, who may be running this
        if path == fixtures:
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        if fault == "denied":
            patch.setattr(os, "scandir", denying)
        elif fault == "unmounted":
            fixtures.rename(tmp_path / "elsewhere")
            fixtures.symlink_to(tmp_path / "nowhere")
        else:
            next(fixtures.iterdir()).write_bytes(b"")
        refused = cli("store", "gc", "--older-than", "0d", "--json")
    assert (refused.codes, "fixtures" in refused.out) == (["STORE_ERROR"], True)
    assert (blobs(), cli("runs", "--json").json["total"]) == (before, 1)


def fill_the_disk(monkeypatch, has_room):
    write_bytes = Path.write_bytes

    def write(path, data):
        if data and not has_room():
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", write)


@pytest.mark.parametrize("command", [("gc", "--older-than", "0d"), ("purge", "--case", "c0")])
def test_gc_and_purge_make_room_on_a_full_disk(suite, cli, tmp_path, monkeypatch, blobs, command):
    run(suite)
    fill_the_disk(monkeypatch, has_room=lambda: not blobs())
    assert (cli("store", *command).code, blobs(), cli("store", "verify").code) == (0, set(), 0)
    assert list(tmp_path.glob(".pixelfence/history/*/measures.json" if "gc" in command else ".pixelfence/purges/*"))


def test_a_sweep_on_a_full_disk_still_keeps_writers_out(suite, monkeypatch):
    store = run(suite).store
    fill_the_disk(monkeypatch, has_room=lambda: False)
    with lease(store, "sweeper"):
        assert holders(store, "sweeper") == 1


def test_unpinning_a_release_frees_a_run_that_is_no_longer_its_newest(suite, cli):
    run(suite, release="v1")
    cli("store", "pin", "v1")
    run(suite, release="v1")
    cli("store", "unpin", "v1")
    cli("store", "gc", "--older-than", "0d")
    assert cli("runs", "--json").json["total"] == 0
