import cv2
import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, check_coverage
from tests.footage import SIDE, blur, box_on, codes, place, row, scene, texture, treated

FRAME, BOX = scene()[0], box_on(1)


def mosaic(patch):
    small = cv2.resize(patch, (6, 6), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def all_but(kept, hide=blur):
    def treatment(patch):
        hidden = hide(patch)
        hidden[kept] = patch[kept]
        return hidden

    return treatment


def jpeg(rgb):
    return cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize("light", [1, 0.2])
@pytest.mark.parametrize("hide", [blur, mosaic, np.zeros_like, lambda _: texture(7, SIDE, SIDE)])
def test_blur_mosaic_boxes_and_stickers_hide_a_target(hide, light):
    frame = (FRAME * light).astype(np.uint8)
    assert check_coverage(frame, jpeg(treated(frame, BOX, hide)), [row(BOX)]).status == "PASS"


@pytest.mark.parametrize(
    "treatment",
    [
        pytest.param(all_but(np.s_[3:-3, 3:-3], np.zeros_like), id="outline"),
        pytest.param(all_but(np.s_[16:32, 16:32]), id="hole"),
        pytest.param(all_but(np.s_[12:24], np.zeros_like), id="eyes"),
        pytest.param(lambda patch: patch // 5, id="translucent"),
        pytest.param(lambda patch: 255 - patch, id="inverted"),
        pytest.param(lambda patch: cv2.GaussianBlur(patch, (0, 0), 1.2), id="weak blur"),
        pytest.param(lambda patch: np.roll(patch, 5, axis=1), id="moved"),
        pytest.param(lambda patch: patch[:, ::-1], id="mirrored"),
        pytest.param(lambda patch: patch[::-1], id="upside down"),
    ],
)
def test_detail_that_survives_is_found(treatment):
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(FRAME, jpeg(treated(FRAME, BOX, treatment)), [row(BOX)]))


def test_a_small_miss_in_a_large_target_is_found():
    frame, box = texture(4, 320, 320), (40, 40, 280, 280)
    result = check_coverage(frame, treated(frame, box, all_but(np.s_[100:145, 100:145])), [row(box)])
    assert codes(result) == ["TARGET_STILL_VISIBLE"]


def test_an_overlay_passes_once_concealment_is_off():
    result = check_coverage(
        FRAME, treated(FRAME, BOX, lambda p: p // 2), [row(BOX)], CoverageContract(concealment=False)
    )
    assert (result.status, result.targets[0].max_visible_detail) == ("PASS", None)


@pytest.mark.parametrize("side", [1, 2, 5, 9])
def test_a_tiny_target_passes_only_under_a_region(side):
    tiny = [row((BOX[0] + 21, BOX[1] + 21, BOX[0] + 21 + side, BOX[1] + 21 + side))]
    assert check_coverage(FRAME, treated(FRAME, BOX, np.zeros_like), tiny).status == "PASS"
    assert "UNCOVERED_TARGETS" in codes(check_coverage(FRAME, treated(FRAME, box_on(16), np.zeros_like), tiny))


@pytest.mark.parametrize("side", [SIDE, 200])
def test_only_a_polygons_own_pixels_count(tmp_path, side):
    frame, box = texture(1, 320, 280), (22, 40, 22 + side, 40 + side)
    left, top, right, bottom = box
    corners = [left, top, right, top, left, bottom]
    (targets := tmp_path / "coco.json").write_text(
        '{"images": [{"id": 1, "width": 320, "height": 280, "file_name": "a.png"}], "categories": [], "annotations": '
        f'[{{"id": 1, "image_id": 1, "bbox": {[left, top, side, side]}, "segmentation": [{corners}]}}]}}'
    )
    candidate = frame.copy()
    inside = np.add.outer(np.arange(side), np.arange(side)) < side
    candidate[place(box)][inside] = blur(frame[place(box)])[inside]
    assert check_coverage(frame, candidate, targets, CoverageContract(containment=True, halo=4)).status == "PASS"
    assert check_coverage(frame, candidate, [row(box)]).status == "FAIL"
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(frame, treated(frame, box, lambda p: p // 2), targets))


@pytest.mark.parametrize(
    ("name", "exposed"), [("anonymized", []), ("anonymized_mosaic", []), ("anonymized_thresh0.7", ["behind"])]
)
def test_a_real_anonymizers_missed_face_is_found(data, name, exposed):
    faces = [row((222, 104, 254, 148), id="tall"), row((603, 150, 639, 199), id="near")]
    faces.append(row((582, 104, 604, 130), id="behind"))
    result = check_coverage(data / "anonymized/city.jpg", data / f"anonymized/city_{name}.jpg", faces)
    assert [target.id for target in result.targets if target.failed_frames] == exposed
    assert result.status == ("FAIL" if exposed else "PASS")


@pytest.mark.parametrize("hide", [blur, mosaic, np.zeros_like])
def test_the_original_given_as_the_candidate_does_not_pass(hide):
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(treated(FRAME, BOX, hide), FRAME, [row(BOX)]))
