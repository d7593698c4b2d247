"""Calls that read other rows by position, and so treat the rows as a time series."""

from __future__ import annotations

from msgspec.structs import replace

from leaklint.facts.marks import (
    UNNAMED,
    Ahead,
    Flag,
    LookAhead,
    Mark,
    Sorted,
    Timed,
    Unread,
    events,
    inputs,
    loops_in,
    without,
    without_inputs,
)
from leaklint.facts.rows import sources
from leaklint.facts.trace import Learned
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import lineage, marks_of
from leaklint.flow.domain.data import Data, Grouped, Index, Rolling, Row, Table, identity, is_negative
from leaklint.flow.domain.values import NONE, Const, Estimator, Slice, Value, truth_of
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.tables.rows import slice_rows
from leaklint.models import names


def _moved(data: Data, added: set[Mark], keeps_own_row: bool) -> Data:
    """Values from other rows are no longer the column that they came from."""
    columns = data.columns.map(lambda marks: (marks if keeps_own_row else without_inputs(marks)) | added | {UNNAMED})
    if not keeps_own_row and (columns.open or len(columns.named) > 1):
        columns = columns.shifted()
    return data.to(Table, columns=columns) if isinstance(data, Grouped) else data.derive(columns=columns)


def _runs_down_the_rows(call: Call) -> bool:
    data = call.data
    return bool(data.rows) and call.down and not isinstance(data, Row | Index) and Flag.TRANSPOSED not in data.history


def is_newest_first(data: Data) -> bool:
    """A call out of sight may have sorted them anew."""
    last = max((*events(data.history, Sorted), *events(data.history, Unread)), key=lambda x: x.site.time, default=None)
    return isinstance(last, Sorted) and last.descending and any(names.matches("dates", x) for x in last.keys[-1:])


def reading_ahead(
    vm: Interpreter, data: Data, what: str, how: Ahead, implies_order: bool, reach: int | None = None
) -> LookAhead:
    read = inputs(lineage(data))
    return LookAhead(
        vm.site(),
        what,
        how,
        implies_order,
        frozenset(() if UNNAMED in read else read),
        reach,
        bool(events(data.marks, Timed)),
    )


def _rows_in(value: Value | None) -> int | None:
    return abs(size) if type(size := identity(value)) is int else None


@handles(EFFECTS, "shift")
def _shift(vm: Interpreter, call: Call) -> Value:
    data, periods = call.data, call.get("periods") or Const(1)
    if not _runs_down_the_rows(call) or identity(periods) == 0:
        return data.derive()
    is_reversed = is_newest_first(data)
    ahead, rows = is_negative(periods) != is_reversed, _rows_in(periods)
    added = {Timed(vm.site(), call.name, ahead, (rows or 0) * ahead), *loops_in(marks_of(periods))}
    if ahead:
        what = f"`{call.name}` on rows that are sorted newest first" if is_reversed else f"a negative `{call.name}`"
        added.add(reading_ahead(vm, data, what, "reversed" if is_reversed else "shift", True, rows))
    elif not call.has("keeps-row"):
        data = _of_earlier_periods(data)
        # A lag undoes a lead, unless it is known to be the shorter.
        left = {
            x: replace(x, reach=x.reach - rows)
            for x in events(data.marks, LookAhead)
            if rows and x.reach and x.reach > rows
        }
        data = data.derive(
            columns=data.columns.map(lambda marks: without(marks, LookAhead).union(left[x] for x in left if x in marks))
        )
    return _moved(data, added, call.has("keeps-row"))


def _of_earlier_periods(data: Data) -> Data:
    """`sales.groupby("month").mean().shift()` gives each month the figure of one that is over."""
    periods = [x.site for x in sources(data.rows) if x.site and (x.by_time or any(map(names.is_time, x.keys)))]
    over = {each for each in events(data.marks, Learned) if any(each.site.spot == x.spot for x in periods)}
    return data.derive(columns=data.columns.map(lambda marks: marks - over)) if over else data


@handles(EFFECTS, "rolling")
def _rolling(vm: Interpreter, call: Call) -> Value:
    data, window = call.data, call.get("periods")
    if not _runs_down_the_rows(call):
        return data.derive()
    added: set[Mark] = {Timed(vm.site(), call.name)}
    if truth_of(call.get("center")):
        size = _rows_in(window)
        added.add(reading_ahead(vm, data, "a centred window", "window", True, size and (size - 1) // 2))
    elif isinstance(window, Estimator) and "looks-ahead" in window.model.traits:
        added.add(reading_ahead(vm, data, "a forward window", "window", True))
    elif is_newest_first(data):
        added.add(reading_ahead(vm, data, "a window on rows that are sorted newest first", "reversed", True))
    made = _moved(data, added, keeps_own_row=not call.has("excludes-row"))
    if data.columns.open and not call.has("flat") and not call.has("excludes-row"):
        made.columns = data.columns.add(frozenset(added))  # `table.rolling("7D", on="day")["sales"]` picks one later
    return made.to(Table) if call.has("flat") else made.to(Rolling)


@handles(EFFECTS, "look-ahead")
def _look_ahead(vm: Interpreter, call: Call) -> Value:
    if not _runs_down_the_rows(call) or (call.has("fills") and is_newest_first(call.data)):
        return call.data.derive().as_values()
    step = reading_ahead(
        vm, call.data, f"`{call.name}`", "fill" if call.has("fills") else "filter", call.has("implies-order")
    )
    return call.data.marked(frozenset((step,))).as_values()


@handles(EFFECTS, "windows")
def _windows(vm: Interpreter, call: Call) -> Value:
    data = slice_rows(vm, call.data, Slice(call.get("start") or NONE, call.get("stop") or NONE))
    return _moved(data, {Timed(vm.site(), call.name, slides=True)}, keeps_own_row=False)
