"""Read local files, turning every way that can go wrong into an error a person can act on."""

from __future__ import annotations

import os
from pathlib import Path
from typing import BinaryIO

from ..outcomes import Code, VerificationError

StrPath = str | os.PathLike[str]


def display_name(path: StrPath) -> str:
    """A name that is not UTF-8 reaches Python with lone surrogates, which JSON cannot hold."""
    return str(path).encode(errors="backslashreplace").decode()


def require_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise VerificationError(
            Code.LIMIT_EXCEEDED,
            f"{name} is {size / 2**20:,.0f} MiB, over the limit of {limit // 2**20:,} MiB for this kind of file. "
            "Check that it is the right file, or split it.",
        )


def read_file(path: StrPath, *, limit: int) -> bytes:
    name = display_name(path)
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            require_size(size, limit, name)
            data = file.read() if size else _read_stream(file, limit)  # pipes and devices report no size
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise VerificationError(Code.MISSING_ARTIFACT, f"{name} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise VerificationError(Code.MISSING_ARTIFACT, f"{name} is a folder. Name a file in it.") from None
    except OSError as error:
        raise VerificationError(
            Code.ACCESS_DENIED, f"{name} cannot be read: {error.strerror}. Check its path and permissions."
        ) from None
    require_size(len(data), limit, name)
    return data


def _read_stream(file: BinaryIO, limit: int) -> bytes:
    """In pieces, since `read(limit)` reserves the whole limit."""
    data = bytearray()
    while len(data) <= limit and (piece := file.read(2**20)):
        data += piece
    return bytes(data)


def decode_text(data: bytes, name: str, code: Code) -> str:
    """Text as editors and spreadsheets save it: UTF-8 or UTF-16, with or without a BOM, or Windows-1252."""
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in str(match):
        raise VerificationError(code, f"{name} is not a text file. Save it as UTF-8 text.")
    return str(match).removeprefix("\ufeff")
