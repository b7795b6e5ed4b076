import base64
import json
from dataclasses import replace
from typing import get_args

import numpy as np
import psutil
import pytest

from pixelfence.evidence.store.urls import retry_after
from pixelfence.evidence.suites.editor_settings import GenerateSettings
from pixelfence.flows.editors.keys import Keys, environment_keys
from pixelfence.flows.editors.protocol import encode_mask
from pixelfence.verifier import VerificationError
from pixelfence.verifier.imaging.masks import Mask, MaskConvention, convert_mask
from pixelfence.verifier.media import decode
from tests.image_server import KEY, image_server
from tests.pipelines import edited, source

FEATHERED = Mask(np.arange(256, dtype=np.uint8).reshape(16, 16), "mask")


@pytest.mark.parametrize("convention", get_args(MaskConvention))
def test_a_sent_mask_reads_back_under_its_convention(convention):
    read = convert_mask(decode(encode_mask(FEATHERED, convention), "sent"), (16, 16), convention=convention)
    assert np.array_equal(read.requested, FEATHERED.requested)
    assert convention == "nonzero" or np.array_equal(read.levels, FEATHERED.levels)


def test_a_command_gets_users_text_as_whole_arguments(editor, call):
    code = "import json, sys; open(sys.argv[1], 'w').write(json.dumps(sys.argv[2:]))"
    command = ["{python}", "edit.py", "{out}/export.txt", "{prompt}", "{parameters.steps}", "--n={attempt}", "{{x}"]
    prompt = 'remove the $5 tag; keep "Joe\'s" {mask}\nand *'
    reply = editor(code, command=command).edit(replace(call, prompt=prompt, parameters={"steps": 4}))
    assert json.loads(reply.artifacts["export"]) == [prompt, "4", "--n=1", "{x}"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"command": ["sh", "-c", "edit {prompt}"]}, "only part of an argument"),
        ({"command": ["{python}", "{sorce}"]}, "Did you mean `source`"),
        ({"command": ["{python}", "{seed}"]}, "there is no `seed`"),
        ({"command": ["python edit.py"]}, "as a list"),
        ({"python": "edit"}, "names no function"),
        ({"python": "absent.py:edit"}, "cannot be imported"),
        ({"python": "edit.py:absent"}, "has no function"),
    ],
)
def test_an_editor_that_cannot_work_is_refused_before_any_call(editor, entry, said):
    with pytest.raises(VerificationError, match=said):
        editor(**entry)


@pytest.mark.parametrize(
    ("code", "said", "transient"),
    [("exit('no GPU')", "exited with 1: no GPU", False), ("exit(75)", "75", True), ("", "wrote no artifact", False)],
)
def test_a_command_that_fails_says_why(editor, call, code, said, transient):
    reply = editor(code, command=["{python}", "edit.py"]).edit(call)
    assert said in reply.failure
    assert reply.transient is transient


def test_a_command_that_times_out_leaves_no_child(editor, call):
    script = "sleep 60 & echo $!; timeout 60 sleep 60 & echo $!; wait"  # `timeout` makes a process group of its own
    reply = editor(timeout=1, command=["sh", "-c", script]).edit(call)
    assert "no answer in 1 s" in reply.failure
    assert not reply.transient
    children = [int(pid) for pid in reply.raw.split()]
    assert len(children) == 2
    _, alive = psutil.wait_procs([p for p in psutil.process_iter() if p.pid in children], timeout=3)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.parametrize(
    "value",
    [
        "call.source",
        "call.source.read_bytes()",
        "image",
        "numpy.asarray(image)",
        "[call.source.open('rb')]",
        "image.save(buffer := io.BytesIO(), 'PNG') or buffer",
        "'data:image/png;base64,' + base64.b64encode(call.source.read_bytes()).decode()",
    ],
)
def test_a_function_may_return_an_image_in_any_usual_form(editor, call, value):
    code = "import base64, io, numpy, PIL.Image\ndef edit(call):\n image = PIL.Image.open(call.source).copy()\n"
    reply = editor(f"{code} return {value}", python="edit.py:edit").edit(call)
    assert np.array_equal(decode(reply.artifacts["service"], "it").pixels, source())


