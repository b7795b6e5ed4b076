import pytest

from tests.verifier.coverage.targets.samples import boxes, load, painted, refusal

ROW, BOX = "0 0.25 0.5 0.1 0.2", (8, 12, 12, 18)


def folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_text(text)
    return path


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        pytest.param(["clip_9", "clip_10"], [9, 10], id="Ultralytics"),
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
    assert list(boxes(load(tmp_path, frame_count=1, reference_name="in/a.jpg")).values()) == [BOX]
    assert [frame for frame, _ in boxes(load(tmp_path, frame_names=["0.png", "1.png", "a.png"]))] == [3]
    assert list(boxes(load(tmp_path / "a.txt", frame_count=1)).values()) == [BOX]
    assert "Name the folder" in refusal(tmp_path / "a.txt")


def test_boxes_are_linked_so_that_a_frame_without_a_file_is_checked(tmp_path):
    targets = load(folder(tmp_path, {"v_1.txt": f"{ROW} 0.91", "v_3.txt": f"{ROW} 0.8"}))
    assert [(target.box, target.interpolated) for target in targets.on_frame(2)] == [(BOX, True)]


@pytest.mark.parametrize("ending", [" 7", " 0.91 7"])
def test_a_trackers_id_is_kept(tmp_path, ending):
    assert boxes(load(folder(tmp_path, {"v_1.txt": ROW + ending}))) == {(1, "track-7"): BOX}


def test_a_segment_keeps_its_shape(tmp_path):
    (target,) = load(folder(tmp_path, {"v_1.txt": "0 0 0 0.5 0 0 0.8"})).on_frame(1)
    assert painted(target).sum() == pytest.approx(20 * 24 / 2, abs=6)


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
