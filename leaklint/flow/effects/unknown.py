"""Calls that nothing describes. They may keep some rows or all, so nothing is claimed about which."""

from __future__ import annotations

from leaklint.facts.marks import (
    Copies,
    Flag,
    Listed,
    Marks,
    Recording,
    Shuffle,
    Unread,
    events,
    how_gathered,
    loops_in,
)
from leaklint.facts.rows import NO_ROWS, SetRole, Side, SomeRows, Source, narrow, separators, sources, whole
from leaklint.facts.trace import Learned, UnseenEvaluation, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks, as_data, influence, leader, marks_of, tables_in, text_as_data
from leaklint.flow.domain.data import (
    POSITIONS,
    SOME_TABLE,
    Data,
    Index,
    Mask,
    Number,
    Row,
    Table,
    Unknown,
    has_rows,
    identity,
    is_blank,
    number,
    symbol_of,
    unknown,
)
from leaklint.flow.domain.values import Instance, Seq, Text, Value, leaves
from leaklint.flow.effects.handing import hand, hand_arguments
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.routines import unread_routine
from leaklint.flow.effects.scores import metric, predictions
from leaklint.flow.effects.weights import hand_over
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.parts import part_asked_for, roles_asked_for
from leaklint.flow.tables.pieces import cut_by_name
from leaklint.models import names

_MOST_ESCAPES = 24  # in one argument


def escape(vm: Interpreter, value: Value, into: str = "") -> None:
    """Note that these rows go where the analysis cannot follow, such as `into` an unknown call."""
    for leaf in leaves(value)[:_MOST_ESCAPES]:
        held = leaf.attributes.values() if isinstance(leaf, Instance) else (leaf,)
        for data in [each for item in held for each in leaves(item) if isinstance(each, Data)][:_MOST_ESCAPES]:
            is_part = isinstance(data, Table | Unknown) and _is_part(vm, data) and Flag.LABELS not in data.history
            if is_part and not predictions(data.marks):
                vm.trace.add(Use(vm.site(), into, "escape", data.sample()))


def hand_on_row(vm: Interpreter, value: Value, file: str = "") -> None:
    """A loop that copies the file of each row of a set, or writes out its name, saves that set."""
    row = text_as_data(value)
    if vm.loops and (isinstance(row, Row) or (isinstance(row, Unknown) and events(row.history, Listed))):
        escape(vm, table := row.to(Table, history=row.history - {vm.loops[-1]}))
        if file and not vm.context.guard.filters and vm.context.guard.marks.isdisjoint(vm.loops):
            hand(vm, table, file)


def _is_part(vm: Interpreter, data: Data) -> bool:
    return any(part in vm.trace.named_sets or Side in map(type, part.filters) for part in data.rows if part.filters)


def _has_past(table: Data) -> bool:
    return any(filters or source.kind == "loaded" for source, filters in table.rows) or bool(
        events(table.marks, Learned)
    )


def _is_followed(table: Data) -> bool:
    return bool(table.rows) and (has_rows(table) or _has_past(table))


def _shows(vm: Interpreter, call: Call) -> bool:
    """Whether the call seems only to show its arguments. Any figures among them are reported."""
    plots = names.matches("plots", call.name)
    shows = plots or names.matches("displays", call.name)
    saves = names.matches("saving", call.name)
    report(
        vm,
        "plotted" if plots else "saved" if saves else "logged" if shows else "passed on",
        call.operands if saves else call.values,
    )
    return shows


def unknown_call(vm: Interpreter, call: Call) -> Data:
    return as_data(cut_by_name(vm, call, call.name, _result(vm, call)))


def _result(vm: Interpreter, call: Call) -> Data:
    values = call.values
    is_metric = len(values) > 1 and (names.matches("metrics", call.name) or names.matches("evaluators", call.name))
    if is_metric and predictions(all_marks(values)):
        return metric(vm, call)
    if len(values) > 1 and (result := unread_routine(vm, call)):
        return result
    shows = _shows(vm, call)
    if not shows:
        hand_over(vm, call)
        hand_arguments(vm, call)
    tables = tables_in(values) + [text_as_data(value) for value in values if isinstance(value, Text)]
    marks = influence(*tables)
    if names.matches("evaluating", call.name) and (given := [each for each in tables if each.rows and _has_past(each)]):
        only_scores = is_metric and len({x.rows for x in given}) == 1 and not _wrapping(call) and not call.receiver
        vm.trace.add(UnseenEvaluation(vm.site(), call.dotted or call.name, given[0].sample(), only_scores))
    if served := _served_in_batches(call):
        return served
    # A list of unknown things, such as transforms, is no table.
    listed = [x for x in values if isinstance(x, Seq) and not x.open and all(map(_is_mere_unknown, leaves(x)))]
    if listed:
        tables = tables_in(x for x in values if x not in listed) + [text_as_data(x) for x in values if type(x) is Text]
    if not any(map(_is_followed, tables)):
        maker = call.dotted or (call.maker, call.name, identity(call.receiver))
        asked = None if shows else part_asked_for(vm, maker, dict([*enumerate(call.args), *call.kwargs.items()]))
        made = (asked or _from_nowhere(vm, call)).marked(marks)
        split = next(iter(tables_in(call.args[:1] or call.operands[:1])), None)
        if split and split.rows and isinstance(made, Unknown) and names.matches("splits-in-two", call.name):
            made.cut_from = split.rows, vm.site()
        return made
    for value in () if shows else values:
        escape(vm, value, call.dotted or call.name)
    # `self.predict(test_data)` is about the set that it is given, not about the unknown things that its object holds.
    named = [table for table in tables if table.rows and names.set_role(table.name)]
    main = leader(named if named and all(map(is_blank, tables)) else tables)
    if any(separators(main.rows, table.rows) for table in tables):
        return _from_nowhere(vm, call).marked(marks)  # it got both sides of a split, and may return either
    # A summary among the arguments may be a mere setting.
    features = [table for table in tables if table.rows and Flag.LABELS not in table.history]
    made = _some_of(vm, main, call, Unknown).marked(influence(*features) | loops_in(marks) | _wrapping(call))
    if isinstance(made, Unknown) and names.matches("splitting", call.name):
        made.cut_from = main.rows, vm.site()
    return made


