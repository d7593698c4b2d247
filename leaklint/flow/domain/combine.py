"""Make one table of several values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from leaklint.facts.columns import SIBLINGS, Columns, unnamed
from leaklint.facts.marks import HOLE, NO_MARKS, UNNAMED, Listed, Marks, events, inputs, without_inputs
from leaklint.facts.rows import all_loaded, sources, union
from leaklint.facts.trace import Learned
from leaklint.flow.domain.data import ColumnNames, Data, Index, Indexer, Row, Table, Unknown, has_rows, number
from leaklint.flow.domain.joins import representative
from leaklint.flow.domain.values import Const, Either, Estimator, Instance, Map, Seq, Text, Value, leaves

_MOST_TABLES = 48  # in one list
_CONTAINERS = Seq | Map | Either
_TABLE_LIKE = Data | Instance | Indexer | _CONTAINERS


def marks_of(value: Value | None) -> Marks:
    if isinstance(value, Data):
        return value.columns.marks
    if isinstance(value, _CONTAINERS):
        own = value.marks if isinstance(value, Seq) else value.others.marks if isinstance(value, Map) else NO_MARKS
        return own.union(*(leaf.marks for leaf in leaves(value) if isinstance(leaf, Data)))
    return NO_MARKS


def all_marks(values: Iterable[Value]) -> Marks:
    return NO_MARKS.union(*map(marks_of, values))


def influence(*values: Value | None) -> Marks:
    """The marks that pass on to what these values only steer: all but the columns that they came from."""
    return without_inputs(NO_MARKS.union(*map(marks_of, values)))


def _weight(data: Data) -> tuple[bool, int, bool, bool]:
    kinds = {source.kind for source, _ in data.rows}
    return (
        bool(data.rows) and not isinstance(data, Index),
        0 if not kinds else 2 if kinds.isdisjoint(("aggregate", "random")) else 1,
        "loaded" in kinds or not isinstance(data, Unknown),
        any(part.filters for part in data.rows) or bool(influence(data)),
    )


def leader(tables: Sequence[Data]) -> Data:
    """The operand whose rows a row-wise result has: the one that is most surely a table."""
    first, *others = [table for table in tables if table.rows] or tables[:1]
    alike = all(other.rows is first.rows and type(other) is type(first) for other in others)
    return first if alike else max((first, *others), key=_weight)


def lineage(data: Data) -> Marks:
    """The marks of `data`, saying so if it has columns that no name covers."""
    columns = data.columns
    return columns.marks | {UNNAMED} if columns.open or not columns.exact or not inputs(data.marks) else columns.marks


def as_column(data: Data) -> Marks:
    """The marks of a column that is set to `data`. A nameless array is known again by its symbol."""
    is_nameless = data.rows and not data.columns.open and not inputs(data.marks)
    return data.marks | {f"{HOLE}{data.symbol}"} if is_nameless and isinstance(data, Table) else lineage(data)


def mix(tables: Sequence[Data]) -> Data:
    """The result of an element-wise operation."""
    if not tables:
        return number()
    main = leader(tables)
    others = [table for table in tables if table is not main and (table.rows or table.columns.marks)]
    if not others:
        return main.derive()
    # A statistic, such as the median that a column is cut at, is no further column.
    added = NO_MARKS.union(*(x.marks if not x.rows and Learned in map(type, x.marks) else lineage(x) for x in others))
    if main.columns.open or len(main.columns.named) > 1:
        return main.marked(without_inputs(added))
    name = main.columns.only_name
    if name and all(not table.rows or table.columns.only_name == name for table in others):
        return main.derive(columns=Columns({name: main.marks | added}))
    return main.derive(columns=unnamed(main.marks | added))


def hstack(tables: Sequence[Data]) -> Data:
    """The columns of several tables with the same rows."""
    main, columns = leader(tables), reduce(Columns.plus, (table.columns for table in tables))
    # The unnamed columns of another file are not those that the main table lacks.
    if columns.open and not any(x.columns.open and sources(x.rows) & sources(main.rows) for x in tables):
        columns = columns.drop([SIBLINGS])
    return main.derive(columns=columns)


def vstack(tables: Sequence[Data]) -> Data:
    """The rows of several tables with the same columns."""
    main = leader(tables)
    if len(tables) == 1:
        return main.derive()
    weight = _weight(main)[:2]
    peers = [table for table in tables if _weight(table)[:2] == weight]
    columns = reduce(Columns.plus, (table.columns for table in tables))
    if columns.open and any(table.columns.dropped for table in tables):
        columns = columns.drop(frozenset(columns.named).intersection(*(table.columns.dropped for table in peers)))
    joined = main.derive(union(table.rows for table in peers), columns, NO_MARKS.union(*(t.history for t in peers)))
    joined.name = None
    return joined


def tables_in(values: Iterable[Value]) -> list[Data]:
    return [as_data(value) for value in values if isinstance(value, _TABLE_LIKE)]


def as_data(value: Value | None) -> Data:
    """See any value as a table."""
    if isinstance(value, Data):
        return value
    if isinstance(value, Const):
        return number().known_as(value.symbol) if value.symbol else number()
    if isinstance(value, Indexer):
        return value.table
    if isinstance(value, Either):
        return as_data(representative([value]))
    if isinstance(value, Seq | Map):
        table = _collected(value)
        table.name = value.name
        return table.to(Table, value.rows) if isinstance(value, Seq) and value.rows and not table.rows else table
    if isinstance(value, Instance):
        held = [representative([each]) if isinstance(each, Either) else each for each in value.attributes.values()]
        if tables := [as_data(each) for each in held if isinstance(each, Data | Seq | Map) and not each.setting]:
            return hstack(tables).to(Table, columns=unnamed(influence(*tables)))
    if isinstance(value, Estimator) and (state := value.fitted.state):
        return number(frozenset((state,)))
    return number()


def text_as_data(value: Value | None) -> Data:
    """A path built from a row of a table stands for that row."""
    if not isinstance(value, Text):
        return as_data(value)
    made, listed = mix(value.fillers), listed_file(value)
    return listed.derive(columns=made.columns) if listed and not has_rows(made) else made


def listed_file(path: Text) -> Data | None:
    """The entry of a listing that a path ends in."""
    return next((each for each in reversed(path.fillers) if events(each.history, Listed)), None)


def _collected(container: Seq | Map) -> Data:
    tables = list(dict.fromkeys(leaf for leaf in leaves(container) if isinstance(leaf, Data)))[:_MOST_TABLES]
    own = container.marks if isinstance(container, Seq) else container.others.marks
    if not any(table.rows for table in tables):
        return hstack(tables).marked(own) if tables else number(own)
    # Rows of different sources that were not loaded are more likely fields of one record than separate sets.
    separate = all(all_loaded(table.rows) for table in tables)
    same = all(sources(table.rows) == sources(tables[0].rows) for table in tables if table.rows)
    joined = (
        vstack(tables) if isinstance(container, Seq) and (same or (separate and container.open)) else hstack(tables)
    )
    if isinstance(joined, Index | ColumnNames) or not joined.rows:
        return joined.marked(own)
    kind: type[Data] = Row if isinstance(container, Seq) and container.one_row else Table
    return joined.to(kind, columns=joined.columns.add(own))


def is_summary(table: Data) -> bool:
    return {part.source.kind for part in table.rows} == {"aggregate"}
