"""GitHub Actions workflow commands, which become annotations on a pull request."""

from collections.abc import Sequence

from leaklint.catalog import RULES
from leaklint.findings import Finding
from leaklint.report import Context
from leaklint.report.places import location, repository, tracked_path
from leaklint.report.words import printable
from leaklint.texts import Texts

COMMANDS = {"note": "notice", "warning": "warning", "error": "error"}
MESSAGE_LIMIT = 4096
MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
PROPERTY_ESCAPES = MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(findings: Sequence[Finding], context: Context) -> str:
    root = repository()
    return "".join(_command(finding, context.texts, root) for finding in findings)


def _command(finding: Finding, texts: Texts, root: str) -> str:
    place = finding.place
    line, end_line = texts.file_lines(place)
    properties: dict[str, object] = {"file": tracked_path(place, root), "line": line, "endLine": end_line}
    # The runner takes columns on one line only, and a cell's columns are not those of its JSON.
    if line == end_line and place.cell is None:
        properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"{finding.code} {RULES[finding.code].name}"
    # With its line breaks escaped, a value has no control character left that the runner could restore.
    header = printable(",".join(f"{key}={str(value).translate(PROPERTY_ESCAPES)}" for key, value in properties.items()))
    return f"::{COMMANDS[finding.severity]} {header}::{_message(finding, root).translate(MESSAGE_ESCAPES)}\n"


def _message(finding: Finding, root: str) -> str:
    # The job's log shows the message alone, so the message repeats the place.
    lines = [f"{location(finding.place, root)}: {finding.code} {finding.full_message}"]
    if finding.help:
        lines.append(f"help: {finding.help}")
    lines += [f"{location(place, root)}: {place.label or place.role}" for place in finding.related]
    return "\n".join(map(printable, lines))[:MESSAGE_LIMIT]
