"""Statistics over rows, plain and by group."""

from __future__ import annotations

from msgspec.structs import replace

from leaklint.facts.columns import NO_COLUMNS, Columns, unnamed
from leaklint.facts.marks import (
    NO_MARKS,
    UNNAMED,
    Flag,
    Marks,
    Partition,
    Timed,
    Window,
    WindowStatistic,
    events,
    loops_in,
    without,
    without_inputs,
)
from leaklint.facts.rows import Source, sources, whole
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Learned, Residual, Score, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks, as_data, hstack, influence, lineage, marks_of, mix, tables_in
from leaklint.flow.domain.data import (
    ColumnNames,
    Data,
    Grouped,
    Index,
    Rolling,
    Row,
    Table,
    distinct_of,
    identity,
    is_row,
    number,
)
from leaklint.flow.domain.values import (
    NONE,
    Const,
    External,
    Function,
    Instance,
    Map,
    Method,
    Partial,
    Seq,
    Value,
    is_given,
    text_of,
)
from leaklint.flow.effects.evidence import note_keys, note_order
from leaklint.flow.effects.scores import choose, metric, predictions, reduce_residuals, try_candidates
from leaklint.flow.effects.selection import per_group
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.python.containers import any_item, iterable
from leaklint.flow.tables.columns import key_names, known_items
from leaklint.flow.tables.summaries import note_applied
from leaklint.models import names


def _learn(vm: Interpreter, call: Call, data: Data, relates: bool = False) -> Marks:
    """The marks of a statistic over the rows of `data`."""
    if data.marks == {Flag.MISSING}:
        return NO_MARKS
    inherited = data.marks if data.columns.only_name or not data.columns.open else NO_MARKS
    key = (data.key if isinstance(data, Table | Grouped) else ()) or vm.context.group_key
    learned = Learned(vm.site(), call.name, "statistic", data.sample(), call.has("supervised"), relates, key)
    if vm.context.group_key:
        learned = replace(learned, relates=True)
    if call.model.does == "fit-transform":
        learned = vm.trace.add(replace(learned, kind="fit", by_function=True))
    return frozenset(mark for mark in inherited if isinstance(mark, Learned | Loop | Use | Score)) | {learned}


def _is_sideways(call: Call) -> bool:
    axis = identity(call.get("axis"))
    return call.across or (isinstance(axis, int) and axis > 0) or (isinstance(axis, tuple) and 0 not in axis)


def _within_rows(call: Call, data: Data) -> bool:
    return _is_sideways(call) or is_row(data) or bool(events(data.marks, Window))


@handles(EFFECTS, "statistic")
def _statistic(vm: Interpreter, call: Call) -> Value:
    given, data, relates = call.get("data"), call.data, call.has("relates")
    if result := _pick_best(vm, call) if call.has("picks") else None:
        return result
    # Along each row, errors or votes are still one for each row, and no score yet.
    # The largest difference checks that two results agree.
    is_check = names.matches("extremes", call.name) and predictions(data.marks) and not events(data.marks, Score)
    if not (data.rows and _is_sideways(call)) and not is_check and (result := reduce_residuals(vm, data)):
        return result
    if relates and len(call.args) == 2 and sum(bool(predictions(marks_of(each))) for each in call.args) == 1:
        return metric(vm, call)
    if isinstance(data, Rolling):
        what = text_of(next(iter(call.args), None)) or call.name  # `agg("count")`
        made = data.to(Table).marked(frozenset((Flag.RUNNING,) if what == "sum" else ()))
        return _count(vm, call) if what == "count" else made
    if isinstance(data, Grouped):
        learns_nothing = call.has("collapses") or _only_lists(call)
        return aggregate(vm, data, NO_MARKS if learns_nothing else _learn(vm, call, data, relates=True))
    if not data.rows or isinstance(data, Index | ColumnNames) or distinct_of(data) or events(data.marks, Score):
        return number(influence(data)).known_as(call.name, data.symbol)
    several = isinstance(given, Seq) and not given.open and len(given.items) > 1 and not relates
    if events(data.marks, Window) and call.down:
        data = data.marked(frozenset((WindowStatistic(vm.site(), call.name, data.rows),)))
    if _within_rows(call, data) or several:
        # `out.max(1)[1]` is a field of each row, not one of the rows.
        data = data.to(Row) if call.has("picks") and predictions(data.marks) else data
        is_listed = type(data) is Table and not data.columns.open and UNNAMED not in data.columns.named and not several
        read = lineage(data if is_listed else data.some_columns())
        return data.derive(columns=None if call.has("keeps-row") else unnamed(read)).as_values()
    if relates:
        data = hstack([data, *(table for table in tables_in(call.others) if table.rows)])
    marks = _learn(vm, call, data, relates)
    if call.has("keeps-row"):
        note_applied(vm, marks)
        return data.marked(marks).as_values()
    given_by = all_marks(call.others)  # such as which percentile
    return number(marks.union(loops_in(given_by), events(given_by, Learned))).known_as(
        call.name, data.symbol, *map(identity, call.others)
    )


