"""The small model that runs in this process, and where its files are."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..inputs.hub_model import HubModel
from ..outcomes import Code, VerificationError, missing_extra

VARIABLE = "PIXELFENCE_JUDGE_MODEL"
SMOLVLM = HubModel(  # under the Apache 2.0 licence
    name="judge",
    repository="HuggingFaceTB/SmolVLM-256M-Instruct",
    revision="d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    files={
        "model.safetensors": "74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e",
        "config.json": "b70fb4bfde88df9eeebc9d8ff523733b8bf70d6c9b06c610325960e06ae9db52",
        "tokenizer.json": "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a",
    },
    max_bytes=2**30,
    subfolder="judge",
)
_LONGEST_ANSWER = 5  # tokens
_loading = threading.Lock()


def model_folder(named: str | None = None) -> Path:
    """The one named, or else the one in the environment, or else the downloaded one."""
    if not (chosen := named or os.environ.get(VARIABLE)):
        return SMOLVLM.downloaded().parent
    folder = Path(chosen).expanduser()
    if absent := [name for name in SMOLVLM.files if not os.path.isfile(folder / name)]:  # noqa: PTH113 - never raises
        raise VerificationError(
            Code.MISSING_MODEL,
            f"The judge's model {chosen} is no folder that holds {', '.join(absent)}. Name a copy of "
            f"{SMOLVLM.repository}, or name none and run `pixelfence models download judge`.",
        )
    return folder


def weights_path() -> Path:
    return model_folder() / "model.safetensors"


def require_runtime() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "rapidocr", "tokenizers"))):
        error = missing_extra("judge", "Judging an instruction")
        raise VerificationError(error.code, f"{error.message} && pixelfence models download judge")


@cache
def hashes_of(folder: Path) -> tuple[str, ...]:
    try:
        return tuple(_sha256(folder / name) for name in SMOLVLM.files)
    except OSError as error:
        raise VerificationError(
            Code.MISSING_MODEL, f"{error.filename} cannot be read: {error.strerror}. Check its permissions."
        ) from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def loaded(folder: Path) -> Embedded:
    """Once a process, however many threads ask."""
    with _loading:
        return _load(folder)


@cache
def _load(folder: Path) -> Embedded:
    require_runtime()
    try:
        return Embedded(folder)
    except Exception as error:  # each of three libraries has errors of its own for a file that it cannot use
        raise VerificationError(
            Code.MISSING_MODEL,
            f"The model in {folder} cannot be loaded ({str(error)[:200]}). Name a folder of SmolVLM's files as they "
            "are published, or run `pixelfence models download judge`.",
        ) from None


class Embedded:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        from .network import Network

        self._network = Network(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._yes, self._no, self._end = (self._tokens(word)[0] for word in (" Yes", " No", "<end_of_utterance>"))
        # Encoding a crop is most of the cost, and a crop is often asked about twice. Each takes 3 MB.
        self._recalled: Callable[[bytes], np.ndarray] = lru_cache(16)(self._read_picture)

    def odds(self, picture: np.ndarray, questions: Sequence[str]) -> list[float]:
        logits, _ = self._network.read([self._prompt(question) for question in questions], self._context(picture))
        return (logits[:, self._yes] - logits[:, self._no]).tolist()

    def word(self, picture: np.ndarray, question: str) -> str:
        inputs, context, said = self._prompt(question), self._context(picture), list[int]()
        while len(said) < _LONGEST_ANSWER and "." not in self._tokenizer.decode(said):
            logits, context = self._network.read([inputs], context)
            if (token := int(logits.argmax())) == self._end:
                break
            said.append(token)
            inputs = self._network.embed([token])
        return self._tokenizer.decode(said)

    def _context(self, picture: np.ndarray) -> np.ndarray:
        from ..imaging.filters import resized

        return self._recalled(resized(picture, (self._network.side, self._network.side)).tobytes())

    def _read_picture(self, samples: bytes) -> np.ndarray:
        network = self._network
        seen = network.see(np.frombuffer(samples, np.uint8).reshape(network.side, network.side, 3))
        opening, closing = "<|im_start|>User:<fake_token_around_image><global-img>", "<fake_token_around_image>"
        parts = [network.embed(self._tokens(opening)), seen, network.embed(self._tokens(closing))]
        return network.read([np.concatenate(parts)])[1]

    def _prompt(self, question: str) -> np.ndarray:
        return self._network.embed(self._tokens(f"{question}<end_of_utterance>\nAssistant:"))

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
