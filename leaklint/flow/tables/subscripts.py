"""Reading and writing a subscript of a table."""

from __future__ import annotations

from leaklint.facts.columns import NO_COLUMNS, Columns, unnamed
from leaklint.facts.conditions import Equals
from leaklint.facts.marks import (
    HOLE,
    NO_MARKS,
    UNNAMED,
    Expanded,
    Flag,
    Marks,
    Shuffle,
    Window,
    events,
    inputs,
    loops_in,
    without,
    without_inputs,
)
from leaklint.facts.rows import Filter, SomeRows, Span, common_filters, narrow, opposite, sides, sources, widen
from leaklint.facts.trace import Drawn, Learned, Score
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_column, as_data, influence, is_summary, lineage, marks_of
from leaklint.flow.domain.data import (
    POSITIONS,
    ColumnNames,
    Data,
    Grouped,
    Index,
    Indexer,
    Mask,
    Number,
    Rolling,
    Row,
    Shape,
    Table,
    Unknown,
    identity,
    if_true,
    length,
    number,
    selects,
    symbol_of,
)
from leaklint.flow.domain.values import NONE, Axes, Const, Seq, Slice, Text, Value, is_given, text_of
from leaklint.flow.effects.scores import by_column, metric, pick_ranked, predictions
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.collecting import collect
from leaklint.flow.tables.columns import is_everything, names_in, picks_columns, take_columns
from leaklint.flow.tables.pieces import cut_across_rows
from leaklint.flow.tables.rows import as_patch, note_pieces, take_rows
from leaklint.flow.tables.summaries import is_statistic, unlearned
from leaklint.models import names


def read(vm: Interpreter, table: Data | Indexer, key: Value) -> Data:
    part = _as_own_record(_read(vm, table, key))
    return part.marked(marks) if isinstance(key, Const) and (marks := by_column(part, [text_of(key)])) else part


def _as_own_record(part: Data) -> Data:
    """`pair[0]` and `pair[1]` are no variants of each other."""
    part.record = part.symbol if isinstance(part, Row) else 0
    return part


def _read(vm: Interpreter, table: Data | Indexer, key: Value) -> Data:
    if isinstance(table, Indexer):
        rows, *columns = key.keys if isinstance(key, Axes) else [key]
        picked = take_rows(vm, table.table, rows)
        picked = take_columns(vm, picked, columns[0]) if columns else picked
        if columns and isinstance(picked, Row) and isinstance(rows, Index) and rows.offset:
            picked.columns = picked.columns.map(without_inputs)  # `table.loc[i - 1, "sales"]` is another row's
        return picked
    if isinstance(table, Shape) or (
        isinstance(key, Const) and text_of(key) is None and isinstance(table, Row | Unknown)
    ):
        return field(table, identity(key))
    if isinstance(table, Number):
        return _from_summary(vm, table, key)
    if isinstance(table, ColumnNames):
        return key if isinstance(key, ColumnNames) else table.some_columns().marked(influence(key))
    if isinstance(key, Axes):
        picked = take_rows(vm, table, key.keys[0])
        for later in [each for each in key.keys[1:] if isinstance(each, Slice)]:
            note_pieces(vm, table if isinstance(key.keys[0], Slice) else picked, later, overlap=False)
        picked = as_patch(vm, table, picked, key.keys[1])
        if key.keys[2:] and is_everything(key.keys[0]) and is_everything(key.keys[1]):
            picked = cut_across_rows(vm, picked, key.keys)
        # `volume[:, :, z]`. With two axes it would be a column.
        for plane in [each for each in key.keys if isinstance(each, Index) and each.single and key.keys[2:]]:
            note_pieces(vm, table, Slice(plane, plane), overlap=False)
            picked.history |= loops_in(plane.marks)
        return take_columns(vm, picked, key.keys[-1 if identity(key.keys[0]) is ... else 1])
    if picks_columns(key) or isinstance(table, Grouped | Rolling):
        picked = take_columns(vm, table, key)
        is_vague = isinstance(key, Number) or (isinstance(key, Seq) and names_in(key) is None)
        if is_vague and not isinstance(table, Row):
            picked.history |= {SomeRows(identity(key))}  # in an array, the same key would pick rows
        return picked
    picked = take_rows(vm, table, key)
    if isinstance(key, Unknown) and not names.suggests_rows(key.name):
        picked.columns = picked.columns.unsure()
    return picked


