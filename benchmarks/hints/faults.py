"""Plant each cause in a scene, by several methods and at a random strength."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from pixelfence.verifier.imaging.shapes import bounding_box, padded, window
from tests.support import DATA

from .scenes import Scene, quantized

Rng = np.random.Generator
_BORDERS = (cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_WRAP, cv2.BORDER_REFLECT)


def _between(rng: Rng, low: float, high: float) -> float:
    """Evenly in the logarithm, so that weak faults are as common as strong ones."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _signed(rng: Rng, low: float, high: float) -> float:
    return _between(rng, low, high) * rng.choice([-1, 1])


def _size(scene: Scene) -> np.ndarray:
    return np.array(scene.candidate.shape[1::-1])


def _resized(pixels: np.ndarray, size: np.ndarray, method: int) -> np.ndarray:
    """Methods 0 to 3 are Pillow's, which filter before they reduce; 4 to 6 are OpenCV's, of which two alias."""
    width, height = np.rint(size).astype(int).tolist()
    if method < 4:
        return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling(method + 1)))
    return cv2.resize(pixels, (width, height), interpolation=method - 3)


def _warped(scene: Scene, rng: Rng, zoom: np.ndarray, move: np.ndarray) -> Scene:
    matrix = np.column_stack([np.diag(zoom), move])
    method, border = int(rng.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])), int(rng.choice(_BORDERS))
    moved = cv2.warpAffine(scene.candidate, matrix, _size(scene).tolist(), flags=method, borderMode=border)
    return replace(scene, candidate=moved)


def _smooth_field(scene: Scene, rng: Rng, cells: int) -> np.ndarray:
    coarse = rng.standard_normal((cells, cells, 3)).astype(np.float32)
    return cv2.resize(coarse, _size(scene).tolist(), interpolation=cv2.INTER_CUBIC)


def shift(scene: Scene, rng: Rng) -> Scene:
    move = np.array([_signed(rng, 1, length / 4) for length in _size(scene)]) * rng.choice([(1, 1), (1, 0), (0, 1)])
    return _warped(scene, rng, np.ones(2), move.round() if rng.random() < 0.8 else move)


def scale(scene: Scene, rng: Rng) -> Scene:
    zoom = np.ones(2) + _signed(rng, 0.005, 0.25) * rng.choice([(1, 1), (1, 1), (1, 1), (1, 0), (0, 1)])
    return _warped(scene, rng, zoom, (1 - zoom) * (_size(scene) - 1) * rng.choice([0.5, 0.5, 0]))


def crop(scene: Scene, rng: Rng) -> Scene:
    size, grid = _size(scene), rng.choice([8, 16, 64])
    kept = (size - 1) // grid * grid if rng.random() < 0.5 else (size * rng.uniform(0.55, 0.99, 2)).astype(int)
    left, top = ((size - kept) * rng.choice([0, 0.5, rng.random()])).astype(int)
    return replace(scene, candidate=scene.candidate[top : top + kept[1], left : left + kept[0]].copy())


def resize(scene: Scene, rng: Rng) -> Scene:
    size, grid = _size(scene), rng.choice([8, 16, 64])
    options = [(size - 1) // grid * grid, size * _between(rng, 0.25, 0.95), size * _between(rng, 1.05, 2), (500, 500)]
    return replace(scene, candidate=_resized(scene.candidate, np.array(options[rng.integers(4)]), rng.integers(7)))


def orientation(scene: Scene, rng: Rng) -> Scene:
    turned = Image.fromarray(scene.candidate).transpose(Image.Transpose(rng.integers(7)))
    return replace(scene, candidate=np.asarray(turned))


def resampled(scene: Scene, rng: Rng) -> Scene:
    if rng.random() < 0.15:
        blurred = Image.fromarray(scene.candidate).filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 2)))
        return replace(scene, candidate=np.asarray(blurred))
    small = _resized(scene.candidate, _size(scene) * rng.choice([0.5, rng.uniform(0.25, 0.95)]), rng.integers(7))
    return replace(scene, candidate=_resized(small, _size(scene), rng.choice([0, 1, 2, 4, 5])))


