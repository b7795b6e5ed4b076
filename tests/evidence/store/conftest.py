import hashlib

import pytest

from pixelfence.evidence.store.store import blob_key
from tests.pipelines import edited, write_suite


@pytest.fixture
def suite(tmp_path):
    return write_suite(tmp_path, {"c0": [edited()] * 3})


@pytest.fixture
def blob(tmp_path):
    """Where the store keeps a file."""
    return lambda file: tmp_path / ".pixelfence" / blob_key(hashlib.sha256((tmp_path / file).read_bytes()).hexdigest())


@pytest.fixture
def blobs(tmp_path):
    return lambda: {path for path in (tmp_path / ".pixelfence/blobs").rglob("*") if path.is_file()}
