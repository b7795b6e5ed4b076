import cv2
import numpy as np
import pytest

from benchmarks.drift.channels import encoded, to_bytes
from benchmarks.drift.damage import DAMAGES
from benchmarks.drift.scenes import real_edit
from pixelfence.verifier import Contract, check_edit
from pixelfence.verifier.edit.place_rules import MAX_LOCAL_CHANGES
from tests.pictures import codes
from tests.verifier.change.scenery import EDIT, check, compare, drifted, edited, lightened, measure, near, scene

SOURCE = scene()
EDITED = edited(SOURCE)
BOX = (150, 150, 164, 164)


def test_drift_alone_passes_and_its_top_score_is_recorded():
    result = check(SOURCE, drifted(EDITED))
    assert result.status == "PASS"
    assert result.protected_changed_fraction > 0.05
    assert result.local_changes == ()
    assert 0 < measure(result).value < measure(result).limit


def test_an_untouched_protected_area_scores_zero():
    assert measure(check(SOURCE, EDITED)).value == 0


def test_a_small_change_under_drift_is_found_where_it_is():
    result = check(SOURCE, drifted(lightened(EDITED, BOX, 20)))
    (change,) = result.local_changes
    assert codes(result) == ["LOCAL_CHANGE"]
    assert near(change.bbox, BOX)
    assert measure(result).value == change.score
    assert str(list(change.bbox)) in result.violations[0]


@pytest.mark.parametrize(("times", "status"), [(0.8, "FAIL"), (0.9, "REVIEW"), (1.1, "REVIEW"), (1.25, "PASS")])
def test_a_score_close_to_its_limit_is_held_with_its_place(times, status):
    candidate = drifted(lightened(EDITED, BOX, 20))
    result = check(SOURCE, candidate, max_local_change=times * measure(check(SOURCE, candidate)).value)
    assert (result.status, len(result.local_changes)) == (status, status != "PASS")


@pytest.mark.parametrize(
    ("box", "status"),
    [
        ((150, 150, 156, 156), "FAIL"),
        ((150, 0, 156, 6), "REVIEW"),
        ((106, 40, 112, 46), "REVIEW"),
        ((150, 0, 190, 40), "FAIL"),
    ],
    ids=["a speck apart", "at the frame's side", "at the halo", "a patch at the frame's side"],
)
def test_a_slight_place_where_editors_leave_traces_is_held_and_never_passed(box, status):
    assert check(SOURCE, lightened(EDITED, box, 60), least_failing_severity=4).status == status


def test_the_gate_decides_the_status():
    assert check(SOURCE, lightened(EDITED, BOX, 40), gates={"max_local_change": "review"}).status == "REVIEW"


def test_changes_come_most_severe_first_and_are_capped():
    source = scene(512, 640)
    candidate = edited(source)
    for index in range(60):
        left, top = 20 + index % 10 * 60, 130 + index // 10 * 60
        candidate = lightened(candidate, (left, top, left + 8, top + 8), -50)
    result = check(source, candidate)
    scores = [change.severity for change in result.local_changes]
    assert len(scores) == MAX_LOCAL_CHANGES
    assert scores == sorted(scores, reverse=True)
    assert "59 more places" in result.violations[0]


@pytest.mark.parametrize("damage", DAMAGES)
def test_widespread_damage_does_not_pass_for_drift(damage):
    result = check(SOURCE, DAMAGES[damage](EDITED, np.random.default_rng(0)))
    assert result.status != "PASS"
    assert "REQUESTED_UNCHANGED" not in codes(result)


TONES = {
    "highlights clipped": lambda rgb: np.minimum(rgb, 225),
    "shadows lifted": lambda rgb: np.maximum(rgb, 35),
    "video's range": lambda rgb: to_bytes(rgb * (219 / 255) + 16),
}


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("name", ["sd15_kitchen", "nova_canvas_tshirt", "imaginairy_bench"])
def test_a_bent_tone_curve_is_not_taken_for_drift(data, name, tone):
    source, candidate, mask = real_edit(name)
    assert check_edit(source, TONES[tone](candidate), mask, Contract.from_file("drift"), hints=False).status != "PASS"


