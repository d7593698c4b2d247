"""One value for what several arms leave behind. The order and the length of the arms never matter.

Values that can be merged without inventing a leak are merged. The others stay apart, as a few alternatives.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import TypeVar

from leaklint.facts.columns import Columns
from leaklint.facts.conditions import ALWAYS, Conditions, NotAll, agree
from leaklint.facts.marks import NO_MARKS, without_inputs
from leaklint.facts.rows import Part, Side, SomeRows, Where, sides, sources
from leaklint.flow.domain import data as kinds
from leaklint.flow.domain.data import ColumnNames, Data, Number, Unknown, identity, number, selects, unknown
from leaklint.flow.domain.options import with_fallback
from leaklint.flow.domain.values import (
    Alternative,
    Const,
    Either,
    Estimator,
    External,
    Fitted,
    Import,
    Instance,
    Map,
    Seq,
    Value,
    is_given,
    text_of,
)

MOST_ITEMS = 200
MOST_ALTERNATIVES = 4
_MOST_CONDITIONS = 16
_VAGUE, _LIST = "vague", "list"
# Of two kinds with the same rows, the later one here claims less.
_KINDS = (kinds.Table, kinds.Grouped, kinds.Rolling, kinds.Mask, kinds.Index, kinds.Row, Unknown, kinds.Shape, Number)
T = TypeVar("T")


def join(alternatives: Sequence[Alternative], depth: int = 3) -> Value:
    first = alternatives[0].value
    if alternatives[-1].value is first and all(value is first for _, value in alternatives):
        return first
    groups = _mergeable(_flattened(alternatives) or alternatives)
    if len(groups) > MOST_ALTERNATIVES or any(len(when) > _MOST_CONDITIONS for group in groups for when, _ in group):
        groups = list(_grouped([each for group in groups for each in group], lambda each: _coarse_key(each.value)))
    if len(groups) == 1:
        return _merge(groups[0], depth)
    groups = sorted(groups, key=lambda group: min(_rank(each.value) for each in group))[:MOST_ALTERNATIVES]
    return Either([Alternative(_any_of(group, groups), _merge(group, depth)) for group in groups])


def narrowed(value: Either, conditions: Conditions) -> Value:
    """Without the alternatives that these conditions rule out."""
    left = [each for each in value.alternatives if agree(each.conditions, conditions)]
    if len(left) == len(value.alternatives):
        return value
    if left:
        return Either(left) if len(left) > 1 else left[0].value
    # No run gets here, though the conditions alone did not show that. An estimator's memory must stay one.
    first = value.alternatives[0].value
    return Fitted(first.born) if isinstance(first, Fitted) else unknown()


def representative(values: Sequence[Value], depth: int = 3) -> Value:
    """One value that stands for each of these: the first that says something, merged with its like."""
    groups = _mergeable(_flattened([Alternative(ALWAYS, value) for value in values]))
    group = next((group for group in groups if is_given(group[0].value)), groups[0])
    return _merge(group, depth, lambda parts, deeper: representative([value for _, value in parts], deeper))


def _flattened(alternatives: Sequence[Alternative]) -> list[Alternative]:
    flat = []
    for each in alternatives:
        if isinstance(each.value, Either):
            inner = [one for one in each.value.alternatives if agree(one.conditions, each.conditions)]
            flat += [Alternative(when | each.conditions, value) for when, value in inner]
        else:
            flat.append(each)
    return flat


def _grouped(items: Sequence[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _mergeable(alternatives: Sequence[Alternative]) -> list[list[Alternative]]:
    keyed = [(_key(each.value), each) for each in alternatives]
    keys = {key for key, _ in keyed}
    if keys == {_VAGUE}:
        return [list(alternatives)]
    if keys - {_VAGUE, None, True, False}:
        # What says nothing gives way. An unknown splitter or model is a real alternative, though.
        carried = [x.value.marks for key, x in keyed if key == _VAGUE and isinstance(x.value, Data)]
        if marks := without_inputs(NO_MARKS.union(*carried)):
            keyed = [
                (key, Alternative(x.conditions, x.value.marked(marks)) if isinstance(x.value, Data) else x)
                for key, x in keyed
            ]
        is_object = any(isinstance(each.value, Estimator) for each in alternatives)
        keyed = [(key, each) for key, each in keyed if key != _VAGUE or (is_object and isinstance(each.value, Unknown))]
    if _VAGUE in keys:
        keyed = [(_VAGUE if isinstance(key, bool) else key, each) for key, each in keyed]
    lists = [each.value for _, each in keyed if isinstance(each.value, Seq)]
    if _LIST in keys or all(isinstance(item, Const) for each in lists for item in each.items):
        keyed = [(_LIST if isinstance(each.value, Seq) else key, each) for key, each in keyed]
    if states := [value for _, value in alternatives if isinstance(value, Fitted)]:
        # `if not cached: model.fit(X)`: nobody predicts with the model that was never fitted.
        fitted = {state.born for state in states if state.fit or state.state}
        blank = [state for state in states if state.born in fitted and not (state.fit or state.state)]
        keyed = [(key, each) for key, each in keyed if each.value not in blank]
    return [[each for _, each in group] for group in _grouped(keyed, lambda pair: pair[0])]


def _key(value: Value) -> Hashable:
    """Equal for values that merge without loss of their rows."""
    if isinstance(value, Const):
        return value.value if value.value is None or isinstance(value.value, bool) else _VAGUE
    if isinstance(value, ColumnNames | Map):
        return type(value).__name__
    if isinstance(value, Data):
        is_blank = isinstance(value, Unknown) and kinds.is_blank(value)
        return (value.rows, selects(value)) if selects(value) or (value.rows and not is_blank) else _VAGUE
    if isinstance(value, Seq):
        return _LIST if value.open or not value.items else (Seq, len(value.items))
    return (External, value.dotted) if isinstance(value, External) else value


def _coarse_key(value: Value) -> Hashable:
    """Past the limit, tables merge if they differ only in filters that are no splits."""
    if isinstance(value, Data) and _key(value) != _VAGUE:
        return frozenset(sources(value.rows)), frozenset(side for side in sides(value.rows) if side.split.declared)
    return _key(value)


def _rank(value: Value) -> tuple[bool, str, str]:
    """An order that does not depend on that of the arms."""
    label = (
        value.dotted
        if isinstance(value, Estimator | External)
        else value.of.name
        if isinstance(value, Instance)
        else ""
    )
    if isinstance(value, Data | Seq):
        items = value.items if isinstance(value, Seq) else (value,)
        label = str([sorted(map(_outline, each.rows)) if isinstance(each, Data) else [] for each in items[:8]])
    elif isinstance(value, Fitted) and (
        learned := value.fit.features if value.fit else value.state and value.state.data
    ):
        label = str(sorted(map(_outline, learned.rows)))
    elif isinstance(value, Import):
        label = value.module
    return not is_given(value) or _key(value) == _VAGUE, type(value).__name__, label or value.name or ""


def _outline(part: Part) -> tuple[str, int, list[tuple[str, int]]]:
    """Without times and symbols, which follow the order of the arms."""
    kept = [(type(x).__name__, x.side if type(x) is Side else type(x) is Where and x.holds) for x in part.filters]
    return part.source.path, len(kept), sorted(kept)


def _any_of(group: list[Alternative], groups: list[list[Alternative]]) -> Conditions:
    """What all in the group have in common, and that none of the other groups holds."""
    common = frozenset.intersection(*(when for when, _ in group))
    others = [when for other in groups if other is not group for when, _ in other] if len(group) > 1 else []
    return common | {NotAll(when - common) for when in others if agree(when, common) and when - common}


def _merge(group: list[Alternative], depth: int, inner: Callable[[list[Alternative], int], Value] = join) -> Value:
    values = list({id(value): value for _, value in group}.values())
    first = values[0]
    if len(values) == 1 or isinstance(first, External):
        return first
    if len(values) == 2 and (default := with_fallback(*values) or with_fallback(*values[::-1])):
        return default
    if tables := [value for value in values if isinstance(value, Data)]:
        return tables[0] if len(tables) == 1 else _merge_data(tables)
    if isinstance(first, Const):
        if len({identity(value) for value in values}) == 1:
            return max(values, key=lambda value: isinstance(value, Const) and bool(value.symbol))
        return unknown() if any(text_of(value) is not None for value in values) else number()
    if not depth:
        return unknown()
    if lists := [(when, value) for when, value in group if isinstance(value, Seq)]:
        marks = NO_MARKS.union(*(each.marks for _, each in lists))
        if len({len(each.items) for _, each in lists}) > 1 or any(each.open for _, each in lists):
            return Seq(_all_items([each for _, each in lists]), True, marks)
        columns = zip(*([Alternative(when, item) for item in each.items] for when, each in lists), strict=True)
        return Seq(tuple(inner(list(column), depth - 1) for column in columns), marks=marks)
    maps = [(when, value) for when, value in group if isinstance(value, Map)]
    made = Map()
    for key in {key: None for _, each in maps for key in each.entries}:
        made.entries[key] = inner(
            [Alternative(w, each.entries[key]) for w, each in maps if key in each.entries], depth - 1
        )
    made.setting = max(each.setting for _, each in maps) if maps else ""
    made.others.items = _all_items([each.others for _, each in maps])
    return made


def _all_items(lists: list[Seq]) -> tuple[Value, ...]:
    return tuple({identity(item): item for each in lists for item in each.items}.values())[:MOST_ITEMS]


def _merge_data(tables: list[Data]) -> Data:
    with_rows = [table for table in tables if table.rows] or tables
    # The oldest is the one that the program had before the branch.
    main = min(with_rows, key=lambda table: table.serial)
    rows, peers = main.rows, [table for table in with_rows if sources(table.rows) == sources(main.rows)]
    if len(different := frozenset(table.rows for table in peers)) > 1:
        common = frozenset.intersection(*(part.filters for each in different for part in each))
        rows = frozenset(Part(source, common | {SomeRows(hash(different))}) for source in sources(rows))
    kind = max((type(table) for table in with_rows), key=lambda each: _KINDS.index(each) if each in _KINDS else 0)
    made = main.to(kind, rows, _merge_columns([table.columns for table in with_rows]))
    made.history, made.estimator = NO_MARKS.union(*(table.history for table in peers)), main.estimator
    return made


def _merge_columns(layouts: list[Columns]) -> Columns:
    """A column that any arm dropped may be gone, so nothing is claimed about it."""
    both = reduce(Columns.plus, layouts)
    if gone := frozenset().union(*(each.dropped for each in layouts)) & both.named.keys():
        both = both.drop(gone)
    alike = len({None if each.open else frozenset(each.named) for each in layouts}) == 1
    return both if alike else both.unsure()


def join_states(states: list[Value]) -> Value:
    """What a table or a list that several arms changed in place is afterwards."""
    lists = [state for state in states if isinstance(state, Seq)]
    if not lists:
        return _merge_data([state for state in states if isinstance(state, Data)])
    items = tuple({id(item): item for each in lists for item in each.items}.values())[:MOST_ITEMS]
    # If no arm has all the items, each put something else in one place.
    is_open = any(each.open for each in lists) or len(items) > max(len(each.items) for each in lists)
    made = Seq(items, is_open, NO_MARKS.union(*(each.marks for each in lists)))
    made.one_row, made.rows = any(each.one_row for each in lists), max((each.rows for each in lists), key=len)
    return made
