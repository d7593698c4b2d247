"""The algebra of row sets.

A set of rows is a union of parts. A part is one source, narrowed by filters such as "the held-out side of that
split" or "from position k on". Two parts are disjoint when their filters contradict each other.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from enum import Enum
from operator import attrgetter
from typing import Literal, NamedTuple

from leaklint.facts.sites import Fact, Loop, Site

SetRole = Literal["train", "validation", "test"]
Comparison = Literal["<", "<=", "==", "in"]


class Source(Fact):
    """Where rows come from: a file, a data set, an aggregate, or a value that the analysis cannot see into."""

    kind: Literal["loaded", "aggregate", "random", "unknown"]
    role: SetRole | None = None
    site: Site | None = None
    path: str = ""
    keys: tuple[str, ...] = ()  # an aggregate has one row for each value of these columns
    parents: tuple[Source, ...] = ()  # what it was aggregated or otherwise made from
    by_time: bool = False  # it has one row for each step in time
    is_parameter: bool = False  # of a function that is run without a caller
    family: int = 0  # equal for the named parts of one data set, such as its "train" and its "test"


class Split(Fact):
    """One division of rows. Side 0 trains, where a library has `declared` it a split."""

    site: Site
    declared: bool = True
    shuffled: bool = False
    folds: bool = False
    grouped: bool = False
    ordered: bool = False  # known or presumed to respect time
    seed: Hashable = None
    sides: int = 2
    ignores_groups: bool = False  # it was given groups, and deals out single rows all the same
    splitter: str = ""
    classes: str | None = None  # the column that a splitter was given as the labels
    gap: int | None = 0  # the rows that an ordered split leaves out between its sides
    redrawn_by: tuple[Loop, ...] = ()  # the loops in each pass of which the same rows are dealt out anew
    previous_fold: Split | None = None


class Symbol(NamedTuple):
    """A number or text that is not known, but can be recognised."""

    key: int


class Fraction(NamedTuple):
    """A position, as a part of the length."""

    part: float


class Side(NamedTuple):
    split: Split
    side: int


class Span(NamedTuple):
    """A slice of the rows that `within` describes. An open end is None."""

    within: Filters
    start: Hashable
    stop: Hashable
    shuffled: int = 0  # the draw that put the rows in random order, if one did


class Where(NamedTuple):
    """The rows for which `subject comparison value` is `holds`."""

    subject: Hashable
    comparison: Comparison
    value: Hashable
    holds: bool


class SomeRows(NamedTuple):
    """Some of the rows, or all. Equal keys keep the same rows."""

    key: Hashable


class Observed(NamedTuple):
    """Exactly these rows, as a watched run saw them: one bit for each row's number."""

    members: int


Filter = Side | Span | Where | SomeRows | Observed
Filters = frozenset[Filter]
NO_FILTERS: Filters = frozenset()


class Part(NamedTuple):
    source: Source
    filters: Filters


Rows = frozenset[Part]
NO_ROWS: Rows = frozenset()
_MOST_PARTS = 24
_MOST_FILTERS = 24
# So few observed rows in common prove nothing: a lagged feature is found in the row before its own.
_SLIVER = 0.05
_YEARS = frozenset(range(1950, 2100))


class Relation(Enum):
    DISJOINT = 0
    UNKNOWN = 1
    OVERLAP = 2


_source_of, _filters_of = attrgetter("source"), attrgetter("filters")


def whole(source: Source) -> Rows:
    return frozenset((Part(source, NO_FILTERS),))


def sources(rows: Rows) -> set[Source]:
    return set(map(_source_of, rows))


def all_loaded(rows: Rows) -> bool:
    return all(part.source.kind == "loaded" for part in rows)


def common_filters(rows: Rows) -> Filters:
    return frozenset.intersection(*map(_filters_of, rows)) if rows else NO_FILTERS


def sides(rows: Rows) -> list[Side]:
    """The sides of splits that all these rows are on, oldest first."""
    return _in_order(filters) if (filters := common_filters(rows)) else []


def _in_order(filters: Filters) -> list[Side]:
    return sorted((each for each in filters if type(each) is Side), key=lambda side: side.split.site.time)


def known(filters: Iterable[Filter]) -> Filters:
    return frozenset(each for each in filters if type(each) is not SomeRows)


def narrow(rows: Rows, filters: Iterable[Filter]) -> Rows:
    added = frozenset(filters)
    if not added:
        return rows
    parts = [part for part in rows if not _contradictions(part.filters, added)] or rows
    # Long chains forget their older filters, which keeps the cost of a comparison bounded.
    most = _MOST_FILTERS * (2 if any(type(each) is Side for each in added) else 1)
    return frozenset(Part(source, (held if len(held) < most else _condensed(held)) | added) for source, held in parts)


