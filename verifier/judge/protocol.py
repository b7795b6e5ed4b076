"""What the judge asks of a model."""

from __future__ import annotations

from typing import Protocol

import numpy as np

CELLS = 8  # a side; the embedded model sees a crop as that many tokens


class Model(Protocol):
    """A picture is a crop in uint8 RGB, of which only the `cells` that are true are in question.

    A model that cannot answer raises `VerificationError`.
    """

    def odds(self, picture: np.ndarray, cells: np.ndarray, question: str) -> float:
        """The log-odds of yes against no."""
        ...

    def word(self, picture: np.ndarray, cells: np.ndarray, question: str) -> str:
        """An answer of a few words."""
        ...
