"""The texts that the page loads on demand: inside it while they are small, else in a folder beside it."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from typing import Literal

from ..output_folder import OutputFolder
from .page_data import Reference

FOLDER = "report-files"
INLINE_BYTES = 32 * 2**20  # a dozen edits of a megapixel; a browser reads it in well under a second
_BUNDLE_BYTES = 2**20  # parsed in a few milliseconds, and few enough files for a CI upload

Shelf = Literal["thumbnails", "cases"]
"""Kept apart, so that the overview loads no case's pixels."""


class Bundles:
    """Equal texts are kept once. Once there is a folder, only the unfinished bundles are in memory."""

    def __init__(self, folder: OutputFolder, *, inline: bool = True) -> None:
        self._folder = folder
        self._known: dict[bytes, Reference] = {}
        self._held: dict[int, list[str]] = {}
        self._sizes: Counter[int] = Counter()
        self._open: dict[Shelf, int] = {}
        self.folder_name = None if inline else folder.free_name(FOLDER)

    def add(self, text: str, shelf: Shelf = "cases") -> Reference:
        digest = hashlib.sha256(text.encode()).digest()
        if digest in self._known:
            return self._known[digest]
        if shelf not in self._open or self._sizes[self._open[shelf]] + len(text) > _BUNDLE_BYTES:
            self._open[shelf] = len(self._sizes)
        number = self._open[shelf]
        texts = self._held.setdefault(number, [])
        self._known[digest] = number, len(texts)
        texts.append(text)
        self._sizes[number] += len(text)
        if self.folder_name is None and self._sizes.total() > INLINE_BYTES:
            self.folder_name = self._folder.free_name(FOLDER)
        self._write(self._held.keys() - self._open.values())
        return self._known[digest]

    def finish(self) -> dict[int, list[str]]:
        """The bundles that the page must hold itself."""
        self._write(set(self._held))
        return self._held

    def _write(self, numbers: set[int]) -> None:
        """As scripts, since a page opened from disk may load nothing else."""
        if self.folder_name is not None:
            for number in numbers:
                content = json.dumps(self._held.pop(number))
                self._folder.write(f"{self.folder_name}/{number}.js", f"pixelfenceBundle({number},{content});\n")
