import pytest

from tests.verifier.coverage.targets.samples import boxes, load, refusal


@pytest.mark.parametrize(
    "content",
    [
        "2,5,1,3,10,4,1,-1,-1,-1\n",
        "2 5 1 3 10 4\r\n",
        "2.0e+00,5.0e+00,1,3,10,4,0.3",
        "# a comment\nframe,id,bb_left,bb_top,bb_width,bb_height\n2,5,1,3,10,4",
        "Run 7\n2;5;1,0;3;10;4;1;;\n",
    ],
)
def test_pixels_count_from_one(content):
    assert boxes(load(content)) == {(2, "5"): (0, 2, 10, 6)}


def test_ignored_rows_are_not_required_and_boxes_are_clipped():
    targets = load("1,1,-4,1,10,50,1,1,0.5\n1,2,1,1,5,5,0,7,1\n2,1,-40,1,10,5,1,1,0\n19,1,1,1,5,5,1,1,1")
    first, second = targets.on_frame(1)
    assert (first.box, first.required, second.required, second.type) == ((0, 0, 5, 30), True, False, "class 7")
    assert (targets.on_frame(2), targets.gaps) == ((), ())
    assert "clipped to it: 1, first at line 1" in targets.notes[-1]


def test_detections_are_not_linked():
    assert len(boxes(load("1,-1,1,1,5,5\n1,-1,9,9,5,5\n3,-1,1,1,5,5"))) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("n/a,1,1,1,5,5\n2,1,1,1,5,5", "line 1: `frame`"),
        ("1,1,1\n2,1,1,1,5,5", "line 1: a MOT row starts"),
        ("1,1,1,1,5,5\n2,1,1,1,1,005,5", "line 2: 7 values"),
        ("0,1,1,1,5,5", "counted from 1"),
        ("1,1,90,1,5,5", "outside the 40x30"),
        ("1,1,5,5,-2,5", "has no area"),
        ("1,1,1.2,1.2,0.3,0.3", "fractions"),
        ("1,1,1,1,5,5,0", "requires none"),
    ],
)
def test_a_bad_row_is_refused(content, cause):
    assert cause in refusal(content)
