from pixelfence.evidence.suites.permitting import permitted_boxes
from pixelfence.verifier.measured import Place

CORNER = ((0, 0, 100, 50), (0, 50, 50, 100))


def change(bbox, *boxes):
    return Place(label="", failing=True, bbox=bbox, boxes=boxes)


def test_a_change_gets_one_box_unless_that_permits_much_of_the_frame_or_a_change_that_was_not_meant():
    corner, speck = change((0, 0, 100, 100), *CORNER), change((70, 70, 80, 80))
    assert permitted_boxes([corner, speck], [], (1000, 1000)) == [corner.bbox]
    assert permitted_boxes([corner], [speck], (1000, 1000)) == list(CORNER)
    assert permitted_boxes([corner], [], (100, 100)) == list(CORNER)