def _condensed(filters: Filters) -> Filters:
    return frozenset([*_in_order(filters)[: _MOST_FILTERS // 2], SomeRows(hash(filters))])


def widen(rows: Rows, filters: Iterable[Filter]) -> Rows:
    """The rows as they were without these filters."""
    gone = frozenset(filters)
    return frozenset(Part(source, held - gone) for source, held in rows) if gone else rows


def opposite(kept: Filter) -> Filter:
    if isinstance(kept, Side) and kept.split.sides == 2:
        return Side(kept.split, 1 - kept.side)
    if isinstance(kept, Where):
        return kept._replace(holds=not kept.holds)
    if isinstance(kept, Span) and (kept.start is None) != (kept.stop is None):
        return kept._replace(start=kept.stop, stop=kept.start)
    return Where(kept, "in", None, False)


def union(sets: Iterable[Rows]) -> Rows:
    """All the rows, with both sides of one split joined back into what was split."""
    parts = {part for rows in sets for part in rows}
    if len(parts) > 1 and (members := _members(parts)):
        shared = frozenset(each for each in common_filters(frozenset(parts)) if type(each) is not Observed)
        return frozenset((Part(next(iter(parts)).source, shared | {Observed(members)}),))
    if len(parts) > _MOST_PARTS:
        return whole(Source("unknown"))
    while len(parts) > 1 and (joined := _rejoined(parts)):
        parts.add(joined)
        parts = {part for part in parts if part.source is not joined.source or not joined.filters < part.filters}
    return frozenset(parts)


def _members(parts: Iterable[Part]) -> int:
    """The rows of these parts if they were observed, and else none."""
    members = 0
    for _, filters in parts:
        if not (own := [each.members for each in filters if type(each) is Observed]):
            return 0
        members |= own[0]
    return members


def _rejoined(parts: set[Part]) -> Part | None:
    for source, filters in parts:
        for each in filters:
            rest = filters - {each}
            if Part(source, rest | {opposite(each)}) in parts or Part(source, rest) in parts:
                return Part(source, rest)
    return None


def relation(first: Rows, second: Rows) -> Relation:
    if not first or not second:
        return Relation.UNKNOWN
    found = [_relation(a, b) for a in first for b in second]
    return next(each for each in (Relation.OVERLAP, Relation.UNKNOWN, Relation.DISJOINT) if each in found)


def overlap(first: Rows, second: Rows) -> bool:
    return relation(first, second) is Relation.OVERLAP


def contains(outer: Rows, inner: Rows) -> bool:
    if members := _members(inner):
        return not members & ~_members(outer)
    return bool(inner) and all(any(a.source is b.source and _implied(a, b) for a in outer) for b in inner)


def _implied(outer: Part, inner: Part) -> bool:
    if not (own := outer.filters - inner.filters):
        return True
    return _meet(own, others := inner.filters - outer.filters) and _encloses(*own, *others)


def _encloses(a: Filter, b: Filter) -> bool:
    if type(a) is not Span or type(b) is not Span or a.shuffled != b.shuffled:
        return False
    starts = a.start is None or (b.start is not None and _before(b.start, a.start) is False)
    return starts and (a.stop is None or (b.stop is not None and _before(a.stop, b.stop) is False))


def separators(first: Rows, second: Rows) -> set[Filter]:
    """The filters of `second` that keep it apart from `first`."""
    pairs = [(a.filters, b.filters) for a in first for b in second if a.source is b.source]
    return {each for a, b in pairs for each in _contradictions(a, b)}


def _relation(a: Part, b: Part) -> Relation:
    if a.source is not b.source:
        return Relation.DISJOINT
    only_a, only_b = a.filters - b.filters, b.filters - a.filters
    if not only_a or not only_b:
        return Relation.OVERLAP
    if first := _members((a,)):
        second = _members((b,))
        shared, fewer = (first & second).bit_count(), min(first.bit_count(), second.bit_count())
        return Relation.OVERLAP if shared > _SLIVER * fewer else Relation.UNKNOWN if shared else Relation.DISJOINT
    if _contradictions(only_a, only_b):
        return Relation.DISJOINT
    if _independent(only_a, only_b) or _independent(only_b, only_a) or _meet(only_a, only_b):
        return Relation.OVERLAP
    return Relation.UNKNOWN


def _independent(drawn: Filters, other: Filters) -> bool:
    """A random draw meets every other subset, but two draws with one seed may be the same draw."""
    splits = [each.split for each in other if isinstance(each, Side)]
    if any(split.folds for split in splits):
        return False
    seeds = {split.seed for split in splits} - {None}
    random = [each for each in drawn if isinstance(each, Side) and (each.split.shuffled or each.split.folds)]
    if not random or any(side.split.seed in seeds for side in random):
        return False
    if any(_may_share_seed(side.split, split) for side in random for split in splits):
        return False
    return len(random) == len(drawn) or all(isinstance(each, Where) for each in other)


def _may_share_seed(first: Split, second: Split) -> bool:
    """Where one script is given its seed, it may well be given that of the other."""
    seeds = first.seed, second.seed
    return first.site.path != second.site.path and None not in seeds and Symbol in map(type, seeds)


def _meet(first: Filters, second: Filters) -> bool:
    if len(first) != 1 or len(second) != 1:
        return False
    (a,), (b,) = first, second
    if isinstance(a, Side) and isinstance(b, Side):
        # One fold trains on the rows that the next holds out, unless the folds move forward in time.
        return 0 in (a.side, b.side) and (a.split.previous_fold is b.split or b.split.previous_fold is a.split)
    if isinstance(a, Where) and isinstance(b, Where) and a.subject == b.subject and _allowed(a) & _allowed(b):
        return True  # `year.isin([2019, 2020])` and `year == 2020`
    if isinstance(a, Where) and isinstance(b, Where) and a.subject == b.subject and a.holds != b.holds:
        below, above = (a, b) if a.holds else (b, a)
        return {a.comparison, b.comparison} <= {"<", "<="} and _reaches_over(below, above) is True
    if not isinstance(a, Span) or not isinstance(b, Span) or a.within != b.within:
        return False
    if a.shuffled != b.shuffled:
        return True  # a slice of the shuffled rows is a random draw
    return (a.start is None and b.start is None) or (_before(b.start, a.stop) and _before(a.start, b.stop)) is True


def _reaches_over(below: Where, above: Where) -> bool | None:
    """`year <= 2020` and `year >= 2020` share a year. On any other bound there may lie hardly a row."""
    is_inclusive = (below.comparison, above.comparison) == ("<=", "<") and below.value in _YEARS
    return (is_inclusive and below.value == above.value) or _before(above.value, below.value)


def _allowed(test: Where) -> set[Hashable]:
    """The constants that a test lets through by naming them."""
    named = test.value if test.comparison == "in" and type(test.value) is tuple else (test.value,)
    is_listing = test.holds and (test.comparison == "==" or named is test.value)
    return {each for each in named if type(each) in (int, str) and "\0" not in str(each)} if is_listing else set()


def _before(start: Hashable, stop: Hashable) -> bool | None:
    """Whether `start` is below `stop`, or None if they cannot be compared."""
    if start is None or stop is None:
        return True
    if start == stop:
        return False
    if isinstance(start, int | float) and isinstance(stop, int | float) and (start < 0) == (stop < 0):
        return start < stop
    if isinstance(start, Fraction) and isinstance(stop, Fraction):
        return start < stop
    if isinstance(start, str) and isinstance(stop, str):
        return start < stop
    return None


def _contradictions(first: Filters, second: Filters) -> list[Filter]:
    return [b for b in second if any(_contradict(a, b) or _contradict(b, a) for a in first)]


def _contradict(a: Filter, b: Filter) -> bool:
    if isinstance(a, Side) and isinstance(b, Side):
        if b.split.previous_fold is a.split:
            return b.side == 1 and (a.side == 1 or b.split.ordered)
        return a.split is b.split and a.side != b.side
    if isinstance(a, Span) and isinstance(b, Span):
        if a.within != b.within or a.shuffled != b.shuffled:
            return False
        early = _before(b.start, a.stop)
        # A head and a later slice are meant to be apart, even if the later one reaches back for a warm-up.
        return early is False or (early is None and a.start is None)
    if isinstance(a, Observed) and isinstance(b, Observed):
        return not a.members & b.members
    if isinstance(b, Where) and b.subject == a:
        return True
    if isinstance(a, Where) and isinstance(b, Where) and a.subject == b.subject:
        if a.comparison in ("<", "<=") and b.comparison in ("<", "<="):
            return a.holds and not b.holds and not _reaches_over(a, b)
        if a.comparison == b.comparison:
            return a.holds != b.holds if a.value == b.value else a.holds and b.holds
        if b.comparison == "==" and b.holds and a.comparison != "in":
            within = _before(b.value, a.value) or (a.comparison == "<=" and a.value == b.value)
            return within != a.holds and _before(b.value, a.value) is not None
    return False
