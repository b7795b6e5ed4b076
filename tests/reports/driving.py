"""Use a page as a person does."""

import base64
import io

import numpy as np
from PIL import Image

from tests.reports.browser import settle


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def click(page, selector):
    page.locator(selector).first.click()
    settle(page)


def names(page):
    return page.locator(".name b").all_inner_texts()


def samples(page, role):
    return [int(text) for text in page.locator(f'[data-samples="{role}"] td').all_inner_texts()]


def canvas(page):
    data = page.evaluate("document.querySelector('.stage canvas').toDataURL().split(',')[1]")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")).astype(int)


def on_canvas(page, x, y, size=(96, 64)):
    """Where a pixel's centre is while the picture is fitted."""
    box, zoom = page.locator(".stage canvas").bounding_box(), int(page.inner_text(".zoom").rstrip("%")) / 100
    return round(box["width"] / 2 + (x + 0.5 - size[0] / 2) * zoom), round(
        box["height"] / 2 + (y + 0.5 - size[1] / 2) * zoom
    )


def color_at(page, x, y):
    across, down = on_canvas(page, x, y)
    return canvas(page)[down, across].tolist()


def point_at(page, x, y, *, clicking=False):
    position = dict(zip("xy", on_canvas(page, x, y), strict=True))
    (page.locator(".stage canvas").click if clicking else page.locator(".stage canvas").hover)(position=position)
    settle(page)


def link_of(page):
    """As "Copy link" gives it."""
    click(page, "text=Copy link")
    return "#" + page.evaluate("navigator.clipboard.readText()").partition("#")[2]


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
