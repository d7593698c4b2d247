"""Simple statements, and binding values to targets."""

from __future__ import annotations

import libcst as cst

from leaklint.facts.columns import SIBLINGS, anonymous
from leaklint.facts.marks import NO_MARKS, Marks, without_inputs
from leaklint.facts.rows import SomeRows
from leaklint.flow.context import Jump
from leaklint.flow.domain.combine import as_data, influence
from leaklint.flow.domain.data import Data, Number, Table, Unknown, identity, is_blank, number, unknown
from leaklint.flow.domain.values import (
    NONE,
    Alternative,
    Axes,
    Const,
    External,
    Instance,
    Map,
    Seq,
    Slice,
    Store,
    Switch,
    Value,
    is_given,
    leaves,
    text_of,
)
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.scores import as_score
from leaklint.flow.forking import each_alternative
from leaklint.flow.interpreter import EXPRESSIONS, STATEMENTS, Interpreter, handles
from leaklint.flow.python import attributes, containers, operators, subscripts
from leaklint.flow.python.best_epochs import note_figure
from leaklint.flow.python.slips import note_assignment, note_result
from leaklint.flow.python.syntax import last_name
from leaklint.flow.tables.columns import without_columns
from leaklint.flow.tables.parts import as_named_part, as_named_sets, under_name
from leaklint.flow.tables.subscripts import field
from leaklint.models import names


def bind(vm: Interpreter, target: cst.CSTNode, value: Value, label: bool = True, unpacked: bool = False) -> None:
    if type(target) is cst.Name:
        scope = vm.context.frame.scope
        if label and type(value) is Table and vm.frame.file and not unpacked:
            value = under_name(vm, value, target.value, scope.names.get(target.value))
        if vm.trace.progress and isinstance(value, Data) and _is_called_a_score(value, target.value):
            value = as_score(vm.at(target), value)
        vm.heap.write(scope.outer.get(target.value, scope).names, target.value, value)
        if label:
            vm.label(value, target.value)
        elif isinstance(value, Data) and vm.frame.file and (value.name is None or not isinstance(value, Table)):
            value.name = target.value
    elif type(target) is cst.Tuple or type(target) is cst.List:
        _unpack(vm, target, value, label)
    elif type(target) is cst.Attribute:
        owner = vm.eval(target.value)
        attributes.set_attribute(vm.at(target), owner, target.attr.value, value)
    elif isinstance(target, cst.Subscript):
        subscripts.set_item(vm, vm.eval(target.value), subscripts.key_of(vm, target), value)


def _is_called_a_score(value: Data, name: str) -> bool:
    return names.matches("losses", name) or (type(value) is not Table and names.matches("figures", name))


@each_alternative
def _unpack(vm: Interpreter, target: cst.Tuple | cst.List, value: Value, label: bool) -> None:
    stars = [index for index, each in enumerate(target.elements) if type(each) is cst.StarredElement]
    roles = {names.set_role(last_name(each.value)) for each in target.elements} - {None}
    if isinstance(value, Table) and len(roles) > 1:
        value = value.to(Unknown)  # one table is no pair of sets, so a step was lost
    count = len(target.elements)
    if isinstance(value, Seq) and value.items[count:] and not (value.open or stars or vm.context.forks):
        value = Seq(value.items[:count])  # the function has gained a result since this call was written
    if len(roles) > 1:
        value = as_named_sets(vm, value)
    pieces = _pieces(value, count, stars)
    for place, (element, item) in enumerate(zip(target.elements, pieces, strict=True)):
        if (
            isinstance(value, Unknown)
            and is_blank(value)
            and isinstance(item, Data)
            and len(roles) == len(target.elements)
        ):
            item.columns = anonymous(item.symbol).add(value.marks)  # whole sets, not features beside their labels
        bind(
            vm,
            element.value,
            as_named_part(vm, item, last_name(element.value)),
            label,
            unpacked=item not in pieces[:place],
        )


def _pieces(value: Value, count: int, stars: list[int]) -> list[Value]:
    if isinstance(value, Instance) and value.of.fields:
        value = Seq(tuple(value.attributes.values()))
    if isinstance(value, Seq) and not value.open:
        items = list(value.items)
        if stars and len(items) >= count - 1:
            end = len(items) - (count - stars[0] - 1)
            return [*items[: stars[0]], Seq(tuple(items[stars[0] : end])), *items[end:]]
        if len(items) == count:
            return items
    if isinstance(value, Seq) and value.one_row:
        value = as_data(value)  # `x, y = [each.cuda() for each in batch]`
    if not isinstance(value, Data):
        return [unknown(marks=influence(value)) for _ in range(count)]
    fields = [field(value, index) for index in range(count)]
    for each in fields if isinstance(value, Unknown) else ():
        each.columns = anonymous(each.symbol, frozenset((SIBLINGS,))).add(each.marks)
    return [*fields]


@handles(STATEMENTS, cst.SimpleStatementLine)
def _line(vm: Interpreter, node: cst.SimpleStatementLine) -> Jump | None:
    for small in node.body:
        handler = STATEMENTS.get(type(small))
        if handler and (jump := handler(vm, small)):
            return jump
    return None


@handles(STATEMENTS, cst.Expr)
def _expression(vm: Interpreter, node: cst.Expr) -> None:
    if type(node.value) is not cst.SimpleString:
        value = vm.eval(node.value)
        if vm.frame.line is vm.frame.statement and not vm.frame.function:
            report(vm.at(node.value), "displayed", [value])


