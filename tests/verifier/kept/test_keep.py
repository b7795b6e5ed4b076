"""`keep`, as users ask for it: objects, print and faces that must survive wherever they land."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.drift.channels import encoded, to_bytes
from pixelfence.testing import assert_contained
from pixelfence.verifier import Contract, check_edit
from tests.pictures import codes, refusal
from tests.verifier.change.scenery import scene

INSTRUCTION = Contract.from_file("instruction")
BOX = (90, 50, 230, 270)


def can(color="firebrick", price="Only 6.50", logo=3, handle=True):
    """In RGBA, on a clear ground."""
    image = Image.new("RGBA", (320, 320))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((100, 90, 220, 260), 18, color)
    draw.line((160, 58, 160, 90) if handle else (160, 90, 160, 90), "dimgray", 7)
    draw.regular_polygon((160, 135, 30), logo, fill="gold")
    draw.rectangle((108, 180, 212, 240), "ivory")
    draw.text((114, 184), "Fresh Soda", "black", ImageFont.load_default(18))
    draw.text((114, 214), price, "navy", ImageFont.load_default(14))
    return np.asarray(image)


def over(backdrop, thing):
    weight = thing[..., 3:] / 255
    return to_bytes(thing[..., :3] * weight + backdrop * (1 - weight))


def staged(thing, scale=1.3, degrees=6, light=0.85, stretch=1):
    matrix = cv2.getRotationMatrix2D((160, 160), degrees, scale) @ np.diag([stretch, 1, 1]) + [[0, 0, 130], [0, 0, 90]]
    moved = cv2.warpAffine(cv2.resize(thing, None, fx=2, fy=2), matrix * [1, 1, 2], (1120, 1000))
    rgb = over(scene(500, 560), cv2.resize(moved, (560, 500), interpolation=cv2.INTER_AREA))
    return encoded(to_bytes(rgb * light * np.linspace(1.05, 0.9, 560)[:, None]), "JPEG", 90)


SOURCE = over(np.full((320, 320, 3), 246), can())
OUTLINE = can()[..., 3] > 127


def check(candidate, *keep, source=SOURCE, **options):
    return check_edit(source, candidate, None, INSTRUCTION, keep=keep, hints=False, **options)


@pytest.mark.parametrize("thing", [BOX, OUTLINE], ids=["box", "mask"])
@pytest.mark.parametrize("scale", [0.55, 1.3, 2])
def test_an_object_is_found_and_passes_when_moved_scaled_turned_and_relit(thing, scale):
    result = check(staged(can(), scale), thing)
    (kept,) = result.kept
    assert (result.status, result.findings) == ("PASS", ())
    assert np.array(kept.matrix) @ [160, 160, 1] == pytest.approx((290, 250), abs=1.5)


@pytest.mark.parametrize("thing", [BOX, OUTLINE], ids=["box", "mask"])
@pytest.mark.parametrize(
    "candidate",
    [
        lambda: scene(500, 560),
        lambda: staged(can(logo=5)),
        lambda: staged(can(color="seagreen")),
        lambda: staged(can(handle=False)),
        lambda: staged(can(), stretch=1.15),
        lambda: staged(can())[:330],
    ],
    ids=["missing", "redrawn logo", "another colour", "lost thin part", "stretched", "cut off"],
)
def test_an_object_that_was_harmed_fails(thing, candidate):
    result = check(candidate(), thing)
    assert (result.status, codes(result)) == ("FAIL", ["KEPT_CHANGED"])


def test_a_change_that_only_touches_a_kept_box_is_for_review():
    candidate = SOURCE.copy()
    candidate[173:196, 203:246] = (20, 60, 200)
    (kept,) = check(candidate, (144, 125, 238, 173)).kept
    assert (kept.status, kept.message) == ("REVIEW", "the object at [144, 125, 238, 173] may have changed at its edge")


def test_a_twin_does_not_stand_in_for_an_object_that_is_gone():
    result = check(np.hstack([np.full_like(SOURCE, 246), SOURCE]), BOX, source=np.hstack([SOURCE, SOURCE]))
    assert "is gone" in result.findings[0].message


@pytest.mark.parametrize("size", [320, 400])
def test_a_picture_that_did_not_change_still_fails(size):
    assert codes(check(encoded(cv2.resize(SOURCE, (size, size)), "JPEG", 80), BOX)) == ["REQUESTED_UNCHANGED"]


def test_moving_the_product_on_its_own_backdrop_is_an_edit():
    assert check(np.roll(SOURCE, 50, axis=1), BOX).status == "PASS"


def test_with_a_box_the_rest_of_the_picture_is_still_protected():
    candidate = over(np.full((320, 320, 3), 246), np.roll(can(), 24, axis=1))
    assert check(candidate, BOX, boxes=[(80, 40, 260, 280)]).status == "PASS"
    candidate[10:40, 10:40] = 90
    assert codes(check(candidate, BOX, boxes=[(80, 40, 260, 280)])) == ["LOCAL_CHANGE"]


@pytest.mark.slow
def test_print_is_kept_on_a_product_that_moved_and_one_changed_digit_is_not():
    same, changed = (check(staged(can(price=price)), "text") for price in ("Only 6.50", "Only 8.50"))
    assert (same.status, len(same.kept)) == ("PASS", 2)
    assert [thing.status for thing in changed.kept] == ["PASS", "FAIL"]
    assert "8.50" not in changed.model_dump_json() and "Soda" not in changed.model_dump_json()


@pytest.mark.slow
def test_print_in_the_requested_area_is_exempt_unless_a_kept_box_holds_it():
    candidate, asked = over(np.full((320, 320, 3), 246), can(price="Only 9.90")), [(108, 208, 212, 240)]
    assert check(candidate, "text", boxes=asked).status == "PASS"
    assert [thing.status for thing in check(candidate, "text", BOX, boxes=asked).kept[1:]] == ["PASS", "FAIL"]


@pytest.mark.slow
def test_invented_text_is_listed_for_review():
    image = Image.fromarray(staged(can()))
    ImageDraw.Draw(image).text((20, 20), "BEST OFFER", "white", ImageFont.load_default(26))
    result = check(image, "text")
    assert (result.status, [thing.kind for thing in result.kept]) == ("REVIEW", ["text", "text", "new text"])


@pytest.mark.slow
def test_finding_nothing_to_keep_is_no_pass():
    result = check(scene()[::-1].copy(), "text", source=scene())
    assert (result.status, codes(result)) == ("REVIEW", ["NOTHING_TO_KEEP"])


def test_a_face_passes_when_moved_and_fails_when_redrawn(data, monkeypatch):
    monkeypatch.setenv("PIXELFENCE_FACE_MODEL", str(data / "models" / "yunet_n_dynamic.onnx"))
    source = np.array(Image.open(data / "reported/rotated-box/source.png").convert("RGB"))
    matrix = cv2.getRotationMatrix2D((200, 200), 5, 0.8)
    wider = cv2.warpAffine(source, matrix, source.shape[1::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    moved = check(wider, "faces", source=source)
    assert moved.status == "PASS" and "identity" in moved.not_checked[-1]
    left, top, right, bottom = face = moved.kept[0].bbox
    mouth, redrawn = np.s_[(top + 2 * bottom) // 3 : bottom, left:right], source.copy()
    redrawn[mouth] = source[mouth][::-1]
    assert codes(check(redrawn, "faces", source=source)) == ["KEPT_CHANGED"]
    assert check(redrawn, "faces", source=source, boxes=[face]).kept == ()


def test_a_contract_holds_the_outline_of_the_mask_file_beside_it(tmp_path):
    ring = np.zeros((320, 320), np.uint8)
    ring[40:200, 60:180], ring[80:120, 90:130] = 255, 0
    Image.fromarray(ring).save(tmp_path / "ring.png")
    (tmp_path / "shop.yaml").write_text("extend: instruction\nkeep: [Text, ring.png, [1, 2, 30, 40]]\n")
    contract = Contract.from_file(tmp_path / "shop.yaml")
    text, outline, boxed = Contract.model_validate_json(contract.model_dump_json()).keep
    assert (text, boxed.box) == ("text", (1, 2, 30, 40))
    assert np.count_nonzero(outline.pixels((320, 320)) != (ring > 0)) < 100
    assert refusal(check_edit, scene(), scene(), None, contract).code == "MASK_MISMATCH"


@pytest.mark.parametrize(("written", "says"), [("face", "`faces`"), ("10,10,5,50", "no box"), ("1,2,3", "box")])
def test_a_mistyped_thing_is_refused_with_the_way_out(written, says):
    assert says in refusal(check, SOURCE, written).message


def test_the_assertion_for_pytest_keeps_things_too(tmp_path):
    assert assert_contained(SOURCE, staged(can()), None, "instruction", keep=[BOX]).kept
    with pytest.raises(AssertionError, match="KEPT_CHANGED"):
        assert_contained(SOURCE, staged(can(logo=5)), None, "instruction", keep=[BOX], out=tmp_path)


@pytest.mark.parametrize(
    "candidate",
    [lambda: to_bytes(SOURCE * np.array([1, 0.985, 0.935])), lambda: np.roll(SOURCE, 10, axis=1)],
    ids=["a slight tint", "a slight slip"],
)
def test_a_frame_that_changed_only_doubtfully_proves_no_edit(candidate):
    result = check(candidate(), BOX)
    assert (result.status, codes(result)) == ("REVIEW", ["REQUESTED_UNCHANGED"])


def test_an_object_that_shrank_to_a_few_pixels_is_not_called_intact():
    small, outline = (cv2.resize(each, (112, 112), interpolation=cv2.INTER_AREA) for each in (SOURCE, can()[..., 3]))
    same, shrunk = (check(staged(can(), scale), outline > 127, source=small) for scale in (0.35, 0.19))
    assert (same.status, shrunk.status) == ("PASS", "REVIEW")
    assert "too small" in shrunk.kept[0].message
