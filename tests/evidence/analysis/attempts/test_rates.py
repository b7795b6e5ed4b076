import pytest

from pixelfence.evidence.analysis.attempts.rates import summarize_attempts
from tests.attempt_rows import cases, request, table


def counts(rate):
    return rate.count, rate.total, rate.unscored


def test_a_passing_retry_does_not_hide_its_first_attempt():
    summary = summarize_attempts(cases("P", "FP", "FFP", "F"))
    assert counts(summary.first_attempt_violations) == (3, 4, 0)
    assert counts(summary.delivered_violations) == (1, 4, 0)
    assert summary.attempt_counts == {1: 2, 2: 1, 3: 1}


def test_a_review_is_in_the_total_and_errors_and_unlogged_first_attempts_are_unscored():
    summary = summarize_attempts(cases("P", "F", "E", "R", "-P"))
    assert counts(summary.first_attempt_violations) == (1, 3, 2)
    assert summary.first_attempt_violations.rate_if_unscored_bad == 4 / 5
    assert (summary.unscored_attempts, summary.awaiting_review) == (3, 1)
    assert summary.attempt_counts == {1: 4, 2: 1}


def test_a_case_without_attempts_is_unscored_and_not_forgotten():
    summary = summarize_attempts(table(request("a", "E", None, attempt=None, disposition=None)))
    assert counts(summary.first_attempt_violations) == counts(summary.delivered_violations) == (0, 0, 1)
    assert summary.first_attempt_violations.rate is None
    assert summary.attempt_counts == {}
    assert summary.sample.small


def test_a_request_that_ran_out_of_attempts_is_no_clean_delivery():
    summary = summarize_attempts(table(request("a", "FFF", delivered=False), request("b", "P")))
    assert summary.exhausted_requests == 1
    assert counts(summary.delivered_violations) == (0, 1, 0)


def test_one_bad_delivery_among_two_is_a_violation():
    assert summarize_attempts(table(request("a", "FP", disposition="delivered"))).delivered_violations.count == 1


def test_retries_add_latency_and_cost_and_transport_retries_are_no_attempts():
    rows = table(request("a", "FFP", latency=2.0, transport_retries=1), request("b", "P", latency=9.0, cost=1.0))
    summary = summarize_attempts(rows)
    assert (summary.retry_latency, summary.retry_cost) == (4, None)
    assert (summary.attempts, summary.transport_retries) == (4, 3)


@pytest.mark.parametrize(
    ("first", "second", "columns", "requests"),
    [
        ("FP", "FP", {}, 1),
        ("F", "FP", {}, 1),
        ("FP", "F", {}, 1),
        ("FP", "P", {}, 2),
        ("FP", "FF", {}, 2),
        ("FP", "FP", {"release": "v2"}, 2),
        ("FP", "FP", {"lane": "generated"}, 2),
    ],
)
def test_a_request_in_two_runs_counts_once_only_with_the_same_artifacts(first, second, columns, requests):
    lane = {"lane": columns.get("lane", "stored")}
    summary = summarize_attempts(table(request("a", first, **lane), request("a", second, run_id="b", **columns)))
    assert (summary.requests, summary.repeated_requests) == (requests, 2 - requests)


def test_flaky_and_pixel_identical_are_separate_claims():
    summary = summarize_attempts(
        table(
            *(request("same", "P", name) for name in "ab"),
            *(request("varied", "P", name, pixel_sha256=name) for name in "ab"),
            *(request("flaky", letter, letter) for letter in "PF"),
            *(request("half", letter, letter, pixel_sha256={"P": "x"}.get(letter)) for letter in "PE"),
            request("once", "P"),
        )
    )
    assert {case.case: (case.flaky, case.pixel_identical) for case in summary.cases} == {
        "same": (False, True),
        "varied": (False, False),
        "flaky": (True, False),
        "half": (None, None),
        "once": (None, None),
    }


def test_a_case_that_a_release_broke_is_not_flaky():
    summary = summarize_attempts(
        table(request("a", "P", release="v1", operation="x"), request("a", "F", release="v2", operation="x"))
    )
    for groups in (summary.releases, summary.operations, summary.cases):
        assert [(group.release, group.first_attempt_violations.count) for group in groups] == [("v1", 0), ("v2", 1)]
    assert not any(case.flaky for case in summary.cases)


def test_the_sample_that_is_asked_for_is_no_longer_small():
    sample = summarize_attempts(cases(*"FP" * 10)).sample
    assert sample.small
    assert (sample.requests_needed, sample.runs_needed) == (381, 20)
    assert not summarize_attempts(cases(*"FP" * 10 * sample.runs_needed)).sample.small
