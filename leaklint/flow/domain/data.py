"""The values that hold rows, or are computed from them. Each kind has a type."""

from __future__ import annotations

from collections.abc import Hashable
from typing import ClassVar, Self, TypeVar

from leaklint.facts.columns import ANY_COLUMNS, NO_COLUMNS, Columns, unnamed
from leaklint.facts.conditions import TRUTHY, Conditions, Equals
from leaklint.facts.marks import NO_MARKS, Flag, Mark, Marks
from leaklint.facts.rows import NO_ROWS, Filters, Rows, Source, Symbol, whole
from leaklint.facts.sites import Site
from leaklint.facts.trace import Sample
from leaklint.flow.domain.values import Const, External, Seq, Slice, Value, next_serial

# The rows of a column expression, such as `col("x")`, until a table evaluates it.
SOME_TABLE = whole(Source("loaded"))
# The rows of an index that fits any table.
POSITIONS = whole(Source("random"))
Kind = TypeVar("Kind", bound="Data")


class Data(Value):
    STATE: ClassVar[tuple[str, ...]] = ("rows", "columns", "history")
    KEPT: ClassVar[tuple[str, ...]] = ()  # the fields that pass on to a derived value of the same kind
    library_type = ""  # where it is known
    record = 0  # for a row: equal for it and for what is computed from the whole of it
    is_list = False  # `+` joins it end to end
    view: tuple[Data, str] | None = None  # the table and column that a change in place also reaches
    tested: Conditions | None = None  # for the outcome of a test: what holds if it is true

    def __init__(self, rows: Rows, columns: Columns, history: Marks = NO_MARKS) -> None:
        self.rows, self.columns, self.history = rows, columns, history
        self.serial = self.symbol = next_serial()  # values with one symbol are sure to be equal

    @property
    def marks(self) -> Marks:
        return self.columns.marks

    def to(
        self, kind: type[Kind], rows: Rows | None = None, columns: Columns | None = None, history: Marks | None = None
    ) -> Kind:
        """A value of another kind that is derived from this one."""
        made = kind(
            self.rows if rows is None else rows, columns or self.columns, self.history if history is None else history
        )
        made.name, made.library_type = self.name, self.library_type
        if kind is self.__class__:
            made.is_list = self.is_list
            for field in self.KEPT:
                setattr(made, field, getattr(self, field))
        return made

    def derive(self, rows: Rows | None = None, columns: Columns | None = None, history: Marks | None = None) -> Self:
        return self.to(self.__class__, rows, columns, history)

    def marked(self, marks: Marks) -> Self:
        return self.to(self.__class__, None, self.columns.add(marks))

    def after(self, *steps: Mark) -> Self:
        return self.derive(history=self.history.union(steps))

    def some_columns(self) -> Self:
        return self.derive(columns=self.columns.unsure())

    def known_as(self, *ingredients: Hashable) -> Self:
        """Give a new value the symbol that each value made of these ingredients has."""
        self.symbol = symbol_of(*ingredients)
        return self

    def as_values(self) -> Data:
        """The same values as plain data, no longer a mask, an index or a list of names."""
        if isinstance(self, Table | Unknown | Row | Number):
            return self
        kind: type[Data] = Row if is_row(self) else Table if self.rows else Number
        made = self.to(kind)
        made.symbol = self.symbol
        return made

    def sample(self) -> Sample:
        return Sample(self.rows, self.columns, self.history, self.name)


class Table(Data):
    KEPT = ("labels", "in_groups", "key", "distinct_of")
    labels: Data | None = None  # for a library's data set object
    in_groups = False  # such an object knows its groups, and the library's folds keep them whole
    key: tuple[str, ...] = ()  # for one group of rows: the columns that it was grouped by
    distinct_of: str | None = None  # the column whose distinct values it holds
    subset_of: Data | None = None  # for a view that keeps the whole data set at hand
    is_time = False  # parsed as dates


class Unknown(Data):
    """The analysis cannot see into it: it may be a table, a number or several tables."""

    KEPT = ("cut_from",)
    cut_from: tuple[Rows, Site] | None = None  # what an unknown call that is named as a split was given, and where
    pieces_of: Data | None = None  # for a list of a table's equal pieces


class Row(Data):
    """It stands for each of its rows in turn."""

    KEPT = ("record",)

    def __init__(self, rows: Rows, columns: Columns, history: Marks = NO_MARKS) -> None:
        super().__init__(rows, columns, history)
        self.record = self.symbol


