"""The builtins that move values around. What others do to rows is in the models."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from leaklint.facts.columns import unnamed
from leaklint.facts.marks import Flag
from leaklint.facts.rows import NO_FILTERS, Span, narrow
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, influence
from leaklint.flow.domain.data import (
    Data,
    Index,
    Number,
    Row,
    Table,
    distinct_of,
    identity,
    is_negative,
    length,
    number,
    positions,
    unknown,
)
from leaklint.flow.domain.options import computed
from leaklint.flow.domain.values import (
    FALSE,
    NONE,
    Class,
    Const,
    Estimator,
    Instance,
    Map,
    Partial,
    Seq,
    Slice,
    Store,
    Super,
    Value,
    leaves,
    text_of,
)
from leaklint.flow.effects.scores import as_distance
from leaklint.flow.effects.unknown import unknown_call
from leaklint.flow.interpreter import Interpreter, handles
from leaklint.flow.python import attributes, containers
from leaklint.flow.python.methods import first_argument, make_dict
from leaklint.flow.tables.columns import column_names, known_items, names_in

BUILTINS: dict[str, Callable[[Interpreter, Call], Value]] = {}
handles(BUILTINS, "dict", "collections.OrderedDict", "collections.defaultdict", "types.SimpleNamespace")(make_dict)


@handles(BUILTINS, "len")
def _length(vm: Interpreter, call: Call) -> Value:
    if (items := known_items(first_argument(call))) is not None:
        return Const(len(items), counts_items=True)
    data = as_data(first_argument(call))
    size = length(data.rows)
    size.distinct_of = distinct_of(data)
    return size


def _counts_a_list(vm: Interpreter, count: object) -> bool:
    lists = (value.items for value in vm.frame.scope.names.values() if isinstance(value, Seq) and not value.open)
    return any(
        len(items) == count and items[1:] and isinstance(items[0], Estimator | Instance | Data) for items in lists
    )


@handles(BUILTINS, "range", "xrange")
def _range(vm: Interpreter, call: Call) -> Value:
    start, stop, *step = call.args if len(call.args) > 1 else (Const(0), first_argument(call))
    count = stop.value if isinstance(stop, Const) and type(stop.value) is int and identity(start) == 0 else None
    if count is not None and not step and (getattr(stop, "counts_items", False) or _counts_a_list(vm, count)):
        return Seq(tuple(Const(index, counts_items=True) for index in range(count)))
    if not step and type(low := identity(start)) is int and low and identity(stop) == low + 1:
        return Seq((Const(low, counts_items=True),))  # a sweep that was cut down to one setting
    made = positions()
    made.columns = unnamed(influence(*call.args) | ({Flag.NEGATIVE} if is_negative(start) else set()))
    made.bounds, made.stride = Slice(start, stop, *step[:1]), identity(step[0]) if step else None
    # A bound that follows the table's length only trims its ends; any other cuts it.
    first = identity(start) if isinstance(start, Number) and not step else None
    last = identity(stop) if isinstance(stop, Number) and not stop.near_length else None
    if first or last:
        vm.note_filter(span := Span(NO_FILTERS, first, last))
        made.rows = narrow(made.rows, [span])
    return made


@handles(BUILTINS, "list", "tuple", "set", "frozenset", "reversed", "iter", "collections.deque")
def _list(vm: Interpreter, call: Call) -> Value:
    source = first_argument(call)
    if isinstance(source, Map):
        items = known_items(source)
        return Seq(items) if items is not None else number(source.others.marks)
    if isinstance(source, Seq):
        listed = Seq(source.items, source.open, source.marks, len(vm.loops))
        listed.one_row, listed.rows, listed.slides = source.one_row, source.rows, "maxlen" in call.kwargs
        return listed
    data = as_data(source)
    if call.name == "list" and isinstance(data, Table) and data.columns.open and data.columns.dropped:
        return column_names(data)
    if call.name == "set" and data.columns.only_name:
        return vm.apply("unique", data)
    made = data.derive()
    made.is_list = True
    if isinstance(made, Index) and isinstance(data, Index):
        made.bounds = data.bounds
    return made


def _tuples(sources: list[Value]) -> Seq:
    sources = [Seq(tuple(map(Const, text))) if (text := text_of(each)) and text.isalnum() else each for each in sources]
    known = [items for source in sources if (items := known_items(source)) is not None]
    if known and (len(known) == len(sources) or not all(isinstance(item, Const) for item in known[0])):
        columns = [known_items(each) or (containers.any_item(each),) * len(known[0]) for each in sources]
        return Seq(tuple(Seq(items) for items in zip(*columns, strict=False)))
    return _any_tuple(sources)


def _any_tuple(sources: list[Value]) -> Seq:
    return Seq((Seq(tuple(map(containers.any_item, sources))),), open=True)


@handles(BUILTINS, "zip", "itertools.product")
def _zip(vm: Interpreter, call: Call) -> Value:
    if call.name == "zip" and call.partly_unknown and isinstance(pair := first_argument(call), Seq):
        return Seq(tuple(Seq((item,), open=True) for item in pair.items))  # `zip(*pairs)`
    return _tuples(call.args) if call.name == "zip" else _any_tuple(call.args)


@handles(BUILTINS, "slice")
def _slice(vm: Interpreter, call: Call) -> Value:
    return Slice(*call.args[:3]) if call.args[1:] else Slice(Const(None), first_argument(call))


@handles(BUILTINS, "enumerate")
def _enumerate(vm: Interpreter, call: Call) -> Value:
    source = containers.iterable(vm, first_argument(call))
    items = known_items(source)
    if items is not None and len(call.values) == 1 and not all(isinstance(item, Const) for item in items):
        return Seq(tuple(Seq((Const(index), item)) for index, item in enumerate(items)))
    if items and all(text_of(item) is not None or not isinstance(item, Const) for item in items):
        return Seq(tuple(Seq((number(), item)) for item in items))
    return _tuples([positions(), source])


@handles(BUILTINS, "next")
def _next(vm: Interpreter, call: Call) -> Value:
    source = first_argument(call)
    if not isinstance(source, Seq):
        return containers.any_item(source)
    if source.items and not source.open:
        return source.items[0]
    if isinstance(as_data(source), Index):
        return containers.one_fold(vm, source, 0) or containers.any_item(source)
    if vm.loops and source.items and all(isinstance(leaf, Row) for leaf in leaves(source)):
        return containers.any_item(source)  # the passes of the loop take them all
    return unknown()  # each call takes other rows from a stream


@handles(BUILTINS, "map")
def _map(vm: Interpreter, call: Call) -> Value:
    items = known_items(call.args[-1]) if len(call.args) == 2 else None
    if items is not None and len(items) <= 8:
        return Seq(tuple(vm.invoke(call.args[0], item) for item in items))
    made = Seq((containers.over_items(vm, partial(vm.invoke, first_argument(call)), *call.args[1:]),), open=True)
    made.one_row = Row in map(type, call.args[1:])  # `x, y = map(to_device, batch)`
    return made


@handles(BUILTINS, "int", "float", "round", "abs", "str", "bool", "math.floor", "math.ceil")
def _scalar(vm: Interpreter, call: Call) -> Value:
    value = first_argument(call)
    if isinstance(value, Const) and call.name == "int" and isinstance(value.value, float):
        return Const(int(value.value)) if abs(value.value) < 1e15 else number()
    if isinstance(value, Const) and call.name == "int" and re.fullmatch(r"[0-9]{1,15}", text_of(value) or ""):
        return computed(int(value.value), value)
    if isinstance(value, Const):
        return value if call.name == "str" or text_of(value) is None else number()
    return as_distance(as_data(value)) if call.name == "abs" else as_data(value)


@handles(BUILTINS, "super")
def _super(vm: Interpreter, call: Call) -> Value:
    owner = vm.frame.function.owner if vm.frame.function else None
    instance = next(iter(vm.frame.scope.names.values()), None)
    return Super(instance, owner) if owner and isinstance(instance, Instance) else unknown()


@handles(BUILTINS, "getattr")
def _get_attribute(vm: Interpreter, call: Call) -> Value:
    name = text_of(call.args[1]) if len(call.args) > 1 else None
    return attributes.get_attribute(vm, call.args[0], name) if name else unknown()


@handles(BUILTINS, "setattr")
def _set_attribute(vm: Interpreter, call: Call) -> Value:
    if len(call.args) != 3 or not (name := text_of(call.args[1])):
        return unknown_call(vm, call)
    attributes.set_attribute(vm, call.args[0], name, call.args[2])
    return NONE


@handles(BUILTINS, "vars")
def _variables(vm: Interpreter, call: Call) -> Value:
    owner = first_argument(call)
    return (
        attributes.get_attribute(vm, owner, "__dict__") if isinstance(owner, Instance | Map) else unknown_call(vm, call)
    )


@handles(BUILTINS, "locals")
def _locals(vm: Interpreter, call: Call) -> Value:
    return Map({name: value for name, value in vm.frame.scope.names.items() if isinstance(value, Data | Seq | Const)})


@handles(BUILTINS, "isinstance")
def _is_instance(vm: Interpreter, call: Call) -> Value:
    """Code that walks through nested settings asks which of them are dicts or lists."""
    value, asked = first_argument(call), set(map(identity, leaves(Seq(tuple(call.args[1:])))))
    if type(value) is Map and value.setting and ("dict" in asked or asked <= {"list", "tuple", "str"}):
        return Const("dict" in asked)
    is_scalar = isinstance(value, Const) and value.switch
    if (is_scalar and asked <= {"dict", "list", "tuple"}) or (isinstance(value, Seq) and asked == {"dict"}):
        return FALSE
    return vm.apply("ignore", *call.args)


@handles(BUILTINS, "functools.partial")
def _partial(vm: Interpreter, call: Call) -> Value:
    return Partial(first_argument(call), *call.args[1:], kwargs=call.kwargs)


@handles(BUILTINS, "collections.namedtuple")
def _named_tuple(vm: Interpreter, call: Call) -> Value:
    listed = names_in(call.args[1]) if len(call.args) > 1 else None
    return Class("record", [], Store(), " ".join(listed).replace(",", " ").split()) if listed else unknown()
