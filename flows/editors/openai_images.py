"""The OpenAI-compatible `images/edits` endpoint, through the official SDK with its own retries off."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np
from pydantic import JsonValue

from ...evidence.store.urls import retry_after
from ...verifier.imaging.masks import Mask
from ...verifier.outcomes import Code, VerificationError, missing_extra
from .openai_uploads import EditorUpload, fit_upload, nearest_answer
from .protocol import Editor, EditorCall, Job, Reply, Setup, encode_mask, invalid_editor, is_busy

if TYPE_CHECKING:
    from openai import APIStatusError

_HOPELESS = {401: "Check the key.", 403: "Check the key's permissions.", 404: "Check `base_url` and `model`."}
_UNPAID = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}
_OUR_FIELDS = {"image", "mask", "model", "prompt", "stream"}
# Those of HTTP itself, and the one by which the SDK knows to hand the answer back unparsed.
_PLAIN_HEADERS = re.compile(
    r"host|accept(-encoding)?|connection|content-(type|length)|transfer-encoding|user-agent|x-stainless-raw-response"
)


class OpenAIEditor(Editor):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        assert setup.entry.openai
        if not find_spec("openai"):
            raise missing_extra("openai", "the `openai` editor")
        self._settings = setup.entry.openai
        if self._settings.base_url is not None and not self._settings.base_url.startswith(("http://", "https://")):
            raise invalid_editor("`base_url` must start with https:// or http://.")
        import openai  # noqa: F401  (it takes seconds, which must not count as the first call's latency)

    def check(self, job: Job) -> None:
        if not job.prompt:
            raise invalid_editor("the endpoint needs a prompt. Give the case a `prompt`.")
        if taken := sorted(job.parameters.keys() & _OUR_FIELDS):
            raise invalid_editor(f"`{taken[0]}` cannot be set under `parameters`. Remove it.")
        if job.parameters.get("n", 1) != 1:
            raise invalid_editor("with `n` above 1, images would go unjudged. Use --repeats instead.")
        if not job.still:
            raise invalid_editor("the endpoint edits still images, and this source is none. Use a `command`.")
        if job.required_size is None:
            return
        stated = re.fullmatch(r"(\d+)x(\d+)", str(job.parameters.get("size")))
        model, (width, height) = self._settings.model, job.required_size
        answer = (int(stated[1]), int(stated[2])) if stated else nearest_answer(model, job.required_size)
        if answer not in (None, job.required_size):
            why = "`size` asks for" if stated else f"the nearest size that {model} returns is"
            raise VerificationError(
                Code.SIZE_MISMATCH,
                f"no call was made: the answer must be {width}x{height}, like the source, but {why} "
                f"{answer[0]}x{answer[1]}. Use a contract with `reframe`, such as `instruction`, "
                "or a source of that size.",
            )

    def mask_file(self, mask: Mask) -> bytes:
        """The endpoint edits only where alpha is exactly 0, so feathering is cut as the verifier cuts it."""
        return encode_mask(Mask(mask.requested.astype(np.uint8) * np.uint8(255), mask.name), "transparent")

    def describe(self) -> JsonValue:
        return {"base_url": self._settings.base_url, "model": self._settings.model}

    def edit(self, call: EditorCall) -> Reply:
        given = (call.previous or call.source).read_bytes()
        model, wanted = self._settings.model, call.answer_size
        keep_size = wanted is not None and nearest_answer(model, wanted) in (None, wanted)
        try:
            upload = fit_upload(given, call.mask and call.mask.read_bytes(), keep_size=keep_size)
        except VerificationError as error:
            return Reply(failure=f"Nothing was sent: {error.message}")
        # Left to itself, the endpoint picks a size, and perhaps another shape.
        size = nearest_answer(model, wanted if wanted and keep_size else upload.size, cheap=not keep_size)
        fields: dict[str, JsonValue] = {"size": f"{size[0]}x{size[1]}"} if size else {}
        fields |= {**call.parameters} | ({} if call.seed is None else {"seed": call.seed})
        sent = {"upload": upload.image if upload.image is not given else None, "mask": upload.mask}
        reply = self._reply_in_time(partial(self._post, call, upload, fields))
        return replace(reply, sent={role: data for role, data in sent.items() if data})

    def _post(self, call: EditorCall, upload: EditorUpload, fields: Mapping[str, JsonValue]) -> Reply:
        import openai

        key = call.keys[self._settings.key]
        hooks = [] if self._is_the_environments_endpoint() else [partial(_with_only_this_key, key)]
        try:
            with openai.OpenAI(
                api_key=key,
                base_url=self._settings.base_url,
                max_retries=0,
                timeout=self._setup.settings.timeout,
                # Images go where the suite says only.
                http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": hooks}),
            ) as client:
                response = client.images.with_raw_response.edit(
                    model=self._settings.model,
                    prompt=call.prompt or "",
                    image=(f"image.{upload.format}", upload.image, f"image/{upload.format}"),
                    mask=("mask.png", upload.mask, "image/png") if upload.mask else openai.omit,
                    extra_body=fields,
                )
                return _first_image(response.content, call.boundaries[0])
        except openai.APITimeoutError:
            return self._timed_out()
        except openai.APIConnectionError as error:
            return Reply(failure=f"The endpoint cannot be reached: {error.__cause__ or error}", transient=True)
        except openai.APIStatusError as error:
            return _refused(error)

    def _is_the_environments_endpoint(self) -> bool:
        """The one that OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS are meant for."""
        ambient = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com"
        return urlsplit(self._settings.base_url or ambient)[:2] == urlsplit(ambient)[:2]


def _with_only_this_key(key: str, request: Any) -> None:
    """The SDK adds headers from the environment whatever the server, and has no setting against that."""
    for name in [name for name in request.headers if not _PLAIN_HEADERS.fullmatch(name.lower())]:
        del request.headers[name]
    request.headers["Authorization"] = f"Bearer {key}"


def _refused(error: APIStatusError) -> Reply:
    status, headers = error.status_code, error.response.headers
    if unpaid := _UNPAID & {error.code, error.type}:
        message = f"the images endpoint answered {status} ({unpaid.pop()}). Check the account's credit and limits."
        raise VerificationError(Code.EDITOR_ERROR, message) from None
    if status in _HOPELESS:
        code = Code.EDITOR_ERROR if status == 404 else Code.ACCESS_DENIED
        raise VerificationError(code, f"the images endpoint answered {status}. {_HOPELESS[status]}") from None
    said = error.body.get("message", "") if isinstance(error.body, dict) else error.body
    return Reply(
        raw=error.response.content,
        failure=f"The endpoint answered {status}: {said or 'no reason given'}",
        transient={"true": True, "false": False}.get(headers.get("x-should-retry", ""), is_busy(status)),
        retry_after=retry_after(headers),
    )


def _first_image(raw: bytes, boundary: str) -> Reply:
    try:
        return Reply({boundary: base64.b64decode(json.loads(raw)["data"][0]["b64_json"])}, raw)
    except (ValueError, LookupError, TypeError):
        advice = "If it answers with links, which are not followed, set `response_format: b64_json` under `parameters`."
        return Reply(raw=raw, failure=f"The endpoint's answer holds no image. {advice}")