def recompressed(scene: Scene, rng: Rng) -> Scene:
    """Decoded again, so that no file format gives the cause away."""
    file, quality = io.BytesIO(), int(rng.integers(40, 97))
    if rng.random() < 0.65:
        Image.fromarray(scene.candidate).save(file, "JPEG", quality=quality, subsampling=int(rng.choice([0, 2, 2])))
    else:
        Image.fromarray(scene.candidate).save(file, "WEBP", quality=quality)
    return replace(scene, candidate=np.asarray(Image.open(file)))


def color_shift(scene: Scene, rng: Rng) -> Scene:
    pixels = scene.candidate.astype(np.float32)
    x, y = np.meshgrid(*(np.linspace(-1, 1, length, dtype=np.float32) for length in _size(scene)))
    colorful = np.ptp(scene.source[::8, ::8], axis=2).mean() > 8
    changes = [
        lambda: pixels * (1 + _signed(rng, 0.02, 0.3)),
        lambda: pixels * [1 + _signed(rng, 0.02, 0.15) for _ in range(3)],
        lambda: pixels + _signed(rng, 2, 25),
        lambda: (pixels - 128) * (1 + _signed(rng, 0.04, 0.3)) + 128,
        lambda: 255 * (pixels / 255) ** np.exp(_signed(rng, 0.04, 0.8)),
        lambda: pixels + _smooth_field(scene, rng, rng.integers(2, 5)) * _between(rng, 2, 12),
        lambda: pixels * (1 - _between(rng, 0.05, 0.3) * (x * x + y * y))[..., None],
        lambda: np.asarray(ImageEnhance.Color(Image.fromarray(scene.candidate)).enhance(1 + _signed(rng, 0.1, 0.8))),
    ]
    return replace(scene, candidate=quantized(changes[rng.integers(len(changes) - (not colorful))]()))


def channels_swapped(scene: Scene, rng: Rng) -> Scene:
    return replace(scene, candidate=scene.candidate[..., rng.choice([(2, 1, 0)] * 3 + [(1, 0, 2), (1, 2, 0)])].copy())


def fewer_colors(scene: Scene, rng: Rng) -> Scene:
    image = Image.fromarray(scene.candidate)
    if rng.random() < 0.3:
        return replace(scene, candidate=np.asarray(ImageOps.posterize(image, int(rng.integers(4, 7)))))
    palette = image.quantize(int(rng.choice([32, 64, 128, 256, 256])), int(rng.choice([0, 2])))
    dithered = image.quantize(palette=palette, dither=Image.Dither(int(rng.choice([0, 3]))))
    return replace(scene, candidate=np.asarray(dithered.convert("RGB")))


def rounding(scene: Scene, rng: Rng) -> Scene:
    """Through floats and back, cut off and not rounded."""
    floats = (scene.candidate / 127.5 - 1).astype(rng.choice([np.float16, np.float32])).astype(np.float32)
    return replace(scene, candidate=((floats / 2 + 0.5) * 255).astype(np.uint8))


def _round_the_mask(scene: Scene, margin: int) -> np.ndarray:
    box = bounding_box(scene.mask) or (0, 0, 0, 0)
    return scene.candidate[window(padded(box, margin, scene.mask.shape[::-1]))]


def enlarged_crop(scene: Scene, rng: Rng) -> Scene:
    part = _round_the_mask(scene, int(rng.integers(24, 64)))
    size = np.array(part.shape[1::-1])
    return replace(scene, candidate=_resized(part, size * max(1024 / size.max(), 1.5), int(rng.choice([0, 1, 2]))))


def pasted_at_corner(scene: Scene, rng: Rng) -> Scene:
    part, candidate = _round_the_mask(scene, int(rng.choice([0, 16, 32]))), scene.source.copy()
    candidate[: part.shape[0], : part.shape[1]] = part
    return replace(scene, candidate=candidate)


def profile_dropped(scene: Scene, rng: Rng) -> Scene:
    tagged = Image.open(DATA / "colour" / rng.choice(["display_p3.jpg", "adobe_rgb.jpg"]))
    return replace(scene, source_profile=tagged.info["icc_profile"])


def _cut_out(scene: Scene, rng: Rng) -> np.ndarray:
    x, y = np.meshgrid(*(np.linspace(-1, 1, length) for length in _size(scene)))
    depth = (rng.uniform(0.8, 1.1) - np.hypot(x, y)) * _size(scene).min() / 2
    return quantized(255 * depth / _between(rng, 1.5, 60))[..., None]


