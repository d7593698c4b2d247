"""Picking columns by name, by position or by something unknown, and lists of column names."""

from __future__ import annotations

from leaklint.facts.columns import ANY_COLUMNS, SIBLINGS, Columns, unnamed
from leaklint.facts.marks import HOLE, NO_MARKS, Flag, events, inputs, without_inputs
from leaklint.facts.rows import (
    NO_ROWS,
    Rows,
    SetRole,
    SomeRows,
    Source,
    Where,
    all_loaded,
    common_filters,
    narrow,
    sources,
    whole,
)
from leaklint.facts.trace import Use
from leaklint.flow.domain.combine import influence
from leaklint.flow.domain.data import ColumnNames, Data, Index, Number, Row, Table, Unknown, identity, selects
from leaklint.flow.domain.values import Const, External, Map, Seq, Slice, Value, is_given, leaves, text_of
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names

_MOST_POSITIONS = 100


def known_items(value: Value | None) -> tuple[Value, ...] | None:
    if isinstance(value, Seq) and not value.open:
        return value.items
    if isinstance(value, Map) and not value.others.items:
        return tuple(Const(key) for key in value.entries)
    if isinstance(value, ColumnNames) and value.columns.exact and not value.columns.open:
        listed = value.columns.named
        return tuple(Const(name) for name in listed) if listed and all(listed) and not value.marks else None
    return None


def is_everything(key: Value) -> bool:
    if isinstance(key, Slice):
        return not is_given(key.start) and not is_given(key.stop) and identity(key.step) in (None, 1, -1)
    return isinstance(key, External) or (isinstance(key, Const) and key.value in (None, ...))


def column_names(table: Data) -> Data:
    if isinstance(table, ColumnNames):
        return table
    held = table.columns
    # Among unsure names, one that is sure has itself as its mark.
    named = {name: NO_MARKS if held.exact else marks & {name} for name, marks in held.named.items()}
    listed = Columns(named, NO_MARKS, held.open, held.dropped, held.exact)
    listed = listed.add(held.marks & {Flag.NUMERIC})
    made = ColumnNames(NO_ROWS, listed if held.named or held.open else ANY_COLUMNS.unsure())
    made.listed_from = table.rows
    return made


def names_in(key: Value | None) -> list[str] | None:
    """The column names that `key` lists, or None if some are unknown."""
    if not key or (isinstance(key, Seq) and any(isinstance(each, Seq) and each.open for each in (key, *key.items))):
        return None
    found = [text_of(item) for leaf in leaves(key) for item in known_items(leaf) or (leaf,)]
    return None if None in found else [name for name in found if name is not None]


def key_names(key: Value | None) -> list[str]:
    """The columns that a key means, given as names or as the columns themselves."""
    found = (leaf.columns.only_name if isinstance(leaf, Data) else text_of(leaf) for leaf in leaves(key)) if key else ()
    return [name for name in found if name]


def without_columns(vm: Interpreter, table: Data, key: Value) -> Data:
    """The table, or list of names, less the columns that `key` names."""
    certain = [text for leaf in leaves(key) if (text := text_of(leaf))]
    vm.mention(table.rows, certain)
    if (listed := names_in(key)) is not None:
        return table.derive(columns=table.columns.drop(listed).add(influence(key)))
    symbols = [f"{HOLE}{leaf.symbol}" for leaf in leaves(key) if isinstance(leaf, Data)]
    return table.derive(columns=table.columns.drop([*certain, *symbols]).unsure().add(influence(key)))


def picks_columns(key: Value) -> bool:
    if isinstance(key, Unknown):
        return names.suggests_columns(key.name) or (not key.name and not common_filters(key.rows))
    if isinstance(key, Row):
        return key.columns.open  # going through a data frame gives its column names
    if isinstance(key, Data):
        return isinstance(key, ColumnNames | Number) and not selects(key) and not names.suggests_rows(key.name)
    if isinstance(key, Seq):
        tables = [leaf for leaf in leaves(key) if isinstance(leaf, Index | Row | Table)]
        return all(map(picks_columns, tables)) or any(map(text_of, leaves(key)))
    return text_of(key) is not None


