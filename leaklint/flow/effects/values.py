"""Calls that keep the rows and work on their values."""

from __future__ import annotations

from leaklint.facts.columns import NO_COLUMNS, Columns, unnamed
from leaklint.facts.marks import (
    UNNAMED,
    Collected,
    Copies,
    Expanded,
    Flag,
    Pieces,
    Renumbered,
    Repeated,
    events,
    loops_in,
    without_inputs,
)
from leaklint.facts.rows import NO_ROWS, Source, Span, all_loaded, common_filters, known, whole, widen
from leaklint.facts.trace import Fit, Learned, Score
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_column, as_data, hstack, influence, lineage, marks_of, mix, tables_in
from leaklint.flow.domain.data import (
    POSITIONS,
    ColumnNames,
    Data,
    Grouped,
    Index,
    Row,
    Shape,
    Table,
    Unknown,
    identity,
    if_true,
    length,
    unknown,
)
from leaklint.flow.domain.values import NONE, Map, Seq, Value, is_given, is_number, text_of
from leaklint.flow.effects.scores import as_distance
from leaklint.flow.effects.series import is_newest_first, reading_ahead
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.tables.columns import key_names, names_in
from leaklint.flow.tables.pieces import reshaped
from leaklint.flow.tables.rows import slice_rows
from leaklint.flow.tables.summaries import note_applied


@handles(EFFECTS, "same")
def _same(vm: Interpreter, call: Call) -> Value:
    return call.receiver or call.get("data") or unknown()


@handles(EFFECTS, "keep")
def _keep(vm: Interpreter, call: Call) -> Value:
    given, data = call.get("data"), call.data
    if given and given.estimator and not isinstance(given, Data):
        return given
    if isinstance(given, Seq) and not data.rows:
        return Seq(given.items, given.open, given.marks, len(vm.loops))
    if isinstance(data, ColumnNames) and call.receiver and text_of(next(iter(call.args), None)):
        return data.some_columns()  # `table.columns.str.startswith("lag")`
    if call.has("unwraps") and isinstance(data, Table) and data.subset_of:
        return data.subset_of
    if call.has("running") and isinstance(data, Grouped):
        # The running total of one column holds the row's own value, until that is subtracted or shifted out.
        summed = data.columns.marks if data.columns.only_name else without_inputs(data.columns.unsure().marks)
        return data.to(Table, columns=unnamed(summed | {UNNAMED, Flag.RUNNING}))
    if call.has("running"):
        data = data.marked(frozenset((Flag.RUNNING,)))
    if call.has("running") and is_newest_first(data):
        step = reading_ahead(vm, data, f"`{call.name}` on rows that are sorted newest first", "reversed", True)
        data = data.marked(frozenset((step,)))
    if isinstance(data, Index) and data.bounds and data.rows == POSITIONS and is_number(data.bounds.stop):
        # A loop over `range(140)` only counts, but an array of it picks rows.
        data = data if data.history else slice_rows(vm, data, data.bounds)
    vm.mention(data.rows, key_names(call.get("columns")))
    made = data.derive() if isinstance(data, Table | Index) else data.copy()
    # `n.item()` is still `n` as a position, but `line.startswith("#")` is not true whenever `line` is.
    made.symbol, made.tested = made.symbol if isinstance(data, Table) else data.symbol, if_true(NONE)
    made.is_list, made.view, made.estimator = call.has("list"), None, None
    made.history |= {Renumbered(vm.site(), "")} if call.has("renumbers") else set()
    made.history ^= {Flag.TRANSPOSED} if call.has("transposes") and data.columns.open else set()
    if call.has("transposes"):
        made.columns = _turned(made)
        # `vstack([a, b]).T` puts two columns side by side.
        here = vm.site().statement
        made.history = made.history.difference(x for x in events(made.history, Copies) if x.site.statement == here)
    if call.has("copies") and _repeats_rows(call, data):
        made.history |= {Copies(vm.site(), call.name, data.rows)}
    repeats_labels = call.has("copies") and not call.get("axis") and all_loaded(data.rows) and data.rows
    if repeats_labels and isinstance(data, Table | Unknown) and not loops_in(data.history):
        made.history |= {Repeated(vm.site(), call.name)}
    if call.has("expands") and isinstance(data, Table):
        made.history |= {Expanded(vm.site(), call.name)}
    if call.has("reshapes") and made.rows:
        made = reshaped(vm, call, made)
    if call.has("within-row") and made.rows:
        return made.to(Row)
    if call.has("dates") and made.rows:
        made = made.to(Table)
        made.is_time = True
    return made


