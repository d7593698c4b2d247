"""What changes a table in place, when, and in which columns."""

from bisect import bisect_left
from collections import defaultdict
from copy import copy
from functools import cached_property

import libcst as cst

from leaklint.fixes.libraries import LISTS, Operation, operation
from leaklint.fixes.moments import (
    given,
    is_in_place,
    name_of,
    names_columns,
    only_reads,
    receiver,
    short_name,
)
from leaklint.fixes.program import Program
from leaklint.fixes.sharing import Sharing
from leaklint.fixes.syntax import indices
from leaklint.flow.domain.data import Indexer, Number, has_rows
from leaklint.flow.domain.values import Const, Estimator, Map, Method, Partial, Seq, Value, leaves, text_of
from leaklint.flow.python.journal import Moment

InPlace = tuple[Moment, Moment | None]  # a use that changes a table, and its call unless it is a store


def time_of(change: InPlace) -> int:
    """`table.fillna(table.mean(), inplace=True)` changes the table after the mean is taken."""
    use, call = change
    call = call or next((x for x in use.beside.values() if x.time <= use.time < x.end and is_in_place(x)), None)
    return call.end if call else use.end


class Writes:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._changes: dict[Value, list[InPlace]] = {}
        self._own: dict[Value, list[InPlace]] = {}
        self._indirect: set[Moment] = set()
        self._by_column: dict[Value, defaultdict[str | None, list[InPlace]]] = {}

    @cached_property
    def sharing(self) -> Sharing:
        return Sharing(self.program)

    def changes(self, value: Value) -> list[InPlace]:
        """The uses that may change a table in place, oldest first: its own, its aliases', and code out of sight."""
        if value not in self._changes:
            found = list(self._own_changes(value))
            for alias, is_view in self.sharing.aliases(value).items():
                shared = (each for each in self._own_changes(alias) if not (is_view and self._rebuilds(*each)))
                found += [(self._through(use, value), call) for use, call in shared]
            if self.program.unseen.is_loose(value):  # it may have changed between any two uses
                found += [(self._through(use, value), use) for use in self.program.journal.holding.get(value, ())]
            methods: list[Value] = [x for x in self.sharing.holders(value) if isinstance(x, Method | Partial)]
            taken = (x.parent for x in self.program.journal.holding.get(value, ()) if x.parent)
            methods += [x.value for x in taken if type(x.node) is cst.Attribute and is_in_place(x)]
            for method in methods:
                uses = self.program.journal.holding.get(method, ()) if not isinstance(value, Estimator) else ()
                found += [(self._through(use, value), use) for use in uses if use.variable]
            self._changes[value] = sorted(found, key=time_of)
        return self._changes[value]

    def _own_changes(self, value: Value) -> list[InPlace]:
        if value not in self._own:
            self._own[value] = list(filter(None, map(self._change, self.program.journal.holding.get(value, ()))))
        return self._own[value]

    def _through(self, use: Moment, value: Value) -> Moment:
        """The use of an alias, as one of `value` of which no more is known than its time."""
        self._indirect.add(use := copy(use))
        use.value = value
        return use

    def _rebuilds(self, use: Moment, call: Moment | None) -> bool:
        """pandas gives a data frame new arrays for these, so an array that was taken from it stays as it is."""
        if call:
            return name_of(call) in LISTS["rebuilding"]
        key = next((x for x in use.beside.values() if x.time > use.time), None)
        return type(self.program.parent(use)) is cst.Subscript and key is not None and names_columns(key.value)

    def is_changed(self, table: Moment, until: int) -> bool:
        """Whether it may change in place between this moment and that time, also once a switch is flipped."""
        writes = self.program.journal.stored.get(table.value, ())
        is_unseen = any(self.program.unseen.may_touch(each, table.time, until) for each in writes)
        return is_unseen or bool(self.changed_between(table.value, table.time, until))

    def _change(self, use: Moment) -> InPlace | None:
        source, node, user = self.program.source(use), use.node, use.parent
        parent = source.parents.get(node)
        if isinstance(parent, cst.AugAssign) and parent.target is node:
            return use, None
        if isinstance(parent, cst.Attribute | cst.Subscript) and parent.value is node and source.is_stored_to(parent):
            return use, None
        if user and isinstance(user.node, cst.Call):
            owner = receiver(user)
            is_table = owner and (has_rows(owner.value) or isinstance(owner.value, Seq | Map | Estimator | Indexer))
            if owner and owner is not use and not is_table and not user.entered:
                return (
                    None if operation(name_of(user)) and not is_in_place(user) else (use, user)
                )  # `rng.shuffle(table)`
            is_subject = owner is use or not owner or short_name(user) == "shuffle"
            if isinstance(use.value, Seq) and receiver(user) is use and short_name(user) in LISTS["list_methods"]:
                return use, user
            return (use, user) if not only_reads(user) and (is_subject or not is_in_place(user)) else None
        # `table.loc[...] = ...` and `table["a"].fillna(0, inplace=True)`
        return (use, None) if user and receiver(user) is use and self._change(user) else None

    def changed_between(self, value: Value, start: int, end: int, column: str | None = None) -> list[InPlace]:
        """With `column`, only the changes that may touch it."""
        if column and value not in self._by_column:
            self._by_column[value] = defaultdict(list)
            for each in self.changes(value):
                for name in [None] if (written := self.written_columns(*each)) is None else written:
                    self._by_column[value][name].append(each)
        found: list[InPlace] = []
        start, end = min(start, end), self.program.unseen.horizon(*sorted((start, end)))
        for listed in (
            (self._by_column[value][column], self._by_column[value][None]) if column else [self.changes(value)]
        ):
            first, last = (bisect_left(listed, time, key=time_of) for time in (start, end))
            found += listed[first:last]
        return sorted(found, key=time_of) if column else found

    def written_columns(self, use: Moment, call: Moment | None) -> list[str] | None:
        """The columns whose values a change in place may touch, or None for any."""
        if use in self._indirect:
            return None
        if call:
            found = operation(name_of(call)) or Operation()
            keys = given(call, 0, "labels", "columns", "keys") if found.rows else None
            if name_of(call) == ".reset_index":
                return []
            is_listed = keys and name_of(call) in (".drop", ".pop", ".set_index")
            return self.listed(keys.value) if keys and is_listed else None
        source = self.program.source(use)
        node = source.parents[use.node]
        if isinstance(node, cst.Attribute) and node.attr.value == "loc":
            node = source.parents[node]
        if isinstance(node, cst.Attribute):
            return None if operation(f".{node.attr.value}") or node.attr.value == "iloc" else [node.attr.value]
        key = indices(node)[-1] if isinstance(node, cst.Subscript) else None
        found_key = key and (use.beside.get(key) or (use.parent.parts.get(key) if use.parent else None))
        return self.listed(found_key.value) if found_key else None

    def stored_by(self, use: Moment) -> Moment | None:
        """`value`, for the `table` of `table[key] = value`."""
        source = self.program.source(use)
        target = source.parents[use.node] if use not in self._indirect else None
        value = next((x for x in use.beside.values() if source.target_of(x.node) is target), None)
        return value if isinstance(target, cst.Subscript) else None

    def filled_columns(self, use: Moment) -> list[str]:
        """`a`, for the store of `table["a"] = table["a"].fillna(table["a"].mean())`."""
        fill = self.stored_by(use)
        if not fill or name_of(fill) != ".fillna" or len(fill.parts) != 2:
            return []
        own, filler = fill.parts.values()
        is_own = own.node.deep_equals(self.program.source(use).parents[use.node])
        return (self.written_columns(use, None) or []) if is_own and isinstance(filler.value, Const | Number) else []

    def listed(self, key: Value) -> list[str] | None:
        """The names in this key, if all are known."""
        found = leaves(key)
        known = [each.value for each in found if isinstance(each, Const) and each.known and text_of(each)]
        return known if len(known) == len(found) and not getattr(key, "open", False) else None
