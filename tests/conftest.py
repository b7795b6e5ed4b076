import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from pixelfence.cli.main import run
from pixelfence.tasks import QUIET
from tests.support import DATA, ROOT, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SLOW_FIXTURES = {"prefect", "tab", "minio", "dask", "judge_model", "prefect_on_postgres"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` leaves out what needs a server, a browser or a model. Tests of models mark themselves."""
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or "production" in item.path.parts:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of real public files."""
    if not DATA.is_dir():
        unavailable(f"the real sample files are not at {DATA}")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """Keep tests away from the developer's Prefect profile, standing server and store."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "PIXELFENCE_"))]:
            patch.delenv(name)
        patch.setenv("PIXELFENCE_HOME", str(ROOT / ".pytest_cache" / "pixelfence-home"))
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect-home")))
        patch.setenv("COLUMNS", "200")  # so that no test depends on where a terminal wraps
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name, value in QUIET.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def prefect():
    """One real Prefect server for every test that runs a flow, in this process or in a child."""
    from pixelfence.flows import prefect_api

    with prefect_api():
        yield


@pytest.fixture(scope="session")
def judge_model() -> Path:
    """The folder of the real embedded model, which is downloaded once into the tests' own home."""
    from pixelfence.verifier.judge.model_files import SMOLVLM, hashes_of

    def is_there():
        whole = all((SMOLVLM.folder / name).is_file() for name in SMOLVLM.files)
        return whole and hashes_of.__wrapped__(SMOLVLM.folder) == tuple(SMOLVLM.files.values())

    if not is_there() and run(["models", "download", "judge"]):
        unavailable(f"{SMOLVLM.repository} cannot be downloaded")
    return SMOLVLM.folder


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        return [finding["code"] for finding in self.json["findings"]]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in this process, from the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments) -> Finished:
        capsys.readouterr()
        code = run([os.fspath(a) if isinstance(a, Path) else str(a) for a in arguments])
        return Finished(code, *capsys.readouterr())

    return invoke
