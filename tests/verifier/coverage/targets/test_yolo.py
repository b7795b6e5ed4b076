import time

import numpy as np
import pytest

from pixelfence.verifier.outcomes import Code
from tests.verifier.coverage.targets.samples import boxes, load, painted, refusal

ROW, BOX = "0 0.25 0.5 0.1 0.2", (8, 12, 12, 18)


def folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    return path


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        pytest.param(["clip_11", "clip_12"], [11, 12], id="Ultralytics"),
        pytest.param(["frame_000000", "frame_000001"], [1, 2], id="CVAT"),
        pytest.param(["0019", "0020"], [19, 20], id="FFmpeg"),
    ],
)
def test_a_files_name_gives_its_frame(tmp_path, names, frames):
    targets = load(folder(tmp_path, {f"labels/{name}.txt": ROW for name in names} | {"classes.txt": "face\n"}))
    assert boxes(targets) == {(frame, "face-1"): BOX for frame in frames}


def test_names_that_may_count_from_either_number_are_refused(tmp_path):
    assert "from 0 or from 1" in refusal(folder(tmp_path, {"frame_000004.txt": ROW}))


def test_a_still_or_a_folder_takes_the_files_of_its_own_names(tmp_path):
    folder(tmp_path, {"a.txt": ROW, "b.txt": "0 0.5 0.5 0.1 0.2"})
    assert list(boxes(load(tmp_path, frame_count=1, source_name="in/a.jpg")).values()) == [BOX]
    assert [frame for frame, _ in boxes(load(tmp_path, frame_names=["0.png", "1.png", "a.png"]))] == [3]
    assert list(boxes(load(tmp_path / "a.txt", frame_count=1)).values()) == [BOX]
    assert "Name the folder" in refusal(tmp_path / "a.txt")


def test_a_still_may_have_the_name_of_a_splits_list(tmp_path):
    folder(tmp_path, {"test.txt": ROW, "other.txt": "0 0.5 0.5 0.1 0.2"})
    assert list(boxes(load(tmp_path, frame_count=1, source_name="test.jpg")).values()) == [BOX]


def test_names_that_are_out_of_step_with_a_folders_are_refused(tmp_path):
    folder(tmp_path, {f"f_{number}.txt": ROW for number in (0, 1, 2)})
    assert "out of step" in refusal(tmp_path, frame_names=["f_1.png", "f_2.png", "f_3.png"], frame_count=3)


def test_a_split_that_is_a_link_is_read_once(tmp_path):
    folder(tmp_path, {"elsewhere/v_19.txt": ROW, "labels/val/v_20.txt": ROW})
    for link, to in (("train", "elsewhere"), ("valid", "labels/val"), ("val/test", ".")):
        (tmp_path / "labels" / link).symlink_to(tmp_path / to)
    assert list(boxes(load(tmp_path))) == [(19, "class 0-1"), (20, "class 0-1")]


def test_boxes_are_linked_so_that_a_frame_without_a_file_is_checked(tmp_path):
    targets = load(folder(tmp_path, {"v_1.txt": f"{ROW} 0.91", "v_3.txt": f"{ROW} 0.8"}))
    assert [(target.box, target.interpolated) for target in targets.on_frame(2)] == [(BOX, True)]


@pytest.mark.parametrize("ending", [" 7", " 0.91 7"])
def test_a_trackers_id_is_kept(tmp_path, ending):
    assert boxes(load(folder(tmp_path, {"v_1.txt": ROW + ending}))) == {(1, "track-7"): BOX}


def test_a_segment_keeps_its_shape(tmp_path):
    (target,) = load(folder(tmp_path, {"v_1.txt": "0 0 0 0.5 0 0 0.8"})).on_frame(1)
    assert painted(target).sum() == pytest.approx(20 * 24 / 2, abs=6)


def written(*numbers):
    return " ".join(f"{number:g}" for number in numbers)


