"""Which programs to interpret, so that every finding with a place in a named file comes up."""

from collections.abc import Mapping, Sequence

from leaklint.engine.recall import Recall
from leaklint.engine.results import Result
from leaklint.engine.workers import import_analysis, prepare, prepare_meanwhile
from leaklint.project.folders import Root
from leaklint.project.workspace import Workspace

_MANY_CANDIDATES = 20


def programs_for(recall: Recall, named: Mapping[Root, set[str]], jobs: int | None) -> dict[Root, list[str]]:
    workspace = recall.workspace
    index, members = workspace.index, workspace.folders.members
    prepare(workspace, _summarize, [path for root in named for path in members(root) if not index.is_known(path)], jobs)
    found = {root: known for root, files in named.items() if (known := _known(recall, root, files)) is not None}

    candidates = {root: workspace.graph.candidates(root, named) for root in named if root not in found}
    unread = [path for own in candidates.values() for path in own if not index.summary(path).outline]
    prepare(workspace, _outline, unread, jobs)

    def choose() -> bool:
        found.update((root, list(filter(workspace.graph.is_entry, own))) for root, own in candidates.items())
        if has_programs := bool(searched) and any(found[root] for root in candidates):
            import_analysis()
        return has_programs

    # One of many programs is nearly sure to ask who saved a file, and each worker would then read them all.
    crowded = [root for root, own in candidates.items() if len(own) >= _MANY_CANDIDATES]
    searched = [path for root in crowded for path in members(root) if index.summary(path).tables is None]
    prepare_meanwhile(workspace, _find_tables, searched, jobs, choose)
    for root in candidates:
        if named[root] == members(root):
            workspace.conclusions(root).programs = found[root]
        elif len(named[root]) == 1:
            workspace.conclusions(root).programs_for[min(named[root])] = found[root]
    return found


def _known(recall: Recall, root: Root, files: set[str]) -> list[str] | None:
    """The answer, if earlier runs give it without a look at the project's graph."""
    conclusions, members = recall.workspace.conclusions(root), recall.workspace.folders.members(root)
    if len(files) == 1 and (known := conclusions.programs_for.get(min(files))) is not None:
        return known
    if conclusions.programs is None or not files <= members:
        return None
    if files == members:
        return conclusions.programs
    results = {}
    for entry in conclusions.programs:
        if (result := recall.result(entry)) is None:
            return None
        results[entry] = result
    # What a function finds on its own gives way to its callers, so they have a say too.
    assuming = {entry for entry in _readers(results, files) if results[entry].analysis.assumed}
    return _readers(results, files | assuming)


def _readers(results: Mapping[str, Result], files: set[str]) -> list[str]:
    return [entry for entry, result in results.items() if not result.digests.keys().isdisjoint(files)]


def _summarize(workspace: Workspace, paths: Sequence[str]) -> None:
    for path in paths:
        workspace.index.summary(path)


def _outline(workspace: Workspace, paths: Sequence[str]) -> None:
    for path in paths:
        workspace.index.packed_outline(path)


def _find_tables(workspace: Workspace, paths: Sequence[str]) -> None:
    for path in paths:
        workspace.index.tables(path)
