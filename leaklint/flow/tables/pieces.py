"""Signs that one record becomes several rows, other than a slice that a loop moves along it."""

from __future__ import annotations

from leaklint.facts.marks import Collected, Expanded, Pieces, Timed, events, loops_in
from leaklint.facts.rows import Where, all_loaded, common_filters
from leaklint.facts.sites import Loop
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import marks_of, text_as_data
from leaklint.flow.domain.data import Data, Number, Table, Unknown
from leaklint.flow.domain.values import Seq, Slice, Value, leaves
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names


def cut_by_name(vm: Interpreter, call: Call, name: str, result: Value) -> Value:
    """`split_into_chunks(text)`, in a loop over the records, returns pieces of the one in hand."""
    if call.args and names.matches("sliders", name):
        result = _as_windows(vm, call, result)
    if not vm.loops or not call.args or not names.matches("cutters", name):
        return result
    given = [text_as_data(each) for each in call.args[:2]]
    # The rows of one class, say, are no single record.
    held = [x.history | x.marks for x in given if x.rows and Where not in map(type, common_filters(x.rows))]
    records = [x for x in vm.loops if any(x in each for each in held)]
    loop = records[-1] if records else None
    if not loop or (loop.listing is None and loop not in vm.world.rows_in_hand):
        return result
    if any(names.matches("batches", each) for each in loop.names):
        return result
    made = _after(result, cut := Pieces(vm.site(), "", loop, overlap=False))
    vm.world.cut_into[cut] = {each.serial for each in leaves(made) if isinstance(each, Data)}
    return made


def _as_windows(vm: Interpreter, call: Call, result: Value) -> Value:
    """`sliding_window(series, 24)`, whose inside was not followed."""
    series = call.args[0]
    if not isinstance(series, Table | Unknown) or not isinstance(result, Table | Unknown) or vm.loops:
        return result
    is_lost = all_loaded(series.rows) and not events(result.marks, Timed) and not events(result.history, Collected)
    return result.marked(frozenset((Timed(vm.site(), call.name, slides=True),))) if is_lost else result


def _after(value: Value, cut: Pieces, depth: int = 2) -> Value:
    if isinstance(value, Seq) and depth:
        return Seq(tuple(_after(item, cut, depth - 1) for item in value.items), value.open, value.marks, value.loops)
    return value.after(cut) if isinstance(value, Data) and value.rows else value


def merged_again(vm: Interpreter, item: Data, loop: Loop) -> list[Pieces]:
    """Whatever a pass makes of a record's pieces before it gathers them, such as their mean, may be one sample."""
    own = (each for each in events(item.history, Pieces) if each.loop is loop and each in vm.world.cut_into)
    return [each for each in own if item.serial not in vm.world.cut_into[each]]


def cut_across_rows(vm: Interpreter, band: Data, axes: list[Value]) -> Data:
    """`trials[:, :, start:stop]` is a piece of every row. Those of several passes may be put below each other."""
    cuts = [loops_in(marks_of(x.start)) & loops_in(marks_of(x.stop)) for x in axes[1:] if isinstance(x, Slice)]
    if not vm.loops or not all_loaded(band.rows) or not any(vm.loops[-1] in each for each in cuts):
        return band
    return band.after(Pieces(vm.site(), "", vm.loops[-1], overlap=False))


def reshaped(vm: Interpreter, call: Call, table: Data) -> Data:
    """`reshape(n_subjects * n_trials, -1)` makes several rows of each. Any later reshape may take that back."""
    table.history = table.history.difference(x for x in events(table.history, Expanded) if x.what == call.name)
    first = next((leaf for value in call.others for leaf in leaves(value)), None)
    if isinstance(first, Number) and any(names.matches("record-counts", each) for each in first.factors):
        table.history |= {Expanded(vm.site(), call.name)}
    return table
