"""Reading and storing behind URLs, without a flow."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest

from pixelfence.evidence.store.fetching import fetch_files, file_at
from pixelfence.evidence.store.folders import StoreError
from pixelfence.evidence.store.locations import find_matching, read_location
from pixelfence.evidence.store.remote import faults, list_names, s3
from pixelfence.evidence.store.store import Store, blob_key
from pixelfence.verifier.outcomes import Code, VerificationError
from tests.production.servers import KEY, SECRET, Minio

CHUNK = 1024
OLD, NEW = (random.Random(seed).randbytes(3 * CHUNK + 7) for seed in (1, 2))
SIGNED = "?Expires=1&Signature=s%2Fe%7Ec+ret%3D"


def read(url, limit=2**20):
    return read_location(url, limit=limit)


def failure(action, *arguments):
    with pytest.raises(VerificationError) as raised:
        action(*arguments)
    assert not any(secret in raised.value.message for secret in (KEY, SECRET, "Signature="))
    return raised.value


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(s3, "PART_BYTES", CHUNK)


@pytest.fixture
def fake_s3(web, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.url)
    return web


@pytest.fixture
def attempts(monkeypatch):
    """The S3 requests that were begun, whether or not they reached a server."""
    made, call = [], s3.S3FileSystem.call_s3

    def counted(self, method, **request):
        made.append(method)
        return call(self, method, **request)

    monkeypatch.setattr(s3.S3FileSystem, "call_s3", counted)
    return made


def test_missing_key_missing_bucket_denial_and_a_dead_endpoint_are_told_apart(minio, request, monkeypatch, impatient):
    dead = failure(read, "s3://any/a.png")
    dead_store = failure(Store.open, "s3://any/store")
    monkeypatch.undo()
    bucket = request.getfixturevalue("bucket")
    key, no_bucket, no_store = (
        failure(read, f"{bucket}/a.png"),
        failure(read, "s3://absent/a.png"),
        failure(Store.open, "s3://absent/store"),
    )
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET + "x")
    denied, denied_store = failure(read, f"{bucket}/a.png"), failure(Store.open, f"{bucket}/store")

    codes = [Code.MISSING_ARTIFACT, Code.MISSING_BUCKET, Code.ACCESS_DENIED, Code.ENDPOINT_UNREACHABLE]
    assert [error.code for error in (key, no_bucket, denied, dead)] == codes
    assert [(type(error), error.code) for error in (no_store, denied_store, dead_store)] == [
        (StoreError, code) for code in codes[1:]
    ]
    assert "`absent`" in no_bucket.message
    assert "SignatureDoesNotMatch" in denied.message
    assert "PIXELFENCE_STORE_ENDPOINT_URL" in dead_store.message


def test_absent_credentials_are_named(bucket, monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    error = failure(read, f"{bucket}/a.png")
    assert (error.code, "AWS_ACCESS_KEY_ID" in error.message) == (Code.ACCESS_DENIED, True)


def test_credentials_in_a_url_are_refused_without_being_shown(bucket):
    assert failure(read, f"s3://{KEY}:{SECRET}@bucket/a.png").code is Code.USAGE


@pytest.mark.parametrize("key", ["plain.png", "with space/ü+%20#1.png", "star*[0].png", "empty"])
def test_an_object_is_read_with_one_request_whatever_its_name(minio, bucket, attempts, key):
    content = b"" if key == "empty" else OLD
    minio.put(f"{bucket}/{key}", content)
    assert (read(f"{bucket}/{key}"), attempts) == (content, ["get_object"])


def test_an_oversized_object_is_refused(minio, bucket):
    minio.put(f"{bucket}/big", OLD)
    assert failure(read, f"{bucket}/big", 100).code is Code.LIMIT_EXCEEDED


def test_listings_go_past_a_thousand_keys_and_are_never_stale(minio, bucket):
    names = [f"r{number:04d}" for number in range(1005)]
    assert list_names(f"{bucket}/out/") == []
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: minio.put(f"{bucket}/out/{name}/a.png", b""), names))
    assert list_names(f"{bucket}/out/") == [f"{name}/" for name in names]
    assert find_matching([f"{bucket}/out/r", "/a.png"]) == [f"{bucket}/out/{name}/a.png" for name in names]


@pytest.mark.parametrize("kind", ["s3", "memory", "local", "real folders"])
def test_every_kind_of_store_behaves_alike(kind, request, tmp_path):
    url = f"{request.getfixturevalue('bucket')}/x/" if kind == "s3" else f"memory://{tmp_path.name}"
    url = {"local": str(tmp_path / "store"), "real folders": f"local://{tmp_path}/store"}.get(kind, url)
    store = Store.open(url, create=True)
    folder = store.folder
    (tmp_path / "file").write_bytes(NEW)
    for key, content in {"runs/a/1": b"one", "runs/a/b/2": b"", "runs/ab": tmp_path / "file"}.items():
        folder.write(key, content)

    assert (folder.children(""), folder.children("runs"), folder.children("none"))[1:] == (["a", "ab"], [])
    assert {"runs", "store.json"} <= set(folder.children(""))
    assert folder.walk("runs/a") == {"runs/a/1": 3, "runs/a/b/2": 0}
    assert (folder.size("runs/a/b/2"), folder.size("runs/none")) == (0, None)
    assert folder.as_path("runs/ab", lambda: tmp_path).read_bytes() == NEW
    with pytest.raises(FileNotFoundError):
        folder.read("runs/none")
    folder.delete("runs/a")
    folder.delete("runs/none")
    assert list(folder.walk("runs")) == ["runs/ab"]
    folder.write(blob_key(sha256 := store.put(OLD)), NEW)
    assert failure(store.get, sha256).code is Code.CORRUPT_BLOB


def test_the_store_has_its_own_endpoint_and_keys(minio, bucket, tmp_path, monkeypatch):
    minio.put(f"{bucket}/a.png", OLD)
    with Minio(tmp_path, "other-key", "other-secret") as other:
        for name, value in other.settings("PIXELFENCE_STORE_").items():
            monkeypatch.setenv(name, value)
        other.client.create_bucket(Bucket="evidence")
        file = file_at(f"{bucket}/a.png")
        fetch_files(Store.open("s3://evidence", create=True), [(file, False)])
        assert other.client.get_object(Bucket="evidence", Key=blob_key(file.sha256))["Body"].read() == OLD


@pytest.mark.parametrize("endpoint", ["dead", "silent"])
def test_an_outage_is_waited_for_once_and_not_for_each_file(
    endpoint, silent, impatient, attempts, monkeypatch, tmp_path
):
    if endpoint == "silent":
        monkeypatch.setenv("AWS_ENDPOINT_URL", silent)
    files = [file_at(f"s3://any/{number}.png") for number in range(1000)]
    fetch_files(Store(str(tmp_path)), [(file, False) for file in files])
    assert {file.error.code for file in files} == {Code.ENDPOINT_UNREACHABLE}
    assert len(attempts) < 200


def test_an_upload_that_a_server_never_takes_is_given_up(silent, impatient, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", silent)
    error = failure(Store("s3://any/store").folder.write, "large", bytes(32 * 2**20))
    assert (type(error), error.code) == (StoreError, Code.ENDPOINT_UNREACHABLE)


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (520, 3), (429, 3), (403, 1), (404, 1), (400, 1)])
@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_only_transient_faults_are_retried_and_by_one_layer(fake_s3, attempts, scheme, status, requests):
    fake_s3.answer = lambda request: request.reply(status) if len(fake_s3.requests) < 3 else request.reply(body=OLD)
    url = "s3://any/a.png" if scheme == "s3" else f"{fake_s3.url}/a.png{SIGNED}"
    assert read(url) == OLD if requests > 1 else failure(read, url)
    assert len(fake_s3.requests) == requests
    assert len(attempts) == (requests if scheme == "s3" else 0)


@pytest.mark.parametrize("fault", ["error", "silence"])
def test_one_bad_file_does_not_condemn_its_server(web, impatient, fault):
    def answer(request):
        if request.path != "/bad":
            request.reply(body=OLD)
        elif fault == "error":
            request.reply(500)
        else:
            threading.Event().wait(2)

    web.answer = answer
    assert failure(read, f"{web.url}/bad").code is Code.ENDPOINT_UNREACHABLE
    assert read(f"{web.url}/good") == OLD


@pytest.mark.parametrize("second", ["same", "replaced", "replaced, and If-Match ignored"])
def test_a_broken_s3_transfer_resumes_only_on_the_same_version(fake_s3, small_chunks, second):
    def answer(request):
        start, end = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        content, etag = (OLD, '"old"') if second == "same" or len(fake_s3.requests) < 3 else (NEW, '"new"')
        if second == "replaced" and request.headers.get("If-Match", etag) != etag:
            return request.reply(412)
        headers = {"ETag": etag, "Content-Range": f"bytes {start}-{min(end, len(OLD) - 1)}/{len(OLD)}"}
        request.reply(206, content[start : end + 1], headers, cut=5 if len(fake_s3.requests) == 2 else None)

    fake_s3.answer = answer
    if second == "same":
        assert read("s3://any/a") == OLD
    else:
        assert failure(read, "s3://any/a").code is Code.ARTIFACT_CHANGED


def test_a_web_file_replaced_in_a_broken_transfer_is_stored_whole(web, tmp_path):
    def broken_then(content):
        web.requests.clear()
        web.answer = lambda r: r.reply(body=content) if web.requests[1:] else r.reply(body=OLD, cut=2 * CHUNK + 5)
        return f"{web.url}/a"

    assert read(broken_then(OLD)) == OLD
    assert read(broken_then(NEW[:CHUNK])) == NEW[:CHUNK]
    store, file = Store(str(tmp_path)), file_at(broken_then(NEW))
    fetch_files(store, [(file, False)])
    assert (store.get(file.sha256), len(store.folder.walk("blobs"))) == (NEW, 1)


def test_a_signed_url_is_sent_once_as_written_even_after_a_redirect(web):
    def answer(request):
        if request.path.startswith("/moved"):
            request.reply(302, headers={"Location": f"/a%20b.png{SIGNED}"})
        else:
            request.reply(body=OLD, headers={"Content-Length": None})

    web.answer = answer
    assert read(f"{web.url}/a b.png{SIGNED}") == read(f"{web.url}/moved") == OLD
    assert [request.path for request in web.requests] == [f"/a%20b.png{SIGNED}", "/moved", f"/a%20b.png{SIGNED}"]
    assert failure(read, f"{web.url}/a.png{SIGNED}", 100).code is Code.LIMIT_EXCEEDED


def test_a_url_that_s3_signed_needs_no_credentials(minio, bucket):
    minio.put(f"{bucket}/a b.png", OLD)
    url = minio.client.generate_presigned_url("get_object", {"Bucket": bucket.removeprefix("s3://"), "Key": "a b.png"})
    assert read(url) == OLD
    assert failure(read, url.replace("a%20b", "c")).code is Code.ACCESS_DENIED


def test_a_silent_web_server_is_unreachable(silent, impatient):
    error = failure(read, f"{silent}/a.png{SIGNED}")
    assert (error.code, "does not answer" in error.message) == (Code.ENDPOINT_UNREACHABLE, True)


def test_other_schemes_go_through_fsspec_and_unknown_ones_are_refused(tmp_path):
    fsspec.filesystem("memory").pipe_file(f"/{tmp_path.name}/a", OLD)
    assert read(f"memory://{tmp_path.name}/a") == OLD
    assert failure(read, f"memory://{tmp_path.name}/b").code is Code.MISSING_ARTIFACT
    assert "Did you mean `s3`?" in failure(read, "ss3://bucket/a.png").message
    assert "unknown scheme" in failure(Store.open, "ss3://bucket/store").message
    assert "PIXELFENCE_STORE_ENDPOINT_URL" in failure(Store.open, "http://127.0.0.1:1/store").message


def test_a_large_object_is_read_in_parts(minio, bucket, small_chunks, attempts):
    minio.put(f"{bucket}/large", OLD)
    assert (read(f"{bucket}/large"), len(attempts)) == (OLD, 4)


def test_an_expired_token_is_a_denial_whatever_is_asked(fake_s3):
    fake_s3.answer = lambda request: request.reply(400, b"<Error><Code>ExpiredToken</Code></Error>")
    for error in (failure(read, "s3://any/a.png"), failure(Store("s3://any/store").has, "0" * 64)):
        assert (error.code, "ExpiredToken" in error.message) == (Code.ACCESS_DENIED, True)


@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_a_server_that_names_its_time_is_left_alone_until_then(fake_s3, impatient, monkeypatch, tmp_path, scheme):
    base, times = "s3://any" if scheme == "s3" else fake_s3.url, []

    def answer(request):
        times.append(time.monotonic())
        request.reply(body=OLD) if times[1:] else request.reply(429, headers={"Retry-After": 2})

    fake_s3.answer = answer
    assert read(f"{base}/a") == OLD
    assert (len(times), times[1] - times[0] >= 2 > faults.PATIENCE_SECONDS) == (2, True)

    fake_s3.answer = lambda request: request.reply(503, headers={"Retry-After": 3600})
    assert {failure(read, f"{base}/{name}").code for name in "abc"} == {Code.ENDPOINT_UNREACHABLE}
    assert len(fake_s3.requests) == 3


@pytest.mark.parametrize(
    ("entry", "url", "sent"),
    [
        ("default", "http://{}/a", False),
        ("machine 127.0.0.1", "http://{}/a", True),
        ("machine 127.0.0.1", "http://{}/a" + SIGNED, False),
        ("default", "http://me:mine@{}/a", True),
    ],
)
def test_a_password_goes_only_to_the_host_that_it_is_for(web, tmp_path, monkeypatch, entry, url, sent):
    (tmp_path / "netrc").write_text(f"{entry} login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    web.answer = lambda request: request.reply(body=OLD)
    assert read(url.format(web.url.removeprefix("http://"))) == OLD
    assert ("Authorization" in web.requests[0].headers) is sent
