"""For each oracle, right results and wrong ones."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

from pixelfence.verifier.imaging.filters import color_distance, luma, resized
from pixelfence.verifier.imaging.shapes import bounding_box, grow
from pixelfence.verifier.outcomes import Box

from .files import (
    REMOVALS,
    blurred,
    edit,
    exported,
    instruction_edits,
    masked_edits,
    paste,
    photos,
    real_edits,
    removals,
    small_pictures,
)
from .upscalers import UPSCALERS


class Trial(NamedTuple):
    kind: str
    file: str
    spec: dict[str, Any]
    source: np.ndarray
    candidate: np.ndarray
    area: np.ndarray | None = None
    targets: tuple[tuple[str, Box], ...] = ()


def noise(shape: tuple[int, ...], sigma: float = 0) -> np.ndarray:
    """Of unit strength."""
    values = np.random.default_rng(0).standard_normal(shape, np.float32)
    values = blurred(values, sigma) if sigma else values
    return values / values.std()


def tiger(side: int) -> tuple[np.ndarray, np.ndarray]:
    """A real cut-out in the middle of a 576 px frame: its colours and its area."""
    _, source, _, background, _ = edit("rembg_tiger")
    margins = [((576 - side) // 2,) * 2] * 2
    return np.pad(resized(source, (side, side)), [*margins, (0, 0)]), np.pad(
        resized(~background, (side, side)), margins
    )


def background_removal(split: str) -> Iterator[Trial]:
    _, area = tiger(576)
    for name, photo in photos(split):
        cut = np.dstack([photo, area * np.uint8(255)])
        spotted = cut.copy()
        spotted[300:324, 280:304, :3] ^= 64
        for kind, candidate in {
            "a photograph cut along the mask, WebP 90": exported(cut, "WEBP", 90),
            "the same, WebP 75": exported(cut, "WEBP", 75),
            "the same, with 24 px repainted, WebP 90": exported(spotted, "WEBP", 90),
        }.items():
            yield Trial(kind, name, {}, photo, candidate, ~area)
    if split == "scoring":
        return
    name, source, cut, background, _ = edit("rembg_tiger")
    alpha = cut[..., 3]
    yield Trial("real cut-out, against a hard mask", name, {}, source, cut, background)
    wide = cv2.dilate(alpha, np.ones((5, 5), np.uint8))
    holed, specked = cut.copy(), cut.copy()
    holed[400:412, 500:512, 3], specked[40:52, 40:52, 3] = 0, 255
    for kind, candidate in {
        "real cut-out": cut,
        "real cut-out, WebP 80": exported(cut, "WEBP", 80),
        "alpha lost": cut[..., :3],
        "12 px hole": holed,
        "12 px leftover": specked,
        "2 px of old background": np.dstack([source, wide]),
        "2 px green matte": np.dstack([paste(source, (0, 255, 0), background), wide]),
    }.items():
        yield Trial(kind, name, {}, source, candidate, 255 - alpha)


def mirrored(samples: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Each part of the area, in its own place."""
    turned = samples.copy()
    for place in ndimage.find_objects(cv2.connectedComponents(grow(area, 1).view(np.uint8))[1] * area):
        turned[place] = samples[place][:, ::-1]
    return turned


