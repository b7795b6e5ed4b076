import pytest

from tests.reported import assert_right_answer, rows


@pytest.mark.parametrize("row", [*rows("cover"), *rows("redaction"), *rows("labels")])
def test_a_reported_case_gets_its_right_answer(row, cli, data, monkeypatch):
    assert_right_answer(row, cli, data, monkeypatch)
