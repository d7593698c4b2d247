"""Column lineage: the marks of each column of a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from leaklint.facts.marks import HOLE, NO_MARKS, UNNAMED, Flag, LookAhead, Mark, Marks, bounded, events, without_inputs
from leaklint.facts.placeholders import origin_of

# Among the dropped columns: whatever came beside this table in one bundle, such as its labels.
SIBLINGS = "*"
_ACCUSING = frozenset((str, LookAhead))
_RANDOM = frozenset((Flag.SCATTERED,))  # noise in some columns does not make a draw of one that is picked by name


def _fits(pattern: str, name: str) -> bool:
    """Whether `name` may be the column that was made as `f"lag_{k}"`."""
    head, hole, _ = pattern.partition(HOLE)
    return bool(hole and head) and name.startswith(head) and name.endswith(pattern.rpartition(HOLE)[2])


def _spelt_alike(names: tuple[str, ...]) -> bool:
    """Whether those that differ are different columns. `cfg.target` and `"label"` may be the same."""
    return "<" not in "".join(names) or len(set(map(origin_of, names))) < 2


def _vague(marks: Marks) -> Marks:
    """Drop the marks that accuse one particular column, for when that column may be gone."""
    return frozenset([mark for mark in marks if type(mark) not in _ACCUSING])


class Columns:
    """Immutable. An `open` table also has every column of its source that is neither `named` nor `dropped`."""

    __slots__ = ("_marks", "dropped", "exact", "named", "open", "rest")

    def __init__(
        self,
        named: Mapping[str, Marks],
        rest: Marks = NO_MARKS,
        open: bool = False,
        dropped: frozenset[str] = frozenset(),
        exact: bool = True,
    ) -> None:
        self.named = named
        self.rest = rest  # the marks of each column that is not named
        self.open = open
        self.dropped = dropped
        self.exact = exact  # False once an unknown choice of columns was made
        self._marks: Marks | None = None

    @property
    def marks(self) -> Marks:
        if self._marks is None:
            self._marks = self.rest.union(*self.named.values())
        return self._marks

    @property
    def only_name(self) -> str | None:
        """The name, if this is a single named column."""
        return next(iter(self.named)) or None if len(self.named) == 1 and not self.open else None

    def surely_has(self, name: str) -> bool:
        """For a column of the source: whether it is still there."""
        is_kept = self.open and self.dropped.isdisjoint((name, SIBLINGS)) and _spelt_alike((name, *self.dropped))
        return self.exact and (name in self.named or is_kept)

    def surely_holds(self, mark: Mark) -> bool:
        """Whether a column with this mark is there, even if an unknown choice of them was made."""
        return self.exact or not self.open or mark in self.rest

    def get(self, name: str) -> Marks:
        if name in self.named:
            return self.named[name]
        if made := [marks for pattern, marks in self.named.items() if HOLE in pattern and _fits(pattern, name)]:
            return _vague(NO_MARKS.union(*made)) | {name}
        if HOLE in name or not self.open:
            return (_vague(self.marks) - _RANDOM) | self._kept_by_any_pick() | {name}
        own = {UNNAMED if UNNAMED in self.rest else name}
        return (without_inputs(self.rest) | _vague(self.named.get(UNNAMED, NO_MARKS)) | own) - _RANDOM

    def found(self, name: str) -> Columns:
        """The same columns, now that this one is known to be among them."""
        named = {**self.named, name: self.get(name) | {name}}
        return Columns(named, self.rest, self.open, self.dropped - {name}, self.exact)

    def select(self, names: Iterable[str]) -> Columns:
        return Columns({name: self.get(name) for name in names})

    def assign(self, name: str, marks: Marks) -> Columns:
        named = dict(self.named)
        if name not in marks and name:
            # What was computed from the old column owes nothing to the new one.
            named = {key: held - {name} | {UNNAMED} if name in held else held for key, held in named.items()}
        named[name] = bounded(marks) | {name} | (named.get(name, NO_MARKS) if HOLE in name or not name else NO_MARKS)
        return Columns(named, self.rest, self.open, self.dropped - {name}, self.exact)

    def drop(self, names: Iterable[str]) -> Columns:
        gone = frozenset(names)
        named = {name: marks for name, marks in self.named.items() if name not in gone}
        left = Columns(named, self.rest, self.open, self.dropped | gone, self.exact)
        missed = gone - self.named.keys()
        may_miss = missed and (any(HOLE in name for name in (*missed, *named)) or UNNAMED in named)
        return left.unsure() if may_miss or (missed and not _spelt_alike((*missed, *named))) else left

    def unsure(self) -> Columns:
        """Some of these columns, we do not know which."""
        forget = without_inputs if self.only_name else _vague
        shared = self._kept_by_any_pick()
        named = {name: forget(marks) | shared for name, marks in self.named.items()}
        rest = without_inputs(self.rest) | (self.rest & {UNNAMED})
        return Columns(named, rest, self.open, self.dropped, exact=False)

    def _read_ahead_by_all(self) -> list[LookAhead]:
        each = [*self.named.values(), *([self.rest] if self.open else ())]
        return [mark for mark in self.marks if isinstance(mark, LookAhead) and all(mark in one for one in each)]

    def _kept_by_any_pick(self) -> Marks:
        """The look-ahead that stays, whichever of several known columns is picked."""
        return NO_MARKS if self.open or len(self.named) < 2 else frozenset(self._read_ahead_by_all())

    def renamed_blindly(self) -> Columns:
        """The same columns under unknown new names, so any name may mean any of them."""
        # Each mode of a decomposition reads ahead. A lead may only share its name with the lags beside it.
        filters = (mark for mark in self._read_ahead_by_all() if mark.how == "filter")
        return Columns({}, _vague(self.marks).union(filters), open=True, exact=False)

    def shifted(self) -> Columns:
        """The same columns, each with the values of other rows: none is what its name says any more."""
        return Columns(self.named, self.rest | {UNNAMED}, self.open, self.dropped, exact=False)

    def map(self, change: Callable[[Marks], Marks]) -> Columns:
        named = {name: change(marks) for name, marks in self.named.items()}
        rest = change(self.rest) if self.open or not named or self.rest else self.rest
        return Columns(named, rest, self.open, self.dropped, self.exact)

    def add(self, marks: Marks) -> Columns:
        return self.map(lambda held: held if marks <= held else bounded(held | marks)) if marks else self

    def plus(self, other: Columns) -> Columns:
        """The columns of both."""
        if other is self:
            return self
        named = dict(self.named)
        for name, marks in other.named.items():
            named[name] = named[name] | marks if name in named else marks
        dropped = (self.dropped if self.open else frozenset()) | (other.dropped if other.open else frozenset())
        # What only one of the tables reads ahead is in some of the columns, not in each.
        partial = NO_MARKS
        if self.open and other.open and (ahead := events(self.rest ^ other.rest, LookAhead)):
            partial = frozenset(ahead)
            named[UNNAMED] = named.get(UNNAMED, NO_MARKS) | partial
        return Columns(
            named,
            (self.rest | other.rest) - partial,
            self.open or other.open,
            dropped.difference(named),
            self.exact and other.exact,
        )


NO_COLUMNS = Columns({})
ANY_COLUMNS = Columns({}, open=True)


def anonymous(symbol: int, dropped: frozenset[str] = frozenset()) -> Columns:
    """Unknown columns, under a made-up name by which they are recognised if they end up in another table."""
    return Columns({}, frozenset((f"{HOLE}{symbol}",)), open=True, dropped=dropped)


def unnamed(marks: Marks) -> Columns:
    return Columns({UNNAMED: bounded(marks)}) if marks else NO_COLUMNS


def one_column(name: str, marks: Marks = NO_MARKS) -> Columns:
    return Columns({name: marks | {name}})
