"""Draw the demo's product shot and its video."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ...verifier.outcomes import Box

SIZE = (720, 480)
CUP: Box = (96, 216, 300, 400)
LOGO: Box = (444, 300, 552, 336)
RED, GREEN = (204, 66, 54), (58, 150, 84)
VIDEO_SIZE = (480, 270)
VIDEO_FRAMES = 24
_SMOOTHING = 3  # drawn this much larger, then reduced
_HORIZON = 250


@cache
def product_shot(logo: str, cup: tuple[int, int, int]) -> Image.Image:
    """A cup to remove and a mug with a logo, on a card whose round corners are transparent."""
    picture = _room().resize((SIZE[0] * _SMOOTHING, SIZE[1] * _SMOOTHING))
    shadows = Image.new("L", picture.size)
    for box in ((112, 352, 286, 388), (404, 362, 620, 406)):
        ImageDraw.Draw(shadows).ellipse(_scaled(*box), fill=110)
    picture.paste((52, 32, 18), mask=shadows.filter(ImageFilter.GaussianBlur(4 * _SMOOTHING)))
    draw = ImageDraw.Draw(picture)
    draw.ellipse(_scaled(110, 342, 278, 378), fill=(226, 222, 214))
    draw.ellipse(_scaled(228, 266, 282, 322), outline=tuple(level - 10 for level in cup), width=9 * _SMOOTHING)
    draw.polygon(_scaled(130, 250, 254, 250, 228, 360, 156, 360), fill=cup)
    draw.ellipse(_scaled(156, 350, 228, 368), fill=cup)
    draw.ellipse(_scaled(130, 234, 254, 266), fill=(244, 238, 230))
    draw.ellipse(_scaled(139, 240, 245, 262), fill=(84, 50, 30))
    draw.ellipse(_scaled(548, 226, 642, 344), outline=(24, 68, 108), width=16 * _SMOOTHING)
    draw.rectangle(_scaled(412, 190, 584, 374), fill=(30, 82, 128))
    draw.ellipse(_scaled(412, 354, 584, 394), fill=(30, 82, 128))
    draw.ellipse(_scaled(412, 170, 584, 210), fill=(232, 236, 240))
    draw.ellipse(_scaled(420, 176, 576, 205), fill=(66, 42, 28))
    draw.polygon(_scaled(462, 290, 490, 246, 504, 268, 514, 256, 536, 290), fill=(248, 206, 92))
    font = ImageFont.load_default(30 * _SMOOTHING)
    draw.text((498 * _SMOOTHING, 318 * _SMOOTHING), logo, fill="white", font=font, anchor="mm", stroke_width=1)
    card = Image.new("L", picture.size)
    ImageDraw.Draw(card).rounded_rectangle((0, 0, card.width - 1, card.height - 1), 40 * _SMOOTHING, fill=255)
    shot = picture.reduce(_SMOOTHING)
    shot.putalpha(card.reduce(_SMOOTHING))
    return shot


def cup_mask() -> Image.Image:
    mask = Image.new("L", SIZE)
    ImageDraw.Draw(mask).rounded_rectangle((CUP[0], CUP[1], CUP[2] - 1, CUP[3] - 1), 28, fill=255)
    return mask


def empty_street() -> Image.Image:
    random = np.random.default_rng(2)
    street = Image.new("RGB", VIDEO_SIZE, (176, 204, 226))
    draw = ImageDraw.Draw(street)
    for left in range(0, VIDEO_SIZE[0], 60):
        top = int(random.integers(20, 80))
        draw.rectangle((left, top, left + 55, 170), fill=tuple(random.integers(110, 190, 3).tolist()))
        for x, y in ((x, y) for x in range(left + 8, left + 48, 15) for y in range(top + 10, 155, 22)):
            draw.rectangle((x, y, x + 8, y + 12), fill=(54, 66, 84))
    draw.rectangle((0, 170, *VIDEO_SIZE), fill=(84, 86, 92))
    return street


def street_frames() -> Iterator[tuple[np.ndarray, Box]]:
    """A van drives past. Each frame comes with the box of its number plate."""
    street = empty_street()
    for number in range(VIDEO_FRAMES):
        frame, x = street.copy(), 40 + 10 * number
        draw = ImageDraw.Draw(frame)
        draw.rounded_rectangle((x, 104, x + 160, 236), 14, fill=(214, 140, 44))
        draw.rounded_rectangle((x + 16, 118, x + 144, 164), 6, fill=(44, 58, 76))
        for wheel in (x + 12, x + 122):
            draw.rectangle((wheel, 236, wheel + 26, 252), fill=(24, 24, 26))
        plate = (x + 34, 190, x + 126, 218)
        draw.rectangle((*plate[:2], plate[2] - 1, plate[3] - 1), fill=(244, 244, 236))
        draw.text((x + 80, 204), "PX 4071", fill="black", font=ImageFont.load_default(21), anchor="mm")
        yield np.asarray(frame), plate


def _room() -> Image.Image:
    width, height = SIZE
    random = np.random.default_rng(1)
    x, y = np.meshgrid(np.linspace(0, 1, width), np.arange(height))
    grain = Image.fromarray(random.normal(0, 7, (height // 2, 12)).astype(np.float32))
    wood = np.array([186, 138, 92]) + np.asarray(grain.resize(SIZE, Image.Resampling.BICUBIC))[..., None]
    wall = np.array([226, 228, 222]) - 14 * ((x * 12 % 1 < 0.035) | (y % 62 < 2))[..., None]
    lit = np.where((y < _HORIZON)[..., None], wall, wood) * (1.04 - 0.16 * x)[..., None]
    return Image.fromarray((lit + random.normal(0, 2, (height, width, 1))).clip(0, 255).astype(np.uint8))


def _scaled(*coordinates: int) -> list[int]:
    return [value * _SMOOTHING for value in coordinates]
