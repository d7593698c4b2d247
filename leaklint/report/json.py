"""One JSON array, with an item for each finding."""

import json
from collections.abc import Sequence

from leaklint.catalog import RULES
from leaklint.findings import Finding, Place
from leaklint.report import Context
from leaklint.report.places import relative


def render(findings: Sequence[Finding], context: Context) -> str:
    return json.dumps([finding_item(finding) for finding in findings], indent=2) + "\n"


def finding_item(finding: Finding) -> dict[str, object]:
    return {
        "code": finding.code,
        "name": RULES[finding.code].name,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        **({"measured": finding.measured} if finding.measured else {}),
        **position(finding.place),
        "related": [labelled(place) for place in finding.related],
    }


def labelled(place: Place) -> dict[str, object]:
    return {**position(place), "label": place.label, "role": place.role}


def position(place: Place) -> dict[str, object]:
    return {
        "path": relative(place.path),
        "cell": place.cell,
        "line": place.line,
        "column": place.column,
        "end_line": place.end_line,
        "end_column": place.end_column,
    }
