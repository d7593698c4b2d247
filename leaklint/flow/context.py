"""Where the interpreter stands: the running frame, and the calls, branches and loops around it."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from msgspec import Struct

from leaklint.facts.conditions import ALWAYS, Conditions
from leaklint.facts.marks import NO_MARKS, Marks
from leaklint.facts.rows import NO_FILTERS, Filters
from leaklint.facts.sites import Loop, Site
from leaklint.flow.domain.values import Alternative, Estimator, Function, Scope, Seq

if TYPE_CHECKING:
    import libcst as cst

    from leaklint.sources.parsing import ParsedFile


class Jump(Enum):
    CONTINUE = 1
    BREAK = 2
    RETURN = 3
    RAISE = 4

    __hash__ = object.__hash__  # that of `Enum` is written in Python


class Guard(Struct, frozen=True):
    """What a test says of the code that stands under it."""

    conditions: Conditions = ALWAYS
    marks: Marks = NO_MARKS  # of what was tested
    filters: Filters = NO_FILTERS  # `if row.year < 2020:`

    def plus(self, other: Guard) -> Guard:
        return Guard(self.conditions | other.conditions, self.marks | other.marks, self.filters | other.filters)


class Frame:
    """A running module or function. What a stub does, it does at the place of the user's call."""

    def __init__(
        self, file: ParsedFile | None, scope: Scope, statement: cst.CSTNode, function: Function | None = None
    ) -> None:
        self.file, self.scope, self.function = file, scope, function
        self.statement = self.line = self.node = statement  # the outermost and innermost statements, and the operation
        self.user = self
        self.returns: list[Alternative] = []
        self.yields: Seq | None = None
        self.depth = 0  # how many loops were running when it began


class Context(Struct, frozen=True):
    frame: Frame
    calls: tuple[Site, ...] = ()
    guard: Guard = Guard()
    loops: tuple[Loop, ...] = ()
    unrolled: int = 1  # how often the running code is repeated by loops over known items
    forks: int = 0  # how many operations around it run once for each alternative of a value
    running: tuple[tuple[cst.CSTNode, Scope], ...] = ()  # functions, each with its closure
    fit_began: int = 0  # when the running `fit` method of a project class was called
    pipelines: tuple[Estimator, ...] = ()
    group_key: tuple[str, ...] = ()  # the running code is applied to each group
    asserted: bool = False
    is_importing: bool = False  # a module of the project is being run for its names
