"""Reading and writing subscripts."""

from __future__ import annotations

import libcst as cst

from leaklint.facts.marks import HOLE, NO_MARKS, Flag, events
from leaklint.facts.trace import Learned
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, influence, marks_of
from leaklint.flow.domain.data import Data, Indexer, Number, Unknown, has_rows, identity, is_position, unknown
from leaklint.flow.domain.joins import representative
from leaklint.flow.domain.options import setting_in
from leaklint.flow.domain.values import (
    NONE,
    Axes,
    Class,
    Const,
    Either,
    Estimator,
    External,
    Function,
    Instance,
    Map,
    Seq,
    Slice,
    Text,
    Value,
    text_of,
)
from leaklint.flow.effects.pipelines import pipeline_part
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.scores import pick_ranked
from leaklint.flow.effects.settings import objects_in, rows_of
from leaklint.flow.effects.unknown import escape
from leaklint.flow.forking import each_alternative
from leaklint.flow.interpreter import EXPRESSIONS, Interpreter, handles
from leaklint.flow.python import attributes, containers
from leaklint.flow.tables import subscripts
from leaklint.flow.tables.folds import piece_of
from leaklint.models import names


def key_of(vm: Interpreter, node: cst.Subscript) -> list[Value]:
    keys: list[Value] = []
    for element in node.slice:
        part = element.slice
        if type(part) is cst.Index:
            keys.append(vm.eval(part.value))
        elif isinstance(part, cst.Slice):
            ends = [vm.eval(end) if end else NONE for end in (part.lower, part.upper, part.step)]
            keys.append(Slice(*(representative([end]) if type(end) is Either else end for end in ends)))
    vm.at(node)
    return keys


@handles(EXPRESSIONS, cst.Subscript)
def _subscript(vm: Interpreter, node: cst.Subscript) -> Value:
    return get_item(vm, vm.eval(node.value), *key_of(vm, node))


@each_alternative
def get_item(vm: Interpreter, owner: Value, *keys: Value) -> Value:
    key = keys[0] if len(keys) == 1 else Axes(list(keys))
    if owner.setting and isinstance(key, Const) and (setting := setting_in(owner, key.value)):
        return setting
    if isinstance(owner, Data) and (name := text_of(key)) and names.set_role(name):
        model = vm.member("table", owner.library_type, name, is_call=False)
        if model and model.does == "declare":
            return attributes.get_attribute(vm, owner, name)  # `graph["val_mask"]`
        if isinstance(owner, Unknown) and (part := vm.world.parts_put.get((owner.rows, name))):
            return _with_rows_of(vm, subscripts.read(vm, owner, key), part)
    if isinstance(owner, Data | Indexer) and isinstance(key, Function):
        return get_item(vm, owner, vm.invoke(key, as_data(owner)))  # `table[lambda t: t.age > 18]`
    if isinstance(owner, Unknown) and owner.pieces_of and (piece := piece_of(vm, owner, key)):
        return piece
    if isinstance(owner, Data | Indexer):
        return subscripts.read(vm, owner, key)
    if isinstance(owner, Seq | Map):
        item = _from_list(vm, owner, key) if isinstance(owner, Seq) else containers.look_up(owner, key) or unknown()
        report(vm, "passed on", () if isinstance(item, Const | Number) else [key])  # as in `models[best]`
        return item
    if isinstance(owner, Instance) and (method := owner.of.find("__getitem__")):
        return vm.invoke(method, owner, key)
    if isinstance(owner, Instance) and owner.of.fields:
        return _from_list(vm, Seq(tuple(owner.attributes.values())), key)
    if isinstance(owner, Instance) and owner.of.externals and not owner.estimator:
        return get_item(vm, _items_of(owner), key)
    if isinstance(owner, External) and vm.catalog.function(owner.dotted):
        return vm.call(owner, Call([Seq(keys) if len(keys) > 1 else key]))
    return pipeline_part(owner, key) or as_data(owner) if isinstance(owner, Estimator) else unknown()


@each_alternative
def _with_rows_of(vm: Interpreter, table: Data, part: Value) -> Data:
    made = table.derive(as_data(part).rows or None)
    vm.label(made, table.name or "")
    return made


