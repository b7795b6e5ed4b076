import io

import numpy as np
import pytest
from PIL import Image

from tests.pipelines import EXACT, LOGO, PRICE, edited, judged, painted, source, write_suite


@pytest.fixture
def traced(tmp_path):
    return lambda *images, **settings: judged(write_suite(tmp_path, {"case": list(images)}, **settings))["case"]


def story(case):
    return [(origin.place, origin.bbox, origin.healed_at) for origin in case.origins]


def recompressed(image):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", quality=92)
    return np.asarray(Image.open(buffer))


def test_a_clean_pipeline_has_no_origin(traced):
    case = traced(edited(), edited(), edited())
    assert (case.status, case.earliest_boundary, case.origins) == ("PASS", None, [])


def test_a_fault_that_is_passed_along_is_one_origin(traced):
    case = traced(edited(), edited(LOGO), edited(LOGO))
    assert (case.status, case.earliest_boundary) == ("FAIL", "composite")
    assert story(case) == [("composite", LOGO, None)]
    assert [result.step.changed for result in case.attempts[0].boundaries] == [0, 120, 0]


def test_two_faults_born_at_two_boundaries_are_two_origins(traced):
    case = traced(edited(LOGO), edited(LOGO), edited(LOGO, PRICE))
    assert story(case) == [("service", LOGO, None), ("export", PRICE, None)]


def test_two_faults_of_one_boundary_heal_separately(traced):
    case = traced(edited(LOGO, PRICE), edited(PRICE), edited(PRICE))
    assert story(case) == [("service", LOGO, "composite"), ("service", PRICE, None)]


def test_a_change_that_heals_and_returns_is_shown_as_such(traced):
    case = traced(edited(LOGO), edited(), edited(LOGO))
    assert case.earliest_boundary == "service"
    assert story(case) == [("service", LOGO, "composite"), ("export", LOGO, None)]


def test_a_healed_fault_is_reported_but_does_not_fail_the_case(traced):
    case = traced(edited(LOGO), edited(), edited())
    assert (case.status, case.findings, case.earliest_boundary) == ("PASS", [], "service")


def test_a_new_fault_inside_an_old_one_is_its_own_origin(traced):
    tinted = edited() + np.uint8(2)
    case = traced(tinted, painted(tinted, LOGO), painted(tinted, LOGO))
    assert story(case) == [("service", (0, 0, 96, 64), None), ("composite", LOGO, None)]


def test_recompression_neither_heals_a_fault_nor_inherits_one_that_was_repaired(traced):
    kept = traced(edited(LOGO), edited(LOGO), recompressed(edited(LOGO)))
    assert story(kept) == [("service", LOGO, None), ("export", (0, 0, 96, 64), None)]
    repaired = traced(edited(LOGO), edited(LOGO), recompressed(edited()))
    assert story(repaired) == [("service", LOGO, "export"), ("export", (0, 0, 96, 64), None)]


def test_a_partly_repaired_fault_lasts(traced):
    assert story(traced(edited(LOGO), edited((60, 10, 62, 12)), edited((60, 10, 62, 12)))) == [("service", LOGO, None)]


def test_a_size_change_is_an_origin(traced):
    case = traced(edited(), edited()[:-1], edited()[:-1])
    assert (case.status, case.earliest_boundary) == ("ERROR", "composite")
    assert [(origin.code, origin.boundary) for origin in case.origins] == [("SIZE_MISMATCH", "composite")]


def test_pixels_that_changed_while_the_size_was_wrong_get_a_range(traced):
    case = traced(edited()[:-1], edited(LOGO), edited(LOGO))
    assert case.earliest_boundary == "service"
    assert story(case) == [("service", None, "composite"), ("after the source, by composite", LOGO, None)]


def test_a_missing_artifact_makes_the_answer_a_range(traced):
    case = traced(edited(), None, edited(LOGO))
    assert (case.status, case.earliest_boundary) == ("ERROR", None)
    assert str(case.earliest_range) == "after service, by export"
    assert case.origins[0].boundary is None


def test_a_missing_first_artifact_hides_whether_an_earlier_fault_existed(traced):
    case = traced(None, edited(), edited(LOGO))
    assert story(case) == [("export", LOGO, None)]
    assert (case.earliest_boundary, str(case.earliest_range)) == (None, "after the source, by export")


def test_an_edit_that_a_later_step_undoes_is_that_steps_no_op(traced):
    case = traced(edited(), source(), source())
    assert [(origin.code, origin.boundary) for origin in case.origins] == [("REQUESTED_UNCHANGED", "composite")]


def test_each_origin_has_the_hints_of_its_own_step(traced):
    case = traced(edited(LOGO), edited(LOGO), edited(LOGO) + np.uint8(12))
    assert [origin.hints[0].cause for origin in case.origins] == ["local_redraw", "color_shift"]


def test_a_stricter_contract_at_a_later_boundary_is_broken_there(traced):
    contracts = {"strict": EXACT, "loose": EXACT | {"max_protected_fraction": 0.5}}
    boundaries = [{"name": "service", "contract": "loose"}, "composite", "export"]
    case = traced(edited(LOGO), edited(LOGO), edited(LOGO), contracts=contracts, boundaries=boundaries)
    assert story(case) == [("composite", LOGO, None)]
