"""Calls that run the program's own function on a table, its rows or its groups."""

from __future__ import annotations

from leaklint.facts.columns import Columns, unnamed
from leaklint.facts.marks import UNNAMED, Expanded, Flag, events, without_inputs
from leaklint.flow.context import Guard
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, influence, lineage
from leaklint.flow.domain.data import Data, Grouped, Rolling, Row, Table, has_rows, number
from leaklint.flow.domain.values import NONE, Const, External, Map, Method, Seq, Value, text_of
from leaklint.flow.effects.statistics import aggregate
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles


@handles(EFFECTS, "apply")
def _apply(vm: Interpreter, call: Call) -> Value:
    data, function = call.data, call.get("function") or NONE
    if isinstance(data, Rolling):
        # The program's own function may leave the window's last row out: `lambda window: window[:-1].mean()`.
        is_summary = isinstance(function, External) and not function.dotted.endswith("len")
        return data.to(Table, columns=data.columns if is_summary else data.columns.map(without_inputs))
    if (name := text_of(function)) and (model := vm.member("table", data.library_type, name)) and model.does != "apply":
        result = as_data(vm.invoke(Method(data, name)))
        if result.rows == data.rows or not call.has("broadcasts"):
            return result if result.rows == data.rows else number(result.marks)
        column = data.columns.only_name
        return data.to(Table, columns=Columns({column: result.marks | {UNNAMED}}) if column else unnamed(result.marks))
    if isinstance(function, Data | Map | Seq | Const):
        # However a lookup table was dealt out, rows with equal values get equal entries.
        return data.marked(influence(function) - {Flag.SCATTERED}).as_values()
    return _run(vm, call, data, function)


def _run(vm: Interpreter, call: Call, data: Data, function: Value) -> Value:
    one_column = len(data.columns.named) == 1 and not data.columns.open
    by_row = not isinstance(data, Grouped) and (call.across or call.has("keeps-row") or one_column)
    argument = data.derive() if not data.rows else data.to(Row) if by_row else data.to(Table)
    extra, own = call.get("arguments"), {key for keys in call.model.takes.values() for key in keys}
    passed = {key: value for key, value in call.kwargs.items() if key not in own}
    inner = Call([argument, *(extra.items if isinstance(extra, Seq) else ())], passed, call.name)
    key = data.key if isinstance(data, Grouped) else vm.context.group_key
    tests: list[Data] = []
    outer, vm.world.row_tests = vm.world.row_tests, tests
    with vm.within(guard=Guard(vm.context.guard.conditions), group_key=key):
        result = as_data(vm.call(function, inner))
    vm.world.row_tests = outer
    if has_rows(result) and not by_row:
        return result.to(Table)
    if by_row and not data.columns.only_name and call.across:
        # A constant that the row's values pick is computed from them.
        read = [result] if result.rows or not tests else tests
        return data.derive(columns=unnamed(result.marks.union(*map(lineage, read))))
    added = influence(result, *inner.values[1:])
    if by_row and result.rows and data.columns.only_name and data.columns.only_name not in result.marks:
        added |= {Flag.EXTRACTED}
    if call.has("may-expand"):
        data = data.after(*events(result.history, Expanded))
    if by_row or call.has("broadcasts") or result.rows:
        return data.marked(added - data.marks).as_values()
    return aggregate(vm, data, added) if isinstance(data, Grouped) else number(added)
