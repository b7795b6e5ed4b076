import subprocess
import sys
import tempfile

from pixelfence.evidence.store.leases import lease
from pixelfence.evidence.store.store import Store

KILLED = """
import os
from pixelfence.evidence.store.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "dead.png").write_bytes(b"pixels")
    os.kill(os.getpid(), 9)
"""


def test_the_temporary_files_of_a_killed_process_go_and_those_of_a_live_one_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    subprocess.run([sys.executable, "-c", KILLED])
    store = Store.open(str(tmp_path / "store"), create=True)
    with store.scratch() as folder:
        (folder / "live.png").write_bytes(b"pixels")
        assert len(list(tmp_path.rglob("*.png"))) == 2
        with lease(store):
            assert [path.name for path in tmp_path.rglob("*.png")] == ["live.png"]