def object_removal(split: str) -> Iterator[Trial]:
    for name, source, candidate, area, _ in masked_edits(split):
        if name not in REMOVALS:
            yield Trial("real replacement by another object", name, {}, source, candidate, area)
    for name, source, candidate, area, _ in removals(split):
        change = color_distance(blurred(source, 2), blurred(candidate, 2)) * area
        body = change > change.max() / 3
        upper = area & (np.arange(len(area))[:, None] < np.percentile(np.nonzero(body)[0], 25))
        small = cv2.resize(source, None, fx=1 / 12, fy=1 / 12, interpolation=cv2.INTER_AREA)
        yield Trial("real removal, mask 24 px wider", name, {}, source, candidate, grow(area, 24))
        for kind, result in {
            "real removal": candidate,
            "real removal, pasted back, JPEG 85": exported(paste(source, candidate, area)),
            "no-op, JPEG 85": exported(source),
            "a quarter left": paste(candidate, source, upper),
            "30% ghost": paste(candidate, 0.3 * source + 0.7 * candidate, area),
            "darkened": paste(source, source * 0.6, area),
            "mirrored": paste(source, mirrored(source, area), area),
            "moved 12 px": paste(source, np.roll(source, 12, axis=1), area),
            "mean colour fill": paste(source, source[~area].mean(axis=0), area),
            "blur 4": paste(source, blurred(source, 4), area),
            "blur 15": paste(source, blurred(source, 15), area),
            "mosaic 12": paste(source, cv2.resize(small, area.shape[::-1], interpolation=cv2.INTER_NEAREST), area),
        }.items():
            yield Trial(kind, name, {}, source, result, area)
    animal, body = tiger(320)
    area, head = grow(body, 30), body & (np.arange(576)[:, None] < np.percentile(np.nonzero(body)[0], 20))
    for name, photo in photos(split):
        source = paste(photo, animal, body)
        for kind, result in {
            "true background back": exported(photo),
            "no-op": exported(source),
            "a fifth left": paste(photo, animal, head),
            "30% ghost": paste(photo, animal, 0.3 * body),
            "mirrored": paste(photo, mirrored(animal, body), mirrored(body, body)),
            "moved 12 px": paste(photo, np.roll(animal, 12, axis=0), np.roll(body, 12, axis=0)),
            "blur 15": paste(photo, blurred(source, 15), area),
        }.items():
            yield Trial(f"pasted object, loose mask: {kind}", name, {}, source, result, area)
        small, place = tiger(110)
        box = np.pad(np.ones((170, 170), bool), 203)
        for shift in (-150, 150):
            pasted, place_at, box_at = (np.roll(samples, (shift, shift), (0, 1)) for samples in (small, place, box))
            source = paste(photo, pasted, place_at)
            for kind, result in {"true background back": exported(photo), "no-op": exported(source)}.items():
                yield Trial(f"small pasted object, in a box: {kind}", name, {}, source, result, box_at)


