import cv2
import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier import CoverageContract, check_coverage
from pixelfence.verifier.coverage.check import measure_coverage
from pixelfence.verifier.coverage.sources import read_frames
from tests.footage import blur, blurred, box_on, codes, place, row, scene, treated, write_video

FRAME, BOX = scene()[0], box_on(1)
OVERLAY = CoverageContract(concealment=False)
GRADES = {
    "brighter": lambda rgb: rgb + 40.0,
    "darker": lambda rgb: rgb * 0.6,
    "faded": lambda rgb: rgb * 0.2,
    "gray": lambda rgb: np.dstack([rgb @ [0.299, 0.587, 0.114]] * 3),
    "contrast": lambda rgb: (rgb - 128.0) * 1.3 + 128,
    "gamma": lambda rgb: 255 * (rgb / 255) ** 0.75,
    "warmer": lambda rgb: rgb * np.array([1.15, 1, 0.85]),
    "range mistaken": lambda rgb: rgb * (219 / 255) + 16,
}


def magenta(patch):
    return np.full_like(patch, (255, 0, 255))


@pytest.mark.parametrize("crf", [18, 35])
def test_codec_noise_is_not_processing(tmp_path, crf):
    result = check_coverage(write_video(tmp_path / "a.mp4", scene()), write_video(tmp_path / "b.mp4", scene(), crf=crf))
    assert (result.processed_frames, codes(result)) == (0, ["UNPROCESSED_FRAMES"])


@pytest.mark.parametrize("grade", GRADES)
@pytest.mark.parametrize("name", ["photos/night.png", "photos/guitar.png", "anonymized/city.jpg"])
def test_a_global_grade_is_not_processing_and_does_not_hide_any(data, name, grade):
    photo = np.asarray(Image.open(data / name).convert("RGB"))
    graded = np.clip(GRADES[grade](photo), 0, 255).round().astype(np.uint8)
    assert codes(check_coverage(photo, graded)) == ["NO_PROCESSING_DETECTED"]
    assert check_coverage(photo, treated(graded, BOX, magenta), contract=OVERLAY).status == "PASS"


@pytest.mark.parametrize(
    "limit",
    [
        {"min_area": 3000},
        {"min_width": 49},
        {"min_height": 49},
        {"max_area_fraction": 0.05},
        {"min_mean_difference": 200},
        {"min_severity": 1000},
    ],
)
def test_a_rejected_region_keeps_its_reason_and_never_counts(limit):
    coverage = measure_coverage(FRAME, treated(FRAME, BOX, magenta), contract=CoverageContract(regions=limit))
    ((region,),) = (frame.regions for frame in coverage.tables)
    assert (region.bbox, region.area, region.rejected) == (BOX, 48 * 48, tuple(limit))
    assert codes(coverage.result) == ["NO_PROCESSING_DETECTED"]


def test_a_blur_of_the_only_detailed_thing_is_not_taken_for_noise(data, tmp_path):
    frames = [rgb for _, rgb in read_frames(data / "video/car-detection.mp4", range(70, 76))]
    soft = [treated(rgb, (270, 0, 500, 432), lambda patch: cv2.GaussianBlur(patch, (0, 0), 8)) for rgb in frames]
    soft[3] = frames[3]
    result = check_coverage(write_video(tmp_path / "a.mp4", frames), write_video(tmp_path / "b.mp4", soft, crf=28))
    assert result.failed_frames == (4,)


@pytest.mark.parametrize("crf", [18, 28])
def test_noise_on_the_one_edge_that_moves_is_not_processing(tmp_path, crf):
    board = np.kron(np.indices((8, 12)).sum(axis=0) % 2, np.ones((16, 16)))[..., None] * (90, 140, 60) + 60
    frames = [cv2.circle(board.astype(np.uint8), (30 + 5 * n, 60 + n), 25, (230, 130, 20), -1) for n in range(20)]
    result = check_coverage(write_video(tmp_path / "a.mp4", frames), write_video(tmp_path / "b.mp4", frames, crf=crf))
    assert result.processed_frames == 0


def test_blacking_out_the_only_bright_thing_is_no_grade():
    slide = np.zeros_like(FRAME)
    slide[place(BOX)] = 255
    slide[:4] = 10
    assert check_coverage(slide, treated(slide, BOX, np.zeros_like), [row(BOX)]).status == "PASS"


def test_a_thin_diagonal_changes_too_little_of_its_box():
    page = np.full((400, 400, 3), 128, np.uint8)
    result = check_coverage(page, cv2.line(page.copy(), (10, 10), (390, 390), (255, 0, 255), 1))
    assert result.worst_frames[0].regions[0].rejected == ("min_changed_ratio",)


@pytest.mark.parametrize("flat", [False, True])
def test_coverage_follows_the_shape_of_a_region_not_its_box(flat):
    frame = np.full_like(FRAME, 120) if flat else FRAME
    candidate = treated(frame, BOX, magenta)
    candidate[place(BOX)][12:, 12:] = frame[place(BOX)][12:, 12:]  # leaves an L
    result = check_coverage(frame, candidate, [row(BOX)], OVERLAY)
    assert result.targets[0].min_covered_ratio == pytest.approx(1 - (36 / 48) ** 2, abs=0.02)
    assert codes(result) == ["UNCOVERED_TARGETS"]


