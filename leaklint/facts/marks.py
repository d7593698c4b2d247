"""Marks: what a value carries along from the operations that made it.

Each column has its own marks. What happens to the rows themselves is marked in the table's history.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Literal, TypeVar

from leaklint.facts.rows import Rows, SomeRows, Source, Span, Split
from leaklint.facts.sites import Event, Loop

UNNAMED = ""  # stands for every column whose name is not known
HOLE = "\0"  # stands for an unknown stretch of a text
RANK_IN_GROUP = f"{HOLE}rank"  # the column that numbers the rows of each key
Ahead = Literal["shift", "window", "join", "fill", "filter", "statistic", "reversed"]
_MOST_MARKS = 256


class Flag(Enum):
    NEGATIVE = "a number with a minus sign"
    MISSING = "it only says which values are missing"
    SCATTERED = "a random number for each row, or its position modulo something"
    DISTANCE = "how far a score is from some value"
    RUNNING = "a running total"
    LATER = "a time with something added to it"
    TEST_COLUMN = "scores that were picked or ordered by a column that is called test"
    EXTRACTED = "a function read something out of each value, such as a field or a fingerprint"
    RANKED = "scores in sorted order"
    NUMERIC = "only the columns that hold numbers were kept"
    WRAPPER = "something unknown that was handed a model"
    TRANSPOSED = "in a history: rows and columns have changed places"
    LABELS = "in a history: it was split as the labels of other data"

    __hash__ = object.__hash__  # that of `Enum` is written in Python


# A string is the name of a column that the value was computed from, row by row.
Mark = Event | Loop | Flag | SomeRows | str
Marks = frozenset[Mark]
NO_MARKS: Marks = frozenset()


class Timed(Event):
    """The value reads other rows by position, so the rows are in time order."""

    ahead: bool = False
    horizon: int = 0  # how many rows ahead, where that is known
    slides: bool = False  # each sample is a window of rows
    after_split: bool = False  # of the whole series, at positions that were split before


class LookAhead(Event):
    """The value reads later rows."""

    how: Ahead
    implies_order: bool
    columns: frozenset[str] = frozenset()  # those that it reads, if all are known
    reach: int | None = None  # how many rows ahead, where that is known
    after_lag: bool = False  # the rows already hold lags, which leave the first of them empty


class WindowStatistic(Event):
    """A statistic over the whole of one moving slice."""

    rows: Rows


class Transformed(Event):
    """It went through a transformer that learns nothing."""


class Wired(Event):
    """It is the symbolic output of the layer or network `what`."""


class Window(Event):
    """A slice that moves with a loop. It is a batch or a backtest step until it is collected as one sample."""

    span: Span
    overlaps: bool
    after_split: bool = False  # its position is from one side of a split of the positions


class Partition(Event):
    """A column expression that works within each value of the column `what`."""


class Copies(Event):
    """History: some of these rows were copied or interpolated from `rows`."""

    rows: Rows
    drawn: bool = False  # by a draw with replacement
    inferred: bool = False  # the call has other uses, such as drawing values or joining blocks of columns


class Thinned(Event):
    """History: the rows were kept or dropped by their labels and those of their neighbours."""

    rows: Rows


class SplitCall(Event):
    """History: this call made `split`. Calls with one seed make the same split."""

    split: Split


class Shuffle(Event):
    """History: the rows were put in random order."""

    draw: int = 1  # how many shuffles there were since a seed was last set; two with one number may be the same


class Renumbered(Event):
    """History: the row labels were replaced by 0, 1, 2..."""


class Collected(Event):
    """History: `loop` gathered these rows, one or `several` in each pass."""

    loop: Loop
    several: bool


class Pieces(Event):
    """History: these rows are pieces, cut from whatever one pass of `loop` holds."""

    loop: Loop
    overlap: bool  # they are sliding windows


class Expanded(Event):
    """History: the call `what` made several rows of each."""


class CalledPieces(Event):
    """History: the variable `what` that held them says that these rows are pieces of something."""


class Recording(Event):
    """History: the value comes from one sound, scan or signal, which the call `what` read."""


class Repeated(Event):
    """History: the call `what` repeated each value of a vector."""


class Sorted(Event):
    """History: the rows were put in the order of these columns."""

    keys: tuple[str, ...]
    descending: bool = False  # by the last of them


class Listed(Event):
    """History: these are the files that match the pattern `what`."""


class Reloaded(Event):
    """History: the very same rows were read before, or were the training set before they got this name."""


class Joined(Event):
    """History: the rows were joined with rows of `others`."""

    keys: tuple[str, ...]
    others: tuple[Source, ...]
    to_many: bool  # the program declares that a key repeats


class OnePerKey(Event):
    """History: one row is left for each value of the column `what`."""


class Unread(Event):
    """History: the rows went through `what`, a call that nothing describes."""

    one_by_one: bool = False  # so it cannot have learned from one row for another


AnyEvent = TypeVar("AnyEvent", bound=Event)


def events(marks: Iterable[object], kind: type[AnyEvent]) -> list[AnyEvent]:
    """The marks of one kind, oldest first."""
    if not marks:
        return []
    found = [mark for mark in marks if isinstance(mark, kind)]
    if len(found) > 1:
        found.sort(key=lambda event: event.site.time)
    return found


def how_gathered(history: Marks) -> Marks:
    """What holds for a list of paths, and so for the files that are read from them."""
    return frozenset(mark for mark in history if isinstance(mark, Collected | Pieces | Copies | Expanded))


def bounded(marks: Marks) -> Marks:
    """Keep a very long lineage from growing further: its oldest and newest steps stay."""
    if len(marks) <= _MOST_MARKS:
        return marks
    steps, kept = events(marks, Event), _MOST_MARKS // 4
    others = [mark for mark in marks if not isinstance(mark, Event | str)]
    return frozenset((*steps[:kept], *steps[-kept:], *sorted(inputs(marks))[:kept], *others[:kept], UNNAMED))


def inputs(marks: Marks) -> set[str]:
    """The columns that a value was computed from."""
    return {mark for mark in marks if isinstance(mark, str)}


def without_inputs(marks: Marks) -> Marks:
    return frozenset([mark for mark in marks if type(mark) is not str]) if marks else marks


def without(marks: Marks, kind: type[Event]) -> Marks:
    return frozenset([mark for mark in marks if not isinstance(mark, kind)])


def loops_in(marks: Marks) -> Marks:
    return frozenset([mark for mark in marks if type(mark) is Loop])
