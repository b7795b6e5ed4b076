"""The recipes of docs/generate.md, with the vendors' own clients, against stand-ins on loopback."""

import base64
import json
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.image_server import KEY
from tests.support import ROOT

EDITED = b"the edited picture"
KEYS = dict.fromkeys(("GEMINI_API_KEY", "BFL_API_KEY", "FAL_KEY", "REPLICATE_API_TOKEN"), KEY)


@pytest.fixture
def service():
    """`answers` maps a path to its answers in turn: JSON, bytes, a status with headers, or None to hang up."""
    answers, seen = {"/result.png": [EDITED]}, {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.setdefault(path, []).append(SimpleNamespace(body=body, headers=self.headers, query=query))
            turns = answers.get(path, [(404, {})])
            answer = turns[min(len(seen[path]), len(turns)) - 1]
            if answer is None:
                return
            status, headers, content = (*answer, {}) if isinstance(answer, tuple) else (200, {}, answer)
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", answers=answers, seen=seen)
        server.shutdown()


@pytest.fixture
def follow(editor, call, service):
    def run(name):
        page = (ROOT / "docs" / "generate.md").read_text("utf-8")
        code = re.search(rf"```python\n(# {name}_edit\.py\n.*?)```", page, re.DOTALL)[1]
        code = re.sub(r'(?<=URL = ")https?://[^/"]+', service.url, code).replace("sleep(0.5)", "sleep(0)")
        return editor(code, python="edit.py:edit").edit(replace(call, keys=KEYS, seed=7))

    return run


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def test_gemini(follow, service, call, monkeypatch):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", service.url)
    path = "/v1/models/gemini-3.1-flash-image:generateContent"
    parts = [{"text": "Done."}, {"inlineData": {"mimeType": "image/png", "data": base64.b64encode(EDITED).decode()}}]
    refusal = {"candidates": [{"finishReason": "IMAGE_SAFETY"}]}
    service.answers[path] = [{"candidates": [{"content": {"parts": parts}}]}, refusal, (429, {})]
    assert follow("gemini").artifacts == {"service": EDITED}
    (sent,) = service.seen[path]
    image, prompt = json.loads(sent.body)["contents"][0]["parts"]
    assert base64.urlsafe_b64decode(image["inlineData"]["data"]) == call.source.read_bytes()
    assert (prompt["text"], sent.headers["x-goog-api-key"]) == ("no cup", KEY)
    assert "IMAGE_SAFETY" in follow("gemini").failure
    assert follow("gemini").transient


def test_black_forest_labs(follow, service, call):
    ready = {"status": "Ready", "result": {"sample": f"{service.url}/result.png?sig=1"}}
    service.answers["/v1/flux-2-pro"] = [{"id": "1", "polling_url": f"{service.url}/v1/get_result?id=1"}]
    service.answers["/v1/get_result"] = [{"status": "Pending"}, ready, {"status": "Content Moderated"}]
    assert follow("bfl").artifacts == {"service": EDITED}
    (sent,) = service.seen["/v1/flux-2-pro"]
    assert (json.loads(sent.body)["input_image"], sent.headers["x-key"]) == (encoded(call.source), KEY)
    assert KEY not in str(service.seen["/result.png"][0].headers)
    assert "Content Moderated" in follow("bfl").failure


def test_fal(follow, service, call, monkeypatch):
    monkeypatch.setattr("fal_client.client.QUEUE_URL_FORMAT", f"{service.url}/")
    links = {"response_url": "job", "status_url": "job/status", "cancel_url": "job/cancel"}
    service.answers["/fal-ai/flux-2-pro/edit"] = [
        {"request_id": "1"} | {key: f"{service.url}/{path}" for key, path in links.items()}
    ]
    service.answers["/job/status"] = [{"status": "COMPLETED", "logs": None}]
    service.answers["/job"] = [{"images": [{"url": f"{service.url}/result.png"}]}]
    assert follow("fal").artifacts == {"service": EDITED}
    (sent,) = service.seen["/fal-ai/flux-2-pro/edit"]
    assert json.loads(sent.body)["image_urls"] == [f"data:image/png;base64,{encoded(call.source)}"]
    assert sent.headers["Authorization"] == f"Key {KEY}"


def test_replicate(follow, editor, service, call, monkeypatch):
    monkeypatch.setenv("REPLICATE_BASE_URL", service.url)
    monkeypatch.setenv("REPLICATE_POLL_INTERVAL", "0")
    path, job = "/v1/models/black-forest-labs/flux-2-pro/predictions", {"id": "1", "model": "m", "version": "v"}
    file = {"id": "2", "name": "n", "content_type": "image/png", "size": 1, "etag": "e", "created_at": "today"}
    service.answers["/v1/files"] = [file | {"checksums": {}, "metadata": {}, "urls": {"get": "uploaded"}}]
    service.answers[path] = [job | {"status": "starting"}, (429, {})]
    service.answers["/v1/predictions/1"] = [job | {"status": "succeeded", "output": f"{service.url}/result.png"}]
    assert follow("replicate").artifacts == {"service": EDITED}
    assert call.source.read_bytes() in service.seen["/v1/files"][0].body
    assert json.loads(service.seen[path][0].body)["input"]["input_images"] == ["uploaded"]
    assert follow("replicate").transient

    output = f"replicate.helpers.FileOutput('{service.url}/result.png', replicate.Client())"
    code = f"import replicate.helpers\ndef edit(call):\n return [{output}]"
    assert editor(code, python="edit.py:edit").edit(call).artifacts == {"service": EDITED}


def test_comfyui(follow, service, call, tmp_path):
    titles = ("source", "mask", "prompt", "sampler", "result")
    workflow = {str(key): {"_meta": {"title": title}, "inputs": {}} for key, title in enumerate(titles)}
    (tmp_path / "workflow.json").write_text(json.dumps(workflow))
    saved = {"filename": "out.png", "subfolder": "", "type": "output"}
    done = {"status": {"status_str": "success"}, "outputs": {"4": {"images": [saved]}}}
    failed = {"status": {"status_str": "error", "messages": [["execution_error", {"exception_message": "no memory"}]]}}
    service.answers["/upload/image"] = [{"name": "first"}, {"name": "second"}]
    service.answers.update({"/prompt": [{"prompt_id": "1"}], "/view": [EDITED]})
    service.answers["/history/1"] = [{}, {"1": done}, {"1": failed}]
    assert follow("comfy").artifacts == {"service": EDITED}
    inputs = [node["inputs"] for node in json.loads(service.seen["/prompt"][0].body)["prompt"].values()]
    uploads = dict(zip(("first", "second"), service.seen["/upload/image"], strict=True))
    assert call.source.read_bytes() in uploads[inputs[0]["image"]].body
    assert call.mask.read_bytes() in uploads[inputs[1]["image"]].body
    assert inputs[2:4] == [{"text": "no cup"}, {"seed": 7}]
    assert "filename=out.png" in service.seen["/view"][0].query
    assert "no memory" in follow("comfy").failure


@pytest.mark.parametrize("client", ["requests", "httpx"])
@pytest.mark.parametrize(
    ("answer", "transient", "wait"),
    [(None, True, None), ((429, {"Retry-After": 3}), True, 3), ((400, {}), False, None)],
)
def test_a_lost_connection_or_a_busy_server_is_retried(editor, call, service, client, answer, transient, wait):
    service.answers["/edit"] = [answer]
    code = f"import {client}\ndef edit(call):\n {client}.post('{service.url}/edit').raise_for_status()"
    reply = editor(code, python="edit.py:edit").edit(call)
    assert (reply.transient, reply.retry_after) == (transient, wait)


def test_a_link_that_fails_is_no_reason_to_pay_again(editor, call, service):
    reply = editor(f"def edit(call):\n return '{service.url}/gone.png?sig=secret'", python="edit.py:edit").edit(call)
    assert "gone.png" in reply.failure
    assert "secret" not in reply.failure
    assert not reply.transient
