"""A model behind an OpenAI-compatible chat endpoint. This is the verifier's only use of a network.

It follows no redirect and uses no proxy, so a crop goes to the host that the user named and to no other.
"""

from __future__ import annotations

import base64
import json
import math
import os
import re
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from yarl import URL

from ..media import encode_png
from ..outcomes import Code, VerificationError

KEY_VARIABLE = "PIXELFENCE_JUDGE_KEY"
_TIMEOUT_SECONDS = 180  # a large model on a CPU, which may have to be loaded first
_PAUSES = (1, 4)  # seconds, before asking a busy server again
_BUSY = {429, 502, 503}
_MOST_BYTES = 2**20
_CERTAIN = 6.0  # log-odds: of a bare yes or no, and the most that a larger model's confidence counts for


class _Token(BaseModel):
    token: str
    logprob: float = Field(allow_inf_nan=False)
    top_logprobs: list[_Token] | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class Endpoint:
    def __init__(self, url: str, model: str) -> None:
        base = URL(url.rstrip("/").removesuffix("/chat/completions"))
        self._url = (base / "v1" if base.path == "/" else base) / "chat/completions"
        self._model = model
        self._gives_logprobs = True

    def word(self, picture: np.ndarray, cells: np.ndarray, question: str) -> str:
        return self._ask(_data_url(picture, cells), question).message.content

    def odds(self, picture: np.ndarray, cells: np.ndarray, question: str) -> float:
        choice = self._ask(_data_url(picture, cells), question)
        if not (said := re.match(r"\W*(yes|no)\b", choice.message.content, re.IGNORECASE)):
            raise self._error("answered neither yes nor no. Name a vision model that answers without reasoning first")
        first = (choice.logprobs and choice.logprobs.content) or []
        chances = [
            (t.token.strip().lower(), math.exp(min(t.logprob, 0))) for f in first[:1] for t in f.top_logprobs or ()
        ]
        yes, no = (sum(chance for token, chance in chances if token == word) for word in ("yes", "no"))
        if yes and no:
            return min(max(math.log(yes) - math.log(no), -_CERTAIN), _CERTAIN)
        return _CERTAIN if said[1].lower() == "yes" else -_CERTAIN

    def _ask(self, picture: str, question: str) -> _Choice:
        content = [{"type": "image_url", "image_url": {"url": picture}}, {"type": "text", "text": question}]
        body = {"model": self._model, "messages": [{"role": "user", "content": content}]}
        body |= {"temperature": 0, "max_tokens": 8}
        status, reply = self._post(body | ({"logprobs": True, "top_logprobs": 10} if self._gives_logprobs else {}))
        if status in {400, 422} and self._gives_logprobs:  # some servers refuse what they do not offer
            self._gives_logprobs = False
            status, reply = self._post(body)
        if status in {401, 403}:
            raise self._error(f"refused the request ({status}). Put its key in {KEY_VARIABLE}")
        if status != 200:
            advice = f"Check the address, and that `{self._model}` is a vision model that it serves"
            raise self._error(f"answered with status {status}. {advice}")
        try:
            return _Completion.model_validate_json(reply).choices[0]
        except ValidationError:
            raise self._error("sent no chat completion. Name the base of an OpenAI-compatible API") from None

    def _post(self, body: object) -> tuple[int, bytes]:
        """What a server says is never quoted, since it may repeat the key or the question."""
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            headers["Authorization"] = f"Bearer {key}"
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        pauses = list(_PAUSES)
        while True:
            try:
                with closing(connect(self._url.raw_host or "", self._url.port, timeout=_TIMEOUT_SECONDS)) as connection:
                    connection.request("POST", self._url.raw_path, json.dumps(body).encode(), headers)
                    response = connection.getresponse()
                    if response.status not in _BUSY or not pauses:
                        return response.status, response.read(_MOST_BYTES)
            except (OSError, HTTPException, ValueError) as error:
                cause = getattr(error, "strerror", None) or type(error).__name__
                raise self._error(f"did not answer ({cause}). Start it, or correct its address") from None
            time.sleep(pauses.pop(0))

    def _error(self, problem: str) -> VerificationError:
        return VerificationError(Code.JUDGE_ERROR, f"The judge at {self._url} {problem}.")


def _data_url(picture: np.ndarray, cells: np.ndarray) -> str:
    """The other cells are grey."""
    rows, columns = (np.arange(length) * len(cells) // length for length in picture.shape[:2])
    picture = np.where(cells[rows][:, columns, None], picture, np.uint8(128))
    return f"data:image/png;base64,{base64.b64encode(encode_png(picture)).decode()}"