def _only_lists(call: Call) -> bool:
    """`agg(items=("item", list))` keeps each value as it is."""
    given = [each.items[-1] if isinstance(each, Seq) and each.items and call.kwargs else each for each in call.values]
    return bool(given) and all(isinstance(each, External) and each.dotted == "list" for each in given)


def _pick_best(vm: Interpreter, call: Call) -> Value | None:
    """`max` and its kin choose, if they are given scores."""
    key, given = call.get("key"), call.get("data") or NONE
    if isinstance(key, Function | Partial | Instance):
        given = iterable(vm, given)
        loop, items = Loop(), known_items(given) or ()
        is_plain = all(isinstance(item, Const) for item in items) and not (items and isinstance(given, Map))
        if is_plain or len(items) > 16:
            found = try_candidates(vm, key, loop, any_item(given, loop))
        else:
            with vm.looping(loop):
                found = all_marks([vm.invoke(key, item) for item in items])
            found |= choose(vm, found)
        best = any_item(given)
        return as_data(best).marked(found) if isinstance(best, Const | Data) else best
    marks = influence(
        *([call.receiver] if call.receiver else call.values), key.receiver if isinstance(key, Method) else None
    )
    if call.data.rows and predictions(marks) and _is_sideways(call):
        return None  # the likeliest class of each row
    if events(marks, Score) and _stays_within_score(vm, call, events(marks, Score)):
        return number(marks)
    if events(marks, Score):
        return number(
            marks | choose(vm, marks, by_value=call.model.does == "statistic" and key is None, what=call.name)
        )
    return mix(tables_in(call.args)).as_values() if call.has("of-arguments") and len(call.args) > 1 else None


def _stays_within_score(vm: Interpreter, call: Call, scores: list[Score]) -> bool:
    """`max(score, 0)` only clips a score, `matrix.max()` reads a cell of one, and `errors.max()` is one itself."""
    if call.data.rows and events(call.data.marks, Residual):
        return True
    if call.receiver is None and len(call.args) == 2:
        is_twice = all(events(marks_of(each), Score) == scores for each in call.args)  # `max(auc, 1 - auc)`
        return isinstance(call.args[1], Const) or is_twice
    if call.receiver is None:
        return False
    return all(names.matches("tables-of-counts", x.what) and x.site.loops == vm.loops for x in scores)


@handles(EFFECTS, "pick")
def _pick(vm: Interpreter, call: Call) -> Value:
    """`argmax` and its kin: of scores they choose, of predictions they give the class."""
    data = call.data
    if isinstance(data, Grouped) and not events(data.marks, Score):
        return per_group(vm, data, just_one=True).to(Index, columns=NO_COLUMNS)
    if call.has("orders") and events(data.marks, Score):
        return number(influence(data) | {Flag.RANKED})
    by_row = data.rows and (_within_rows(call, data) or predictions(data.marks))
    return _pick_best(vm, call) or (data.derive().as_values() if by_row else number(influence(data)))


