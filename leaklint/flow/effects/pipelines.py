"""Pipelines pass rows through their steps."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from leaklint.facts.columns import Columns
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import ColumnNames, Data, Unknown, identity
from leaklint.flow.domain.values import Estimator, Instance, Map, Method, Partial, Seq, Slice, Value, leaves, text_of
from leaklint.flow.effects.settings import may_select, receiver_of, rows_of
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.columns import names_in, take_columns


def call_method(vm: Interpreter, owner: Value, name: str, *args: Value, options: Any = ()) -> Value:
    own = owner.of.find(name) if isinstance(owner, Instance) else None
    return vm.call(Partial(own, owner) if own else Method(owner, name), Call(args, options, name))


def _named(pipeline: Estimator) -> list[tuple[str, Value]]:
    """Each step with its name. A setting of that name replaces the step."""
    side_by_side = "selects" in pipeline.model.traits
    kinds = (Estimator, Instance) if side_by_side else (Estimator, Instance, Unknown)
    given = settings_of(pipeline).get("steps") or pipeline.args
    found: list[tuple[str, Value]] = []
    for item in given.items if isinstance(given, Seq) else (given,):
        name = text_of(item.items[0]) if isinstance(item, Seq) and item.items else None
        for step in leaves(pipeline.settings.get(name) or item):
            own = step.estimator.dotted.rpartition(".")[2].lower() if step.estimator else ""
            found += [(name or own, step)] if isinstance(step, kinds) else []
    known = [step for _, step in found]
    # Such as the step for the remaining columns.
    others = [(str(key), x) for key, x in pipeline.settings.items() if isinstance(x, kinds) and x not in known]
    return [*found, *others] if side_by_side else found


def steps_of(pipeline: Estimator) -> list[Value]:
    return [step for _, step in _named(pipeline)]


def named_steps(pipeline: Estimator) -> Map:
    return Map(_named(pipeline))


def _listed_columns(vm: Interpreter, transformer: Estimator, data: Data) -> Data:
    """Steps side by side may leave out any column but those that are listed for them."""
    given = settings_of(transformer).get("steps") or transformer.args
    columns = data.columns.unsure()
    for item in given.items if isinstance(given, Seq) and not given.open and data.columns.open else ():
        if not isinstance(item, Seq) or not item.items[1:]:
            continue
        step, key = item.items[-2:]
        is_kept = text_of(step) == "passthrough" or (isinstance(step, Estimator) and not may_select(step))
        if is_kept and (isinstance(key, ColumnNames) or names_in(key)):
            taken = take_columns(vm, data.derive(), key).columns
            columns = columns.plus(Columns({x: marks for x, marks in taken.named.items() if x in data.columns.named}))
    return data.derive(columns=columns)


def columns_seen(vm: Interpreter, model: Value | None, data: Data) -> Data:
    """The table, without the columns that the model or a step within it may leave out."""
    if not may_select(model):
        return data
    if isinstance(model, Estimator) and model.model.does == "pipeline":
        if "selects" in model.model.traits:
            return _listed_columns(vm, model, data)
        if (steps := steps_of(model)) and not any(map(may_select, steps[1:])):
            return columns_seen(vm, steps[0], data) if steps[0] is not model else data.some_columns()
    return data.some_columns()


def through_steps(vm: Interpreter, call: Call, steps: list[Value], data: Data, fitting: bool) -> Data:
    pipeline, target = receiver_of(call), call.all("target")
    if "selects" in pipeline.model.traits:
        data = _listed_columns(vm, pipeline, data)
    for step in steps:
        if step in vm.context.pipelines or (isinstance(step, Estimator) and step.model.does == "sampler"):
            continue
        with vm.within(pipelines=(*vm.context.pipelines, pipeline)):
            in_two = isinstance(step, Instance) and step.of.find("transform") and not step.of.find("fit_transform")
            if fitting:
                result = call_method(vm, step, "fit" if in_two else "fit_transform", data, *target)
            if in_two or not fitting:
                result = call_method(vm, step, "transform", data)
        made = as_data(result)
        data = data.derive(columns=made.columns if made.rows else data.columns.unsure().add(made.marks))
    return data


def run_pipeline(vm: Interpreter, call: Call, fitting: bool) -> Value:
    pipeline, data = receiver_of(call), rows_of(vm, call.get("data"))
    if not (steps := steps_of(pipeline)) or pipeline in vm.context.pipelines:
        return data.some_columns()
    data = through_steps(vm, call, steps[:-1], data, fitting)
    with vm.within(pipelines=(*vm.context.pipelines, pipeline)):
        target = call.all("target")
        options = {key: value for key, value in call.kwargs.items() if value not in (call.get("data"), *target)}
        return call_method(vm, steps[-1], call.name, data, *target, options=options)


def pipeline_part(pipeline: Estimator, key: Value) -> Value | None:
    """`pipeline["scale"]`, `pipeline[-1]` or `pipeline[:-1]`."""
    steps, index = steps_of(pipeline) if pipeline.model.does == "pipeline" else [], identity(key)
    if steps and isinstance(index, str):
        return named_steps(pipeline).entries.get(index)
    if isinstance(index, int) and -len(steps) <= index < len(steps):
        return steps[index]
    ends = [end for end in index if end is None or isinstance(end, int)] if isinstance(index, tuple) else []
    if steps and isinstance(key, Slice) and len(ends) == 3:
        model = replace(pipeline.model, takes={})
        return Estimator(model, pipeline.dotted, steps[ends[0] : ends[1]], {}, pipeline.fitted.born)
    return None
