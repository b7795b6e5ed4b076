import pytest

from pixelfence.evidence.analysis.reviews.decided import cases_named
from pixelfence.evidence.store.runs import stage_key
from pixelfence.verifier import VerificationError
from tests.pipelines import LOGO, edited
from tests.stored_runs import run_release


def test_named_cases_are_those_of_a_full_read_and_a_damaged_one_is_an_error(tmp_path):
    run = run_release(tmp_path, "v1", {"a": edited(), "b": edited(LOGO), "c": edited()})
    assert list(cases_named(run, ["c", "b"])) == list(run.cases())[1:]
    run.store.folder.write(stage_key(run.summary.run_id, 0, "oracle"), b'{"cases": [{"id": "a"}]}')
    with pytest.raises(VerificationError, match="damaged"):
        list(cases_named(run, ["a"]))
