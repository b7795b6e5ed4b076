"""`pixelfence inspect`: what an image file is, as the check sees it."""

from __future__ import annotations

import hashlib
from typing import Annotated

import typer

from ...verifier.inputs.files import display_name, read_file
from ...verifier.media import MAX_IMAGE_BYTES, decode, read_header
from ...verifier.outcomes import Outcome, Status
from .. import terminal


class Inspection(Outcome):
    file: str
    format: str
    width: int  # upright
    height: int
    depth: int
    orientation: int
    frames: int
    transparency: bool | None  # null, like pixel_sha256, for a file of several frames
    color: str
    is_srgb: bool
    png_color_metadata_sha256: str | None
    file_bytes: int
    file_sha256: str
    pixel_sha256: str | None


def command(
    file: Annotated[str, typer.Argument(help="An image.")],
    as_json: terminal.JsonOption = False,
) -> None:
    """Show an image's format, size, depth, orientation, colour signalling and hashes."""
    data, name = read_file(file, limit=MAX_IMAGE_BYTES), display_name(file)
    header = read_header(data, name)
    picture = decode(data, name) if header.frames == 1 else None
    found = Inspection(
        status=Status.PASS,
        file=name,
        format=header.format,
        width=header.width,
        height=header.height,
        depth=header.depth,
        orientation=header.orientation,
        frames=header.frames,
        transparency=picture and picture.has_transparency,
        color=str(header.color),
        is_srgb=header.color.is_srgb,
        png_color_metadata_sha256=header.color.png_sha256,
        file_bytes=len(data),
        file_sha256=hashlib.sha256(data).hexdigest(),
        pixel_sha256=picture and picture.pixel_sha256,
    )
    terminal.finish(found, as_json, lambda: _show(found))


def _show(found: Inspection) -> None:
    rows = {
        "file": found.file,
        "format": found.format + (f", {found.frames} frames or pages" if found.frames > 1 else ""),
        "size": f"{found.width}x{found.height}",
        "depth": f"{found.depth} bit{'s' * (found.depth > 1)}" + (", with transparency" if found.transparency else ""),
        "orientation": f"{found.orientation}" + (" (applied: the size is upright)" if found.orientation > 1 else ""),
        "color": found.color + (" (counts as sRGB)" if found.is_srgb else ""),
        "file sha256": found.file_sha256,
        "pixel sha256": found.pixel_sha256 or "none: it is not one picture",
    }
    for label, text in rows.items():
        terminal.say_labelled(f"{label:<12}", text)
