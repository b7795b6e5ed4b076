"""Take report.png again: python -m docs.images.report [the folder that `pixelfence demo` wrote]"""

import sys
from pathlib import Path

import imagecodecs

from tests.reports.browser import chromium, settle

demo = Path(sys.argv[1] if sys.argv[1:] else "pixelfence-demo").absolute()
with chromium() as browser:
    page = browser.new_page(viewport={"width": 1280, "height": 770})
    page.goto(f"{(demo / 'report.html').as_uri()}#case=logo-redrawn&view=side")
    settle(page)
    page.click(".birth")  # zooms to the logo
    settle(page)
    page.get_by_label("Zoom out").click()
    page.mouse.move(0, 0)
    settle(page)
    pixels = imagecodecs.png_decode(page.screenshot())
Path(__file__).with_suffix(".png").write_bytes(imagecodecs.png_encode(pixels[..., :3].copy(), level=9))
