import pytest

from tests.reported import assert_right_answer, rows


@pytest.mark.parametrize("row", rows("fill"))
def test_a_fill_that_was_misjudged_gets_its_right_answer(row, cli, data, monkeypatch):
    assert_right_answer(row, cli, data, monkeypatch)
