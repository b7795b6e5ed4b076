"""Examples as folders of files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....verifier.edit.check import compare_inputs
from ....verifier.edit.comparison import Comparison
from ....verifier.edit.contract import Contract
from ....verifier.edit.results import EditResult
from ....verifier.imaging.masks import MaskConvention, MaskFit
from ....verifier.outcomes import Code, VerificationError
from ...suites.layouts import IMAGE_SUFFIXES


@dataclass(frozen=True)
class FolderExample:
    folder: Path
    source: Path
    candidate: Path
    mask: Path | None
    convention: MaskConvention | None
    fit: MaskFit | None

    def compare(self, contract: Contract) -> Comparison:
        convention, fit = (self.convention, self.fit) if self.mask else (None, None)
        return compare_inputs(
            self.source, self.candidate, self.mask, contract, mask_convention=convention, mask_fit=fit, hints=False
        )[0]

    def result(self, contract: Contract) -> EditResult:
        return self.compare(contract).result

    @property
    def name(self) -> str:
        return str(self.folder)


def find_examples(
    folders: Sequence[Path], convention: MaskConvention | None, fit: MaskFit | None, *, maskless: bool
) -> list[FolderExample]:
    """Each folder is one example, or holds a folder for each."""
    examples: dict[Path, FolderExample] = {}
    for folder in folders:
        if not folder.is_dir():
            raise VerificationError(Code.MISSING_ARTIFACT, f"{folder} is not a folder. Name a folder of examples.")
        inner = sorted(entry for entry in folder.iterdir() if entry.is_dir() and not entry.name.startswith((".", "__")))
        for place in inner if inner and not _images(folder, "candidate") else [folder]:
            source, candidate = _only_image(place, "source"), _only_image(place, "candidate")
            mask = None if maskless and not _images(place, "mask") else _only_image(place, "mask")
            examples.setdefault(place.resolve(), FolderExample(place, source, candidate, mask, convention, fit))
    return list(examples.values())


def _images(folder: Path, role: str) -> list[Path]:
    return sorted(f for f in folder.iterdir() if f.stem.lower() == role and f.suffix.lower() in IMAGE_SUFFIXES)


def _only_image(folder: Path, role: str) -> Path:
    found = _images(folder, role)
    if len(found) != 1:
        held = " and ".join(file.name for file in found) or f"no {role} image"
        raise VerificationError(
            Code.USAGE if found else Code.MISSING_ARTIFACT,
            f"{folder} holds {held}. An example is a folder with one source.*, one candidate.* and one mask.*.",
        )
    return found[0]
