"""JUnit XML, which CI systems show as a list of tests."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec import Struct

from reportgen.document.authorship import metadata
from reportgen.document.index import Index
from reportgen.document.page_one.gates import failure_text
from reportgen.document.page_one.headline import headline
from reportgen.language.voice import Voice
from reportgen.output.text.xmltext import xml_text
from reportgen.results.result import Result


class _Case(Struct, frozen=True):
    name: str
    problem: Literal["failure", "error"] | None
    text: str


def report_junit(voice: Voice, result: Result, name: str) -> bytes:
    """A test for the report itself, and one for each gate. Like a job summary, it names no row."""
    discreet = voice.without_row_names()
    cases = [_Case("report", None, headline(discreet, result))]
    for gate in result.gates:
        if gate.passed:
            cases.append(_Case(gate.name, None, ""))
        else:
            cases.append(_Case(gate.name, "failure", failure_text(discreet, gate)))
    suite = name if result.table.group is None else f"{name}.{result.table.group}"
    return _xml(suite, result.date, cases, metadata(voice))


def index_junit(index: Index, name: str, date: datetime) -> bytes:
    """A test for each report, so that one which could not be made shows too."""
    cases = [
        _Case(line.name, "failure" if line.failed_gates else None, line.failed_gates) for line in index.lines
    ]
    return _xml(
        name, date, [*cases, *(_Case(gap.name, "error", gap.why) for gap in index.failures)], index.metadata
    )


def _xml(name: str, date: datetime, cases: Sequence[_Case], properties: Mapping[str, str]) -> bytes:
    problems = [case.problem for case in cases]
    counts = {"tests": len(cases), "failures": problems.count("failure"), "errors": problems.count("error")}
    totals = {key: str(count) for key, count in counts.items()}
    root = Element("testsuites", totals, name="reportgen")
    name, timestamp = xml_text(name), f"{date:%Y-%m-%dT%H:%M:%S}"
    suite = SubElement(root, "testsuite", totals, name=name, skipped="0", time="0", timestamp=timestamp)
    if properties:
        listed = SubElement(suite, "properties")
        for key, value in properties.items():
            SubElement(listed, "property", name=key, value=xml_text(value))
    for case in cases:
        element = SubElement(suite, "testcase", classname=name, name=xml_text(case.name), time="0")
        text = xml_text(case.text)
        if case.problem:
            SubElement(element, case.problem, message=text).text = text
        elif text:
            SubElement(element, "system-out").text = text
    indent(root)
    content: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"
