import numpy as np
import pytest
from PIL import Image

from tests.verifier.coverage.targets.samples import boxes, coco, load, painted, refusal


@pytest.mark.parametrize("stem", ["000000142238", "000000439180"])
def test_real_compressed_masks_equal_their_id_maps(data, stem):
    rgb = np.asarray(Image.open(data / "annotations" / "coco_rle_expected" / f"{stem}.png").convert("RGB"), int)
    ids = rgb @ [1, 256, 256**2]
    size = ids.shape[::-1]
    targets = load(data / "annotations" / "coco_rle.json", width=size[0], height=size[1], frame_count=1)
    found = {painted(target, size).tobytes() for target in targets.on_frame(1)}
    assert found == {(ids == value).tobytes() for value in np.unique(ids) if value}
    assert stem in targets.notes[0]


def test_plain_runs_go_down_the_columns():
    wanted = np.random.default_rng(1).random((30, 40)) < 0.3
    wanted[:3], wanted[:, -5:] = False, False
    changes = np.flatnonzero(np.diff(wanted.T.ravel())) + 1
    counts = np.diff([0, *changes, wanted.size]).tolist()
    (target,) = load(coco({"segmentation": {"size": [30, 40], "counts": counts}}), frame_count=1).on_frame(1)
    assert target.box == (0, 3, 35, 30)
    assert np.array_equal(painted(target), wanted)


def test_a_polygon_past_the_edge_is_cut_without_bending_its_sides():
    targets = load(coco({"segmentation": [[-20, -0.25, 50.5, -0.25, -20, 70.25]]}), frame_count=1)
    rows, columns = np.indices((30, 40)) + 0.5
    assert np.array_equal(painted(targets.on_frame(1)[0]), rows + columns < 50.25)
    assert "clipped" in targets.notes[0]


def test_a_sliver_is_never_an_empty_target():
    (target,) = load(coco({"segmentation": [[2, 2.1, 20, 2.1, 20, 2.2]]}), frame_count=1).on_frame(1)
    assert (target.box, target.shape()) == ((2, 2, 20, 3), None)


def test_images_are_frames_in_the_order_of_their_names_when_all_are_listed():
    images = [{"id": 1, "file_name": "f10.png"}, {"id": 2, "file_name": "f9.png"}, {"id": 3, "file_name": "f8.png"}]
    first, last = ({"image_id": key, "bbox": [key, 1, 4, 4], "attributes": {"track_id": 0}} for key in (3.0, 1))
    document = coco(first, last, images=images)
    assert list(boxes(load(document, frame_count=3)).values()) == [(3, 1, 7, 5), (2, 1, 6, 5), (1, 1, 5, 5)]
    assert "lists 3 images but the source has 4" in refusal(document, frame_count=4)
    assert "no single one" in refusal(document, frame_count=1)
    assert boxes(load(document, frame_count=1, source_name="in/f8.jpg")) == {(1, "track-0"): (3, 1, 7, 5)}


def test_a_folders_frames_are_matched_by_file_name():
    names = ["0a1b2c3d-c.png", "in/a.jpg", "b_jpg.rf.12ab.jpg", "other.png"]
    images = [{"id": key, "file_name": name} for key, name in enumerate(names)]
    document = coco(*({"id": key, "image_id": key, "bbox": [1, 1, 4, 4]} for key in range(4)), images=images)
    folder = ["0.png", "a.png", "b.png", "bb.png", "c.png"]
    assert list(boxes(load(document, frame_names=folder, frame_count=5))) == [(2, "1"), (3, "2"), (5, "0")]
    assert "out of step" in refusal(document, frame_names=folder[1:], frame_count=4)


def test_an_image_may_state_its_frame():
    document = coco({"id": 9, "bbox": [1, 2, 3, 4]}, images=[{"id": 1, "frame_number": 12}])
    assert boxes(load(document)) == {(12, "9"): (1, 2, 4, 6)}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({}, "needs a `bbox`"),
        ({"image_id": 2}, "not among `images`"),
        ({"segmentation": [[1, 1, 5, 5]]}, "three points"),
        ({"segmentation": {"size": [30, 40], "counts": [1200]}}, "holds no pixel"),
        ({"segmentation": {"size": [30, 40], "counts": [0, 10**30]}}, "do not add up"),
        ({"segmentation": {"size": [10**5, 10**5], "counts": [0, 10**10]}}, "drawn on 100000x100000"),
        ({"segmentation": {"size": [30, 40], "counts": "o" * 10**6}}, "not COCO's compressed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_annotation_is_refused_by_its_place(entry, cause):
    message = refusal(coco({"bbox": [1, 1, 4, 4]}, entry), frame_count=1)
    assert message.startswith("t, annotation 2: ")
    assert cause in message
