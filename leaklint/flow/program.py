"""Run one file as a program, and then each of its functions that nobody called."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from leaklint.facts.rows import SetRole, Source, separators
from leaklint.facts.trace import Run, Score, Trace, UnseenScore
from leaklint.flow.context import Context, Frame
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.data import unknown
from leaklint.flow.domain.values import Class, Const, Function, Instance, Partial, Scope, Switch, Value, text_of
from leaklint.flow.effects import (  # noqa: F401  (they register their handlers)
    applying,
    columns,
    declaring,
    decomposing,
    joins,
    objects,
    records,
    sampling,
    selection,
    series,
    statistics,
    storage,
    values,
)
from leaklint.flow.effects.handing import hand_results
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.unknown import escape
from leaklint.flow.effects.writers import WritersMissed, put_off_writers
from leaklint.flow.interpreter import AS_WRITTEN, Interpreter, LimitReached, SourceMap, Variant
from leaklint.flow.python import attributes, builtins, calls, definitions, expressions, loops  # noqa: F401
from leaklint.flow.python.imports import run_module
from leaklint.flow.python.reflection import run_deferred
from leaklint.flow.tables.datasets import samples_of
from leaklint.flow.tables.parts import role_asked_for
from leaklint.models import names
from leaklint.project.reach import LOADER_HOOK

if TYPE_CHECKING:
    from leaklint.project.project import Project
    from leaklint.sources.parsing import ParsedFile


class Interpretation(NamedTuple):
    trace: Trace
    places: SourceMap
    called: set[str]
    switches: dict[Switch, set[str]]  # those that kept code from running, and what was started then
    steps: int
    needs_writers: bool
    limit: LimitReached | None
    models_used: set[str]
    sources: list[Source]


def interpret(
    entry: ParsedFile, project: Project, variant: Variant = AS_WRITTEN, interpreter: Interpreter | None = None
) -> Interpretation:
    vm = interpreter or Interpreter(project, entry, variant)
    vm.run_writer = _run_writer
    if variant.puts_off_writers:
        put_off_writers(vm)
    main, limit = vm.trace.facts, None
    runs: list[Run] = []
    if entry.body:
        vm.context = Context(Frame(entry, Scope(None), entry.body[0]))
        try:
            run_module(vm, entry, as_main=True)
            run_deferred(vm)
            vm.world.run_alone_in = entry
            runs += _run_uncalled(vm, entry)
        except LimitReached as reached:
            limit = reached
        except WritersMissed:
            return interpret(entry, project, variant._replace(puts_off_writers=False))
    runs = [Run(tuple(main), None, not limit), *(run for run in runs if run.function not in vm.world.called)]
    trace = Trace(tuple(runs), tuple(vm.trace.about_data.values()))
    return Interpretation(
        trace,
        vm.places,
        vm.world.called - vm.world.cut_short,
        vm.world.switches,
        vm.steps,
        vm.world.files_put_off is None,
        limit,
        vm.world.models_used,
        list(vm.world.sources.values()),
    )


def _run_writer(vm: Interpreter, file: ParsedFile) -> None:
    """Run another script for the files that it saves. Its own faults are reported when it is the entry."""
    facts, called, script, log, site = vm.trace.facts, vm.world.called, vm.world.script, vm.heap.begin(0), vm.site()
    runs: list[Run] = []
    waiting = len(vm.world.deferred)
    try:
        for stage in range(len(vm.project.stages.of(str(file.path))) or 1):
            vm.trace.facts, vm.world.called, vm.world.script, known = (
                [],
                set(),
                (file.path, stage),
                len(vm.world.defined),
            )
            run_module(vm, file, as_main=True)
            run_deferred(vm, waiting)
            runs.append(Run(tuple(vm.trace.facts), None, True))
            for function in [x for x in vm.world.defined[known:] if isinstance(x, Function) and x.file is file]:
                if function.label not in vm.world.called and _is_command(vm, function):
                    runs.append(_run_alone(vm, function, function)[0])
    finally:
        vm.trace.facts, vm.world.called, vm.world.script, vm.heap.log = facts, called, script, log
    if any(not run.complete or Score in map(type, run.facts) for run in runs):
        vm.trace.add(UnseenScore(site, file.path.name, elsewhere=True))


def _is_command(vm: Interpreter, function: Function) -> bool:
    """A top-level function that needs no arguments, as a pipeline stage that a runner calls."""
    parameters = {each.name.value for each in function.node.params.params}
    if "." in function.name or function.name.startswith("test"):
        return False
    return parameters <= function.defaults.keys() or bool(definitions.call_as_command(vm, function))


def _run_uncalled(vm: Interpreter, file: ParsedFile) -> Iterator[Run]:
    """Callers usually stand below what they call, so go upwards."""
    defined = {value.node if isinstance(value, Function) else value: value for value in vm.world.defined}
    for value in reversed(defined.values()):
        if vm.variant.starts is not None and value.name not in vm.variant.starts:
            continue
        log, vm.world.started = vm.heap.begin(), value.name or ""
        if isinstance(value, Class):
            yield from _run_for_both_sets(vm, value, file)
            yield from _run_methods(vm, value, file)
        elif isinstance(value, Function) and value.file is file and "." not in value.name:
            is_due = value.label not in vm.world.called and vm.project.is_worth_running(value.name)
            yield from [_run_alone(vm, value, value)[0]] if is_due else ()
        vm.heap.undo(log)


def _run_for_both_sets(vm: Interpreter, cls: Class, file: ParsedFile) -> Iterator[Run]:
    """A data set class that nothing here makes, and whose default says `split="train"`, is made for both sets."""
    constructor = cls.members.get("__init__")
    if not isinstance(constructor, Function) or constructor.file is not file or not cls.find("__getitem__"):
        return
    keys = [key for key, default in constructor.defaults.items() if role_asked_for(key, default) == "train"]
    if len(keys) != 1 or constructor.label in vm.world.called or not vm.project.is_worth_running(constructor.name):
        return
    own, called = constructor.defaults[keys[0]], set(vm.world.called)
    given = {x.name.value: unknown() for x in constructor.node.params.params[1:] if not x.default}
    vm.trace.facts = []
    outer, vm.context = vm.context, Context(Frame(file, constructor.scope, constructor.statement))
    sets: dict[SetRole, Value] = {"train": own, "test": Const("test" if text_of(own) else False)}
    made = [samples_of(vm, vm.at(constructor.node).call(cls, Call((), given | {keys[0]: x}))) for x in sets.values()]
    is_cut = bool(separators(made[0].rows, made[1].rows))
    for role, rows in zip(sets, made, strict=True) if is_cut else ():
        vm.name_rows(rows.rows, None, "declared", role)
        escape(vm, rows)
    vm.context, vm.world.called = outer, called
    yield from [Run(tuple(vm.trace.facts), constructor.label, complete=False)] if is_cut else ()


def _run_methods(vm: Interpreter, cls: Class, file: ParsedFile) -> Iterator[Run]:
    """Run the uncalled methods on one new instance: entry points first, then in the order of their definition."""
    called = vm.world.called
    methods = [member for member in cls.members.values() if isinstance(member, Function) and member.file is file]
    methods = [method for method in methods if vm.project.is_worth_running(method.name)]
    waiting = [method for method in methods if method.label not in called and ".__" not in method.name]
    constructor = next((method for method in methods if method.name.endswith(".__init__")), None)
    if not waiting and (not constructor or constructor.label in called):
        return
    # A subclass passes its own settings up, so the base is still worth a run with any.
    bases = {each.label for base in cls.lineage[1:] if isinstance(each := base.members.get("__init__"), Function)}
    bases -= called
    first, instance = _run_alone(vm, constructor or waiting[0], cls)
    called -= bases
    yield from [first] if constructor else ()
    waiting.sort(key=lambda each: (not names.matches("entry-points", each.name.rpartition(".")[2]), "._" in each.name))
    waiting.sort(key=lambda each: each.name.endswith(LOADER_HOOK))  # they serve what the others have set up
    loaders: list[Run] = []
    for method in waiting:
        if method.label not in called and isinstance(instance, Instance):
            run = _run_alone(vm, method, attributes.bound(method, instance))[0]
            if method.name.endswith(LOADER_HOOK):
                loaders.append(run)
            else:
                yield run
    # A trainer asks one data module for all its loaders.
    if loaders := [run for run in loaders if run.function not in called]:
        yield Run(tuple(fact for run in loaders for fact in run.facts), loaders[0].function, complete=False)


def _run_alone(vm: Interpreter, function: Function, callee: Value) -> tuple[Run, Value]:
    vm.trace.facts = []
    outer, vm.context = vm.context, Context(Frame(function.file, function.scope, function.statement))
    was_called = function.label in vm.world.called
    call = (definitions.call_as_command(vm, function) if callee is function else None) or Call()
    call.partly_unknown = True
    waiting, result = len(vm.world.deferred), vm.at(function.node).call(callee, call)
    run_deferred(vm, waiting)
    if not was_called:
        vm.world.called.discard(function.label)
    report(vm.at(getattr(function.node, "name", function.node)), "returned", [result])
    hand_results(vm, result)
    for value in (result, *(callee.args if isinstance(callee, Partial) else ())):
        escape(vm, value)
    vm.context = outer
    return Run(tuple(vm.trace.facts), function.label, complete=False), result
