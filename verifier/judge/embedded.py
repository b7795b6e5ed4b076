"""The small model that runs in this process."""

from __future__ import annotations

import threading
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ..imaging.filters import resized
from ..outcomes import Code, VerificationError
from .model_files import require_runtime

_LONGEST_ANSWER = 5  # tokens
_FEWEST_CELLS = 24  # fewer are repeated, since the model hardly heeds a picture of a few tokens
_loading = threading.Lock()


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
        opening = self._tokens("<|im_start|>User:<fake_token_around_image><global-img>")
        self._opening = self._network.read(self._network.embed(opening))[1]
        # Encoding a crop is most of the cost, and reading its cells most of the rest.
        self._encoded, self._read = lru_cache(16)(self._network.see), lru_cache(8)(self._read_cells)

    def odds(self, picture: np.ndarray, cells: np.ndarray, question: str) -> float:
        state, _ = self._network.read(self._prompt(question), self._context(picture, cells))
        yes, no = self._network.logits(state, [self._yes, self._no])
        return float(yes - no)

    def word(self, picture: np.ndarray, cells: np.ndarray, question: str) -> str:
        inputs, context, said = self._prompt(question), self._context(picture, cells), list[int]()
        while len(said) < _LONGEST_ANSWER and "." not in self._tokenizer.decode(said):
            state, context = self._network.read(inputs, context)
            if (token := int(self._network.logits(state).argmax())) == self._end:
                break
            said.append(token)
            inputs = self._network.embed([token])
        return self._tokenizer.decode(said)

    def _context(self, picture: np.ndarray, cells: np.ndarray) -> np.ndarray:
        side = self._network.side
        return self._read(resized(picture, (side, side)).tobytes(), tuple(np.flatnonzero(cells)))

    def _read_cells(self, samples: bytes, cells: tuple[int, ...]) -> np.ndarray:
        """A cell's token was encoded with the whole crop in sight, so a paw alone is still known for a dog's."""
        seen = self._encoded(samples)[np.sort(np.resize(cells, max(len(cells), _FEWEST_CELLS)))]
        closing = self._network.embed(self._tokens("<fake_token_around_image>"))
        return self._network.read(np.concatenate([seen, closing]), self._opening)[1]

    def _prompt(self, question: str) -> np.ndarray:
        return self._network.embed(self._tokens(f"{question}<end_of_utterance>\nAssistant:"))

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
