"""Comparisons, and the row masks that they make."""

from __future__ import annotations

from leaklint.facts.conditions import Equals, negated
from leaklint.facts.marks import NO_MARKS, Flag, Shuffle, events
from leaklint.facts.rows import (
    NO_FILTERS,
    Comparison,
    Filter,
    Filters,
    Side,
    SomeRows,
    Split,
    Where,
    common_filters,
    opposite,
    separators,
)
from leaklint.facts.trace import Drawn, SplitByKey, UniqueKey
from leaklint.flow.domain.combine import as_data, influence, marks_of, mix
from leaklint.flow.domain.data import (
    ColumnNames,
    Data,
    Index,
    Mask,
    Number,
    counted,
    distinct_of,
    identity,
    if_true,
    is_row,
    selects,
)
from leaklint.flow.domain.values import Const, Value
from leaklint.flow.effects.scores import compare_scores, residuals
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.columns import without_columns
from leaklint.flow.tables.rows import across_steps
from leaklint.flow.tables.summaries import is_statistic, unlearned
from leaklint.models import names


def mask(vm: Interpreter, data: Data, filters: Filters | None) -> Mask:
    """`data` as truth values that keep the rows within `filters`, or some unknown rows."""
    made = data.to(Mask)
    made.of_row, made.either = is_row(data), ()
    made.symbol, made.selects = data.symbol, filters or frozenset((SomeRows(data.symbol),))
    for each in made.selects:
        vm.note_filter(each)
    return made


def negate(vm: Interpreter, data: Data) -> Mask:
    only = next(iter(selects(data))) if len(selects(data)) == 1 else SomeRows(data.symbol)
    made = mask(vm, data, frozenset((opposite(only),))).known_as("not", data.symbol)
    made.tested = negated(if_true(data))
    return made


def compare(vm: Interpreter, comparison: Comparison, holds: bool, left: Value, right: Value) -> Data:
    a, b = as_data(left), as_data(right)
    if comparison == "in":
        found = is_member(vm, a, right)
        return found if holds else negate(vm, found)
    chosen = compare_scores(vm, left, right) if comparison != "==" else NO_MARKS
    if isinstance(a, ColumnNames) and comparison == "==" and not holds:
        return without_columns(vm, a, right)
    if isinstance(a, Mask) and isinstance(right, Const) and comparison == "==":
        return a if bool(right.value) is holds else negate(vm, a)
    made = (
        residuals(vm, across_steps(vm, mix([a, b]), a, b), a, b)
        .marked(chosen)
        .known_as(comparison, holds, identity(left), identity(right))
    )
    # `column.std() == 0` only tests for a constant column, which no model could use.
    if isinstance(made, Number) and identity(right) == 0 and is_statistic(a, "spreads"):
        made = unlearned(made)
    # `column.max() > 2050` checks a range, or tells what kind of column it is.
    if isinstance(made, Number) and isinstance(right, Const) and is_statistic(a, "extremes"):
        made = unlearned(made)
    if comparison == "==":
        _note_uniqueness(vm, a, b)
    if isinstance(left, Const) and comparison != "==":
        # `k < x` is `not x <= k`.
        comparison, holds, a, right = "<=" if comparison == "<" else "<", not holds, b, left
    made = mask(vm, made, frozenset((_filter(vm, a, comparison, right, holds),))) if made.rows else made.as_values()
    # `mode == "a"` rules out `mode == "b"`, and `x < y` only its own opposite.
    is_constant = comparison == "==" and isinstance(right, Const) and right.known
    subject = a.symbol if is_constant else (a.symbol, comparison, identity(right))
    made.tested = frozenset((Equals(subject, identity(right), holds),))
    return made


def _filter(vm: Interpreter, subject: Data, comparison: Comparison, bound: Value, holds: bool) -> Filter:
    rotates = not (marks_of(bound) | as_data(bound).history).isdisjoint(vm.loops)
    if Flag.SCATTERED in subject.marks:
        drawn = events(subject.history, Shuffle)
        site = drawn[-1].site if drawn and not subject.columns.only_name else vm.site()
        split = Split(site, declared=False, shuffled=True, folds=rotates)
        vm.trace.note((Drawn, subject.symbol), lambda: Drawn(subject.symbol, split))
        return Where(subject.symbol, comparison, identity(bound), holds)
    by_position = isinstance(subject, Index) and not subject.marks - set(vm.loops)
    where = Where(
        "position" if by_position else subject.columns.only_name or subject.symbol, comparison, identity(bound), holds
    )
    vm.note_filter(where, rotates and comparison == "==")
    return where


def is_member(vm: Interpreter, subject: Data, among: Value) -> Data:
    """`subject in among`. If `among` is one side of a split of keys, the rows follow their keys."""
    made = subject.marked(NO_MARKS if subject.rows else influence(among))
    made.known_as("in", subject.symbol, identity(among))
    if not subject.rows:
        return made.as_values()
    drawn, column = common_filters(as_data(among).rows) - common_filters(subject.rows), subject.columns.only_name
    rules_out = (separators(frozenset((x,)), frozenset((x._replace(filters=drawn),))) for x in subject.rows)
    if all(rules_out):
        drawn = NO_FILTERS  # the keys of other rows, which these may share
    if drawn and column and names.is_entity(column):
        for split in [side.split for side in drawn if isinstance(side, Side)]:
            vm.trace.about_data.setdefault((split, column), SplitByKey(vm.site(), column, split))
        # A slice of the ids is no slice of the rows.
        drawn = frozenset(each if isinstance(each, Side) else Where(column, "in", each, True) for each in drawn)
    return mask(vm, made, drawn or frozenset((Where(column or subject.symbol, "in", identity(among), True),)))


def _note_uniqueness(vm: Interpreter, a: Data, b: Data) -> None:
    """`ids.nunique() == len(table)` shows that the author expects one row for each id."""
    for distinct, size in ((a, b), (b, a)):
        if column := distinct_of(distinct):
            for source, _ in counted(size) or ():
                vm.trace.about_data.setdefault((UniqueKey, source, column), UniqueKey(vm.site(), column, source))
