"""junit.xml: FAIL is a <failure>, ERROR an <error>, and <skipped> has the type `review` or `waived`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...evidence.analysis.wording import earliest, origin_sentence, waiver_note
from ...evidence.records.runs import RunSummary
from ...verifier.outcomes import ErrorResult, Finding, Status

_TAGS = {Status.FAIL: "failure", Status.ERROR: "error", Status.REVIEW: "skipped"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(summary: RunSummary) -> bytes:
    seconds = (summary.finished - summary.started).total_seconds()
    suite = Element(
        "testsuite", name=summary.suite, timestamp=f"{summary.started:%Y-%m-%dT%H:%M:%S}", time=f"{seconds:.3f}"
    )
    properties = SubElement(suite, "properties")
    for name, value in (("run_id", summary.run_id), ("release", summary.release), ("lane", summary.lane)):
        if value:
            SubElement(properties, "property", name=name, value=value)
    for case in summary.cases:
        details = [f"earliest boundary: {earliest(case)}"] if case.origins else []
        details += [f"origin {origin.place}: {origin_sentence(origin)}" for origin in case.origins]
        excused = waiver_note(case) if case.weight is Status.PASS else ""
        suite.append(
            _test(case.id, summary.suite, case.status if excused else case.weight, case.findings, details, excused)
        )
    for finding in summary.run_findings:
        suite.append(_test(finding.code.value, f"{summary.suite}.release", finding.status, [finding]))
    return _document(suite)


def error_junit_xml(error: ErrorResult) -> bytes:
    suite = Element("testsuite", name="pixelfence")
    suite.append(_test("run", "pixelfence", Status.ERROR, error.findings))
    return _document(suite)


def _test(
    name: str, group: str, status: Status, findings: Sequence[Finding], details: Sequence[str] = (), waiver: str = ""
) -> Element:
    test = Element("testcase", classname=group, name=name)
    text = "\n".join([*(f"{finding.code}: {finding.message}" for finding in findings), *details])
    if waiver:
        SubElement(test, "skipped", type="waived", message=f"{status}, {waiver}").text = text
    elif status is not Status.PASS:
        worst = max(findings, key=lambda finding: finding.status.severity, default=None)
        kind = "review" if status is Status.REVIEW else str(worst.code if worst else status)
        SubElement(test, _TAGS[status], type=kind, message=f"{status}: {worst.message if worst else ''}").text = text
    elif text:
        SubElement(test, "system-out").text = text
    return test


def _document(suite: Element) -> bytes:
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    counts = {attribute: str(len(suite.findall(path))) for attribute, path in paths.items()}
    suite.attrib.update(counts)
    root = Element("testsuites", counts)
    root.append(suite)
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
