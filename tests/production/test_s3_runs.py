"""Whole runs with the suite, its files and the store on S3."""

import threading

import pytest

from pixelfence.evidence.store.store import Store
from pixelfence.tasks.checks import edit_normalizing as normalize
from tests import pipelines
from tests.production.runs import CASES, VERDICTS, suite_on_s3, verdicts
from tests.production.servers import KEY, SECRET

pytestmark = pytest.mark.usefixtures("prefect")


def in_the_middle(monkeypatch, action):
    """Do something once, while the first mask is about to be stored."""
    first, encode = threading.Lock(), normalize.encode_png

    def encode_after(pixels):
        if first.acquire(blocking=False):
            action()
        return encode(pixels)

    monkeypatch.setattr(normalize, "encode_png", encode_after)


def test_a_run_rides_out_a_restart_of_the_s3_server(cli, minio, bucket, tmp_path, monkeypatch):
    suite = suite_on_s3(minio, bucket, tmp_path / "files")
    restart = threading.Timer(1, minio.start)
    in_the_middle(monkeypatch, lambda: (minio.process.kill(), restart.start()))
    finished = cli("run", suite, "--store", f"{bucket}/store", "--out", "out", "--json")
    restart.join()

    assert verdicts(finished) == VERDICTS
    assert [case["earliest_boundary"] for case in finished.json["cases"]][:3] == [None, "service", "composite"]
    assert (tmp_path / "out" / "report.html").is_file()
    folder = Store(f"{bucket}/store").folder
    written = b"".join(map(folder.read, folder.walk(""))) + (finished.out + finished.err).encode()
    assert KEY.encode() not in written
    assert SECRET.encode() not in written


def test_a_store_that_stays_down_ends_the_run_and_it_can_be_resumed(
    cli, minio, bucket, tmp_path, monkeypatch, impatient
):
    command = ("run", pipelines.write_suite(tmp_path / "files", CASES), "--store", f"{bucket}/store", "--json")
    in_the_middle(monkeypatch, lambda: minio.process.kill())
    try:
        stopped = cli(*command)
    finally:
        minio.start()
    assert (stopped.code, stopped.codes) == (2, ["ENDPOINT_UNREACHABLE"])
    assert "--resume" in stopped.out

    monkeypatch.setattr("pixelfence.evidence.store.remote.faults.SILENCE_SECONDS", 10)
    resumed = cli(*command, "--resume")
    assert verdicts(resumed) == VERDICTS
    assert resumed.json["run_id"] in stopped.out
    assert resumed.json["task_retries"] >= 1


def test_a_signature_reaches_neither_the_store_nor_the_output(cli, web, tmp_path):
    suite = pipelines.write_suite(tmp_path / "files", {"clean": CASES["clean"], "lost": CASES["lost"]})

    def answer(request):
        path = suite.parent / request.path.partition("?")[0].lstrip("/")
        request.reply(body=path.read_bytes()) if path.exists() else request.reply(404)

    def sign(content):
        for case in content["cases"]:
            artifacts = case["attempts"][0]["artifacts"]
            artifacts.update({name: f"{web.url}/{path}?sig={SECRET}" for name, path in artifacts.items()})

    web.answer = answer
    pipelines.rewrite(suite, sign)
    finished = cli("run", suite, "--out", "out", "--json")

    assert verdicts(finished) == {"clean": "PASS", "lost": "ERROR"}
    written = [path for name in (".pixelfence", "out") for path in (tmp_path / name).rglob("*") if path.is_file()]
    assert SECRET.encode() not in b"".join(path.read_bytes() for path in written) + finished.out.encode()
