"""Calls of everything that the project does not define."""

from __future__ import annotations

from functools import partial

import libcst as cst

from leaklint.facts.marks import Flag
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import Data, Number, Row, Table, Unknown, identity
from leaklint.flow.domain.values import (
    NONE,
    Const,
    Either,
    Estimator,
    External,
    Instance,
    Map,
    Method,
    Partial,
    Seq,
    Value,
    text_of,
)
from leaklint.flow.effects import objects
from leaklint.flow.effects.config import setting_method
from leaklint.flow.effects.judges import given_figures
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.storage import read_lines
from leaklint.flow.effects.unknown import unknown_call, unknown_method
from leaklint.flow.forking import for_each, with_plain_arguments
from leaklint.flow.interpreter import CALLERS, EFFECTS, EXPRESSIONS, Interpreter, handles
from leaklint.flow.modelled import apply_model
from leaklint.flow.python import attributes, imports, methods
from leaklint.flow.python.best_epochs import note_extreme, note_stopper
from leaklint.flow.python.builtins import BUILTINS
from leaklint.flow.python.slips import note_arguments
from leaklint.flow.python.syntax import last_name
from leaklint.flow.tables.columns import known_items, take_columns
from leaklint.flow.tables.datasets import inherit_rows
from leaklint.models import names


@handles(EXPRESSIONS, cst.Call)
def _call(vm: Interpreter, node: cst.Call) -> Value:
    func = node.func
    name = last_name(func)
    if name.startswith("assert") and not vm.context.asserted:  # `self.assertLess(error, 0.1)`
        with vm.within(asserted=True):
            return _call(vm, node)
    callee = vm.eval(func.value if type(func) is cst.Attribute else func)
    if type(func) is cst.Attribute:
        callee = attributes.get_method(vm.at(func), callee, func.attr.value)
    call = Call(name=name)
    for arg in node.args:
        value = vm.eval(arg.value)
        if arg.keyword:
            call.kwargs[arg.keyword.value] = value
        elif not arg.star:
            call.args.append(value)
        else:
            _spread(call, arg.star, value)
    if (vm.world.draws or vm.loops) and names.matches("seeding", call.name):
        vm.world.draws, vm.world.seeded_in = 0, vm.loops
    if node.args and vm.frame.file:
        note_arguments(vm, node, callee)
        if names.matches("best-of", call.name):
            note_extreme(vm.at(node), node, call.args)
        if vm.loops and call.args:
            note_stopper(vm.at(node), node, call.args[0])
    return vm.at(node).call(callee, call)


def _spread(call: Call, star: str, value: Value) -> None:
    if star == "*":
        items = known_items(value)
        call.args += items if items is not None else value.items if isinstance(value, Seq) else (value,)
        call.partly_unknown |= items is None
        return
    if isinstance(value, Map):
        call.kwargs |= {key: item for key, item in value.entries.items() if isinstance(key, str)}
        if not value.others.items:
            return
        value = value.others
    call.kwargs["**"] = value
    call.partly_unknown = True


@handles(CALLERS, Either)
def _call_each(vm: Interpreter, callee: Either, call: Call) -> Value:
    return for_each(vm, callee, lambda one: vm.call(one, call.copy()))


@handles(EFFECTS, "stub")
def _call_stub(vm: Interpreter, call: Call) -> Value:
    definition = imports.stub(vm, call.model.stub)
    return vm.call(Partial(definition, call.receiver) if call.receiver else definition, call)


