import pytest

from benchmarks.video_edits.edits import real_edits


@pytest.mark.parametrize("name", ["sttn_drift", "svor_bmx"])
def test_a_real_removal_gets_its_right_verdict(data, name):
    [edit] = [edit for edit in real_edits() if edit.name == name]
    assert edit.check().status in edit.right
