"""The OpenAI-compatible `images/edits` endpoint, through the official SDK with its own retries off."""

from __future__ import annotations

import base64
import json
import mimetypes
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from ...verifier.imaging.masks import Mask
from ...verifier.outcomes import Code, VerificationError, missing_extra
from .protocol import EditorCall, Reply, Setup, encode_mask, invalid_editor, reply_in_time, timed_out

_TRANSIENT = {408, 429, 500, 502, 503, 504}
_HOPELESS = {401: "Check the key.", 403: "Check the key's permissions.", 404: "Check `base_url` and `model`."}
_OUR_FIELDS = {"image", "mask", "model", "prompt", "stream"}


class OpenAIEditor:
    def __init__(self, setup: Setup) -> None:
        assert setup.entry.openai
        if not find_spec("openai"):
            raise missing_extra("openai", "the `openai` editor")
        self._setup, self._settings = setup, setup.entry.openai
        if self._settings.base_url is not None and not self._settings.base_url.startswith(("http://", "https://")):
            raise invalid_editor("`base_url` must start with https:// or http://.")
        import openai  # noqa: F401  (it takes seconds, which must not count as the first call's latency)

    def mask_file(self, mask: Mask) -> bytes:
        """The endpoint edits only where alpha is exactly 0, so feathering is cut as the verifier cuts it."""
        return encode_mask(Mask(mask.requested.astype(np.uint8) * np.uint8(255), mask.name), "transparent")

    def describe(self, call: EditorCall) -> JsonValue:
        return {"base_url": self._settings.base_url, "model": self._settings.model}

    def edit(self, call: EditorCall) -> Reply:
        if not call.prompt:
            return Reply(failure="The endpoint needs a prompt. Give the case a `prompt`.")
        if taken := sorted(call.parameters.keys() & _OUR_FIELDS):
            return Reply(failure=f"`{taken[0]}` cannot be set under `parameters`. Remove it.")
        if call.parameters.get("n", 1) != 1:
            return Reply(failure="With `n` above 1, images would go unjudged. Use --repeats instead.")
        return reply_in_time(lambda: self._post(call), self._setup)

    def _post(self, call: EditorCall) -> Reply:
        import openai

        try:
            with openai.OpenAI(
                api_key=call.keys[self._settings.key],
                base_url=self._settings.base_url,
                max_retries=0,
                timeout=self._setup.settings.timeout,
                http_client=openai.DefaultHttpxClient(follow_redirects=False),  # images go where the suite says only
            ) as client:
                response = client.images.with_raw_response.edit(
                    model=self._settings.model,
                    prompt=call.prompt or "",
                    image=_upload(call.previous or call.source),
                    mask=_upload(call.mask) if call.mask else openai.omit,
                    extra_body={**call.parameters, **({} if call.seed is None else {"seed": call.seed})},
                )
                return _first_image(response.content, call.boundaries[0])
        except openai.APITimeoutError:
            return timed_out(self._setup)
        except openai.APIConnectionError as error:
            return Reply(failure=f"The endpoint cannot be reached: {error.__cause__ or error}", transient=True)
        except openai.APIStatusError as error:
            status, raw = error.status_code, error.response.content
            if status in _HOPELESS:
                code = Code.EDITOR_ERROR if status == 404 else Code.ACCESS_DENIED
                raise VerificationError(code, f"the images endpoint answered {status}. {_HOPELESS[status]}") from None
            said = error.body.get("message", "") if isinstance(error.body, dict) else error.body
            return Reply(
                raw=raw,
                failure=f"The endpoint answered {status}: {said or 'no reason given'}",
                transient=status in _TRANSIENT,
                retry_after=retry_after(error.response.headers),
            )


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. RFC 9110 allows seconds or a date; OpenAI also sends milliseconds."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None


def _upload(file: Path) -> tuple[str, bytes, str]:
    kind = "image/webp" if file.suffix == ".webp" else mimetypes.guess_type(file.name)[0]  # unknown before Python 3.13
    return file.name, file.read_bytes(), kind or "application/octet-stream"


def _first_image(raw: bytes, boundary: str) -> Reply:
    try:
        return Reply({boundary: base64.b64decode(json.loads(raw)["data"][0]["b64_json"])}, raw)
    except (ValueError, LookupError, TypeError):
        advice = "If it answers with links, which are not followed, set `response_format: b64_json` under `parameters`."
        return Reply(raw=raw, failure=f"The endpoint's answer holds no image. {advice}")
