import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier import check_coverage
from pixelfence.verifier.coverage.concealment.lines import printed_lines
from pixelfence.verifier.coverage.sources import read_frames
from pixelfence.verifier.coverage.targets import load_targets
from tests.footage import codes, place, row, texture, treated

TIGHT, PANEL = (38, 118, 250, 146), (10, 70, 310, 230)


def page(paper=250, ink=20, lines=1):
    image = Image.new("RGB", (320, 240), (paper,) * 3)
    image.paste(Image.fromarray(texture(1, 320, 60)))
    for line in range(lines):
        ImageDraw.Draw(image).text(
            (40, 120 + 26 * line), "Account 4417 2093 58", (ink,) * 3, ImageFont.load_default(20)
        )
    return np.array(image)


def blur(sigma):
    return lambda patch: cv2.GaussianBlur(patch, (0, 0), sigma)


def mosaic(block):
    def treatment(patch):
        small = np.asarray(Image.fromarray(patch).reduce(block))
        return small.repeat(block, axis=0).repeat(block, axis=1)[: len(patch), : patch.shape[1]]

    return treatment


@pytest.mark.parametrize("frame", [page(), page(30, 220)])
@pytest.mark.parametrize(
    ("treatment", "code"),
    [
        (blur(3), "TARGET_STILL_VISIBLE"),
        (mosaic(4), "TARGET_STILL_VISIBLE"),
        (blur(8), "TEXT_RECOVERABLE"),
        (mosaic(12), "TEXT_RECOVERABLE"),
    ],
)
def test_text_is_judged_by_its_strokes(frame, treatment, code):
    assert codes(check_coverage(frame, treated(frame, TIGHT, treatment), [row(TIGHT)])) == [code]


@pytest.mark.parametrize(("text", "over_photo"), [("1 1 1 1  1 1 1 7", False), ("jane.doe@example.com", True)])
def test_sparse_print_and_a_caption_over_a_photo_are_text_too(text, over_photo):
    image = Image.fromarray(texture(2, 320, 240) // (2 if over_photo else 255))
    ImageDraw.Draw(image).text((40, 120), text, "white", ImageFont.load_default(20))
    frame = np.array(image)
    assert check_coverage(frame, treated(frame, TIGHT, blur(3)), [row(TIGHT)]).status == "FAIL"


def test_small_print_in_a_large_target_is_judged_line_by_line():
    frame = page(lines=3)
    assert codes(check_coverage(frame, treated(frame, PANEL, blur(8)), [row(PANEL)])) == ["TEXT_RECOVERABLE"]


@pytest.mark.parametrize("cover", [np.zeros_like, lambda patch: texture(5, patch.shape[1], len(patch))])
def test_text_under_a_fill_or_a_sticker_is_hidden(cover):
    assert check_coverage(page(), treated(page(), TIGHT, cover), [row(TIGHT)]).status == "PASS"


def test_text_that_could_be_matched_back_is_for_review_and_the_advice_is_a_fill():
    result = check_coverage(page(), treated(page(), TIGHT, blur(8)), [row(TIGHT)])
    assert (result.status, result.failed_frames, result.targets[0].ranges[0].state) == ("REVIEW", (), "recoverable")
    assert "solid fill" in result.findings[0].message


@pytest.mark.parametrize("degrees", [20, 90])
def test_text_need_not_be_level(degrees):
    frame = np.full((330, 330, 3), 250, np.uint8)
    frame[150:180, 50:280] = page()[118:148, 30:260]
    frame = cv2.warpAffine(frame, cv2.getRotationMatrix2D((165, 165), degrees, 1), (330, 330), borderValue=(250,) * 3)
    x, y, width, height = cv2.boundingRect((frame[..., 0] < 200).view(np.uint8))
    box = x - 3, y - 3, x + width + 3, y + height + 3
    assert "TEXT_RECOVERABLE" in codes(check_coverage(frame, treated(frame, box, blur(10)), [row(box)]))


@pytest.mark.parametrize("clip", ["classroom", "plain-wall", "signer"])
def test_no_real_face_is_taken_for_print(data, clip):
    folder = data / "reported" / clip
    targets = load_targets(folder / "targets.csv", width=640, height=480, frame_count=None, max_gap=0)
    for number, rgb in read_frames(folder / "source.mp4"):
        for target in targets.on_frame(number):
            assert not printed_lines(cv2.cvtColor(rgb[place(target.box)], cv2.COLOR_RGB2GRAY))[0]


@pytest.mark.parametrize("block", [6, 9, 12])
@pytest.mark.parametrize("text", ["291 291T", "68X 13", "PIN 4417", "Berlin"])
def test_a_short_mosaic_is_for_review_though_jpeg_has_smeared_its_grid(text, block):
    image = Image.fromarray(page())
    (draw := ImageDraw.Draw(image)).text((40, 180), text, (20,) * 3, font := ImageFont.load_default(16))
    box = tuple(int(edge) for edge in np.add(draw.textbbox((40, 180), text, font), (-2, -2, 2, 2)))
    frame = np.array(image)
    saved = cv2.imencode(".jpg", treated(frame, box, mosaic(block)), [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    assert check_coverage(frame, cv2.imdecode(saved, cv2.IMREAD_COLOR), [row(box)]).status != "PASS"
