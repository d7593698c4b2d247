"""Reading and writing attributes."""

from __future__ import annotations

import libcst as cst

from leaklint.facts.rows import SomeRows
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import Data, Number, Table, has_rows, identity, unknown
from leaklint.flow.domain.options import setting_in
from leaklint.flow.domain.paths import part_of
from leaklint.flow.domain.values import (
    Class,
    Const,
    Estimator,
    External,
    Function,
    Instance,
    Layer,
    Map,
    Method,
    Module,
    Partial,
    Seq,
    Super,
    Value,
    text_of,
)
from leaklint.flow.effects.evidence import note_order
from leaklint.flow.effects.objects import estimator_attribute
from leaklint.flow.effects.weights import is_layer_of
from leaklint.flow.forking import each_alternative
from leaklint.flow.interpreter import EXPRESSIONS, Interpreter, handles
from leaklint.flow.modelled import apply_model
from leaklint.flow.python import definitions, imports
from leaklint.flow.tables import subscripts
from leaklint.flow.tables.columns import column, names_in


@handles(EXPRESSIONS, cst.Attribute)
def _attribute(vm: Interpreter, node: cst.Attribute) -> Value:
    owner = vm.eval(node.value)
    return get_attribute(vm.at(node), owner, node.attr.value)


def get_method(vm: Interpreter, owner: Value, name: str) -> Value:
    """An attribute that is about to be called."""
    owner = _as_decorated(vm, owner)
    if isinstance(owner, External | Module | Class) or name in ("__func__", "__class__"):
        return get_attribute(vm, owner, name)
    if isinstance(owner, Instance) and owner.estimator and is_layer_of(owner, name):
        return Layer(owner.estimator)
    if isinstance(owner, Instance | Super):
        return _own_member(vm, owner, name) or Method(owner.instance if isinstance(owner, Super) else owner, name)
    return Method(owner, name)


@each_alternative
def get_attribute(vm: Interpreter, owner: Value, name: str) -> Value:
    if name == "__dict__" and isinstance(owner, Map | Instance):
        return owner if isinstance(owner, Map) else _attributes_of(owner)
    if owner.setting and name != "parent" and (setting := setting_in(owner, name)):
        return setting
    if name == "__name__" and isinstance(owner, Function | Class):
        return Const(owner.name.rpartition(".")[2])
    if name == "__class__" and isinstance(owner, Instance):
        return owner.of
    if name == "value" and isinstance(owner, Const):
        return owner  # a member of an enum stands for its value
    if name == "__func__" and isinstance(owner, Partial):
        return owner.callee
    owner = _as_decorated(vm, owner)
    if isinstance(owner, Data):
        is_state = owner.estimator and name.endswith("_")
        return (
            estimator_attribute(vm, owner.estimator, name)
            if owner.estimator and is_state
            else _of_table(vm, owner, name)
        )
    if isinstance(owner, External | Module):
        return imports.member(vm, owner, name) or unknown(name)
    if isinstance(owner, Instance | Super):
        found = _own_member(vm, owner, name)
        if found is None and owner.estimator and (name in owner.estimator.settings or name.endswith("_")):
            return estimator_attribute(vm, owner.estimator, name)
        if found is None and isinstance(owner, Instance):
            found = owner.attributes[name] = owner.inherited.some_columns() if owner.inherited else unknown(name)
            vm.label(found, name)
        return found or unknown(name)
    if isinstance(owner, Class):
        inherited = (f"{base}.{name}" for base in owner.externals)  # such as `from_pretrained`
        found = owner.find(name) or next((External(x) for x in inherited if _makes_model(vm, x)), None)
        is_class_method = isinstance(found, Function) and "classmethod" in found.decorator_names
        return Partial(found, owner) if found and is_class_method else found or unknown(name)
    if isinstance(owner, Estimator):
        is_method = name not in owner.settings and vm.member("estimator", owner.library_type, name)
        return Method(owner, name) if is_method else estimator_attribute(vm, owner, name)
    if isinstance(owner, Map) and name in owner.entries:
        return owner.entries[name]
    if isinstance(owner, Seq | Map):
        return Method(owner, name) if name in ("get", "append") else _of_table(vm, as_data(owner), name)
    return (part_of(owner, name) if isinstance(owner, Const) and text_of(owner) else None) or unknown(name)


def _makes_model(vm: Interpreter, dotted: str) -> bool:
    model = vm.catalog.function(dotted)
    return model is not None and model.does == "model"


def _as_decorated(vm: Interpreter, owner: Value) -> Value:
    """In `train.submit(rows)`, `train` is the object that a decorator made of the function."""
    return definitions.decorated(vm, owner) if type(owner) is Function and owner.decorators else owner


def _attributes_of(instance: Instance) -> Map:
    """What is written to it reaches the instance. Its class may hold more."""
    made = Map()
    made.entries, made.others.items = instance.attributes, (unknown(),) if instance.of.fields else ()
    return made


def bound(function: Function, instance: Instance) -> Value:
    kinds = function.decorator_names
    return (
        function if "staticmethod" in kinds else Partial(function, instance.of if "classmethod" in kinds else instance)
    )


def _own_member(vm: Interpreter, owner: Instance | Super, name: str) -> Value | None:
    instance, after = (owner.instance, owner.after) if isinstance(owner, Super) else (owner, None)
    if not after and name in instance.attributes:
        return instance.attributes[name]
    found = instance.of.find(name, after)
    if not isinstance(found, Function):
        return found
    is_property = found.decorator_names & {"property", "cached_property"}
    return vm.invoke(found, instance) if is_property else bound(found, instance)


def _of_table(vm: Interpreter, table: Data, name: str) -> Value:
    if model := vm.member("table", table.library_type, name, is_call=False):
        call = Call(name=name)
        call.receiver = table
        return apply_model(vm, model, call)
    is_part = isinstance(table, Table) and table.columns.only_name and name not in table.columns.named
    return table.derive() if is_part or isinstance(table, Number) else column(vm, table, name)  # `.dt.year` is a part


def set_attribute(vm: Interpreter, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Instance | Class):
        vm.heap.write(owner.attributes if isinstance(owner, Instance) else owner.members, name, value)
        vm.label(value, name)
    else:
        _set_plain_attribute(vm, owner, name, value)


@each_alternative
def _set_plain_attribute(vm: Interpreter, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Instance | Class):
        set_attribute(vm, owner, name, value)
    elif isinstance(owner, Estimator):
        vm.heap.write(owner.settings, name, value)
    elif isinstance(owner, Map):
        vm.heap.write(owner.entries, name, value)
    elif isinstance(owner, Data):
        model = vm.member("table", owner.library_type, name, is_call=False)
        if model and model.does == "column-names":
            vm.mention(owner.rows, listed := names_in(value) or [])
            if owner.columns.named and listed != list(owner.columns.named):
                vm.heap.change(owner, columns=owner.columns.renamed_blindly())
        elif model and model.does == "row-labels":
            note_order(vm, owner, [""] if isinstance(value, Table) and value.is_time else [], as_index=True)
        else:
            subscripts.write(vm, owner, Const(name), value)
            if (isinstance(value, Seq) or has_rows(value)) and (rows := as_data(value).rows) != owner.rows:
                # `dataset.samples = dataset.samples[:900]` changes which rows it serves.
                vm.heap.change(owner, history=owner.history | {SomeRows(rows or identity(value))})
