"""How well the links of a leak were followed. That decides whether it is reported, and whether it may be an error.

A rule reasons as if the trace were exact. On real code, the more the analysis had to guess on the way, the more often a
finding is false. So each kind of guess is a doubt, and this is the one place that weighs them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from leaklint.checks.evaluations import Evaluation, last_side
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak
from leaklint.facts.marks import Collected, Marks, Unread, events, loops_in
from leaklint.facts.rows import (
    Observed,
    Relation,
    Rows,
    Side,
    SomeRows,
    Where,
    common_filters,
    contains,
    known,
    sides,
    sources,
)
from leaklint.facts.sites import Site
from leaklint.facts.trace import Fit, Learned, Score


class Doubt(Enum):
    UNREAD = "an unknown call"
    PICKED = "an unknown pick of rows"
    NO_ORIGIN = "rows of unknown origin"
    GATHERED = "rows that a loop puts together"
    JOINED = "several tables taken as one"
    HAND_SPLIT = "sets that no library call parts"
    TWO_NAMES = "rows that are called both training and held-out rows"
    TWO_ROLES = "rows that are called both validation and test rows"
    EVERY_ROLE = "three sets that cannot be told apart"
    HELPERS_NAME = "rows that only a helper calls the test set"
    BOTH_SIDES = "rows that seem to be on both sides of one split"
    NO_ROLE = "rows that nothing calls held out"
    NO_SCORE = "a fit or a score that is out of sight"
    UNSEEN_SET = "rows that come out of an unknown call and meet no score"
    HAND_SCORE = "arithmetic that is taken for a score"
    PER_PASS = "a step that sees other rows in each pass of a loop"
    PARTLY_SEEN = "a step that sees only some of the held-out rows"
    BRANCH = "a branch that may not run"
    DEEP = "a long chain of helpers"
    BURIED = "the inner workings of a library"
    NO_CALLER = "a function that nothing here calls"
    MADE_UP = "rows of random numbers"
    UNIT_TEST = "a unit test, which checks code and not a model"


# These were followed, if less surely than the rest. An error may have one of them, and no other doubt.
_SLIGHT = {Doubt.GATHERED, Doubt.JOINED, Doubt.HAND_SPLIT, Doubt.HAND_SCORE, Doubt.BRANCH, Doubt.DEEP}
_OF_ROWS = {
    Doubt.UNREAD,
    Doubt.PICKED,
    Doubt.NO_ORIGIN,
    Doubt.GATHERED,
    Doubt.JOINED,
    Doubt.HAND_SPLIT,
    Doubt.TWO_NAMES,
}
_CHOICES = ("LK201", "LK202", "LK203")
# A doubt weighs 1, unless the rule's claim hangs on that very link. Real leaks have long trails too, so the mere number
# of doubts counts for much only in the rules that claim two things to be the same, or to be rivals.
_USUAL = {Doubt.HELPERS_NAME: 4, Doubt.BURIED: 3, Doubt.NO_ROLE: 6, Doubt.BOTH_SIDES: 7, Doubt.UNIT_TEST: 5}
_WARY = dict.fromkeys(Doubt, 2) | {Doubt.BOTH_SIDES: 7, Doubt.UNIT_TEST: 7}
# Where no library call is the cause, one lost step makes the same picture as the leak.
_OF_INFERRED = _WARY | {
    Doubt.HAND_SPLIT: 0,
    Doubt.TWO_ROLES: 0,
    Doubt.BRANCH: 1,
    Doubt.GATHERED: 3,
    Doubt.MADE_UP: 3,
    Doubt.TWO_NAMES: 3,
    Doubt.DEEP: 4,
    Doubt.HELPERS_NAME: 6,
    Doubt.NO_ROLE: 7,
    Doubt.EVERY_ROLE: 7,
}
_OF_ROLE = {Doubt.EVERY_ROLE: 7, Doubt.HELPERS_NAME: 6}
_OF_CHOICE = _OF_ROLE | {Doubt.HAND_SCORE: 3, Doubt.NO_SCORE: 3}
_WEIGHTS: Mapping[str, Mapping[Doubt, int]] = {
    "LK101": {Doubt.PER_PASS: 2, Doubt.PARTLY_SEEN: 4, Doubt.UNSEEN_SET: 3},
    "LK103": {Doubt.PER_PASS: 5, Doubt.PARTLY_SEEN: 4, Doubt.UNSEEN_SET: 3, Doubt.UNREAD: 2},
    "LK104": _WARY,
    "LK201": _OF_CHOICE,
    "LK202": _OF_CHOICE,
    "LK203": _WARY | _OF_ROLE | {Doubt.HAND_SCORE: 5, Doubt.HAND_SPLIT: 1},
    "LK402": {Doubt.NO_CALLER: 5},
    "LK502": {Doubt.EVERY_ROLE: 7, Doubt.NO_ORIGIN: 2, Doubt.HELPERS_NAME: 6, Doubt.TWO_ROLES: 0},
    "LK503": _WARY,
    "LK601": dict.fromkeys(Doubt, 4) | {Doubt.UNREAD: 2, Doubt.UNIT_TEST: 7},
}
_MOST_WEIGHT = 6
_DEEP_CALLS = 2
_BURIED_CALLS = 4


class Doubted(NamedTuple):
    """A leak that is not reported. What it would spoil was not followed."""

    leak: Leak
    doubts: frozenset[Doubt]


def weigh(program: Program, leaks: Iterable[Leak]) -> tuple[list[Leak], list[Doubted]]:
    """The leaks that stand, each as severe as its best trail allows, and those that do not."""
    standing, doubted = [], []
    for leak in leaks:
        witnesses = _witnesses(leak) if leak.needs_trail else ()
        trails = ((each, frozenset(_doubts(program, leak.at[0], each))) for each in witnesses)
        bearable = (doubts for each, doubts in trails if _weight(leak, each, doubts) <= _MOST_WEIGHT)
        if leak.at[0].path == program.unit_tests:
            doubted.append(Doubted(leak, frozenset((Doubt.UNIT_TEST,))))
        elif not witnesses:
            standing.append(leak)
        elif (first := next(bearable, None)) is None:
            doubted.append(Doubted(leak, frozenset(_doubts(program, leak.at[0], witnesses[0]))))
        elif leak.severity == "error" and not (_is_whole(first) or any(map(_is_whole, bearable))):
            standing.append(leak._replace(severity="warning"))
        else:
            standing.append(leak)
    return standing, doubted


def stands(program: Program, leaks: Iterable[Leak], notes: bool = False) -> bool:
    """Whether any of these is reported, as more than a note unless `notes` count."""
    return any(notes or each.severity != "note" for each in weigh(program, leaks)[0])


def _witnesses(leak: Leak) -> Sequence[Evaluation | Fit]:
    """A leak that is reported at a score rests on that score, whatever else it spoils."""
    scored = [each for each in leak.spoils if isinstance(each, Evaluation) and _scores_at(leak.at[0], each)]
    return scored or leak.spoils


def _scores_at(site: Site, evaluation: Evaluation) -> list[Score]:
    return [score for score in evaluation.scores if score.site is site]


def _is_whole(doubts: frozenset[Doubt]) -> bool:
    doubts -= {Doubt.MADE_UP}
    return doubts <= _SLIGHT and len(doubts) < 2


def _weight(leak: Leak, spoiled: Evaluation | Fit, doubts: frozenset[Doubt]) -> int:
    if leak.code in _CHOICES and isinstance(spoiled, Evaluation) and spoiled.role == "test":
        # To choose by the test set is a fault, whichever rows that set has. A cut without a fit may be a fold.
        is_loose_cut = not spoiled.fit and Doubt.PICKED in doubts and known(common_filters(spoiled.rows))
        doubts -= set() if is_loose_cut else _OF_ROWS
    # Far down a chain of helpers, a note is mostly about the workings of a library.
    weights = {**_USUAL, Doubt.DEEP: 3 if leak.severity == "note" else 1, **_WEIGHTS.get(leak.code, {})}
    weights |= _OF_INFERRED if leak.is_inferred else {}
    return sum(weights.get(each, 1) for each in doubts)


def _doubts(program: Program, fault: Site, spoiled: Evaluation | Fit) -> Iterator[Doubt]:
    rows = spoiled.features.rows if isinstance(spoiled, Fit) else spoiled.rows
    if any(Observed in map(type, part.filters) for part in rows):
        return  # a watched run guesses nothing
    yield from _of_setting(program, rows)
    if isinstance(spoiled, Fit):
        yield from _of_rows(rows, spoiled.features.history)
        yield from _of_code(fault, spoiled.site)
        return
    yield from _of_rows(rows | spoiled.trained_on, spoiled.history)
    yield from _of_code(fault, spoiled.scored_at)
    yield from _of_evaluation(program, fault, spoiled)
    yield from _of_step(fault, spoiled)


def _found(signs: Mapping[Doubt, object]) -> Iterator[Doubt]:
    return (doubt for doubt, sign in signs.items() if sign)


def _of_setting(program: Program, rows: Rows) -> Iterator[Doubt]:
    """Signs that this is no evaluation of a real model on real data."""
    kinds = {source.kind for source in sources(rows)}
    return _found(
        {
            Doubt.NO_CALLER: program.run.function and "unknown" in kinds,
            Doubt.MADE_UP: kinds == {"random"},
            Doubt.UNIT_TEST: program.unit_tests,
        }
    )


def _of_rows(rows: Rows, history: Marks) -> Iterator[Doubt]:
    return _found(
        {
            Doubt.UNREAD: events(history, Unread),
            Doubt.PICKED: any(SomeRows in map(type, part.filters) for part in rows),
            Doubt.GATHERED: events(history, Collected),
        }
    )


def _of_code(fault: Site, end: Site) -> Iterator[Doubt]:
    sites = fault, end
    return _found(
        {
            Doubt.BRANCH: any(site.conditions for site in sites),
            Doubt.DEEP: any(len(site.calls) > _DEEP_CALLS for site in sites),
            Doubt.BURIED: len(fault.calls) > _BURIED_CALLS,
        }
    )


def _of_evaluation(program: Program, fault: Site, evaluation: Evaluation) -> Iterator[Doubt]:
    rows, roles = evaluation.rows, program.evidence.roles
    scores = _scores_at(fault, evaluation) or evaluation.scores
    is_own_file = all(source.role and source.kind == "loaded" and not filters for source, filters in rows)
    is_declared = evaluation.split.declared if evaluation.split else not evaluation.filters and last_side(rows)
    # The treated and the untreated rows are no split.
    is_subgroup = Where in map(type, evaluation.filters)
    is_subgroup &= not (evaluation.split or evaluation.in_folds or evaluation.by_date)
    is_arithmetic = not any(score.what for score in scores)
    is_vague = not is_declared and (evaluation.is_blurred or is_subgroup)
    # What a method works out of its residuals more often is an estimate than a score.
    is_vague |= bool(scores) and all(each.site.fit_began for each in scores)
    return _found(
        {
            Doubt.PICKED: evaluation.fit and evaluation.relation is Relation.UNKNOWN,
            Doubt.NO_ORIGIN: any(source.kind == "unknown" for source in sources(rows)),
            Doubt.GATHERED: evaluation.is_gathered,
            Doubt.JOINED: len(rows) > 1,
            Doubt.HAND_SPLIT: not (is_own_file or is_declared),
            Doubt.TWO_NAMES: program.evidence.is_called_both(rows) and not rows < evaluation.trained_on,
            Doubt.TWO_ROLES: any({"validation", "test"} <= roles.get(part, set()) for part in rows),
            Doubt.EVERY_ROLE: program.evidence.has_every_role(rows),
            Doubt.HELPERS_NAME: program.evidence.is_renamed_test_by_helper(rows, not program.run.complete),
            Doubt.BOTH_SIDES: all(any(Side(x.split, x.side + 1) in held for x in sides(rows)) for _, held in rows),
            Doubt.NO_ROLE: not evaluation.role and is_arithmetic and is_vague,
            Doubt.NO_SCORE: not (evaluation.fit and evaluation.measured),
            Doubt.UNSEEN_SET: not evaluation.measured and events(evaluation.use.data.history, Unread),
            Doubt.HAND_SCORE: scores and not any(score.what for score in scores),
            Doubt.BRANCH: evaluation.conditions,
        }
    )


def _of_step(fault: Site, evaluation: Evaluation) -> Iterator[Doubt]:
    """Where the fault is a step that learned from the held-out rows."""
    steps = [each for each in events(evaluation.marks, Learned) if each.site.statement == fault.statement]
    gathering = {each.loop for each in events(evaluation.history, Collected)}
    passes = (loops_in(each.data.history) | gathering.intersection(each.site.loops) for each in steps)
    return _found(
        {
            Doubt.PER_PASS: steps and all(loops.difference(evaluation.use.site.loops) for loops in passes),
            Doubt.PARTLY_SEEN: steps and not any(contains(each.data.rows, evaluation.rows) for each in steps),
        }
    )
