"""What `leaklint fix` would do about each finding, as the text format shows it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from leaklint import fixes
from leaklint.cache import Cache
from leaklint.findings import Finding
from leaklint.report.places import location
from leaklint.sources.document import load

# Planning costs four times the analysis. Up to here that is lost in the start-up. More is for `leaklint fix --diff`.
MOST_FILES = 5
MOST_LINES = 100


class _Remembered(msgspec.Struct):
    findings: list[Finding]
    digests: dict[str, str]
    lines: list[dict[str, str]]


def offers(
    findings: Sequence[Finding], buffers: Mapping[Path, str], cache: Cache, paths: Sequence[str | Path]
) -> dict[Finding, dict[str, str]] | None:
    candidates = list(filter(fixes.is_candidate, findings))
    files = sorted({place.path for finding in candidates for place in finding.places})
    if not files:
        return {}
    if len(files) > MOST_FILES:
        return None
    cells = [cell for path in files for cell in load(Path(path), buffers.get(Path(path))).cells]
    if sum(bool(line.strip()) for cell in cells for line in cell.lines) > MOST_LINES:
        return None

    def digests(read: Sequence[str]) -> dict[str, str]:
        return {path: load(Path(path), buffers.get(Path(path))).digest for path in read}

    key = ("offers", os.getcwd(), *map(str, paths))
    known = cache.read(key, _Remembered)
    if not known or known.findings != candidates or known.digests != digests(list(known.digests)):
        plan = fixes.plan(candidates, buffers, fixes.within(paths))
        lines = [_lines(list(plan.outcomes[finding].values())) for finding in candidates]
        cache.write(key, known := _Remembered(candidates, digests(sorted({*files, *plan.read})), lines))
    return dict(zip(candidates, known.lines, strict=True))


def _lines(steps: list[fixes.Fixed | fixes.Left]) -> dict[str, str]:
    titles = [step.title for step in steps if isinstance(step, fixes.Fixed)]
    left = next((step for step in steps if isinstance(step, fixes.Left)), None)
    if not left:
        return {"fix": titles[0]}
    return {
        "part fix": f"{titles[0]}, for {len(titles)} of the {len(steps)} steps" if titles else "",
        "suggestion": left.suggestion and f"{left.suggestion}; `leaklint fix` prints the code, but does not write it",
        "no fix": left.reason + (f" ({location(left.look_at)})" if left.look_at else ""),
    }
