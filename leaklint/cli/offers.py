"""What `leaklint fix` would do about each finding, as the text format shows it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from leaklint import fixes
from leaklint.cache import Cache
from leaklint.findings import Finding
from leaklint.report.places import location
from leaklint.sources.document import load

# Planning costs four times the analysis. Up to here, which covers a long notebook, that is about a second.
# More is left to `leaklint fix --diff`, whose plan is remembered.
MOST_FINDINGS = 20
MOST_LINES = 800


class _Remembered(msgspec.Struct):
    findings: list[Finding]
    digests: dict[str, str]
    lines: list[dict[str, str]]


def offers(
    findings: Sequence[Finding], buffers: Mapping[Path, str], cache: Cache, paths: Sequence[str | Path]
) -> dict[Finding, dict[str, str]] | None:
    """None if the programs are long, and no plan for them is remembered."""
    candidates = list(filter(fixes.is_candidate, findings))
    if not candidates:
        return {}
    known = cache.read(_key(paths), _Remembered)
    if not known or known.findings != candidates or known.digests != _digests(known.digests, buffers):
        if len(candidates) > MOST_FINDINGS or _lines_of_code(_files(candidates), buffers) > MOST_LINES:
            return None
        known = remember(fixes.plan(candidates, buffers, fixes.within(paths)), buffers, cache, paths)
    return dict(zip(candidates, known.lines, strict=True))


def remember(plan: fixes.Plan, buffers: Mapping[Path, str], cache: Cache, paths: Sequence[str | Path]) -> _Remembered:
    findings = list(plan.outcomes)
    lines = [_lines(list(steps.values())) for steps in plan.outcomes.values()]
    known = _Remembered(findings, _digests({*_files(findings), *plan.read}, buffers), lines)
    cache.write(_key(paths), known)
    return known


def _key(paths: Sequence[str | Path]) -> tuple[str, ...]:
    return "offers", os.getcwd(), *sorted(os.path.abspath(each) for each in paths)


def _files(findings: Sequence[Finding]) -> set[str]:
    return {place.path for finding in findings for place in finding.places}


def _digests(files: Iterable[str], buffers: Mapping[Path, str]) -> dict[str, str]:
    return {path: load(Path(path), buffers.get(Path(path))).digest for path in files}


def _lines_of_code(files: set[str], buffers: Mapping[Path, str]) -> int:
    cells = (cell for path in files for cell in load(Path(path), buffers.get(Path(path))).cells)
    return sum(line.strip()[:1] not in ("", "#") for cell in cells for line in cell.lines)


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