@pytest.mark.parametrize(
    ("body", "said", "transient"),
    [
        ("return None", "not this NoneType", False),
        ("return [b'a', b'b']", "2 files", False),
        ("return __import__('json').loads('')", "at edit.py, line 2", False),
        ("exit(3)", "SystemExit", False),
        ("raise RuntimeError('wrapped') from ConnectionResetError()", "wrapped", True),
        ("raise ConnectionError('reset')", "reset", True),
        ("__import__('time').sleep(3)", "no answer", False),
    ],
)
def test_a_function_that_fails_says_why(editor, call, body, said, transient):
    reply = editor(f"def edit(call):\n {body}", timeout=1, python="edit.py:edit").edit(call)
    assert said in reply.failure
    assert reply.transient is transient


def test_the_endpoint_gets_the_fields_of_the_api(editor, call):
    with image_server([edited()]) as server:
        adapter = editor(openai={"model": "m", "base_url": server.url})
        feathered = Mask(np.resize(FEATHERED.levels, (64, 96)), "mask")
        call.mask.write_bytes(adapter.mask_file(feathered))
        reply = adapter.edit(replace(call, parameters={"quality": "low"}))
    (seen,) = server.requests
    assert (seen.path, seen.authorization) == ("/v1/images/edits", f"Bearer {KEY}")
    sent_mask = decode(seen.fields.pop("mask"), "mask").pixels
    assert np.array_equal(sent_mask[..., 3], np.where(feathered.requested, 0, 255))
    assert seen.fields == {"model": b"m", "prompt": b"no cup", "quality": b"low", "image": call.source.read_bytes()}
    assert np.array_equal(decode(reply.artifacts["service"], "it").pixels, edited())


@pytest.mark.parametrize(
    ("answer", "said", "transient"),
    [
        ((520, {}, "busy"), "520", True),
        ((429, {"x-should-retry": "false"}, "no"), "429", False),
        ((400, {}, {"error": {"message": "too large"}}), "400: too large", False),
        ((307, {"Location": "/v1/elsewhere"}, ""), "307", False),
        ((200, {}, {"data": [{"url": "/v1/files/1.png"}]}), "b64_json", False),
        ((200, {}, "<html>"), "holds no image", False),
    ],
)
def test_the_sdk_neither_retries_nor_follows_anything(editor, call, answer, said, transient):
    with image_server([answer, edited()]) as server:
        reply = editor(openai={"model": "m", "base_url": server.url}).edit(call)
    assert said in reply.failure
    assert (reply.transient, len(server.requests)) == (transient, 1)


@pytest.mark.parametrize("meant_for_it", [True, False])
def test_the_environments_headers_go_only_to_the_environments_endpoint(editor, call, monkeypatch, meant_for_it):
    monkeypatch.setenv("OPENAI_ORG_ID", "private-org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private-pass\nAuthorization: Basic private")
    with image_server([edited()]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url if meant_for_it else "")
        assert editor(openai={"model": "m", "base_url": server.url}).edit(call).artifacts
    (seen,) = server.requests
    assert "private-org" in str(seen.headers) if meant_for_it else "private" not in str(seen.headers)
    assert meant_for_it or seen.authorization == f"Bearer {KEY}"


def test_retry_after_is_read_in_each_form():
    assert retry_after({"retry-after": "2"}) == 2
    assert retry_after({"retry-after": "2", "retry-after-ms": "1500"}) == 1.5
    assert retry_after({"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}) > 10**9
    assert retry_after({"retry-after": "soon"}) is None


def test_keys_are_recognized_however_they_are_spelt(monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN", "ambient/value+1")
    keys = Keys({"MINE": KEY})
    assert keys.scrub_text(f"{KEY} ambient%2Fvalue%2B1 ambient\\/value+1") == "[key] [key] [key]"
    assert all(keys.found_in(base64.b64encode(b"x" * shift + KEY.encode())) for shift in range(3))
    assert keys.scrub(b'{"url": "https://me:pw@example.test/a.png?sig=1"}') == b'{"url": "https://example.test/a.png"}'


def test_a_key_pasted_in_place_of_its_name_is_not_repeated():
    with pytest.raises(VerificationError, match="is not set") as raised:
        environment_keys(GenerateSettings(editor={"openai": {"model": "m", "key": KEY}}))
    assert KEY not in raised.value.message
