"""Read a case's media back from the store, as it was compared."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...verifier.imaging.masks import SHAPES_NAME, Mask
from ...verifier.media import Picture, decode, read_header
from ..records.cases import File, MaskFile
from .store import Store


def stored_bytes(store: Store, file: File) -> bytes:
    return store.get(_hash(store, file), file.name)


def stored_picture(store: Store, file: File) -> Picture:
    """The normalized pixels, under the original file's header."""
    original = stored_bytes(store, file)
    if file.normalized is None or file.normalized == file.sha256:
        return decode(original, file.name)
    upright = decode(store.get(file.normalized, file.name), file.name)
    return Picture(upright.pixels, read_header(original, file.name), file.name)


def mask_name(mask: MaskFile) -> str:
    return mask.file.name if mask.file else SHAPES_NAME


def stored_mask(store: Store, mask: MaskFile) -> Mask:
    name = mask_name(mask)
    if mask.converted is None:
        raise store.absent("never converted", name)
    levels = decode(store.get(mask.converted, name), name).pixels[..., 0]
    return Mask(np.ascontiguousarray(levels), name, mask.transforms, stated=not mask.auto)


@contextmanager
def stored_path(store: Store, file: File) -> Iterator[Path]:
    """A local file, or a folder of frames, to read while the block lasts."""
    with store.local_file(_hash(store, file), file.name) as path:
        if not file.folder:
            yield path
            return
        with store.scratch() as scratch, zipfile.ZipFile(path) as archive:
            archive.extractall(scratch)
            yield scratch


def _hash(store: Store, file: File) -> str:
    if file.sha256 is None:
        raise store.absent("never fetched", file.name)
    return file.sha256