class Number(Data):
    """A scalar or a summary, without rows."""

    KEPT = ("distinct_of",)
    distinct_of: str | None = None  # the column whose distinct values it counts
    counts: Rows | None = None  # for a length
    share: tuple[Rows, float] | None = None  # a part of the length of those rows
    spans: Rows | None = None  # the length of these rows, give or take one, or the number of their batches
    factors: tuple[str, ...] = ()  # for a product: the variables that were multiplied
    near_length = False  # a length, give or take something
    maybe_none = False
    content_of: Value | None = None  # for the text of a file: its path


class Shape(Data):
    counts: Rows = NO_ROWS


class Mask(Data):
    STATE = (*Data.STATE, "selects")
    KEPT = ("selects", "of_row", "either")
    of_row = False  # it tests the values of a single row
    selects: Filters = frozenset()
    either: tuple[Filters, ...] = ()  # for `a | b`: what each of them keeps


class Index(Data):
    """Positions or labels of rows."""

    KEPT = ("single", "stride", "counts_in")
    counts_in: Rows = NO_ROWS  # for a fold: the rows whose positions it has
    single = False  # one position, that a loop moves
    stride: Hashable = None  # of a range
    bounds: Slice | None = None  # of a range
    offset: Hashable = None  # what was added to it
    is_window = False  # a position plus an array of offsets
    scaled = False  # it was multiplied, as the start of a batch is
    factor: Value | None = None  # by this
    overshoots = False  # it ends a slice that is longer than that step

    def one_position(self) -> Index:
        self.single = True
        return self


class ColumnNames(Data):
    KEPT = ("listed_from",)
    listed_from: Rows = NO_ROWS


class Grouped(Data):
    KEPT = ("key", "by_time")
    key: tuple[str, ...] = ()
    by_time = False


class Rolling(Data):
    pass


class Indexer(Value):
    """Its subscripts take rows first and columns second."""

    def __init__(self, table: Data) -> None:
        self.table = table


def unknown(name: str | None = None, marks: Marks = NO_MARKS) -> Unknown:
    made = Unknown(whole(Source("unknown")), ANY_COLUMNS.add(marks))
    made.name = name
    return made


def number(marks: Marks = NO_MARKS) -> Number:
    return Number(NO_ROWS, unnamed(marks))


def length(rows: Rows) -> Number:
    size = number().known_as("length", rows) if rows else number()
    size.spans = rows or None
    size.counts, size.near_length, size.share = rows, True, (rows, 1.0) if rows else None
    return size


def positions() -> Index:
    """0, 1, 2...: an index into any table."""
    return Index(POSITIONS, NO_COLUMNS)


def if_true(value: Value) -> Conditions:
    """What holds where the value is true."""
    if isinstance(value, Data) and value.tested:
        return value.tested
    symbol = value.symbol if isinstance(value, Data | Const) else 0
    return frozenset((Equals(symbol or next_serial(), TRUTHY, True),))


def counted(value: Value | None) -> Rows | None:
    return value.counts if isinstance(value, Number) else None


def distinct_of(value: Value) -> str | None:
    return value.distinct_of if isinstance(value, Table | Number) else None


def selects(value: Value | None) -> Filters:
    return value.selects if isinstance(value, Mask) else frozenset()


def is_position(value: Value) -> bool:
    return isinstance(value, Index) and value.single


def is_row(value: Value) -> bool:
    return isinstance(value, Row) or (isinstance(value, Mask) and value.of_row)


def is_blank(data: Data) -> bool:
    """Whether nothing at all is known of its rows."""
    return all(source.kind == "unknown" and not source.role and not filters for source, filters in data.rows)


def has_rows(value: Value | None) -> bool:
    """Whether it is sure to have rows, as something unknown is not."""
    return isinstance(value, Data) and bool(value.rows) and not isinstance(value, Unknown)


def is_negative(value: Value) -> bool:
    if isinstance(value, Const):
        return isinstance(value.value, int | float) and value.value < 0
    return isinstance(value, Data) and Flag.NEGATIVE in value.marks


def identity(value: Value | None) -> Hashable:
    """Equal for values that are sure to be equal. Known constants stand for themselves."""
    if isinstance(value, Const):
        known: Hashable = value.value
        return known
    if isinstance(value, Data):
        return Symbol(value.symbol)
    if isinstance(value, Seq):
        return tuple(identity(item) if not isinstance(item, Seq) else len(item.items) for item in value.items)
    if isinstance(value, Slice):
        return (identity(value.start), identity(value.stop), identity(value.step))
    return value.dotted if isinstance(value, External) else value


def symbol_of(*ingredients: Hashable) -> int:
    # Python gives -1 and -2 one hash.
    return hash((ingredients, -1 in ingredients))