def blend(split: str) -> Iterator[Trial]:
    for name, source, candidate, area, clean in real_edits(split):
        if not clean:
            continue
        yield Trial("as the editor returned it", name, {}, source, candidate, area)
        yield Trial("pasted back", name, {}, source, paste(source, candidate, area), area)
        wide = grow(area, 8)  # a feather inside a tight mask would leave a ring of the old object
        soft = np.clip(blurred(wide.astype(np.float32), 4) * 2 - 1, 0, 1)
        feathered, slipped = paste(source, candidate, soft), np.roll(candidate, (8, 9), (0, 1))
        for kind, result in {
            "pasted back, feathered, JPEG 85": exported(feathered),
            "8% darker, feathered": paste(source, candidate * 0.92, soft),
            "a ring, 25% darker": paste(feathered, 0, soft * (1 - soft)),
            "12 px out of place, feathered": paste(source, slipped, soft),
        }.items():
            yield Trial(kind, name, {}, source, result, wide)
        left, _, right, _ = bounding_box(area) or (0, 0, 1, 1)
        height, width = area.shape
        across = ((np.arange(width) - left) / (right - left))[:, None]
        coarse = resized(candidate, (width // 5, height // 5))
        for kind, fill in {
            "12 px out of place": slipped,
            "12 levels lighter": candidate + 12.0,
            "20 levels darker on one side, lighter on the other": candidate + 40 * (across - 0.5),
            "10 levels bluer": candidate + np.array([-5, 0, 10.0]),
            "colour lost": luma(candidate)[..., None],
            "a fifth of the resolution": cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC),
            "grain of 12 levels": candidate + 12 * noise(area.shape)[..., None],
            "35% ghost": 0.35 * source + 0.65 * candidate,
            "black fill": 0,
            "noise": 128 + 50 * noise(source.shape),
        }.items():
            yield Trial(kind, name, {}, source, paste(source, fill, area), area)


def outpaint(split: str) -> Iterator[Trial]:
    margins, new = ((64, 64), (64, 64), (0, 0)), np.pad(np.zeros((448, 448), bool), 64, constant_values=True)
    pictures = photos(split)
    for (name, photo), (_, other) in zip(pictures, pictures[1:] + pictures[:1], strict=True):
        source, barred = photo[64:-64, 64:-64], photo.copy()
        barred[:, -8:] = 255
        spotted = photo.copy()
        spotted[300:328, 280:308] ^= 64
        for kind, candidate in {
            "the true surroundings": photo,
            "the true surroundings, JPEG 85": exported(photo),
            "the same, with 28 px of the source repainted": exported(spotted),
            "the source shrunk by 5%": resized(np.pad(photo, [(15, 15)] * 2 + [(0, 0)], "reflect"), (576, 576)),
            "gray padding": paste(photo, 128, new),
            "8 px white bar": barred,
            "stretched edge, JPEG 85": exported(np.pad(source, margins, "edge")),
            "mirrored": np.pad(source, margins, "reflect"),
            "blurred enlargement": paste(photo, blurred(cv2.resize(source, (576, 576)), 12), new),
            "white noise": paste(photo, 128 + 60 * noise(photo.shape), new),
            "soft noise in the source's colour": paste(
                photo, source.mean(axis=(0, 1)) + 25 * noise(photo.shape, 2), new
            ),
            "noise on a stretched edge": paste(photo, np.pad(source, margins, "edge") + 20 * noise(photo.shape), new),
            "another photograph": paste(photo, other, new),
        }.items():
            yield Trial(kind, name, {}, source, candidate)
    for name, source, candidate, _, clean in instruction_edits(split):
        if clean:  # a real model's pixels round a real source
            candidate = np.array(candidate)
            candidate[24:-24, 24:-24] = source[24:-24, 24:-24]
            yield Trial("a real editor's pixels round the source", name, {}, source[24:-24, 24:-24], candidate)
    for name, source, candidate, area, _ in masked_edits(split):
        left, top, right, bottom = bounding_box(grow(area, 24)) or (0, 0, 0, 0)
        strips = (source[:top], source[bottom:], source[:, :left], source[:, right:])
        if min((kept := max(strips, key=np.size)).shape[:2]) >= 64:
            yield Trial("a real inpainting, from the strip beside its mask", name, {}, kept, candidate)


def _sharpened(rgb: np.ndarray, radius: float, percent: int) -> np.ndarray:
    return np.asarray(Image.fromarray(rgb).filter(ImageFilter.UnsharpMask(radius, percent)))


def upscale(split: str) -> Iterator[Trial]:
    for kind, upscaler in UPSCALERS.items():
        for name, source in islice(small_pictures(split, upscaler.side), upscaler.pictures):
            yield Trial(kind, name, {}, source, upscaler(source))
    careful, bold, _ = UPSCALERS.values()
    animal = resized(edit("rembg_tiger").source, (56, 56))
    for name, source in small_pictures(split, careful.side):
        larger = careful(source)
        (height, width), marked, one_tile = larger.shape[:2], larger.copy(), larger.astype(np.float32)
        marked[100:156, 200:256] = animal
        one_tile[: height // 2, : width // 2] += 6
        rows, columns = np.indices((height, width, 1))[:2] // 160
        enlarged = partial(cv2.resize, source, (width, height))
        for kind, candidate in {
            "waifu2x, JPEG 85": exported(larger),
            "Real-ESRGAN compact, tiles with no overlap": bold.tiled(source, 3),
            "tiles 6 levels apart": larger + 6.0 * ((rows + columns) % 2) - 3,
            "one tile 6 levels lighter": one_tile,
            "8 levels warmer": larger + np.array([8.0, 0, -8]),
            "an invented object, 28 source pixels wide": marked,
            "bicubic": enlarged(interpolation=cv2.INTER_CUBIC),
            "Lanczos, JPEG 85": exported(enlarged(interpolation=cv2.INTER_LANCZOS4)),
            "Lanczos with grain": enlarged(interpolation=cv2.INTER_LANCZOS4) + 5 * noise((height, width, 1)),
            "Lanczos, sharpened": _sharpened(enlarged(interpolation=cv2.INTER_LANCZOS4), 2, 150),
            "bicubic, sharpened, JPEG 85": exported(_sharpened(enlarged(interpolation=cv2.INTER_CUBIC), 1.5, 100)),
            "nearest neighbour": enlarged(interpolation=cv2.INTER_NEAREST),
        }.items():
            yield Trial(kind, name, {}, source, candidate.clip(0, 255).astype(np.uint8))


def lettered(photo: np.ndarray, text: str, size: int = 28) -> np.ndarray:
    image = Image.fromarray(photo[:192, :384])
    draw = ImageDraw.Draw(image)
    draw.rectangle((40, 60, 300, 110), "white")
    draw.text((52, 85), text, "black", ImageFont.load_default(size), "lm")
    return np.asarray(image)


def restyle(split: str) -> Iterator[Trial]:
    spec = {"logos": {"mark": [44, 62, 200, 108]}}
    for name, photo in photos(split):
        source, small = lettered(photo, "NORTH 42"), resized(photo, (288, 288))
        for kind, candidate in {
            "painted, with its logo": cv2.stylization(source),
            "inverted, with its logo": 255 - source,
            "logo gone": cv2.stylization(photo[:192, :384].copy()),
            "other lettering": cv2.stylization(lettered(photo, "SOUTH 17")),
            "logo moved 12 px": cv2.stylization(np.roll(source, 12, axis=1)),
        }.items():
            yield Trial(kind, name, spec, source, candidate)
        for kind, candidate in {
            "pencil sketch": cv2.pencilSketch(small, shade_factor=0.05)[0],
            "sepia": (luma(small)[..., None] * [1, 0.85, 0.65]).astype(np.uint8),
            "no-op, half size and JPEG 60": exported(resized(resized(small, (144, 144)), (288, 288)), quality=60),
            "blank": np.full_like(small, 200),
            "noise": (128 + 40 * noise(small.shape)).clip(0, 255).astype(np.uint8),
        }.items():
            yield Trial(kind, name, {}, small, candidate)
    edits = list(instruction_edits(split))
    for number, (name, source, candidate, *_) in enumerate(edits):
        repainted = cv2.stylization(resized(candidate, (288, 288)))
        yield Trial("a real editor's output, painted", name, {"size": "any"}, source, repainted)
        other = next(one for one in edits[number:] + edits if one.name.split("-")[1][:3] != name.split("-")[1][:3])
        yield Trial("another picture", name, {"size": "any"}, source, other.candidate)
    for name, source, candidate, area, _ in masked_edits(split):
        yield Trial("no-op, with a real editor's drift", name, {}, source, paste(candidate, source, grow(area, 24)))


def text(split: str) -> Iterator[Trial]:
    plate = (("plate", (40, 60, 300, 110)),)
    for (name, photo), price in zip(photos(split), ("79.99", "19.49", "119.99", "9.99", "18.99"), strict=True):
        source = lettered(photo, "KD51 XRT 884")
        for kind, spec, candidate in (
            ("required, present, JPEG 60", {"required": "KD51 XRT 884"}, exported(source, quality=60)),
            ("required, wrong price", {"required": "Now 19.99"}, lettered(photo, f"Now {price}")),
            ("required, 8 px type", {"required": "KD51 XRT 884"}, lettered(photo, "KD51 XRT 884", 8)),
            ("forbidden, gone", {"forbidden": "KD51 XRT 884"}, lettered(photo, "")),
            ("forbidden, under alpha 0", {"forbidden": "KD51 XRT 884"}, np.dstack([source, 0 * source[..., 0]])),
            ("protected, rewritten", {"protected": [plate[0][1]]}, lettered(photo, "WB07 MAC 219")),
        ):
            yield Trial(kind, name, spec, source, candidate)
        for sigma in (4, 10):
            yield Trial(f"target, blur {sigma}", name, {}, source, blurred(source, sigma), targets=plate)
    for name, source, candidate, area, _ in instruction_edits(split):
        wanted = {"kontext-catsign": "kontext.cpp", "qwen-catsign": "edit.cpp", "step1x-poster": "PLANE"}.get(name)
        if wanted := "2nd Edition" if name.endswith("-book") else wanted:
            spec = {"required": wanted, "region": bounding_box(area)}
            yield Trial("real text edit, required", name, spec, source, candidate)
            yield Trial("its source in its place", name, spec, source, source)


TRIALS = {
    trials.__name__: trials for trials in (blend, object_removal, background_removal, outpaint, restyle, upscale, text)
}