def test_a_tint_is_reported_as_a_change_of_the_whole():
    result = check(
        SOURCE, lightened(EDITED, (0, 0, 320, 256), (25, 0, 0)), max_color_change=None, max_saturation_change=None
    )
    assert "as a whole" in result.violations[0]
    assert "moved by 25 levels" in result.violations[0]
    assert [change.bbox for change in result.local_changes] == [(0, 0, 320, 256)]


@pytest.mark.parametrize("pasted_back", [False, True])
def test_a_drifted_no_op_fails_although_it_exceeds_the_tolerance(pasted_back):
    candidate = drifted(SOURCE)
    if pasted_back:
        candidate, redrawn = SOURCE.copy(), encoded(SOURCE, "JPEG", 60)
        candidate[EDIT] = redrawn[EDIT]
    result = check(SOURCE, candidate, channel_tolerance=1)
    assert measure(result, "min_requested_fraction").held
    assert codes(result) == ["REQUESTED_UNCHANGED"]
    assert "the same content" in result.violations[0]


def test_a_plain_no_op_gets_one_finding():
    assert codes(check(SOURCE, SOURCE)) == ["REQUESTED_UNCHANGED"]


def test_a_contract_that_asks_for_no_edit_accepts_a_no_op():
    assert check(SOURCE, drifted(SOURCE), min_requested_fraction=0).status == "PASS"


def test_a_small_removal_under_a_generous_mask_counts_as_an_edit():
    assert check(SOURCE, drifted(lightened(SOURCE, (44, 40, 60, 54), -50))).status == "PASS"


@pytest.mark.parametrize("form", ["gray", "16-bit", "opaque alpha"])
def test_every_form_of_picture_is_judged_alike(form):
    convert = {
        "gray": lambda rgb: rgb[..., 1].copy(),
        "16-bit": lambda rgb: rgb.astype(np.uint16) * 257,
        "opaque alpha": lambda rgb: np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]),
    }[form]
    assert check(convert(SOURCE), convert(drifted(EDITED))).status == "PASS"
    (change,) = check(convert(SOURCE), convert(drifted(lightened(EDITED, BOX, 30)))).local_changes
    assert near(change.bbox, BOX)


def test_a_hole_in_the_alpha_is_found_and_hidden_colour_counts_only_when_raw():
    alpha = np.full(SOURCE.shape[:2], 255, np.uint8)
    holed = alpha.copy()
    holed[150:164, 150:164] = 0
    (change,) = check(np.dstack([SOURCE, alpha]), np.dstack([EDITED, holed])).local_changes
    assert near(change.bbox, BOX)
    hidden = np.dstack([SOURCE, holed]), np.dstack([lightened(EDITED, BOX, 60), holed])
    assert check(*hidden).status == "PASS"
    assert codes(check(*hidden, alpha="raw")) == ["LOCAL_CHANGE"]


@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (3, 3), (8, 12), (1, 900), (900, 3), (37, 41)])
def test_tiny_and_narrow_pictures_are_judged(shape):
    source, mask = np.full((*shape, 3), 100, np.uint8), np.zeros(shape, np.uint8)
    candidate = source + np.uint8(2)
    candidate[0, 0], mask[0, 0] = 250, 255
    assert check(source, candidate, mask, halo=None).status == "PASS"
    candidate[-1, -1] = 250
    assert "LOCAL_CHANGE" in codes(check(source, candidate, mask, halo=None))


@pytest.mark.parametrize("levels", [(-40, -40, -40), (50, -25, 0)], ids=["darker", "equal luma"])
def test_a_protected_line_one_pixel_wide_is_judged(levels):
    mask = np.full(SOURCE.shape[:2], 255, np.uint8)
    mask[:, 101] = 0
    candidate = lightened(np.where(mask[..., None], SOURCE ^ 128, SOURCE), (0, 0, 320, 256), 3)
    assert check(SOURCE, candidate, mask, halo=None).status == "PASS"
    (change,) = check(SOURCE, lightened(candidate, (101, 100, 102, 116), levels), mask, halo=None).local_changes
    assert near(change.bbox, (101, 100, 102, 116))


