"""Read local files, turning every way that can go wrong into an error a person can act on."""

from __future__ import annotations

import hashlib
import os
import select
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..outcomes import Code, VerificationError

StrPath = str | os.PathLike[str]

_WRITER_SECONDS = 2  # for a pipe's writer to open it; once it has, it may take any time
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251")


def state_folder() -> Path:
    """For models, and for what a Prefect server keeps."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pixelfence"
    return Path(os.environ.get("PIXELFENCE_HOME") or default)


def file_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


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
    if "://" in name and not os.path.lexists(path):  # it is not quoted, since it may be signed
        raise VerificationError(Code.MISSING_ARTIFACT, "A URL stands where only a local file can. Download it first.")
    try:
        with _opened(Path(path), name) as file:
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


def _opened(path: Path, name: str) -> BinaryIO:
    """A plain `open` of a named pipe waits for a writer, for good."""
    if not path.is_fifo():
        return path.open("rb")
    file = os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")
    select.select([file], [], [], _WRITER_SECONDS)
    os.set_blocking(file.fileno(), True)
    if not file.peek():
        file.close()
        raise VerificationError(Code.MISSING_ARTIFACT, f"{name} is a pipe that nothing writes to. Name a file instead.")
    return file


def _read_stream(file: BinaryIO, limit: int) -> bytes:
    """In pieces, since `read(limit)` reserves the whole limit."""
    data = bytearray()
    while len(data) <= limit and (piece := file.read(2**20)):
        data += piece
    return bytes(data)


def decode_text(data: bytes, name: str, code: Code) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 with its BOM, Windows-1252 or Windows-1251."""
    import chardet

    # A file's English keys would outvote its few other words. This little English only tips a close call to the West.
    words = b" ".join(dict.fromkeys(word for word in data.split() if not word.isascii())) + b" the name of the case"
    with suppress(UnicodeError, LookupError):
        text = data.decode(chardet.detect(words, include_encodings=_ENCODINGS)["encoding"] or "")
        if "\0" not in text:
            return text
    raise VerificationError(code, f"{name} is not text in an encoding that can be read. Save it as UTF-8.")
