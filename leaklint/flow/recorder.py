"""Writing the trace. Facts are only ever appended."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar

from leaklint.facts.rows import Part
from leaklint.facts.sites import Fact
from leaklint.facts.trace import Fit, Learned, Score, Use

AnyFact = TypeVar("AnyFact", bound=Fact)


class Recorder:
    def __init__(self) -> None:
        self.facts: list[Fact] = []  # of the present run
        self.about_data: dict[Hashable, Fact] = {}
        self.named_sets: set[Part] = set()  # the parts that have a role
        self.progress = 0  # how many fits, uses and scores there were
        self.on_first_fact: Callable[[], None] | None = None

    def add(self, fact: AnyFact) -> AnyFact:
        if tell := self.on_first_fact:
            self.on_first_fact = None
            tell()
        self.facts.append(fact)
        self.progress += isinstance(fact, Fit | Learned | Score) or (isinstance(fact, Use) and fact.how != "escape")
        return fact

    def note(self, key: Hashable, make: Callable[[], Fact]) -> None:
        """Add a fact about the data, unless it is known by this key."""
        if key not in self.about_data:
            self.about_data[key] = make()