def test_the_score_map_peaks_at_the_change_and_repeats_exactly():
    found = compare(SOURCE, encoded(lightened(EDITED, BOX, 30), "WEBP", 60))
    scores = found.change[0]
    assert (scores.dtype, scores.shape) == (np.float32, (64, 80))
    y, x = np.unravel_index(scores.argmax(), scores.shape)
    assert near((4 * x, 4 * y), (155, 155))
    assert scores.max() == pytest.approx(measure(found.result).value, abs=0.006)
    assert not scores[6:18, 6:22].any()
    assert np.array_equal(scores, compare(SOURCE, found.candidate.pixels).change[0])


PATTERNS = {
    "grid": lambda y, x: -10 * ((y % 16 == 0) | (x % 16 == 0)),
    "stripes": lambda y, x: 5 * np.sin(x / 4.3),
    "halftone": lambda y, x: 10 * ((y + x) % 2) - 5,
    "scan lines": lambda y, x: -8 * (y % 2),
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("contract", ["drift", "instruction"])
def test_a_faint_pattern_over_the_frame_is_not_taken_for_noise(contract, pattern):
    candidate = (EDITED + PATTERNS[pattern](*np.indices(EDITED.shape[:2]))[..., None]).clip(0, 255).astype(np.uint8)
    result = check_edit(SOURCE, candidate, None, Contract.from_file(contract), boxes=[(24, 24, 88, 72)], hints=False)
    assert any("a grid or stripes" in violation for violation in result.violations)


@pytest.mark.parametrize("contract", ["drift", "instruction"])
@pytest.mark.parametrize("tint", [(6, 6, 6), (10, 0, -5)], ids=["lighter", "redder"])
def test_a_faint_rectangle_round_the_edit_is_held_at_its_sides(contract, tint):
    sky = to_bytes(np.linspace((90, 130, 190), (150, 180, 220), 384)[:, None] + np.zeros((384, 384, 3)))
    candidate = lightened(sky, (170, 170, 214, 214), -60).copy()
    asked = {"contract": Contract.from_file(contract), "boxes": [(160, 160, 224, 224)], "hints": False}
    asked["contract"] = asked["contract"].with_values({"max_blank_fraction": 1})
    assert check_edit(sky, encoded(candidate, "JPEG", 90), None, **asked).status == "PASS"
    candidate[102:282, 102:282] = to_bytes(candidate[102:282, 102:282] + np.array(tint, float))
    result = check_edit(sky, encoded(candidate, "JPEG", 90), None, **asked)
    assert codes(result) == ["LOCAL_CHANGE"]
    assert any(abs(edge - side) <= 12 for edge in result.local_changes[0].bbox for side in (102, 282))


@pytest.mark.parametrize("factor", [2, 3])
def test_a_frame_enlarged_by_repeating_pixels_is_held(data, factor):
    source = cv2.imread(data / "photos/dog.png")
    small = cv2.resize(edited(source), None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    blocky, smooth = (cv2.resize(small, (576, 576), interpolation=how) for how in (cv2.INTER_NEAREST, cv2.INTER_CUBIC))
    assert any("repeating pixels" in violation for violation in check(source, blocky).violations)
    assert not any("repeating pixels" in violation for violation in check(source, smooth).violations)


def test_a_pictures_own_pattern_may_be_softened():
    source = (SOURCE + 30 * np.sin(np.arange(320) * 1.4)[:, None]).clip(0, 255).astype(np.uint8)
    assert check(source, edited(cv2.GaussianBlur(source, (0, 0), 0.5))).findings == ()


def test_interlaced_rows_are_not_taken_for_noise():
    candidate = EDITED.copy()
    candidate[::2] = np.roll(EDITED, 2, axis=1)[::2]
    assert "a grid or stripes" in check(SOURCE, candidate).violations[0]