def _is_mere_unknown(value: Value) -> bool:
    return isinstance(value, Unknown) and not _has_past(value)


def _served_in_batches(call: Call) -> Data | None:
    """A loader serves all the rows that it is given, unless another argument may pick some."""
    if not names.matches("loaders", call.name) or not call.values:
        return None
    first, *others = call.values
    if not isinstance(first, Table | Unknown) or not (_is_followed(first) or events(first.history, Shuffle)):
        return None
    if call.partly_unknown or roles_asked_for(dict([*enumerate(call.args), *call.kwargs.items()])):
        return None
    if any(each.rows for each in tables_in(x for x in others if not x.setting)):
        return None
    return (
        first.to(Table, columns=first.columns.unsure())
        if _is_followed(first) or Shuffle in map(type, first.history)
        else None
    )


def unknown_method(vm: Interpreter, table: Data, call: Call) -> Data:
    if isinstance(table, Unknown):
        # `picture.crop((x, y, x + size, y + size))`
        call.args = [number(marks_of(x)) if _is_region(x) else x for x in call.args]
    others = tables_in(call.values)
    is_tool = any(has_rows(other) or (_has_past(other) and other.rows not in (NO_ROWS, table.rows)) for other in others)
    if isinstance(table, Unknown | Number) and is_tool and (table.rows or table.marks):
        return unknown_call(vm, call).marked(influence(table))
    if not table.rows and not table.marks and _shows(vm, call):
        return table
    if (isinstance(table, Unknown) and not _has_past(table)) or (
        isinstance(table, Number) and any(map(has_rows, others))
    ):
        return unknown_call(vm, call).marked(influence(table))
    if any(separators(table.rows, other.rows) for other in others):
        return _from_nowhere(vm, call).marked(influence(table))
    if not table.rows or isinstance(table, Row) or table.rows == SOME_TABLE:
        return table.marked(influence(*call.values)).as_values()
    return _some_of(vm, table, call, Unknown if isinstance(table, Unknown) else Table).marked(influence(*call.values))


def _is_region(value: Value) -> bool:
    return isinstance(value, Seq) and not value.open and sources(as_data(value).rows) == sources(POSITIONS)


def _wrapping(call: Call) -> Marks:
    """What is made of a model may be that model under another name."""
    is_wrapper = any(
        each.estimator.model.does != "transformer"
        if each.estimator
        else isinstance(each, Unknown) and names.matches("models", each.name)
        for each in call.values
    )
    return frozenset((Flag.WRAPPER,) if is_wrapper else ())


def _from_nowhere(vm: Interpreter, call: Call) -> Unknown:
    made = unknown(marks=_wrapping(call))
    given = {source for table in tables_in(call.operands) for source, _ in table.rows}
    role, family = _part_of_family(call, given)
    made.rows = whole(Source("unknown", role, vm.site(), call.dotted or call.name, parents=tuple(given), family=family))
    if call.args and names.matches("readers", call.name):
        made.history = how_gathered(text_as_data(call.args[0]).history)
    for item in tables_in(call.operands) if vm.loops else ():
        # What is made of one record, within a loop over them, is still of that record.
        if isinstance(item, Unknown) and not (item.history | item.marks).isdisjoint(vm.loops):
            made.history |= how_gathered(item.history).union(events(item.history, Recording))
    return made


def _part_of_family(call: Call, given: set[Source]) -> tuple[SetRole | None, int]:
    """`data.test_loader()` is a named part of one data set, and so is whatever is made of one such part alone."""
    parts = {(source.role, source.family) for source in given if source.role}
    if len(parts) == 1 and all(family for _, family in parts):
        return parts.pop()
    role = names.set_role(call.name)
    if parts or not role or not names.matches("part-getters", call.name):
        return None, 0
    return role, hash((call.dotted.rpartition(".")[0], identity(call.receiver), names.without_role(call.name)))


def _some_of(vm: Interpreter, table: Data, call: Call, kind: type[Data]) -> Data:
    # The same call with the same settings keeps the same rows of whatever it is given.
    own = sources(table.rows)
    settings = [
        identity(x) for x in call.values if isinstance(x, Index | Mask) or own.isdisjoint(sources(as_data(x).rows))
    ]
    is_item = bool(vm.loops) and vm.loops[-1] in table.history and (vm.loops[-1] in table.marks or not has_rows(table))
    made = table.some_columns().after(Unread(vm.site(), call.dotted or call.name, isinstance(table, Row) or is_item))
    if not isinstance(table, Row):
        made = made.to(kind, narrow(table.rows, [SomeRows(symbol_of(call.name, *settings))]))
        makers = (source.path for source, _ in as_data(call.receiver).rows if source.kind == "unknown")
        if any(names.matches("oversamplers", each) for each in (call.dotted or call.name, *makers)):
            made.history |= {Copies(vm.site(), call.name, table.rows)}
    made.name = None
    return made
