"""Calls that pick rows, or say which rows they are."""

from __future__ import annotations

from leaklint.facts.columns import NO_COLUMNS, one_column, unnamed
from leaklint.facts.marks import (
    NO_MARKS,
    RANK_IN_GROUP,
    Copies,
    Flag,
    OnePerKey,
    Renumbered,
    Shuffle,
    Sorted,
    events,
    without,
)
from leaklint.facts.rows import SomeRows, Source, Where, common_filters, contains, narrow, whole
from leaklint.facts.trace import Score
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, influence
from leaklint.flow.domain.data import (
    POSITIONS,
    ColumnNames,
    Data,
    Grouped,
    Index,
    Indexer,
    Number,
    Row,
    Table,
    Unknown,
    identity,
    is_negative,
    number,
    positions,
    selects,
    symbol_of,
    unknown,
)
from leaklint.flow.domain.values import NONE, Const, Function, Seq, Slice, Value, is_given, leaves, text_of, truth_of
from leaklint.flow.effects.columns import evaluated
from leaklint.flow.effects.evidence import note_keys, note_order
from leaklint.flow.effects.scores import by_column, pick_ranked
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.python.operators import binary
from leaklint.flow.tables import masks
from leaklint.flow.tables.columns import key_names, known_items, take_columns, without_columns
from leaklint.flow.tables.datasets import samples_of
from leaklint.flow.tables.rows import note_cutting, slice_rows, take_rows, without_rows
from leaklint.models import names


@handles(EFFECTS, "indexer")
def _indexer(vm: Interpreter, call: Call) -> Value:
    return Indexer(call.data)


@handles(EFFECTS, "row-labels")
def _row_labels(vm: Interpreter, call: Call) -> Value:
    """The labels of the rows, or with a key, the table under new labels."""
    data = call.data
    if key := call.get("key"):
        note_order(vm, data, key_names(key), as_index=True)
        by_name = (text_of(key) is not None or isinstance(key, Seq)) and not call.has("keeps-column")
        return without_columns(vm, data, key) if by_name else data.derive()
    keys = next((source.keys for source, _ in data.rows), ())
    if len(keys) == 1 and names.is_entity(keys[0]):
        return data.derive(columns=one_column(keys[0]))
    is_keyed = any(source.kind == "aggregate" for source, _ in data.rows) and not events(data.history, Renumbered)
    if not data.rows or events(data.marks, Score) or is_keyed:
        return number(data.marks)
    return data.to(Index, columns=NO_COLUMNS).known_as("index", data.symbol)


@handles(EFFECTS, "positions")
def _positions(vm: Interpreter, call: Call) -> Value:
    made, data = positions(), call.data
    if call.has("where"):
        made.rows = narrow(POSITIONS, selects(data) or [SomeRows(data.symbol)])
        return number(influence(data)) if not data.rows else Seq((made,)) if call.has("bundle") else made
    start, stop, *step = call.args if len(call.args) > 1 else (NONE, *call.args, NONE)[:2]
    made.bounds = Slice(start, stop, *step[:1])
    made.stride = identity(step[0]) if step and identity(step[0]) != 1 else None
    stop = NONE if isinstance(stop, Number) and stop.near_length else stop
    return made if step or (isinstance(stop, Const) and stop is not NONE) else slice_rows(vm, made, Slice(start, stop))


@handles(EFFECTS, "subset")
def _subset(vm: Interpreter, call: Call) -> Value:
    data = call.data.marked(by_column(call.data, map(text_of, call.others)))
    chosen = pick_ranked(vm, data.marks | ({Flag.RANKED} if call.has("best") else set()))
    vm.note_filter(some := SomeRows(symbol_of(call.name, *map(identity, call.others))))
    return data.derive(narrow(data.rows, [some])).marked(chosen)


@handles(EFFECTS, "filter")
def _filter(vm: Interpreter, call: Call) -> Value:
    data, test = call.data, call.get("function")
    if isinstance(test, Function) and not isinstance(data, Grouped):
        test = vm.invoke(test, data.to(Row))
    if isinstance(test, Data) and test.rows != data.rows:
        evaluated(vm, data, test)
    if columns := call.get("columns") or (test if isinstance(test, Seq) else None):
        return take_columns(vm, data, columns)
    if selects(test):
        return data.derive(narrow(data.rows, selects(test)))
    return (data.some_columns() if call.kwargs else data.derive()).as_values()


@handles(EFFECTS, "take")
def _take(vm: Interpreter, call: Call) -> Value:
    data, index = samples_of(vm, call.get("data")), call.get("index") or NONE
    if not call.has("pieces"):
        return (take_columns if call.across else take_rows)(vm, data, index)
    if isinstance(data, Row):
        return data.derive()  # a batch in smaller ones
    if not (ends := known_items(index)) or not call.down:
        pieces = data.some_columns().to(Unknown)
        pieces.pieces_of = data if call.down and isinstance(index, Const | Number) else None
        return pieces if data.rows else data
    return Seq(tuple(slice_rows(vm, data, Slice(*pair)) for pair in zip((NONE, *ends), (*ends, NONE), strict=True)))


@handles(EFFECTS, "slice")
def _slice(vm: Interpreter, call: Call) -> Value:
    data, start, size = call.data, call.get("start") or NONE, call.get("size") or NONE
    if earlier := call.get("other"):
        return _after(vm, data, as_data(earlier))
    if isinstance(data, Grouped):
        return _end_of_groups(vm, data, size, call.has("last"))
    data = data.marked(pick_ranked(vm, data.marks) if identity(size) == 1 else NO_MARKS)
    if call.has("last"):
        start, size = binary(vm, "Multiply", size, Const(-1)), NONE
    stop = binary(vm, "Add", start, size) if identity(start) not in (0, None) and is_given(size) else size
    return slice_rows(vm, data, Slice(start, stop)) if data.rows else data


