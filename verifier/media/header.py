"""Format, size, depth, orientation and colour signalling, read by content and before any pixel is decoded."""

from __future__ import annotations

import importlib
import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..inputs.files import require_size
from ..outcomes import Code, VerificationError, missing_extra
from . import avif, bigtiff, png
from .color_signal import ColorSignal
from .containers import PNG_SIGNATURE

MAX_PIXELS = 210_000_000  # admits the 16320x12240 frames of 200 MP phones
MAX_IMAGE_BYTES = 2 * 2**30  # an uncompressed 16-bit RGBA TIFF at the pixel limit is 1.6 GiB

_ORIENTATION_TAG = 0x0112
_SUBFILE_TAG = 254  # TIFF NewSubfileType; bit 0 marks a thumbnail of another page
_MP_ENTRIES_TAG = 0xB002
_UNSPECIFIED = 2  # ITU-T H.273
_PILLOW_OPENERS = {
    "JPEG": ("JpegImagePlugin", "jpeg_factory"),
    "WEBP": ("WebPImagePlugin", "WebPImageFile"),
    "AVIF": ("AvifImagePlugin", "AvifImageFile"),
    "TIFF": ("TiffImagePlugin", "TiffImageFile"),
    "GIF": ("GifImagePlugin", "GifImageFile"),
    "BMP": ("BmpImagePlugin", "BmpImageFile"),
}


@dataclass(frozen=True)
class Header:
    format: str
    width: int  # upright: after orientation
    height: int
    depth: int = 8
    orientation: int = 1
    frames: int = 1
    color: ColorSignal = field(default_factory=ColorSignal)
    xmp_orientation: int = 1  # never applied, as in browsers; Pillow and Adobe's programs do apply it

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


def sniff(data: bytes) -> str | None:
    """The still-image format that the first bytes announce, if any."""
    for magic, name in (
        (PNG_SIGNATURE, "PNG"),
        (b"\xff\xd8\xff", "JPEG"),
        ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "TIFF"),
        ((b"GIF87a", b"GIF89a"), "GIF"),
        (b"BM", "BMP"),
    ):
        if data.startswith(magic):
            return name
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "WEBP"
    if data[4:8] == b"ftyp":
        brands = data[8 : min(int.from_bytes(data[:4]), 256)]
        if b"avif" in brands or b"avis" in brands:
            return "AVIF"
        if any(brand in brands for brand in (b"heic", b"heix", b"mif1", b"msf1")):
            return "HEIC"
    return None


def read_header(data: bytes, name: str) -> Header:
    require_size(len(data), MAX_IMAGE_BYTES, name)
    kind = sniff(data)
    if kind is None:
        what = "is empty" if not data else "is not an image"
        if data.startswith(b"version https://git-lfs"):
            what = "is a Git LFS pointer (run `git lfs pull`)"
        raise VerificationError(
            Code.UNREADABLE_MEDIA,
            f"{name} {what}. Give a PNG, JPEG, WebP, AVIF, TIFF, HEIC, GIF or BMP file; "
            "a video needs a source that is one too.",
        )
    with decoding(name, kind):
        if kind == "PNG":
            header = _png_header(data)
        elif kind == "HEIC":
            header = _heic_header(open_heic(data, name))
        else:
            header = _pillow_header(data, kind)
    require_pixels(header.width, header.height, name)
    return header


def require_pixels(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise VerificationError(
            Code.LIMIT_EXCEEDED,
            f"{name} is {width}x{height}, over the limit of {MAX_PIXELS // 10**6} megapixels. Compare it in tiles.",
        )
    if width * height == 0:
        raise VerificationError(Code.UNREADABLE_MEDIA, f"{name} is {width}x{height}: no pixels. Export it again.")


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    """Decoders raise nearly every built-in exception on damaged files; each becomes one clear error."""
    try:
        yield
    except VerificationError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or type(error).__name__ == "DecompressionBombError":
            raise VerificationError(
                Code.LIMIT_EXCEEDED, f"{name} is too large to decode here. Compare it in tiles."
            ) from error
        raise VerificationError(
            Code.UNREADABLE_MEDIA,
            f"{name} cannot be decoded as {kind} ({str(error) or type(error).__name__}). "
            "It may be damaged or cut short: export or download it again.",
        ) from error


def open_with_pillow(data: bytes, kind: str) -> Any:
    """Not `Image.open`, whose process-wide pixel limit is below ours and is the host program's to set."""
    module, opener = _PILLOW_OPENERS[kind]
    file = _WholeFile(bigtiff.as_classic(data) if data.startswith(bigtiff.MAGIC) else data)
    image = getattr(importlib.import_module(f"PIL.{module}"), opener)(file)
    file.strict = kind != "TIFF"  # whose reader skips tags that point beyond the end, and whose pixels libtiff checks
    return image


class _WholeFile(io.BytesIO):
    """Many ML programs set Pillow's process-wide LOAD_TRUNCATED_IMAGES, with which it paints missing rows gray."""

    strict = False

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size and not data and self.strict:
            raise OSError("it ends too early")
        return data


def open_heic(data: bytes, name: str) -> Any:
    try:
        import pillow_heif
    except ImportError:
        raise missing_extra("heic", f"{name} is a HEIC file, which") from None
    return pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)


