import json

import pytest

from tests.verifier.coverage.targets.samples import boxes, load, painted, refusal

PLACE = {"x": 10, "y": 20, "width": 25, "height": 10}


def task(*values, name="clip.mp4", **more):
    results = [{"id": index, "from_name": "box", "value": value} | more for index, value in enumerate(values)]
    return {"id": 1, "data": {"file": name}, "annotations": [{"result": results}]}


def video(*keys, count=20):
    return json.dumps([task({"framesCount": count, "labels": ["face"], "sequence": [PLACE | key for key in keys]})])


def test_a_box_glides_between_keyframes_however_far_apart_and_stays_after_the_last():
    targets = load(video({"frame": 1, "enabled": True}, {"frame": 11, "x": 60, "enabled": True}))
    assert [boxes(targets)[frame, "face-1"][0] for frame in (1, 6, 11, 20)] == [4, 14, 24, 24]
    assert (targets.format, targets.gaps) == ("label-studio", ())


def test_a_keyframe_that_is_not_enabled_is_the_last_until_the_next():
    keys = ({"frame": frame, "enabled": enabled} for frame, enabled in ((1, True), (3, False), (6, False)))
    assert [frame for frame, _ in boxes(load(video(*keys)))] == [1, 2, 3, 6]


def test_frames_counted_at_another_rate_are_spread_over_the_video():
    targets = load(video({"frame": 6, "enabled": False}, count=10))
    assert list(boxes(targets)) == [(11, "face-1")]
    assert "counted 10 frames" in targets.notes[0]


def test_a_rectangle_turns_about_its_top_left_corner():
    turned = json.dumps([task(PLACE | {"x": 50, "rotation": 90, "rectanglelabels": ["plate"]})])
    assert boxes(load(turned, frame_count=1)) == {(1, "plate-1"): (17, 6, 20, 16)}


def test_polygons_and_ellipses_keep_their_shape():
    shapes = {"points": [[0, 0], [50, 0], [0, 80]]}, {"x": 70, "y": 50, "radiusX": 20, "radiusY": 20}
    areas = [painted(target).sum() for target in load(json.dumps([task(*shapes)]), frame_count=1).on_frame(1)]
    assert areas == pytest.approx([240, 151], abs=6)


def test_a_project_gives_the_task_with_the_references_name_in_either_export():
    tasks = [task(PLACE, name="/data/upload/1/0a1b2c3d-mine.png"), task(PLACE | {"x": 50}, name="other.png")]
    short = [
        {"image": one["data"]["file"], "label": [one["annotations"][0]["result"][0]["value"] | {"rectanglelabels": []}]}
        for one in tasks
    ]
    for export in (tasks, short):
        assert list(boxes(load(json.dumps(export), frame_count=1, reference_name="mine.png")).values()) == [
            (4, 6, 14, 9)
        ]
    assert "none has the reference's file name" in refusal(json.dumps(tasks), reference_name="third.png")


def test_what_cannot_be_checked_is_refused():
    assert "brush masks" in refusal(json.dumps([task({"rle": [0]})]))
    assert "drawn on 30x40" in refusal(json.dumps([task(PLACE, original_width=30, original_height=40)]))


@pytest.mark.parametrize(
    "text", [video({"frame": 1})[:-9], "{'images': []}", "{images: 1}", "[1,", "[", "{", "// mine\n{}"]
)
def test_broken_json_is_reported_as_json(text):
    assert "not valid JSON" in refusal(text)
