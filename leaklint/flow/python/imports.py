"""Imports: project modules and stubs are interpreted, and libraries are looked up in the models."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import libcst as cst

from leaklint.flow.context import Context, Frame
from leaklint.flow.domain.data import unknown
from leaklint.flow.domain.joins import join
from leaklint.flow.domain.paths import path_of_module
from leaklint.flow.domain.values import Const, Either, External, Import, Module, Scope, Value
from leaklint.flow.interpreter import STATEMENTS, STEPS_PER_STATEMENT, Interpreter, handles
from leaklint.flow.python.syntax import dotted_name
from leaklint.models import FOLDER
from leaklint.sources import runs

if TYPE_CHECKING:
    from leaklint.sources.parsing import ParsedFile

_BUILTINS = frozenset(dir(builtins)) | {"xrange", "display"}


def run_module(vm: Interpreter, file: ParsedFile, as_main: bool) -> Scope:
    scope = Scope(None)
    own_path = path_of_module(file.path, vm.project.root)
    scope.names.update(__name__=Const("__main__" if as_main else file.path.stem), __file__=own_path)
    if not as_main:
        vm.world.modules[file.path] = scope
    _run_top_level(vm, file, file.body, scope, not as_main)
    return scope


def _run_top_level(
    vm: Interpreter,
    file: ParsedFile | None,
    body: Sequence[cst.BaseStatement],
    scope: Scope,
    is_importing: bool = False,
) -> None:
    vm.most_steps += STEPS_PER_STATEMENT * len(body)
    # A module is run once, so a branch that happens to import it first must not take that back.
    outer, log = vm.context, vm.heap.begin(0)
    try:
        for statement in body:
            if statement is body[0]:
                vm.context = Context(Frame(file, scope, statement), is_importing=is_importing)
                vm.frame.user = vm.frame if file else outer.frame.user
            vm.frame.statement = statement
            vm.step(statement)
    finally:
        vm.context, vm.heap.log, scope.names.serial = outer, log, 0


def _run_in_place(vm: Interpreter, file: ParsedFile | Path | None) -> None:
    """`%run`: the other file's top level runs in this scope, as if this statement called it."""
    calls = (*vm.context.calls, vm.site())
    if file and not isinstance(file, Path) and all(call.path != str(file.path) for call in calls):
        vm.most_steps += 0 if calls[1:] else STEPS_PER_STATEMENT * len(file.body)
        for statement in file.body:
            with vm.within(frame=Frame(file, vm.frame.scope, statement), calls=calls):
                vm.step(statement)


@cache
def _parse_stub(file: str) -> Sequence[cst.BaseStatement]:
    return cst.parse_module((FOLDER / "stubs" / f"{file}.py").read_bytes()).body


def stub(vm: Interpreter, dotted: str) -> Value:
    """A definition in a library's stub."""
    file, _, name = dotted.partition(".")
    if file not in vm.world.modules:
        vm.world.modules[file] = Scope(None)
        _run_top_level(vm, None, _parse_stub(file), vm.world.modules[file])
    return vm.world.modules[file].names[name]


def _find(vm: Interpreter, dotted: str, asked: Import) -> Value:
    if not asked.importer or (vm.catalog.is_library(dotted.partition(".")[0]) and not asked.level):
        return External(dotted)
    found = vm.project.find_module(dotted, asked.importer.path, asked.level)
    if found is None or (found is asked.importer and not asked.level):
        return External(dotted)
    return Module(None if isinstance(found, Path) else found, dotted, asked)