@pytest.mark.parametrize("third", [None, 2, 0.87], ids=["x and y", "visibility", "confidence"])
@pytest.mark.parametrize("tail", [[], [0.9], [7], [0.9, 1]])
@pytest.mark.parametrize("count", [5, 17])
def test_a_pose_row_gives_its_box(third, tail, count):
    rng = np.random.default_rng(count)
    for _ in range(10):
        size = rng.integers(2, 6, 2) * 2
        centre = rng.integers(6, 24, 2)
        points = (centre + rng.uniform(-0.45, 0.45, (count, 2)) * size) / (40, 30)
        cells = [cell for point in points for cell in (*point, *([third] if third else []))]
        row = written(0, *centre / (40, 30), *size / (40, 30), *cells, *tail)
        (target,) = load(row, frame_count=1).on_frame(1)
        assert (target.box, target.outline) == ((*centre - size // 2, *centre + size // 2), None)


@pytest.mark.parametrize("tail", [[], [0.9], [7], [0.9, 1], [0.9, 7]])
@pytest.mark.parametrize("count", [4, 5, 11, 40])
def test_a_polygon_is_never_taken_for_a_pose(tail, count):
    rng = np.random.default_rng(count)
    for _ in range(10):
        angles = rng.uniform(0, 7) + np.arange(count) * 2 * np.pi / count
        ring = rng.uniform(0.25, 0.7, 2) + rng.uniform(0.05, 0.18) * np.c_[np.cos(angles), np.sin(angles)]
        (target,) = load(written(0, *ring.ravel(), *tail), frame_count=1).on_frame(1)
        assert target.outline.rings[0] == pytest.approx(ring * (40, 30), abs=1e-3)


def test_polygons_may_begin_at_0_and_end_at_1():
    (target,) = load("0 0 0 0.5 0 0.5 1 0 1", frame_count=1).on_frame(1)
    assert (target.box, painted(target).sum()) == ((0, 0, 20, 30), 600)


def test_the_data_file_says_whether_rows_have_keypoints_and_names_the_classes(tmp_path):
    files = {"labels/v_20.txt": "0 0.5 0.5 0.4 0.4 0.6 0.4 0.6 0.6", "data.yaml": "names: {0: face}\nkpt_shape: [2, 2]"}
    assert boxes(load(folder(tmp_path, files))) == {(20, "face-1"): (12, 9, 28, 21)}
    assert boxes(load(folder(tmp_path, {"data.yaml": "names: [face]\nnc: 1"}))) == {(20, "face-1"): (16, 12, 24, 18)}


@pytest.mark.parametrize("confidence", ["", " 0.9"])
@pytest.mark.parametrize("row", [ROW, "0 0.2 0.4 0.3 0.4 0.3 0.6 0.2 0.6"])
def test_a_row_without_an_id_joins_its_track(tmp_path, row, confidence):
    files = {f"v_{frame}.txt": row + confidence + id for frame, id in ((18, ""), (19, " 1"), (20, " 1"))}
    assert boxes(load(folder(tmp_path, files))) == {(frame, "track-1"): BOX for frame in (18, 19, 20)}


@pytest.mark.parametrize("layout", ["labels/{}", "{}/labels", "obj_{}_data"])
def test_every_split_is_read(tmp_path, layout):
    files = {f"{layout.format(split)}/v_{frame}.txt": ROW for frame, split in enumerate(("train", "val", "test"), 18)}
    assert [frame for frame, _ in boxes(load(folder(tmp_path, files)))] == [18, 19, 20]


def test_a_stride_is_stated_and_never_overlooked(tmp_path):
    folder(tmp_path, {f"v_{number}.txt": ROW for number in range(1, 7)})
    assert "`vid_stride` of 3" in refusal(tmp_path)
    strided = load(tmp_path, stride=3)
    declared = [frame for frame in range(1, 21) for one in strided.on_frame(frame) if not one.interpolated]
    assert declared == [3, 6, 9, 12, 15, 18]
    assert (len(boxes(strided)), strided.doubts, load(tmp_path, stride=1).last_frame) == (16, (), 6)
    assert "--label-stride" in load(tmp_path, frame_count=15).doubts[0]


@pytest.mark.parametrize("piece", ["0 .5 .5 .1 .1\n", "0 "])
def test_a_huge_file_is_refused_before_it_is_read(tmp_path, piece):
    folder(tmp_path, {"v_20.txt": piece * (2**24 // len(piece))})
    started = time.process_time()
    assert "over 10,000" in refusal(tmp_path, Code.LIMIT_EXCEEDED)
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no YOLO label files"),
        ({"v_1.txt": "0 10 15 4 6"}, "v_1.txt, line 1: '15' is no fraction"),
        ({"v_1.txt": "0 0.5 0.5"}, "Complete it"),
        ({"v_1.txt": ROW, "w_1.txt": ROW}, "2 videos"),
        ({"v_21.txt": ROW}, "ends at frame 20"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, files, cause):
    assert cause in refusal(folder(tmp_path, files)).replace("15.0", "15")
