"""Take report.png, incident.png and the ui-*.png again.

python -m docs.images.report [the folder in which `pixelfence demo` and the commands of investigating.md ran]
"""

import sys
from pathlib import Path

from tests.reports.browser import chromium, settle
from tests.reports.serving import serving

from .screenshots import save

folder = Path(sys.argv[1] if sys.argv[1:] else ".").absolute()

with chromium() as browser, serving(folder / ".pixelfence") as served:
    page = browser.new_page(viewport={"width": 1280, "height": 770})
    page.set_default_timeout(300_000)
    page.goto(f"{(folder / 'pixelfence-demo/report.html').as_uri()}#case=logo-redrawn&view=side")
    settle(page)
    page.click(".birth")  # zooms to the logo
    settle(page)
    page.get_by_label("Zoom out").click()
    settle(page)
    save(page, "report.png")

    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{(folder / 'incident/report.html').as_uri()}#case=bisect&view=side")
    settle(page)
    save(page, "incident.png")

    page.set_viewport_size({"width": 1280, "height": 600})
    page.goto(f"{served.url}#page=queue&tab=failing")
    for index in range(5):
        page.locator(".tile").nth(index).locator("img").wait_for()
    settle(page)
    save(page, "ui-queue.png")
    page.goto(f"{served.url}#page=history&suite=nightly")
    page.wait_for_selector(".plot")
    settle(page)
    save(page, "ui-history.png")
