"""What the judge asks of a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class Model(Protocol):
    """Each picture is a crop, in uint8 RGB. A model that cannot answer raises `VerificationError`.

    Example:
        >>> model.odds(crop, ["Is there a teapot in this image? Answer yes or no."])
        [4.2]
    """

    def odds(self, picture: np.ndarray, questions: Sequence[str]) -> list[float]:
        """The log-odds of yes against no, for each question."""
        ...

    def word(self, picture: np.ndarray, question: str) -> str:
        """An answer of a few words."""
        ...
