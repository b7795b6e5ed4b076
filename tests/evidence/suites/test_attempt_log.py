import json

import pytest

from pixelfence.evidence.suites.attempt_joining import join_attempts
from pixelfence.evidence.suites.attempt_log import read_attempt_log
from pixelfence.verifier import VerificationError

HASH = "ab" * 32
PLAIN = (
    "case,request,attempt,status,latency,cost,service,export\n"
    "cup,q,2,delivered,1.5,0.04,s2.png,e2.png\n"
    "cup,q,1,rejected,2,0.04,s1.png,e1.png\n"
)


def read(text, release=None, encoding="utf-8"):
    return read_attempt_log(text.encode(encoding), "log", ["service", "export"], release)


def test_rows_join_by_their_numbers_and_not_their_order():
    attempts, findings = join_attempts(read(PLAIN)["cup"])
    assert [(a.attempt, a.status, a.latency, a.artifacts["export"].path) for a in attempts] == [
        (1, "rejected", 2, "e1.png"),
        (2, "delivered", 1.5, "e2.png"),
    ]
    assert not findings


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_as_a_spreadsheet_saves_it_reads_the_same(encoding):
    text = (
        "Attempts in März;;\r\n\r\nCase ID;Request ID;Attempt;Status;Latency (ms);Cost;Service;Export;Notes\r\n"
        "cup;q;2,0;Delivered;1500;0,04 €;s2.png;e2.png;fine\r\n;;;;;;;;\r\n"
        "cup;q;1;REJECTED;2000;0,04 €;s1.png;e1.png;\r\n"
    )
    assert read(text, encoding=encoding) == read(PLAIN)


def test_json_lines_and_a_row_for_each_boundary_read_the_same():
    shared = [
        {"case": "cup", "request": "q", "attempt": number, "status": status, "latency": latency, "cost": 0.04}
        for number, status, latency in [(2, "delivered", 1.5), (1, "rejected", 2)]
    ]
    paths = [{name: f"{name[0]}{row['attempt']}.png" for name in ("service", "export")} for row in shared]
    nested = [row | {"artifacts": files} for row, files in zip(shared, paths, strict=True)]
    long = [
        row | {"boundary": name, "artifact": files[name]}
        for name in ("export", "service")
        for row, files in zip(shared, paths, strict=True)
    ]
    for rows in (nested, long):
        assert read("\n".join(map(json.dumps, rows))) == read(PLAIN)


def test_two_files_for_one_boundary_of_one_attempt_are_an_error():
    entries = read("case,attempt,boundary,artifact\ncup,1,export,a.png\ncup,1,export,b.png")["cup"]
    assert [finding.code for finding in join_attempts(entries)[1]] == ["INVALID_ATTEMPT_LOG"]


def test_without_numbers_no_order_is_made_up():
    entries = read("case,export\ncup,a.png\ncup,b.png")["cup"]
    assert [finding.code for finding in join_attempts(entries)[1]] == ["INVALID_ATTEMPT_LOG"]


def test_a_log_that_counts_from_zero_is_shifted_as_a_whole():
    log = read("case,attempt\na,0\na,1\nb,1")
    assert {case: [entry.attempt for entry in entries] for case, entries in log.items()} == {"a": [1, 2], "b": [2]}


def test_an_unknown_latency_is_no_error():
    assert read("case,latency,cost\ncup,NaN,n/a") == read("case\ncup")


def test_hashes_are_kept_and_braces_stay_text():
    artifact = read(f"case,export,export_sha256\ncup,{{draft}}/e.png,{HASH.upper()}")["cup"][0].artifacts["export"]
    assert (artifact.path, artifact.sha256) == ("{{draft}/e.png", HASH)


def test_a_failed_attempt_with_every_artifact_is_scored():
    log = read("case,status,service,export\na,failed,s.png,e.png\nb,failed,s.png,")
    assert (log["a"][0].status, log["b"][0].status) == ("rejected", "failed")


def test_the_release_column_chooses_rows_by_their_text():
    assert list(read('{"case": "a", "release": 1.10}\n{"case": "b", "release": 1.1}', "1.10")) == ["a"]


