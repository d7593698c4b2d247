"""From what the watcher saw to findings, merged with the static ones, and to the notes that follow them."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from leaklint.api import check
from leaklint.cache import Cache
from leaklint.catalog import FIXABLE_CODES
from leaklint.checks.wording import Locate
from leaklint.engine.reported import ignored_by_file, merge
from leaklint.engine.suppressions import Suppressions
from leaklint.facts.observed import STEM, MixedTime, NotFollowed, PartlyTrained, PooledStatistic, Proxy, SharedEntities
from leaklint.facts.sites import Fact
from leaklint.facts.trace import Fit, Use
from leaklint.findings import Finding, Place
from leaklint.project.folders import Root
from leaklint.project.workspace import Workspace
from leaklint.report.places import location
from leaklint.report.words import counted
from leaklint.runtime.watch.watcher import MOST_PASSES, Watcher
from leaklint.texts import Texts

if TYPE_CHECKING:
    from leaklint.config import Config
    from leaklint.runtime.watch.cases import Case
    from leaklint.runtime.watch.recorder import Recorder
    from leaklint.runtime.watch.signs import Sign

Progress = Callable[[], AbstractContextManager[Callable[[int, int], None] | None]]
_DECLARED = {
    SharedEntities: ("LK401", "group-columns"),
    MixedTime: ("LK301", "time-columns"),
    Proxy: ("LK603", "post-outcome-columns"),
}
# Rules that may each report one and the same fault.
_FAMILIES = ("LK101 LK102 LK103 LK104", "LK201 LK203", "LK401 LK402", "LK501 LK502 LK504", "LK601 LK602 LK603")


class Outcome(NamedTuple):
    findings: list[Finding]
    files: int
    root: Root
    evaluations: int
    gaps: list[str]  # what was not followed, tested or measured
    declaration: str
    errors: list[str]  # of the static check
    may_be_fixed: bool  # `leaklint fix` knows only what the code shows


def conclude(
    watcher: Watcher,
    program: str,
    texts: Texts,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    progress: Progress = nullcontext,
) -> Outcome:
    """The watcher must be off."""
    recorder = watcher.recorder
    files = sorted(
        path for path in {program, *watcher.stack.files()} if os.path.isfile(path) or Path(path) in texts.buffers
    )
    locate = watcher.stack.locator(texts)
    apart: list[Use] = []
    gaps = list(_examine(watcher, recorder, locate, progress, apart)) if recorder else []
    static = check(files, select=select, ignore=ignore, buffers=texts.buffers, jobs=1)
    workspace = Workspace({str(path): text for path, text in texts.buffers.items()}, Cache(None))
    root = workspace.folders.root_of(program)
    config = workspace.folders.config(root)
    facts = recorder.writer.facts if recorder else []

    seen: list[Finding] = []
    if recorder and facts:
        from leaklint.runtime.watch.judging import findings_of

        seen = watcher.guarded(findings_of, recorder.writer.trace(), locate, config) or []
    enabled, suppressions = config.enabled_codes(select, ignore), Suppressions(workspace.index, noqa=True)
    ignored = ignored_by_file(workspace, root, {program, *(each.place.path for each in seen)})
    seen = [each for each in seen if each.code in enabled - ignored[program] - ignored[each.place.path]]
    shown = [each for each in seen if not suppressions.suppress(each)]
    # A comment that only this run's findings need is not unused.
    excused = {
        (at.path, at.cell, line) for each in seen if each not in shown for at in each.places for line in _lines(at)
    }
    stated = [each for each in static.findings if each.code != "LK003" or not _is_beside(each.place, excused)]
    findings = _merged([each for each in stated if not _is_refuted(each, apart, facts, locate)], shown)

    lost = {each.site.spot: each for each in facts if isinstance(each, NotFollowed)}
    gaps += (f"{location(locate(x.site, '', 'cause'))}: not followed: `{x.what}` {x.reason}" for x in lost.values())
    for site in watcher.cut_short.values():
        gaps.append(f"{location(locate(site, '', 'cause'))}: only the first {MOST_PASSES} calls were watched")
    gaps += (f"a fault in leaklint left part of the run unwatched. Please report it: {x}" for x in watcher.faults)
    declaration = _declaration(facts, {each.code for each in shown}, root, config)
    evaluations = recorder.cases.examined if recorder else 0
    may_be_fixed = any(each.code in FIXABLE_CODES for each in stated)
    return Outcome(findings, static.files, root, evaluations, gaps, declaration, static.errors, may_be_fixed)


def _examine(
    watcher: Watcher, recorder: Recorder, locate: Locate, progress: Progress, apart: list[Use]
) -> Iterator[str]:
    """Add what the data shows to the trace, and uses of surely unseen rows to `apart`. Yield what could not be done."""
    import numpy as np

    from leaklint.runtime.watch.signs import signs
    from leaklint.runtime.watch.signs.study import Study

    def examine(case: Case) -> list[Sign]:
        study = Study(case, recorder.ledger, recorder.dropped)
        with np.errstate(all="ignore"):
            found = list(signs(case, study))
        if not found and case.is_scored and study.is_untraced and any(each.loaded for each in recorder.ledger.tables):
            untraced[case.use.site.spot] = locate(case.use.site, "", "cause")
        if study.is_surely_apart:
            apart.append(case.use)
        return found

    untraced: dict[int, Place] = {}
    found: dict[object, tuple[Case, Sign]] = {}
    for case in recorder.cases.take():
        for sign in watcher.guarded(examine, case) or ():
            assert case.use.fit
            key = type(sign.observation), case.use.fit.site.spot
            if found.setdefault(key, (case, sign))[1] is sign:
                recorder.writer.add(sign.observation)
    for place in untraced.values():
        yield f"{location(place)}: these rows were not traced to a loaded table, so only their features were tested"
    if recorder.cases.left_out:
        yield f"the data of {counted(recorder.cases.left_out, 'further evaluation')} was not tested"
    measurable = [
        pair for pair in found.values() if not isinstance(pair[1].observation, PartlyTrained | PooledStatistic)
    ]
    if watcher.measures and measurable:
        from leaklint.runtime.watch.refit import measure

        with progress() as advance:
            for sign, result in watcher.guarded(measure, measurable, advance) or ():
                if isinstance(result, str):
                    yield f"{location(locate(sign.observation.use.site, '', 'cause'))}: not measured, because {result}"
                else:
                    recorder.writer.add(result)


def _lines(place: Place) -> range:
    return range(place.line, place.end_line + 1)


def _is_beside(comment: Place, lines: set[tuple[str, int | None, int]]) -> bool:
    return any((comment.path, comment.cell, comment.line + below) in lines for below in (0, 1))


def _is_refuted(finding: Finding, apart: list[Use], facts: Sequence[Fact], locate: Locate) -> bool:
    """The code seemed to score a model on its training rows, and the run shows that the rows were others."""
    if finding.code == "LK503":
        return any(_meet(locate(x.fit.site, "", "fit"), place) for x in apart if x.fit for place in finding.places)
    if finding.code != "LK502":
        return False
    fits = [each for each in facts if isinstance(each, Fit) and _meet(locate(each.site, "", "fit"), finding.place)]
    scores = [place for place in finding.related if place.role == "score"]
    uses = [each for each in facts if isinstance(each, Use) and each.fit in fits]
    uses = [use for use in uses if any(_meet(locate(use.site, "", "score"), place) for place in scores)]
    # A model that is fitted several times may keep its weights.
    return len(fits) == 1 and not fits[0].earlier and bool(uses) and all(use in apart for use in uses)


def _merged(static: list[Finding], seen: list[Finding]) -> list[Finding]:
    """Of two findings for one fault, the run's stays if it has counts to show, and else the one that `check` gives."""

    def same(first: Finding, second: Finding) -> bool:
        is_kin = first.code == second.code or any({first.code, second.code} <= {*x.split()} for x in _FAMILIES)
        if not is_kin or first.code != second.code == "LK402":
            return False
        if first.code != second.code or first.code in ("LK103", "LK201", "LK203", "LK301", "LK401"):
            return any(_meet(a, b) for a in first.places for b in second.places if "call" not in (a.role, b.role))
        return any(_meet(a, b) for a in first.steps for b in second.steps)

    with_counts = [each for each in seen if each.code in ("LK301", "LK401") and each.severity != "note"]
    static = [each for each in static if not any(x.code == each.code and same(each, x) for x in with_counts)]
    return merge([*static, *(each for each in seen if not any(same(known, each) for known in static))])


