"""The one public function."""

import contextlib
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leaklint.cache import Cache
from leaklint.config import Config
from leaklint.engine.evaluations import evaluations
from leaklint.engine.programs import programs_for
from leaklint.engine.recall import Recall
from leaklint.engine.reported import merge, reported_findings
from leaklint.engine.results import Failure, Result
from leaklint.engine.session import Session
from leaklint.engine.unmatched import unmatched
from leaklint.engine.workers import compute_all
from leaklint.findings import Detail, Finding, Outcome, Place, Severity, Story, Verdict, rank
from leaklint.project.folders import Root

__all__ = ["Report", "Session", "check"]

# The recursion limit and the garbage collector belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


@dataclass
class Report:
    findings: list[Finding]
    files: int
    fail_on: Severity = "warning"
    # Internal errors, each naming a file that is therefore not known to be clean.
    errors: list[str] = field(default_factory=list)
    evaluations: Counter[Verdict] = field(default_factory=Counter)
    stories: list[Story] = field(default_factory=list)  # only on request
    # The config's models and data declarations that nothing matches, where a whole project was checked.
    unmatched: list[str] = field(default_factory=list)


def check(
    paths: Iterable[str | Path],
    *,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    buffers: Mapping[Path, str] | None = None,
    cache: bool = True,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    rescan: bool = True,
    force_exclude: bool = False,
    noqa: bool = True,
    session: Session | None = None,
    each_step: bool = False,
    stories: bool = False,
) -> Report:
    """Check files and folders. Raises UsageError for a missing path, an unknown code or a wrong config.

    `select` and `ignore` take codes or prefixes. `buffers` maps paths to unsaved text, which replaces the content
    on disk; the file need not exist. `progress` gets the number of programs analysed and their total.
    `force_exclude` applies the config's `exclude` to named files too, for a caller that names them all.
    `noqa=False` lets `# noqa` comments suppress nothing. With `each_step`, the steps of one chain that leak into one
    split are a finding each. With `stories`, the report tells each evaluation.

    A caller that checks a tree one file at a time, or a file after each edit, passes the same `session` each time.
    With `rescan=False` it promises that no file changed on disk since, so that the project is not listed again.
    """
    Config().enabled_codes(select, ignore)  # a wrong code is refused even if there is no file to check
    with _ONE_AT_A_TIME:
        recall = (session or Session()).view(buffers or {}, Cache.of_user().folder if cache else None, rescan)
        workspace, folders = recall.workspace, recall.workspace.folders
        listing = folders.expand([paths] if isinstance(paths, str | Path) else paths, force_exclude)
        named: defaultdict[Root, set[str]] = defaultdict(set)
        for path in listing.files:
            named[folders.root_of(path)].add(path)
        configs = {root: folders.config(root) for root in named}
        entries = programs_for(recall, named, jobs)
        # In a monorepo, one program can matter to several roots.
        programs = list(dict.fromkeys(entry for own in entries.values() for entry in own))
        codes = {root: config.enabled_codes(select, ignore) for root, config in configs.items()}
        detail = Detail.LOST_TRAILS if any("LK004" in own for own in codes.values()) else Detail.COUNT
        outcomes = _analyze(recall, programs, jobs, progress, Detail.STORIES if stories else detail)

        findings: dict[Root, list[Finding]] = {}
        judged: list[Outcome] = []
        idle: list[str] = []
        for root, files in named.items():
            enabled = codes[root]
            own = {entry: outcomes[entry] for entry in entries[root]}
            findings[root] = list(reported_findings(workspace, root, files, own, enabled, noqa, each_step))
            judged += evaluations(folders, files, own, enabled)
            if (configs[root].models or configs[root].data) and files >= folders.members(root):
                idle += unmatched(root.folder, configs[root], own.values())
        closed = [
            _closed_folder(folder)
            for folder in listing.unreadable
            if "LK001" in folders.config(folders.root_at(folder)).enabled_codes(select, ignore)
        ]
        workspace.index.save()

    # With several roots, the strictest of those that have findings decides.
    deciding = [root for root in named if findings[root]] or list(named)
    return Report(
        merge([*closed, *(finding for own in findings.values() for finding in own)]),
        len(listing.files),
        min((configs[root].fail_on for root in deciding), key=rank, default="warning"),
        sorted(
            f"{entry}: {failed.description}"
            for entry, failed in outcomes.items()
            if isinstance(failed, Failure) and not failed.is_limit
        ),
        Counter(each.verdict for each in judged),
        [each.story for each in judged if each.story],
        idle,
    )


def _analyze(
    recall: Recall,
    entries: Sequence[str],
    jobs: int | None,
    progress: Callable[[int, int], None] | None,
    detail: Detail,
) -> dict[str, Result | Failure]:
    outcomes: dict[str, Result | Failure] = {
        entry: known for entry in entries if (known := recall.result(entry)) and known.tells(detail)
    }
    missing = [entry for entry in entries if entry not in outcomes]
    with contextlib.closing(compute_all(recall.workspace, missing, jobs, detail)) as computed:
        for entry, outcome in computed:
            outcomes[entry] = outcome
            if isinstance(outcome, Result) and detail is not Detail.STORIES:
                recall.add(entry, outcome)
            if progress:
                progress(len(outcomes), len(entries))
    if progress and not missing:
        progress(len(entries), len(entries))
    return outcomes


def _closed_folder(folder: str) -> Finding:
    message = "this folder was not checked: it cannot be read"
    return Finding("LK001", "warning", message, "make it readable, or exclude it", Place(folder, 1, 1, 1, 2))