@pytest.mark.parametrize(
    ("text", "release", "said"),
    [
        ("", None, "lacks case"),
        ("case,attempt\n", None, "no attempts"),
        ("case,attempt\na,1\na,", None, "line 3: `attempt` has no value"),
        ("case,request\na,", None, "line 2: `request` has no value"),
        ("case,attempt\na,n/a", None, "`attempt` has no number"),
        ("case,attempt\na,1.5", None, "line 2: `attempt` is 1.5"),
        ("case,status\na,ok", None, "Choose from: delivered"),
        ("case,latency\na,-1", None, "line 2: `latency`"),
        ("case;latency\na;1,200", None, "thousands separator"),
        ("case,export,export_sha256\na,e.png,123", None, "64 hexadecimal"),
        ("case,boundary,artifact\na,exprot,e.png", None, "Did you mean `export`"),
        ("case,artifact\na,e.png", None, "which boundary"),
        ('{"case": "a", "artifacts": {"exprot": "e.png"}}', None, "Did you mean `export`"),
        ("case,release\na,v1\nb,v2", None, "Add --release"),
        ("case,release\na,v1\nb,", "v1", "line 3: `release` has no value"),
        ("case,release\na,v1", "v9", "no attempt of release `v9`"),
        ('{"case": "a"}\n{"case": "b", "att', None, "line 2: this is not a whole JSON object"),
    ],
)
def test_a_bad_log_says_where_and_why(text, release, said):
    with pytest.raises(VerificationError, match=said) as raised:
        read(text, release)
    assert raised.value.code == "INVALID_ATTEMPT_LOG"


@pytest.mark.parametrize(
    ("needed", "written"), [("status", "outcome"), ("artifact", "file"), ("request", "job"), ("attempt", "try")]
)
def test_no_default_stands_in_beside_a_column_that_is_not_read(needed, written):
    text = "case,request,attempt,status,artifact\ncup,q,1,delivered,bad.png\n"
    with pytest.raises(VerificationError, match=f"does not read `{written}`, and finds no `{needed}`"):
        read_attempt_log(text.replace(needed, written).encode(), "log", ["export"], None)


def test_a_column_that_holds_the_release_under_another_name_is_an_error():
    text = PLAIN.replace("case,", "build,case,").replace("cup,", "v2,cup,")
    assert read(text) == read(PLAIN)
    with pytest.raises(VerificationError, match="does not read `build`, and finds no `release`"):
        read(text, "v2")


def test_the_release_under_another_name_is_an_error_even_if_no_row_is_of_that_release():
    with pytest.raises(VerificationError, match="does not read `release_name`, and finds no `release`"):
        read(PLAIN.replace("case,", "Release name,case,").replace("cup,", "v1,cup,"), "v2")


@pytest.mark.parametrize(
    ("column", "text"), [("timestamp", "1798543596"), ("User ID", "17"), ("received", "2026-03-01T10:00:00Z")]
)
@pytest.mark.parametrize("log", ["case\ncup\n", "case,attempt,export\ncup,1,e1.png\ncup,2,e2.png\n"])
def test_a_time_or_a_user_stands_for_no_missing_column(log, column, text):
    assert read(log.replace("case", f"{column},case").replace("cup", f"{text},cup")) == read(log)


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("sent", "2026-03-01", ""),
        ("delivered_at", "2026-03-01", "2026-03-02"),
        ("note", "Delivered", "too dark"),
        ("model", "raw1.png", "raw2.png"),
    ],
)
def test_a_column_that_shows_a_status_or_a_file_is_doubted_whatever_its_name(column, first, second):
    with pytest.raises(VerificationError, match=f"does not read `{column}`, and finds no `status`"):
        read(f"case,attempt,{column}\ncup,1,{first}\ncup,2,{second}\n")


def test_a_time_is_doubted_where_nothing_else_tells_two_rows_apart():
    with pytest.raises(VerificationError, match=r"does not read `timestamp`, and finds .*no `attempt`"):
        read("case,timestamp\ncup,1\ncup,2\n")


@pytest.mark.parametrize("artifacts", ["bad.png", ["bad.png"]])
def test_artifacts_that_name_no_boundary_are_not_dropped(artifacts):
    with pytest.raises(VerificationError, match="`artifacts` must name each boundary"):
        read(json.dumps({"case": "cup", "artifacts": artifacts}))
