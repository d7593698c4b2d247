"""Lists and dicts: filling them, and going through them."""

from __future__ import annotations

from collections.abc import Callable

from leaklint.facts.columns import unnamed
from leaklint.facts.marks import HOLE, NO_MARKS, Flag, Marks, Timed, loops_in, without, without_inputs
from leaklint.facts.rows import Side, SomeRows, Split, Where, all_loaded, narrow, sides, widen
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Learned, Score
from leaklint.flow.domain.combine import all_marks, as_data, influence
from leaklint.flow.domain.data import (
    ColumnNames,
    Data,
    Grouped,
    Index,
    Number,
    Row,
    Table,
    Unknown,
    has_rows,
    identity,
    is_negative,
    is_position,
    number,
    unknown,
)
from leaklint.flow.domain.joins import MOST_ITEMS, representative
from leaklint.flow.domain.paths import file_name
from leaklint.flow.domain.values import Const, Either, Estimator, Instance, Map, Method, Seq, Value, leaves, text_of
from leaklint.flow.effects.storage import lines_of, read_lines
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.collecting import as_variant, collect
from leaklint.flow.tables.columns import known_items
from leaklint.flow.tables.datasets import is_data_set, samples_of
from leaklint.models import names

_MOST_SAMPLES = 24  # that stand for the items of a list of unknown length


def iterable(vm: Interpreter, value: Value) -> Value:
    """A splitter that was made with its data, and an object with `__iter__`, are turned into what they yield."""
    if isinstance(value, Estimator) and value.model.does == "splitter":
        return vm.invoke(Method(value, "split"))
    if file_name(text := text_of(value) or "") and "." in text:
        return read_lines(vm, value)
    if isinstance(value, Instance) and (method := value.of.find("__iter__")):
        return vm.invoke(method, value)
    return (
        samples_of(vm, value)
        if is_data_set(value) and isinstance(value, Instance) and value.of.find("__len__")
        else value
    )


def folds_in(value: Value) -> Split | None:
    """The latest split into folds that the indices in `value` are sides of."""
    found = [side.split for leaf in leaves(value) if isinstance(leaf, Index) for side in sides(leaf.rows)]
    return max((split for split in found if split.folds), key=lambda split: split.site.time, default=None)


def resplit(value: Value, old: Split, new: Split) -> Value:
    """The same indices as sides of another split."""
    if isinstance(value, Seq):
        return Seq(tuple(resplit(item, old, new) for item in value.items), value.open, value.marks)
    if isinstance(value, Index) and (own := [side for side in sides(value.rows) if side.split is old]):
        return value.derive(narrow(widen(value.rows, own), [Side(new, own[0].side)]))
    return value


def one_fold(vm: Interpreter, folds: Seq, position: int) -> Value | None:
    """One fold alone is a plain split."""
    if len(folds.items) != 1 or not isinstance(folds.items[0], Seq) or not (rotating := folds_in(folds)):
        return None
    plain = Split(rotating.site, shuffled=not rotating.ordered, grouped=rotating.grouped, ordered=rotating.ordered)
    return resplit(folds.items[0], rotating, vm.world.splits.setdefault((rotating, position), plain))


def any_item(value: Value, loop: Loop | None = None) -> Value:
    """One value that stands for each item."""
    varies: Marks = frozenset((loop,)) if loop else NO_MARKS
    if isinstance(value, Map) or (isinstance(value, Seq) and not value.items):
        return unknown(marks=varies | (value.others if isinstance(value, Map) else value).marks)
    if isinstance(value, Seq):
        varies |= {Flag.NEGATIVE} if any(map(is_negative, value.items)) else set()
        return _varying(representative(value.items), varies, value.marks, several=len(value.items) > 1)
    if isinstance(value, Const):
        return lines_of(value).to(Row)
    data = as_data(value)
    history = data.history | varies
    if isinstance(value, Instance) or isinstance(data, Table | Row):
        return data.to(Row, history=history) if data.rows else data.to(Number, history=history)
    if isinstance(data, Grouped):
        own = [Where(key, "==", loop, True) for key in data.key if names.is_entity(key)]
        group = data.to(Table, narrow(data.rows, own), history=history)
        group.key = data.key
        return Seq((number(varies), group))
    if isinstance(data, Index):
        return data.derive(None, data.columns.add(varies), history).one_position()
    if isinstance(data, Unknown):
        return data.to(Row if all_loaded(data.rows) else Unknown, None, data.columns.add(varies), history)
    item = number(varies | (influence(data) if isinstance(data, ColumnNames) else data.marks))
    item.name = "column" if isinstance(data, ColumnNames) else None
    return item


