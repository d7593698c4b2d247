"""Rewrites that remove a leak. Importing this package does not import LibCST."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from leaklint.catalog import FIXABLE_CODES
from leaklint.findings import Finding, Place
from leaklint.fixes.result import Edit, Fixed, Left

__all__ = ["Edit", "Fixed", "Left", "Plan", "is_candidate", "plan", "within"]


class Plan(NamedTuple):
    """Places are those of the files as they were. `moved` tells where one is in the rewritten files."""

    outcomes: dict[Finding, dict[Place, Fixed | Left]]  # for each step of each finding
    texts: dict[str, str]  # the new text of each file that changes
    edits: Callable[[str], list[Edit]]  # the changed lines of a file
    moved: Callable[[Place], Place]
    read: set[str]  # the files that it depends on


def is_candidate(finding: Finding) -> bool:
    return finding.code in FIXABLE_CODES and finding.severity != "note"


def within(paths: Sequence[str | Path]) -> Callable[[str], bool]:
    """Tests whether a file is one of these paths, or lies below one."""
    roots = [Path(path).resolve() for path in paths]
    return lambda name: any(map(Path(name).resolve().is_relative_to, roots))


def plan(
    findings: Sequence[Finding],
    buffers: Mapping[Path, str] | None = None,
    may_write: Callable[[str], bool] = lambda _: True,
) -> Plan:
    """What `leaklint fix` does about these findings. `buffers` holds unsaved text. Nothing is written."""
    from leaklint.fixes.repair import Repair

    return Repair([each for each in findings if is_candidate(each)], buffers or {}, may_write).plan()
