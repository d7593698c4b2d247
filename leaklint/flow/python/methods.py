"""The methods of texts, lists, sets and dicts."""

from __future__ import annotations

from leaklint.facts.marks import HOLE, Flag, Listed, events, without_inputs
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks, influence, listed_file, mix, tables_in
from leaklint.flow.domain.data import Data, Row, Table, has_rows, identity, number, unknown
from leaklint.flow.domain.options import computed
from leaklint.flow.domain.paths import file_name, renamed
from leaklint.flow.domain.texts import fill, formatted, rewritten
from leaklint.flow.domain.values import NONE, Const, Map, Method, Seq, Text, Value, text_of
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.storage import read_lines
from leaklint.flow.effects.unknown import hand_on_row
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.python import containers
from leaklint.flow.tables.columns import known_items, names_in

_SAME_PATH = frozenset(("resolve", "absolute", "as_posix", "expanduser", "open"))
_ARITY = {"lower": 0, "upper": 0, "strip": 0, "lstrip": 0, "rstrip": 0, "startswith": 1, "endswith": 1, "replace": 2}


def first_argument(call: Call) -> Value:
    return call.args[0] if call.args else Seq()


def text_method(vm: Interpreter, receiver: Const, name: str, call: Call) -> Value:
    text = text_of(receiver)
    if text is None:
        return number()
    if name == "format":
        return fill(text, call.args, call.kwargs)
    if name == "join" and (items := known_items(first_argument(call))) is not None:
        return formatted(items, text)
    if name == "joinpath":
        return formatted([receiver, *call.args], "/")
    if name in _SAME_PATH:
        return receiver
    if name == "readlines":
        return read_lines(vm, receiver)
    if name in ("glob", "rglob", "iterdir"):
        return vm.apply("list-files", formatted([receiver, *call.args], "/"))
    if name in ("read", "read_text", "read_bytes"):
        if isinstance(receiver, Text) and vm.loops and (listed := listed_file(receiver)):
            return listed.to(Row)  # each file of a folder is one sample
        content = number()
        content.content_of = receiver
        return content
    if name.startswith("with_") and (path := renamed(receiver, name, str(formatted(call.values).value))):
        return path
    if name.startswith("write"):
        report(vm, "saved", call.values)  # a path also stands for the open file
        hand_on_row(vm, written := first_argument(call), file_name(text) or "")
        if not vm.loops and isinstance(written, Row | Table) and written.rows:
            vm.apply("save", written.to(Table), receiver)  # all its lines at once
    if receiver.known and name in ("startswith", "endswith") and (ends := names_in(first_argument(call))) and ends[1:]:
        return computed(getattr(text, name)(tuple(ends)), receiver)
    texts = [text_of(value) for value in call.values]
    if receiver.known and None not in texts and len(texts) == _ARITY.get(name):
        result = getattr(text, name)(*texts)
        return rewritten(receiver, result) if isinstance(result, str) else computed(result, receiver)
    if None not in texts and len(texts) == _ARITY.get(name) and HOLE not in text and "<" not in text:
        result = getattr(text, name)(*texts)  # of a default
        return (
            rewritten(receiver, result) if isinstance(result, str) else number().known_as(receiver.symbol, name, *texts)
        )
    tables = [x for x in tables_in(call.values) if has_rows(x) or events(x.history, Listed)] if name == "join" else []
    if tables:
        return mix(tables).to(Row)
    return number(all_marks(call.values))


def list_method(vm: Interpreter, owner: Seq, name: str, call: Call) -> Value | None:
    if name in ("append", "add", "insert") and call.args:
        containers.append(vm, owner, call.args[-1])
    elif name in ("extend", "update"):
        containers.extend(vm, owner, first_argument(call))
    elif name == "clear":
        vm.heap.change(owner, items=())
    elif name in ("remove", "discard", "pop", "popleft", "difference_update"):
        gone, taken = identity(first_argument(call)), containers.any_item(owner)
        kept = tuple(item for item in owner.items if name == "pop" or identity(item) != gone)
        # `if args.task in names: names.remove(args.task)` leaves it in neither arm.
        is_unsure = bool(first_argument(call).setting and vm.context.guard.conditions)
        marks = owner.marks | without_inputs(vm.context.guard.marks) | influence(*call.args)
        vm.heap.change(owner, items=kept, open=owner.open or is_unsure or len(kept) == len(owner.items), marks=marks)
        return taken
    elif name == "copy":
        return Seq(owner.items, owner.open, owner.marks, len(vm.loops))
    elif name == "index":
        return number(influence(*call.args))
    elif name == "sort":
        vm.heap.change(owner, marks=owner.marks | {Flag.RANKED})
    elif name != "reverse":
        return None
    return NONE


def make_dict(vm: Interpreter, call: Call) -> Map:
    result, source = Map(), first_argument(call)
    if isinstance(source, Map):
        result.entries.update(source.entries)
        result.setting = source.setting
        result.others.items = source.others.items
    elif isinstance(source, Seq):
        for pair in source.items:
            if isinstance(pair, Seq) and len(pair.items) == 2:
                containers.put(vm, result, unknown() if source.open else pair.items[0], pair.items[1])
    elif isinstance(source, Data):
        result.others.items = (source,)
    elif call.name == "defaultdict":
        result.others.items = (Seq(loops=len(vm.loops)),)
    for key, value in call.kwargs.items():
        containers.put(vm, result, Const(key), value)
    return result


def dict_method(vm: Interpreter, owner: Map, name: str, call: Call) -> Value | None:
    if name in ("get", "pop", "setdefault"):
        found, default = containers.look_up(owner, first_argument(call)), call.args[1] if call.args[1:] else NONE
        if name == "setdefault" and not found:
            containers.put(vm, owner, first_argument(call), default)
        elif name == "pop" and (popped := text_of(first_argument(call))):
            vm.heap.remove(owner.entries, popped)
        return found or default
    values, is_open = (*owner.entries.values(), *owner.others.items), bool(owner.others.items)
    keys = (*(Const(key) for key in owner.entries), *(number(owner.others.marks) for _ in owner.others.items))
    if name in ("values", "keys"):
        return Seq(values if name == "values" else keys, is_open)
    if name in ("items", "iteritems"):
        return Seq(tuple(Seq(pair) for pair in zip(keys, values, strict=True)), is_open)
    if name == "copy":
        return make_dict(vm, Call([owner]))
    if name == "update":
        added = make_dict(vm, call)
        for key, value in added.entries.items():
            containers.put(vm, owner, Const(key), value)
        for value in added.others.items:
            containers.put(vm, owner, unknown(), value)
        return NONE
    if values and not is_open and all(isinstance(value, Data) and value.rows for value in values):
        # A dict of splits passes a table method on to each of them.
        return Map(
            {key: vm.call(Method(each, name), Call(call.args, call.kwargs)) for key, each in owner.entries.items()}
        )
    return None