def exif_orientation(exif: bytes | None) -> int:
    """From EXIF alone: browsers ignore an orientation that only XMP states, and a damaged EXIF block."""
    if not exif:
        return 1
    from PIL import Image

    try:
        tags = Image.Exif()
        tags.load(exif)
        value = tags.get(_ORIENTATION_TAG)
    except Exception:
        return 1
    return int(value) if value is not None and value in range(1, 9) else 1


def _in_xmp(packet: object) -> int:
    stated = isinstance(packet, bytes) and re.search(rb"tiff:Orientation(?:=[\"']|>)([1-8])", packet)
    return int(stated[1]) if stated else 1


def _png_header(data: bytes) -> Header:
    chunks = png.read_chunks(data)
    width, height, depth = struct.unpack_from(">IIB", chunks.get("IHDR", b""))
    orientation = exif_orientation(chunks.get("eXIf"))
    frames = 1
    if "acTL" in chunks:
        # With frame data beside the default image, viewers show something other than the default image.
        frames = max(int.from_bytes(chunks["acTL"][:4]), 2 if "fdAT" in chunks else 1)
    if orientation > 4:
        width, height = height, width
    return Header(
        "PNG", width, height, depth, orientation, frames, png.color_signal(chunks), _in_xmp(chunks.get("iTXt"))
    )


def _heic_header(file: Any) -> Header:
    """libheif applies the container's rotation itself, and HEIF says that EXIF's is only a copy of it."""
    nclx, icc = file.info.get("nclx_profile"), file.info.get("icc_profile") or None
    cicp = _cicp(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx and not icc else None
    width, height = file.size
    return Header("HEIC", width, height, file.info["bit_depth"], 1, len(file), ColorSignal(cicp=cicp, icc=icc))


def _pillow_header(data: bytes, kind: str) -> Header:
    image = open_with_pillow(data, kind)
    width, height = image.size
    icc = image.info.get("icc_profile") or None
    depth, cicp = 8, None
    if kind == "TIFF":  # Pillow reports a TIFF's size upright already
        if image.tag_v2.get(_SUBFILE_TAG, 0) & 1:
            raise ValueError("it starts with a thumbnail, as camera raw files do")
        depth = max(image.tag_v2.get(258, (1,)))
        stated = image.tag_v2.get(_ORIENTATION_TAG)
        orientation = stated if stated in range(1, 9) else 1
    else:
        orientation = exif_orientation(image.info.get("exif"))
        if orientation > 4:
            width, height = height, width
    if kind == "AVIF":
        depth, code_points = avif.depth_and_code_points(data)
        cicp = _cicp(*code_points) if code_points and not icc else None
    color = ColorSignal(cicp=cicp, icc=icc, cmyk=image.mode == "CMYK")
    return Header(kind, width, height, depth, orientation, count_frames(image), color, _in_xmp(image.info.get("xmp")))


def _cicp(primaries: int, transfer: int) -> tuple[int, int, int] | None:
    """Always full range, since the decoder expands YUV. Browsers read unspecified values as sRGB's."""
    if primaries == transfer == _UNSPECIFIED:
        return None
    return (1 if primaries == _UNSPECIFIED else primaries, 13 if transfer == _UNSPECIFIED else transfer, 1)


def count_frames(image: Any) -> int:
    """Frames and pages, without the previews, gain maps and depth maps that cameras attach to one picture."""
    frames = getattr(image, "n_frames", 1)
    if frames > 1 and image.format == "MPO":
        entries = image.mpinfo[_MP_ENTRIES_TAG]
        return max(1, sum(entry["Attribute"]["MPType"].startswith("Multi-Frame") for entry in entries))
    if frames > 1 and image.format == "TIFF":
        current, pages = image.tell(), 1
        for index in range(1, frames):
            image.seek(index)
            pages += not image.tag_v2.get(_SUBFILE_TAG, 0) & 1
        image.seek(current)
        return pages
    return frames
