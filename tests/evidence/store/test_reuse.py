import subprocess
import sys
from pathlib import Path

import pytest

from pixelfence.evidence.store import reuse
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.suite_file import SuiteFile

EVERYTHING_THE_STAGES_REACH = """
import grimp, importlib.util, tomllib
packages = tomllib.load(open("pyproject.toml", "rb"))["tool"]["importlinter"]["root_packages"]
graph = grimp.build_graph(*packages, cache_dir=None)
stages = graph.find_descendants("pixelfence.tasks")
for module in stages | graph.find_upstream_modules("pixelfence.tasks", as_package=True):
    print(importlib.util.find_spec(module).origin)
"""


def test_every_file_that_a_stage_can_reach_is_in_the_key_of_reused_measurements(pytestconfig):
    printed = subprocess.check_output([sys.executable, "-c", EVERYTHING_THE_STAGES_REACH], cwd=pytestconfig.rootpath)
    reached = {Path(line).resolve() for line in printed.decode().splitlines()}
    weights = {file.resolve() for file in (pytestconfig.rootpath / "verifier").rglob("*.npz")}
    assert len(reached) > 100
    assert weights
    assert not (reached | weights) - {file.resolve() for file in reuse.measuring_files()}


def test_a_changed_file_changes_the_key(tmp_path, monkeypatch):
    file = tmp_path / "rule.py"
    monkeypatch.setattr(reuse, "measuring_files", lambda: [file])
    keys = set()
    for text in ("limit = 1", "limit = 2"):
        file.write_text(text)
        keys.add(reuse.verifier_version.__wrapped__())
    assert len(keys) == 2


@pytest.mark.parametrize(
    ("keys", "reused"),
    [
        ("contract: exact, keep: [1, 1, 40, 40]", True),
        ("contract: exact, keep: faces", False),
        ("kind: coverage", True),
        ("coverage: {find: faces}", False),
    ],
)
def test_what_a_face_model_measured_is_not_reused(tmp_path, keys, reused):
    written = f"{{name: shop, cases: [{{id: cup, source: cup.png, {keys}}}]}}".encode()
    case, store = SuiteFile("suite.yaml", data=written).case("cup"), Store.open(str(tmp_path), create=True)
    reuse.remember(store, case)
    assert reuse.recall(store, case) is reused


def test_a_case_whose_editor_returned_nothing_does_not_count_as_reused(tmp_path):
    written = b"{name: shop, cases: [{id: cup, source: cup.png, kind: coverage, attempts: [{status: failed}]}]}"
    suite, store = SuiteFile("suite.yaml", data=written), Store.open(str(tmp_path), create=True)
    case = suite.with_attempts(suite.case("cup"), None)
    reuse.remember(store, case)
    assert not reuse.recall(store, case)
