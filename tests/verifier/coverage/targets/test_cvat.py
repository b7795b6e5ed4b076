import pytest

from pixelfence.verifier.coverage.targets import TargetGap
from tests.verifier.coverage.targets.samples import boxes, cvat, cvat_box, load, painted, refusal


def test_a_real_export_keeps_the_frame_numbers_of_its_video(data):
    targets = load(data / "annotations" / "cvat_video.xml", width=25, height=20)
    # Frame 10, from 0, and then towards the box that marks it as outside at 13.
    assert boxes(targets) == {(11, "0"): (3, 4, 10, 5), (12, "0"): (4, 5, 11, 6), (13, "0"): (6, 5, 13, 7)}
    assert targets.gaps == ()
    assert "1 points, 1 polyline" in targets.notes[0]
    assert "drawn on 25x20" in refusal(data / "annotations" / "cvat_video.xml")


def test_outside_is_an_absence_and_no_gap():
    targets = load(cvat(cvat_box(0) + cvat_box(1, outside=1) + cvat_box(3) + cvat_box(4, outside=1) + cvat_box(19)))
    assert (list(boxes(targets)), targets.gaps) == ([(1, "7"), (4, "7"), (20, "7")], ())


def test_a_track_that_never_ends_lasts_to_the_last_annotated_frame():
    assert list(boxes(load(cvat(cvat_box(0), "<stop_frame>2</stop_frame>")))) == [(1, "7"), (2, "7"), (3, "7")]
    gaps = load(cvat(cvat_box(0), "<stop_frame>19</stop_frame>")).gaps
    assert gaps == (TargetGap(target_id="7", first_frame=2, last_frame=20),)


def test_rotated_boxes_ellipses_and_masks_keep_their_shape():
    def only(shape):
        return load(cvat(shape)).on_frame(1)[0]

    assert only(cvat_box(0, extra='rotation="90"')).box == (5, 1, 9, 11)
    clockwise = painted(only(cvat_box(0, extra='rotation="45"')))
    assert (clockwise[8, 9], clockwise[3, 9]) == (True, False)
    assert only('<ellipse frame="0" cx="20" cy="15" rx="16" ry="10"/>').shape().sum() == pytest.approx(503, abs=8)
    mask = only('<mask frame="0" rle="1, 3, 2" left="5" top="6" width="3" height="2"/>')
    assert (mask.box, mask.shape().tolist()) == ((5, 6, 8, 8), [[False, True, True], [True, False, False]])


def test_the_format_for_images_is_read_too():
    box = '<box label="plate" xtl="1" ytl="2" xbr="3" ybr="4"/>'
    targets = load(f'<annotations><image id="2" width="40" height="30">{box}{box}</image></annotations>')
    assert [(target.type, target.box) for target in targets.on_frame(3)] == [("plate", (1, 2, 3, 4))] * 2


def test_a_folders_frames_are_matched_by_file_name():
    box = '<box label="plate" xtl="1" ytl="2" xbr="3" ybr="4"/>'
    images = f'<image id="0" name="f10.png" width="40" height="30">{box}</image>'
    images += '<image id="1" name="f9.png" width="40" height="30"/>'
    folder = {"frame_names": ["f9.png", "f10.png"], "frame_count": 2}
    assert list(boxes(load(f"<annotations>{images}</annotations>", **folder))) == [(2, "plate-1")]
    assert "CVAT for images" in refusal(cvat(cvat_box(0), "<mode>annotation</mode>"), **folder)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (cvat(cvat_box(0) + cvat_box(20)), "line 5: target '7' is on frame 21"),
        (cvat(cvat_box(0))[:-5], "line 5: not valid XML"),
        (cvat('<points frame="0" points="1,1"/>'), "holds no target"),
        ("<annotation><object/></annotation>", "not CVAT's"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "DOCTYPE"),
        (
            "<annotations><meta><project><tasks><task><start_frame>0</start_frame></task><task/></tasks></project>"
            "</meta></annotations>",
            "several tasks",
        ),
    ],
)
def test_a_bad_file_is_refused(content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize(("step", "gaps"), [(3, 0), (9, 1)])
def test_the_frames_that_a_step_skips_in_the_format_for_images_are_checked_or_reported(step, gaps):
    images = (
        f'<image id="{frame}" width="40" height="30"><box label="face" xtl="{x}" ytl="2" xbr="{x + 4}" ybr="6"/>'
        for frame, x in ((0, 0), (step, 30))
    )
    targets = load(f"<annotations>{'</image>'.join(images)}</image></annotations>")
    assert (targets.ids, len(targets.gaps)) == (("face-1",), gaps)
    assert [target.box for target in targets.on_frame(2)] == [(10, 2, 14, 6)] * (not gaps)
