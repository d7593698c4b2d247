"""A SARIF 2.1.0 log, shaped for GitHub code scanning."""

import json
import os
from collections.abc import Sequence
from urllib.parse import quote

from leaklint import __version__
from leaklint.catalog import RULES, Rule
from leaklint.findings import Finding, Place, Role
from leaklint.report import Context
from leaklint.report.places import in_cell, location, repository, tracked_path
from leaklint.report.words import page, printable
from leaklint.texts import Texts

Json = dict[str, object]

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
RULE_INDEX = {code: index for index, code in enumerate(RULES)}
# In a message, brackets make links and braces make placeholders.
MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
# A code flow starts with the calls that lead to the leak and ends at the score. Other places keep their order.
FLOW_STAGE: dict[Role, int] = {"call": -1, "score": 1}


def render(findings: Sequence[Finding], context: Context) -> str:
    root = repository()
    run = {
        "tool": {"driver": {"name": "leaklint", "version": __version__, "rules": [*map(_rule, RULES.values())]}},
        "invocations": [{"executionSuccessful": context.complete}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, context.texts, root) for finding in findings],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, separators=(",", ":")) + "\n"


def _rule(rule: Rule) -> Json:
    text = page(rule)
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary}."},
        "help": {"text": text, "markdown": text},
        "defaultConfiguration": {"enabled": rule.on_by_default},
        "properties": {"tags": ["correctness", "data-leakage"] if rule.is_leak else ["maintainability"]},
    }


def _result(finding: Finding, texts: Texts, root: str) -> Json:
    locations = {place: _location(place, texts, root) for place in finding.places}
    related = list(enumerate(finding.related, 1))
    lines = [_escaped(in_cell(finding.place, finding.full_message))]
    if finding.help:
        lines.append(_escaped(f"Help: {finding.help}"))
    # GitHub shows a related location only where the message links to it.
    lines += [f"[{_escaped(location(place, root))}]({number}): {_escaped(_label(place))}" for number, place in related]
    result: Json = {
        "ruleId": finding.code,
        "ruleIndex": RULE_INDEX[finding.code],
        "level": finding.severity,
        "message": {"text": "\n".join(lines)},
        "locations": [locations[finding.place]],
    }
    if related:
        steps = sorted(finding.places, key=lambda place: FLOW_STAGE.get(place.role, 0))
        flow = [{"location": locations[place], "kinds": [place.role]} for place in steps]
        result["relatedLocations"] = [{"id": number, **locations[place]} for number, place in related]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    return result


def _location(place: Place, texts: Texts, root: str) -> Json:
    line, end_line = texts.file_lines(place)
    region = {"startLine": line, "endLine": end_line}
    if place.cell is None:  # a cell's columns are not those of its JSON
        region |= {"startColumn": place.column, "endColumn": place.end_column}
    uri = quote(os.fsencode(tracked_path(place, root)))
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region},
        "message": {"text": _escaped(in_cell(place, _label(place)))},
    }


def _label(place: Place) -> str:
    return place.label or place.role


def _escaped(text: str) -> str:
    return printable(text).translate(MESSAGE_ESCAPES)