def _after(vm: Interpreter, series: Data, earlier: Data) -> Data:
    """The last steps of a series. If `earlier` was cut from it, they are taken to follow that."""
    if earlier.rows == series.rows:
        return slice_rows(vm, series, Slice(number(), NONE))
    return without_rows(vm, series, earlier) if contains(series.rows, earlier.rows) else series


def _end_of_groups(vm: Interpreter, groups: Grouped, size: Value, is_last: bool) -> Table:
    """`tail(n)` of each group is what `head(-n)` leaves out."""
    made, holds = per_group(vm, groups, identity(size) == 1), not is_negative(size)
    if identity(size) == 1:
        return made
    count = identity(size if holds else binary(vm, "Multiply", size, Const(-1)))
    vm.note_filter(end := Where((groups.key, is_last == holds), "<", count, holds))
    return made.derive(narrow(made.rows, [end]))


def per_group(vm: Interpreter, groups: Grouped, just_one: bool) -> Table:
    """Some rows of each group."""
    return groups.to(Table).after(*(OnePerKey(vm.site(), key) for key in groups.key if just_one))


@handles(EFFECTS, "batches")
def _batches(vm: Interpreter, call: Call) -> Value:
    data, index = samples_of(vm, call.get("data")), call.get("index")
    data = data.to(Table, columns=data.columns.unsure()) if data.rows else data
    if isinstance(index, Index):
        return take_rows(vm, data, index)
    if is_given(hidden := index or call.kwargs.get("**")):
        data = data.after(SomeRows(identity(hidden)))  # a sampler that we cannot read
    subset = text_of(call.get("subset"))
    return data.derive(narrow(data.rows, [Where("part", "==", names.set_role(subset), True)])) if subset else data


@handles(EFFECTS, "dataset")
def _dataset(vm: Interpreter, call: Call) -> Value:
    made = call.data.to(Table)
    made.labels, made.in_groups = as_data(call.get("target")), is_given(call.get("groups"))
    return made


@handles(EFFECTS, "unique")
def _unique(vm: Interpreter, call: Call) -> Value:
    data, keys = call.data, key_names(call.get("key"))
    if call.has("ranks"):
        # It numbers the rows of each key, or is true for all but the first of them.
        ranks = data.derive(columns=one_column(RANK_IN_GROUP)).as_values()
        later = frozenset((Where(RANK_IN_GROUP, "==", 0, False),)) if keys or data.columns.only_name else None
        return ranks if isinstance(data, Grouped) else masks.mask(vm, ranks, later) if data.rows else number()
    if call.has("keeps-row") and not data.columns.only_name:
        made = data.derive(history=data.history if keys else without(data.history, Copies))
        made = made.after(SomeRows(made.symbol)) if call.has("picks") else made
        note_keys(vm, data, keys if len(keys) > 1 else [], "grouping")  # a row for each customer and month
        return made.after(OnePerKey(vm.site(), keys[0])) if len(keys) == 1 else made
    column = data.columns.only_name or (keys[0] if len(keys) == 1 else None)
    if not column or not data.rows:
        return number(influence(data))
    note_keys(vm, data, [column], "listing")
    values = Table(narrow(whole(Source("aggregate")), common_filters(data.rows)), one_column(column))
    values.distinct_of = column
    return values.known_as("unique", data.symbol)


@handles(EFFECTS, "member")
def _member(vm: Interpreter, call: Call) -> Value:
    data, among = call.data, call.get("other") or NONE
    if call.has("missing"):
        where = Where(data.columns.only_name or data.symbol, "in", "missing", not call.has("inverted"))
        flags = data.derive(columns=unnamed(frozenset((Flag.MISSING,))))
        return masks.mask(vm, flags, frozenset((where,))) if data.rows else number()
    if isinstance(data, ColumnNames):
        return number(influence(among))
    found = masks.is_member(vm, data, among)
    return masks.negate(vm, found) if call.has("inverted") else found


@handles(EFFECTS, "sort")
def _sort(vm: Interpreter, call: Call) -> Value:
    given, data, key = call.get("data"), call.data, call.get("key")
    note_order(vm, data, key_names(key))
    vm.mention(data.rows, key_names(key))
    ranked = frozenset((Flag.RANKED,)) if events(data.marks, Score) or isinstance(given, Seq) else NO_MARKS
    if isinstance(given, Seq):
        return Seq(given.items, given.open or not all(isinstance(x, Const) for x in given.items), given.marks | ranked)
    history = without(data.history, Sorted)
    if key and not isinstance(key, Function):
        history = without(history, Shuffle) | {Sorted(vm.site(), "", tuple(key_names(key)), _descends(call))}
    return data.derive(None, data.columns.add(ranked | by_column(data, key_names(key))), history)


def _descends(call: Call) -> bool:
    """Each key may have a direction of its own, and the last orders the rows within the others."""
    up, down = ([truth_of(x) for each in call.all(role) for x in leaves(each)] for role in ("ascending", "descending"))
    return up[-1:] == [False] or down[-1:] == [True]


@handles(EFFECTS, "next-piece")
def _next_piece(vm: Interpreter, call: Call) -> Value:
    """Each call reads on in one record, such as a video."""
    data = call.data
    if vm.loops and vm.loops[-1] not in data.history:
        note_cutting(vm, data, vm.loops[-1], overlap=False)
    piece = data.to(Row).after(*vm.loops[-1:])
    return Seq((unknown(), piece)) if call.has("bundle") else piece
