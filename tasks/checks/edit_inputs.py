"""An edit case's sources, masks and zones from the store, each decoded once."""

from __future__ import annotations

from typing import NamedTuple

from ...evidence.records.cases import Boundary, BoundaryResult, Fixture
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_mask, stored_picture
from ...verifier.edit.contract import Contract
from ...verifier.edit.zones import Zones, divide
from ...verifier.imaging.masks import Mask
from ...verifier.media import Picture
from ...verifier.outcomes import VerificationError


class Baseline(NamedTuple):
    """What one boundary's artifacts are held to."""

    source: Picture
    mask: Mask
    zones: Zones
    contract: Contract


class Baselines:
    def __init__(self, store: Store, fixture: Fixture) -> None:
        self._store, self._fixture = store, fixture
        self._sources: dict[str | None, Picture] = {}
        self._masks: dict[str | None, Mask] = {}
        self._zones: dict[tuple[str | None, Contract], Zones] = {}

    def source(self, boundary: Boundary) -> Picture:
        file = self._fixture.source_and_mask(boundary)[0]
        if file.sha256 not in self._sources:
            self._sources[file.sha256] = stored_picture(self._store, file)
        return self._sources[file.sha256]

    def mask(self, boundary: Boundary) -> Mask | None:
        file = self._fixture.source_and_mask(boundary)[1]
        if file and file.converted not in self._masks:
            self._masks[file.converted] = stored_mask(self._store, file)
        return file and self._masks[file.converted]

    def of(self, boundary: Boundary, result: BoundaryResult) -> Baseline | None:
        """For a boundary that has a contract. If its halo or regions do not fit its size, `result` gets the error."""
        file, mask, contract = self._fixture.source_and_mask(boundary)[1], self.mask(boundary), boundary.contract
        assert file and mask and contract
        if (file.converted, contract) not in self._zones:
            try:
                self._zones[file.converted, contract] = divide(mask, contract)
            except VerificationError as error:
                result.findings = [error.finding]
                return None
        return Baseline(self.source(boundary), mask, self._zones[file.converted, contract], contract)
