"""LK401 and LK402: one entity's rows land on both sides of a split."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.evidence import Evidence
from leaklint.checks.program import Program
from leaklint.checks.remedies import KeepGroups
from leaklint.checks.wording import Label, Leak, column, quoted
from leaklint.facts.marks import (
    HOLE,
    RANK_IN_GROUP,
    CalledPieces,
    Collected,
    Copies,
    Expanded,
    Joined,
    Listed,
    Marks,
    OnePerKey,
    Pieces,
    Repeated,
    Timed,
    Unread,
    events,
    inputs,
)
from leaklint.facts.rows import Source, Where, common_filters, sources, whole
from leaklint.facts.sites import Event, Loop, Site
from leaklint.facts.trace import Fit, KeyUsed, Learned, SplitMade, UniqueKey, Use
from leaklint.models import names


class Repeats(Event):
    """A sign that rows repeat per value of `what`."""

    is_subject: bool  # an entity whatever the task, as a patient is and a customer is not
    is_column: bool = True


def check(program: Program) -> Iterator[Leak]:
    yield from _ignored_groups(program)
    for evaluation in program.held_out:
        site = evaluation.mixed_at()
        if site and (repeats := next(_signs(program, evaluation, site), None)):
            key = column(repeats.what) if repeats.is_column else repeats.what
            sign = f"rows repeat per {key}" if repeats.is_column else f"{key} gives several rows"
            splitter = "`GroupKFold`" if evaluation.in_folds else "`GroupShuffleSplit`"
            scored: Label = (evaluation.scored_at if evaluation.measured else None, "scored here", "score")
            yield Leak(
                "LK401",
                "error" if repeats.is_subject else "warning",
                f"{sign} and the split ignores it, so the model is scored on entities that it knows",
                f"keep each entity on one side: use {splitter} with {key} as `groups`"
                if repeats.is_column
                else f"split first and cut up each side, or pass each piece's source as `groups` to {splitter}",
                (site, "splits rows, not entities", "split"),
                [(repeats.site, sign, "evidence"), scored],
                [evaluation],
                remedy=KeepGroups(site, repeats.what) if repeats.is_column else None,
            )


def _ignored_groups(program: Program) -> Iterator[Leak]:
    splits = [made.split for made in program.all(SplitMade)]
    # A call that takes any splitter passes its groups on for those that want them.
    generic = {(each.site.spot, each.site.calls) for each in splits if each.grouped}
    # Folds that no model meets are only being drawn.
    is_used = any(isinstance(fact, Fit | Use | Learned) for fact in program.run.facts) or not program.run.complete
    for split in splits if is_used else ():
        if split.ignores_groups and (split.site.spot, split.site.calls) not in generic:
            splitter = quoted(split.splitter, "plain K-fold")
            yield Leak(
                "LK402",
                "error",
                f"{splitter} ignores `groups`, so one group lands on both sides and the score is inflated",
                "use a splitter that honours them, such as `GroupKFold`, `StratifiedGroupKFold` or `GroupShuffleSplit`",
                (split.site, "`groups` has no effect here", "split"),
                spoils=[each for each in program.evaluations if each.split is split],
                remedy=KeepGroups(split.site, None),
            )


def _signs(program: Program, evaluation: Evaluation, mixed: Site) -> Iterator[Repeats]:
    kept = [each for each in common_filters(evaluation.rows) if isinstance(each, Where)]
    fixed = [each.subject for each in kept if each.comparison == "==" and each.holds]
    history = _still_apart(evaluation.history, mixed)
    # The name of a table is noted as its rows are dealt out.
    dealt = max([mixed.time, *(each.site.time + 1 for each in events(evaluation.history, CalledPieces))])
    found = [each for each in _in_history(program.evidence, history) if each.site.time < dealt]
    if collapsed := events(evaluation.history, OnePerKey):
        yield from (each for each in events(found, Repeats) if each.site.time > collapsed[-1].site.time)
    if collapsed or any(name == RANK_IN_GROUP or (isinstance(name, str) and names.is_visit(name)) for name in fixed):
        return
    declared = program.evidence.declared(evaluation.rows, "group_columns")
    yield from (Repeats(site, name, is_subject=True) for name, site in declared.items() if name not in fixed)
    # An unknown call may have left one row for each entity.
    for source in sources(evaluation.rows) if not _last_unread(evaluation.history, mixed) else ():
        unique = {each.what for each in program.evidence.about(source, UniqueKey)}
        found += (each for each in _of_source(program, source, evaluation.history) if each.what not in unique)
    timed = events(evaluation.marks, Timed)
    # A series of measurements has many rows for each of its people.
    for name, site in program.evidence.columns(evaluation.rows).items() if timed else ():
        if names.is_subject(name) or names.is_wearer(name, with_id=any(each.slides for each in timed)):
            found.append(Repeats(site, name, is_subject=True))
    # A model that is to tell who it is must have met each of them.
    target = evaluation.fit.target if evaluation.fit else None
    if target and not any(isinstance(step, Repeated | Copies) for step in evaluation.history):
        repeats = [each for each in events(target.history, Repeated) if each.site.time < mixed.time]
        found += (Repeats(x.site, f"each record whose label `{x.what}` repeats", False, False) for x in repeats)
    if evaluation.scores and evaluation.role != "validation":
        keys = (key for source in sources(evaluation.rows) for key in program.evidence.about(source, KeyUsed))
        found += (Repeats(key.site, key.what, False) for key in keys if key.how == "keeping whole")
    fixed += inputs(target.columns.marks) if target and target.columns.only_name else ()
    for each in events(found, Repeats):
        if not each.is_subject and evaluation.split and each.what == evaluation.split.classes:
            continue  # it is the label that the folds are stratified by
        if _is_dealt_by(each.what, evaluation):
            continue
        is_recording = each.site in {x.site for x in events(history, Pieces) if x.what}
        if each.what not in fixed and (each.is_subject or not timed or is_recording or names.is_wearer(each.what)):
            yield each


def _still_apart(history: Marks, mixed: Site) -> Marks:
    """Leave out the calls that took rows apart, where an unknown one may have put them together again."""
    unread = _last_unread(history, mixed)
    return history.difference(each for each in events(history, Expanded) if each.site.time < unread)


def _last_unread(history: Marks, mixed: Site) -> int:
    """When an unknown call last had the whole table before the split, or 0."""
    return max(
        (x.site.time for x in events(history, Unread) if not x.one_by_one and x.site.time < mixed.time), default=0
    )


def _is_dealt_by(key: str, evaluation: Evaluation) -> bool:
    """Whether hand-made folds follow a join on `key`, as when they are drawn for the ids and joined back."""
    split = evaluation.split
    if not split or split.declared:
        return False
    joins = [each for each in events(evaluation.history, Joined) if key in each.keys]
    return any(x.site.time < split.site.time and x.site.calls[:1] == split.site.calls[:1] for x in joins)


def _in_history(evidence: Evidence, history: Marks) -> Iterator[Repeats]:
    pooling = {each.loop for each in events(history, Collected) if each.several}
    for step in events(history, Event):
        if isinstance(step, Listed) and (entity := _entity_of_folders(step.what)):
            yield Repeats(step.site, entity, is_subject=True)
        elif isinstance(step, Expanded):
            yield Repeats(step.site, f"each row that `{step.what}` takes apart", False, is_column=False)
        elif isinstance(step, CalledPieces):
            yield Repeats(step.site, f"each source of `{step.what}`", False, is_column=False)
        elif isinstance(step, Pieces) and step.loop in pooling:
            is_file = step.loop.listing is not None or evidence.files[step.loop] or step.what
            # Sliding windows of anything but a file each are a matter of time order.
            if is_file or not step.overlap:
                yield Repeats(step.site, "each file" if is_file else "each record", False, is_column=False)
        elif isinstance(step, Collected):
            pooled = _entity_of_folders(step.loop.listing or "")
            if entity := pooled or (_entity_of_loop(evidence, step.loop) if step.several else None):
                yield Repeats(step.site, entity, is_subject=True)
        elif isinstance(step, Joined):
            known = {
                x.what
                for other in step.others
                if other.kind == "loaded"
                for x in _keys(evidence, other, history)
                if x.is_subject
            }
            repeated = [key for key in step.keys if key in known or (step.to_many and names.is_entity(key))]
            yield from (Repeats(step.site, key, is_subject=True) for key in repeated)


def _entity_of_folders(pattern: str) -> str | None:
    """`patient_*/*.wav` lists several files for each patient."""
    folders = [each for each in pattern.replace("\\", "/").split("/")[:-1] if "*" in each]
    return next(filter(None, map(names.entity_in_path, folders)), None)


def _entity_of_loop(evidence: Evidence, loop: Loop) -> str | None:
    """A loop goes through patients if its variable says so, or if it loads `patient_{n}.npy`."""
    spoken = [*loop.names, *(name for each in evidence.files[loop] for name in each.names)]
    pieces = [piece for each in evidence.files[loop] for piece in each.what.split("/") if HOLE in piece[1:]]
    return next(filter(None, (*map(names.entity_in_loop, spoken), *map(names.entity_in_path, pieces))), None)


def _keys(evidence: Evidence, source: Source, history: Marks) -> Iterator[Repeats]:
    """Authors also list and count ids only to see that they are unique, so those count for fewer names."""
    for key in [each for each in evidence.about(source, KeyUsed) if each.joins <= history]:
        is_entity = names.is_entity(key.what) or (key.how == "grouping" and names.words(key.what) == ("id",))
        # A loop that goes on to gather one sample in each pass may go through those groups.
        is_entity &= not any(x.site.time > key.site.time and not x.several for x in events(history, Collected))
        if names.is_subject(key.what) or (is_entity and (key.how != "listing" or names.is_wearer(key.what))):
            yield Repeats(key.site, key.what, names.is_subject(key.what))
    for parent in source.parents if len(source.keys) > 1 else ():
        yield from (each for each in _keys(evidence, parent, history) if each.what in source.keys and each.is_subject)


def _of_source(program: Program, source: Source, history: Marks) -> Iterator[Repeats]:
    columns = program.evidence.columns(whole(source))
    counts_visits = any(map(names.is_visit, columns))
    has_times = counts_visits or program.evidence.is_dated(source) or any(map(names.is_clock, columns))
    is_text = any(name.lower() in names.listed("documents") for name in columns)
    is_ratings = any(names.matches("ratings", name) for name in columns)
    for each in _keys(program.evidence, source, history):
        if not (is_text and each.what.lower() == "subject") and (each.is_subject or not is_ratings):
            yield each
    for name, site in columns.items():
        if names.matches("visit-numbers", name):
            yield Repeats(site, f"whoever {column(name)} counts the visits of", False, is_column=False)
        if names.is_subject(name) and not (has_times or is_text) and any(map(names.is_sample, columns)):
            yield Repeats(site, name, is_subject=False)  # a row for each picture or slide
        if names.matches("voices", name) and any(names.matches("file-columns", each) for each in columns):
            yield Repeats(site, name, is_subject=False)  # a row for each utterance
        if names.is_entity(name) and not is_text and any(names.matches("piece-numbers", each) for each in columns):
            yield Repeats(site, name, is_subject=False)  # a row for each frame of a video
        is_visited = names.is_entity(name) and counts_visits and not names.is_visit(name)
        if not is_text and (has_times if names.is_subject(name) else is_visited):
            yield Repeats(site, name, is_subject=True)
