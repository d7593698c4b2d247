"""Where and when something happened."""

from __future__ import annotations

from collections.abc import Hashable
from typing import dataclass_transform

from msgspec import Struct

from leaklint.facts.conditions import ALWAYS, Conditions, agree


@dataclass_transform(frozen_default=True, eq_default=False)
class Fact(Struct, frozen=True, eq=False):
    """Facts never change, and each is equal only to itself."""


class Loop(Fact):
    """One run of a loop whose body stands for all its passes. As a mark, it says that a value varies by pass."""

    names: tuple[str, ...] = ()  # of its variables, and of what it goes through
    stride: Hashable = None
    counts: bool = False  # it goes through a range
    folds: bool = False
    within_row: bool = False  # it goes through the pieces of one row
    covers: Hashable = None  # the rows whose positions, or batches, it counts from the first to the last
    listing: str | None = None  # it goes through the files that match this pattern
    under: frozenset[Hashable] = frozenset()  # the filters of the tests around it, which pick none of its items
    called_folds: bool = False  # only names say that it counts folds
    settings: bool = False  # it goes through numbers that are written out


class Site(Fact):
    time: int
    path: str
    spot: int  # the same for every pass through one piece of code; a source map turns it into a place
    statement: int  # the spot of the innermost statement around it
    calls: tuple[Site, ...] = ()
    conditions: Conditions = ALWAYS
    loops: tuple[Loop, ...] = ()
    asserted: bool = False  # it runs as part of an `assert`
    fit_began: int = 0  # when the `fit` method of a project class, within which it runs, was called

    @property
    def script(self) -> str:
        return self.calls[0].path if self.calls else self.path

    def can_meet(self, other: Site) -> bool:
        return agree(self.conditions, other.conditions)


class Event(Fact):
    site: Site
    what: str  # how messages name it