def test_two_regions_cover_a_target_together():
    wide = (20, 40, 160, 88)
    candidate = treated(treated(FRAME, (20, 40, 84, 88), magenta), (96, 40, 160, 88), magenta)
    result = check_coverage(FRAME, candidate, [row(wide)], OVERLAY)
    assert len(result.tracks) == 2
    assert result.targets[0].min_covered_ratio == pytest.approx(128 / 140, abs=0.01)


def test_flat_parts_of_a_blurred_or_filled_target_count_as_covered():
    plate, box = FRAME.copy(), (30, 40, 170, 80)
    plate[place(box)] = 230
    cv2.putText(plate, "AB 12", (36, 68), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20, 20, 20), 2)
    for hide, expected in ((blur, ["TEXT_RECOVERABLE"]), (lambda patch: np.full_like(patch, 230), [])):
        assert codes(check_coverage(plate, treated(plate, box, hide), [row(box)])) == expected
    assert "UNCOVERED_TARGETS" in codes(check_coverage(plate, plate, [row(box)]))


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (7, 400), (33, 31), (129, 191)])
def test_any_size_gets_a_verdict(size):
    frame = np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)
    assert check_coverage(frame, frame, [row((0, 0, *size[::-1]))]).status == "FAIL"
    assert check_coverage(frame, frame).status == "FAIL"


@pytest.mark.parametrize("crf", [18, 28])
def test_a_blur_counts_in_a_dark_scene_and_a_skipped_frame_does_not(tmp_path, crf):
    frames = [frame // 5 for frame in scene()]
    candidate = write_video(tmp_path / "b.mp4", blurred(frames, skip=[5]), crf=crf)
    assert check_coverage(write_video(tmp_path / "a.mp4", frames, crf=14), candidate).failed_frames == (5,)


def test_texture_that_a_starved_codec_flattens_all_over_is_not_processing(data, tmp_path):
    city = np.asarray(Image.open(data / "photos/city.png").convert("RGB").resize((1400, 800)))
    frames = [city[2 * n : 2 * n + 720, 5 * n : 5 * n + 1280].copy() for n in range(4)]
    source = write_video(tmp_path / "a.mp4", frames, crf=14)
    assert check_coverage(source, write_video(tmp_path / "b.mp4", frames, crf=38)).processed_frames == 0


@pytest.mark.parametrize("text", ["23AMA", "PK5ZS", "755TE"])
def test_a_mosaic_of_single_pixels_covers_a_plate_although_its_paper_stays(text):
    plate, box = FRAME.copy(), (30, 40, 150, 88)
    plate[place(box)] = 230
    cv2.putText(plate, text, (40, 74), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2)

    def sampled(patch):
        return cv2.resize(cv2.resize(patch, (12, 4)), (120, 48), interpolation=cv2.INTER_NEAREST)

    assert codes(check_coverage(plate, treated(plate, box, sampled), [row(box)])) == ["TEXT_RECOVERABLE"]


@pytest.mark.parametrize("levels", [-2, 2])
def test_the_level_or_two_that_a_trip_through_rgb_costs_is_not_processing(tmp_path, levels):
    frames = [np.pad(frame, [(16, 16), (0, 0), (0, 0)]) for frame in scene(3)]  # black bars, which cannot get darker
    shifted = [np.clip(frame.astype(int) + levels, 0, 255).astype(np.uint8) for frame in frames]
    clips = write_video(tmp_path / "a.mp4", frames, crf=10), write_video(tmp_path / "b.mp4", shifted, crf=10)
    coverage = measure_coverage(*clips)
    assert coverage.result.processed_frames == 0
    assert [frame.brightness_change for frame in coverage.tables] == pytest.approx([levels] * 3, abs=1)


def test_color_that_bleeds_off_hard_moving_edges_breaks_no_containment(tmp_path):
    frames, box = [np.full((256, 384, 3), (20, 160, 40), np.uint8) for _ in range(20)], (70, 4, 120, 36)
    for number, frame in enumerate(frames):
        frame[:40, 60:130] = FRAME[:40, 60:130]
        for ball in range(3):
            cv2.circle(frame, (35 + 9 * number + 60 * ball, 90 + number + 50 * ball), 14 + 8 * ball, (250, 0, 250), -1)
    source = write_video(tmp_path / "a.mp4", frames, crf=10)
    candidate = write_video(tmp_path / "b.mp4", [treated(frame, box) for frame in frames], crf=28)
    targets = [row(box, number) for number in range(1, 21)]
    assert check_coverage(source, candidate, targets, CoverageContract(containment=True)).status == "PASS"


def test_a_low_limit_on_severity_still_allows_for_the_edge_beside_a_region():
    frame = np.full_like(FRAME, 40)
    frame[:, 100:] = 220
    noisy = (frame + np.random.default_rng(0).normal(0, 3, (*frame.shape[:2], 1))).round().astype(np.uint8)
    noisy[60:80, 86:96] = 45
    lenient = CoverageContract(regions={"min_severity": 2.4}, concealment=False)
    assert check_coverage(frame[:, :99], noisy[:, :99], contract=lenient).status == "PASS"
    assert check_coverage(frame, noisy, contract=lenient).status == "FAIL"
