"""Functions and classes: defining them, and running them in their caller's context."""

from __future__ import annotations

from functools import partial

import libcst as cst

from leaklint.facts.conditions import Equals
from leaklint.facts.rows import Source, sides, whole
from leaklint.flow.context import Frame
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import influence
from leaklint.flow.domain.data import Data, Number, Row, Table, has_rows, unknown
from leaklint.flow.domain.joins import join
from leaklint.flow.domain.options import Option, origin
from leaklint.flow.domain.values import (
    NONE,
    Alternative,
    Class,
    External,
    Function,
    Import,
    Instance,
    Map,
    Partial,
    Scope,
    Seq,
    Value,
    is_given,
    leaves,
    next_serial,
)
from leaklint.flow.effects import objects
from leaklint.flow.effects.command_line import command_call, fill_fields
from leaklint.flow.effects.routines import with_figures
from leaklint.flow.effects.scores import predictions, scored_by_hand, summed_up_by_hand
from leaklint.flow.effects.unknown import unknown_call
from leaklint.flow.forking import with_plain_arguments
from leaklint.flow.interpreter import CALLERS, EXPRESSIONS, STATEMENTS, Interpreter, LimitReached, handles
from leaklint.flow.modelled import apply_model
from leaklint.flow.python.helpers import is_passed_over
from leaklint.flow.python.imports import stub
from leaklint.flow.python.loops import forget_constants
from leaklint.flow.python.syntax import dotted_name, last_name
from leaklint.flow.tables.datasets import inherit_rows
from leaklint.flow.tables.pieces import cut_by_name
from leaklint.models import names

MOST_CALL_DEPTH = 200
# A function that took this many steps without doing anything to known rows is not run again.
_MOST_IDLE_STEPS = 1000
_STEPS_PER_IDLE_RUN = 250  # at most, so that it runs a few times
_MOST_SECTION_DEPTH = 3
_BINDERS = frozenset(("staticmethod", "classmethod", "property", "cached_property", "wraps"))


def _positional(node: cst.FunctionDef | cst.Lambda) -> list[cst.Param]:
    return [*node.params.posonly_params, *node.params.params]


def _function(vm: Interpreter, node: cst.FunctionDef | cst.Lambda, name: str) -> Function:
    frame = vm.frame
    parameters = [*_positional(node), *node.params.kwonly_params]
    defaults = {each.name.value: vm.eval(each.default) for each in parameters if each.default}
    made = Function(node, frame.scope, frame.file, frame.statement, defaults)
    made.name = f"{frame.function.name}.{name}" if frame.function else name
    return made


@handles(EXPRESSIONS, cst.Lambda)
def _lambda(vm: Interpreter, node: cst.Lambda) -> Value:
    return _function(vm, node, "lambda")


def _decorator_name(vm: Interpreter, node: cst.BaseExpression) -> str:
    scope: Scope | None = vm.frame.scope
    while scope and last_name(node) not in scope.names:
        scope = scope.parent
    imported = scope.names[last_name(node)] if scope else None
    return (imported.member if isinstance(imported, Import) else None) or last_name(node)


@handles(STATEMENTS, cst.FunctionDef)
def _def(vm: Interpreter, node: cst.FunctionDef) -> None:
    function = _function(vm, node, node.name.value)
    if named := {each.decorator: _decorator_name(vm, each.decorator) for each in node.decorators}:
        function.decorator_names = frozenset(named.values())
        function.decorators = tuple(each for each, name in named.items() if name not in _BINDERS)
    if "setter" not in function.decorator_names:
        vm.heap.write(vm.frame.scope.names, node.name.value, function)
        vm.world.defined.append(function)
    if function.decorators and _registers(vm, function):
        decorated(vm, function)


def _registers(vm: Interpreter, function: Function) -> bool:
    """Whether a decorator hands it to a registry or a framework, so that it is called by another name."""
    models = (vm.catalog.function(f"{x}.{name}") for x in vm.world.libraries for name in function.decorator_names)
    is_own = any(names.matches("registries", name) for name in function.decorator_names)
    return is_own or any(model and "registers" in model.traits for model in models)


