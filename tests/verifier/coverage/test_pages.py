import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier import check_coverage
from tests.footage import codes, place, row, treated
from tests.verifier.coverage.test_legibility import blur, mosaic

WORDS = ("invoice", "Margaret", "street", "4417", "balance", "of", "the", "due", "2093", "account", "paid")


def page(seed, paper=255, ink=0):
    """Nothing but lines of print, and their boxes."""
    rng, image = np.random.default_rng(seed), Image.new("RGB", (480, 300), (paper,) * 3)
    draw, font, boxes = ImageDraw.Draw(image), ImageFont.load_default(16), []
    for top in range(20, 280, 26):
        draw.text((24, top), text := " ".join(rng.choice(WORDS, 7)), (ink,) * 3, font)
        left, _, right, _ = draw.textbbox((24, top), text, font)
        boxes.append((int(left) - 2, top, int(right) + 2, top + 22))
    return np.array(image), boxes


def as_jpeg(rgb):
    return cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize("export", [np.copy, as_jpeg])
@pytest.mark.parametrize("theme", [(255, 0), (30, 220)], ids=["light", "dark"])
@pytest.mark.parametrize("bar", [0, 255, 128])
@pytest.mark.parametrize("declared", [1, 9])
def test_bars_over_most_of_a_page_pass(declared, bar, theme, export):
    source, boxes = page(1, *theme)
    candidate = source.copy()
    for box in boxes[:9]:
        candidate[place(box)] = bar
    targets = [row(box, id=f"line-{index}") for index, box in enumerate(boxes[:declared])]
    assert codes(check_coverage(source, export(candidate), targets)) == []


@pytest.mark.parametrize("treatment", [blur(6), mosaic(9)])
def test_a_page_that_is_blurred_or_pixelated_throughout_corresponds(treatment):
    source, boxes = page(1)
    candidate = source
    for box in boxes:
        candidate = treated(candidate, box, treatment)
    assert codes(check_coverage(source, candidate, [row(boxes[0])])) == ["TEXT_RECOVERABLE"]


@pytest.mark.parametrize("treatment", [blur(1.5), mosaic(2), mosaic(3), mosaic(4)])
def test_a_weak_treatment_of_the_whole_page_fails_and_is_no_error(treatment):
    source, boxes = page(1)
    assert check_coverage(source, treatment(source), [row(boxes[0])]).status == "FAIL"


@pytest.mark.parametrize("barred", [1, 5, 8])
@pytest.mark.parametrize(
    "other",
    [page(2)[0], np.roll(page(1)[0], 26, axis=0), np.roll(page(1)[0], 5, axis=1)],
    ids=["another page", "scrolled", "shifted"],
)
def test_what_is_left_of_another_page_says_so(other, barred):
    source, boxes = page(1)
    candidate = other.copy()
    for _, top, _, bottom in boxes[:barred]:
        candidate[top:bottom, 10:470] = 0
    assert "FRAMES_MISALIGNED" in codes(check_coverage(source, candidate, [row(boxes[0])]))


def test_narrow_bars_saved_as_jpeg_are_not_taken_for_a_mosaic():
    image = Image.new("RGB", (480, 300), "white")
    draw, font, boxes = ImageDraw.Draw(image), ImageFont.load_default(13), []
    for index, word in enumerate(["4417", "2093", "Berlin", "PASS"] * 10):
        draw.text(corner := (20 + 111 * (index % 4), 12 + 27 * (index // 4)), word, "black", font)
        boxes.append(tuple(map(int, draw.textbbox(corner, word, font))))
    candidate = np.array(image)
    for left, top, right, bottom in boxes[:36]:
        candidate[top - 2 : bottom + 2, left - 2 : right + 2] = 0
    targets = [row(box, id=f"word-{index}") for index, box in enumerate(boxes[:36])]
    assert codes(check_coverage(image, as_jpeg(candidate), targets)) == []