def aggregate(vm: Interpreter, groups: Grouped, marks: Marks) -> Data:
    """One row for each group. These are new rows, that learned from the old ones."""
    if events(groups.marks, Score):
        return number(influence(groups))
    held = without(groups.columns.unsure().marks, Learned)
    if groups.key and not groups.by_time and not any(map(names.is_time, groups.key)):
        held = without(held, Timed)  # each series is now one row
    columns = Columns({}, held | marks, open=True, exact=False)
    parents = tuple(sources(groups.rows))
    rows = whole(Source("aggregate", site=vm.site(), keys=groups.key, parents=parents, by_time=groups.by_time))
    made = Table(rows, columns) if groups.rows else number().derive(columns=columns)
    made.library_type = groups.library_type
    return made


@handles(EFFECTS, "group")
def _group(vm: Interpreter, call: Call) -> Value:
    data, keys = call.data, key_names(call.get("key"))
    vm.mention(data.rows, keys)
    note_keys(vm, data, keys, "grouping")
    note_order(vm, data, [""] if call.has("by-time") else [])
    if call.has("keeps-row"):
        keyed = {each: replace(each, key=tuple(keys), relates=True) for each in events(data.marks, Learned)}
        columns = data.columns.map(lambda marks: marks.difference(keyed).union(keyed[x] for x in keyed if x in marks))
        return data.derive(columns=columns.add(frozenset(Partition(vm.site(), key) for key in keys)))
    made = data.to(Grouped)
    made.key, made.by_time = tuple(keys), call.has("by-time")
    return aggregate(vm, made, _learn(vm, call, made, relates=True)) if call.has("sums") else made


@handles(EFFECTS, "count")
def _count(vm: Interpreter, call: Call) -> Value:
    data, frequencies = call.data, call.has("frequencies")
    if isinstance(data, Grouped):
        return aggregate(vm, data, _learn(vm, call, data))
    if isinstance(data, Rolling):
        return data.to(Table, columns=unnamed(without_inputs(data.marks) | {UNNAMED}))  # it reads no value
    if isinstance(data, Row) and call.args:
        return data.derive(columns=unnamed(influence(data) | {UNNAMED}))  # `row.text.count("!")`
    if column := data.columns.only_name:
        note_keys(vm, data, [column], "counting" if frequencies else "listing")
    made = number(_learn(vm, call, data) if frequencies and data.rows and not isinstance(data, Row) else NO_MARKS)
    made.distinct_of = column
    return reduce_residuals(vm, data) or made


@handles(EFFECTS, "fit-transform")
def _fit_transform(vm: Interpreter, call: Call) -> Value:
    data = call.data
    if is_given(call.get("value")):
        return data.marked(influence(*call.others))  # its parameter was fitted elsewhere
    if call.has("vocabulary") and data.rows:
        made = data.marked(frozenset((Learned(vm.site(), call.name, "vocabulary", data.sample()),)))
        made.columns = unnamed(made.marks | {name}) if (name := data.columns.only_name) else made.columns
    else:
        made = data.marked(_learn(vm, call, data) if data.rows and not _within_rows(call, data) else NO_MARKS)
    return Seq((made, number(made.marks - data.marks))) if call.has("bundle") else made


@handles(EFFECTS, "bin")
def _bin(vm: Interpreter, call: Call) -> Value:
    data, bins = call.data, call.get("size")
    from_data = call.has("quantiles") or isinstance(identity(bins), int)
    marks = _learn(vm, call, data) if from_data and data.rows else influence(bins)
    note_applied(vm, marks)
    return Seq((data.marked(marks), number(marks))) if call.has("bundle") else data.marked(marks)