def _turned(table: Data) -> Columns:
    """`(counts / counts.sum()).T`: what ran down a column now lies within one row."""
    if not table.columns.open or any(source.role or known(filters) for source, filters in table.rows):
        return table.columns  # a set that is turned for the model's sake was split by the rows that it had
    own = {x for x in events(table.marks, Learned) if x.data.rows == table.rows and not (x.supervised or x.by_function)}
    return table.columns.map(lambda marks: marks - own) if own else table.columns


def _repeats_rows(call: Call, data: Data) -> bool:
    # Without an axis, an array is flattened.
    is_down = identity(call.get("axis")) == 0 if isinstance(data, Table) else isinstance(data, Index) and call.down
    # `np.repeat(np.arange(60), 5)` makes ids.
    spans = [each for each in common_filters(data.rows) if isinstance(each, Span)]
    return is_down and widen(data.rows, spans) not in (POSITIONS, NO_ROWS)


@handles(EFFECTS, "mix")
def _mix(vm: Interpreter, call: Call) -> Value:
    made = mix(tables_in(call.operands)).as_values().known_as(call.name, *map(identity, call.operands))
    made.is_list = False
    # `np.divide(x, top)`, `x.clip(0, top)`
    note_applied(vm, influence(*(x for x in call.operands[1:] if not as_data(x).rows)))
    return as_distance(made) if call.has("distance") else made


@handles(EFFECTS, "size")
def _size(vm: Interpreter, call: Call) -> Value:
    if not call.has("axes"):
        return length(call.data.rows)
    shape = Shape(NO_ROWS, NO_COLUMNS).known_as("shape", call.data.symbol)
    shape.counts = call.data.rows
    return shape


def _is_frame(data: Data, call: Call) -> bool:
    """Of the library's own table, unlike an array, `DataFrame(table, columns=names)` keeps only those."""
    return bool(call.dotted) and data.library_type.partition(".")[0] == call.dotted.partition(".")[0]


@handles(EFFECTS, "frame")
def _frame(vm: Interpreter, call: Call) -> Value:
    given, listed = call.get("data"), names_in(call.get("columns")) or []
    if isinstance(given, Seq) and given.items and all(isinstance(item, Map) for item in given.items):
        records = [item.entries for item in given.items if isinstance(item, Map)]
        keys = dict.fromkeys(key for record in records for key in record)
        given = Map({key: Seq(tuple(each[key] for each in records if key in each), True) for key in keys})
    if isinstance(given, Map) and given.entries and not given.others.items:
        parts = {str(key): as_data(value) for key, value in given.entries.items()}
        columns = Columns({key: as_column(part) - {UNNAMED} | {key} for key, part in parts.items()})
        made, listed = hstack(list(parts.values())).derive(columns=columns), list(parts)
        made.history |= {
            step for part in parts.values() for step in part.history if isinstance(step, Collected | Pieces)
        }
    else:
        made = as_data(given).derive()
        if listed and (not made.columns.open or _is_frame(made, call)) and set(listed) != made.columns.named.keys():
            made.columns = Columns({name: made.columns.unsure().marks | {name} for name in listed})
    if listed and not made.rows and not any(isinstance(mark, Learned | Score | Fit) for mark in made.marks):
        made.rows = whole(Source("unknown"))
    is_one_cell = isinstance(given, Row) and given.columns.only_name  # `pd.Series(row["readings"]).std()`
    made = made.to(Row if is_one_cell else Table) if made.rows else made.as_values()
    made.is_list = False
    vm.mention(made.rows, listed, added=isinstance(given, Map))
    return made


@handles(EFFECTS, "fill")
def _fill(vm: Interpreter, call: Call) -> Value:
    data, value = call.data, call.get("value")
    held = data.columns
    note_applied(vm, influence(*call.others))
    if isinstance(value, Map) and not value.others.items and not held.only_name:
        for key, item in value.entries.items():
            if isinstance(key, str) and marks_of(item):
                held = held.assign(key, held.get(key) | influence(item))
        return data.derive(columns=held)
    if is_given(value) and held.only_name and not isinstance(value, Map):
        return data.marked(lineage(as_data(value)) if as_data(value).rows else marks_of(value))
    return data.marked(influence(*call.others))