@handles(STATEMENTS, cst.ClassDef)
def _class(vm: Interpreter, node: cst.ClassDef) -> None:
    bases = [vm.eval(base.value) for base in node.bases]
    models = [vm.catalog.function(base.dotted) for base in bases if isinstance(base, External)]
    bases += [stub(vm, model.stub) for model in models if model and model.stub]
    frame, outer, defined = vm.frame, vm.frame.scope, len(vm.world.defined)
    frame.scope = body = Scope(outer)
    try:
        vm.run(node.body)
    finally:
        frame.scope = outer
    del vm.world.defined[defined:]
    lines = [line for line in node.body.body if isinstance(line, cst.SimpleStatementLine)]
    fields = [last_name(small.target) for line in lines for small in line.body if isinstance(small, cst.AnnAssign)]
    made = Class(node.name.value, bases, body.names, fields)
    for member in body.names.values():
        if isinstance(member, Function) and member.scope is body:
            member.scope, member.owner, member.name = outer, made, f"{made.name}.{member.name}"
    vm.heap.write(outer.names, made.name, made)
    vm.world.defined.append(made)
    if hook := made.find("__init_subclass__", after=made):
        vm.at(node).call(hook, Call([made], {x.keyword.value: vm.eval(x.value) for x in node.keywords if x.keyword}))
    for each in node.decorators:
        if names.matches("registries", last_name(each.decorator)):
            vm.at(each.decorator).invoke(vm.eval(each.decorator), made)


def _bind_arguments(vm: Interpreter, function: Function, call: Call) -> Scope:
    params, scope = function.node.params, Scope(function.scope)
    positional = [each.name.value for each in _positional(function.node)]
    given, extra = dict(zip(positional, call.args, strict=False)), dict(call.kwargs)
    for name in (*positional, *(each.name.value for each in params.kwonly_params)):
        if name in extra:
            given[name] = extra.pop(name)
        elif name not in given:
            default = function.defaults.get(name)
            if default is None or (call.partly_unknown and not is_given(default) and function.file):
                default = unknown()
                if vm.frame.node is function.node:
                    default.rows = whole(Source("unknown", is_parameter=True))
                vm.label(default, name)
            given[name] = default
    if isinstance(params.star_arg, cst.Param):
        given[params.star_arg.name.value] = Seq(tuple(call.args[len(positional) :]), call.partly_unknown)
    if params.star_kwarg:
        given[params.star_kwarg.name.value] = rest = Map(extra)
        rest.others.items = (unknown(),) if call.partly_unknown else ()
    for name, value in given.items() if function.file else ():
        if isinstance(value, Data):
            value.name = value.name or name
            if any(side.side and not side.split.folds for side in sides(value.rows)):
                vm.name_rows(value.rows, name, "parameter")
    scope.names.update(given)
    return scope


def decorated(vm: Interpreter, function: Function) -> Value:
    """What the project's own decorators make of a function. Those of libraries leave it as it is."""
    if not function.decorated:
        function.decorated = plain = function.copy()
        plain.decorators = ()
        frame = Frame(function.file, function.scope, function.statement)
        with vm.within(frame=frame, loops=()):
            options: list[Option] = []
            for node in reversed(function.decorators):
                decorator = vm.eval(node)
                if isinstance(decorator, External) and (model := vm.catalog.function(decorator.dotted)) and model.stub:
                    decorator = stub(vm, model.stub)
                if isinstance(decorator, Option):
                    options.insert(0, decorator)
                elif isinstance(decorator, Function | Class | Instance | Partial):
                    made = vm.at(node).invoke(decorator, function.decorated)
                    function.decorated = made if isinstance(made, Function | Instance | Partial) else function.decorated
        if options:
            function.decorated = Partial(function.decorated, kwargs=command_call(vm, function, options).kwargs)
    return function.decorated