def alpha_dropped(scene: Scene, rng: Rng) -> Scene:
    alpha = _cut_out(scene, rng)
    opacity = alpha / 255 if rng.random() < 0.6 else 1
    flat = quantized(scene.candidate * opacity + rng.choice([0, 255]) * (1 - opacity))
    return replace(scene, source=np.dstack([scene.source, alpha]), candidate=flat)


def alpha_premultiplied(scene: Scene, rng: Rng) -> Scene:
    alpha = _cut_out(scene, rng)
    dark = quantized(scene.candidate * (alpha / 255))
    return replace(scene, source=np.dstack([scene.source, alpha]), candidate=np.dstack([dark, alpha]))


def _pasted(scene: Scene, weight: np.ndarray) -> Scene:
    weight = weight[..., None].astype(np.float32)
    return replace(scene, candidate=quantized(scene.painted * weight + scene.source * (1 - weight)))


def edge_band(scene: Scene, rng: Rng) -> Scene:
    reach, mask = _between(rng, 1, 32), scene.mask.astype(np.uint8)
    away = cv2.distanceTransform(1 - mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    rows, columns = (np.arange(length) // 16 for length in mask.shape)
    cells = np.add.reduceat(np.add.reduceat(scene.mask, np.arange(0, len(rows), 16)), np.arange(0, len(columns), 16), 1)
    weights = [
        away <= reach,
        np.clip(1 - away / (reach + 1), 0, 1),
        cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.5 + reach / 3),
        cells[rows][:, columns] > 0,
    ]
    return _pasted(scene, weights[rng.integers(len(weights))])


def mask_inverted(scene: Scene, rng: Rng) -> Scene:
    return _pasted(scene, ~scene.mask)


def mask_offset(scene: Scene, rng: Rng) -> Scene:
    move = np.array([_signed(rng, 3, length / 4) for length in _size(scene)]) * rng.choice([(1, 1), (1, 0), (0, 1)])
    matrix = np.column_stack([np.eye(2), move.round()])
    return _pasted(scene, cv2.warpAffine(scene.mask.astype(np.uint8), matrix, _size(scene).tolist()))


def no_op(scene: Scene, rng: Rng) -> Scene:
    return replace(scene, candidate=scene.source)


def regenerated(scene: Scene, rng: Rng) -> Scene:
    """A stand-in for an autoencoder's round trip: the layout stays, and fine detail is partly made up."""
    pixels = scene.candidate.astype(np.float32)
    base = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.8, 2))
    noise = cv2.GaussianBlur(rng.standard_normal(pixels.shape[:2]).astype(np.float32), (0, 0), rng.uniform(0.4, 1))
    noise = (noise / noise.std())[..., None]
    strength = np.sqrt(cv2.GaussianBlur(np.square(pixels - base), (0, 0), 2))
    kept = rng.uniform(0.5, 0.95)
    made_up = noise * (strength * np.sqrt(1 - kept**2) * rng.uniform(0.6, 1) + _between(rng, 0.5, 4))
    blotches = _smooth_field(scene, rng, _size(scene).max() // 16) * rng.uniform(0, 1.5)
    return replace(
        scene, candidate=quantized(base + kept * (pixels - base) + made_up + blotches + rng.normal(0, 0.5, 3))
    )


def local_redraw(scene: Scene, rng: Rng) -> Scene:
    candidate = scene.candidate.copy()
    for _ in range(rng.choice([1, 1, 2, 3])):
        for _ in range(100):
            width, height = (round(_between(rng, 6, 80)) for _ in range(2))
            left, top = rng.integers(0, _size(scene) - (width, height))
            place = np.s_[top : top + height, left : left + width]
            if not scene.mask[place].any():
                candidate[place] = scene.painted[place]
                break
    return replace(scene, candidate=candidate)


# In the order in which a pipeline would do them.
FAULTS: dict[str, Callable[[Scene, Rng], Scene]] = {
    fault.__name__: fault
    for fault in (
        *(no_op, mask_inverted, mask_offset, edge_band, local_redraw, regenerated, resampled, color_shift),
        *(alpha_dropped, alpha_premultiplied, shift, scale, orientation, crop, resize, recompressed, profile_dropped),
        *(channels_swapped, fewer_colors, rounding, enlarged_crop, pasted_at_corner),
    )
}
CAUSES = {"fewer_colors": "quantized", "enlarged_crop": "crop", "pasted_at_corner": "mask_offset"}  # where they differ