@handles(STATEMENTS, cst.Assign, cst.AnnAssign)
def _assign(vm: Interpreter, node: cst.Assign | cst.AnnAssign) -> None:
    if node.value:
        known, value = len(vm.trace.facts), vm.eval(node.value)
        for target in [each.target for each in node.targets] if isinstance(node, cst.Assign) else [node.target]:
            if type(value) is not Const:
                note_assignment(vm, target, node.value, value, known)
            if vm.loops and type(node.value) is cst.Call:
                note_figure(vm, target, node.value)
            is_literal = type(node.value) is type(target) is cst.Name and isinstance(value, Const) and not value.switch
            bind(vm, target, _as_switch(vm, value, getattr(target, "value", "")) if is_literal else value)


def _as_switch(vm: Interpreter, value: Value, name: str) -> Value:
    """`TUNE = False`, outside any function, branch and loop, is a switch that people flip."""
    frame, now = vm.frame, vm.context
    if (
        not isinstance(value, Const)
        or type(value.value) is not bool
        or frame.function
        or now.guard.conditions
        or now.loops
    ):
        return value
    made = Const(value.value != (Switch(name) in vm.variant.flipped))
    made.switch = Switch(name)
    return made


@handles(STATEMENTS, cst.AugAssign)
def _augmented(vm: Interpreter, node: cst.AugAssign) -> None:
    left, right = vm.eval(node.target), vm.eval(node.value)
    if isinstance(left, Seq) and isinstance(node.operator, cst.AddAssign):
        containers.extend(vm.at(node), left, right)
        return
    result = operators.binary(vm.at(node), type(node.operator).__name__.removesuffix("Assign"), left, right)
    if isinstance(result, Number):
        result = result.marked(without_inputs(vm.context.guard.marks))
    for each in leaves(result) if type(node.target) is cst.Name else ():
        if isinstance(each, Table) and each is not right:
            each.name = last_name(node.target)
    if isinstance(left, Table) and isinstance(result, Data) and not left.view:
        vm.heap.become(left, result)
        result = left
    bind(vm, node.target, result, label=False)


@handles(EXPRESSIONS, cst.NamedExpr)
def _walrus(vm: Interpreter, node: cst.NamedExpr) -> Value:
    bind(vm, node.target, value := vm.eval(node.value))
    return value


@handles(STATEMENTS, cst.Return)
def _return(vm: Interpreter, node: cst.Return) -> Jump:
    known, value = len(vm.trace.facts), vm.eval(node.value) if node.value else NONE
    if type(node.value) is cst.Call and vm.frame.function:
        title = vm.frame.function.name.rpartition(".")[2]
        if names.matches("set-makers", last_name(node.value)) or names.matches("set-makers", title):
            note_result(vm, title, node.value, value, known)
    vm.frame.returns.append(Alternative(vm.context.guard.conditions, value))
    return Jump.RETURN


@handles(STATEMENTS, cst.Raise, cst.Break, cst.Continue)
def _jump(vm: Interpreter, node: cst.CSTNode) -> Jump:
    return Jump[type(node).__name__.upper()]


@handles(STATEMENTS, cst.Assert)
def _assert(vm: Interpreter, node: cst.Assert) -> None:
    with vm.within(asserted=True):
        vm.eval(node.test)


@handles(STATEMENTS, cst.Del)
def _delete(vm: Interpreter, node: cst.Del) -> None:
    targets = [each.value for each in node.target.elements] if isinstance(node.target, cst.Tuple) else [node.target]
    for target in targets:
        if isinstance(target, cst.Subscript):
            owner, keys = vm.eval(target.value), subscripts.key_of(vm, target)
            _delete_item(vm, owner, keys[0] if len(keys) == 1 else Axes(keys))


@each_alternative
def _delete_item(vm: Interpreter, owner: Value, key: Value) -> None:
    if isinstance(owner, Data) and isinstance(key, Slice):
        vm.heap.become(owner, owner.after(SomeRows(identity(key))))
    elif isinstance(owner, Data):
        vm.heap.become(owner, without_columns(vm, owner, key))
    elif isinstance(owner, Seq):
        vm.heap.change(owner, items=(), open=True)
    elif isinstance(owner, Map) and (name := text_of(key)):
        vm.heap.remove(owner.entries, name)


def forget_constant(vm: Interpreter, store: Store, name: str, varies: Marks = NO_MARKS) -> None:
    """It may have been reassigned by an earlier pass. A library's constant, such as infinity, is one too."""
    if isinstance(held := store.get(name), Const | External):
        forgotten = number(varies)
        forgotten.maybe_none = not is_given(held)
        vm.heap.write(store, name, forgotten if text_of(held) is None else unknown())


@handles(STATEMENTS, cst.Global, cst.Nonlocal)
def _declare(vm: Interpreter, node: cst.Global | cst.Nonlocal) -> None:
    scope = vm.frame.scope
    for item in node.names:
        name, outer = item.name.value, scope
        while outer.parent and (outer is scope or isinstance(node, cst.Global) or name not in outer.names):
            outer = outer.parent
        scope.outer[name] = outer
        if vm.loops and (isinstance(held := outer.names.get(name), External) or type(identity(held)) in (int, float)):
            forget_constant(vm, outer.names, name)


@handles(STATEMENTS, cst.With)
def _with(vm: Interpreter, node: cst.With) -> Jump | None:
    for item in node.items:
        value = vm.eval(item.item)
        if item.asname:
            bind(vm, item.asname.name, value)
    return vm.run(node.body)
