"""Blurred and pixelated text: the verdict beside what OCR reads once the picture has been sharpened.

python -m benchmarks.coverage.text --fonts FONT.ttf...
"""

from __future__ import annotations

import argparse
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier import check_coverage
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.oracles.ocr import read_as_line

from . import tools
from .scenes import Box, photo

_SIZES = (14, 20, 32)
# Sigmas and blocks, as shares of the font's size.
_TREATMENTS = [
    *(("blur", share) for share in (0.1, 0.15, 0.2, 0.25, 0.3, 0.45, 1.5)),
    *(("mosaic", share) for share in (0.15, 0.2, 0.3, 0.4, 0.6, 1.0)),
    ("fill", 0),
]
_READ = 0.6  # of the characters, in order
_WORDS = ("Account", "invoice", "Margaret", "street", "password", "Phone", "balance", "mail.com", "Berlin")


def _page(font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> tuple[np.ndarray, Box, str]:
    """A line of print beside a photo: dark on light or the reverse, in a tight box or a loose one."""
    code = "".join(rng.choice(list(string.digits + "ABEHKMRSTX"), rng.integers(4, 9)))
    text = f"{rng.choice(_WORDS)} {code}" if rng.random() < 0.7 else f"{code[:3]} {code}"
    paper, ink = [(250, 20), (30, 220), (225, 90)][rng.integers(3)]
    page = Image.new("RGB", (480, 240), (paper,) * 3)
    page.paste(Image.fromarray(photo("photos/city.png", 480)[:90]))
    draw = ImageDraw.Draw(page)
    draw.text((40, 150), text, (ink,) * 3, font)
    left, top, right, bottom = map(int, draw.textbbox((40, 150), text, font))
    margin = int(rng.choice([2, font.size // 2]))
    return np.array(page), (left - margin, top - margin, right + margin, bottom + margin), text


def _treated(page: np.ndarray, box: Box, kind: str, size: float, lossy: bool) -> np.ndarray:
    page = page.copy()
    patch = page[box[1] : box[3], box[0] : box[2]]
    height, width = patch.shape[:2]
    if kind == "blur":
        patch[:] = cv2.GaussianBlur(patch, (0, 0), size)
    elif kind == "mosaic":
        small = Image.fromarray(patch).reduce(block := round(size))
        patch[:] = np.asarray(small).repeat(block, axis=0).repeat(block, axis=1)[:height, :width]
    else:
        patch[:] = 0
    return cv2.imdecode(cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, 88])[1], 1) if lossy else page


def _sharpened(patch: np.ndarray, sigma: float) -> Iterator[np.ndarray]:
    """As it is, and deconvolved by Wiener's filter, which is told the true sigma."""
    gray = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.float32)
    mirrored = np.pad(gray, [(0, length) for length in gray.shape], "symmetric")
    radii = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, mirrored.shape), indexing="ij"))
    gain = np.exp(-2 * (np.pi * sigma * radii) ** 2)
    restored = [np.fft.ifft2(np.fft.fft2(mirrored) * gain / (gain**2 + noise)).real for noise in (1e-1, 3e-3)]
    for one in (gray, *(whole[: len(gray), : gray.shape[1]] for whole in restored)):
        yield cv2.cvtColor(cv2.normalize(one, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), cv2.COLOR_GRAY2RGB)


def _is_read(patch: np.ndarray, sigma: float, text: str) -> bool:
    readings = (read_as_line(load_picture(one), (0, 0, *one.shape[1::-1])).text for one in _sharpened(patch, sigma))
    return any(SequenceMatcher(None, text, reading).ratio() >= _READ for reading in readings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", nargs="+", required=True)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng, counts = np.random.default_rng(options.seed), defaultdict(Counter)
    for path, size, (kind, share) in product(options.fonts, _SIZES, _TREATMENTS):
        page, box, text = _page(ImageFont.truetype(path, size), rng)
        candidate = _treated(page, box, kind, share * size, lossy=rng.random() < 0.5)
        target = dict(zip(("frame_number", "target_id", "x1", "y1", "x2", "y2"), (1, "t", *box), strict=True))
        status = check_coverage(page, candidate, [target]).status.value
        sigma = share * size * (0.4 if kind == "mosaic" else 1)
        read = kind != "fill" and _is_read(candidate[box[1] : box[3], box[0] : box[2]], sigma, text)
        for group in (f"{kind} {share or ''}".strip(), "all"):
            counts[group].update(["lines", status, *(["read", f"read, {status}"] if read else [])])
    columns = ["lines", "FAIL", "REVIEW", "PASS", "read", "read, REVIEW", "read, PASS"]
    groups = sorted(counts, key=lambda group: group == "all")
    tools.table(["treatment", *columns], [[group, *(counts[group][column] for column in columns)] for group in groups])


if __name__ == "__main__":
    main()
