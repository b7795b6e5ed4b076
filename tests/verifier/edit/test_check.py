import gc
import pickle
import weakref

import pytest

from pixelfence.verifier import Code, EditResult, Status, check_edit
from pixelfence.verifier.edit import check
from pixelfence.verifier.edit.check import check_edits
from pixelfence.verifier.media import loading
from tests.pictures import STRICT, codes, edit, png, refusal, strict, write_example


@pytest.mark.parametrize("workers", [1, 3])
def test_several_candidates_get_the_results_they_would_get_alone(workers, tmp_path):
    source, candidate, mask = edit()
    sound = [candidate, png(source), png(255 - source), source, png(candidate)]
    candidates = iter([*sound, candidate[1:], tmp_path / "missing.png", b"junk"])
    results = check_edits(source, candidates, mask, STRICT, workers=workers)
    assert results[:5] == [check_edit(source, image, mask, STRICT) for image in sound]
    assert [codes(r) for r in results[5:]] == [[Code.SIZE_MISMATCH], [Code.MISSING_ARTIFACT], [Code.UNREADABLE_MEDIA]]
    assert {result.status for result in results[5:]} == {Status.ERROR}


def test_the_source_and_equal_candidates_are_decoded_and_compared_once(monkeypatch):
    source, candidate, mask = map(png, edit())
    decoded, compared = [], []
    decode, compare = loading.decode, check.compare_pictures
    monkeypatch.setattr(loading, "decode", lambda data, name: decoded.append(data) or decode(data, name))
    monkeypatch.setattr(check, "compare_pictures", lambda *a, **k: compared.append(1) or compare(*a, **k))
    assert [result.status for result in check_edits(source, [candidate] * 5, mask, STRICT)] == [Status.PASS] * 5
    assert (sorted(decoded), len(compared)) == (sorted([source, candidate, mask]), 1)


def test_faults_that_all_candidates_share_are_raised():
    source, candidate, mask = edit()
    assert refusal(check_edits, source, [candidate] * 9, mask * 0, STRICT).code == Code.MASK_ONE_SIDED
    assert refusal(check_edits, source, [], mask, STRICT).code == Code.NO_CASES
    for single in ("candidate.png", candidate):
        assert refusal(check_edits, source, single, mask, STRICT).code == Code.USAGE
    assert refusal(check_edit, source, candidate, mask, "exact").code == Code.USAGE


def test_a_result_shows_its_overlay_in_a_notebook_and_is_otherwise_plain_data():
    source, candidate, mask = edit()
    result = check_edit(source, candidate, mask, strict(strict_regions=[{"name": "<b>x", "box": [3, 2, 4, 3]}]))
    page = result._repr_html_()
    assert "data:image/png;base64," in page and "&lt;b&gt;x" in page
    assert pickle.loads(pickle.dumps(result)) == EditResult.model_validate_json(result.model_dump_json()) == result
    assert "<img" not in result.model_copy(update={"protected_changed": 99})._repr_html_()


def test_a_result_keeps_no_pixels_alive():
    source, candidate, mask = edit()
    result, watched = check_edit(source, candidate, mask, STRICT), weakref.ref(candidate)
    del candidate
    gc.collect()
    assert watched() is None
    assert "PASS" in result._repr_html_() and "<img" not in result._repr_html_()


def test_a_file_that_changed_since_is_not_shown_as_the_result(tmp_path):
    files = write_example(tmp_path, *edit())
    result = check_edit(*files, STRICT)
    assert "<img" in result._repr_html_()
    files[1].write_bytes(files[0].read_bytes())
    assert "<img" not in result._repr_html_()
