"""Draw nightly-gate.jpg again: python -m docs.images.nightly_gate [the folder that `pixelfence demo` wrote]"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

demo = Path(sys.argv[1] if sys.argv[1:] else "pixelfence-demo")
shown = {
    "source": "scene/photo.png",
    "rc1: PASS": "nights/night-1/slow-tint.png",
    "rc2: REVIEW, slightly warmer": "nights/night-6/slow-tint.png",
}
sheet = Image.new("RGB", (1080, 270), "white")
for index, (label, name) in enumerate(shown.items()):
    sheet.paste(Image.open(demo / name).reduce(2), (360 * index, 30))
    ImageDraw.Draw(sheet).text((360 * index + 6, 5), label, "black", ImageFont.load_default(16))
sheet.save(Path(__file__).with_name("nightly-gate.jpg"), quality=88)
