import numpy as np
import pytest

from pixelfence.verifier.outcomes import VerificationError
from tests.verifier.coverage.targets.samples import HEADER, boxes, load, refusal


def test_every_column_is_read():
    targets = load(f"{HEADER},target_type,required,source\n2,b,0,0,40,30,,no,interpolated\n2,a,1,2,3,4,face,,\n")
    first, second = targets.on_frame(2)
    assert (first.id, first.type, first.box) == ("a", "face", (1, 2, 3, 4))
    assert (first.required, first.interpolated) == (True, False)
    assert (second.type, second.required, second.interpolated, second.shape()) == ("unknown", False, True, None)
    assert (targets.ids, targets.notes, targets.on_frame(1)) == (("a", "b"), (), ())


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{HEADER}\r\n3,café,1,2,12,14\r\n".encode(),
        f"{HEADER}\r3,café,1,2,12,14".encode("utf-16"),
        "Plates, 2026\n\nFrame Number;TARGET_ID;X1;Y1;X2;Y2;\n;;;;;\n3.0;café;1;2;12,0;14;\n".encode("cp1252"),
        'x2;y2;x1;y1;target_id;frame_number;note\n12;14;1;2;"café";3;"so,"\n',
        [
            {
                "frame_number": np.int64(3),
                "target_id": "café",
                "x1": 1.0,
                "y1": 2,
                "x2": 12,
                "y2": 14,
                "required": np.nan,
            }
        ],
    ],
)
def test_it_is_read_as_people_save_it(content):
    assert boxes(load(content)) == {(3, "café"): (1, 2, 12, 14)}


def test_a_file_is_told_by_its_content_and_named_in_errors(tmp_path):
    (path := tmp_path / "targets.json").write_text(f"{HEADER}\n21,a,1,1,2,2\n")
    assert refusal(path, name=None).startswith(f"{path}, line 2: target 'a' is on frame 21")
    assert load(path, frame_count=21).ids == ("a",)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0,b,1,1,5,5", "counted from 1"),
        ("1.5,b,1,1,5,5", "whole number"),
        ("21,b,1,1,5,5", "ends at frame 20"),
        ("99999999999999,b,1,1,5,5", "outside any real video"),
        ("1,a,1,1,5,5", "twice, first at line 2"),
        ("1,,1,1,5,5", "`target_id` has no value"),
        ("1,b,1,1,41,5", "outside the 40x30"),
        ("1,b,-1,1,5,5", "outside the 40x30"),
        ("1,b,5,1,5,5", "is no box"),
        ("1,b,0.1,0.1,0.5,0.5", "fractions"),
        ("1,b,1,1,nan,5", "not a plain number"),
        ("1,b,1,1,5,5,maybe", "true or false"),
        ("1,b,1,1,5,5,1,guess", "manual, interpolated, detector"),
        ('1,b,1,1,5,5,1,,"open\n2,b,1,1,5,5', "ends inside quotes"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(row, cause):
    message = refusal(f"{HEADER},required,source,note\n1,a,1,1,5,5\n{row}\n")
    assert message.startswith("t, line 3: ")
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "holds no target"),
        ([], "holds no target"),
        (f"{HEADER},required\n1,a,1,1,5,5,false", "requires none"),
        (b"PK\x03\x04", "ZIP"),
        ("frame,id,x1,y1,x2,y2\n1,1,2,2,9,9", "lacks frame_number, target_id"),
        ("frame,id,a,b,c,d\n1,1,2,2,9,9", "the header lacks"),
    ],
)
def test_a_file_that_could_prove_nothing_is_refused(content, cause):
    assert cause in refusal(content)


def test_rounding_and_a_misspelt_column_are_noted():
    targets = load(f"{HEADER},requierd\n1,a,1.4,1.6,5.4,5.6,no")
    assert boxes(targets) == {(1, "a"): (1, 2, 5, 6)}
    assert "rounded" in targets.notes[0]
    assert "`required`" in targets.notes[1]


def test_frames_are_checked_later_when_their_count_is_not_known():
    targets = load(f"{HEADER}\n9,a,1,1,5,5", frame_count=None)
    targets.require_frames(9)
    with pytest.raises(VerificationError, match="line 2"):
        targets.require_frames(8)