def member(vm: Interpreter, module: Value, name: str) -> Value | None:
    if isinstance(module, External):
        model = vm.catalog.function(dotted := f"{module.dotted}.{name}")
        return stub(vm, model.stub) if model and "object" in model.traits else External(dotted)
    if not isinstance(module, Module):
        return None
    dotted, scope = f"{module.dotted}.{name}".lstrip("."), None
    if vm.user_model(dotted):
        return External(dotted)
    if module.file:
        scope = vm.world.modules.get(module.file.path) or run_module(vm, module.file, as_main=False)
        found = scope.names.get(name)
        if found and not (isinstance(found, Import) and found.resolving):
            return resolve(vm, found)
    inner = _find(vm, dotted, module.found_by)
    if isinstance(inner, Module):
        return inner
    return _starred(vm, scope, name) if scope else inner if vm.catalog.function(dotted) else None


def resolve(vm: Interpreter, name: Value) -> Value:
    if isinstance(name, Either) and any(isinstance(value, Import) for _, value in name.alternatives):
        name.target = name.target or join([x._replace(value=resolve(vm, x.value)) for x in name.alternatives])
        return name.target
    if not isinstance(name, Import):
        return name
    if name.target is None and not name.resolving:
        name.resolving = True
        module = _find(vm, name.module, name)
        name.target = (member(vm, module, name.member) or unknown(name.member)) if name.member else module
        name.resolving = False
    return name.target or unknown()


def _starred(vm: Interpreter, scope: Scope, name: str) -> Value | None:
    searches = vm.world.star_searches
    if (scope, name) in searches:
        return None
    outermost = not searches
    searches.add((scope, name))
    modules = (resolve(vm, source) for source in reversed(scope.starred))
    candidates = ((module, member(vm, module, name)) for module in modules)
    found = next((x for module, x in candidates if x and (isinstance(module, Module) or _is_real(vm, x))), None)
    if found:
        searches.discard((scope, name))
    if outermost:
        searches.clear()
    return found


def _is_real(vm: Interpreter, found: Value) -> bool:
    """A library is asked for any name, and has only those that it is known to have."""
    if not isinstance(found, External):
        return True
    return bool(vm.catalog.function(found.dotted) or found.dotted in vm.catalog.files or vm.user_model(found.dotted))


def undefined(vm: Interpreter, scope: Scope, name: str) -> Value:
    """A name that nothing in sight defines: a builtin, or one from a star import or another notebook."""
    usual = vm.catalog.conventions
    found = External(name) if name in _BUILTINS else _starred(vm, scope, name)
    if not found and name in usual.aliases:
        found = External(_imported(vm, usual.aliases[name]))
    if not found and ("_" in name or name[0].isupper()):
        found = next((External(each) for x in usual.star_imported if vm.catalog.function(each := f"{x}.{name}")), None)
    return scope.names.setdefault(name, found or unknown(name))


def _imported(vm: Interpreter, module: str) -> str:
    package = module.partition(".")[0]
    if package in vm.catalog.files and package not in vm.world.libraries and vm.frame.file:
        vm.world.libraries |= {package}
    return module


@handles(STATEMENTS, cst.Import)
def _import(vm: Interpreter, node: cst.Import) -> None:
    for alias in node.names:
        module = _imported(vm, dotted_name(alias.name))
        name = dotted_name(alias.asname.name) if alias.asname else (module := module.partition(".")[0])
        vm.heap.write(vm.frame.scope.names, name, Import(module, None, vm.frame.file, 0))


@handles(STATEMENTS, cst.ImportFrom)
def _import_from(vm: Interpreter, node: cst.ImportFrom) -> None:
    module, level, frame = dotted_name(node.module), len(node.relative), vm.frame
    if frame.file and runs.target(module):
        _run_in_place(vm.at(node), vm.project.find_module(module, frame.file.path))
        return
    _imported(vm, "" if level else module)
    if isinstance(node.names, cst.ImportStar):
        frame.scope.starred.append(Import(module, None, frame.file, level))
        return
    for alias in node.names:
        name = dotted_name(alias.name)
        bound = dotted_name(alias.asname.name) if alias.asname else name
        vm.heap.write(frame.scope.names, bound, Import(module, name, frame.file, level))
