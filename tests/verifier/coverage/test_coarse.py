import cv2
import numpy as np
import pytest

from pixelfence.verifier import CoverageContract
from pixelfence.verifier.coverage import coarse
from pixelfence.verifier.coverage.check import measure_coverage
from tests.footage import blur, place, row, texture, treated, write_video

FRAME, BOX = texture(1, 1602, 1002), (702, 402, 822, 542)
ROWS = [row(BOX, number) for number in range(1, 7)]


def magenta(patch):
    return np.full_like(patch, (255, 0, 255))


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Frame 1 is hidden and 2 is painted; 3 is skipped, 4 has a hole, 5 a bare rim and 6 a speck elsewhere."""
    hidden, holed = treated(FRAME, BOX), treated(FRAME, BOX)
    holed[450:490, 740:780] = FRAME[450:490, 740:780]
    frames = [hidden, treated(FRAME, BOX, magenta), FRAME, holed, treated(FRAME, (708, 408, 816, 536), np.zeros_like)]
    frames.append(treated(hidden, (100, 100, 108, 108), magenta))
    folder = tmp_path_factory.mktemp("large")
    return write_video(folder / "a.mp4", [FRAME] * 6, crf=14), write_video(folder / "b.mp4", frames, crf=18)


@pytest.mark.parametrize(("targets", "failing"), [(ROWS, (3, 4, 5)), (None, (3,))])
def test_whatever_fails_is_measured_on_the_fine_grid(clips, targets, failing, monkeypatch):
    quick = measure_coverage(*clips, targets)
    monkeypatch.setattr(coarse, "_LARGE_FRAME", FRAME.size)
    slow = measure_coverage(*clips, targets)
    assert quick.result.failed_frames == slow.result.failed_frames == failing
    quick, slow = list(quick.tables), list(slow.tables)
    assert [quick[n - 1].targets for n in failing] == [slow[n - 1].targets for n in failing]
    assert (quick[1].regions[0].bbox[0], slow[1].regions[0].bbox[0]) == (700, 702)


def test_containment_and_a_strict_ratio_always_use_the_fine_grid(clips):
    for settings, failing in [({"containment": True}, (3, 4, 5, 6)), ({"min_covered_ratio": 0.99}, (3, 4, 5))]:
        coverage = measure_coverage(*clips, ROWS, CoverageContract(**settings))
        assert (coverage.result.failed_frames, list(coverage.tables)[1].regions[0].bbox[0]) == (failing, 702)


def test_a_large_frame_that_was_graded_or_shifted_is_not_taken_for_a_processed_one(tmp_path):
    graded = cv2.convertScaleAbs(FRAME, alpha=0.8, beta=40)
    frames = [graded, treated(graded, BOX, blur), np.roll(FRAME, 2, axis=1), cv2.subtract(FRAME, (2, 2, 2))]
    frames[2][place(BOX)] = 0
    clips = write_video(tmp_path / "a.mp4", [FRAME] * 4, crf=14), write_video(tmp_path / "b.mp4", frames)
    assert measure_coverage(*clips).result.failed_frames == (1, 3, 4)


@pytest.mark.parametrize(
    ("box", "limits"),
    [((102, 100, 106, 300), {}), ((102, 102, 142, 142), {"min_width": 44}), ((102, 102, 142, 142), {"min_area": 1900})],
)
def test_a_region_that_only_coarse_cells_make_large_enough_does_not_count(tmp_path, box, limits):
    for name, frame in (("a", FRAME), ("b", treated(FRAME, box, magenta))):
        (tmp_path / name).mkdir()
        cv2.imwrite(str(tmp_path / name / "1.png"), frame)
    result = measure_coverage(tmp_path / "a", tmp_path / "b", contract=CoverageContract(regions=limits)).result
    assert result.failed_frames == (1,)