def _items_of(owner: Instance) -> Value:
    """What the library's class that it extends holds."""
    if any(each.endswith(("UserDict", "UserList")) for each in owner.of.externals) and "data" in owner.attributes:
        return owner.attributes["data"]
    return owner.inherited or owner.attributes.setdefault(HOLE, unknown())


def _from_list(vm: Interpreter, owner: Seq, key: Value) -> Value:
    items, chosen = owner.items, NO_MARKS
    if isinstance(key, Const) and isinstance(key.value, int):
        chosen = pick_ranked(vm, marks_of(owner)) if Flag.RANKED in owner.marks else NO_MARKS
        if not owner.open and -len(items) <= key.value < len(items):
            return items[key.value]
        if fold := containers.one_fold(vm, owner, key.value):
            return fold
    if figures := _column_of_figures(owner, key):
        return figures
    if isinstance(key, Slice) and not owner.open:
        ends = [end for end in map(identity, (key.start, key.stop, key.step)) if end is None or isinstance(end, int)]
        if len(ends) == 3 and ends[2] != 0:
            return Seq(items[slice(*ends)], marks=owner.marks)
    if owner.open and items and not owner.rows and all(map(_is_record, items)):
        rows_of(vm, owner)
    single = isinstance(key, Const) or (isinstance(key, Data) and (is_position(key) or not key.rows))
    one_item = single and (not owner.open or any(isinstance(item, Seq) for item in items))
    if not one_item and (table := as_data(owner)).rows:
        picked = subscripts.read(vm, table, key)
        picked.is_list = isinstance(key, Slice)
        return picked
    if isinstance(key, Slice):
        ranked_by = influence(owner) if Flag.RANKED in owner.marks else NO_MARKS
        return Seq(items, True, owner.marks.union(influence(key.start, key.stop), events(ranked_by, Learned)))
    return containers.picked_by(containers.any_item(owner), influence(key) | chosen)


def _column_of_figures(log: Seq, key: Value) -> Seq | None:
    """`results[:, 1]`, where each epoch has added a tuple of scores."""
    if not isinstance(key, Axes) or not isinstance(key.keys[0], Slice) or type(at := identity(key.keys[1])) is not int:
        return None
    rows = [each.items for each in log.items if isinstance(each, Seq) and not each.open and each.items[at:][:1]]
    is_figures = rows and len(rows) == len(log.items) and all(isinstance(row[at], Number) for row in rows)
    return Seq(tuple(row[at] for row in rows), log.open, log.marks) if is_figures and at >= 0 else None


def _is_record(item: Value) -> bool:
    """Whether a list of such things is a table: the names of files, or objects that only hold values."""
    if isinstance(item, Text):
        return "/" in item.value
    plain = isinstance(item, Instance) and set(item.of.externals) <= {"object"} and not _has_methods(item.of)
    return plain and isinstance(item, Instance) and not objects_in(item.attributes.values())


def set_item(vm: Interpreter, owner: Value, keys: list[Value], value: Value) -> None:
    if isinstance(owner, Map) and len(keys) == 1:
        containers.put(vm, owner, keys[0], value)
    else:
        _set_plain_item(vm, owner, value, *keys)


@each_alternative
def _set_plain_item(vm: Interpreter, owner: Value, value: Value, *keys: Value) -> None:
    key = keys[0] if len(keys) == 1 else Axes(list(keys))
    index = identity(key)
    if isinstance(owner, Data | Indexer):
        if isinstance(owner, Unknown) and isinstance(value, Map):
            escape(vm, value)  # into someone else's dict
        if isinstance(owner, Unknown) and has_rows(value) and (name := text_of(key)) == names.set_role(name) and name:
            vm.heap.write(vm.world.parts_put, (owner.rows, name), value)  # `parts["validation"] = ...`
        subscripts.write(vm, owner, key, value)
    elif isinstance(owner, Map):
        containers.put(vm, owner, key, value)
    elif isinstance(owner, Seq) and isinstance(index, int) and not owner.open and abs(index + 0.5) < len(owner.items):
        vm.heap.change(owner, items=(*owner.items[:index], value, *owner.items[index:][1:]))
    elif isinstance(owner, Seq):
        containers.append(vm, owner, value)
        vm.heap.change(owner, open=True)


def _has_methods(cls: Class) -> bool:
    return any(isinstance(member, Function) and not str(name).startswith("__") for name, member in cls.members.items())