@handles(CALLERS, External)
def _call_external(vm: Interpreter, callee: External, call: Call) -> Value:
    dotted = call.dotted = callee.dotted
    call.name, package = dotted.rpartition(".")[2], dotted.partition(".")[0]
    model = (vm.user_model(dotted) if vm.user_models else None) or vm.catalog.function(dotted)
    if not model and (builtin := BUILTINS.get(dotted) or BUILTINS.get(f"{package}.{call.name}")):
        return with_plain_arguments(vm, call, partial(builtin, vm))
    if package == "leaklint":
        call.name = last_name(vm.frame.user.node) or call.name  # messages name the user's call, not the stub's
    library = vm.catalog.package(dotted)
    model = model or (
        library.otherwise if library else vm.catalog.function(f"builtins.{dotted}") if dotted == package else None
    )
    if not model and not library and (method := vm.member("estimator", "", call.name)):
        model = method if "of-classes" in method.traits else None  # `Net.load(path)`, of a class from elsewhere
    if not model:
        return with_plain_arguments(vm, call, partial(unknown_call, vm))
    table_type = library.default_types.get("table", "") if library else ""
    return with_plain_arguments(vm, call, lambda plain: apply_model(vm, model, plain, table_type))


@handles(CALLERS, Data)
def _call_unknown(vm: Interpreter, callee: Value, call: Call) -> Value:
    if isinstance(callee, Data) and (callee.estimator or (call.values and _seems_a_network(vm, callee))):
        return vm.call(callee.estimator or objects.presume_model(vm, callee), call)
    if isinstance(callee, Data) and callee.library_type and vm.member("table", callee.library_type, "__call__"):
        return vm.call(Method(callee, "__call__"), call)
    call.maker = identity(callee)
    if isinstance(callee, Data) and (figure := given_figures(vm, callee, call)):
        return figure
    return with_plain_arguments(vm, call, partial(unknown_call, vm))


def _seems_a_network(vm: Interpreter, callee: Data) -> bool:
    return (
        callee.symbol in vm.world.with_weights or Flag.WRAPPER in callee.marks or names.matches("models", callee.name)
    )


@handles(CALLERS, Method)
def _call_method(vm: Interpreter, method: Method, call: Call) -> Value:
    receiver, name = method.receiver, method.name
    if isinstance(receiver, Either):
        return for_each(vm, receiver, lambda one: vm.call(attributes.get_method(vm, one, name), call.copy()))
    call.name, call.receiver = name, receiver
    if name == "__init__" and isinstance(receiver, Instance) and inherit_rows(vm, receiver, call):
        return NONE
    if receiver.setting and (result := setting_method(vm, receiver, call)):
        return result
    if isinstance(receiver, Number) and receiver.content_of and name in ("split", "splitlines", "strip", "decode"):
        return read_lines(vm, receiver.content_of) if name.startswith("split") else receiver
    if isinstance(receiver, Const):
        return methods.text_method(vm, receiver, name, call)
    if isinstance(receiver, Seq) and (result := methods.list_method(vm, receiver, name, call)):
        return result
    if isinstance(receiver, Map) and (result := methods.dict_method(vm, receiver, name, call)):
        return result
    return with_plain_arguments(vm, call, partial(_library_method, vm, receiver))


def _library_method(vm: Interpreter, receiver: Value, call: Call) -> Value:
    if receiver.estimator and names.matches("saving", call.name):
        report(vm, "saved", [receiver])
    if isinstance(receiver, Data) and not receiver.estimator and (figure := given_figures(vm, receiver, call)):
        return figure
    may_be_object = isinstance(receiver, Estimator | Instance | Data) and not isinstance(receiver, Table)
    if may_be_object and (result := objects.estimator_method(vm, receiver, call)):
        return result
    table = call.receiver = as_data(receiver)
    if call.name == "get" and isinstance(table, Unknown) and call.args and names.set_role(text_of(call.args[0])):
        return take_columns(vm, table, call.args[0])  # `archive.get("X_test")`
    if vm.loops and call.name == "save" and isinstance(table, Unknown | Row) and call.args:
        vm.apply("save-record", table, *call.args[:1])  # a picture, of whichever library
    model = vm.member("table", table.library_type, call.name)
    # In `helper.transform(table)` the unknown receiver is a tool, not a table.
    is_tool = (
        isinstance(table, Unknown) and Table in map(type, call.args[:1]) and call.name in names.listed("tool-methods")
    )
    is_tool |= isinstance(table, Unknown) and call.name == "items"  # more likely a dict
    return apply_model(vm, model, call) if model and not is_tool else unknown_method(vm, table, call)
