import os

import pytest

from pixelfence.evidence.store import fetching
from pixelfence.evidence.store.fetching import file_at
from pixelfence.evidence.store.store import Store, sha256_of
from pixelfence.evidence.store.urls import beside, redact


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://user:hunter2@host/a.png?X-Amz-Signature=abc#frag", "https://host/a.png"),
        ("cannot GET 'https://host/a.png?sig=abc': 403", "cannot GET 'https://host/a.png': 403"),
        ("https://me:it's/mine@host/a@2x.png", "https://host/a@2x.png"),
        ("https://host:8443/a@2x.png", "https://host:8443/a@2x.png"),
        ("what?.png", "what?.png"),
        ("s3://bucket/take#2.png", "s3://bucket/take#2.png"),
    ],
)
def test_secrets_are_cut_from_urls_and_nothing_else_is(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    ("base", "written", "found"),
    [
        ("suites/a.yaml", "../data/x.png", "data/x.png"),
        ("suites/a.yaml", "cup\\x.png", "suites/cup/x.png"),
        ("suites/a.yaml", "file:///data/my%20x.png", "/data/my x.png"),
        ("suites/a.yaml", "s3://bucket/x.png", "s3://bucket/x.png"),
        ("s3://bucket/suites/a.yaml", "../x.png", "s3://bucket/x.png"),
    ],
)
def test_paths_are_relative_to_the_suite(base, written, found):
    assert beside(base, written) == found


@pytest.fixture
def fetch_while(tmp_path, monkeypatch):
    """Fetch a file while `disturb` acts on it between the start and the end of each read."""

    def fetch(disturb):
        path, store = tmp_path / "artifact", Store(str(tmp_path / "store"))
        path.write_bytes(b"old " * 10_000)
        put_stream = Store.put_stream

        def disturbed(self, stream):
            stream.peek(1)
            disturb(path)
            return put_stream(self, stream)

        monkeypatch.setattr(Store, "put_stream", disturbed)
        file = file_at(str(path))
        fetching.fetch_files(store, [(file, False)])
        return file

    return fetch


def test_a_file_rewritten_during_a_read_is_read_again(fetch_while):
    file = fetch_while(lambda path: path.read_bytes().startswith(b"old") and path.write_bytes(b"new " * 12_000))
    assert (file.error, file.sha256) == (None, sha256_of(b"new " * 12_000))


def test_a_file_swapped_during_a_read_is_stored_whole_as_it_was(fetch_while):
    def swap(path):
        path.with_name("next").write_bytes(b"new " * 12_000)
        os.replace(path.with_name("next"), path)  # noqa: PTH105

    assert fetch_while(swap).sha256 == sha256_of(b"old " * 10_000)


def test_a_file_that_keeps_changing_is_an_error(fetch_while):
    file = fetch_while(lambda path: path.write_bytes(path.read_bytes() + b"more"))
    assert (file.error.code, file.sha256) == ("ARTIFACT_CHANGED", None)
