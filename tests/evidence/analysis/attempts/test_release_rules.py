import pytest

from pixelfence.evidence.analysis.attempts.release_rules import judge_release
from pixelfence.evidence.records.runs import ReleaseRules
from pixelfence.verifier.outcomes import verdict
from tests.attempt_rows import cases, request, table

TENTH = ReleaseRules(max_first_attempt_violation_rate=0.1)


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ("P" * 35, "PASS"),
        ("P" * 34, "REVIEW"),
        ("P" * 90 + "F" * 10, "REVIEW"),
        ("P" * 80 + "F" * 20, "FAIL"),
        ("P" * 100 + "E" * 10, "REVIEW"),
        ("P" * 100 + "R" * 10, "REVIEW"),
        ("P" * 100 + "E", "PASS"),
        ("E" * 50, "REVIEW"),
        ("", "REVIEW"),
    ],
)
def test_the_rate_rule_passes_only_when_the_whole_interval_holds(statuses, expected):
    assert verdict(judge_release(cases(*statuses), TENTH)) == expected


def test_repeating_a_few_cases_does_not_prove_a_rate():
    rows = table(*(request(f"c{index % 5}", "P", f"r{index}") for index in range(500)))
    assert verdict(judge_release(rows, TENTH)) == "REVIEW"


def test_too_small_a_sample_is_told_what_it_needs():
    assert "about 35 cases" in judge_release(cases(*"PPP"), TENTH)[0].message


@pytest.mark.parametrize(("statuses", "expected"), [("FP", "PASS"), ("FFP", "FAIL"), ("--P", "FAIL")])
def test_max_attempts_goes_by_the_highest_number(statuses, expected):
    assert verdict(judge_release(cases("P", statuses), ReleaseRules(max_attempts=2))) == expected


def test_max_attempts_is_not_shown_by_a_case_without_attempts():
    rows = table(request("a", "E", None, attempt=None))
    assert verdict(judge_release(rows, ReleaseRules(max_attempts=2))) == "REVIEW"


def test_rules_that_only_report_still_give_their_findings():
    findings = judge_release(
        cases("FP"), ReleaseRules(max_attempts=1, max_first_attempt_violation_rate=0, gate="report")
    )
    assert [finding.code for finding in findings] == ["TOO_MANY_ATTEMPTS", "FIRST_ATTEMPT_RATE"]
    assert verdict(findings) == "PASS"