def _meet(first: Place, second: Place) -> bool:
    is_here = (first.path, first.cell) == (second.path, second.cell)
    return is_here and first.line <= second.end_line and second.line <= first.end_line


def _declaration(facts: Sequence[Fact], codes: set[str], root: Root, config: Config) -> str:
    tables: defaultdict[str, defaultdict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for fact in facts:
        if isinstance(fact, SharedEntities | MixedTime | Proxy) and fact.column and fact.column.path:
            code, key = _DECLARED[type(fact)]
            if code in codes and not fact.column.name.startswith("#") and not fact.column.name.endswith(STEM):
                path = Path(os.path.realpath(fact.column.path))
                shown = path.relative_to(root.folder) if path.is_relative_to(root.folder) else Path(path.name)
                columns = (fact.column, *(fact.partners if isinstance(fact, Proxy) else ()))
                entries = [config, *(entry for pattern, entry in config.data.items() if path.match(pattern))]
                declared = {name for entry in entries for name in getattr(entry, key.replace("-", "_"))}
                if new := [each.name for each in columns if each.name not in declared]:
                    tables[shown.as_posix()][key] |= dict.fromkeys(new)
    return "\n\n".join(_table(path, keys) for path, keys in tables.items())


def _table(path: str, keys: Mapping[str, Mapping[str, None]]) -> str:
    """JSON's strings are TOML's too."""
    lines = [f"{key} = {json.dumps(list(names), ensure_ascii=False)}" for key, names in keys.items()]
    return "\n".join([f"[tool.leaklint.data.{json.dumps(path, ensure_ascii=False)}]", *lines])


def notes(outcome: Outcome) -> list[str]:
    """The lines that follow the findings."""
    lines = [f"Internal error: {line}" for error in outcome.errors for line in error.splitlines()]
    lines += (f"Note: {gap}" for gap in outcome.gaps)
    if outcome.declaration:
        lines += ["", "To have `leaklint check` look for this from now on, add to pyproject.toml:", ""]
        lines += outcome.declaration.split("\n")
    return lines
