"""Calls that add, choose, rename or drop columns."""

from __future__ import annotations

from msgspec.structs import replace

from leaklint.facts.columns import ANY_COLUMNS, NO_COLUMNS, Columns
from leaklint.facts.marks import (
    UNNAMED,
    Expanded,
    Flag,
    Marks,
    OnePerKey,
    Partition,
    events,
    inputs,
    without,
    without_inputs,
)
from leaklint.facts.rows import NO_ROWS
from leaklint.facts.trace import Learned
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, influence, lineage
from leaklint.flow.domain.data import SOME_TABLE, ColumnNames, Data, Index, Number, Table, Unknown, identity
from leaklint.flow.domain.values import Function, Map, Partial, Seq, Value, leaves, text_of
from leaklint.flow.effects.evidence import note_keys
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.tables.columns import column, column_names, names_in, take_columns, without_columns
from leaklint.flow.tables.rows import take_rows, without_rows
from leaklint.models import names


@handles(EFFECTS, "blur")
def _some_columns(vm: Interpreter, call: Call) -> Value:
    kept, left_out = (
        [str(identity(x)).rpartition(".")[2] for each in call.all(role) for x in leaves(each)]
        for role in ("with-types", "without-types")
    )
    if any(names.matches("numeric-types", x) for x in kept) or (
        left_out and all(names.matches("text-types", x) for x in left_out)
    ):
        return call.data.marked(frozenset((Flag.NUMERIC,)))
    made = call.data.some_columns().marked(influence(*call.others))
    made.history |= {Expanded(vm.site(), call.name)} if call.has("expands") else set()
    return made.after(OnePerKey(vm.site(), "")) if call.has("collapses") else made


@handles(EFFECTS, "column-names")
def _column_names(vm: Interpreter, call: Call) -> Value:
    data = call.data
    if isinstance(data, Number):
        # `table.describe().columns` lists the numeric columns, whatever they hold.
        own = {each for each in events(data.marks, Learned) if not each.relates}
        return data.derive(columns=data.columns.map(lambda marks: marks - own))
    return column_names(data.some_columns() if call.has("features-only") else data)


@handles(EFFECTS, "drop")
def _drop(vm: Interpreter, call: Call) -> Value:
    data, labels, columns = call.data, call.get("labels"), call.get("columns")
    if labels and not columns:
        given = Seq(tuple(call.args if call.receiver else ()))
        if names_in(given) and (len(call.args) > 1 or not call.get("axis")):
            columns = given
        elif call.across or ColumnNames in (type(data), type(as_data(labels))):
            columns = labels
    if columns:
        return without_columns(vm, data, columns)
    return without_rows(vm, data, as_data(labels or call.get("index"))) if data.rows else data.marked(influence(labels))


@handles(EFFECTS, "column")
def _column(vm: Interpreter, call: Call) -> Value:
    """A column expression, which has no rows until a table evaluates it."""
    key = Seq(tuple(call.args))
    if call.has("except"):
        return without_columns(vm, ColumnNames(NO_ROWS, ANY_COLUMNS), key)
    return Table(SOME_TABLE, Columns({name: frozenset((name,)) for name in names_in(key) or ()}))


def evaluated(vm: Interpreter, table: Data, expression: Data) -> Marks:
    """The marks of a column expression once `table` evaluates it."""
    read = sorted(inputs(expression.marks) - {UNNAMED})
    marks = expression.marks.union(*map(table.columns.get, read))
    keys = [partition.what for partition in events(marks, Partition)]
    vm.mention(table.rows, [*read, *keys])
    note_keys(vm, table, keys, "grouping")
    unbound = {each for each in events(marks, Learned) if each.data.rows == SOME_TABLE}
    bound = {replace(each, data=table.sample()._replace(columns=each.data.columns)) for each in unbound}
    return without(marks, Partition) - unbound | bound


@handles(EFFECTS, "assign")
def _assign(vm: Interpreter, call: Call) -> Value:
    table, only = call.data, call.has("only")
    if only and call.args and isinstance(picker := as_data(call.args[0]), Index | ColumnNames | Unknown):
        return (take_rows if isinstance(picker, Index) else take_columns)(vm, table, call.args[0])
    held = NO_COLUMNS if only else table.columns
    for name, value in [*((None, leaf) for each in call.args for leaf in leaves(each)), *call.kwargs.items()]:
        if isinstance(value, Function | Partial):
            value = vm.invoke(value, table.derive(columns=held))
        if name is None and (text := text_of(value)):
            held = held.plus(column(vm, table, text).columns)
            continue
        data = as_data(value)
        if data.rows == SOME_TABLE:
            table = table.after(*events(data.history, Expanded))
        marks = evaluated(vm, table, data) if data.rows in (NO_ROWS, SOME_TABLE) else lineage(data)
        is_spread = name == "**" and isinstance(value, Table) and not data.columns.open  # `df.assign(**other)`
        for each in [name] if name and not is_spread else list(data.columns.named) or [UNNAMED]:
            is_named = each not in (UNNAMED, "**")
            held = held.assign(each, marks) if is_named else held.add(without_inputs(marks) - held.marks)
            vm.mention(table.rows, [each] if is_named else (), added=True)
    return table.derive(columns=held if held.named or not only else table.columns.unsure())


@handles(EFFECTS, "rename")
def _rename(vm: Interpreter, call: Call) -> Value:
    data, old, new = call.data, call.get("columns"), call.get("value")
    held = data.columns
    if not old and (name := text_of(new)):
        return data.derive(columns=Columns({name: data.marks}))  # an expression gets its name
    pairs = old.entries.items() if isinstance(old, Map) else [(identity(old), new)]
    for was, value in pairs:
        if isinstance(was, str) and (name := text_of(value)) and (held.open or was in held.named):
            vm.mention(data.rows, [name], added=True)
            held = held.drop([was]).assign(name, held.get(was) - {was})
    return data.derive(columns=held.renamed_blindly() if isinstance(old, Function) else held)
