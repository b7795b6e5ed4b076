import cv2
import numpy as np
import pytest

from pixelfence.verifier import Code, Contract, Status, check_edit
from tests.pictures import codes, refusal, saved
from tests.scenery import BOX, SIZE, SPOT, edited, overlap, redrawn, reframed, scene

INSTRUCTION = Contract.from_file("instruction")
FRAMINGS = {
    "smaller": lambda image: reframed(image, (320, 240)),
    "larger": lambda image: reframed(image, (832, 624)),
    "another aspect ratio": lambda image: reframed(image, (512, 372)),
    "cut to a multiple of 16": lambda image: image[:352],
    "padded": lambda image: np.pad(image, ((4, 4), (0, 0), (0, 0))),
    "zoomed by axis and shifted": lambda image: reframed(image, (640, 480), (9, 1, 477, 358)),
    "as a JPEG": lambda image: saved(reframed(image, (400, 304), (0, 3, 474, 360)), "JPEG", quality=90),
    "warped": lambda image: bent(image),
}


def bent(image):
    y, x = np.indices(image.shape[:2], dtype=np.float32)
    return cv2.remap(image, x + 2.5 * (y / 180 - 1) ** 2 - 1, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def check(candidate, boxes=(BOX,), source=None, **values):
    contract = Contract.from_values({"extend": "instruction", **values})
    return check_edit(scene() if source is None else source, candidate, None, contract, boxes=boxes, hints=False)


def measured(result, rule):
    return next(measure.value for measure in result.measures if measure.rule == rule)


@pytest.mark.parametrize("frame", FRAMINGS.values(), ids=FRAMINGS)
def test_under_every_framing_an_edit_passes_and_a_fault_or_a_no_op_does_not(frame):
    assert check(frame(edited())).findings == ()
    assert codes(check(frame(scene()))) == [Code.REQUESTED_UNCHANGED]
    damaged = check(frame(edited(SPOT)))
    assert (codes(damaged), (damaged.width, damaged.height)) == ([Code.LOCAL_CHANGE], SIZE)
    assert damaged.local_changes[0].bbox == pytest.approx(SPOT, abs=14)
    assert str(list(damaged.local_changes[0].bbox)) in damaged.findings[0].message


@pytest.mark.parametrize("name", ["exact", "feathered", "drift"])
def test_the_other_contracts_refuse_another_size_and_name_the_way_forward(name):
    error = refusal(check_edit, scene(), edited()[:352], None, Contract.from_file(name), boxes=[BOX])
    assert error.code is Code.SIZE_MISMATCH
    assert "reframe" in error.message and "instruction" in error.message


def test_a_picture_that_is_plainly_stretched_fails_unless_the_contract_allows_it():
    wide = reframed(edited(), (512, 360))
    assert codes(check(wide)) == [Code.RECOMPOSED]
    assert check(wide, reframe={"max_stretch": 0.08}).findings == ()


def test_a_crop_is_compared_sample_for_sample():
    exact = Contract(channel_tolerance=0, max_protected_fraction=0, min_requested_fraction=0.5, reframe=True)
    candidate = edited()
    assert check_edit(scene(), candidate[8:], None, exact, boxes=[BOX]).status is Status.PASS
    candidate[300, 20] ^= 1
    assert check_edit(scene(), candidate[8:], None, exact, boxes=[BOX]).protected_bbox == (20, 300, 21, 301)


def test_lost_source_and_added_canvas_are_measured_and_limited():
    cropped, padded = check(edited()[:, 72:]), check(np.pad(edited(), ((0, 90), (0, 0), (0, 0))))
    assert (cropped.status, measured(cropped, "reframe.max_lost")) == (Status.FAIL, 0.15)
    assert (codes(padded), measured(padded, "reframe.max_added")) == ([Code.FRAME_CHANGED], 0.2)
    assert check(edited()[:, 72:], reframe={"max_lost": 0.15}).status is not Status.FAIL


@pytest.mark.parametrize(("marked", "status"), [(False, "PASS"), (True, "REVIEW")])
def test_a_border_that_was_cut_off_is_held_if_something_was_in_it(marked, status):
    source = scene().copy()
    source[:20] = 230
    source[5:15, 100:200:4] = 20 if marked else 230
    assert check(redrawn(source, BOX, inset=10)[20:], source=source).status == status


@pytest.mark.parametrize("zoom", [1, 2])
@pytest.mark.parametrize(("words", "status"), [("", Status.PASS), ("Made with the free plan", Status.REVIEW)])
def test_a_border_that_was_added_is_held_if_something_is_in_it(words, status, zoom):
    candidate = np.pad(edited(), ((0, 20), (0, 0), (0, 0)))
    cv2.putText(candidate, words, (100, 376), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
    assert check(cv2.resize(candidate, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LANCZOS4)).status == status


@pytest.mark.parametrize("boxes", [(BOX,), ()])
@pytest.mark.parametrize(
    "candidate",
    [scene(5), np.zeros((512, 512, 3), np.uint8), edited()[:, ::-1], reframed(edited(), (400, 400))],
    ids=["another scene", "black", "mirrored", "squeezed"],
)
def test_a_scene_that_cannot_be_aligned_within_the_limits_fails_as_recomposed(candidate, boxes):
    result = check(candidate, boxes)
    assert (result.status, codes(result)[0]) == (Status.FAIL, Code.RECOMPOSED)


def test_a_candidate_too_small_to_show_anything_does_not_pass():
    assert Code.FRAME_CHANGED in codes(check(reframed(edited(), (64, 48))))


@pytest.mark.parametrize("move", [3, 5, 8, 11])
@pytest.mark.parametrize("plain_backdrop", [False, True])
def test_alignment_does_not_absorb_an_object_that_moved(plain_backdrop, move):
    source = np.full_like(scene(), 235) if plain_backdrop else scene(1)
    source[40:150, 20:130] = scene(2)[40:150, 20:130]
    candidate = redrawn(source, BOX, inset=10)
    source[230:330, 350:450] = candidate[230:330, 350 + move : 450 + move] = scene(3)[:100, :100]
    result = check(reframed(candidate, (640, 480)), source=source)
    assert Code.LOCAL_CHANGE in codes(result)


@pytest.mark.parametrize("size", [(640, 480), (400, 300)])
@pytest.mark.parametrize(
    ("seed", "top", "left", "down", "across"),
    [(0, 230, 350, 0, 4), (1, 40, 350, 0, 4), (8, 230, 30, 2, -4), (28, 40, 350, 0, 10), (33, 230, 350, 0, 0)],
)
def test_no_warp_or_stretch_follows_one_of_two_objects_on_a_blank_backdrop(seed, top, left, down, across, size):
    source = np.full_like(scene(), 235)
    source[40:150, 20:130] = scene(2 + seed)[40:150, 20:130]
    candidate = redrawn(source, BOX, inset=10)
    for picture, y, x in ((source, top, left), (candidate, top + down, left + across)):
        picture[y : y + 100, x : x + 100] = scene(3 + seed)[:100, :100]
    result = check(reframed(candidate, size), source=source)
    assert codes(result)[-1:] == [Code.LOCAL_CHANGE] * bool(down or across)


def test_a_product_on_a_plain_backdrop_needs_no_features_to_pass():
    source = np.full_like(scene(), 235)
    source[140:210, 200:280] = scene()[140:210, 200:280]
    assert check(reframed(redrawn(source, BOX, inset=15), (512, 384)), source=source).findings == ()


def test_a_strict_region_survives_resampling_but_not_a_change_or_a_crop():
    price = [{"name": "price", "box": SPOT}]
    assert check(reframed(edited(), (640, 480)), strict_regions=price).findings == ()
    assert Code.STRICT_REGION_CHANGED in codes(check(reframed(edited(SPOT), (400, 300)), (), strict_regions=price))
    edge = [{"name": "credit", "box": [470, 300, 480, 360]}]
    assert Code.STRICT_REGION_CHANGED in codes(check(edited()[:, :464], strict_regions=edge))


def test_with_no_mask_the_changes_are_listed_largest_first_for_review():
    result = check(reframed(edited(SPOT), (400, 300)), ())
    assert (result.status, codes(result)) == (Status.REVIEW, [Code.UNEXPLAINED_CHANGES])
    large, small = result.changes
    assert large.bbox == pytest.approx((190, 130, 290, 220), abs=14) and overlap(small.bbox, SPOT)
    assert large.area == pytest.approx(100 * 90, rel=0.6) and large.strength > INSTRUCTION.max_local_change
    assert check(reframed(edited(SPOT), (400, 300)), [large.bbox, small.bbox]).status is Status.PASS


def test_with_no_mask_a_contract_can_bound_the_changes():
    bounds = {"max_count": 1, "max_fraction": 0.15}
    assert check(edited(), (), changes=bounds).status is Status.PASS
    assert check(edited(SPOT), (), changes=bounds).status is Status.FAIL
    assert check(edited(), (), changes=bounds | {"max_fraction": 0.01}).status is Status.FAIL
    assert codes(check(reframed(scene(), (400, 300)), (), changes=bounds)) == [Code.REQUESTED_UNCHANGED]


@pytest.mark.parametrize(
    "damage",
    [
        lambda image: cv2.add(image, (28, 0, 0, 0)),
        lambda image: cv2.GaussianBlur(image, (0, 0), 3),
        lambda image: saved(image, "JPEG", quality=8),
        lambda image: np.clip(image + np.random.default_rng(0).normal(0, 22, image.shape), 0, 255).astype(np.uint8),
    ],
    ids=["cast", "blur", "compression", "noise"],
)
@pytest.mark.parametrize("boxes", [(BOX,), ()])
def test_damage_to_the_whole_frame_fails_with_a_mask_or_without(damage, boxes):
    assert check(damage(edited()), boxes).status is Status.FAIL


def test_transparency_and_depth_survive_reframing():
    alpha = np.full(SIZE[::-1], 255, np.uint8)
    alpha[:, :60] = 0
    source = np.dstack([scene(), alpha]) * np.uint16(257)
    assert check(reframed(np.dstack([edited(), alpha]), (400, 300)), source=source).findings == ()
    assert check(reframed(edited(), (400, 300)), source=source).status is Status.FAIL


def test_with_no_mask_the_only_vivid_object_may_be_recoloured_or_removed():
    source = np.full_like(scene(), 240)
    source[:, :90] = scene()[:, :90, :1]
    source[80:300, 150:400] = scene(2)[80:300, 150:400] // 4 + (60, 170, 20)
    recolored, removed = source.copy(), source.copy()
    recolored[80:300, 150:400, 0] += np.linspace(10, 110, 250).astype(np.uint8)
    removed[80:300, 150:400] = 240
    for candidate in (recolored, removed):
        assert codes(check(reframed(candidate, (400, 300)), (), source=source)) == [Code.UNEXPLAINED_CHANGES]
