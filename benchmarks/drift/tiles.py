"""Tiles of photographs and their round trips through a real autoencoder, made once and kept in a folder."""

from __future__ import annotations

import importlib.util
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tests.support import DATA

from .marks import marks
from .plants import Plant

AUTOENCODER = "stabilityai/sd-vae-ft-mse"
# Every other photograph was kept apart before any was decoded. `skimage` is scikit-image's data; the rest are in DATA.
PHOTOGRAPHS = {
    "fitting": {
        "skimage": "astronaut camera coffee grass hubble_deep_field motorcycle_left",
        "anonymized": "city",
        "colour": "cmyk_no_profile gray_cicp",
        "exif": "Landscape_1",
        "photos": "city dish earth_night jellyfish night",
        "edits": "dalle2_overalls_1 imagen3_fruit lama_street rembg_tiger sd15_kitchen",
        "instruction": "dreamomni-car dreamomni-lantern imagen-latte ip2p-strawberries kontext-cathat nano-mooncake "
        "qwen-bears step1x-poster superedit-sunglasses",
    },
    "scoring": {
        "skimage": "brick chelsea coins gravel ihc retina",
        "colour": "adobe_rgb display_p3 srgb_icc_exif",
        "photos": "canyon colorado_sign dog guitar mies",
        "edits": "brushnet_cake imagen2_volleyball imaginairy_bench nova_canvas_tshirt",
        "instruction": "dreamomni-card gpt-robin ip2p-clown klein-dalmatian longcat-book omnigen-mug qwen-fist "
        "superedit-collar unknown-parrot2",
    },
}
_SIDE = 256  # pixels, of the smaller tiles; a round trip takes 11 s on one core


@dataclass(frozen=True, eq=False)
class RoundTrip:
    name: str
    tile: np.ndarray
    decoded: np.ndarray
    marks: list[tuple[str, Plant]]  # that `tile` holds


def photographs(split: str) -> Iterator[tuple[str, Image.Image]]:
    for group, names in PHOTOGRAPHS[split].items():
        folder = DATA / group
        if group == "skimage":
            spec = importlib.util.find_spec("skimage")
            if not (spec and spec.origin):
                raise SystemExit("Some of the photographs come with scikit-image: pip install scikit-image")
            folder = Path(spec.origin).with_name("data")
        for name in names.split():
            path = max(folder.glob(f"{name}/source.*" if (folder / name).is_dir() else f"{name}.[jp]*g"))
            yield f"{group}-{name}", Image.open(path).convert("RGB")


def round_trips(split: str, folder: Path) -> list[RoundTrip]:
    """Of each photograph: the whole of it scaled down, the same with marks, and a piece at its own scale."""
    found = []
    for name, photo in photographs(split):
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        # The kitchen joined the fitting side because a real edit there shows the same dog.
        large = 384 if split == "scoring" or name.endswith("kitchen") else 320
        whole = _cut(photo, min(photo.size), min(large, min(photo.size) // 8 * 8), rng)
        small = np.asarray(Image.fromarray(whole).resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
        planted = marks(small, name)
        marked = reduce(lambda rgb, mark: mark[1].into(rgb), planted, small)
        for kind, tile in {"whole": whole, "close": _cut(photo, _SIDE, _SIDE, rng), "marked": marked}.items():
            decoded = _decoded(tile, folder / f"{name}.{kind}.png")
            found.append(RoundTrip(f"{name}.{kind}", tile, decoded, planted if kind == "marked" else []))
    return found


def _cut(photo: Image.Image, span: int, side: int, rng: np.random.Generator) -> np.ndarray:
    left, top = (int(rng.integers(0, length - span + 1)) for length in photo.size)
    return np.asarray(photo.crop((left, top, left + span, top + span)).resize((side, side), Image.Resampling.LANCZOS))


def _decoded(tile: np.ndarray, file: Path) -> np.ndarray:
    if not file.exists():
        import torch

        with torch.inference_mode():
            latent = _autoencoder().encode(torch.tensor(tile).permute(2, 0, 1)[None] / 127.5 - 1).latent_dist.mode()
            levels = (_autoencoder().decode(latent).sample[0].permute(1, 2, 0).clamp(-1, 1) + 1) * 127.5
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(levels.round().byte().numpy()).save(file)
    return np.asarray(Image.open(file))


@cache
def _autoencoder() -> Any:
    from diffusers import AutoencoderKL

    return AutoencoderKL.from_pretrained(AUTOENCODER).eval()
