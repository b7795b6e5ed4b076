import json

import numpy as np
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
    assert targets.gaps == ()


def test_a_keyframe_that_is_not_enabled_is_the_last_until_the_next():
    keys = ({"frame": frame, "enabled": enabled} for frame, enabled in ((1, True), (3, False), (6, False)))
    assert [frame for frame, _ in boxes(load(video(*keys)))] == [1, 2, 3, 6]


def test_frames_counted_at_another_rate_are_spread_over_the_video():
    targets = load(video({"frame": 6, "enabled": False}, count=10))
    assert list(boxes(targets)) == [(11, "face-1")]
    assert "counted 10 frames" in targets.notes[0]


def test_a_keyframes_time_places_it_though_the_counts_agree_by_chance():
    keys = ({"frame": frame, "time": frame / 24, "enabled": False} for frame in (1, 9, 13))
    text = video(*keys)  # the sound outlasts the pictures
    assert [frame for frame, _ in boxes(load(text, clock=lambda: np.arange(20) / 30))] == [1, 11, 16]
    assert [frame for frame, _ in boxes(load(text, clock=lambda: np.arange(20) / 24))] == [1, 9, 13]
    uneven = [*np.arange(5) / 12, *np.arange(20, 35) / 48]
    assert [frame for frame, _ in boxes(load(text, clock=lambda: uneven))] == [1, 5, 10]


def test_a_brush_mask_keeps_its_shape():
    def repeated(pixels, value):
        return f"111{4 * pixels - 1:016b}{value:08b}"

    listed = f"000{3:03b}" + f"{9:08b}" * 3 + f"{255:08b}"  # one pixel, whose alpha counts
    runs = repeated(45, 0) + repeated(10, 255) + repeated(30, 0) + listed + repeated(1114, 0)
    bits = f"{4800:032b}{7:05b}" + "".join(f"{size - 1:04b}" for size in (3, 4, 8, 16)) + runs
    packed = np.packbits([int(bit) for bit in bits]).tolist()
    (target,) = load(json.dumps([task({"rle": packed, "brushlabels": ["face"]})]), frame_count=1).on_frame(1)
    assert (target.type, np.flatnonzero(painted(target)).tolist()) == ("face", [*range(45, 55), 85])


def test_a_rectangle_turns_about_its_top_left_corner():
    turned = json.dumps([task(PLACE | {"x": 50, "rotation": 90, "rectanglelabels": ["plate"]})])
    assert boxes(load(turned, frame_count=1)) == {(1, "plate-1"): (17, 6, 20, 16)}


def test_polygons_and_ellipses_keep_their_shape():
    shapes = {"points": [[0, 0], [50, 0], [0, 80]]}, {"x": 70, "y": 50, "radiusX": 20, "radiusY": 20}
    areas = [painted(target).sum() for target in load(json.dumps([task(*shapes)]), frame_count=1).on_frame(1)]
    assert areas == pytest.approx([240, 151], abs=6)


def test_a_project_gives_the_task_with_the_sources_name_in_either_export():
    tasks = [task(PLACE, name="/data/upload/1/0a1b2c3d-mine.png"), task(PLACE | {"x": 50}, name="other.png")]
    short = [
        {"image": one["data"]["file"], "label": [one["annotations"][0]["result"][0]["value"] | {"rectanglelabels": []}]}
        for one in tasks
    ]
    for export in (tasks, short):
        assert list(boxes(load(json.dumps(export), frame_count=1, source_name="mine.png")).values()) == [(4, 6, 14, 9)]
    assert "none has the source's file name" in refusal(json.dumps(tasks), source_name="third.png")


def test_what_cannot_be_checked_is_refused():
    assert "brush mask is damaged" in refusal(json.dumps([task({"rle": [0]})]))
    assert "bitmasks are not read" in refusal(json.dumps([task({"imageDataURL": "data:"})]))
    assert "keyframe '999000' comes after" in refusal(video({"frame": 1}, {"frame": 999_000}))
    assert "drawn on 30x40" in refusal(json.dumps([task(PLACE, original_width=30, original_height=40)]))


@pytest.mark.parametrize(
    "text", [video({"frame": 1})[:-9], "{'images': []}", "{images: 1}", "[1,", "[", "{", "// mine\n{}"]
)
def test_broken_json_is_reported_as_json(text):
    assert "not valid JSON" in refusal(text)
