"""Mutable state with an undo log, so that each arm of a branch starts from the same state."""

from __future__ import annotations

from collections.abc import Hashable

from msgspec import Struct

from leaklint.facts.conditions import Conditions
from leaklint.flow.domain.data import Data
from leaklint.flow.domain.joins import join, join_states
from leaklint.flow.domain.values import Alternative, Store, Value, next_serial


class Slot(Struct):
    """An entry of a store, or the state of a value, with what it held or holds. None is unset."""

    owner: Store | Value
    key: Hashable
    content: Value | None


Changes = dict[tuple[int, Hashable], Slot]


class Log(Struct):
    since: int  # what is made later belongs to the arm, and needs no undoing
    changes: Changes


class Heap:
    def __init__(self) -> None:
        self.log = Log(0, {})

    def write(self, store: Store, key: Hashable, value: Value) -> None:
        if store.serial < self.log.since and (where := (id(store), key)) not in self.log.changes:
            self.log.changes[where] = Slot(store, key, store.get(key))
        store[key] = value

    def remove(self, store: Store, key: Hashable) -> None:
        if key in store:
            self.write(store, key, store[key])
            del store[key]

    def change(self, target: Value, **fields: object) -> None:
        self._remember(target)
        target.__dict__.update(fields)

    def become(self, target: Data, new: Data) -> None:
        """Change a table in place, and the table that it is a column of."""
        self.change(target, rows=new.rows, columns=new.columns, history=new.history)
        if target.view:
            table, name = target.view
            self.change(table, columns=table.columns.assign(name, new.marks))

    def turn_into(self, target: Value, new: Value) -> None:
        """Also take on its kind, as an empty array does that is filled with rows."""
        self._remember(target)
        _restore(Slot(target, None, new))

    def _remember(self, target: Value) -> None:
        if target.serial < self.log.since and (id(target), None) not in self.log.changes:
            self.log.changes[id(target), None] = Slot(target, None, target.copy())

    def begin(self, since: int | None = None) -> Log:
        outer, self.log = self.log, Log(next_serial() if since is None else since, {})
        return outer

    def undo(self, outer: Log) -> Changes:
        """Take back all writes since `begin`, and return them."""
        changes, self.log = self.log.changes, outer
        for slot in changes.values():
            written = _content(slot)
            _restore(slot)
            slot.content = written
        return changes

    def merge(self, arms: list[tuple[Conditions, Changes]]) -> None:
        """Apply what the arms wrote, each under its conditions."""
        for where, slot in {where: slot for _, changes in arms for where, slot in changes.items()}.items():
            found = [(when, changes[where].content if where in changes else _content(slot)) for when, changes in arms]
            alternatives = [Alternative(when, value) for when, value in found if value is not None]
            if not isinstance(slot.owner, Store):
                self.turn_into(slot.owner, join_states([value for _, value in alternatives]))
            elif alternatives:
                self.write(slot.owner, slot.key, join(alternatives))


def _content(slot: Slot) -> Value | None:
    return slot.owner.get(slot.key) if isinstance(slot.owner, Store) else slot.owner.copy()


def _restore(slot: Slot) -> None:
    owner, key, content = slot.owner, slot.key, slot.content
    if not isinstance(owner, Store):
        assert content
        owner.__class__ = content.__class__
        owner.__dict__.update({field: getattr(content, field) for field in content.STATE})
    elif content is None:
        owner.pop(key, None)
    else:
        owner[key] = content
