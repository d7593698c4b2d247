"""Putting tables together."""

from __future__ import annotations

from itertools import product

from leaklint.facts.columns import Columns, unnamed
from leaklint.facts.marks import NO_MARKS, UNNAMED, Collected, Copies, Expanded, Joined, Window, events, without_inputs
from leaklint.facts.rows import SomeRows, Span, Split, all_loaded, common_filters, contains, narrow, separators, sources
from leaklint.facts.trace import Drawn
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, hstack, influence, is_summary, leader, marks_of, vstack
from leaklint.flow.domain.data import ColumnNames, Data, Index, Number, Row, Table, Unknown, distinct_of, number
from leaklint.flow.domain.values import Const, Map, Seq, Value
from leaklint.flow.effects.series import reading_ahead
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.tables.collecting import collect
from leaklint.flow.tables.columns import key_names
from leaklint.flow.tables.datasets import samples_of
from leaklint.flow.tables.rows import without_rows


def _pieces(vm: Interpreter, call: Call) -> list[Data]:
    spread: list[Value] = []
    for value in filter(None, (call.get("data"), other := call.get("other"))):
        # `append(X, [flip(x) for x in X])` adds one table.
        is_table = value is other and isinstance(value, Seq) and value.open and Row in map(type, value.items)
        items = value.items if isinstance(value, Seq) else value.entries.values() if isinstance(value, Map) else [value]
        spread += [value] if is_table else items
    return [samples_of(vm, value) for value in spread if not isinstance(value, Const)]


@handles(EFFECTS, "concat")
def _concat(vm: Interpreter, call: Call) -> Value:
    given = call.get("data")
    if call.has("stacks"):
        return call.data.derive(columns=unnamed(marks_of(given)) if isinstance(given, Seq) and not given.open else None)
    if not (pieces := _pieces(vm, call)):
        return number()
    if all(isinstance(piece, ColumnNames) for piece in pieces):
        return hstack(pieces)
    # Vectors are joined end to end.
    if call.across and not (call.has("flat") and any(separators(pieces[0].rows, each.rows) for each in pieces)):
        joined = hstack(pieces).as_values()
        # Side by side, rows are paired by label or position, so all the pieces have one row for each key.
        summary = next(filter(is_summary, pieces), None)
        return joined.derive(summary.rows) if summary and not call.has("flat") else joined
    if vm.loops:
        pieces = [as_data(collect(vm, each, vm.loops)) if events(each.marks, Window) else each for each in pieces]
    _note_fold(vm, pieces)
    made = vstack(pieces)
    made = made if isinstance(made, Index) else made.to(Table) if made.rows else made.to(Number)
    made.is_list = call.has("list")
    # What was one item for each pass is now several rows.
    if not isinstance(given, Seq) or given.open:
        made.history |= {Collected(x.site, "", x.loop, True) for x in events(made.history, Collected) if not x.several}
    if vm.loops and any(vm.loops[-1] in piece.history for piece in pieces):
        made.history |= {Collected(vm.site(), "", vm.loops[-1], several=True)}
    made.history -= {loop for loop in vm.loops if not loop.called_folds}
    if call.down and not vm.loops and (copied := _copied(pieces)):
        made.history |= {Copies(vm.site(), "added copies", copied.rows, inferred=True)}
    return made


def _note_fold(vm: Interpreter, pieces: list[Data]) -> None:
    """In a loop that moves `a` and `b`, joining `rows[:a]` and `rows[b:]` leaves out one fold."""
    if len(pieces) != 2 or not any(loop in pieces[0].history & pieces[1].history for loop in vm.loops):
        return
    first, second = (common_filters(piece.rows) for piece in pieces)
    for head, tail in product(first - second, second - first):
        if isinstance(head, Span) and isinstance(tail, Span) and head.start is None and tail.stop is None:
            fold = head._replace(start=head.stop, stop=tail.start)
            split = Split(vm.site(), declared=False, shuffled=bool(head.shuffled), folds=True)
            vm.trace.about_data.setdefault((Drawn, fold), Drawn(fold, split))


def _copied(pieces: list[Data]) -> Data | None:
    """A piece whose rows another piece holds too."""
    tables = [piece for piece in pieces[:12] if isinstance(piece, Table | Unknown) and piece.rows]
    # Pieces that unknown picks made may be different rows.
    if any(isinstance(step, Copies | SomeRows) for table in tables for step in table.history):
        return None
    for index, table in enumerate(tables):
        held = table.columns
        for other in tables[:index]:
            same_columns = held.named.keys() == other.columns.named.keys() or held.open or UNNAMED in held.named
            same_columns |= other.columns.open and bool(events(table.history, Collected))  # a record for each row
            if same_columns and contains(other.rows, table.rows) and all_loaded(table.rows):
                return table
    return None


@handles(EFFECTS, "merge")
def _merge(vm: Interpreter, call: Call) -> Value:
    left, right, keys = call.data, as_data(call.get("other")), key_names(call.get("key"))
    if isinstance(call.get("other"), Seq):
        right = hstack([right, *_pieces(vm, call)])
    if call.has("anti"):
        return without_rows(vm, left, right)
    if call.has("looks-ahead"):
        right = right.derive(columns=right.columns.drop(keys) if right.columns.exact else None)
        right = right.marked(frozenset((reading_ahead(vm, right, "a join that looks forward", "join", True),)))
    main = leader([left, right])
    other = right if main is left else left
    if is_summary(other) and not is_summary(main):
        # A group's mean of a column is no copy of the row's own value.
        held = other.columns
        named = {name: without_inputs(marks) | {name} for name, marks in held.named.items()}
        other = other.derive(columns=Columns(named, held.rest, held.open, held.dropped, held.exact))
    # The keys are the same on both sides, and an aggregate's unnamed columns cannot be told from the table's.
    columns = main.columns.plus(other.columns.drop(keys) if other.columns.exact else other.columns)
    if other.columns.open and main.columns.open:
        columns = Columns(
            columns.named, main.columns.rest | other.columns.rest, True, main.columns.dropped, columns.exact
        )
    made = main.derive(columns=columns.add(NO_MARKS if other.rows else influence(other))).as_values()
    vm.mention(made.rows, keys)
    if distinct_of(other) and not call.has("keeps-left"):
        # Joining with one side of a split of the keys keeps that side's rows.
        made.rows = narrow(made.rows, common_filters(other.rows))
    if call.has("picks"):
        made = made.after(SomeRows(made.symbol))
    if call.has("expands") and left.rows == right.rows:
        # All pairs of a table's rows. Another table may have a single row, or be meant to be seen whole.
        made = made.after(Expanded(vm.site(), call.name))
    return made.after(Joined(vm.site(), "", tuple(keys), tuple(sources(other.rows)), call.has("to-many")))
