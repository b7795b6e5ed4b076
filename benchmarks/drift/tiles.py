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

# Each at one revision. The second is only ever scored.
AUTOENCODERS = {
    "sd-vae": ("stabilityai/sd-vae-ft-mse", "fbeb4866ad2524e2758bff4b5eff5b74b4b064c4"),
    "sdxl-vae": ("stabilityai/sdxl-vae", "6f5909a7e596173e25d4e97b07fd19cdf9611c76"),
}
# No photograph is in two sets. `skimage` is scikit-image's data, `_DEBIAN` has two packages, and the rest are in DATA.
PHOTOGRAPHS = {
    "fitting": {
        "skimage": "astronaut coffee grass hubble_deep_field motorcycle_left",
        "colour": "gray_cicp",
        "photos": "city dish jellyfish night",
        "edits": "imagen3_fruit rembg_tiger sd15_kitchen",
        "instruction": "dreamomni-car dreamomni-lantern imagen-latte nano-mooncake step1x-poster superedit-sunglasses",
    },
    "limits": {
        "skimage": "brick camera chelsea coins gravel ihc retina",
        "anonymized": "city",
        "colour": "adobe_rgb cmyk_no_profile display_p3 srgb_icc_exif",
        "exif": "Landscape_1",
        "photos": "canyon colorado_sign dog earth_night guitar mies",
        "edits": "brushnet_cake dalle2_overalls_1 imagen2_volleyball imaginairy_bench lama_street nova_canvas_tshirt",
        "instruction": "dreamomni-card gpt-robin ip2p-clown ip2p-strawberries klein-dalmatian kontext-cathat "
        "longcat-book omnigen-mug qwen-bears qwen-fist superedit-collar unknown-parrot2",
    },
    "scoring": {
        "opencv-doc": "aero1 aloeL baboon basketball1 board building butterfly chicky_512 ela_original fruits graf1 "
        "home leuvenA messi5 rubberwhale1 squirrel_cls stuff",
        "mate-backgrounds": "Aqua Blinds Dune FreshFlower Garden GreenMeadow LadyBird RainDrops Storm TwoWings Wood "
        "YellowFlower",
    },
}
_DEBIAN = {
    "opencv-doc": Path("/usr/share/doc/opencv-doc/examples/data"),
    "mate-backgrounds": Path("/usr/share/backgrounds/mate/nature"),
}
_SIDE = 256  # pixels; a round trip takes 5 to 12 s on one core


@dataclass(frozen=True, eq=False)
class RoundTrip:
    name: str
    tile: np.ndarray
    decoded: np.ndarray
    marks: list[tuple[str, Plant]]  # that `tile` holds


def photographs(split: str) -> Iterator[tuple[str, Image.Image]]:
    return ((name, Image.open(path).convert("RGB")) for name, path in photograph_files(split))


def photograph_files(split: str) -> Iterator[tuple[str, Path]]:
    for group, names in PHOTOGRAPHS[split].items():
        folder = _DEBIAN.get(group, DATA / group)
        if group in _DEBIAN and not folder.is_dir():
            raise SystemExit(f"Some of the photographs come with Debian: apt-get install {group}")
        if group == "skimage":
            spec = importlib.util.find_spec("skimage")
            if not (spec and spec.origin):
                raise SystemExit("Some of the photographs come with scikit-image: pip install scikit-image")
            folder = Path(spec.origin).with_name("data")
        for name in names.split():
            path = max(folder.glob(f"{name}/source.*" if (folder / name).is_dir() else f"{name}.[jp]*g"))
            yield f"{group}-{name}", path


def round_trips(split: str, autoencoder: str, folder: Path) -> Iterator[RoundTrip]:
    """Of each photograph: the whole of it scaled down, the same with marks, and a piece at its own scale.

    Fitting gets three more, turned and at scales between.
    """
    for name, photo in photographs(split):
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        whole = _cut(photo, min(photo.size), _SIDE, rng)
        planted = marks(whole, name)
        marked = reduce(lambda rgb, mark: mark[1].into(rgb), planted, whole)
        tiles = {"whole": whole, "close": _cut(photo, _SIDE, _SIDE, rng), "marked": marked}
        for turns in (1, 2, 3) if split == "fitting" else ():
            span = max(_SIDE, round(min(photo.size) * 0.75 ** (turns - 1)))
            tiles[f"turned{turns}"] = np.rot90(_cut(photo, span, _SIDE, rng), turns).copy()
        for kind, tile in tiles.items():
            decoded = _decoded(tile, autoencoder, folder / autoencoder / f"{name}.{kind}.png")
            yield RoundTrip(f"{name}.{kind}", tile, decoded, planted if kind == "marked" else [])


def _cut(photo: Image.Image, span: int, side: int, rng: np.random.Generator) -> np.ndarray:
    left, top = (int(rng.integers(0, length - span + 1)) for length in photo.size)
    return np.asarray(photo.crop((left, top, left + span, top + span)).resize((side, side), Image.Resampling.LANCZOS))


def _decoded(tile: np.ndarray, autoencoder: str, file: Path) -> np.ndarray:
    if not file.exists():
        import torch

        with torch.inference_mode():
            pixels = (torch.tensor(tile).permute(2, 0, 1)[None] / 127.5 - 1).to(memory_format=torch.channels_last)
            levels = (_loaded(autoencoder)(pixels).sample[0].permute(1, 2, 0).clamp(-1, 1) + 1) * 127.5
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(levels.round().byte().numpy()).save(file)
    return np.asarray(Image.open(file))


@cache
def _loaded(autoencoder: str) -> Any:
    from diffusers import AutoencoderKL

    name, revision = AUTOENCODERS[autoencoder]
    return AutoencoderKL.from_pretrained(name, revision=revision)