def column(vm: Interpreter, table: Data, name: str) -> Data:
    held = table.columns
    is_bundle = isinstance(table, Unknown) and name not in held.named
    role = names.set_role(name) if isinstance(table, Unknown) else None
    if role and (is_bundle or (table.rows, role) in vm.world.sources):
        # `splits["train"]` and `self.X_test` are sets of rows, not columns.
        rest = Columns(
            {}, held.unsure().rest | without_inputs(held.named.get(name, NO_MARKS)), True, held.dropped, held.exact
        )
        made = table.derive(_named_part(vm, table, role), rest)
        vm.label(made, name)
    elif is_bundle and (name in names.listed("frames-in-bundles") or names.matches("tables-in-bundles", name)):
        is_frame = name in names.listed("frames-in-bundles")
        columns = Columns({}, held.unsure().marks, open=True, dropped=frozenset(() if is_frame else (SIBLINGS,)))
        made = table.to(Table if is_frame and all_loaded(table.rows) else Unknown, columns=columns)
    else:
        vm.mention(table.rows, [name] if HOLE not in name else ())
        made = table.derive(columns=Columns({name: held.get(name)}))
        _note_found(vm, table, name)
        made.view = (table, name)
        made.name = name if isinstance(table, Unknown) else table.name
    return made.known_as(table.symbol, name)


def _note_found(vm: Interpreter, table: Data, name: str) -> None:
    """A column that is read is there, whatever unknown steps came before. Only a data frame drops columns."""
    held = table.columns
    if held.open and not held.exact and held.dropped - {SIBLINGS} and name not in (*held.named, *held.dropped):
        vm.heap.change(table, columns=held if isinstance(table, Row) or HOLE in name else held.found(name))


def _named_part(vm: Interpreter, bundle: Data, role: SetRole) -> Rows:
    if SomeRows in map(type, common_filters(bundle.rows)):
        # Something unknown cut it from known rows.
        vm.note_filter(part := Where("part", "==", role, True))
        return narrow(bundle.rows, [part])
    loaded = next((source for source in sources(bundle.rows) if source.kind == "loaded"), None)
    family = hash(bundle.rows) if all(source.site for source in sources(bundle.rows)) else 0  # what one call returned
    made = Source("loaded", role, loaded.site, loaded.path) if loaded else Source("unknown", role, family=family)
    return whole(vm.world.sources.setdefault((bundle.rows, role), made))


def take_columns(vm: Interpreter, table: Data, key: Value) -> Data:
    if (name := text_of(key)) is not None:
        return column(vm, table, name)
    if is_everything(key):
        return table.derive()
    held = table.columns
    decided = influence(key.start, key.stop) if isinstance(key, Slice) else influence(key)
    if not held.open and events(table.marks, Use):
        decided = NO_MARKS  # going through the classes of one prediction tries no new setting
    if listed := names_in(key):
        vm.mention(table.rows, listed)
        columns = held.select(listed)
        if len(listed) == 1:
            _note_found(vm, table, listed[0])
    elif isinstance(key, ColumnNames):
        columns = held.drop(key.columns.dropped)
        # `train[test.columns]` keeps only those that the other file has.
        is_own = not key.listed_from or sources(key.listed_from) & sources(table.rows)
        columns = columns if key.columns.exact and key.columns.open and is_own else _some_of(columns, key.columns)
    elif isinstance(key, Data) and f"{HOLE}{key.symbol}" in held.named:
        columns = held.select([f"{HOLE}{key.symbol}"])
    elif isinstance(key, Seq) and key.items and all(text_of(item) is not None for item in key.items):
        columns = held.select(str(identity(item)) for item in key.items).unsure()
    else:
        columns = _by_position(vm, held, key)
    made = table.derive(columns=columns.add(decided)).known_as(table.symbol, identity(key))
    if isinstance(key, Data) and not isinstance(key, ColumnNames):
        made.view = (table, f"{HOLE}{key.symbol}")
    return made


def _some_of(held: Columns, listed: Columns) -> Columns:
    """An unsure choice of columns still has those that it is sure to list."""
    sure = {name: marks for name, marks in held.named.items() if name and name in listed.named.get(name, ())}
    vague = held.unsure()
    return Columns({**vague.named, **sure}, vague.rest, vague.open, vague.dropped, exact=False)


def _by_position(vm: Interpreter, held: Columns, key: Value) -> Columns:
    """Which columns these are is unknown, but one position of one layout is always the same column."""

    def token(position: int) -> str:
        return f"{HOLE}{vm.world.layouts.setdefault(held, len(vm.world.layouts))}:{position}"

    vague, index = held.unsure(), identity(key)
    if index in (0, -1) and held.only_name and held.exact and inputs(held.marks) == {held.only_name}:
        return held  # `series[i : i + k, 0]`
    if type(index) is int and held.open:
        return Columns({token(index): vague.marks | {token(index)}})
    if not isinstance(key, Slice) or not held.open or is_given(key.step):
        return vague
    start, stop = identity(key.start) or 0, identity(key.stop)
    if type(start) is not int or start < 0 or not (stop is None or type(stop) is int):
        return vague
    covered = range(start, start + 1 if stop is None or stop < 0 else min(stop, start + _MOST_POSITIONS))
    return vague.plus(unnamed(frozenset(map(token, (*covered, *([-1] if stop is None else []))))))
