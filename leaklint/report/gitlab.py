"""A GitLab Code Quality report."""

import json
from collections import Counter
from collections.abc import Sequence

from leaklint.baselines.identity import digest, source
from leaklint.findings import Finding
from leaklint.report import Context
from leaklint.report.places import in_cell, repository, tracked_path
from leaklint.report.words import printable

SEVERITIES = {"note": "info", "warning": "minor", "error": "major"}


def render(findings: Sequence[Finding], context: Context) -> str:
    root = repository()
    copies: Counter[tuple[str, str, str]] = Counter()
    items = []
    for finding in findings:
        path = tracked_path(finding.place, root)
        begin, end = context.texts.file_lines(finding.place)
        # GitLab compares fingerprints between branches and merges equal ones: leave lines out, number the copies.
        leak = (finding.code, path, source(finding, context.texts))
        copies[leak] += 1
        items.append(
            {
                "description": printable(in_cell(finding.place, f"{finding.code} {finding.full_message}")),
                "check_name": finding.code,
                "fingerprint": digest([*leak, str(copies[leak])]),
                "severity": SEVERITIES[finding.severity],
                "location": {"path": path, "lines": {"begin": begin, "end": end}},
            }
        )
    return json.dumps(items, indent=2) + "\n"
