"""Calls that shuffle, draw or make up rows."""

from __future__ import annotations

from leaklint.facts.columns import unnamed
from leaklint.facts.marks import Copies, Flag, Listed, Shuffle, events
from leaklint.facts.rows import Side, Source, Split, common_filters, narrow, whole
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, influence
from leaklint.flow.domain.data import (
    POSITIONS,
    Data,
    Grouped,
    Mask,
    Table,
    Unknown,
    counted,
    distinct_of,
    identity,
    number,
    positions,
)
from leaklint.flow.domain.values import NONE, Const, Seq, Slice, Value, is_given, truth_of
from leaklint.flow.effects.selection import per_group
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.tables.rows import slice_rows
from leaklint.models import names

_A_FEW = 20


def _population(call: Call) -> Data:
    """Rows, or a number that stands for that many positions."""
    data = call.data
    is_vague = isinstance(data, Unknown) and not events(data.history, Listed)
    is_number = not data.rows or (is_vague and len(names.words(data.name or "")) < 2)
    return positions() if call.has("population") and is_number else data


def _shuffled(vm: Interpreter, call: Call, data: Data) -> Data:
    draw = 1 if call.partly_unknown or any(names.matches("seeding", key) for key in call.kwargs) else vm.world.draws
    return data.derive() if distinct_of(data) else data.after(Shuffle(vm.site(), "", draw))


def _shuffled_items(vm: Interpreter, call: Call, listed: Seq, depth: int = 2) -> tuple[Value, ...]:
    """An item may be a tuple, such as of features and label."""

    def one(item: Value) -> Value:
        if isinstance(item, Seq) and depth:
            return Seq(_shuffled_items(vm, call, item, depth - 1), item.open, item.marks)
        return _shuffled(vm, call, item) if isinstance(item, Data) else item

    return tuple(map(one, listed.items))


@handles(EFFECTS, "shuffle")
def _shuffle(vm: Interpreter, call: Call) -> Value:
    vm.world.draws += 1
    if call.has("in-place") and isinstance(given := call.get("data"), Seq):
        vm.heap.change(given, items=_shuffled_items(vm, call, given))
    if isinstance(call.data, Mask):
        drawn = call.data.derive()
        drawn.selects = frozenset((Side(Split(vm.site(), declared=False, shuffled=True), 0),))
        vm.heap.turn_into(call.data, drawn if call.has("in-place") else call.data)
        return drawn
    if call.has("bundle") and len(call.args) > 1:
        return Seq(tuple(_shuffled(vm, call, as_data(value)) for value in call.args))
    data, count = _population(call), call.get("data")
    if data.rows == POSITIONS and isinstance(count, Const) and type(count.value) is int:
        data = slice_rows(vm, data, Slice(NONE, count))  # `permutation(900)` leaves the later rows out
    return _shuffled(vm, call, data)


@handles(EFFECTS, "sample")
def _sample(vm: Interpreter, call: Call) -> Value:
    if call.has("population") and not is_given(call.get("size")):
        return number(influence(*call.values).union(vm.loops))
    is_grid = isinstance(size := call.get("size"), Seq) and len(size.items) > 1  # of cells, not of rows
    is_column = type(call.data) is Table and call.data.columns.only_name and not distinct_of(call.data)
    is_listed = isinstance(call.get("data"), Seq) and not call.data.rows
    is_class = type(among := identity(call.get("data"))) is int and among <= _A_FEW  # `choice(6, 300)`
    are_values = (is_column or is_class) and truth_of(call.get("replace"))
    if call.has("population") and (is_grid or is_listed or are_values):
        return _random(vm, call)
    data = _population(call)
    drawn = _drawn(vm, call, data) if data.rows else data.derive()
    if not call.has("bundle") or len(call.args) < 2:
        return drawn
    added = common_filters(drawn.rows) - common_filters(data.rows)
    return Seq((drawn, *(x.derive(narrow(x.rows, added), history=drawn.history) for x in map(as_data, call.args[1:]))))


def _drawn(vm: Interpreter, call: Call, data: Data) -> Data:
    """A random part of `data`, or copies if it is drawn with replacement."""
    size, replaces = call.get("size"), truth_of(call.get("replace"))
    if isinstance(data, Grouped):
        data = per_group(vm, data, identity(size) == 1)
    if not replaces and (identity(call.get("share")) == 1 or counted(size) == data.rows):
        vm.world.draws += 1
        return _shuffled(vm, call, data)
    site, made = vm.site(), data.after(*vm.loops)
    is_few = (
        type(count := identity(size)) is int and count <= _A_FEW and not (vm.loops or isinstance(call.data, Grouped))
    )
    if replaces and not is_few and not (isinstance(size, Data) and names.matches("majority", data.name)):
        made = made.after(Copies(site, call.name, data.rows, drawn=True, inferred=call.has("population")))
        if data.rows != POSITIONS:
            return made
    split = Split(site, declared=False, shuffled=True, grouped=bool(distinct_of(data)))
    if type(seed := identity(call.get("seed"))) is int and not replaces:  # it draws the same rows each time
        split = vm.world.splits.setdefault((seed, identity(size), identity(call.get("share")), data.rows), split)
    return made.derive(narrow(data.rows, [Side(split, 0)]))


@handles(EFFECTS, "random")
def _random(vm: Interpreter, call: Call) -> Value:
    made = Table(whole(Source("random")), unnamed(influence(*call.values) | {Flag.SCATTERED})).after(*vm.loops)
    return made.after(Shuffle(vm.site(), "")) if call.has("shuffles") else made
