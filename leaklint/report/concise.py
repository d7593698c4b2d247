"""One line for each finding: `path:line:column: CODE message`."""

from collections.abc import Sequence

from leaklint.findings import Finding
from leaklint.report import Context
from leaklint.report.places import location
from leaklint.report.words import printable


def render(findings: Sequence[Finding], context: Context) -> str:
    return "".join(map(_line, findings))


def _line(finding: Finding) -> str:
    kind = "note: " if finding.severity == "note" else ""
    return printable(f"{location(finding.place)}: {finding.code} {kind}{finding.full_message}") + "\n"
