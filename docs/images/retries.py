"""Draw retries.png again: python -m docs.images.retries [the folder that `pixelfence demo` wrote]"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier import Contract, check_edit

demo = Path(sys.argv[1] if sys.argv[1:] else "pixelfence-demo")
source, mask = demo / "scene/source.png", demo / "scene/mask.png"
panels = {"source": Image.open(source).convert("RGB")}
for number in (1, 2, 3):
    file = demo / f"releases/demo-2/retried/{number}/export.png"
    result, picture = check_edit(source, file, mask, Contract.from_file("exact")), Image.open(file).convert("RGB")
    if result.protected_bbox:
        left, top, right, bottom = result.protected_bbox
        ImageDraw.Draw(picture).rectangle((left - 10, top - 10, right + 10, bottom + 10), outline="red", width=6)
    panels[f"attempt {number}: {result.status}"] = picture

width, height = (side // 2 for side in panels["source"].size)
sheet = Image.new("RGB", (len(panels) * (width + 8) - 8, height + 32), "white")
for index, (label, picture) in enumerate(panels.items()):
    sheet.paste(picture.resize((width, height), Image.Resampling.LANCZOS), (index * (width + 8), 32))
    ImageDraw.Draw(sheet).text((index * (width + 8) + 4, 4), label, "black", ImageFont.load_default(20))
sheet.save(Path(__file__).with_suffix(".png"), optimize=True)