def field(record: Data, position: object) -> Data:
    """One position of a shape, a record, or something unknown."""
    if isinstance(record, Shape):
        return length(record.counts) if position == 0 and record.counts else number().known_as(record.symbol, position)
    # An unknown function that returns several values may well have split the rows.
    some = [SomeRows(symbol_of(record.symbol, position))] if isinstance(record, Unknown) else []
    made = record.derive(narrow(record.rows, some), record.columns.unsure())
    return _as_own_record(made.known_as(record.symbol, position))


def _from_summary(vm: Interpreter, summary: Data, key: Value) -> Data:
    name = text_of(key)
    if isinstance(key, Number) and Equals(summary.symbol, 0, True) in if_true(key) and is_statistic(summary, "spreads"):
        summary = unlearned(summary)  # `totals[totals == 0]`
    marks = influence(summary, key) | (pick_ranked(vm, summary.marks) if name is None else NO_MARKS)
    if name and not name.startswith("val"):
        marks = frozenset(mark for mark in marks if not (isinstance(mark, Score) and mark.is_log))
    return key.marked(marks) if isinstance(key, Table | Row) else number(marks).known_as(summary.symbol, identity(key))


def write(vm: Interpreter, owner: Data | Indexer, key: Value, value: Value) -> None:
    table, columns = as_data(owner), None
    if isinstance(key, Axes) and not table.rows and _is_truth_by_guess(key):
        vm.heap.become(table, table.marked(metric(vm, Call(key.keys)).marks))
        return
    if isinstance(key, Axes) and not table.rows and isinstance(value, Const):
        # `encoded[i, tokens] = 1` holds what picks the places.
        value = next((each for each in key.keys[1:] if isinstance(each, Row | Unknown) and each.rows), value)
    if type(key) is Row and identity(value) == 1 and _is_made_for_row(vm, table):
        vm.heap.turn_into(table, key.some_columns())  # `encoded[tokens] = 1`
        return
    if isinstance(key, Axes):
        key, columns = key.keys[:2]
    elif isinstance(owner, Data) and picks_columns(key):
        key, columns = NONE, key
    partly = not is_everything(key)
    data = as_data(collect(vm, value, vm.loops) if vm.loops and partly else value)
    marks = (lineage if partly else as_column)(data) if data.rows else data.marks
    if not partly and not vm.loops and not vm.context.group_key and _is_figure_of_each_row(value):
        marks = marks.difference(each for each in events(marks, Learned) if each.kind == "statistic" and not each.key)
    if is_summary(data) and not is_summary(table):
        marks = without_inputs(marks)  # a group's figure is no copy of the row's own value
    elif not partly and _comes_from_other_rows(data, table):
        marks = without_inputs(marks) | {UNNAMED}
    if partly:
        marks |= without_inputs(marks_of(key) | without(vm.context.guard.marks, Window)) - set(vm.loops)
    if isinstance(key, Mask) and isinstance(value, Const) and is_given(value) and text_of(columns):
        marks |= inputs(key.marks)  # `table.loc[table["grade"] > 6, "good"] = 1`
    if names.matches("folds", text_of(columns)) and partly:
        marks = without(marks, Learned)  # it deals out the rows, and is no feature
    folds = [side for side in sides(as_data(key).rows) if side.split.folds]
    if (name := text_of(columns)) and folds and not marks_of(value).isdisjoint(vm.loops):
        vm.trace.note((Drawn, name), lambda: Drawn(name, folds[-1].split))  # a column that numbers the folds
    if not table.rows and data.rows and not isinstance(table, ColumnNames):
        # An empty frame or array takes its rows from what fills it, and fold by fold fills all of it.
        rows = widen(data.rows, [side for side in sides(data.rows) if side.split.folds and partly])
        vm.heap.turn_into(table, table.to(Table, rows, history=data.history - set(vm.loops)))
    vm.heap.become(table, table.derive(columns=_assigned(vm, table, columns, data, marks, partly)))
    if partly and isinstance(value, Const) and isinstance(value.value, bool) and not table.rows:
        filled = table.to(Mask)
        filled.selects = frozenset((_filled_in(vm, table, key, value.value),))
        vm.heap.turn_into(table, filled)


