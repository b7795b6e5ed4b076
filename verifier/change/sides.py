"""The two labels that every map has."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Sides:
    """Boolean images of the source: what was to change, and what was not."""

    requested: np.ndarray
    protected: np.ndarray