def call_as_command(vm: Interpreter, function: Function) -> Call | None:
    """The call that a command line makes of a function, if a library's decorator makes it a command."""
    models = (vm.catalog.function(f"{each}.{name}") for name in function.decorator_names for each in vm.world.libraries)
    does = {model.does for model in models if model}
    if "option" in does and isinstance(bound := decorated(vm, function), Partial):
        return Call((), bound.kwargs)
    return command_call(vm, function) if "command" in does else None


@handles(CALLERS, Function)
def _call_function(vm: Interpreter, function: Function, call: Call) -> Value:
    if vm.user_models and function.file and (model := vm.user_model(f"{function.file.path.stem}.{function.name}")):
        call.name = function.name
        return with_plain_arguments(vm, call, partial(apply_model, vm, model))
    if call.args and "singledispatch" in function.decorator_names and (variant := _dispatched(vm, function, call)):
        return _run(vm, variant, call)
    if function.decorators and function.file and vm.frame.node is not function.node:
        result = vm.call(decorated(vm, function), call.copy())
        if function.label in vm.world.called:  # otherwise the wrapper handed it to something out of sight
            return result
    if is_passed_over(vm, function, call):
        vm.world.passed_over += 1
        return unknown_call(vm, call)
    key = function.node, function.scope
    # A stub runs again for each task within a task.
    recurs = key in vm.context.running and function.file and not _walks_settings(vm, key, call)
    if recurs and call.args and isinstance(call.args[0], Row):
        return call.args[0]  # it walks through the fields of a nested batch
    if recurs or (vm.world.idle.get(key, 0) > _MOST_IDLE_STEPS and not _gets_split_rows(call)):
        return unknown_call(vm, call)
    progress, steps, passed_over = vm.trace.progress, vm.steps, vm.world.passed_over
    known, result = len(vm.trace.facts), _run(vm, function, call)
    if not function.file:
        return result
    result = cut_by_name(vm, call, name := function.name.rpartition(".")[2], result)
    if vm.trace.progress > progress and names.matches("scoring-routines", name):
        result = with_figures(result, vm.trace.facts[known:])
    if vm.world.passed_over > passed_over and vm.trace.progress == progress:
        vm.world.cut_short.add(function.label)
    if vm.trace.progress == progress and names.matches("metrics", name):
        result = scored_by_hand(vm, call, result)
    elif progress and type(result) is Number:
        result = summed_up_by_hand(vm, call, result)
    if (
        vm.trace.progress == progress
        and not result.setting
        and not any(isinstance(leaf, Table) for leaf in leaves(result))
    ):
        vm.world.idle[key] = vm.world.idle.get(key, 0) + min(vm.steps - steps, _STEPS_PER_IDLE_RUN)
    return result if vm.trace.progress != progress else objects.after_own_method(vm, function, call) or result


def _dispatched(vm: Interpreter, generic: Function, call: Call) -> Function | None:
    """The one variant of a generic function that is registered for tables, if it is given a table."""
    found = []
    beside = [each for each in vm.world.defined if isinstance(each, Function) and each.scope is generic.scope]
    for each in beside if isinstance(call.args[0], Table) else ():
        for node in each.decorators:
            if dotted_name(node.func if type(node) is cst.Call else node) == f"{generic.name}.register":
                hints = [x.annotation.annotation for x in _positional(each.node)[:1] if x.annotation]
                kinds = [x.value for x in node.args] if type(node) is cst.Call else hints
                found += [each] if any(last_name(kind) in names.listed("table-classes") for kind in kinds) else []
    return found[0] if len(found) == 1 else None


