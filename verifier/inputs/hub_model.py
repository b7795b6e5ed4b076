"""A model that a hub publishes, and where it is kept. Nothing here downloads it: `pixelfence models download` does."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..outcomes import Code, VerificationError
from .files import state_folder


@dataclass(frozen=True, kw_only=True)
class HubModel:
    name: str
    """As `pixelfence models download` takes it."""
    repository: str
    revision: str
    """A commit, since a branch moves."""
    files: Mapping[str, str]
    """The SHA-256 of each file by its path in the repository, the weights first."""
    max_bytes: int
    """Of any one file."""
    subfolder: str = ""

    @property
    def folder(self) -> Path:
        return state_folder() / "models" / self.subfolder

    @property
    def weights(self) -> Path:
        return self.folder / next(iter(self.files))

    def downloaded(self) -> Path:
        """The weights, once every file is beside them."""
        if not all(os.path.isfile(self.folder / file) for file in self.files):  # noqa: PTH113 - never raises
            raise VerificationError(
                Code.MISSING_MODEL,
                f"{self.repository} is not in {self.folder}. Run `pixelfence models download {self.name}`.",
            )
        return self.weights