def _varying(item: Value, varies: Marks, decided: Marks, several: bool, depth: int = 3) -> Value:
    if isinstance(item, Const):
        return number(varies | decided) if several or not item.known else item
    # An empty list stays itself, since `logs[run].append(score)` is about to fill it.
    if isinstance(item, Seq) and depth and not item.open and item.items:
        return Seq(tuple(_varying(each, varies, decided, several, depth - 1) for each in item.items), marks=item.marks)
    if isinstance(item, Data):
        return (item if has_rows(item) and not is_position(item) else item.marked(varies | decided)).after(*varies)
    return item


def picked_by(item: Value, key: Marks) -> Value:
    """An item of a list, as picked by a key with these marks."""
    if isinstance(item, Seq) and not item.open and key:
        return _varying(item, loops_in(key), key, several=False)
    return as_data(item).marked(key) if isinstance(item, Const | Data) and key else item


def over_items(vm: Interpreter, run: Callable[..., Value], *iterables: Value) -> Value:
    """Run something once, for items that stand for all."""
    with vm.looping(loop := Loop()):
        return run(*(any_item(each, loop) for each in iterables))


def _of_the_row(vm: Interpreter, item: Value, loop: Loop) -> Value:
    """A list that is filled anew for each row, such as of its words' numbers, is that row."""
    row = vm.world.rows_in_hand.get(loop)
    if not row or not isinstance(item, Seq) or not item.open or item.loops < len(vm.loops):
        return item
    held = as_data(item)
    is_summary = any(isinstance(mark, Learned | Score) for mark in held.marks)
    return item if held.rows or is_summary else row.derive(columns=unnamed(row.columns.unsure().marks | held.marks))


def append(vm: Interpreter, target: Seq, item: Value, pooled: bool = False) -> None:
    if repeated := vm.loops[target.loops :]:
        vm.heap.change(target, open=True, one_row=all(loop.within_row for loop in repeated))
        item = representative([item]) if isinstance(item, Either) else item
        item = _of_the_row(vm, item, repeated[-1])
        if target.slides and isinstance(row := as_data(item), Row):
            item = row.marked(frozenset((Timed(vm.site(), "", slides=True),)))
        item = collect(vm, item if pooled else as_variant(vm, item, target.items, repeated), repeated, pooled)
    if vm.context.guard.marks and not has_rows(item):
        vm.heap.change(target, marks=target.marks | vm.context.guard.marks)
    if len(target.items) < (_MOST_SAMPLES if target.open and not isinstance(item, Const) else MOST_ITEMS):
        vm.heap.change(target, items=(*target.items, item))
    else:
        vm.heap.change(target, open=True)


def extend(vm: Interpreter, target: Seq, items: Value) -> None:
    known = known_items(items)
    added = items.marks if isinstance(items, Seq) else NO_MARKS
    vm.heap.change(target, open=target.open or known is None, marks=target.marks | added)
    for item in known if known is not None else items.items if isinstance(items, Seq) else (as_data(items),):
        append(vm, target, item, pooled=known is None)


def put(vm: Interpreter, target: Map, key: Value, value: Value) -> None:
    if isinstance(key, Const):
        vm.heap.write(target.entries, key.value, value)
        if isinstance(key.value, str):
            vm.label(value, key.value)
        return
    if isinstance(key, Data):
        vm.heap.write(target.recent, key.symbol, value)
    if isinstance(key, Data) and vm.context.unrolled > 1 and not vm.loops:
        vm.heap.write(target.entries, f"{HOLE}{key.symbol}", value)
    else:
        marks = target.others.marks | without_inputs(vm.context.guard.marks)
        vm.heap.change(target.others, items=(*target.others.items[-8:], value), marks=marks)


def look_up(source: Map, key: Value) -> Value | None:
    if isinstance(key, Const) and key.value in source.entries:
        return source.entries[key.value]
    if isinstance(key, Data) and key.symbol in source.recent:
        return source.recent[key.symbol]
    known = isinstance(key, Const) and key.known
    candidates = source.others.items if known else (*source.entries.values(), *source.others.items)
    if not candidates:
        return None
    found = representative(candidates)
    if known and isinstance(found, Data) and found.rows and not isinstance(found, Row):
        # It was stored under a computed key, so each known key may hold other rows.
        return found.derive(narrow(found.rows, [SomeRows(identity(key))]))
    if not isinstance(key, Data) or not isinstance(found, Const | Data):
        return found
    if key.setting and isinstance(found, Number) and len(candidates) > 1:
        return number(without(found.marks, Score))  # an option says which of these figures it is
    if isinstance(key, Row) and key.rows and not isinstance(found, Table):
        return key.marked(all_marks(candidates))
    if has_rows(found) and len(candidates) > 1:
        return unknown(marks=influence(found))  # one of several tables
    return as_data(found).marked(influence(key))
