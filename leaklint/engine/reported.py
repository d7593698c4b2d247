"""From the results of a project's entries to the findings that the user sees."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from leaklint.engine.callers import Callers
from leaklint.engine.chains import chained
from leaklint.engine.results import Failure, Result, cut_short
from leaklint.engine.suppressions import Suppressions
from leaklint.engine.unchecked import unchecked_code
from leaklint.findings import Finding, Place, rank
from leaklint.project.folders import Root, matching
from leaklint.project.workspace import Workspace


def reported_findings(
    workspace: Workspace,
    root: Root,
    named: Collection[str],
    outcomes: Mapping[str, Result | Failure],
    enabled: frozenset[str],
    noqa: bool,
    each_step: bool = False,
) -> Iterator[Finding]:
    """The selected, unsuppressed findings that have a place in a named file."""
    results = {entry: outcome for entry, outcome in outcomes.items() if isinstance(outcome, Result)}
    callers = Callers(workspace.folders, results)
    ignored = ignored_by_file(
        workspace, root, {*named, *outcomes, *(path for each in results.values() for path in each.digests)}
    )
    suppressions = Suppressions(workspace.index, noqa)
    incomplete: set[str] = set()
    for entry, result in results.items():
        assumed = [
            finding
            for function, finding in result.analysis.assumed
            if all(finding.code in ignored[caller] for caller in callers.of(function, entry))
        ]
        visible = named if entry in callers.members else (entry,)
        trusted = enabled
        leaks = [finding for finding in result.analysis.findings if not finding.is_unchecked]
        if unchecked := list(unchecked_code(workspace, entry, result)):
            incomplete.update(result.digests)
            trusted -= {"LK503"}  # the held-out score that it misses may be in the code that was skipped
        kept = []
        for finding in (*leaks, *assumed, *unchecked):
            is_shown = finding.code in trusted
            is_ignored = finding.code in ignored[entry] or all(
                finding.code in ignored[step.path] for step in finding.steps
            )
            if is_shown and not suppressions.suppress(finding) and not is_ignored:
                kept.append(finding)
        for finding in kept if each_step else chained(kept):
            yield from [finding] if any(place.path in visible for place in finding.places) else ()

    # Also for a file that is not named: it may call a named one, which is then not known to be clean.
    for entry, outcome in outcomes.items():
        if isinstance(outcome, Failure) and outcome.is_limit and "LK002" in enabled - ignored[entry]:
            yield cut_short(entry, outcome.description)

    # Where the analysis was cut short, a comment may be there for a finding that it did not get to.
    if "LK003" in enabled and len(results) == len(outcomes):
        lost = [result for result in results.values() if any(each.is_lost for each in result.analysis.outcomes)]
        not_followed = {path for result in lost for path in result.digests}
        for path in named:
            if path not in incomplete and "LK003" not in ignored[path]:
                unused = suppressions.unused(path, enabled - ignored[path], path not in not_followed)
                yield from (found for found in unused if not suppressions.suppress(found))


def ignored_by_file(workspace: Workspace, root: Root, paths: set[str]) -> defaultdict[str, set[str]]:
    ignored = defaultdict[str, set[str]](set)
    for pattern, codes in workspace.folders.config(root).codes_ignored_by_pattern().items():
        for path in matching(root, paths, [pattern]):
            ignored[path] |= codes
    return ignored


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted, with one finding per rule and position: the most severe, and among equals always the same one.

    Where other files make the same leak of one helper, it gets a place in each of them too.
    """
    merged: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=_rank):
        key = (_position(finding.place), finding.code)
        kept = merged.setdefault(key, finding)
        known = {place.path for place in kept.places}
        further = {place.path: place for place in reversed(finding.related) if place.path not in known}
        # Each step counts for a baseline, so none may be lost to another caller's chain.
        present = {_position(place) for place in (*kept.places, *further.values())}
        steps = [step for step in finding.steps if _position(step) not in present]
        merged[key] = kept._replace(related=(*kept.related, *further.values(), *steps))
    return list(merged.values())


def _position(place: Place) -> tuple[str, int, int, int]:
    return place.path, place.cell or 0, place.line, place.column


def _rank(finding: Finding) -> tuple[object, ...]:
    related = [_position(place) for place in finding.related]
    return _position(finding.place), finding.code, -rank(finding.severity), len(related), related, finding