def _is_figure_of_each_row(value: Value) -> bool:
    """A summary that fills a whole column is a constant, or ran along each row: `np.stack([a, b]).mean(axis=0)`."""
    made_of = (each.data.history for each in events(marks_of(value), Learned))
    is_regrouped = isinstance(value, Table) and is_summary(value) and any(events(x, Expanded) for x in made_of)
    return isinstance(value, Number) or is_regrouped  # `tags.explode().groupby(level=0).mean()`


def _comes_from_other_rows(values: Data, table: Data) -> bool:
    """`table["lag"] = np.r_[0, sales[:-1]]` and `table["noise"] = permutation(sales)` give no row its own value."""
    if not table.rows or not inputs(values.marks):
        return False
    own = {each for part in table.rows for each in part.filters}
    is_cut = any(isinstance(each, Span) for part in values.rows for each in part.filters - own)
    is_within = sources(table.rows) <= sources(values.rows)
    return is_within and (is_cut or bool(events(values.history - table.history, Shuffle)))


def _is_made_for_row(vm: Interpreter, array: Data) -> bool:
    """An empty array that is older than the row in hand is a mask or a tally of all the rows."""
    row = vm.world.rows_in_hand.get(vm.loops[-1]) if vm.loops and type(array) is Number and not array.marks else None
    return row is not None and array.serial > row.serial


def _is_truth_by_guess(key: Axes) -> bool:
    """`counts[label, guess] += 1` fills a confusion matrix."""
    rows = [each for each in key.keys if isinstance(each, Row)]
    return len(rows) == 2 and sum(bool(predictions(each.marks)) for each in rows) == 1


def _filled_in(vm: Interpreter, mask: Data, key: Value, truth: bool) -> Filter:
    """The rows that a mask keeps after `mask[key] = truth`."""
    filters = common_filters(take_rows(vm, Table(POSITIONS, NO_COLUMNS), key).rows)
    kept = next(iter(filters)) if len(filters) == 1 and not selects(mask) else SomeRows(mask.symbol)
    return kept if truth else opposite(kept)


def _for_later_rows(held: Columns, time: str) -> Columns:
    """After `daily["day"] += 1`, each day's statistic goes to the rows of the next day, for which it is the past."""
    past = {Flag.LATER, *(each for each in events(held.marks, Learned) if time in each.key)}
    return held.map(lambda marks: marks - past)


def _assigned(vm: Interpreter, table: Data, key: Value | None, data: Data, marks: Marks, partly: bool) -> Columns:
    held = table.columns
    if (listed := names_in(key)) and not (isinstance(key, Text) and partly):
        vm.mention(table.rows, [name for name in listed if HOLE not in name], added=True)
        for name in listed:
            own = marks
            if len(listed) > 1 and data.rows:
                own = data.columns.named.get(name) or without_inputs(marks) | {UNNAMED}
            held = held.assign(name, own | held.get(name) if partly else own)
            held = _for_later_rows(held, name) if Flag.LATER in own else held
        return held
    # Which columns change is unknown, so each of them gets whatever is new to the table.
    news = without_inputs(marks) - held.marks
    if isinstance(key, Data) and not isinstance(key, ColumnNames) and not partly:
        return held.add(unnamed(news).unsure().marks).assign(f"{HOLE}{key.symbol}", marks)
    return held.add(news) if held.named or held.open else unnamed(held.marks | news)
