"""Draw contracts.png again, with the verdicts of the shipped contracts: python -m docs.images.contracts"""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from pixelfence.verifier import Contract, VerificationError, check_edit

PHOTO = Path(__file__).resolve().parents[3] / "shared/data/photos/guitar.png"
BOX, STRAY = (200, 200, 380, 380), (440, 60, 500, 120)
NAMES = ("exact", "feathered", "drift", "instruction")
COLORS = {"PASS": "#137333", "FAIL": "#b3261e", "REVIEW": "#8a5a00", "ERROR": "#7b1fa2"}
SIDE, GAP, LEFT, ROW = 116, 10, 104, 26


def pasted(source: Image.Image, box: tuple[int, int, int, int], blur: float = 0) -> Image.Image:
    mask = Image.new("L", source.size)
    ImageDraw.Draw(mask).rectangle((box[0], box[1], box[2] - 1, box[3] - 1), 255)
    return Image.composite(source.rotate(90), source, mask.filter(ImageFilter.GaussianBlur(blur)))


def jpeg(image: Image.Image) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=88)
    return Image.open(file).convert("RGB")


def verdict(source: Image.Image, candidate: Image.Image, name: str) -> str:
    try:
        return check_edit(source, candidate, None, Contract.from_file(name), boxes=[BOX], hints=False).status
    except VerificationError:
        return "ERROR"


source = Image.fromarray(np.asarray(Image.open(PHOTO).convert("RGB")))
edit = pasted(source, BOX)
outputs = {
    "Pasted back": edit,
    "Blended in": pasted(source, BOX, 3),
    "Saved as JPEG": jpeg(edit),
    "Resized": edit.resize((448, 448), Image.Resampling.LANCZOS, (4, 4, 572, 572)),
    "JPEG, with a\nstray change": jpeg(pasted(edit, STRAY)),
    "JPEG, with a\ncolour cast": jpeg(
        Image.fromarray(np.clip(np.asarray(edit) + np.array([22, 0, -18]), 0, 255).astype("u1"))
    ),
    "A no-op": source,
    "A resized\nno-op": source.resize((448, 448), Image.Resampling.LANCZOS),
}
sheet = Image.new("RGB", (LEFT + len(outputs) * (SIDE + GAP), 56 + SIDE + ROW * len(NAMES) + GAP), "white")
draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
for row, name in enumerate(NAMES):
    draw.text((GAP, 56 + SIDE + row * ROW), name, "black", font)
for column, (label, image) in enumerate(outputs.items()):
    left = LEFT + column * (SIDE + GAP)
    draw.multiline_text((left, 26 - 18 * label.count("\n")), label, "black", font, spacing=2)
    sheet.paste(image.resize((SIDE, SIDE), Image.Resampling.LANCZOS), (left, 48))
    for box, color in {BOX: "#00c8ff", **({STRAY: "#ff0080"} if "stray" in label else {})}.items():
        draw.rectangle([edge * SIDE / source.width + (left, 48)[at % 2] for at, edge in enumerate(box)], outline=color)
    for row, name in enumerate(NAMES):
        status = verdict(source, image, name)
        draw.text((left, 56 + SIDE + row * ROW), status, COLORS[status], font)
sheet.save(Path(__file__).with_suffix(".png"), optimize=True)
