"""Take report.png, incident.png and the ui-*.png again.

python -m docs.images.report [the folder in which `pixelfence demo` and the commands of incident.md ran]
"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from tests.reports.browser import chromium, settle
from tests.reports.serving import serving

folder = Path(sys.argv[1] if sys.argv[1:] else ".").absolute()


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    settle(page)
    shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    shot.quantize(256, Image.Quantize.FASTOCTREE).save(Path(__file__).with_name(name), optimize=True)


with chromium() as browser, serving(folder / ".pixelfence") as served:
    page = browser.new_page(viewport={"width": 1280, "height": 770})
    page.goto(f"{(folder / 'pixelfence-demo/report.html').as_uri()}#case=logo-redrawn&view=side")
    settle(page)
    page.click(".birth")  # zooms to the logo
    settle(page)
    page.get_by_label("Zoom out").click()
    save(page, "report.png")

    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{(folder / 'incident/report.html').as_uri()}#case=bisect&view=side")
    save(page, "incident.png")

    page.set_viewport_size({"width": 1280, "height": 600})
    page.goto(f"{served.url}#page=queue&tab=failing")
    for index in range(5):
        page.locator(".tile").nth(index).locator("img").wait_for()
    save(page, "ui-queue.png")
    page.goto(f"{served.url}#page=history&suite=nightly")
    page.wait_for_selector(".plot")
    save(page, "ui-history.png")