def _run(vm: Interpreter, function: Function, call: Call) -> Value:
    node, outer, site = function.node, vm.context, vm.site()
    if len(outer.running) >= MOST_CALL_DEPTH:
        raise LimitReached((*outer.calls, site)[0], f"{MOST_CALL_DEPTH} nested calls")
    frame = Frame(function.file, _bind_arguments(vm, function, call), function.statement, function)
    frame.depth, frame.user = len(outer.loops), frame if function.file else outer.frame.user
    is_shown = function.file and isinstance(node, cst.FunctionDef) and outer.frame.node is not node
    vm.world.called.add(function.label)
    with vm.within(
        frame=frame,
        calls=(*outer.calls, site) if is_shown else outer.calls,
        running=(*outer.running, (node, function.scope)),
        fit_began=outer.fit_began or (site.time if function.name.endswith(".fit") and len(call.args) > 2 else 0),
    ):
        if isinstance(node, cst.Lambda):
            frame.line = node
            return vm.eval(node.body)
        body = vm.project.body_of(function.file, node) if function.file else node.body
        if vm.loops and function.owner and not function.name.endswith(".__init__"):
            forget_constants(vm, body)
        if not vm.run(body) or not frame.returns:
            frame.returns.append(Alternative(vm.context.guard.conditions, NONE))
    if frame.yields or len(frame.returns) == 1:
        return frame.yields or frame.returns[0].value
    # One call takes one return, also where their conditions do not show it.
    which = next_serial()
    own = [(when - outer.guard.conditions, value) for when, value in frame.returns]
    return join([Alternative(when | {Equals(which, index, True)}, value) for index, (when, value) in enumerate(own)])


def _walks_settings(vm: Interpreter, key: tuple[cst.CSTNode, Scope], call: Call) -> bool:
    """A function that calls itself for each section of a config soon ends."""
    given = [value for value in call.values if not isinstance(value, Instance | Class)]
    is_sections = given and all(type(value) is Map for value in given) and any(value.setting for value in given)
    return bool(is_sections) and vm.context.running.count(key) < _MOST_SECTION_DEPTH


def _gets_split_rows(call: Call) -> bool:
    """With a side of a split, even an idle function may matter."""
    return any(isinstance(value, Table) and sides(value.rows) for value in call.values)


@handles(CALLERS, Partial)
def _call_partial(vm: Interpreter, given: Partial, call: Call) -> Value:
    whole = Call([*given.args, *call.args], given.kwargs | call.kwargs, call.name)
    whole.partly_unknown = call.partly_unknown
    return vm.call(given.callee, whole)


@handles(CALLERS, Class)
def _instantiate(vm: Interpreter, cls: Class, call: Call) -> Value:
    is_dict = "dict" in cls.externals and all(str(name).startswith("_") for name in cls.members)
    if is_dict and call.args and call.args[0].setting:
        return call.args[0]  # settings in a dict with attributes
    instance = Instance(cls, vm.loops)
    objects.inherit(vm, instance, call)
    if constructor := cls.find("__init__"):
        spelled = (
            [each.name.value for each in _positional(constructor.node)[1:]] if type(constructor) is Function else []
        )
        instance.arguments = dict(zip([*spelled, *range(len(call.args))], call.args, strict=False)) | call.kwargs
        vm.call(Partial(constructor, instance), call)
        return instance
    inherit_rows(vm, instance, call)
    given = dict(zip(cls.fields, call.args, strict=False)) | call.kwargs
    for name in [name for name in (*cls.fields, *(() if instance.estimator else call.kwargs)) if name in given]:
        instance.attributes[name] = given[name]
        vm.label(given[name], name)
    if spread := call.kwargs.get("**"):
        fill_fields(vm, instance, spread.setting or origin(cls.name))
    if after := cls.find("__post_init__"):
        vm.invoke(after, instance)
    return instance


@handles(CALLERS, Instance)
def _call_instance(vm: Interpreter, instance: Instance, call: Call) -> Value:
    if instance.estimator and "network" in instance.estimator.model.traits:
        # With no arguments, its forward pass takes its rows from elsewhere, as one over a global graph does.
        own = None if call.values else next(filter(None, map(instance.of.find, names.listed("forward-passes"))), None)
        made = vm.call(Partial(own, instance) if own else instance.estimator, call)
        is_unread = own and isinstance(made, Data) and has_rows(made) and not predictions(made.marks)
        return vm.invoke(instance.estimator, made) if is_unread else made
    if method := instance.of.find("__call__"):
        return vm.call(Partial(method, instance), call)
    if call.values and any(map(instance.of.find, names.listed("forward-passes"))):
        return vm.call(instance.estimator or objects.presume_model(vm, instance), call)
    return unknown_call(vm, call).marked(influence(*instance.attributes.values()))
